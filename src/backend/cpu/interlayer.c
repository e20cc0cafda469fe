/* The interlayer force on the cpu backend: the passes of forces/interlayer_formula.h, with a member
 * of a cluster in each SIMD lane.
 *
 * Far pairs are summed as integers, and all else in order of id and image. So neither the threads
 * nor the age of the lists change a bit. A normal's neighbours come from the bonded list. */
#include "backend/cpu/copy.h"
#include "backend/cpu/fixed_cell.h"
#include "base/memory.h"
#include "forces/force_sums.h"
#include "forces/interlayer_formula.h"

#include <limits.h>

/* Carbon takes a form without the rare terms, and all other systems take the full one. */
enum { USUAL_FORM = MD_INTERLAYER_DAMPED | MD_INTERLAYER_POLYNOMIAL };

/* An atom's normal, with the neighbours that define it. */
typedef struct {
    int count, atom[MD_NORMAL_NEIGHBORS];
    md_real v[MD_NORMAL_NEIGHBORS][3], gradient[MD_NORMAL_NEIGHBORS][3]; /* dU/dv */
    md_interlayer_normal normal;
} site;

/* What an atom's partners read of it. */
typedef struct {
    md_fixed position[3]; /* moved into the cell, as the clusters have it */
    int species;
    md_real n[3];
} partner;

typedef struct {
    md_interlayer_table table;
    md_real strain[9]; /* steps with virials always apply it, since zeros change no bit */
    md_cpu_fixed_cell cell;
    md_cluster_list clusters;
    double build_centre[3],
        minimum_stretch; /* the second is infinite until a build has succeeded */
    site *sites;
    partner *partners;
} interlayer;

/* ---- Normals and lists ---- */

/* Returns the first atom of the tile that has no normal, or INT_MAX. */
static int find_normals(const md_cpu_atoms *atoms, int tile) {
    const interlayer *self = atoms->interlayer_state;
    const md_list *list = &atoms->state.list;
    const uint8_t *species = atoms->state.system.species;
    int undefined = INT_MAX;
    for (int i = tile * MD_CPU_TILE, end = i + md_cpu_lanes(atoms, tile); i < end; i++) {
        site *own = &self->sites[i];
        *own = (site){0};
        for (size_t entry = list->first[i]; entry < list->first[i + 1]; entry++) {
            int j = list->neighbors[entry].atom;
            md_real d[3];
            md_cpu_vector_to(atoms, i, &list->neighbors[entry], d);
            if (md_real_dot(d, d) < self->table.normal_cutoff2[species[i]][species[j]] &&
                own->count++ < MD_NORMAL_NEIGHBORS) {
                own->atom[own->count - 1] = j;
                memcpy(own->v[own->count - 1], d, sizeof d);
            }
        }
        if (!md_interlayer_normal_of(((const site *)own)->v, own->count, &own->normal) &&
            undefined == INT_MAX)
            undefined = i;
    }
    return undefined;
}

static md_status build_clusters(md_cpu_atoms *atoms, md_error *error) {
    interlayer *self = atoms->interlayer_state;
    const md_host_state *state = &atoms->state;
    self->minimum_stretch = INFINITY;
    MD_TRY(md_backend_check_stretch(&state->base, error));
    double stretch = md_backend_minimum_stretch(&state->base);
    self->clusters.criterion.cutoff = state->base.potential->interlayer.cutoff / stretch;
    self->clusters.inner_cutoff = self->table.common.near / stretch;
    MD_TRY(md_cluster_list_build(&self->clusters, &state->system, state->list.threads, error));
    memcpy(self->build_centre, atoms->centre, sizeof atoms->centre);
    self->minimum_stretch = stretch;
    return MD_OK;
}

static void describe_partners(const md_cpu_atoms *atoms, int tile) {
    const interlayer *self = atoms->interlayer_state;
    for (int i = tile * MD_CPU_TILE, end = i + md_cpu_lanes(atoms, tile); i < end; i++) {
        partner *own = &self->partners[i];
        double r[3];
        md_fixed shift[3];
        md_gather(atoms->state.system.position, i, r);
        md_cpu_fixed_shift(&self->cell, self->clusters.host.image_flags[i], shift);
        for (int c = 0; c < 3; c++)
            own->position[c] = md_fixed_of(r[c], md_dot(self->cell.rounding.at[c], r)) - shift[c];
        own->species = atoms->state.system.species[i];
        memcpy(own->n, self->sites[i].normal.n, sizeof own->n);
    }
}

