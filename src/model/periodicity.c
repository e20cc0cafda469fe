#include "model/periodicity.h"

#include "base/memory.h"
#include "model/stage.h"

/* In angstrom. A narrower gap may be missed. */
static const double SLICE = 1;

static double fraction_of(const md_system *system, const double dual[3], int i) {
    double r[3];
    md_gather(system->position, i, r);
    return md_dot(dual, r) - floor(md_dot(dual, r));
}

md_status md_gap_find(md_gap *gap, const md_system *system, const double dual[3], md_error *error) {
    double height = 1 / md_norm(dual);
    size_t slices = (size_t)fmin(height / SLICE, 2.0 * system->count) + 1;
    struct {
        bool filled;
        double low, high;
    } *slice = NULL;
    MD_TRY(MD_ALLOCATE(slice, slices, error));
    double previous = -1; /* the highest atom, one cell down */
    for (int i = 0; i < system->count; i++) {
        double fraction = fraction_of(system, dual, i);
        size_t k = (size_t)fmin(fraction * (double)slices, (double)slices - 1);
        slice[k].low = slice[k].filled ? fmin(slice[k].low, fraction) : fraction;
        slice[k].high = fmax(slice[k].high, fraction);
        slice[k].filled = true;
        previous = fmax(previous, fraction - 1);
    }
    *gap = (md_gap){0};
    for (size_t k = 0; k < slices; k++) {
        if (!slice[k].filled)
            continue;
        if ((slice[k].low - previous) * height > gap->width)
            *gap = (md_gap){(slice[k].low - previous) * height, (slice[k].low + previous) / 2};
        previous = slice[k].high;
    }
    free(slice);
    return MD_OK;
}

md_status md_periodicity_open(const md_periodicity *periodicity, md_system *system,
                              md_error *error) {
    md_axes axes = md_cell_axes(&system->cell);
    for (int k = 0; k < 3; k++) {
        if (!system->cell.periodic[k] || periodicity->cell.periodic[k])
            continue;
        md_gap gap;
        MD_TRY(md_gap_find(&gap, system, axes.dual[k], error));
        double r[3], first = 0;
        for (int i = 0; i < system->count; i++) {
            md_gather(system->position, i, r);
            double image = floor(md_dot(axes.dual[k], r) - gap.middle);
            first = i == 0 ? image : first;
            for (int c = 0; c < 3; c++)
                system->position[c][i] -= (image - first) * system->cell.vector[k][c];
        }
        system->cell.periodic[k] = false;
    }
    return MD_OK;
}

/* Projects a Cartesian axis into the periodic directions, or out of them, and removes its parts
 * along the axes that are `done`. Returns the length that is left. */
static double project(const md_periodicity *periodicity, const bool done[3], int cartesian,
                      bool inside, double part[3]) {
    md_axes axes = md_cell_axes(&periodicity->cell);
    for (int c = 0; c < 3; c++) {
        part[c] = 0;
        for (int k = 0; k < 3; k++)
            part[c] += periodicity->cell.periodic[k]
                           ? periodicity->cell.vector[k][c] * axes.dual[k][cartesian]
                           : 0;
        part[c] = inside ? part[c] : (c == cartesian) - part[c];
    }
    for (int k = 0; k < 3; k++) {
        double along = done[k] ? md_dot(part, periodicity->axis[k]) : 0;
        for (int c = 0; c < 3; c++)
            part[c] -= along * periodicity->axis[k][c];
    }
    return md_norm(part);
}

/* Each new axis is made from the Cartesian one that comes nearest to it. */
static void choose_axes(md_periodicity *periodicity) {
    bool done[3] = {false, false, false};
    for (int made = 0; made < 3; made++) {
        bool inside = made < periodicity->count;
        double part[3], longest = -1;
        int best = 0;
        for (int k = 0; k < 3; k++) {
            double length = done[k] ? -1 : project(periodicity, done, k, inside, part);
            best = length > longest + 1e-9 ? k : best;
            longest = fmax(longest, length);
        }
        double length = project(periodicity, done, best, inside, part);
        for (int c = 0; c < 3; c++)
            periodicity->axis[best][c] = fabs(part[c]) < 1e-12 ? 0 : part[c] / length;
        periodicity->inside[best] = inside;
        done[best] = true;
    }
}

md_status md_periodicity_find(md_periodicity *periodicity, const md_system *system, double cutoff,
                              const bool vacuum[3], md_error *error) {
    *periodicity = (md_periodicity){.cell = system->cell};
    md_axes axes = md_cell_axes(&system->cell);
    for (int k = 0; k < 3; k++) {
        md_gap gap = {0};
        if (system->cell.periodic[k])
            MD_TRY(md_gap_find(&gap, system, axes.dual[k], error));
        periodicity->cell.periodic[k] &= !vacuum[k] && gap.width <= cutoff;
    }
    periodicity->count = md_cell_periodic_count(&periodicity->cell);
    choose_axes(periodicity);
    return MD_OK;
}

bool md_periodicity_allows(const md_periodicity *periodicity, int component) {
    return periodicity->inside[MD_VOIGT_ROW(component)] &&
           periodicity->inside[MD_VOIGT_COLUMN(component)];
}

md_matrix md_periodicity_mode(const md_periodicity *periodicity, int component) {
    return md_matrix_dyad(periodicity->axis[MD_VOIGT_ROW(component)],
                          periodicity->axis[MD_VOIGT_COLUMN(component)]);
}
