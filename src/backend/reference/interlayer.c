#include "backend/reference/interlayer.h"

#include <string.h>

typedef struct {
    int count, atom[MD_NORMAL_NEIGHBORS]; /* the neighbours that define it */
    double v[MD_NORMAL_NEIGHBORS][3];     /* the vectors to them */
    double n[3], length;                  /* the unit vector, and the length that it had */
    double gradient[3];                   /* dU_i / dn */
} normal;

static bool find_normal(const md_host_state *state, int i, normal *found) {
    const md_list *list = &state->interlayer_list;
    for (size_t entry = list->first[i]; entry < list->first[i + 1]; entry++) {
        int j = list->neighbors[entry].atom;
        double d[3];
        md_neighbor_vector(&state->system, i, &list->neighbors[entry], d);
        if (md_interlayer_defines_normal(&state->base.potential->interlayer, &state->system, i, j,
                                         d) &&
            found->count++ < MD_NORMAL_NEIGHBORS) {
            found->atom[found->count - 1] = j;
            memcpy(found->v[found->count - 1], d, sizeof d);
        }
    }
    if (!md_interlayer_find_normal(found->v, found->count, found->n))
        return false;
    found->length = md_norm(found->n);
    for (int c = 0; c < 3; c++)
        found->n[c] /= found->length;
    return true;
}

/* Applies a part of dU_i/dd, where d leads from i to j. As for a bond, the virial goes to j. */
static void apply_gradient(md_host_state *state, int i, int j, const double d[3],
                           const double gradient[3]) {
    for (int b = 0; b < 3; b++) {
        state->interlayer[i][MD_ADDED_FORCE + b] += gradient[b];
        state->interlayer[j][MD_ADDED_FORCE + b] -= gradient[b];
        for (int a = 0; a < 3; a++)
            state->interlayer[j][MD_ADDED_VIRIAL + 3 * a + b] -= d[a] * gradient[b];
    }
}

static double taper(double r, double cutoff, double *by_r) {
    double x = r / cutoff, x3 = x * x * x;
    *by_r = x3 * (-140 + x * (420 + x * (-420 + x * 140))) / cutoff;
    return 1 + x3 * x * (-35 + x * (84 + x * (-70 + x * 20)));
}

/* Adds what U_i has from atom j at the vector d. */
static void add_partner(md_host_state *state, int i, int j, const double d[3], normal *own) {
    const md_interlayer *interlayer = &state->base.potential->interlayer;
    int a = state->system.species[i], b = state->system.species[j];
    double r = md_norm(d), height = md_dot(own->n, d), rho2 = r * r - height * height;
    md_interlayer_energy ij = interlayer->force->reference(&interlayer->entry[a][b], r, rho2);
    md_interlayer_energy ji =
        a == b ? ij : interlayer->force->reference(&interlayer->entry[b][a], r, rho2);
    double energy = (ij.radial + ji.radial) / 2 + ij.transverse;
    double by_r = (ij.radial_by_r + ji.radial_by_r) / 2 + ij.transverse_by_r;

    double tap_by_r = 0, tap = taper(r, interlayer->cutoff, &tap_by_r), gradient[3];
    state->interlayer[i][MD_ADDED_ENERGY] += tap * energy;
    for (int c = 0; c < 3; c++) {
        gradient[c] = (tap * by_r + tap_by_r * energy) * d[c] / r +
                      tap * ij.transverse_by_rho2 * 2 * (d[c] - height * own->n[c]);
        own->gradient[c] -= tap * ij.transverse_by_rho2 * 2 * height * d[c];
    }
    apply_gradient(state, i, j, d, gradient);
}

/* The normal is along the sum of v_k x v_(k+1). With two neighbours, the third v is zero. */
static void apply_normal(md_host_state *state, int i, const normal *own) {
    double along = md_dot(own->gradient, own->n), by_product[3];
    for (int c = 0; c < 3; c++)
        by_product[c] = (own->gradient[c] - along * own->n[c]) / own->length;
    for (int k = 0; k < own->count && own->count >= 2; k++) {
        double opposite[3], gradient[3];
        for (int c = 0; c < 3; c++)
            opposite[c] = own->v[(k + 1) % 3][c] - own->v[(k + 2) % 3][c];
        md_cross(opposite, by_product, gradient);
        apply_gradient(state, i, own->atom[k], own->v[k], gradient);
    }
}

md_status md_reference_compute_interlayer(md_host_state *state, md_error *error) {
    const md_system *system = &state->system;
    const md_list *list = &state->interlayer_list;
    memset(state->interlayer, 0, (size_t)system->count * sizeof *state->interlayer);
    for (int i = 0; i < system->count; i++) {
        normal own = {0};
        if (!find_normal(state, i, &own))
            return md_backend_undefined_normal(state->base.step, i, own.count, error);
        for (size_t entry = list->first[i]; entry < list->first[i + 1]; entry++) {
            int j = list->neighbors[entry].atom;
            double d[3];
            md_neighbor_vector(system, i, &list->neighbors[entry], d);
            if (system->layer[i] != system->layer[j] &&
                md_norm(d) < state->base.potential->interlayer.cutoff)
                add_partner(state, i, j, d, &own);
        }
        apply_normal(state, i, &own);
    }
    return MD_OK;
}
