/* NEP on the cpu backend. A first pass stores dU_i/dr_ij for each entry of the neighbour list, and
 * each atom then gathers its force from both ends of its entries. Every sum goes in the order of
 * the list, and a pair beyond the cutoff adds 0, so neither the threads nor the list's age change a
 * bit. */
#include "backend/cpu/nep_batch.h"
#include "base/memory.h"
#include "forces/nep/fill_table.h"
#include "neighbors/order.h"

#include <omp.h>

typedef struct {
    md_nep_table *table;

    /* By entry of the list. There is one more gradient, which is always 0. */
    md_real (*gradient)[3];
    size_t *back; /* the same pair's entry at its other end */
    size_t gradient_capacity, back_capacity;

    size_t rows;      /* that a batch may need for each cutoff */
    md_lanes *buffer; /* the arrays of each thread's batch */
    size_t buffer_capacity;
} nep_state;

/* Points the batch at its arrays, and returns the md_lanes that they take. */
static size_t divide_buffer(const nep_state *self, md_lanes *buffer, batch *b) {
    const md_nep_shape *shape = &self->table->shape;
    size_t rows = self->rows * (sizeof(neighbor_row) / sizeof(md_lanes));
    size_t inputs = (size_t)shape->input_panels * MD_NEP_PANEL,
           moments = (size_t)moments_of_batch(shape);
    if (b)
        *b = (batch){.table = self->table,
                     .row = {(neighbor_row *)buffer, (neighbor_row *)(buffer + rows)},
                     .input = buffer + 2 * rows,
                     .moment = buffer + 2 * rows + inputs,
                     .neuron = buffer + 2 * rows + inputs + moments};
    return 2 * rows + inputs + moments + (size_t)shape->neuron_panels * MD_NEP_PANEL;
}

static md_status reserve_buffer(nep_state *self, size_t length, md_error *error) {
    if (length <= self->buffer_capacity)
        return MD_OK;
    free(self->buffer);
    self->buffer = aligned_alloc(sizeof(md_lanes), length * sizeof(md_lanes));
    self->buffer_capacity = self->buffer ? length : 0;
    return self->buffer ? MD_OK : MD_OUT_OF_MEMORY(error, length * sizeof(md_lanes));
}

static void evaluate_tile(md_cpu_atoms *atoms, int tile, batch *b) {
    const nep_state *self = atoms->force_state;
    const md_nep_shape *shape = &self->table->shape;
    int first = tile * MD_CPU_TILE, end = first + md_cpu_lanes(atoms, tile);
    memset(&atoms->state.energy[first], 0, (size_t)(end - first) * sizeof *atoms->state.energy);
    for (b->species = 0; b->species < shape->species; b->species++)
        for (int i = first; i < end && shape->known >> b->species & 1;) {
            for (b->count = 0; i < end && b->count < MD_LANES; i++)
                if (atoms->state.system.species[i] == b->species)
                    b->atom[b->count++] = i;
            if (b->count > 0)
                evaluate_batch(b, atoms, self->gradient);
        }
}

static md_status evaluate(md_cpu_atoms *atoms, int threads, bool with_virials, md_error *error) {
    (void)with_virials;
    nep_state *self = atoms->force_state;
    size_t length = divide_buffer(self, NULL, NULL);
    MD_TRY(reserve_buffer(self, length * (size_t)threads, error));
#pragma omp parallel num_threads(threads)
    {
        batch b;
        divide_buffer(self, self->buffer + length * (size_t)omp_get_thread_num(), &b);
#pragma omp for schedule(guided)
        for (int tile = 0; tile < atoms->tiles; tile++)
            evaluate_tile(atoms, tile, &b);
    }
    return MD_OK;
}

