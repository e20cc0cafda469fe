#include "measure/fft_window.h"

#include "base/count.h"
#include "base/memory.h"
#include "base/signals.h"

#include <errno.h>
#include <fftw3.h>
#include <omp.h>
#include <semaphore.h>
#include <string.h>

enum {
    CHUNKS = 16, /* the atoms are always summed in this many, however many threads there are */
    GATHERED = 8 /* atoms whose samples are gathered together, since they share cache lines */
};

static const size_t VALUES_PER_THREAD = 40000; /* fewer do not repay starting one */

typedef struct {
    md_backend *backend;
    int atoms, threads;
    size_t times, frequencies;
    double normal[3];
    const float *value; /* the samples */
    float *copy;        /* of those in order of time, if they are transformed in the background */
    double *mass;       /* [slot] */
    float *signal;      /* [thread][GATHERED][MD_SAMPLE_WIDTH][time] */
    fftwf_complex *fourier; /* [thread][MD_SAMPLE_WIDTH][frequency] */
    double *sum;            /* [chunk][MD_WINDOW_SUMS][frequency] */
    fftwf_plan plan;

    md_table *table;
    size_t column;
    bool has_thread, running;
    pthread_t thread;
    sem_t begun, ended; /* the thread leaves if it is woken while it is not `running` */
    md_status status;   /* of that thread's download */
    md_error error;
} window;

/* A thread that drives a GPU keeps a core busy. */
static int threads_for(const md_measure_context *context, bool in_background) {
    int allowed =
        md_clamp_count(md_engine_threads(&context->settings->engine) - in_background, CHUNKS);
    size_t useful = md_samples_length(&context->integrator->samples) / VALUES_PER_THREAD;
    return md_clamp_count((int)useful, allowed);
}

static md_status allocate_copy(window *s, size_t length, md_error *error) {
    MD_TRY(MD_ALLOCATE(s->copy, length, error));
    md_backend_pin(s->backend, s->copy, length * sizeof *s->copy);
    return MD_OK;
}

/* Destroy the window after a failure too. */
static md_status create(window *s, const md_measure_context *context, md_error *error) {
    const md_samples *samples = &context->integrator->samples;
    int times = samples->rows, frequencies = times / 2 + 1;
    bool in_background =
        context->backend->ops->keep_samples && md_samples_length(samples) <= MD_MOST_COPIED_SAMPLES;
    *s = (window){context->backend, samples->count,      threads_for(context, in_background),
                  (size_t)times,    (size_t)frequencies, .value = samples->value};
    memcpy(s->normal, context->integrator->normal, sizeof s->normal);
    size_t series = (size_t)s->threads * MD_SAMPLE_WIDTH;
    if (in_background)
        MD_TRY(allocate_copy(s, md_samples_length(samples), error));
    MD_TRY(MD_ALLOCATE(s->mass, samples->count, error));
    MD_TRY(MD_ALLOCATE(s->signal, series * GATHERED * s->times, error));
    MD_TRY(MD_ALLOCATE(s->fourier, series * s->frequencies, error));
    MD_TRY(MD_ALLOCATE(s->sum, s->frequencies * CHUNKS * MD_WINDOW_SUMS, error));
    for (int i = 0; i < context->atoms; i++)
        if (samples->slot[i] >= 0)
            s->mass[samples->slot[i]] = context->system->mass[i];

    /* FFTW_UNALIGNED rules out SIMD, whose rounding differs between processors. One thread needs
     * SIMD to keep up with a GPU. A window has an even number of times, so every atom's signal is
     * aligned as the first is. */
    unsigned flags = FFTW_ESTIMATE | (in_background ? 0 : FFTW_UNALIGNED);
    fftwf_make_planner_thread_safe();
    s->plan = fftwf_plan_many_dft_r2c(1, &times, MD_SAMPLE_WIDTH, s->signal, NULL, 1, times,
                                      s->fourier, NULL, 1, frequencies, flags);
    return s->plan ? MD_OK : MD_FAIL(error, "FFTW cannot plan a transform of %d samples", times);
}

static void wait_for(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0 && errno == EINTR)
        continue;
}

md_status md_fft_window_wait(void *work, md_error *error) {
    window *s = work;
    if (s->running)
        wait_for(&s->ended);
    s->running = false;
    if (s->status != MD_OK)
        *error = s->error;
    return s->status;
}

void md_fft_window_destroy(void *work) {
    window *s = work;
    (void)md_fft_window_wait(s, &(md_error){0});
    if (s->has_thread) {
        sem_post(&s->begun);
        pthread_join(s->thread, NULL);
        sem_destroy(&s->begun);
        sem_destroy(&s->ended);
    }
    md_backend_unpin(s->backend, s->copy);
    fftwf_destroy_plan(s->plan);
    free(s->copy);
    free(s->mass);
    free(s->signal);
    free(s->fourier);
    free(s->sum);
    free(s);
}

/* Puts the samples of a few atoms in order of time. It goes by blocks of rows, whose cache lines
 * are then all on their way at once. */
