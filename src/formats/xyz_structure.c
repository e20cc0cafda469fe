#include "formats/xyz_structure.h"

#include "base/units.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

/* The columns that describe a system. ASE writes `masses` and `momenta`, GPUMD `mass` and `vel`. */
typedef struct {
    const double *species, *position, *mass, *velocity, *momentum, *layer;
    const md_xyz_column *move_mask;
} columns;

static const double *either(const md_xyz *xyz, const char *name, const char *other, int width) {
    const double *values = md_xyz_column_values(xyz, name, width);
    return values ? values : md_xyz_column_values(xyz, other, width);
}

/* Refuses columns that are meant to change the run, but cannot be used. */
static md_status refuse_unusable(const md_xyz *xyz, md_error *error) {
    for (int k = 0; k < xyz->column_count; k++) {
        const md_xyz_column *column = &xyz->columns[k];
        if (strcasecmp(column->name, "velo") == 0 || strcasecmp(column->name, "velocities") == 0)
            return MD_REFUSE(error,
                             "the unit of the '%s' column is unknown: convert it to angstrom/fs "
                             "and name it 'vel', or rename it to leave it out",
                             column->name);
        if (strcasecmp(column->name, "layer") == 0 &&
            (column->width != 1 || !strchr("IR", column->type)))
            return MD_REFUSE(error,
                             "the '%s' column must hold one whole number for each atom, as "
                             "layer:I:1 does. Rename it to leave it out",
                             column->name);
    }
    return MD_OK;
}

static md_status find_columns(const md_xyz *xyz, columns *found, md_error *error) {
    *found = (columns){.species = either(xyz, "species", "Z", 1),
                       .position = either(xyz, "pos", "positions", 3),
                       .mass = either(xyz, "mass", "masses", 1),
                       .velocity = md_xyz_column_values(xyz, "vel", 3),
                       .momentum = md_xyz_column_values(xyz, "momenta", 3),
                       .layer = md_xyz_column_values(xyz, "layer", 1),
                       .move_mask = md_xyz_column_of(xyz, "move_mask")};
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
        cell->vector[k / 3][k % 3] = lattice[k];
        cell->periodic[k / 3] = periodic[k / 3] != 0;
    }
    return MD_OK;
}

static md_status read_mask(const md_xyz_column *mask, int i, md_system *system, md_error *error) {
    const double *moves = &mask->values[(size_t)i * (size_t)mask->width];
    for (int k = 1; k < mask->width; k++)
        if ((moves[k] == 0) != (moves[0] == 0))
            return MD_REFUSE(
                error, "move_mask fixes the atom along some axes only; md-run fixes all or none");
    system->groups[i] = moves[0] == 0 ? MD_FROZEN_BY_INPUT : 0;
    return MD_OK;
}

static md_status read_atom(const columns *from, int i, md_system *system, md_error *error) {
    size_t first = 3 * (size_t)i;
    const double *motion = from->velocity ? from->velocity : from->momentum, rest[3] = {0, 0, 0};
    MD_TRY(md_system_set_atom(system, i, from->species[i], from->mass ? &from->mass[i] : NULL,
                              &from->position[first], motion ? &motion[first] : rest, error));
    for (int c = 0; c < 3 && !from->velocity; c++)
        system->velocity[c][i] =
            system->velocity[c][i] / system->mass[i] * sqrt(MD_ACCELERATION_UNIT);
    if (from->layer)
        MD_TRY(md_system_set_layer(system, i, from->layer[i], error));
    return from->move_mask ? read_mask(from->move_mask, i, system, error) : MD_OK;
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

static md_status mark_groups(const md_xyz *xyz, const md_settings *settings, md_system *system,
                             md_error *error) {
    for (int g = 0; settings && g < settings->group_count; g++) {
        const md_group_settings *group = &settings->groups[g];
        if (!group->column)
            continue;
        const md_xyz_column *column = md_xyz_column_of(xyz, group->column);
        if (!column || column->type == 'S' || group->column_index >= column->width)
            return MD_REFUSE(error,
                             "%s has no column \"%s\" of numbers with an index %" PRId64
                             ", for the group \"%s\"",
                             xyz->lines.path, group->column, group->column_index, group->name);
        for (int64_t i = 0; i < xyz->count; i++)
            if (column->values[i * column->width + group->column_index] == group->value)
                system->groups[i] |= 1U << g;
    }
    return MD_OK;
}

static md_status read_frame(md_xyz *xyz, int64_t frame, const md_settings *settings,
                            md_system *system, int64_t *first_atom_line, md_error *error) {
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
        MD_TRY(mark_groups(xyz, settings, system, error));
    }
    if (frames == 0)
        return MD_REFUSE(error, "%s is empty", xyz->lines.path);
    if (frames <= frame)
        return MD_REFUSE(error, "%s has no frame %" PRId64 ": its frames are 0 to %" PRId64,
                         xyz->lines.path, frame, frames - 1);
    return MD_OK;
}

md_status md_xyz_read_system(const char *path, int64_t frame, const md_settings *settings,
                             md_system *system, int64_t *first_atom_line, md_error *error) {
    md_xyz xyz;
    *system = (md_system){0};
    md_status status = md_xyz_open(&xyz, path, error);
    if (status == MD_OK)
        status = read_frame(&xyz, frame, settings, system, first_atom_line, error);
    md_xyz_close(&xyz);
    return status;
}
