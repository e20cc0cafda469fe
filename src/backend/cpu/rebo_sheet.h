/* For rebo.c: the three-bond path of forces/rebo/sheet.h, with an atom in each SIMD lane. */
#ifndef MD_BACKEND_CPU_REBO_SHEET_H
#define MD_BACKEND_CPU_REBO_SHEET_H

#include "backend/cpu/rebo.h"
#include "forces/rebo/sheet.h"

enum { SHEET_LANES = 32 };

typedef struct __attribute__((aligned(64))) {
    md_rebo_neighbor bond[3][SHEET_LANES], beyond[3][SHEET_LANES][2];
    uint32_t taken[SHEET_LANES];
    size_t target[3][SHEET_LANES]; /* where in the parts each neighbour's value 0 goes */
    md_real value[4][MD_ADDED_VALUES][SHEET_LANES];
} sheet_lanes;

MD_INLINE void evaluate_sheet_lanes(const md_cpu_rebo *restrict self, int values,
                                    sheet_lanes *restrict lanes) {
    const md_real *strain = values == MD_ADDED_VALUES ? self->strain : NULL;
    for (int l = 0; l < SHEET_LANES; l++) {
        md_rebo_sheet_atom atom;
        atom.taken = lanes->taken[l];
        MD_UNROLL
        for (int j = 0; j < 3; j++) {
            md_fixed_vector(lanes->bond[j][l].d, strain, atom.d[j]);
            md_fixed_vector(lanes->beyond[j][l][0].d, strain, atom.beyond[j][0]);
            md_fixed_vector(lanes->beyond[j][l][1].d, strain, atom.beyond[j][1]);
        }
        md_real value[4][MD_ADDED_VALUES];
        md_rebo_sheet_evaluate(&self->table.common, &atom, value);
        MD_UNROLL
        for (int v = 0; v < values; v++) {
            MD_UNROLL
            for (int k = 0; k < 4; k++)
                lanes->value[k][v][l] = value[k][v];
        }
    }
}

MD_INLINE size_t target_of(const md_rebo_atoms *shared, int part, int atom) {
    return (size_t)(md_force_sums_part(&shared->sums, part, 0, atom) - shared->sums.part);
}

MD_INLINE md_cpu_rebo_path find_lane(const md_rebo_atoms *shared, int i, sheet_lanes *lanes,
                                     int l) {
    md_cpu_rebo_path path = {.taken = 7};
    md_rebo_sheet_targets targets;
    for (int j = 0; j < 3; j++) {
        path.taken &= (uint8_t)md_rebo_sheet_find(shared, i, j, &lanes->bond[j][l],
                                                  lanes->beyond[j][l], &targets);
        path.back[j] = (uint8_t)(targets.part[j] - MD_REBO_NEIGHBOR_PART);
        lanes->target[j][l] = target_of(shared, targets.part[j], targets.atom[j]);
    }
    return path;
}

/* The same for an atom whose three bonds took this path at the last step, if no bond has changed.
 */
MD_INLINE void refill_lane(const md_rebo_atoms *shared, int i, md_cpu_rebo_path path,
                           sheet_lanes *lanes, int l) {
    MD_UNROLL
    for (int j = 0; j < 3; j++) {
        const md_rebo_neighbor *bond = md_rebo_bond(shared, i, j);
        int neighbor = md_rebo_neighbor_atom(bond), back = path.back[j];
        lanes->bond[j][l] = *bond;
        lanes->beyond[j][l][0] = *md_rebo_bond(shared, neighbor, back == 0);
        lanes->beyond[j][l][1] = *md_rebo_bond(shared, neighbor, 2 - (back == 2));
        lanes->target[j][l] = target_of(shared, MD_REBO_NEIGHBOR_PART + back, neighbor);
    }
}

/* For up to SHEET_LANES atoms. Lanes that are left over repeat the first. */
static inline void evaluate_sheet_atoms(const md_cpu_rebo *self, int first, int count) {
    const md_rebo_atoms shared = self->shared;
    const bool unchanged = !self->any_changed && !self->all_changed;
    sheet_lanes lanes;
    uint32_t any = 0;
    for (int l = 0; l < SHEET_LANES; l++) {
        int i = first + (l < count ? l : 0);
        md_cpu_rebo_path *path = &self->path[i];
        if (unchanged && path->taken == 7)
            refill_lane(&shared, i, *path, &lanes, l);
        else
            *path = find_lane(&shared, i, &lanes, l);
        any |= lanes.taken[l] = path->taken;
    }
    if (!any)
        memset(lanes.value, 0, sizeof lanes.value);
    else if (shared.sums.values == MD_FORCE_VALUES)
        evaluate_sheet_lanes(self, MD_FORCE_VALUES, &lanes);
    else
        evaluate_sheet_lanes(self, MD_ADDED_VALUES, &lanes);

    for (int v = 0; v < shared.sums.values; v++) {
        md_real *all = md_force_sums_part(&shared.sums, 0, v, 0),
                *own = md_force_sums_part(&shared.sums, MD_REBO_OWN_PART, v, first);
        for (int l = 0; l < count; l++) {
            own[l] = lanes.value[3][v][l];
            for (int j = 0; j < 3; j++)
                all[lanes.target[j][l]] = lanes.value[j][v][l];
        }
    }
}

static inline void evaluate_sheet(const md_cpu_atoms *atoms, int tile) {
    for (int l = 0, count = md_cpu_lanes(atoms, tile); l < count; l += SHEET_LANES)
        evaluate_sheet_atoms(atoms->force_state, tile * MD_CPU_TILE + l,
                             count - l < SHEET_LANES ? count - l : SHEET_LANES);
}

#endif
