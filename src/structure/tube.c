#include "structure/tube.h"

#include "base/memory.h"

#include <math.h>

/* Screw symmetry makes all atoms of a sublattice alike, so a few numbers say how a tube differs
 * from the rolled sheet. Each is scaled to about the angstroms by which it changes a bond. */
enum {
    WIDER,
    LONGER,
    SHIFT_AROUND, /* of the second sublattice against the first */
    SHIFT_ALONG,
    SHIFT_OUT, /* 0 if both sublattices are of one element */
    CHANGES
};

typedef struct {
    int64_t around[2], along[2]; /* in lattice vectors */
    double radius, period;       /* of the rolled sheet */
    double change[CHANGES];
} tube;

/* Twice the dot product of two vectors, given on unit axes at 60 degrees. Whole numbers decide
 * exactly which atoms lie on the seam. */
static int64_t dot60(const int64_t a[2], const int64_t b[2]) {
    return 2 * a[0] * b[0] + 2 * a[1] * b[1] + a[0] * b[1] + a[1] * b[0];
}

/* The fraction of `axis` at which a point lies. The point is given in thirds of the lattice
 * vectors. */
static double fraction_of(const int64_t thirds[2], const int64_t axis[2]) {
    return (double)dot60(thirds, axis) / (double)(3 * dot60(axis, axis));
}

typedef struct {
    int sublattice;
    double turn, height;
} site;

static site site_at(const tube *t, int64_t i, int64_t j, int sublattice) {
    const int64_t thirds[2] = {3 * i + sublattice, 3 * j + sublattice};
    return (site){sublattice, fraction_of(thirds, t->around), fraction_of(thirds, t->along)};
}

/* Where an atom lies that is at these fractions of the circumference and of the period. */
static void place(const tube *t, int sublattice, double turn, double height, double r[3]) {
    double radius = t->radius * (1 + t->change[WIDER]) + sublattice * t->change[SHIFT_OUT];
    double angle = 2 * M_PI * turn + sublattice * t->change[SHIFT_AROUND] / t->radius;
    r[0] = radius * cos(angle);
    r[1] = radius * sin(angle);
    r[2] = height * t->period * (1 + t->change[LONGER]) + sublattice * t->change[SHIFT_ALONG];
}

/* Of one atom from each sublattice, if an atom's energy depends on its own bonds alone. */
static double energy_of_bonds(const tube *t, const md_bonded *bonded) {
    static const int64_t NEIGHBOURS[3][2] = {{1, 1}, {-2, 1}, {1, -2}}; /* of the first */
    const int species[2] = {0, bonded->elements.count - 1};
    double energy = 0;
    for (int own = 0; own < 2; own++) {
        md_reference_bond bonds[3];
        double centre[3], sign = own ? -1 : 1;
        place(t, own, 0, 0, centre);
        for (int j = 0; j < 3; j++) {
            bonds[j] = (md_reference_bond){.species = species[!own]};
            place(t, !own, sign * fraction_of(NEIGHBOURS[j], t->around),
                  sign * fraction_of(NEIGHBOURS[j], t->along), bonds[j].d);
            for (int c = 0; c < 3; c++)
                bonds[j].d[c] -= centre[c];
            bonds[j].r = md_norm(bonds[j].d);
        }
        energy += bonded->force->reference(bonded, species[own], bonds, 3);
    }
    return energy;
}

/* Any other force needs the patch of the tube that lies around those two atoms, which come first.
 */
typedef struct {
    site *sites;
    size_t capacity;
    md_system atoms;
    md_list list;
    md_reference_sums sums;
} patch;

static md_status find_sites(patch *p, const tube *t, double bond, double reach, int *count,
                            md_error *error) {
    MD_TRY(MD_RESERVE(p->sites, p->capacity, 2, error));
    for (*count = 0; *count < 2; ++*count)
        p->sites[*count] = site_at(t, 0, 0, *count);
    /* Rows are 1.5 bonds apart, and an arc is at most pi / 2 times as long as its chord. */
    int64_t rows = (int64_t)(reach * M_PI_2 / (1.5 * bond)) + 1;
    for (int64_t j = -rows; j <= rows; j++)
        for (int64_t k = -2 * rows; k <= 2 * rows + 1; k++) {
            int64_t sublattice = k & 1, i = (k - sublattice) / 2;
            site s = site_at(t, i, j, (int)sublattice);
            double chord = 2 * t->radius * sin(M_PI * s.turn);
            if ((i == 0 && j == 0) || s.turn < -0.5 || s.turn >= 0.5 ||
                hypot(chord, s.height * t->period) > reach)
                continue;
            MD_TRY(MD_RESERVE(p->sites, p->capacity, (size_t)*count + 1, error));
            p->sites[(*count)++] = s;
        }
    return MD_OK;
}

/* The energy of a bond depends on atoms up to three bonds from one of its ends. The margin allows
 * for the tube's relaxation. */
static md_status create_patch(patch *p, const tube *t, double bond, const md_bonded *bonded,
                              md_error *error) {
    int count = 0;
    MD_TRY(find_sites(p, t, bond, 1.1 * fmax(bonded->range, 3 * bonded->cutoff) + bond, &count,
                      error));
    MD_TRY(md_system_create(&p->atoms, count, error));
    for (int i = 0; i < count; i++)
        p->atoms.species[i] = (uint8_t)(p->sites[i].sublattice * (bonded->elements.count - 1));
    MD_TRY(md_list_allocate(&p->list, count, false, 1, error));
    p->list.criterion = md_list_criterion_isotropic(bonded->range, MD_SKIN);
    p->sums.owners = 2;
    MD_TRY(MD_ALLOCATE(p->sums.energy, count, error));
    MD_TRY(MD_ALLOCATE(p->sums.force, count, error));
    return MD_ALLOCATE(p->sums.virial, count, error);
}

