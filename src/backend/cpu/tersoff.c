/* Tersoff's potential, in loops over a tile's atoms that the compiler vectorises, one atom to a
 * lane. Each atom stores the gradients of its own energy, and then gathers its neighbours'. */
#include "backend/cpu/tersoff_general.h"
#include "base/memory.h"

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
    const md_cpu_nearest_three *nearest_three = &tersoff_of(atoms)->simd.nearest_three[tile];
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
    md_cpu_strain(atoms, strain);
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
    const md_cpu_nearest_three *nearest_three = &tersoff_of(atoms)->simd.nearest_three[tile];
    for (int l = 0, count = md_cpu_lanes(atoms, tile); l < count; l++) {
        const int ends[3] = {species[nearest_three->atom[0][l]], species[nearest_three->atom[1][l]],
                             species[nearest_three->atom[2][l]]};
        md_unrolled unrolled;
        md_unrolled_look_up(&unrolled, &tersoff_of(atoms)->table, species[tile * LANES + l], ends,
                            3);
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
    const md_tersoff_table *table = &tersoff_of(atoms)->table;
    const md_pair_coefficients pair = table->pair[0][0];
    const md_triple_coefficients triple = table->triple[0][0][0];
    const md_real cutoff2 = tersoff_of(atoms)->cutoff2;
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
    const md_cpu_simd_list *simd = &tersoff_of(atoms)->simd;
    const uint32_t *quantised = tersoff_of(atoms)->quantised,
                   *local = quantised + (ptrdiff_t)tile * LANES;
    int count = md_cpu_lanes(atoms, tile);
    for (size_t r = simd->first_row[tile]; r < simd->first_row[tile + 1]; r++)
        for (int l = 0; l < count; l++) {
            uint32_t apart = quantised[simd->rows[r].atom[l]] - local[l] + simd->rows[r].shift[l];
            int x = md_cpu_field(apart, 0), y = md_cpu_field(apart, 1), z = md_cpu_field(apart, 2);
            kind[l] |= x * x + y * y + z * z < near2 ? GENERAL_PATH : 0;
        }
}

/* Returns false if an atom has too many bonds. */
static bool evaluate_tile(md_cpu_atoms *atoms, int tile) {
    int first = tile * LANES, count = md_cpu_lanes(atoms, tile);
    md_real(*gradients)[LANES] = (void *)gradient_at(atoms, md_cpu_nearest_index(first, 0), 0);
    uint32_t *kind = tersoff_of(atoms)->kind + first;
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
            return false;
    return true;
}

static md_status evaluate(md_cpu_atoms *atoms, int threads, bool with_virials, md_error *error) {
    (void)with_virials; /* they follow from the same gradients */
    bool overflow = false;
#pragma omp parallel for num_threads(threads) reduction(| : overflow)
    for (int tile = 0; tile < atoms->tiles; tile++)
        overflow |= !evaluate_tile(atoms, tile);
    return overflow ? md_backend_neighbor_overflow(atoms->state.base.step, error) : MD_OK;
}

/* Returns dU_j/dr_ji for neighbour k of an atom on the three-bond path, or 0 if that neighbour is
 * not bonded. `all` holds one component of the gradients. */
MD_INLINE md_real back_gradient(const md_real *all, const md_cpu_nearest_three *nearest_three,
                                uint32_t kind, int k, int l) {
    md_real_bits wanted = kind & 1U << k ? ~(md_real_bits)0 : 0;
    /* A select would keep the load scalar. */
    return md_real_of(md_bits_of(all[nearest_three->back[k][l]]) & wanted);
}

static void gather_three_bonds(const md_cpu_atoms *atoms, int tile, int c, double *restrict force) {
    const md_cpu_nearest_three *nearest_three = &tersoff_of(atoms)->simd.nearest_three[tile];
    const md_real *all = gradient_at(atoms, 0, c),
                  *local = all + md_cpu_nearest_index(tile * LANES, 0);
    const uint32_t *kind = tersoff_of(atoms)->kind + (ptrdiff_t)tile * LANES;
    for (int l = 0, count = md_cpu_lanes(atoms, tile); l < count; l++) {
        md_real sum = local[l] + local[l + 3 * LANES] + local[l + 6 * LANES];
        MD_UNROLL
        for (int k = 0; k < 3; k++)
            sum -= back_gradient(all, nearest_three, kind[l], k, l);
        force[l] = sum;
    }
}

static void gather_forces(const md_cpu_atoms *atoms, int tile, double force[3][LANES]) {
    int first = tile * LANES;
    const uint32_t *kind = tersoff_of(atoms)->kind + first;
    for (int c = 0; c < 3; c++)
        gather_three_bonds(atoms, tile, c, force[c]);
    for (int l = 0, count = md_cpu_lanes(atoms, tile); l < count; l++)
        for (int c = 0; c < 3 && kind[l] & GENERAL_PATH; c++)
            force[c][l] = gather_general_path(atoms, first + l, c);
}

static void gather_virials(md_cpu_atoms *atoms, int tile) {
    const md_cpu_nearest_three *nearest_three = &tersoff_of(atoms)->simd.nearest_three[tile];
    int first = tile * LANES, count = md_cpu_lanes(atoms, tile);
    const uint32_t *kind = tersoff_of(atoms)->kind + first;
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
    }
}

static void read_positions(md_cpu_atoms *atoms, int tile) {
    int first = tile * LANES;
    uint32_t *restrict quantised = tersoff_of(atoms)->quantised + first;
    double *const *x = atoms->state.system.position;
    for (int l = 0, count = md_cpu_lanes(atoms, tile); l < count; l++)
        quantised[l] = md_cpu_quantised(x[0][first + l], 0) | md_cpu_quantised(x[1][first + l], 1) |
                       md_cpu_quantised(x[2][first + l], 2);
}

static md_status use_list(md_cpu_atoms *atoms, md_error *error) {
    tersoff *self = tersoff_of(atoms);
    MD_TRY(md_cpu_simd_list_build(&self->simd, &atoms->state.list, &atoms->state.system, error));
    return MD_RESERVE(self->gradient, self->gradient_capacity, self->simd.gradient_count, error);
}

static md_status create(md_cpu_atoms *atoms, const md_bonded *bonded, md_error *error) {
    tersoff *self = NULL;
    MD_TRY(MD_ALLOCATE(self, 1, error));
    atoms->force_state = self;
    self->cutoff2 = MD_REAL(bonded->cutoff * bonded->cutoff);
    md_tersoff_table_fill(&self->table, bonded->parameters);
    MD_TRY(MD_ALLOCATE(self->quantised, atoms->state.system.count, error));
    return MD_ALLOCATE(self->kind, atoms->state.system.count, error);
}

static void destroy(md_cpu_atoms *atoms) {
    tersoff *self = tersoff_of(atoms);
    md_cpu_simd_list_destroy(&self->simd);
    free(self->gradient);
    free(self->quantised);
    free(self->kind);
    free(self);
}

const md_cpu_force MD_CPU_NAME(tersoff) = {
    create,   destroy,       use_list,       read_positions,
    evaluate, gather_forces, gather_virials, .lists_whole_range = false};
