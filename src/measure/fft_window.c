#include "measure/fft_window.h"

#include "base/count.h"
#include "base/memory.h"

#include <fftw3.h>
#include <omp.h>

/* The atoms are always summed in this many chunks, however many threads there are. */
enum { CHUNKS = 16 };

static const size_t VALUES_PER_THREAD = 40000; /* fewer do not repay starting one */

typedef struct {
    const md_samples *samples;
    size_t times, frequencies;
    int threads;
    double *mass;           /* [slot] */
    float *signal;          /* [thread][MD_SAMPLE_WIDTH][time] */
    fftwf_complex *fourier; /* [thread][MD_SAMPLE_WIDTH][frequency] */
    double *sum;            /* [chunk][MD_WINDOW_SUMS][frequency] */
    fftwf_plan plan;
} window;

static int threads_for(const md_measure_context *context) {
    int allowed = md_clamp_count(md_engine_threads(&context->settings->engine), CHUNKS);
    size_t useful = md_samples_length(&context->integrator->samples) / VALUES_PER_THREAD;
    return md_clamp_count((int)useful, allowed);
}

/* Destroy the window after a failure too. */
static md_status create(window *s, const md_measure_context *context, md_error *error) {
    const md_samples *samples = &context->integrator->samples;
    int times = samples->rows, frequencies = times / 2 + 1;
    *s = (window){samples, (size_t)times, (size_t)frequencies, .threads = threads_for(context)};
    size_t series = (size_t)s->threads * MD_SAMPLE_WIDTH;
    MD_TRY(MD_ALLOCATE(s->mass, samples->count, error));
    MD_TRY(MD_ALLOCATE(s->signal, series * s->times, error));
    MD_TRY(MD_ALLOCATE(s->fourier, series * s->frequencies, error));
    MD_TRY(MD_ALLOCATE(s->sum, s->frequencies * CHUNKS * MD_WINDOW_SUMS, error));
    for (int i = 0; i < context->atoms; i++)
        if (samples->slot[i] >= 0)
            s->mass[samples->slot[i]] = context->system->mass[i];

    /* FFTW_UNALIGNED rules out SIMD, whose rounding differs between processors. */
    fftwf_make_planner_thread_safe();
    s->plan =
        fftwf_plan_many_dft_r2c(1, &times, MD_SAMPLE_WIDTH, s->signal, NULL, 1, times, s->fourier,
                                NULL, 1, frequencies, FFTW_ESTIMATE | FFTW_UNALIGNED);
    return s->plan ? MD_OK : MD_FAIL(error, "FFTW cannot plan a transform of %d samples", times);
}

static void destroy(window *s) {
    fftwf_destroy_plan(s->plan);
    free(s->mass);
    free(s->signal);
    free(s->fourier);
    free(s->sum);
}

/* Transforms one atom at a time, which keeps its samples in the cache. Returns this thread's
 * Fourier coefficients. */
static fftwf_complex *transform(const window *s, int slot) {
    size_t first = (size_t)omp_get_thread_num() * MD_SAMPLE_WIDTH,
           count = (size_t)s->samples->count;
    float *signal = &s->signal[first * s->times];
    fftwf_complex *fourier = &s->fourier[first * s->frequencies];
    for (size_t k = 0; k < s->times; k++)
        for (size_t c = 0; c < MD_SAMPLE_WIDTH; c++)
            signal[c * s->times + k] =
                s->samples->value[(k * count + (size_t)slot) * MD_SAMPLE_WIDTH + c];
    fftwf_execute_dft_r2c(s->plan, signal, fourier);
    return fourier;
}

/* The dot products are written out, since the loop does not vectorise with md_dot. */
static void add_atom(const window *s, int slot, const double normal[3], double *sum) {
    fftwf_complex *fourier = transform(s, slot);
    size_t n = s->frequencies;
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
    return (int)((int64_t)s->samples->count * chunk / CHUNKS);
}

static void add_chunks(const window *s, const double normal[3], md_table *table, size_t column) {
#pragma omp parallel for schedule(dynamic) num_threads(s->threads)
    for (int chunk = 0; chunk < CHUNKS; chunk++)
        for (int slot = first_slot(s, chunk); slot < first_slot(s, chunk + 1); slot++)
            add_atom(s, slot, normal, sums_of(s, chunk));

    for (int chunk = 0; chunk < CHUNKS; chunk++)
        for (size_t k = 0; k < s->frequencies; k++)
            for (size_t c = 0; c < MD_WINDOW_SUMS; c++)
                md_table_row(table, k)[column + c] += sums_of(s, chunk)[c * s->frequencies + k];
}

md_status md_fft_window_add(const md_measure_context *context, md_table *table, size_t column,
                            md_error *error) {
    window s;
    md_status status = create(&s, context, error);
    if (status == MD_OK)
        add_chunks(&s, context->integrator->normal, table, column);
    destroy(&s);
    return status;
}