static void destroy_patch(patch *p) {
    free(p->sites);
    md_system_destroy(&p->atoms);
    md_list_destroy(&p->list);
    free(p->sums.energy);
    free(p->sums.force);
    free(p->sums.virial);
}

static md_status find_energy(const tube *t, const md_bonded *bonded, patch *p, double *energy,
                             md_error *error) {
    if (bonded->force->reference) {
        *energy = energy_of_bonds(t, bonded);
        return MD_OK;
    }
    for (int i = 0; i < p->atoms.count; i++) {
        double r[3];
        place(t, p->sites[i].sublattice, p->sites[i].turn, p->sites[i].height, r);
        md_scatter(p->atoms.position, i, r);
        p->sums.energy[i] = 0;
    }
    if (p->list.builds == 0 || md_list_skin_exceeded(&p->list, &p->atoms))
        MD_TRY(md_list_build(&p->list, &p->atoms, error));
    MD_TRY(bonded->force->reference_system(bonded, &p->atoms, &p->list, &p->sums, error));
    *energy = p->sums.energy[0] + p->sums.energy[1];
    return MD_OK;
}

/* Takes Newton steps in one of the numbers at a time. */
static md_status minimize(tube *t, const md_bonded *bonded, patch *p, md_error *error) {
    const double probe = 1e-5, longest_step = 0.02, close_enough = 1e-9;
    int changes = bonded->elements.count > 1 ? CHANGES : SHIFT_OUT;
    double moved = INFINITY;
    for (int sweep = 0; sweep < 500 && moved > close_enough; sweep++) {
        moved = 0;
        for (int k = 0; k < changes; k++) {
            double start = t->change[k], energy[3];
            for (int side = 0; side < 3; side++) {
                t->change[k] = start + (side - 1) * probe;
                MD_TRY(find_energy(t, bonded, p, &energy[side], error));
            }
            double slope = (energy[2] - energy[0]) / (2 * probe);
            double curvature = (energy[2] - 2 * energy[1] + energy[0]) / (probe * probe);
            double step = fmax(-longest_step, fmin(longest_step, -slope / fmax(curvature, 1)));
            t->change[k] = start + step;
            moved = fmax(moved, fabs(step));
        }
    }
    return MD_OK;
}

static md_status relax(tube *t, double bond, const md_bonded *bonded, md_error *error) {
    patch p = {0};
    md_status status = bonded->force->reference ? MD_OK : create_patch(&p, t, bond, bonded, error);
    if (status == MD_OK)
        status = minimize(t, bonded, &p, error);
    destroy_patch(&p);
    return status;
}

static md_status fill(md_system *system, const tube *t, const md_honeycomb *lattice,
                      int64_t periods, md_error *error) {
    int atom = 0, per_period = (int)(system->count / periods);
    for (int64_t j = t->along[1] - 1; j <= t->around[1]; j++)
        for (int64_t k = -2; k <= 2 * (t->around[0] + t->along[0]) + 1; k++) {
            int64_t sublattice = k & 1, i = (k - sublattice) / 2;
            site s = site_at(t, i, j, (int)sublattice);
            if (s.turn < 0 || s.turn >= 1 || s.height < 0 || s.height >= 1)
                continue;
            for (int p = 0; p < periods; p++) {
                int copy = p * per_period + atom;
                double r[3];
                place(t, s.sublattice, s.turn, p + s.height, r);
                md_scatter(system->position, copy, r);
                MD_TRY(md_system_set_element(system, copy, lattice->element[sublattice], error));
            }
            atom++;
        }
    return MD_OK;
}

md_status md_tube_build(md_system *system, const md_honeycomb *lattice, const int64_t chirality[2],
                        double length, const md_bonded *bonded, double *rolled_length,
                        md_error *error) {
    const int64_t n = chirality[0], m = chirality[1];
    *system = (md_system){0};
    if (dot60(chirality, chirality) < 18)
        return MD_REFUSE(error, "the tube is too narrow: the narrowest are (3, 0) and (2, 2)");
    const int64_t divisor = md_greatest_divisor(2 * m + n, 2 * n + m);
    tube t = {.around = {n, m}, .along = {(2 * m + n) / divisor, -(2 * n + m) / divisor}};
    double unit = sqrt(1.5) * lattice->bond; /* a vector's length is this times the root of dot60 */
    t.radius = unit * sqrt((double)dot60(t.around, t.around)) / (2 * M_PI);
    t.period = unit * sqrt((double)dot60(t.along, t.along));
    int64_t periods = llround(fmax(length / t.period, 1));
    *rolled_length = (double)periods * t.period;
    MD_TRY(md_system_create(system, 2 * dot60(t.around, t.around) / divisor * periods, error));
    if (bonded)
        MD_TRY(relax(&t, lattice->bond, bonded, error));
    double width = 2 * t.radius * (1 + t.change[WIDER]) + MD_BOX_MARGIN;
    system->cell =
        (md_cell){{{width, 0, 0}, {0, width, 0}, {0, 0, *rolled_length * (1 + t.change[LONGER])}},
                  {false, false, true}};
    return fill(system, &t, lattice, periods, error);
}
