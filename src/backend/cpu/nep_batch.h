/* NEP for a batch of atoms of one species, with an atom in each SIMD lane. */
#ifndef MD_BACKEND_CPU_NEP_BATCH_H
#define MD_BACKEND_CPU_NEP_BATCH_H

#include "backend/cpu/copy.h"
#include "forces/nep/angular.h"

/* One neighbour of each atom of the batch, all of one species. A lane with none lies beyond the
 * cutoff. */
typedef struct {
    md_lanes d[3];
    md_real *gradient[MD_LANES]; /* where dU_i / dr_ij goes */
} neighbor_row;

typedef struct {
    const md_nep_table *table;
    int species, count;
    int atom[MD_LANES];

    /* The rows within each cutoff. Those of species b begin at first[set][b]. */
    neighbor_row *row[MD_NEP_SETS];
    int first[MD_NEP_SETS][MD_MAX_ELEMENTS + 1];
    md_real unused_gradient[3];

    /* The way back replaces the inputs and the moments with the derivatives of U_i by them. */
    md_lanes *input, *moment, *neuron;
    md_lanes energy;
} batch;

static inline int moments_of_batch(const md_nep_shape *shape) {
    return shape->groups * MD_NEP_GROUP * md_nep_moments(md_nep_compiled_l(shape));
}

/* ---- Collecting the neighbours ---- */

static void put_neighbor(neighbor_row *row, int lane, const md_real d[3], md_real *gradient) {
    for (int c = 0; c < 3; c++)
        row->d[c][lane] = d[c];
    row->gradient[lane] = gradient;
}

/* Fills up each lane's rows to the longest lane's number, and returns the end of those. */
static int pad_rows(batch *b, md_nep_set set, const int end[MD_LANES], int first) {
    const md_real beyond[3] = {MD_REAL(2 * MD_MAX_CUTOFF), 0, 0};
    int last = first, multiple = set == MD_NEP_RADIAL ? MD_NEP_AT_ONCE : 1;
    for (int l = 0; l < MD_LANES; l++)
        last = end[l] > last ? end[l] : last;
    last = (last + multiple - 1) / multiple * multiple;
    for (int l = 0; l < MD_LANES; l++)
        for (int k = end[l]; k < last; k++)
            put_neighbor(&b->row[set][k], l, beyond, b->unused_gradient);
    return last;
}

/* Also clears the gradients, which stay 0 beyond the cutoff. */
static void collect_neighbors(batch *b, const md_cpu_atoms *atoms, md_real (*gradient)[3]) {
    const md_list *list = &atoms->state.list;
    const uint8_t *species = atoms->state.system.species;
    for (int other = 0; other < b->table->shape.species; other++) {
        const md_real *cutoff2 = b->table->pair[b->species][other].cutoff2;
        int end[MD_NEP_SETS][MD_LANES];
        for (int l = 0; l < MD_LANES; l++) {
            int i = b->atom[l], far = b->first[MD_NEP_RADIAL][other],
                near = b->first[MD_NEP_ANGULAR][other];
            for (size_t e = list->first[i], last = l < b->count ? list->first[i + 1] : e; e < last;
                 e++) {
                if (species[list->neighbors[e].atom] != other)
                    continue;
                /* Each neighbour is stored, and the next overwrites it unless it is in range. */
                md_real d[3];
                md_cpu_vector_to(atoms, i, &list->neighbors[e], d);
                memset(gradient[e], 0, sizeof gradient[e]);
                put_neighbor(&b->row[MD_NEP_RADIAL][far], l, d, gradient[e]);
                put_neighbor(&b->row[MD_NEP_ANGULAR][near], l, d, gradient[e]);
                far += md_real_dot(d, d) < cutoff2[MD_NEP_RADIAL];
                near += md_real_dot(d, d) < cutoff2[MD_NEP_ANGULAR];
            }
            end[MD_NEP_RADIAL][l] = far, end[MD_NEP_ANGULAR][l] = near;
        }
        for (md_nep_set set = 0; set < MD_NEP_SETS; set++)
            b->first[set][other + 1] = pad_rows(b, set, end[set], b->first[set][other]);
    }
}

static void add_gradients(const neighbor_row *row, const md_lanes gradient[3]) {
    for (int l = 0; l < MD_LANES; l++)
        for (int c = 0; c < 3; c++)
            row->gradient[l][c] += gradient[c][l];
}

/* ---- The radial descriptors ---- */