static void gather(const window *s, int first, int count, float *signal) {
    enum { ROWS = 16 };
    size_t row_length = (size_t)s->atoms * MD_SAMPLE_WIDTH, width = (size_t)count * MD_SAMPLE_WIDTH;
    const float *value = s->value + (size_t)first * MD_SAMPLE_WIDTH;
    for (size_t row = 0; row < s->times; row += ROWS)
        for (size_t c = 0; c < width; c++)
            for (size_t k = row; k < row + ROWS && k < s->times; k++)
                signal[c * s->times + k] = value[k * row_length + c];
}

/* The dot products are written out, since the loop does not vectorise with md_dot. */
static void add_atom(const window *s, int slot, float *signal, double *sum) {
    size_t n = s->frequencies;
    fftwf_complex *fourier = &s->fourier[(size_t)omp_get_thread_num() * MD_SAMPLE_WIDTH * n];
    fftwf_execute_dft_r2c(s->plan, signal, fourier);
    const double normal[3] = {s->normal[0], s->normal[1], s->normal[2]};
    double mass = s->mass[slot];
    for (int part = 0; part < 2; part++) /* real and imaginary */
#pragma omp simd
        for (size_t k = 0; k < n; k++) {
            double kinetic = 0, current = 0, out_of_plane = 0, virial_out_of_plane = 0;
            for (size_t c = 0; c < 3; c++) {
                double v = fourier[c * n + k][part], w = fourier[(3 + c) * n + k][part];
                kinetic += v * v;
                current += w * v;
                out_of_plane += v * normal[c];
                virial_out_of_plane += w * normal[c];
            }
            sum[MD_WINDOW_KINETIC * n + k] += mass * kinetic;
            sum[MD_WINDOW_KINETIC_OUT_OF_PLANE * n + k] += mass * out_of_plane * out_of_plane;
            sum[MD_WINDOW_CURRENT * n + k] += current;
            sum[MD_WINDOW_CURRENT_OUT_OF_PLANE * n + k] += virial_out_of_plane * out_of_plane;
        }
}

static double *sums_of(const window *s, int chunk) {
    return &s->sum[(size_t)chunk * MD_WINDOW_SUMS * s->frequencies];
}

static int first_slot(const window *s, int chunk) {
    return (int)((int64_t)s->atoms * chunk / CHUNKS);
}

static void sum_chunk(const window *s, int chunk) {
    size_t atom_length = MD_SAMPLE_WIDTH * s->times;
    float *gathered = &s->signal[(size_t)omp_get_thread_num() * GATHERED * atom_length];
    memset(sums_of(s, chunk), 0, MD_WINDOW_SUMS * s->frequencies * sizeof *s->sum);
    for (int first = first_slot(s, chunk), end = first_slot(s, chunk + 1); first < end;
         first += GATHERED) {
        int count = md_clamp_count(end - first, GATHERED);
        float *signal = s->copy ? s->copy + (size_t)first * atom_length : gathered;
        if (!s->copy)
            gather(s, first, count, signal);
        for (int k = 0; k < count; k++)
            add_atom(s, first + k, signal + (size_t)k * atom_length, sums_of(s, chunk));
    }
}

static void add_chunks(const window *s) {
#pragma omp parallel for schedule(dynamic) num_threads(s->threads)
    for (int chunk = 0; chunk < CHUNKS; chunk++)
        sum_chunk(s, chunk);

    for (int chunk = 0; chunk < CHUNKS; chunk++)
        for (size_t k = 0; k < s->frequencies; k++)
            for (size_t c = 0; c < MD_WINDOW_SUMS; c++)
                md_table_row(s->table, k)[s->column + c] +=
                    sums_of(s, chunk)[c * s->frequencies + k];
}

/* The thread lasts from window to window, since the GPU would wait while a new one starts. */
static void *transform_windows(void *work) {
    window *s = work;
    for (wait_for(&s->begun); s->running; wait_for(&s->begun)) {
        s->status = s->backend->ops->read_kept_samples(s->backend, s->copy, &s->error);
        if (s->status == MD_OK)
            add_chunks(s);
        sem_post(&s->ended);
    }
    return NULL;
}

static md_status add_in_background(window *s, md_error *error) {
    if (!s->has_thread) {
        sem_init(&s->begun, 0, 0);
        sem_init(&s->ended, 0, 0);
        int failure = md_thread_create_without_signals(&s->thread, transform_windows, s);
        if (failure)
            return MD_FAIL(error, "cannot start the spectrum's thread: %s", strerror(failure));
        s->has_thread = true;
    }
    MD_TRY(s->backend->ops->keep_samples(s->backend, error));
    s->running = true;
    sem_post(&s->begun);
    return MD_OK;
}

md_status md_fft_window_add(void **work, const md_measure_context *context, md_table *table,
                            size_t column, md_error *error) {
    window *s = *work;
    if (!s) {
        MD_TRY(MD_ALLOCATE(s, 1, error));
        *work = s;
        MD_TRY(create(s, context, error));
    }
    MD_TRY(md_fft_window_wait(s, error));
    s->table = table;
    s->column = column;
    if (s->copy)
        return add_in_background(s, error);
    MD_TRY(md_backend_read_samples(s->backend, error));
    add_chunks(s);
    return MD_OK;
}
