/* The terms of REBO2 and AIREBO that the three-bond path and the sum over distant pairs leave. */
#include "backend/cpu/rebo.h"
#include "backend/cpu/rebo_four_bonds.h"
#include "forces/rebo/sheet.h"
#include "forces/rebo/terms.h"

static __attribute__((noinline)) void add_general_term(const md_rebo_atoms *atoms,
                                                       const md_rebo_neighbor *neighbor, int i,
                                                       md_rebo_term_kind kind) {
    md_rebo_add_term(atoms, i, *neighbor, kind);
}

/* ---- Batches for the four-bond path ---- */

/* Bonds, or close pairs that no bonds join. */
typedef struct {
    order_lanes lanes;
    const md_cpu_rebo *self;
    bool close_pairs, cleared;
    int count;
    md_rebo_neighbor neighbor[BATCH];
    md_rebo_vector ij[BATCH];
    md_rebo_radial_values radial[BATCH];
} batch;

static md_rebo_term_kind kind_of(const batch *terms) {
    return terms->close_pairs ? MD_AIREBO_UNJOINED : MD_REBO_BOND;
}

static void begin_batch(batch *terms, const md_cpu_rebo *self, bool close_pairs) {
    terms->self = self;
    terms->close_pairs = close_pairs;
    terms->cleared = false; /* a sheet has no such terms, and is spared the time */
    terms->count = 0;
}

/* A close pair's by_order depends on its bond order, so the lane has 1 in its place. */
static void scatter_lane(const batch *terms, int l) {
    const md_rebo_atoms *atoms = &terms->self->shared;
    const order_lanes *lanes = &terms->lanes;
    const md_rebo_vector *ij = &terms->ij[l];
    md_real torsion = lanes->by_torsion[l] != 0 ? lanes->torsion[l] : 0;
    const md_rebo_term term = terms->close_pairs
                                  ? md_airebo_unjoined_term(atoms, ij, lanes->b[l])
                                  : md_rebo_bond_term(ij, terms->radial[l], lanes->b[l], torsion);
    md_real scale = terms->close_pairs ? term.by_order : 1, by[2][3];
    md_real_scale(-term.by_r, ij->u, by[0]);
    md_real_scale(term.by_r, ij->u, by[1]);
    for (int side = 0; side < 2 && scale != 0; side++) {
        const end_lanes *end = &lanes->end[side];
        for (int c = 0; c < 3; c++) {
            by[side][c] -= scale * end->by_ij[c][l];
            by[1 - side][c] += scale * end->by_ij[c][l];
        }
        for (const other_lanes *other = end->other;
             other < end->other + MOST_OTHERS && other->full2[l] > 0; other++) {
            md_real gradient[3], offset[3];
            for (int c = 0; c < 3; c++) {
                by[side][c] -= gradient[c] = scale * other->gradient[c][l];
                offset[c] = other->d[c][l] + (side ? ij->d[c] : -ij->d[c]) / 2;
            }
            md_force_sums_scatter(&atoms->sums, (int)(other->code[l] / 2), offset, gradient, 0);
        }
    }
    md_rebo_scatter_pair(atoms, ij, by[0], by[1], term.energy);
}

static void finish_batch(batch *terms) {
    if (terms->count == 0)
        return;
    evaluate_orders(&terms->self->table, terms->self->strain, &terms->lanes);
    for (int l = 0; l < terms->count; l++)
        if (terms->lanes.refused[l] != 0)
            add_general_term(&terms->self->shared, &terms->neighbor[l], terms->ij[l].i,
                             kind_of(terms));
        else
            scatter_lane(terms, l);
    terms->count = terms->lanes.end[0].most_others = terms->lanes.end[1].most_others = 0;
}

static void add_to_batch(batch *terms, int i, const md_rebo_neighbor *neighbor) {
    const md_rebo_atoms *atoms = &terms->self->shared;
    order_lanes *lanes = &terms->lanes;
    if (!terms->cleared)
        memset(lanes, 0, sizeof *lanes);
    terms->cleared = true;
    int l = terms->count;
    const md_rebo_vector ij = md_rebo_measure(atoms, i, atoms->site[i].element, *neighbor);
    if (!load_pair(atoms, &ij, lanes, l)) {
        add_general_term(atoms, neighbor, i, kind_of(terms));
        return;
    }
    terms->neighbor[l] = *neighbor;
    terms->ij[l] = ij;
    lanes->by_order[l] = 1;
    if (!terms->close_pairs) {
        terms->radial[l] = md_rebo_bond_radial(atoms, &ij);
        lanes->by_order[l] = -ij.w * terms->radial[l].attraction;
        bool has_torsion = atoms->common->long_range && ij.element_i + ij.element_j == 0;
        lanes->by_torsion[l] = has_torsion ? ij.w : 0;
    }
    if (++terms->count == BATCH)
        finish_batch(terms);
}

void md_cpu_rebo_add_bonds(const md_cpu_rebo *self, int first, int end) {
    const md_rebo_atoms *atoms = &self->shared;
    batch bonds;
    begin_batch(&bonds, self, false);
    for (int i = first; i < end; i++)
        for (int k = 0; self->path[i].taken != 7 && k < atoms->site[i].bonds; k++)
            if (md_rebo_owns_general_bond(atoms, i, k, self->path[i].taken))
                add_to_batch(&bonds, i, md_rebo_bond(atoms, i, k));
    finish_batch(&bonds);
}

/* ---- The paths along bonds from a cluster's members ---- */

enum { TABLE_ENTRIES = 512, TABLE_BUCKETS = 1024 };

/* Some of a cluster's entries, hashed by atom. */
typedef struct {
    md_rebo_neighbor entry[TABLE_ENTRIES];
    int16_t head[TABLE_BUCKETS], next[TABLE_ENTRIES];
    uint32_t *mark;
} entry_table;

