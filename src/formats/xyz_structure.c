#include "formats/xyz_structure.h"

#include "base/units.h"
#include "formats/words.h"
#include "formats/xyz_unused.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* The columns that describe a system. ASE writes `masses` and `momenta`, GPUMD `mass` and `vel`. */
typedef struct {
    const double *species, *number, *type, *position, *mass, *masses, *velocity, *momentum, *layer;
    const md_xyz_column *move_mask;
    bool by_type; /* structure.elements names the types */
} columns;

/* *values stays as it is if the frame has no such column. */
static md_status find_column(const md_xyz *xyz, const char *name, int width, const double **values,
                             md_error *error) {
    const md_xyz_column *column = md_xyz_column_of(xyz, name);
    if (column && (column->width != width || !strchr("IR", column->type)))
        return MD_REFUSE(error,
                         "the '%s' column must hold %s for each atom. Rename it to leave it out",
                         column->name,
                         width == 3                      ? "three numbers"
                         : strncmp(name, "mass", 4) == 0 ? "one number"
                                                         : "one whole number");
    *values = column ? column->values : *values;
    return MD_OK;
}

/* LAMMPS's dump xyz writes 1, 2, ... for the types, and few structures are made of H, He, ... */
static bool species_are_types(const double *species, int count) {
    uint64_t seen = 0;
    for (int i = 0; i < count; i++) {
        if (!(species[i] < 0 && species[i] >= -MD_MAX_TYPES))
            return false;
        seen |= 1ULL << (int)(-species[i] - 1);
    }
    return (seen & (seen + 1)) == 0;
}

static md_status find_elements(const md_xyz *xyz, const md_reading *reading, columns *found,
                               md_error *error) {
    const md_xyz_column *type = md_xyz_column_of(xyz, "type");
    found->type = type && type->type != 'S' ? md_xyz_column_values(xyz, "type", 1) : NULL;
    found->species = md_xyz_column_values(xyz, "species", 1);
    if (!found->species || md_xyz_column_values(xyz, "Z", 1))
        MD_TRY(find_column(xyz, "Z", 1, &found->number, error));
    if (!found->species && !found->number && !found->type)
        return MD_REFUSE(error, "Properties must have species:S:1 and pos:R:3");
    found->by_type =
        reading->settings->structure.elements.count > 0 ||
        (!found->number && (!found->species || species_are_types(found->species, xyz->count)));
    return MD_OK;
}

static md_status find_columns(const md_xyz *xyz, const md_reading *reading, columns *found,
                              md_error *error) {
    *found = (columns){.move_mask = md_xyz_column_of(xyz, "move_mask")};
    MD_TRY(find_elements(xyz, reading, found, error));
    MD_TRY(find_column(xyz, md_xyz_column_of(xyz, "pos") ? "pos" : "positions", 3, &found->position,
                       error));
    MD_TRY(find_column(xyz, "masses", 1, &found->masses, error));
    found->mass = found->masses;
    MD_TRY(find_column(xyz, "mass", 1, &found->mass, error));
    MD_TRY(find_column(xyz, "vel", 3, &found->velocity, error));
    MD_TRY(find_column(xyz, "momenta", 3, &found->momentum, error));
    MD_TRY(find_column(xyz, "layer", 1, &found->layer, error));
    if (found->move_mask && found->move_mask->type == 'S')
        return MD_REFUSE(error, "the 'move_mask' column must be logical, as move_mask:L:1 is");
    return found->position ? MD_OK
                           : MD_REFUSE(error, "Properties must have species:S:1 and pos:R:3");
}