static void gather_forces(const md_cpu_atoms *atoms, int tile, double force[3][MD_CPU_TILE]) {
    const nep_state *self = atoms->force_state;
    const size_t *first = &atoms->state.list.first[(ptrdiff_t)tile * MD_CPU_TILE];
    for (int l = 0, count = md_cpu_lanes(atoms, tile); l < count; l++) {
        double sum[3] = {0};
        for (size_t e = first[l]; e < first[l + 1]; e++)
            for (int c = 0; c < 3; c++)
                sum[c] += self->gradient[e][c] - self->gradient[self->back[e]][c];
        for (int c = 0; c < 3; c++)
            force[c][l] = sum[c];
    }
}

/* W_i is the sum of r_ij (x) dU_j/dr_ji. */
static void gather_virials(md_cpu_atoms *atoms, int tile) {
    const nep_state *self = atoms->force_state;
    const md_list *list = &atoms->state.list;
    for (int i = tile * MD_CPU_TILE, end = i + md_cpu_lanes(atoms, tile); i < end; i++) {
        double sum[9] = {0};
        for (size_t e = list->first[i]; e < list->first[i + 1]; e++) {
            md_real d[3];
            md_cpu_vector_to(atoms, i, &list->neighbors[e], d);
            for (int k = 0; k < 9; k++)
                sum[k] += (double)d[k / 3] * self->gradient[self->back[e]][k % 3];
        }
        memcpy(atoms->state.virial[i], sum, sizeof sum);
    }
}

/* Rounding may leave a pair at the edge of the skin out of one of its two rows. Its gradients are
 * 0, so `missing` serves for it. */
static size_t find_back(const md_list *list, int i, const md_neighbor *j, size_t missing) {
    const md_neighbor wanted = {i, {-j->image[0], -j->image[1], -j->image[2]}};
    const size_t *row = &list->first[j->atom];
    const md_neighbor *found = bsearch(&wanted, &list->neighbors[row[0]], row[1] - row[0],
                                       sizeof wanted, md_neighbor_compare);
    return found ? (size_t)(found - list->neighbors) : missing;
}

static md_status use_list(md_cpu_atoms *atoms, md_error *error) {
    nep_state *self = atoms->force_state;
    const md_list *list = &atoms->state.list;
    int count = atoms->state.system.count;
    size_t entries = list->first[count], longest = 0;
    MD_TRY(MD_RESERVE(self->gradient, self->gradient_capacity, entries + 1, error));
    MD_TRY(MD_RESERVE(self->back, self->back_capacity, entries, error));
    memset(self->gradient, 0, (entries + 1) * sizeof *self->gradient);
#pragma omp parallel for num_threads(list->threads) reduction(max : longest)
    for (int i = 0; i < count; i++) {
        longest = list->first[i + 1] - list->first[i] > longest
                      ? list->first[i + 1] - list->first[i]
                      : longest;
        for (size_t e = list->first[i]; e < list->first[i + 1]; e++)
            self->back[e] = find_back(list, i, &list->neighbors[e], entries);
    }
    self->rows = (size_t)self->table->shape.species * (longest + MD_NEP_AT_ONCE);
    return MD_OK;
}

static void read_positions(md_cpu_atoms *atoms, int tile) {
    (void)atoms, (void)tile; /* the batches read the system's own */
}

static md_status create(md_cpu_atoms *atoms, const md_bonded *bonded, md_error *error) {
    nep_state *self = NULL;
    char *table = NULL;
    MD_TRY(MD_ALLOCATE(self, 1, error));
    atoms->force_state = self;
    MD_TRY(MD_ALLOCATE(table, md_nep_table_bytes(bonded), error));
    self->table = (md_nep_table *)table;
    md_nep_table_fill(self->table, bonded);
    return MD_OK;
}

static void destroy(md_cpu_atoms *atoms) {
    nep_state *self = atoms->force_state;
    free(self->table);
    free(self->gradient);
    free(self->back);
    free(self->buffer);
    free(self);
}

const md_cpu_force MD_CPU_NAME(nep) = {
    create,   destroy,       use_list,       read_positions,
    evaluate, gather_forces, gather_virials, .lists_whole_range = true};