/* ---- Pairs ---- */

/* The table's rows hold only md_real, so each number can have its own vector. */
enum {
    FAR_ROW = sizeof(md_interlayer_far_row) / sizeof(md_real),
    NEAR_ROW = sizeof(md_interlayer_near_row) / sizeof(md_real)
};

typedef union {
    md_interlayer_far_row far;
    md_interlayer_near_row near;
    md_real number[NEAR_ROW];
} any_row;

typedef struct {
    md_real far[FAR_ROW][MD_CLUSTER], ij[NEAR_ROW][MD_CLUSTER], ji[NEAR_ROW][MD_CLUSTER];
} row_lanes;

typedef struct __attribute__((aligned(64))) {
    md_fixed position[3][MD_CLUSTER];
    md_real n[3][MD_CLUSTER];
    md_real d[3][MD_CLUSTER], r2[MD_CLUSTER]; /* to the present entry */
    md_real_bits far[MD_DISTANT_SUMS][MD_CLUSTER];
    md_real near[MD_NEAR_VALUES][MD_CLUSTER];
} cluster_lanes;

static void put_row(md_real to[][MD_CLUSTER], int l, any_row row, int length) {
    for (int k = 0; k < length; k++)
        to[k][l] = row.number[k];
}

MD_INLINE any_row take_row(const md_real from[][MD_CLUSTER], int l, int length) {
    any_row row;
    MD_UNROLL
    for (int k = 0; k < NEAR_ROW; k++)
        row.number[k] = k < length ? from[k][l] : 0;
    return row;
}

/* `rows` goes by the partner's species. */
static void load_cluster(const interlayer *self, const md_cluster *cluster, int species_count,
                         cluster_lanes *lanes, row_lanes *rows) {
    memset(lanes, 0, sizeof *lanes);
    for (int l = 0; l < MD_CLUSTER; l++) {
        const partner *member = &self->partners[cluster->member[l]];
        for (int c = 0; c < 3; c++) {
            lanes->position[c][l] = member->position[c];
            lanes->n[c][l] = member->n[c];
        }
        for (int a = member->species, b = 0; b < species_count; b++) {
            put_row(rows[b].far, l, (any_row){.far = self->table.far[a][b]}, FAR_ROW);
            put_row(rows[b].ij, l, (any_row){.near = self->table.near[a][b]}, NEAR_ROW);
            put_row(rows[b].ji, l, (any_row){.near = self->table.near[b][a]}, NEAR_ROW);
        }
    }
}

/* Returns whether the entry at `position` is near to any member. A step with virials has a
 * `strain`. */
MD_INLINE bool add_far(const md_interlayer_common *common, const row_lanes *rows, unsigned form,
                       const md_real *strain, const md_fixed position[3],
                       cluster_lanes *restrict lanes) {
    md_real_bits near = 0;
    const int sums = strain ? MD_DISTANT_SUMS : MD_DISTANT_ENERGY;
#pragma GCC unroll 1
    for (int l = 0; l < MD_CLUSTER; l++) {
        const md_fixed exact[3] = {position[0] - lanes->position[0][l],
                                   position[1] - lanes->position[1][l],
                                   position[2] - lanes->position[2][l]};
        md_real d[3], r2 = md_fixed_vector(exact, strain, d);
        const any_row row = take_row(rows->far, l, FAR_ROW);
        md_real_bits sum[MD_DISTANT_SUMS] = {0};
        md_interlayer_add_far(common, &row.far, form, true, d, r2, md_rsqrt(r2), sum);
        MD_UNROLL
        for (int k = 0; k < sums; k++)
            lanes->far[k][l] += sum[k];
        MD_UNROLL
        for (int c = 0; c < 3; c++)
            lanes->d[c][l] = d[c];
        lanes->r2[l] = r2;
        near |= r2 < common->near2;
    }
    return near;
}