MD_INLINE void begin_radial(const batch *b, int other, const neighbor_row *row, md_nep_basis *basis,
                            md_lanes *inverse_r) {
    MD_UNROLL
    for (int j = 0; j < MD_NEP_AT_ONCE; j++) {
        md_lanes r2 = md_lanes_dot(row[j].d, row[j].d);
        inverse_r[j] = md_lanes_rsqrt(r2);
        basis[j] = md_nep_basis_begin(
            r2 * inverse_r[j], b->table->pair[b->species][other].inverse_cutoff[MD_NEP_RADIAL]);
    }
}

static void describe_radial(batch *b, int other) {
    int terms = b->table->shape.terms[MD_NEP_RADIAL];
    md_lanes *input = b->input + (ptrdiff_t)other * terms;
    memset(input, 0, (size_t)terms * sizeof *input);
    for (int k = b->first[MD_NEP_RADIAL][other]; k < b->first[MD_NEP_RADIAL][other + 1];
         k += MD_NEP_AT_ONCE) {
        md_nep_basis basis[MD_NEP_AT_ONCE];
        md_lanes inverse_r[MD_NEP_AT_ONCE];
        begin_radial(b, other, &b->row[MD_NEP_RADIAL][k], basis, inverse_r);
        md_nep_add_radial(basis, terms, input);
    }
}

static void differentiate_radial(batch *b, int other) {
    int terms = b->table->shape.terms[MD_NEP_RADIAL];
    const md_lanes *by_input = b->input + (ptrdiff_t)other * terms;
    for (int k = b->first[MD_NEP_RADIAL][other]; k < b->first[MD_NEP_RADIAL][other + 1];
         k += MD_NEP_AT_ONCE) {
        const neighbor_row *row = &b->row[MD_NEP_RADIAL][k];
        md_nep_basis basis[MD_NEP_AT_ONCE];
        md_lanes inverse_r[MD_NEP_AT_ONCE], by_r[MD_NEP_AT_ONCE] = {0};
        begin_radial(b, other, row, basis, inverse_r);
        for (int term = 0; term < terms; term++) {
            MD_UNROLL
            for (int j = 0; j < MD_NEP_AT_ONCE; j++) {
                by_r[j] = md_lanes_fma(by_input[term], basis[j].slope, by_r[j]);
                md_nep_basis_next(&basis[j]);
            }
        }
        for (int j = 0; j < MD_NEP_AT_ONCE; j++) {
            md_lanes factor = by_r[j] * inverse_r[j];
            add_gradients(&row[j], (md_lanes[]){factor * row[j].d[0], factor * row[j].d[1],
                                                factor * row[j].d[2]});
        }
    }
}

/* ---- The angular descriptors ---- */

MD_INLINE void describe_angular(int L, batch *b) {
    const md_nep_shape *shape = &b->table->shape;
    ptrdiff_t moments = md_nep_moments(L);
    memset(b->moment, 0, (size_t)moments_of_batch(shape) * sizeof *b->moment);
    for (int other = 0, k = 0; other < shape->species; other++)
        for (; k < b->first[MD_NEP_ANGULAR][other + 1]; k++) {
            md_nep_neighbor j;
            md_nep_neighbor_at(L, b->row[MD_NEP_ANGULAR][k].d, &b->table->pair[b->species][other],
                               &j);
            for (int group = 0; group < shape->groups; group++)
                md_nep_add_moments(L, &j, md_nep_series(b->table, shape, b->species, other, group),
                                   shape->terms[MD_NEP_ANGULAR],
                                   &b->moment[moments * group * MD_NEP_GROUP]);
        }
    for (int n = 0; n < shape->groups * MD_NEP_GROUP; n++)
        md_nep_describe(L, b->table, shape, &b->moment[n * moments],
                        &b->input[shape->first_angular + n * shape->invariants]);
}

MD_INLINE void differentiate_angular(int L, batch *b) {
    const md_nep_shape *shape = &b->table->shape;
    ptrdiff_t moments = md_nep_moments(L);
    for (int n = 0; n < shape->groups * MD_NEP_GROUP; n++)
        md_nep_differentiate_moments(L, b->table, shape,
                                     &b->input[shape->first_angular + n * shape->invariants],
                                     &b->moment[n * moments]);
    for (int other = 0, k = 0; other < shape->species; other++)
        for (; k < b->first[MD_NEP_ANGULAR][other + 1]; k++) {
            const neighbor_row *row = &b->row[MD_NEP_ANGULAR][k];
            md_nep_neighbor j;
            md_nep_neighbor_sums sums;
            md_lanes gradient[3];
            md_nep_neighbor_at(L, row->d, &b->table->pair[b->species][other], &j);
            int group = 0;
            do
                md_nep_add_group(L, &j, md_nep_series(b->table, shape, b->species, other, group),
                                 shape->terms[MD_NEP_ANGULAR],
                                 &b->moment[moments * group * MD_NEP_GROUP], group == 0, &sums);
            while (++group < shape->groups);
            md_nep_angular_gradient(L, &j, &sums, gradient);
            add_gradients(row, gradient);
        }
}

