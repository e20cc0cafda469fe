#include "io/xyz_structure.h"

#include "base/units.h"
#include "model/elements.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

/* The columns that describe a system. ASE writes `masses` and `momenta`, GPUMD `mass` and `vel`. */
typedef struct {
    const double *species, *position, *mass, *velocity, *momentum;
} columns;

static const double *either(const md_xyz *xyz, const char *name, const char *other, int width) {
    const double *values = md_xyz_column_values(xyz, name, width);
    return values ? values : md_xyz_column_values(xyz, other, width);
}

/* Columns that would change the run, if only they could be used. */
static md_status refuse_unusable(const md_xyz *xyz, md_error *error) {
    for (int k = 0; k < xyz->column_count; k++) {
        const md_xyz_column *column = &xyz->columns[k];
        if (strcasecmp(column->name, "velo") == 0 || strcasecmp(column->name, "velocities") == 0)
            return MD_REFUSE(error,
                             "the unit of the '%s' column is unknown: convert it to angstrom/fs "
                             "and name it 'vel', or rename it to leave it out",
                             column->name);
        size_t length = (size_t)xyz->count * (size_t)column->width;
        for (size_t i = 0; i < length && strcasecmp(column->name, "move_mask") == 0; i++)
            if (column->values[i] == 0)
                return MD_REFUSE(error, "move_mask fixes some atoms, and md-run moves them all");
    }
    return MD_OK;
}

static md_status find_columns(const md_xyz *xyz, columns *found, md_error *error) {
    *found = (columns){.species = either(xyz, "species", "Z", 1),
                       .position = either(xyz, "pos", "positions", 3),
                       .mass = either(xyz, "mass", "masses", 1),
                       .velocity = md_xyz_column_values(xyz, "vel", 3),
                       .momentum = md_xyz_column_values(xyz, "momenta", 3)};
    if (!found->species || !found->position)
        return MD_REFUSE(error, "Properties must have species:S:1 and pos:R:3");
    return refuse_unusable(xyz, error);
}

static md_status read_cell(const md_xyz *xyz, md_cell *cell, md_error *error) {
    bool has_lattice = md_xyz_value(xyz, "Lattice") != NULL;
    double lattice[9] = {0}, periodic[3] = {has_lattice, has_lattice, has_lattice};
    if (has_lattice)
        MD_TRY(md_xyz_numbers(xyz, "Lattice", lattice, 9, error));
    if (md_xyz_value(xyz, "pbc"))
        MD_TRY(md_xyz_numbers(xyz, "pbc", periodic, 3, error));
    for (int k = 0; k < 9; k++) {
        if (!(fabs(lattice[k]) <= MD_MAX_COORDINATE))
            return MD_REFUSE(error, "%s:%" PRId64 ": Lattice holds %g, over the limit of %g",
                             xyz->lines.path, xyz->first_line + 1, lattice[k], MD_MAX_COORDINATE);
        cell->vector[k / 3][k % 3] = lattice[k];
        cell->periodic[k / 3] = periodic[k / 3] != 0;
    }
    return MD_OK;
}

static md_status read_atom(const columns *from, int i, md_system *system, md_error *error) {
    double number = from->species[i];
    if (!(fabs(number) < 1000) || !md_element_exists((int64_t)number))
        return MD_REFUSE(error, "no element has the atomic number %g", number);
    MD_TRY(md_system_set_element(system, i, (int)number, error));
    if (from->mass)
        system->mass[i] = from->mass[i];
    if (!(system->mass[i] > 0) || !isfinite(system->mass[i]))
        return MD_REFUSE(error, "the mass must be positive and finite, not %g", system->mass[i]);
    for (size_t c = 0, k = 3 * (size_t)i; c < 3; c++, k++) {
        double x = from->position[k], v = from->velocity ? from->velocity[k] : 0;
        if (from->momentum && !from->velocity)
            v = from->momentum[k] / system->mass[i] * sqrt(MD_ACCELERATION_UNIT);
        if (!(fabs(x) <= MD_MAX_COORDINATE))
            return MD_REFUSE(error, "the coordinate %g is not a finite number within %g angstrom",
                             x, MD_MAX_COORDINATE);
        if (!isfinite(v))
            return MD_REFUSE(error, "the velocity %g is not finite", v);
        system->position[c][i] = x;
        system->velocity[c][i] = v;
    }
    return MD_OK;
}

md_status md_xyz_to_system(const md_xyz *xyz, md_system *system, md_error *error) {
    MD_TRY(md_system_create(system, xyz->count, error));
    MD_TRY(read_cell(xyz, &system->cell, error));
    columns found;
    md_status status = find_columns(xyz, &found, error);
    int atom = -1; /* the comment line */
    while (status == MD_OK && ++atom < xyz->count)
        status = read_atom(&found, atom, system, error);
    if (status != MD_OK)
        md_error_prefix(error, "%s:%" PRId64, xyz->lines.path, md_xyz_line_of(xyz, atom));
    return status;
}

static md_status read_frame(md_xyz *xyz, int64_t frame, md_system *system, int64_t *first_atom_line,
                            md_error *error) {
    int64_t frames = 0;
    for (; frame < 0 || frames <= frame; frames++) {
        MD_TRY(md_xyz_next(xyz, error));
        if (xyz->count == 0)
            break;
        if (frame >= 0 && frames < frame)
            continue;
        md_system_destroy(system);
        *first_atom_line = md_xyz_line_of(xyz, 0);
        MD_TRY(md_xyz_to_system(xyz, system, error));
    }
    if (frames == 0)
        return MD_REFUSE(error, "%s is empty", xyz->lines.path);
    if (frames <= frame)
        return MD_REFUSE(error, "%s has no frame %" PRId64 ": its frames are 0 to %" PRId64,
                         xyz->lines.path, frame, frames - 1);
    return MD_OK;
}

md_status md_xyz_read_system(const char *path, int64_t frame, md_system *system,
                             int64_t *first_atom_line, md_error *error) {
    md_xyz xyz;
    *system = (md_system){0};
    md_status status = md_xyz_open(&xyz, path, error);
    if (status == MD_OK)
        status = read_frame(&xyz, frame, system, first_atom_line, error);
    md_xyz_close(&xyz);
    return status;
}

md_status md_xyz_write_system(const char *path, const md_system *system, md_error *error) {
    FILE *file = NULL;
    MD_TRY(md_open_for_writing(path, &file, error));
    const md_cell *cell = &system->cell;
    fprintf(file, "%d\nLattice=\"", system->count);
    for (int k = 0; k < 9; k++)
        fprintf(file, "%s%.17g", k ? " " : "", cell->vector[k / 3][k % 3]);
    fprintf(file, "\" Properties=species:S:1:pos:R:3:mass:R:1:vel:R:3 pbc=\"%c %c %c\"\n",
            "FT"[cell->periodic[0]], "FT"[cell->periodic[1]], "FT"[cell->periodic[2]]);
    double *const *x = system->position, *const *v = system->velocity;
    for (int i = 0; i < system->count; i++)
        fprintf(file, "%s %.17g %.17g %.17g %.17g %.17g %.17g %.17g\n",
                md_element_symbol(system->elements.number[system->species[i]]), x[0][i], x[1][i],
                x[2][i], system->mass[i], v[0][i], v[1][i], v[2][i]);
    return md_close_written(file, path, error);
}