MD_INLINE void add_near(const md_interlayer_common *common, const row_lanes *rows, unsigned form,
                        int values, const md_real n_j[3], cluster_lanes *restrict lanes) {
#pragma GCC unroll 1
    for (int l = 0; l < MD_CLUSTER; l++) {
        const any_row ij = take_row(rows->ij, l, NEAR_ROW), ji = take_row(rows->ji, l, NEAR_ROW);
        const md_real d[3] = {lanes->d[0][l], lanes->d[1][l], lanes->d[2][l]};
        const md_real n_i[3] = {lanes->n[0][l], lanes->n[1][l], lanes->n[2][l]};
        md_real value[MD_NEAR_VALUES];
        md_interlayer_near(common, &ij.near, &ji.near, form, true, d, lanes->r2[l], n_i, n_j,
                           value);
        MD_UNROLL
        for (int k = 0; k < values; k++)
            lanes->near[k][l] += value[k];
    }
}

MD_INLINE void sum_pairs(const interlayer *self, const md_cluster_entries *entries,
                         const row_lanes *restrict rows, unsigned form, bool with_virials,
                         cluster_lanes *restrict lanes) {
    const md_interlayer_common common = self->table.common;
    md_real strain[9];
    memcpy(strain, self->strain, sizeof strain);
    md_fixed shift[3] = {0};
    for (size_t k = 0; k < entries->length; k++) {
        if (entries->word[k] == MD_NEW_IMAGE) {
            md_cpu_fixed_shift(&self->cell, &entries->word[k + 1], shift);
            k += 4;
        }
        const partner other = self->partners[entries->word[k]];
        const md_fixed position[3] = {other.position[0] + shift[0], other.position[1] + shift[1],
                                      other.position[2] + shift[2]};
        if (add_far(&common, &rows[other.species], form, with_virials ? strain : NULL, position,
                    lanes))
            add_near(&common, &rows[other.species], form,
                     with_virials ? MD_NEAR_VALUES : MD_NEAR_FORCE_VALUES, other.n, lanes);
    }
}

/* Sets the first `values` of the members' results, with all but the normals' forces on neighbours.
 */
static void store_cluster(md_cpu_atoms *atoms, const md_cluster *cluster,
                          const cluster_lanes *lanes, int values) {
    const interlayer *self = atoms->interlayer_state;
    for (int l = 0; l < cluster->size; l++) {
        double *result = atoms->state.interlayer[cluster->member[l]];
        md_real_bits far[MD_DISTANT_SUMS];
        for (int k = 0; k < MD_DISTANT_SUMS; k++)
            far[k] = lanes->far[k][l];
        for (int v = 0; v < values; v++)
            result[v] = lanes->near[MD_NEAR_ADDED + v][l] +
                        md_distant_value(self->table.common.units, far, v);

        site *own = &self->sites[cluster->member[l]];
        md_real by_normal[3];
        for (int c = 0; c < 3; c++)
            by_normal[c] = lanes->near[MD_NEAR_BY_NORMAL + c][l];
        md_interlayer_normal_gradients(((const site *)own)->v, &own->normal, by_normal,
                                       own->gradient);
        for (int k = 0; k < 3 * own->count; k++)
            result[MD_ADDED_FORCE + k % 3] += own->gradient[k / 3][k % 3];
    }
}

static void evaluate_cluster(md_cpu_atoms *atoms, const md_cluster *cluster, bool with_virials) {
    const interlayer *self = atoms->interlayer_state;
    bool usual = (self->table.common.form & ~(unsigned)USUAL_FORM) == 0;
    cluster_lanes lanes;
    row_lanes rows[MD_MAX_ELEMENTS] __attribute__((aligned(64)));
    load_cluster(self, cluster, atoms->state.system.elements.count, &lanes, rows);
    for (const md_cluster_entries *entries = cluster->entries; entries < cluster->entries + 2;
         entries++)
        if (usual && with_virials)
            sum_pairs(self, entries, rows, USUAL_FORM, true, &lanes);
        else if (usual)
            sum_pairs(self, entries, rows, USUAL_FORM, false, &lanes);
        else if (with_virials)
            sum_pairs(self, entries, rows, MD_INTERLAYER_ANY_FORM, true, &lanes);
        else
            sum_pairs(self, entries, rows, MD_INTERLAYER_ANY_FORM, false, &lanes);
    store_cluster(atoms, cluster, &lanes, with_virials ? MD_ADDED_VALUES : MD_FORCE_VALUES);
}

