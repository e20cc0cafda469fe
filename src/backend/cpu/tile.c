/* Loops over a tile's atoms that the compiler vectorises, one atom to a lane.
 * The build defines MD_DOUBLE, and MD_CPU_KERNEL as the name of this copy. */
#include "backend/cpu/tile.h"

#include "backend/cpu/general_path.h"
#include "backend/cpu/pair_forces.h"
#include "integrate/totals.h"

enum {
    LANES = MD_CPU_TILE,
    GENERAL_PATH = 1 << 3, /* in `kind`, above a bit for each bond of the nearest three */
    PAIR_COEFFICIENTS = sizeof(md_pair_coefficients) / sizeof(md_real),
    ANGLE_COEFFICIENTS = sizeof(md_angle_coefficients) / sizeof(md_real),
};

typedef struct {
    md_real d[3][3][LANES];
    md_real pair[3][PAIR_COEFFICIENTS][LANES],
        angle[3][3][ANGLE_COEFFICIENTS][LANES]; /* multi-element only */
} lanes;

/* Sets component c of each atom's vector to neighbour k of its nearest three. */
static void measure_component(const md_cpu_atoms *atoms, int tile, int k, int c,
                              md_real *restrict d) {
    const md_cpu_nearest_three *nearest_three = &atoms->simd.nearest_three[tile];
    const double *x = atoms->state.system.position[c], *local = x + (ptrdiff_t)tile * LANES;
    const double(*cell)[3] = atoms->state.system.cell.vector;
    for (int l = 0, count = md_cpu_lanes(atoms, tile); l < count; l++) {
        uint32_t image = nearest_three->image[k][l];
        double shift = md_cpu_field(image, 0) * cell[0][c] + md_cpu_field(image, 1) * cell[1][c] +
                       md_cpu_field(image, 2) * cell[2][c];
        d[l] = MD_REAL((x[nearest_three->atom[k][l]] - local[l]) + shift);
    }
}

/* Sets d[k][c][lane] to the vectors to the nearest three, in the deformed cell. */
static void measure_nearest(const md_cpu_atoms *atoms, int tile, md_real (*restrict d)[3][LANES]) {
    md_real strain[9];
    strain_of(atoms, strain);
    for (int k = 0; k < 3; k++) {
        for (int c = 0; c < 3; c++)
            measure_component(atoms, tile, k, c, d[k][c]);
        for (int l = 0, count = atoms->deformed ? md_cpu_lanes(atoms, tile) : 0; l < count; l++) {
            md_real bond[3] = {d[k][0][l], d[k][1][l], d[k][2][l]};
            md_deform(strain, bond);
            MD_UNROLL
            for (int c = 0; c < 3; c++)
                d[k][c][l] = bond[c];
        }
    }
}

MD_INLINE void spread(md_real (*rows)[LANES], int lane, const void *coefficients, int count) {
    md_real values[PAIR_COEFFICIENTS];
    memcpy(values, coefficients, (size_t)count * sizeof *values);
    for (int k = 0; k < count; k++)
        rows[k][lane] = values[k];
}

static void spread_coefficients(const md_cpu_atoms *atoms, int tile, lanes *in) {
    const uint8_t *species = atoms->state.system.species;
    const md_cpu_nearest_three *nearest_three = &atoms->simd.nearest_three[tile];
    for (int l = 0, count = md_cpu_lanes(atoms, tile); l < count; l++) {
        const int ends[3] = {species[nearest_three->atom[0][l]], species[nearest_three->atom[1][l]],
                             species[nearest_three->atom[2][l]]};
        md_unrolled unrolled;
        md_unrolled_look_up(&unrolled, atoms->table, species[tile * LANES + l], ends, 3);
        for (int j = 0; j < 3; j++) {
            spread(in->pair[j], l, unrolled.pair[j], PAIR_COEFFICIENTS);
            for (int k = 0; k < 3; k++)
                if (k != j)
                    spread(in->angle[j][k], l, unrolled.angle[j][k], ANGLE_COEFFICIENTS);
        }
    }
}