static md_status read_cell(const md_xyz *xyz, md_cell *cell, md_error *error) {
    bool has_lattice = md_xyz_value(xyz, "Lattice") != NULL;
    double lattice[9] = {0}, periodic[3] = {has_lattice, has_lattice, has_lattice};
    if (has_lattice)
        MD_TRY(md_xyz_numbers(xyz, "Lattice", lattice, 9, error));
    const char *pbc = md_xyz_value(xyz, "pbc");
    bool for_all = pbc && md_word_is_among(pbc, "T F true false");
    if (pbc)
        MD_TRY(md_xyz_numbers(xyz, "pbc", periodic, for_all ? 1 : 3, error));
    for (int k = 0; k < 9; k++) {
        cell->vector[k / 3][k % 3] = lattice[k];
        cell->periodic[k / 3] = periodic[for_all ? 0 : k / 3] != 0;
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

static md_status read_element(const columns *from, int i, md_reading *reading, double *number,
                              md_error *error) {
    if (!from->by_type) {
        *number = from->species ? fabs(from->species[i]) : from->number[i];
        if (from->number && from->number[i] != *number)
            md_reading_leave_out(reading, "the column 'Z', which disagrees with 'species'");
        return MD_OK;
    }
    bool numbered = from->species && from->species[i] < 0;
    if (!numbered && !from->type)
        return MD_REFUSE(error, "the file gives the atom's element, and no type number for "
                                "structure.elements to name");
    int element = 0;
    MD_TRY(md_reading_element_of(reading, numbered ? -from->species[i] : from->type[i], &element,
                                 error));
    *number = element;
    return MD_OK;
}

/* ASE keeps the columns `mass` and `vel` as they were when it changes the atoms. */
static bool disagree(double a, double b) {
    return !(fabs(a - b) <= 1e-6 + 1e-4 * fabs(a));
}

static md_status read_atom(const columns *from, int i, md_reading *reading, md_error *error) {
    md_system *system = &reading->system;
    size_t first = 3 * (size_t)i;
    const double *motion = from->velocity ? from->velocity : from->momentum, rest[3] = {0, 0, 0};
    double number = 0;
    MD_TRY(read_element(from, i, reading, &number, error));
    MD_TRY(md_system_set_atom(system, i, number, from->mass ? &from->mass[i] : NULL,
                              &from->position[first], motion ? &motion[first] : rest, error));
    if (from->masses && disagree(system->mass[i], from->masses[i]))
        md_reading_leave_out(reading, "the column 'masses', which disagrees with 'mass'");
    for (size_t c = 0; c < 3 && from->momentum; c++) {
        double velocity = from->momentum[first + c] / system->mass[i] * sqrt(MD_ACCELERATION_UNIT);
        if (!from->velocity)
            system->velocity[c][i] = velocity;
        else if (disagree(velocity, system->velocity[c][i]))
            md_reading_leave_out(reading, "the column 'momenta', which disagrees with 'vel'");
    }
    if (from->layer)
        MD_TRY(md_system_set_layer(system, i, from->layer[i], error));
    return from->move_mask ? read_mask(from->move_mask, i, system, error) : MD_OK;
}

static md_status mark_groups(const md_xyz *xyz, const md_settings *settings, md_system *system,
                             md_error *error) {
    for (int g = 0; g < settings->group_count; g++) {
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

md_status md_xyz_convert(const md_xyz *xyz, md_reading *reading, md_error *error) {
    const char *path = xyz->lines.path;
    columns found;
    MD_TRY(md_reading_create_system(reading, xyz->count, error));
    MD_TRY(read_cell(xyz, &reading->system.cell, error));
    MD_TRY(md_locate_line(path, xyz->first_line + 1, find_columns(xyz, reading, &found, error),
                          error));
    MD_TRY(
        md_locate_line(path, xyz->first_line + 1, md_xyz_name_unused(xyz, reading, error), error));
    for (int i = 0; i < xyz->count; i++) {
        reading->lines[i] = xyz->first_line + 2 + i;
        MD_TRY(
            md_locate_line(path, reading->lines[i], read_atom(&found, i, reading, error), error));
    }
    return mark_groups(xyz, reading->settings, &reading->system, error);
}

static md_status next_frame(void *file, bool *found, md_error *error) {
    md_xyz *xyz = file;
    MD_TRY(md_xyz_next(xyz, error));
    *found = xyz->count > 0;
    return MD_OK;
}

static md_status convert_frame(void *file, md_reading *reading, md_error *error) {
    return md_xyz_convert(file, reading, error);
}

md_status md_xyz_read(md_reading *reading, md_error *error) {
    md_xyz xyz;
    md_status status = md_xyz_open(&xyz, reading->settings->structure.file, error);
    xyz.reading = reading;
    if (status == MD_OK)
        status = md_reading_find_frame(reading, (md_frame_reader){next_frame, convert_frame}, &xyz,
                                       error);
    md_xyz_close(&xyz);
    return status;
}