static uint32_t bucket_of(const md_rebo_neighbor *entry) {
    return entry->code * 0x9E3779B9U / (UINT32_MAX / TABLE_BUCKETS + 1);
}

/* Marks the end of a path from a member, and follows up to `bonds` more bonds from there. */
static void follow_paths(const md_rebo_atoms *atoms, const entry_table *table,
                         const md_rebo_neighbor *end, const md_fixed last[3], uint32_t bit,
                         int bonds) {
    for (int k = table->head[bucket_of(end)]; k >= 0; k = table->next[k])
        table->mark[k] |= md_fixed_equal(table->entry[k].d, end->d) ? bit : 0;
    int atom = md_rebo_neighbor_atom(end);
    for (int k = 0; bonds > 0 && k < atoms->site[atom].bonds; k++) {
        const md_rebo_neighbor *bond = md_rebo_bond(atoms, atom, k);
        if (md_fixed_opposite(bond->d, last))
            continue;
        md_real d[3], slope, weight = 1;
        if (!atoms->regular[atom])
            weight = md_rebo_weight(atoms,
                                    md_rebo_neighbor_element(end) + md_rebo_neighbor_element(bond),
                                    md_fixed_vector(bond->d, atoms->strain, d), &slope);
        const md_rebo_neighbor next = {
            {end->d[0] + bond->d[0], end->d[1] + bond->d[1], end->d[2] + bond->d[2]}, bond->code};
        bool weakens = weight < 1 && bit >> MD_CPU_PARTLY_JOINED == 0;
        if (weight > 0)
            follow_paths(atoms, table, &next, bond->d, weakens ? bit << MD_CPU_PARTLY_JOINED : bit,
                         bonds - 1);
    }
}

void md_cpu_airebo_mark_paths(const md_cpu_rebo *self, md_cluster *cluster) {
    entry_table table;
    table.mark = cluster->mark;
    cluster->all_marks = 0;
    md_cpu_entry_reader reader = {.entries = &cluster->entries[0]};
    for (int count = 0; (count = md_cpu_read_entries(self, &reader, TABLE_ENTRIES, table.entry));
         table.mark += count) {
        memset(table.head, -1, sizeof table.head);
        for (int k = 0; k < count; k++) {
            int16_t *head = &table.head[bucket_of(&table.entry[k])];
            table.next[k] = *head;
            *head = (int16_t)k;
            table.mark[k] = 0;
        }
        for (int l = 0; l < cluster->size; l++)
            follow_paths(&self->shared, &table, &self->wrapped[cluster->member[l]],
                         (const md_fixed[3]){0, 0, 0}, 1U << l, 3);
        for (int k = 0; k < count; k++) {
            table.mark[k] &= ~(table.mark[k] << MD_CPU_PARTLY_JOINED);
            cluster->all_marks |= table.mark[k];
        }
    }
}

/* ---- Near pairs ---- */

typedef struct {
    md_fixed position[3][MD_CLUSTER];
    md_real close2[2][MD_CLUSTER]; /* by the other atom's element */
    uint32_t bit[MD_CLUSTER];      /* 0 for padding */
} members;

/* Returns a bit for each member that is close to the entry. */
MD_INLINE uint32_t close_members(const members *m, const md_rebo_neighbor *entry,
                                 const md_real strain[9]) {
    const md_real *close2 = m->close2[md_rebo_neighbor_element(entry)];
    uint32_t close = 0;
#pragma GCC unroll 1
    for (int l = 0; l < MD_CLUSTER; l++) {
        const md_fixed exact[3] = {entry->d[0] - m->position[0][l], entry->d[1] - m->position[1][l],
                                   entry->d[2] - m->position[2][l]};
        md_real d[3];
        close |= m->bit[l] & -(uint32_t)(md_fixed_vector(exact, strain, d) < close2[l]);
    }
    return close;
}

void md_cpu_airebo_add_near_pairs(const md_cpu_rebo *self, const md_cluster *cluster) {
    const md_rebo_atoms *atoms = &self->shared;
    members m;
    for (int l = 0; l < MD_CLUSTER; l++) {
        const md_rebo_neighbor *member = &self->wrapped[cluster->member[l]];
        m.bit[l] = l < cluster->size ? 1U << l : 0;
        for (int c = 0; c < 3; c++)
            m.position[c][l] = member->d[c];
        for (int e = 0; e < 2; e++)
            m.close2[e][l] = atoms->common->distant[md_rebo_neighbor_element(member) + e].close2;
    }
    md_cpu_entry_reader reader = {.entries = &cluster->entries[0]};
    batch close_pairs;
    begin_batch(&close_pairs, self, true);
    const uint32_t *mark = cluster->mark;
    for (md_rebo_neighbor entry; md_cpu_read_entries(self, &reader, 1, &entry); mark++) {
        uint32_t partly = *mark >> MD_CPU_PARTLY_JOINED;
        uint32_t left = partly | ((atoms->strain ? close_members(&m, &entry, self->strain)
                                                 : close_members(&m, &entry, NULL)) &
                                  ~*mark);
        for (; left; left &= left - 1) {
            int l = __builtin_ctz(left), i = cluster->member[l];
            md_rebo_neighbor neighbor = entry;
            for (int c = 0; c < 3; c++)
                neighbor.d[c] -= m.position[c][l];
            if (partly >> l & 1)
                add_general_term(atoms, &neighbor, i, MD_AIREBO_PARTLY_JOINED);
            else if (md_fixed_points_forward(neighbor.d))
                add_to_batch(&close_pairs, i, &neighbor);
        }
    }
    finish_batch(&close_pairs);
}
