/* Chooses the adaptive timestep of integrate/adaptive.h.
 *
 * It is shortened at the very step that needs that. It is doubled only at set times, since each
 * change disturbs the energy a little. Both follow from the atoms and the time alone, so a run
 * repeats and resumes to the same bits. A step always starts at a multiple of its own length, so
 * the run arrives exactly at every multiple of the full timestep. */
#include "backend/backend.h"

#include "base/count.h"

#include <inttypes.h>

enum {
    MOST_HALVINGS = 30,
    STEPS_BETWEEN_TRIES = 256, /* a power of two */
};

/* The timestep is doubled only if that leaves it this many times shorter than the atoms allow. */
static const double RESERVE = 1.25;

static double steps_per_full_step(const md_integrator *p) {
    return p->adaptive.full_timestep / p->timestep;
}

/* The time, in present timesteps and modulo STEPS_BETWEEN_TRIES. */
static int64_t steps_since_try(const md_integrator *p, int64_t step) {
    md_elapsed elapsed = md_integrator_elapsed(p, step);
    double since = (double)(elapsed.whole % STEPS_BETWEEN_TRIES) + elapsed.fraction;
    return (int64_t)fmod(since * steps_per_full_step(p), STEPS_BETWEEN_TRIES);
}

static bool can_double(const md_integrator *p, double timestep) {
    return 2 * timestep <= fmin(p->adaptive.full_timestep, p->adaptive.ceiling);
}

int64_t md_backend_steps_at_timestep(const md_backend *backend, int64_t full_steps) {
    const md_integrator *p = &backend->integrator;
    md_elapsed elapsed = md_integrator_elapsed(p, backend->step);
    if (!md_integrator_adapts(p))
        return full_steps - elapsed.whole;
    double left = (double)(full_steps - elapsed.whole) - elapsed.fraction;
    int64_t steps = (int64_t)fmin(left * steps_per_full_step(p), MD_MAX_STEPS);
    return can_double(p, p->timestep)
               ? md_min64(steps, STEPS_BETWEEN_TRIES - steps_since_try(p, backend->step))
               : steps;
}

/* The integrator state has already been prepared for a next step of the old length. The Nose-Hoover
 * chains keep that preparation, which only changes the heat that they exchange in one step. */
static void change_timestep(md_backend *backend, double timestep) {
    md_integrator *p = &backend->integrator;
    md_integrator_state *state = &backend->integrator_state;
    p->adaptive.elapsed = md_integrator_elapsed(p, backend->step);
    p->adaptive.changed_at = backend->step;
    p->timestep = state->coefficients.drift = timestep;
    state->coefficients.first_kick = state->coefficients.last_kick = timestep / 2;
    if (!backend->features.moving_cell)
        return;
    md_schedule schedule = md_schedule_at(p, backend->step);
    for (int e = 0; e < 9; e++)
        md_barostat_set_increment(&state->barostat, md_backend_step(backend, &schedule), e / 3,
                                  e % 3, &state->coefficients);
    md_barostat_apply_increment(&state->barostat, &state->coefficients);
}

md_status md_backend_adapt(md_backend *backend, md_error *error) {
    const md_integrator *p = &backend->integrator;
    if (!md_integrator_adapts(p))
        return MD_OK;
    double timestep = p->timestep, longest = fmin(backend->longest_timestep, p->adaptive.ceiling);
    if (longest < ldexp(p->adaptive.full_timestep, -MOST_HALVINGS))
        return MD_FAIL(error,
                       "at step %" PRId64
                       " the atoms need a timestep of %.2g fs, which is over the "
                       "limit of %d halvings of %g fs",
                       backend->step, longest, MOST_HALVINGS, p->adaptive.full_timestep);
    while (timestep > longest)
        timestep /= 2;
    if (steps_since_try(p, backend->step) == 0 && can_double(p, timestep) &&
        2 * timestep * RESERVE <= backend->longest_timestep)
        timestep *= 2;
    if (timestep != p->timestep)
        change_timestep(backend, timestep);
    return MD_OK;
}