typedef struct {
    md_pair_coefficients pair[3];
    md_angle_coefficients angle[3][3];
} lane_coefficients;

MD_INLINE void use_lane_coefficients(md_unrolled *unrolled, lane_coefficients *coefficients,
                                     const lanes *in, int l) {
    MD_UNROLL
    for (int j = 0; j < 3; j++) {
        const md_real(*p)[LANES] = in->pair[j];
        coefficients->pair[j] = (md_pair_coefficients){p[0][l], p[1][l], p[2][l], p[3][l],
                                                       p[4][l], p[5][l], p[6][l], p[7][l]};
        unrolled->pair[j] = &coefficients->pair[j];
        MD_UNROLL
        for (int k = 0; k < 3; k++) {
            const md_real(*a)[LANES] = in->angle[j][k];
            if (k != j)
                coefficients->angle[j][k] =
                    (md_angle_coefficients){a[0][l], a[1][l], a[2][l], a[3][l]};
            unrolled->angle[j][k] = &coefficients->angle[j][k];
        }
    }
}

MD_INLINE void evaluate_three_bonds(const md_cpu_atoms *atoms, int count, const lanes *restrict in,
                                    bool multi_element, md_real (*restrict gradients)[LANES],
                                    double *restrict energy, uint32_t *restrict kind) {
    const md_tersoff_table *table = atoms->table;
    const md_pair_coefficients pair = table->pair[0][0];
    const md_triple_coefficients triple = table->triple[0][0][0];
    const md_real cutoff2 = cutoff2_of(atoms);
    for (int l = 0; l < count; l++) {
        md_unrolled unrolled;
        lane_coefficients coefficients;
        if (multi_element)
            use_lane_coefficients(&unrolled, &coefficients, in, l);
        else
            md_unrolled_use_coefficients(&unrolled, &pair, &triple);
        uint32_t found = 0;
        MD_UNROLL
        for (int j = 0; j < 3; j++) {
            MD_UNROLL
            for (int c = 0; c < 3; c++)
                unrolled.d[j][c] = in->d[j][c][l];
            bool unswitched = md_unrolled_classify(
                &unrolled, j, md_real_dot(unrolled.d[j], unrolled.d[j]) > 0, cutoff2);
            found |= (unswitched ? 0 : GENERAL_PATH) | (unrolled.present[j] != 0 ? 1U << j : 0);
        }
        kind[l] = found;

        md_real gradient[3][3];
        energy[l] = md_unrolled_energy(&unrolled, 3, false, gradient);
        MD_UNROLL
        for (int k = 0; k < 9; k++)
            gradients[k][l] = gradient[k / 3][k % 3];
    }
}

static void check_outer_pairs(const md_cpu_atoms *atoms, int tile, uint32_t *restrict kind) {
    /* Each bit field is rounded three times, and the upper two may lose a borrow twice. So the
     * errors are at most (1.5, 3.5, 3.5) units, whose length is under 5.3. */
    const int near2 =
        (int)pow(atoms->state.list.criterion.cutoff * MD_QUANTISED_PER_ANGSTROM + 5.3, 2) + 1;
    const md_cpu_simd_list *simd = &atoms->simd;
    const uint32_t *quantised = atoms->quantised, *local = quantised + (ptrdiff_t)tile * LANES;
    int count = md_cpu_lanes(atoms, tile);
    for (size_t r = simd->first_row[tile]; r < simd->first_row[tile + 1]; r++)
        for (int l = 0; l < count; l++) {
            uint32_t apart = quantised[simd->rows[r].atom[l]] - local[l] + simd->rows[r].shift[l];
            int x = md_cpu_field(apart, 0), y = md_cpu_field(apart, 1), z = md_cpu_field(apart, 2);
            kind[l] |= x * x + y * y + z * z < near2 ? GENERAL_PATH : 0;
        }
}

