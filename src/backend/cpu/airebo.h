/* For rebo.c: AIREBO's long-range term, with a member of a cluster in each SIMD lane.
 *
 * Bonds seldom change, so a cluster marks the pairs that they exclude, and keeps those marks until
 * a bond nearby does change. The sum over distant pairs leaves the excluded ones out. */
#ifndef MD_BACKEND_CPU_AIREBO_H
#define MD_BACKEND_CPU_AIREBO_H

#include "backend/cpu/rebo.h"
#include "forces/airebo/long_range.h"

static inline md_status build_clusters(md_cpu_atoms *atoms, md_error *error) {
    md_cpu_rebo *self = atoms->force_state;
    const md_host_state *state = &atoms->state;
    self->minimum_stretch = 0; /* until the build has succeeded */
    MD_TRY(md_backend_check_stretch(&state->base, error));
    double stretch = md_backend_minimum_stretch(&state->base);
    self->clusters.criterion.cutoff = state->base.potential->bonded.range / stretch;
    self->clusters.inner_cutoff = sqrt(self->table.common.near2) / stretch;
    MD_TRY(md_cluster_list_build(&self->clusters, &state->system, state->list.threads, error));
    memcpy(self->build_centre, atoms->centre, sizeof atoms->centre);
    self->minimum_stretch = stretch;
    self->all_changed = true;
    return MD_OK;
}

static inline void wrap_positions(const md_cpu_atoms *atoms, int tile) {
    const md_cpu_rebo *self = atoms->force_state;
    for (int i = tile * MD_CPU_TILE, end = i + md_cpu_lanes(atoms, tile); i < end; i++) {
        md_fixed shift[3];
        md_cpu_fixed_shift(&self->cell, self->clusters.host.image_flags[i], shift);
        for (int c = 0; c < 3; c++)
            self->wrapped[i].d[c] = self->position[i].d[c] - shift[c];
        self->wrapped[i].code = self->position[i].code;
    }
}

typedef struct __attribute__((aligned(64))) {
    md_fixed position[3][MD_CLUSTER];
    struct {
        md_real depth[MD_CLUSTER], minimum[MD_CLUSTER], alpha[MD_CLUSTER], close2[MD_CLUSTER],
            start[MD_CLUSTER], inverse_width[MD_CLUSTER];
    } radial[2]; /* by the other atom's element */
    md_real_bits bit[MD_CLUSTER], sum[MD_DISTANT_SUMS][MD_CLUSTER];
    md_real_bits close[MD_CLUSTER]; /* whether the member has a close pair */
} cluster_lanes;

static inline void load_cluster(const md_cpu_rebo *self, const md_cluster *cluster,
                                cluster_lanes *lanes) {
    for (int l = 0; l < MD_CLUSTER; l++) {
        const md_rebo_neighbor *member = &self->wrapped[cluster->member[l]];
        lanes->bit[l] = 1U << l;
        for (int c = 0; c < 3; c++)
            lanes->position[c][l] = member->d[c];
        for (int e = 0; e < 2; e++) {
            md_airebo_radial radial =
                md_airebo_distant(&self->table.common, md_rebo_neighbor_element(member) + e);
            lanes->radial[e].depth[l] = radial.depth;
            lanes->radial[e].minimum[l] = radial.minimum;
            lanes->radial[e].alpha[l] = radial.alpha;
            lanes->radial[e].close2[l] = radial.close2;
            lanes->radial[e].start[l] = radial.fade.start;
            lanes->radial[e].inverse_width[l] = radial.fade.inverse_width;
        }
    }
    memset(lanes->sum, 0, sizeof lanes->sum);
    memset(lanes->close, 0, sizeof lanes->close);
}

typedef struct __attribute__((aligned(64))) {
    md_real d[3][MD_CLUSTER], r2[MD_CLUSTER], inverse_r[MD_CLUSTER];
} measured_lanes;

MD_INLINE void measure_entry(const cluster_lanes *lanes, const md_rebo_neighbor *entry,
                             const md_real *strain, measured_lanes *restrict pair) {
#pragma GCC unroll 1
    for (int l = 0; l < MD_CLUSTER; l++) {
        const md_fixed exact[3] = {entry->d[0] - lanes->position[0][l],
                                   entry->d[1] - lanes->position[1][l],
                                   entry->d[2] - lanes->position[2][l]};
        md_real d[3];
        pair->r2[l] = md_fixed_vector(exact, strain, d);
        pair->inverse_r[l] = md_rsqrt(pair->r2[l]);
        MD_UNROLL
        for (int c = 0; c < 3; c++)
            pair->d[c][l] = d[c];
    }
}

