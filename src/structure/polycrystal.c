/* A honeycomb sheet of Voronoi grains. */
#include "structure/honeycomb.h"

#include "base/memory.h"
#include "base/random.h"
#include "structure/edit.h"
#include "structure/nearby.h"

/* In bond lengths. Where grains meet, the later of two atoms nearer than CROWDED is dropped. Atoms
 * nearer than BONDED count as bonded. */
static const double CROWDED = 0.8, BONDED = 1.35;

typedef struct {
    double centre[2], angle;
} grain;

typedef struct {
    int grain;
    double distance; /* between the two centres */
} neighbor;

typedef struct {
    const md_honeycomb *lattice;
    const double *size;
    grain *grains;
    int count;

    md_host_bins centres;
    double range;
    neighbor *neighbors; /* of the grain being laid: the others within `range`, nearest first */
    int neighbor_count;
} voronoi_grains;

/* From the point at `offset` from the centre of g, to the nearest image of another centre. */
static double squared_distance(const voronoi_grains *voronoi, int g, const double offset[2],
                               int other) {
    double sum = 0;
    for (int c = 0; c < 2; c++) {
        double direct =
            fabs(voronoi->grains[g].centre[c] + offset[c] - voronoi->grains[other].centre[c]);
        double apart = 2 * direct < voronoi->size[c] ? direct : direct - voronoi->size[c];
        sum += apart * apart;
    }
    return sum;
}

static int nearer_first(const void *a, const void *b) {
    double x = ((const neighbor *)a)->distance, y = ((const neighbor *)b)->distance;
    return (x > y) - (x < y);
}

static void list_neighbors(voronoi_grains *voronoi, int g) {
    const md_bins *bins = &voronoi->centres.bins;
    voronoi->neighbor_count = 0;
    for (md_search search = md_search_begin(bins, g); md_nearby_next(bins, &search);) {
        double distance = sqrt(squared_distance(voronoi, g, (const double[]){0, 0}, search.atom));
        if (search.atom != g && distance < voronoi->range)
            voronoi->neighbors[voronoi->neighbor_count++] = (neighbor){search.atom, distance};
    }
    qsort(voronoi->neighbors, (size_t)voronoi->neighbor_count, sizeof(neighbor), nearer_first);
}

/* Whether a point at `offset` from a grain's centre is nearer to that centre than to any other
 * centre or periodic image. Only a centre within twice the offset can be nearer. */
static bool belongs(const voronoi_grains *voronoi, int g, const double offset[2]) {
    if (2 * fabs(offset[0]) >= voronoi->size[0] || 2 * fabs(offset[1]) >= voronoi->size[1])
        return false;
    double own = offset[0] * offset[0] + offset[1] * offset[1], within = 2 * sqrt(own);
    for (int k = 0; k < voronoi->neighbor_count && voronoi->neighbors[k].distance < within; k++)
        if (squared_distance(voronoi, g, offset, voronoi->neighbors[k].grain) < own)
            return false;
    for (int other = 0; within > voronoi->range && other < voronoi->count; other++)
        if (other != g && squared_distance(voronoi, g, offset, other) < own)
            return false;
    return true;
}

/* A radius that holds the whole grain, which is convex. It is that of the first circle that the
 * grain does not reach, plus room for a sharp corner. */
static double reach_of(const voronoi_grains *voronoi, int g) {
    double step = voronoi->lattice->bond, turn = 0; /* where the last circle was inside, in turns */
    for (int ring = 1;; ring++) {
        bool inside = false;
        int points = 16 * ring, first = (int)(turn * points);
        for (int tried = 0; tried < points && !inside; tried++) { /* outward from `first` */
            int k = (first + points + (tried % 2 ? -(tried + 1) : tried) / 2) % points;
            double angle = 2 * M_PI * k / points;
            inside = belongs(voronoi, g,
                             (const double[]){ring * step * cos(angle), ring * step * sin(angle)});
            turn = (double)k / points;
        }
        if (!inside)
            return (ring + 3) * step;
    }
}

/* Narrows a span of x to where |slope x + intercept| < half. */
static void clip(double span[2], double slope, double intercept, double half) {
    double a = (-half - intercept) / slope, b = (half - intercept) / slope;
    span[0] = fmax(span[0], fmin(a, b));
    span[1] = fmin(span[1], fmax(a, b));
}