static void add_zbl(batch *b, int other) {
    const md_nep_pair_constants *pair = &b->table->pair[b->species][other];
    for (int k = b->first[MD_NEP_ANGULAR][other]; k < b->first[MD_NEP_ANGULAR][other + 1]; k++) {
        const neighbor_row *row = &b->row[MD_NEP_ANGULAR][k];
        md_lanes r2 = md_lanes_dot(row->d, row->d);
        for (int l = 0; l < b->count; l++) {
            if (r2[l] >= pair->zbl_range2)
                continue;
            md_real r = MD_LIBM(sqrt)(r2[l]), slope = 0;
            b->energy[l] += md_nep_zbl_half(pair, r, &slope);
            for (int c = 0; c < 3; c++)
                row->gradient[l][c] += slope / r * row->d[c][l];
        }
    }
}

/* ---- The network ---- */

/* Sets `out` to the product of a matrix in panels and `in`, plus `bias` unless that is NULL. */
static void multiply(const md_nep_column *column, int panels, const md_nep_column *bias,
                     const md_lanes *in, int length, md_lanes *out) {
    for (int p = 0; p < panels; p++, out += MD_NEP_PANEL) {
        md_lanes sum[MD_NEP_PANEL];
        MD_UNROLL
        for (int r = 0; r < MD_NEP_PANEL; r++)
            sum[r] = md_lanes_of(bias ? bias[p].row[r] : 0);
        for (int k = 0; k < length; k++, column++) {
            MD_UNROLL
            for (int r = 0; r < MD_NEP_PANEL; r++)
                sum[r] = md_lanes_fma(md_lanes_of(column->row[r]), in[k], sum[r]);
        }
        MD_UNROLL
        for (int r = 0; r < MD_NEP_PANEL; r++)
            out[r] = sum[r];
    }
}

static void apply_network(batch *b) {
    const md_nep_shape *shape = &b->table->shape;
    md_nep_weights weights = md_nep_weights_of(b->table, shape, b->species);
    multiply(weights.forward, shape->neuron_panels, weights.bias, b->input, shape->inputs,
             b->neuron);
    md_real energy[MD_LANES] = {0};
    for (int h = 0; h < shape->neurons; h++) {
        md_real *neuron = (md_real *)&b->neuron[h],
                weight = weights.output[h / MD_NEP_PANEL].row[h % MD_NEP_PANEL];
#pragma omp simd
        for (int l = 0; l < MD_LANES; l++)
            energy[l] += md_nep_activate(neuron[l], weight, &neuron[l]);
    }
    memcpy(&b->energy, energy, sizeof energy);
    b->energy += b->table->isolated[b->species];
    multiply(weights.backward, shape->input_panels, NULL, b->neuron, shape->neurons, b->input);
}

MD_INLINE void evaluate_with_l(int L, batch *b) {
    const md_nep_shape *shape = &b->table->shape;
    for (int other = 0; other < shape->species; other++)
        describe_radial(b, other);
    describe_angular(L, b);
    apply_network(b);
    differentiate_angular(L, b);
    for (int other = 0; other < shape->species; other++) {
        differentiate_radial(b, other);
        if (shape->has_zbl)
            add_zbl(b, other);
    }
}

/* Sets the energies of the batch's atoms, and the gradients for their rows of the list. */
static void evaluate_batch(batch *b, md_cpu_atoms *atoms, md_real (*gradient)[3]) {
    collect_neighbors(b, atoms, gradient);
    if (md_nep_compiled_l(&b->table->shape) == MD_NEP_USUAL_L)
        evaluate_with_l(MD_NEP_USUAL_L, b);
    else
        evaluate_with_l(MD_MAX_NEP_L, b);
    for (int l = 0; l < b->count; l++)
        atoms->state.energy[b->atom[l]] = b->energy[l];
}

#endif