MD_INLINE void add_entry(cluster_lanes *restrict lanes, const measured_lanes *pair, int element,
                         md_real_bits excluded, bool morse, int sums) {
#pragma GCC unroll 1
    for (int l = 0; l < MD_CLUSTER; l++) {
        const md_airebo_radial radial = {
            lanes->radial[element].depth[l],
            lanes->radial[element].minimum[l],
            lanes->radial[element].alpha[l],
            lanes->radial[element].close2[l],
            {lanes->radial[element].start[l], 0, lanes->radial[element].inverse_width[l]}};
        const md_real d[3] = {pair->d[0][l], pair->d[1][l], pair->d[2][l]};
        md_real_bits sum[MD_DISTANT_SUMS] = {0};
        lanes->close[l] |= md_airebo_add_distant(&radial, morse, !(excluded & lanes->bit[l]), d,
                                                 pair->r2[l], pair->inverse_r[l], sum);
        MD_UNROLL
        for (int k = 0; k < sums; k++)
            lanes->sum[k][l] += sum[k];
    }
}

/* `mark` may be NULL. Entries are measured ahead of their turn, so that the square roots and
 * divisions overlap with the other arithmetic. */
MD_INLINE void sum_distant_pairs(const md_cpu_rebo *self, const md_cluster_entries *entries,
                                 const uint32_t *mark, bool morse, bool with_virials,
                                 cluster_lanes *restrict lanes) {
    md_real strain[9];
    memcpy(strain, self->strain, sizeof strain);
    md_cpu_entry_reader reader = {.entries = entries};
    enum { CHUNK = 256, AHEAD = 4, RING = 2 * AHEAD };
    md_rebo_neighbor entry[CHUNK];
    measured_lanes pair[RING];
    for (int count = 0; (count = md_cpu_read_entries(self, &reader, CHUNK, entry));)
        for (int next = 0; next < count + AHEAD; next++) {
            int k = next - AHEAD;
            if (next < count)
                measure_entry(lanes, &entry[next], with_virials ? strain : NULL,
                              &pair[next & (RING - 1)]);
            if (k >= 0)
                add_entry(lanes, &pair[k & (RING - 1)], md_rebo_neighbor_element(&entry[k]),
                          mark ? *mark++ : 0, morse,
                          with_virials ? MD_DISTANT_SUMS : MD_DISTANT_ENERGY);
        }
}

/* All atoms on a path of three bonds from a member are among the inner entries. */
static inline bool bonds_changed(const md_cpu_rebo *self, const md_cluster_entries *inner) {
    for (size_t k = 0; k < inner->length; k++)
        if (inner->word[k] == MD_NEW_IMAGE)
            k += 3;
        else if (self->changed[inner->word[k]])
            return true;
    return false;
}

static inline void evaluate_cluster(const md_cpu_rebo *self, md_cluster *cluster) {
    if (self->all_changed || (self->any_changed && bonds_changed(self, &cluster->entries[0])))
        md_cpu_airebo_mark_paths(self, cluster);
    const md_force_sums *sums = &self->shared.sums;
    bool morse = self->table.common.morse, with_virials = sums->values == MD_ADDED_VALUES;
    cluster_lanes lanes;
    load_cluster(self, cluster, &lanes);
    for (int kind = 0; kind < 2; kind++) {
        const md_cluster_entries *entries = &cluster->entries[kind];
        const uint32_t *mark = kind == 0 ? cluster->mark : NULL;
        if (morse && with_virials)
            sum_distant_pairs(self, entries, mark, true, true, &lanes);
        else if (morse)
            sum_distant_pairs(self, entries, mark, true, false, &lanes);
        else if (with_virials)
            sum_distant_pairs(self, entries, mark, false, true, &lanes);
        else
            sum_distant_pairs(self, entries, mark, false, false, &lanes);
    }
    bool near_pairs = cluster->all_marks >> MD_CPU_PARTLY_JOINED;
    for (int l = 0; l < cluster->size; l++) {
        md_real_bits sum[MD_DISTANT_SUMS];
        for (int k = 0; k < MD_DISTANT_SUMS; k++)
            sum[k] = lanes.sum[k][l];
        for (int v = 0; v < sums->values; v++)
            *md_force_sums_part(sums, MD_AIREBO_PART, v, cluster->member[l]) =
                md_distant_value(self->table.common.distant_units, sum, v);
        near_pairs |= lanes.close[l] != 0;
    }
    if (near_pairs)
        md_cpu_airebo_add_near_pairs(self, cluster);
}

#endif
