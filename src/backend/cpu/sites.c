/* The build defines MD_DOUBLE, and MD_CPU_KERNEL as the name of this copy. */
#include "backend/cpu/sites.h"

#include "physics/tersoff_crowd.h"
#include "physics/tersoff_few.h"

enum {
    PAIR_TERMS = sizeof(md_pair_terms) / sizeof(md_real),
    ANGLE_TERMS = sizeof(md_angle_terms) / sizeof(md_real),
};

/* A tile's trios with one atom to a lane, so that the compiler can vectorise across them. */
typedef struct {
    md_real d[3][3][MD_CPU_TILE], present[3][MD_CPU_TILE];
    md_real pair[3][PAIR_TERMS][MD_CPU_TILE], angle[ANGLE_TERMS][MD_CPU_TILE]; /* alloys only */
    md_real energy[MD_CPU_TILE], gradient[3][3][MD_CPU_TILE];
    bool is_trio[MD_CPU_TILE];
} lanes;

/* One atom's bonds, with a place for one too many. */
struct md_crowd_source {
    int count;
    int entry[MD_MAX_BONDS + 1], species[MD_MAX_BONDS + 1];
    md_real d[MD_MAX_BONDS + 1][3];
};

MD_INLINE int md_crowd_bond(const struct md_crowd_source *source, int j, md_real d[3]) {
    memcpy(d, source->d[j], sizeof source->d[j]);
    return source->species[j];
}

static md_cpu_bond *bonds_of(const md_cpu_sites *sites, int i) {
    return &sites->bonds.bond[(size_t)i * (size_t)sites->bonds.depth];
}

/* Stops at one more than the depth. */
MD_INLINE void find_bonds(const md_cpu_sites *sites, int i, struct md_crowd_source *found) {
    const md_list *list = sites->list;
    const md_neighbor *neighbors = &list->neighbors[list->first[i]];
    int listed = (int)(list->first[i + 1] - list->first[i]);
    double cutoff2 = list->rule.cutoff * list->rule.cutoff;
    int count = 0, depth = sites->bonds.depth;
    for (int entry = 0; entry < listed && count <= depth; entry++) {
        double d[3];
        md_neighbor_vector(sites->system, i, &neighbors[entry], d);
        if (md_dot(d, d) >= cutoff2)
            continue;
        found->entry[count] = entry;
        found->species[count] = sites->system->species[neighbors[entry].atom];
        for (int c = 0; c < 3; c++)
            found->d[count][c] = MD_REAL(d[c]);
        count++;
    }
    found->count = count;
    md_cpu_bond *bonds = bonds_of(sites, i);
    sites->bonds.count[i] = count;
    for (int j = 0; j < count && j < depth; j++) {
        bonds[j].entry = found->entry[j];
        bonds[j].atom = neighbors[found->entry[j]].atom;
    }
}

static void evaluate_crowd(const md_cpu_sites *sites, int i, const struct md_crowd_source *found) {
    md_real by_length[MD_MAX_BONDS], by_zeta[MD_MAX_BONDS];
    md_crowd crowd = {found,        sites->table, sites->system->species[i],
                      found->count, by_length,    by_zeta};
    sites->energy[i] = md_crowd_energy(&crowd);
    for (int j = 0; j < found->count; j++) {
        md_real gradient[3];
        md_crowd_gradient(&crowd, j, gradient);
        for (int c = 0; c < 3; c++)
            bonds_of(sites, i)[j].gradient[c] = gradient[c];
    }
}

MD_INLINE void spread(md_real (*rows)[MD_CPU_TILE], int lane, const void *terms, int count) {
    md_real values[PAIR_TERMS];
    memcpy(values, terms, (size_t)count * sizeof *values);
    for (int k = 0; k < count; k++)
        rows[k][lane] = values[k];
}

/* Fills a lane from the first three bonds, and returns whether they make a trio. */
MD_INLINE bool load_lane(lanes *tile, int lane, const md_tersoff_table *table, bool alloy,
                         int species, const struct md_crowd_source *found) {
    bool plain = found->count <= 3;
    MD_UNROLL
    for (int j = 0; j < 3; j++) {
        bool present = j < found->count;
        const md_pair_terms *pair = &table->pair[species][present ? found->species[j] : 0];
        tile->present[j][lane] = present;
        for (int c = 0; c < 3; c++)
            tile->d[j][c][lane] = present ? found->d[j][c] : 0;
        plain &= !present || md_real_dot(found->d[j], found->d[j]) < pair->plain2;
        if (alloy)
            spread(tile->pair[j], lane, pair, PAIR_TERMS);
    }
    if (alloy)
        spread(tile->angle, lane, &table->triple[species][0][0].angle, ANGLE_TERMS);
    return plain;
}

MD_INLINE void evaluate_lanes(lanes *restrict tile, int count, const md_tersoff_table *table,
                              bool alloy) {
    const md_pair_terms only_pair = table->pair[0][0];
    const md_angle_terms only_angle = table->triple[0][0][0].angle;
    for (int l = 0; l < count; l++) {
        md_few trio;
        MD_UNROLL
        for (int j = 0; j < 3; j++) {
            md_real(*p)[MD_CPU_TILE] = tile->pair[j];
            trio.pair[j] = alloy ? (md_pair_terms){p[0][l], p[1][l], p[2][l], p[3][l],
                                                   p[4][l], p[5][l], p[6][l], p[7][l]}
                                 : only_pair;
            trio.present[j] = tile->present[j][l];
            MD_UNROLL
            for (int c = 0; c < 3; c++)
                trio.d[j][c] = tile->d[j][c][l];
        }
        md_real(*a)[MD_CPU_TILE] = tile->angle;
        trio.angle = alloy ? (md_angle_terms){a[0][l], a[1][l], a[2][l], a[3][l]} : only_angle;

        md_real gradient[3][3];
        tile->energy[l] = md_few_energy(&trio, 3, false, gradient);
        MD_UNROLL
        for (int k = 0; k < 9; k++)
            tile->gradient[k / 3][k % 3][l] = gradient[k / 3][k % 3];
    }
}

static void store_lane(const md_cpu_sites *sites, int i, const lanes *tile, int lane) {
    sites->energy[i] = tile->energy[lane];
    md_cpu_bond *bonds = bonds_of(sites, i);
    for (int j = 0; j < 3; j++)
        for (int c = 0; c < 3; c++)
            bonds[j].gradient[c] = tile->gradient[j][c][lane];
}

static int evaluate(const md_cpu_sites *sites, int first, int end) {
    bool alloy = sites->system->elements.count > 1;
    lanes tile __attribute__((aligned(64)));
    int most = 0;
    for (int i = first; i < end; i++) {
        struct md_crowd_source found;
        find_bonds(sites, i, &found);
        if (found.count > sites->bonds.depth)
            return found.count;
        most = found.count > most ? found.count : most;
        tile.is_trio[i - first] =
            load_lane(&tile, i - first, sites->table, alloy, sites->system->species[i], &found);
        if (!tile.is_trio[i - first])
            evaluate_crowd(sites, i, &found);
    }
    if (alloy)
        evaluate_lanes(&tile, end - first, sites->table, true);
    else
        evaluate_lanes(&tile, end - first, sites->table, false);
    for (int i = first; i < end; i++)
        if (tile.is_trio[i - first])
            store_lane(sites, i, &tile, i - first);
    return most;
}

static void fill_table(void *table, const md_tersoff *potential) {
    md_tersoff_table_fill(table, potential);
}

const md_cpu_kernel MD_CPU_KERNEL = {sizeof(md_tersoff_table), fill_table, evaluate};
