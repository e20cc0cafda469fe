/* A honeycomb sheet of Voronoi grains. */
#include "structure/honeycomb.h"

#include "base/memory.h"
#include "base/random.h"
#include "structure/edit.h"

/* In bond lengths. Where grains meet, the later of two atoms nearer than CROWDED is dropped. Atoms
 * nearer than BONDED count as bonded. */
static const double CROWDED = 0.8, BONDED = 1.35;

typedef struct {
    double centre[2], angle;
} grain;

typedef struct {
    const md_honeycomb *lattice;
    const double *size;
    grain *grains;
    int count;
} voronoi_grains;

/* Whether a point at `offset` from a grain's centre is nearer to that centre than to any other
 * centre or periodic image. */
static bool belongs(const voronoi_grains *voronoi, int g, const double offset[2]) {
    if (2 * fabs(offset[0]) >= voronoi->size[0] || 2 * fabs(offset[1]) >= voronoi->size[1])
        return false;
    for (int other = 0; other < voronoi->count; other++) {
        double apart[2];
        for (int c = 0; c < 2; c++)
            apart[c] = remainder(voronoi->grains[g].centre[c] + offset[c] -
                                     voronoi->grains[other].centre[c],
                                 voronoi->size[c]);
        if (other != g && hypot(apart[0], apart[1]) < hypot(offset[0], offset[1]))
            return false;
    }
    return true;
}

/* A radius that holds the whole grain, which is convex. It is that of the first circle that the
 * grain does not reach, plus room for a sharp corner. */
static double reach_of(const voronoi_grains *voronoi, int g) {
    double step = voronoi->lattice->bond;
    for (int ring = 1;; ring++) {
        bool inside = false;
        for (int k = 0; k < 16 * ring && !inside; k++) {
            double angle = 2 * M_PI * k / (16 * ring);
            inside = belongs(voronoi, g,
                             (const double[]){ring * step * cos(angle), ring * step * sin(angle)});
        }
        if (!inside)
            return (ring + 3) * step;
    }
}

/* Adds the grain's atoms to *count, and stores them too unless `system` is NULL. */
static md_status lay_grain(const voronoi_grains *voronoi, int g, md_system *system, int64_t *count,
                           md_error *error) {
    const grain *this_grain = &voronoi->grains[g];
    double spacing = sqrt(3) * voronoi->lattice->bond, cosine = cos(this_grain->angle),
           sine = sin(this_grain->angle);
    int rows = (int)ceil(reach_of(voronoi, g) / (1.5 * voronoi->lattice->bond)) + 1;
    for (int j = -rows; j <= rows; j++)
        for (int k = -2 * rows; k <= 2 * rows + 1; k++) {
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
    return MD_OK;
}

static md_status lay_grains(const voronoi_grains *voronoi, md_system *system, md_error *error) {
    int64_t count = 0;
    for (int g = 0; g < voronoi->count; g++)
        MD_TRY(lay_grain(voronoi, g, NULL, &count, error));
    MD_TRY(md_system_create(system, count, error));
    system->cell =
        (md_cell){{{voronoi->size[0], 0, 0}, {0, voronoi->size[1], 0}, {0, 0, MD_BOX_MARGIN}},
                  {true, true, false}};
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
    voronoi_grains voronoi = {lattice, size, NULL, grains};
    MD_TRY(MD_ALLOCATE(voronoi.grains, grains, error));
    for (int g = 0; g < grains; g++) {
        md_random_bits bits = md_random(seed, MD_RANDOM_GRAINS, 0, (uint32_t)g);
        voronoi.grains[g] = (grain){
            {size[0] * md_random_uniform(bits.word[0]), size[1] * md_random_uniform(bits.word[1])},
            2 * M_PI * md_random_uniform(bits.word[2])};
    }
    md_status status = lay_grains(&voronoi, system, error);
    free(voronoi.grains);
    return status;
}
