#include "measure/fft_window.h"

#include "base/count.h"
#include "base/memory.h"

#include <fftw3.h>
#include <omp.h>

/* The atoms are always summed in so many shares, however many threads take them. */
enum { SHARES = 16 };

static const size_t NUMBERS_FOR_A_THREAD = 40000; /* of the tap; fewer do not repay waking it */

typedef struct {
    const md_tap *tap;
    size_t times, frequencies;
    int threads;
    double *mass;        /* [slot] */
    float *motion;       /* [thread][MD_TAP_WIDTH][time] */
    fftwf_complex *wave; /* [thread][MD_TAP_WIDTH][frequency] */
    double *sum;         /* [share][MD_SEGMENT_SUMS][frequency] */
    fftwf_plan plan;
} segment;

static int threads_for(const md_scene *scene) {
    int allowed = md_clamp_count(md_engine_threads(&scene->settings->engine), SHARES);
    size_t repaid = md_tap_length(&scene->protocol->tap) / NUMBERS_FOR_A_THREAD;
    return md_clamp_count((int)repaid, allowed);
}

/* Destroy it after a failure too. */
static md_status create(segment *s, const md_scene *scene, md_error *error) {
    const md_tap *tap = &scene->protocol->tap;
    int times = tap->rows, frequencies = times / 2 + 1;
    *s = (segment){tap, (size_t)times, (size_t)frequencies, .threads = threads_for(scene)};
    size_t series = (size_t)s->threads * MD_TAP_WIDTH;
    MD_TRY(MD_ALLOCATE(s->mass, tap->count, error));
    MD_TRY(MD_ALLOCATE(s->motion, series * s->times, error));
    MD_TRY(MD_ALLOCATE(s->wave, series * s->frequencies, error));
    MD_TRY(MD_ALLOCATE(s->sum, s->frequencies * SHARES * MD_SEGMENT_SUMS, error));
    for (int i = 0; i < scene->atoms; i++)
        if (tap->slot[i] >= 0)
            s->mass[tap->slot[i]] = scene->system->mass[i];

    /* FFTW_UNALIGNED rules out SIMD, whose rounding differs between processors. */
    fftwf_make_planner_thread_safe();
    s->plan = fftwf_plan_many_dft_r2c(1, &times, MD_TAP_WIDTH, s->motion, NULL, 1, times, s->wave,
                                      NULL, 1, frequencies, FFTW_ESTIMATE | FFTW_UNALIGNED);
    return s->plan ? MD_OK : MD_FAIL(error, "FFTW cannot plan a transform of %d samples", times);
}

static void destroy(segment *s) {
    fftwf_destroy_plan(s->plan);
    free(s->mass);
    free(s->motion);
    free(s->wave);
    free(s->sum);
}

/* Works on one atom, which keeps it in the cache. Returns this thread's wave. */
static fftwf_complex *transform(const segment *s, int slot) {
    size_t first = (size_t)omp_get_thread_num() * MD_TAP_WIDTH, count = (size_t)s->tap->count;
    float *motion = &s->motion[first * s->times];
    fftwf_complex *wave = &s->wave[first * s->frequencies];
    for (size_t k = 0; k < s->times; k++)
        for (size_t c = 0; c < MD_TAP_WIDTH; c++)
            motion[c * s->times + k] = s->tap->value[(k * count + (size_t)slot) * MD_TAP_WIDTH + c];
    fftwf_execute_dft_r2c(s->plan, motion, wave);
    return wave;
}

/* The dot products are written out, since the loop does not vectorise with md_dot. */
static void add_atom(const segment *s, int slot, const double normal[3], double *sum) {
    fftwf_complex *wave = transform(s, slot);
    size_t n = s->frequencies;
    double mass = s->mass[slot];
    for (int part = 0; part < 2; part++) /* real and imaginary */
#pragma omp simd
        for (size_t k = 0; k < n; k++) {
            double kinetic = 0, current = 0, outward = 0, pushed = 0;
            for (size_t c = 0; c < 3; c++) {
                double v = wave[c * n + k][part], w = wave[(3 + c) * n + k][part];
                kinetic += v * v;
                current += w * v;
                outward += v * normal[c];
                pushed += w * normal[c];
            }
            sum[MD_SEGMENT_KINETIC * n + k] += mass * kinetic;
            sum[MD_SEGMENT_KINETIC_OUTWARD * n + k] += mass * outward * outward;
            sum[MD_SEGMENT_CURRENT * n + k] += current;
            sum[MD_SEGMENT_CURRENT_OUTWARD * n + k] += pushed * outward;
        }
}

static double *sums_of(const segment *s, int share) {
    return &s->sum[(size_t)share * MD_SEGMENT_SUMS * s->frequencies];
}

static int first_slot(const segment *s, int share) {
    return (int)((int64_t)s->tap->count * share / SHARES);
}

static void add_shares(const segment *s, const double normal[3], md_table *table, size_t column) {
#pragma omp parallel for schedule(dynamic) num_threads(s->threads)
    for (int share = 0; share < SHARES; share++)
        for (int slot = first_slot(s, share); slot < first_slot(s, share + 1); slot++)
            add_atom(s, slot, normal, sums_of(s, share));

    for (int share = 0; share < SHARES; share++)
        for (size_t k = 0; k < s->frequencies; k++)
            for (size_t c = 0; c < MD_SEGMENT_SUMS; c++)
                md_table_row(table, k)[column + c] += sums_of(s, share)[c * s->frequencies + k];
}

md_status md_segment_add(const md_scene *scene, md_table *table, size_t column, md_error *error) {
    segment s;
    md_status status = create(&s, scene, error);
    if (status == MD_OK)
        add_shares(&s, scene->protocol->normal, table, column);
    destroy(&s);
    return status;
}