/* Adds the grain's atoms to *count, and stores them too unless `system` is NULL. */
static md_status lay_grain(voronoi_grains *voronoi, int g, md_system *system, int64_t *count,
                           md_error *error) {
    list_neighbors(voronoi, g);
    const grain *this_grain = &voronoi->grains[g];
    double spacing = sqrt(3) * voronoi->lattice->bond, cosine = cos(this_grain->angle),
           sine = sin(this_grain->angle);
    int rows = (int)ceil(reach_of(voronoi, g) / (1.5 * voronoi->lattice->bond)) + 1;
    for (int j = -rows; j <= rows; j++) {
        /* Site k of this row is at x = (j + k) spacing / 2, and at most half a bond above `base`.
         * Only those near the cell are tried, which in a narrow strip are few. */
        double base = 1.5 * j * voronoi->lattice->bond, span[2] = {j - 2 * rows, j + 2 * rows + 1};
        clip(span, cosine * spacing / 2, -sine * base, voronoi->size[0] / 2 + spacing);
        clip(span, sine * spacing / 2, cosine * base, voronoi->size[1] / 2 + spacing);
        if (span[0] > span[1])
            continue;
        for (int k = (int)ceil(span[0]) - j; k <= span[1] - j; k++) {
            int sublattice = k & 1, i = (k - sublattice) / 2;
            double x = spacing * (i + 0.5 * j + 0.5 * sublattice);
            double y = voronoi->lattice->bond * (1.5 * j + 0.5 * sublattice);
            const double offset[2] = {cosine * x - sine * y, sine * x + cosine * y};
            if (!belongs(voronoi, g, offset))
                continue;
            int64_t atom = (*count)++;
            for (int c = 0; c < 2 && system; c++)
                system->position[c][atom] =
                    fmod(this_grain->centre[c] + offset[c] + voronoi->size[c], voronoi->size[c]);
            if (system)
                MD_TRY(md_system_set_element(system, (int)atom,
                                             voronoi->lattice->element[sublattice], error));
        }
    }
    return MD_OK;
}

static md_cell cell_of(const double size[2]) {
    return (md_cell){{{size[0], 0, 0}, {0, size[1], 0}, {0, 0, MD_BOX_MARGIN}},
                     {true, true, false}};
}

/* The range is so many mean spacings of the centres, in a sheet or along a narrow strip, that under
 * one atom in a million needs a comparison with every grain. */
static md_status bin_centres(voronoi_grains *voronoi, md_error *error) {
    const double *size = voronoi->size;
    voronoi->range = fmax(5 * sqrt(size[0] * size[1] / voronoi->count),
                          16 * fmax(size[0], size[1]) / voronoi->count);
    MD_TRY(MD_ALLOCATE(voronoi->neighbors, voronoi->count, error));
    md_system centres;
    md_status status = md_system_create(&centres, voronoi->count, error);
    centres.cell = cell_of(size);
    for (int g = 0; g < voronoi->count && status == MD_OK; g++)
        for (int c = 0; c < 2; c++)
            centres.position[c][g] = voronoi->grains[g].centre[c];
    if (status == MD_OK)
        status = md_nearby_create(&voronoi->centres, &centres, voronoi->range, error);
    md_system_destroy(&centres);
    return status;
}

static md_status lay_grains(voronoi_grains *voronoi, md_system *system, md_error *error) {
    MD_TRY(bin_centres(voronoi, error));
    int64_t count = 0;
    for (int g = 0; g < voronoi->count; g++)
        MD_TRY(lay_grain(voronoi, g, NULL, &count, error));
    MD_TRY(md_system_create(system, count, error));
    system->cell = cell_of(voronoi->size);
    count = 0;
    for (int g = 0; g < voronoi->count; g++)
        MD_TRY(lay_grain(voronoi, g, system, &count, error));
    MD_TRY(md_edit_thin_out(system, CROWDED * voronoi->lattice->bond, error));
    return md_edit_prune(system, BONDED * voronoi->lattice->bond, error);
}

md_status md_polycrystal_build(md_system *system, const md_honeycomb *lattice, const double size[2],
                               int grains, uint64_t seed, md_error *error) {
    double side[2];
    md_honeycomb_cell(lattice, side);
    *system = (md_system){0};
    if (4 * size[0] * size[1] / (side[0] * side[1]) > MD_MAX_ATOMS)
        return MD_REFUSE(error, "the sheet is over the limit of %d atoms", MD_MAX_ATOMS);
    voronoi_grains voronoi = {.lattice = lattice, .size = size, .count = grains};
    MD_TRY(MD_ALLOCATE(voronoi.grains, grains, error));
    for (int g = 0; g < grains; g++) {
        md_random_bits bits = md_random(seed, MD_RANDOM_GRAINS, 0, (uint32_t)g);
        voronoi.grains[g] = (grain){
            {size[0] * md_random_uniform(bits.word[0]), size[1] * md_random_uniform(bits.word[1])},
            2 * M_PI * md_random_uniform(bits.word[2])};
    }
    md_status status = lay_grains(&voronoi, system, error);
    md_host_bins_destroy(&voronoi.centres);
    free(voronoi.neighbors);
    free(voronoi.grains);
    return status;
}