static int evaluate(md_cpu_atoms *atoms, int tile) {
    int first = tile * LANES, count = md_cpu_lanes(atoms, tile), found = 0;
    md_real(*gradients)[LANES] = (void *)gradient_at(atoms, md_cpu_nearest_index(first, 0), 0);
    uint32_t *kind = atoms->kind + first;
    lanes in __attribute__((aligned(64)));
    measure_nearest(atoms, tile, in.d);
    if (atoms->state.system.elements.count > 1) {
        spread_coefficients(atoms, tile, &in);
        evaluate_three_bonds(atoms, count, &in, true, gradients, atoms->state.energy + first, kind);
    } else {
        evaluate_three_bonds(atoms, count, &in, false, gradients, atoms->state.energy + first,
                             kind);
    }
    check_outer_pairs(atoms, tile, kind);
    for (int l = 0; l < count; l++)
        if (kind[l] & GENERAL_PATH && !evaluate_general_path(atoms, first + l))
            found = MD_CPU_NEIGHBOR_OVERFLOW;
    if (atoms->added)
        evaluate_pair_forces(atoms, tile);
    return found;
}

/* Returns dU_j/dr_ji for neighbour k of an atom on the three-bond path, or 0 if that neighbour is
 * not bonded. `all` holds one component of the gradients. */
MD_INLINE md_real back_gradient(const md_real *all, const md_cpu_nearest_three *nearest_three,
                                uint32_t kind, int k, int l) {
    md_real_bits wanted = kind & 1U << k ? ~(md_real_bits)0 : 0;
    /* A select would keep the load scalar. */
    return md_real_of(md_bits_of(all[nearest_three->back[k][l]]) & wanted);
}

static void gather_three_bonds(const md_cpu_atoms *atoms, int tile, int c,
                               md_real *restrict force) {
    const md_cpu_nearest_three *nearest_three = &atoms->simd.nearest_three[tile];
    const md_real *all = gradient_at(atoms, 0, c),
                  *local = all + md_cpu_nearest_index(tile * LANES, 0);
    const uint32_t *kind = atoms->kind + (ptrdiff_t)tile * LANES;
    for (int l = 0, count = md_cpu_lanes(atoms, tile); l < count; l++) {
        md_real sum = local[l] + local[l + 3 * LANES] + local[l + 6 * LANES];
        MD_UNROLL
        for (int k = 0; k < 3; k++)
            sum -= back_gradient(all, nearest_three, kind[l], k, l);
        force[l] = sum;
    }
}

static void accelerate(md_cpu_atoms *atoms, int tile, double timestep) {
    int first = tile * LANES, count = md_cpu_lanes(atoms, tile);
    md_real force[3][LANES];
    for (int c = 0; c < 3; c++)
        gather_three_bonds(atoms, tile, c, force[c]);
    for (int l = 0; l < count; l++)
        for (int c = 0; c < 3 && atoms->kind[first + l] & GENERAL_PATH; c++)
            force[c][l] = gather_general_path(atoms, first + l, c);
    for (int c = 0; c < 3; c++) {
        double *restrict a = atoms->state.acceleration[c] + first;
        double *restrict v = atoms->state.system.velocity[c] + first;
        for (int l = 0; l < count; l++) {
            a[l] = force[c][l] * atoms->inverse_mass[first + l];
            v[l] += a[l] * (timestep / 2);
        }
    }
}

