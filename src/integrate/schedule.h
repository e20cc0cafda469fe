/* All that a driven step needs and that follows from its number alone: ramps, loading, and the
 * noise of whole baths. The GPU works these out ahead, many steps at once. */
#ifndef MD_INTEGRATE_SCHEDULE_H
#define MD_INTEGRATE_SCHEDULE_H

#include "base/random.h"
#include "base/units.h"
#include "integrate/integrator.h"

typedef struct {
    double thermal; /* kT */
    double loss;    /* 1 - exp(-span / coupling time) */
    union {
        double stiffness; /* Nose-Hoover: 1 over the mean kinetic energy */
        double spread;    /* Langevin: of the noise in sqrt(m) v */
        double along;     /* Bussi: the noise in sqrt(K) along the present velocities */
    };
    union {
        double frequency2; /* Nose-Hoover: 1 / coupling time^2 */
        double across; /* Bussi: the kinetic energy that the noise adds at right angles to them */
    };
} md_bath_cue;

typedef struct {
    int64_t step;
    double span; /* the time that the step took: 0 for a protocol's first, which only evaluates */
    md_bath_cue bath[MD_MAX_BATHS];
    double piston_kick; /* the rate that half a step gives a mode, per force */
    double piston_loss, piston_noise[MD_MAX_MODES];
    double load; /* the logarithmic strain of the next step */
    double indenter[3];
    int64_t tap_row; /* or -1 */
} md_cue;

MD_INLINE md_bath_cue md_bath_cue_at(const md_protocol *p, int b, int64_t step, double span) {
    const md_bath *bath = &p->bath[b];
    double done = p->steps > 0 ? (double)(step - p->first_step) / (double)p->steps : 0;
    md_bath_cue cue = {0};
    cue.thermal = MD_BOLTZMANN * (bath->temperature[0] +
                                  (bath->temperature[1] - bath->temperature[0]) * fmin(done, 1.0));
    cue.loss = -expm1(-span / bath->time);
    if (bath->thermostat == MD_NOSE_HOOVER) {
        cue.stiffness = 2 / (bath->freedoms * cue.thermal);
        cue.frequency2 = 1 / (bath->time * bath->time);
    } else if (bath->thermostat == MD_LANGEVIN) {
        cue.spread = sqrt(cue.loss * (2 - cue.loss) * cue.thermal);
    } else {
        double normal[4], share = cue.loss * cue.thermal / 2;
        md_random_normals(md_random(p->seed, MD_RANDOM_BATHS, (uint64_t)step, (uint32_t)b), normal);
        cue.along = sqrt(share) * normal[0];
        cue.across =
            share * md_random_chi_squared(p->seed, (uint64_t)step, (uint32_t)b, bath->freedoms - 1);
    }
    return cue;
}

MD_INLINE void md_cue_set_piston(md_cue *cue, const md_protocol *p) {
    cue->piston_kick = cue->span / 2 / p->cell.inertia;
    cue->piston_loss = -expm1(-cue->span * p->cell.friction);
    double spread =
        sqrt(cue->piston_loss * (2 - cue->piston_loss) * cue->bath[0].thermal / p->cell.inertia);
    double normal[4];
    for (int k = 0; k < p->cell.count; k++) {
        if (k % 4 == 0)
            md_random_normals(
                md_random(p->seed, MD_RANDOM_PISTON, (uint64_t)cue->step, (uint32_t)k), normal);
        cue->piston_noise[k] = spread * normal[k % 4];
    }
}

MD_INLINE md_cue md_cue_at(const md_protocol *p, int64_t step) {
    double time = (double)(step - p->first_step) * p->timestep;
    md_cue cue = {0};
    cue.step = step;
    cue.span = step > p->first_step ? p->timestep : 0;
    for (int b = 0; b < p->bath_count; b++)
        cue.bath[b] = md_bath_cue_at(p, b, step, cue.span);
    if (p->cell.count > 0 && p->bath_count > 0)
        md_cue_set_piston(&cue, p);

    /* A shear adds up, where a stretch multiplies. */
    cue.load = p->cell.load_rate * p->timestep;
    if (cue.load != 0 && md_matrix_trace(p->cell.load) > 0.5)
        cue.load = log1p(cue.load / (1 + p->cell.load_rate * time));

    for (int c = 0; c < 3; c++)
        cue.indenter[c] = p->indenter.start[c] - (c == 2) * p->indenter.speed * time;

    int64_t elapsed = step - p->first_step;
    bool tapped = p->tap.count > 0 && elapsed > 0 && elapsed % p->tap.stride == 0;
    cue.tap_row = tapped ? (elapsed / p->tap.stride - 1) % p->tap.rows : -1;
    return cue;
}

#endif
