#include "structure/honeycomb.h"

#include "base/memory.h"
#include "base/random.h"
#include "structure/edit.h"

/* In bond lengths: where grains meet, the later of two atoms this near is dropped. */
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

/* Whether a point at `offset` from a grain's centre is nearer to it than to any other or any image.
 */
static bool belongs(const voronoi_grains *m, int g, const double offset[2]) {
    if (2 * fabs(offset[0]) >= m->size[0] || 2 * fabs(offset[1]) >= m->size[1])
        return false;
    for (int other = 0; other < m->count; other++) {
        double apart[2];
        for (int c = 0; c < 2; c++)
            apart[c] = remainder(m->grains[g].centre[c] + offset[c] - m->grains[other].centre[c],
                                 m->size[c]);
        if (other != g && hypot(apart[0], apart[1]) < hypot(offset[0], offset[1]))
            return false;
    }
    return true;
}

/* A radius that holds the whole grain, which is convex: the first circle that it does not reach,
 * with room for a sharp corner. */
static double reach_of(const voronoi_grains *m, int g) {
    double step = m->lattice->bond;
    for (int ring = 1;; ring++) {
        bool inside = false;
        for (int k = 0; k < 16 * ring && !inside; k++) {
            double angle = 2 * M_PI * k / (16 * ring);
            inside =
                belongs(m, g, (const double[]){ring * step * cos(angle), ring * step * sin(angle)});
        }
        if (!inside)
            return (ring + 3) * step;
    }
}

/* Adds the grain's atoms to *count, and stores them too unless `system` is NULL. */
static md_status lay_grain(const voronoi_grains *m, int g, md_system *system, int64_t *count,
                           md_error *error) {
    const grain *own = &m->grains[g];
    double spacing = sqrt(3) * m->lattice->bond, cosine = cos(own->angle), sine = sin(own->angle);
    int rows = (int)ceil(reach_of(m, g) / (1.5 * m->lattice->bond)) + 1;
    for (int j = -rows; j <= rows; j++)
        for (int k = -2 * rows; k <= 2 * rows + 1; k++) {
            int sublattice = k & 1, i = (k - sublattice) / 2;
            double x = spacing * (i + 0.5 * j + 0.5 * sublattice);
            double y = m->lattice->bond * (1.5 * j + 0.5 * sublattice);
            const double offset[2] = {cosine * x - sine * y, sine * x + cosine * y};
            if (!belongs(m, g, offset))
                continue;
            int64_t atom = (*count)++;
            for (int c = 0; c < 2 && system; c++)
                system->position[c][atom] =
                    fmod(own->centre[c] + offset[c] + m->size[c], m->size[c]);
            if (system)
                MD_TRY(md_system_set_element(system, (int)atom, m->lattice->element[sublattice],
                                             error));
        }
    return MD_OK;
}

static md_status lay_grains(const voronoi_grains *m, md_system *system, md_error *error) {
    int64_t count = 0;
    for (int g = 0; g < m->count; g++)
        MD_TRY(lay_grain(m, g, NULL, &count, error));
    MD_TRY(md_system_create(system, count, error));
    system->cell = (md_cell){{{m->size[0], 0, 0}, {0, m->size[1], 0}, {0, 0, MD_BOX_MARGIN}},
                             {true, true, false}};
    count = 0;
    for (int g = 0; g < m->count; g++)
        MD_TRY(lay_grain(m, g, system, &count, error));
    MD_TRY(md_edit_thin_out(system, CROWDED * m->lattice->bond, error));
    return md_edit_prune(system, BONDED * m->lattice->bond, error);
}

md_status md_polycrystal_build(md_system *system, const md_honeycomb *lattice, const double size[2],
                               int grains, uint64_t seed, md_error *error) {
    double side[2];
    md_honeycomb_cell(lattice, side);
    *system = (md_system){0};
    if (4 * size[0] * size[1] / (side[0] * side[1]) > MD_MAX_ATOMS)
        return MD_REFUSE(error, "the sheet is over the limit of %d atoms", MD_MAX_ATOMS);
    voronoi_grains m = {lattice, size, NULL, grains};
    MD_TRY(MD_ALLOCATE(m.grains, grains, error));
    for (int g = 0; g < grains; g++) {
        md_random_bits bits = md_random(seed, MD_RANDOM_GRAINS, 0, (uint32_t)g);
        m.grains[g] = (grain){
            {size[0] * md_random_uniform(bits.word[0]), size[1] * md_random_uniform(bits.word[1])},
            2 * M_PI * md_random_uniform(bits.word[2])};
    }
    md_status status = lay_grains(&m, system, error);
    free(m.grains);
    return status;
}