MD_INLINE int displace(md_cpu_atoms *atoms, int tile, double move[3][LANES]) {
    md_host_state *state = &atoms->state;
    int first = tile * LANES, count = md_cpu_lanes(atoms, tile), found = 0;
    uint32_t *restrict quantised = atoms->quantised + first;
    double step2[LANES] = {0}, moved[3][LANES];
    memset(quantised, 0, (size_t)count * sizeof *quantised);
    for (int c = 0; c < 3; c++) {
        double *restrict x = state->system.position[c] + first;
        const double *restrict step = move[c],
                               *build_position = state->list.build_position[c] + first;
        double centre_displacement = atoms->centre_displacement[c];
        for (int l = 0; l < count; l++) {
            x[l] += step[l];
            step2[l] += step[l] * step[l];
            moved[c][l] = x[l] - build_position[l] - centre_displacement;
            quantised[l] |= md_cpu_quantised(x[l], c);
        }
    }
    for (int l = 0; l < count; l++) {
        const double u[3] = {moved[0][l], moved[1][l], moved[2][l]};
        found |=
            (md_list_criterion_exceeded(&state->list.criterion, u) ? MD_CPU_SKIN_EXCEEDED : 0) |
            (step2[l] <= MD_MAX_MOVE * MD_MAX_MOVE ? 0 : MD_CPU_BLEW_UP);
    }
    return found;
}

static int move(md_cpu_atoms *atoms, int tile, double timestep) {
    int first = tile * LANES, count = md_cpu_lanes(atoms, tile);
    double step[3][LANES];
    for (int c = 0; c < 3; c++) {
        double *restrict v = atoms->state.system.velocity[c] + first;
        const double *a = atoms->state.acceleration[c] + first;
        for (int l = 0; l < count; l++) {
            v[l] += a[l] * (timestep / 2);
            step[c][l] = v[l] * timestep;
        }
    }
    return displace(atoms, tile, step);
}

static void gather_virials(md_cpu_atoms *atoms, int tile) {
    const md_cpu_nearest_three *nearest_three = &atoms->simd.nearest_three[tile];
    int first = tile * LANES, count = md_cpu_lanes(atoms, tile);
    const uint32_t *kind = atoms->kind + first;
    md_real d[3][3][LANES] __attribute__((aligned(64)));
    double virial[3][3][LANES] = {0};
    measure_nearest(atoms, tile, d);
    for (int k = 0; k < 9; k++) {
        const md_real *all = gradient_at(atoms, 0, k % 3);
        for (int l = 0; l < count; l++) {
            double back = back_gradient(all, nearest_three, kind[l], k / 3, l);
            MD_UNROLL
            for (int a = 0; a < 3; a++)
                virial[a][k % 3][l] += d[k / 3][a][l] * back;
        }
    }
    for (int l = 0; l < count; l++) {
        for (int k = 0; k < 9; k++)
            atoms->state.virial[first + l][k / 3][k % 3] = virial[k / 3][k % 3][l];
        if (kind[l] & GENERAL_PATH)
            gather_virial(atoms, first + l, atoms->state.virial[first + l]);
        for (int k = 0; k < 9 && atoms->added; k++)
            atoms->state.virial[first + l][k / 3][k % 3] +=
                atoms->added[first + l][MD_ADDED_VIRIAL + k];
    }
}

static md_totals observe(md_cpu_atoms *atoms, int tile) {
    gather_virials(atoms, tile);
    md_host_state *state = &atoms->state;
    md_totals sum = {0};
    for (int i = tile * LANES, end = i + md_cpu_lanes(atoms, tile); i < end; i++) {
        double v[3];
        md_gather(state->system.velocity, i, v);

        md_totals atom = md_totals_of_atom(state->system.mass[i], v, state->energy[i],
                                           (const double *)state->virial[i]);
        md_totals_add(&sum, &atom);
    }
    return sum;
}

static void fill_table(void *table, const md_bonded *bonded) {
    md_tersoff_table_fill(table, bonded->parameters);
}

const md_cpu_kernel MD_CPU_KERNEL = {sizeof(md_real),
                                     sizeof(md_tersoff_table),
                                     sizeof(md_pair_table),
                                     fill_table,
                                     fill_pair_table,
                                     evaluate,
                                     accelerate,
                                     move,
                                     displace,
                                     gather_virials,
                                     observe};