/* Each atom gathers from the normals that it defines. Its row of the list has all of their atoms.
 */
static void gather_normal_forces(md_cpu_atoms *atoms, int tile, int values) {
    const interlayer *self = atoms->interlayer_state;
    const md_list *list = &atoms->state.list;
    for (int i = tile * MD_CPU_TILE, end = i + md_cpu_lanes(atoms, tile); i < end; i++) {
        md_real sum[MD_ADDED_VALUES] = {0};
        for (size_t entry = list->first[i]; entry < list->first[i + 1]; entry++) {
            int j = list->neighbors[entry].atom;
            const site *other = &self->sites[j];
            if (entry > list->first[i] && j == list->neighbors[entry - 1].atom)
                continue; /* another image of the last atom */
            for (int k = 0; k < other->count; k++)
                if (other->atom[k] == i)
                    md_values_add_gradient(sum, other->v[k], other->gradient[k]);
        }
        for (int v = 0; v < values; v++)
            atoms->state.interlayer[i][v] += sum[v];
    }
}

/* ---- The operations ---- */

static md_status evaluate(md_cpu_atoms *atoms, int threads, bool with_virials, md_error *error) {
    interlayer *self = atoms->interlayer_state;
    md_cpu_strain(atoms, self->strain);
    if (!atoms->deformed)
        memset(self->strain, 0, sizeof self->strain);
    if (md_cpu_fixed_cell_set(&self->cell, &atoms->state.system.cell))
        self->minimum_stretch = INFINITY;
    bool stale = self->minimum_stretch > (atoms->deformed ? DBL_MAX : 1) ||
                 md_cpu_has_shrunk(atoms, self->minimum_stretch);
    int undefined = INT_MAX;
#pragma omp parallel for num_threads(threads) reduction(| : stale) reduction(min : undefined)
    for (int tile = 0; tile < atoms->tiles; tile++) {
        int found = find_normals(atoms, tile);
        undefined = found < undefined ? found : undefined;
        stale |= md_cpu_left_clusters(atoms, tile, &self->clusters, self->build_centre);
    }
    if (undefined < INT_MAX)
        return md_backend_undefined_normal(atoms->state.base.step, undefined,
                                           self->sites[undefined].count, error);
    if (stale)
        MD_TRY(build_clusters(atoms, error));

#pragma omp parallel num_threads(threads)
    {
#pragma omp for
        for (int tile = 0; tile < atoms->tiles; tile++)
            describe_partners(atoms, tile);
#pragma omp for schedule(guided)
        for (size_t k = 0; k < self->clusters.count; k++)
            evaluate_cluster(atoms, &self->clusters.cluster[k], with_virials);
#pragma omp for nowait
        for (int tile = 0; tile < atoms->tiles; tile++)
            gather_normal_forces(atoms, tile, with_virials ? MD_ADDED_VALUES : MD_FORCE_VALUES);
    }
    return MD_OK;
}

static md_status create(md_cpu_atoms *atoms, const md_interlayer *force, md_error *error) {
    interlayer *self = NULL;
    MD_TRY(MD_ALLOCATE(self, 1, error));
    atoms->interlayer_state = self;
    md_interlayer_table_fill(&self->table, force);
    int count = atoms->state.system.count;
    MD_TRY(MD_ALLOCATE(self->sites, count, error));
    MD_TRY(MD_ALLOCATE(self->partners, count, error));
    MD_TRY(md_cluster_list_allocate(&self->clusters, count, force->species, error));
    self->clusters.between_layers = true;
    self->clusters.criterion = md_list_criterion_isotropic(force->cutoff, MD_PAIR_SKIN);
    self->minimum_stretch = INFINITY;
    return MD_OK;
}

static void destroy(md_cpu_atoms *atoms) {
    interlayer *self = atoms->interlayer_state;
    free(self->sites);
    free(self->partners);
    md_cluster_list_destroy(&self->clusters);
    free(self);
}

const md_cpu_interlayer MD_CPU_NAME(interlayer) = {create, destroy, evaluate};
