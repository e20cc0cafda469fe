#include "model/periodicity.h"

#include "base/memory.h"
#include "model/stage.h"

static const double SLICE = 0.25; /* angstrom */

static md_status find_vacuum(const md_system *system, const double dual[3], double cutoff,
                             bool *found, md_error *error) {
    double height = 1 / md_norm(dual);
    *found = height > (system->count + 1.0) * cutoff;
    if (*found)
        return MD_OK;
    size_t slices = (size_t)(height / SLICE) + 1;
    bool *filled = NULL;
    MD_TRY(MD_ALLOCATE(filled, slices, error));
    for (int i = 0; i < system->count; i++) {
        double r[3];
        md_gather(system->position, i, r);
        double fraction = md_dot(dual, r) - floor(md_dot(dual, r));
        filled[(size_t)(fraction * (double)slices) % slices] = true;
    }
    double gap = 0;
    for (size_t k = 0; k < 2 * slices; k++) {
        gap = filled[k % slices] ? 0 : gap + height / (double)slices;
        *found |= gap > cutoff;
    }
    free(filled);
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
                              md_error *error) {
    *periodicity = (md_periodicity){.cell = system->cell};
    md_axes axes = md_cell_axes(&system->cell);
    for (int k = 0; k < 3; k++) {
        bool vacuum = false;
        if (system->cell.periodic[k])
            MD_TRY(find_vacuum(system, axes.dual[k], cutoff, &vacuum, error));
        periodicity->cell.periodic[k] &= !vacuum;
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
