#include "io/h5md_writer.h"

#include "base/memory.h"
#include "base/units.h"
#include "io/config.h"
#include "io/h5md_results.h"

#include <string.h>

/* Units are spelt as MDAnalysis needs them. It cannot open a file with forces in eV. */
static const struct {
    const char *unit;
    int rank;
} FIELDS[MD_FIELD_COUNT] = {
    [MD_FIELD_POSITION] = {"Angstrom", 1},
    [MD_FIELD_VELOCITY] = {"Angstrom fs-1", 1},
    [MD_FIELD_FORCE] = {"kJ mol-1 Angstrom-1", 1},
    [MD_FIELD_ENERGY] = {"eV", 0},
    [MD_FIELD_VIRIAL] = {"eV", 2},
};

#define COLUMN(name, unit, rank)                                                                   \
    { #name, unit, offsetof(md_thermo, name), rank }

static const struct {
    const char *name, *unit;
    size_t offset;
    int rank;
} COLUMNS[] = {
    COLUMN(temperature, "K", 0),
    COLUMN(kinetic_energy, "eV", 0),
    COLUMN(potential_energy, "eV", 0),
    COLUMN(conserved_energy, "eV", 0),
    COLUMN(virial, "eV", 2),
    COLUMN(stress, "GPa", 2),
    COLUMN(heat_current, "eV Angstrom fs-1", 1),
    COLUMN(heat_current_out_of_plane, "eV Angstrom fs-1", 1),
    COLUMN(cell, "Angstrom", 2),
};

enum { COLUMN_COUNT = MD_COUNT_OF(COLUMNS), ROWS_AT_ONCE = 256, FORMAT_VERSION = 1 };

/* The step and time datasets that the elements of one rate share by hard links. */
typedef struct {
    hid_t step, time;
} timeline;

/* A dataset's identifier is 0 if the file lacks it. */
struct md_h5md_writer {
    md_h5 h5;
    char *path;
    md_cell cell;
    timeline frames, samples;
    hid_t edges, fields[MD_FIELD_COUNT], columns[COLUMN_COUNT];
};

static md_status status_of(const md_h5md_writer *writer, md_error *error) {
    if (writer->h5.failed)
        return MD_FAIL(error, "cannot write %s: %s", writer->path, writer->h5.cause);
    return MD_OK;
}

/* Makes the group of a time-dependent element, and returns its `value` dataset. */
static hid_t add_element(md_h5 *h5, hid_t parent, const char *name, timeline *times, hid_t type,
                         md_h5_shape row, const char *unit) {
    hid_t group = md_h5_group(h5, parent, name);
    if (times->step) {
        md_h5_check(h5, H5Olink(times->step, group, "step", H5P_DEFAULT, H5P_DEFAULT));
        md_h5_check(h5, H5Olink(times->time, group, "time", H5P_DEFAULT, H5P_DEFAULT));
    } else {
        times->step = md_h5_series(h5, group, "step", H5T_NATIVE_INT64, (md_h5_shape){0}, NULL);
        times->time = md_h5_series(h5, group, "time", H5T_NATIVE_DOUBLE, (md_h5_shape){0}, "fs");
    }
    return md_h5_series(h5, group, "value", type, row, unit);
}

static void write_identity(md_h5 *h5) {
    hid_t h5md = md_h5_group(h5, h5->file, "h5md");
    md_h5_attribute(h5, h5md, "version", H5T_NATIVE_INT, 2, (const int[]){1, 1});
    md_h5_string(h5, md_h5_group(h5, h5md, "author"), "name", "N/A");
    hid_t creator = md_h5_group(h5, h5md, "creator");
    md_h5_string(h5, creator, "name", "md-run");
    md_h5_string(h5, creator, "version", MD_VERSION);
}

static md_status write_parameters(md_h5 *h5, const md_h5md_header *header, md_error *error) {
    char *config = NULL;
    MD_TRY(md_config_print(header->settings, &config, error));
    hid_t group = md_h5_group(h5, h5->file, "parameters");
    md_h5_text(h5, group, "config", config);
    free(config);
    md_h5_text(h5, group, "potential", header->potential_text);
    md_h5_string(h5, group, "version", MD_VERSION);
    md_h5_string(h5, group, "device", header->device);
    md_h5_attribute(h5, group, "format", H5T_NATIVE_INT, 0, &(const int){FORMAT_VERSION});
    md_h5_attribute(h5, group, "seed", H5T_NATIVE_INT64, 0, &header->settings->seed);
    md_h5_attribute(h5, group, "degrees_of_freedom", H5T_NATIVE_DOUBLE, 0, &header->freedoms);
    return MD_OK;
}

static md_status write_atoms(md_h5 *h5, hid_t group, const md_system *system, md_error *error) {
    md_h5_shape atoms = {1, {(hsize_t)system->count}};
    int *numbers = NULL;
    MD_TRY(MD_ALLOCATE(numbers, system->count, error));
    for (int i = 0; i < system->count; i++)
        numbers[i] = system->elements.number[system->species[i]];
    md_h5_array(h5, group, "species", H5T_NATIVE_INT, atoms, numbers, NULL);
    md_h5_array(h5, group, "mass", H5T_NATIVE_DOUBLE, atoms, system->mass, "amu");
    free(numbers);
    return MD_OK;
}

static void add_box(md_h5md_writer *writer, hid_t group, bool has_frames) {
    md_h5 *h5 = &writer->h5;
    const char *boundary[3];
    for (int k = 0; k < 3; k++)
        boundary[k] = writer->cell.periodic[k] ? "periodic" : "none";
    hid_t box = md_h5_group(h5, group, "box");
    md_h5_attribute(h5, box, "dimension", H5T_NATIVE_INT, 0, &(const int){3});
    md_h5_strings(h5, box, "boundary", 3, boundary);
    md_h5_shape matrix = {2, {3, 3}};
    if (has_frames)
        writer->edges =
            add_element(h5, box, "edges", &writer->frames, H5T_NATIVE_DOUBLE, matrix, "Angstrom");
    else
        md_h5_array(h5, box, "edges", H5T_NATIVE_DOUBLE, matrix, writer->cell.vector, "Angstrom");
}

static md_status add_trajectory(md_h5md_writer *writer, const md_h5md_header *header,
                                md_error *error) {
    md_h5 *h5 = &writer->h5;
    const md_output_settings *output = &header->settings->output;
    hid_t group = md_h5_group(h5, md_h5_group(h5, h5->file, "particles"), "trajectory");
    hid_t type = output->precision == MD_STORE_DOUBLE ? H5T_NATIVE_DOUBLE : H5T_NATIVE_FLOAT;
    add_box(writer, group, output->trajectory_every > 0);
    for (int f = 0; f < MD_FIELD_COUNT && output->trajectory_every > 0; f++) {
        md_h5_shape row = {1 + FIELDS[f].rank, {(hsize_t)header->system->count, 3, 3}};
        if (output->fields & MD_FIELD_BIT(f))
            writer->fields[f] = add_element(h5, group, md_field_names[f], &writer->frames, type,
                                            row, FIELDS[f].unit);
    }
    return write_atoms(h5, group, header->system, error);
}

static bool cell_changes(const md_settings *settings) {
    for (int s = 0; s < settings->stage_count; s++)
        if (md_stage_frees_cell(&settings->stages[s]) || md_stage_load(&settings->stages[s]))
            return true;
    return false;
}

/* Not under /observables, where MDAnalysis would index them by frame. */
static void add_thermo(md_h5md_writer *writer, const md_h5md_header *header) {
    md_h5 *h5 = &writer->h5;
    const md_output_settings *output = &header->settings->output;
    hid_t group = md_h5_group(h5, h5->file, "thermo");
    for (int k = 0; k < COLUMN_COUNT && output->thermo_every > 0; k++) {
        if ((COLUMNS[k].offset == offsetof(md_thermo, stress) && !header->has_stress) ||
            (COLUMNS[k].offset == offsetof(md_thermo, cell) && !cell_changes(header->settings)) ||
            (strstr(COLUMNS[k].name, "heat_current") && !output->heat_current))
            continue;
        writer->columns[k] =
            add_element(h5, group, COLUMNS[k].name, &writer->samples, H5T_NATIVE_DOUBLE,
                        (md_h5_shape){COLUMNS[k].rank, {3, 3}}, COLUMNS[k].unit);
    }
}

md_status md_h5md_writer_create(const md_h5md_header *header, md_h5md_writer **writer,
                                md_error *error) {
    MD_TRY(MD_ALLOCATE(*writer, 1, error));
    md_h5md_writer *self = *writer;
    MD_TRY(md_string_set(&self->path, error, "%s", header->settings->output.file));
    self->cell = header->system->cell;
    md_h5_create(&self->h5, self->path);
    MD_TRY(status_of(self, error));
    write_identity(&self->h5);
    MD_TRY(write_parameters(&self->h5, header, error));
    MD_TRY(add_trajectory(self, header, error));
    add_thermo(self, header);
    md_h5_group(&self->h5, self->h5.file, "results");
    return md_h5md_flush(self, error);
}

md_status md_h5md_write_frame(md_h5md_writer *writer, int64_t step, double time, md_frame *frame,
                              md_error *error) {
    md_h5 *h5 = &writer->h5;
    md_h5_silence();
    double *force = frame->field[MD_FIELD_FORCE];
    for (size_t k = 0; force && k < md_frame_length(frame, MD_FIELD_FORCE); k++)
        force[k] *= MD_KJ_PER_MOL_PER_EV;
    for (int f = 0; f < MD_FIELD_COUNT; f++)
        if (writer->fields[f])
            md_h5_append(h5, writer->fields[f], H5T_NATIVE_DOUBLE, 1, frame->field[f]);
    md_h5_append(h5, writer->edges, H5T_NATIVE_DOUBLE, 1, frame->cell.vector);
    md_h5_append(h5, writer->frames.time, H5T_NATIVE_DOUBLE, 1, &time);
    md_h5_append(h5, writer->frames.step, H5T_NATIVE_INT64, 1, &step);
    return status_of(writer, error);
}

/* Appends one member of each row. */
static void append_column(md_h5 *h5, hid_t series, hid_t type, size_t offset, size_t bytes,
                          const md_thermo *rows, int count) {
    double packed[ROWS_AT_ONCE][9];
    for (int k = 0; k < count; k++)
        memcpy((char *)packed + (size_t)k * bytes, (const char *)&rows[k] + offset, bytes);
    md_h5_append(h5, series, type, (hsize_t)count, packed);
}

md_status md_h5md_write_thermo(md_h5md_writer *writer, const md_thermo *rows, int count,
                               md_error *error) {
    static const size_t BYTES[] = {sizeof(double), sizeof(double[3]), sizeof(double[3][3])};
    md_h5 *h5 = &writer->h5;
    md_h5_silence();
    for (int first = 0; first < count; first += ROWS_AT_ONCE) {
        int n = count - first < ROWS_AT_ONCE ? count - first : ROWS_AT_ONCE;
        for (int k = 0; k < COLUMN_COUNT; k++)
            if (writer->columns[k])
                append_column(h5, writer->columns[k], H5T_NATIVE_DOUBLE, COLUMNS[k].offset,
                              BYTES[COLUMNS[k].rank], rows + first, n);
        append_column(h5, writer->samples.time, H5T_NATIVE_DOUBLE, offsetof(md_thermo, time),
                      sizeof(double), rows + first, n);
        append_column(h5, writer->samples.step, H5T_NATIVE_INT64, offsetof(md_thermo, step),
                      sizeof(int64_t), rows + first, n);
    }
    return status_of(writer, error);
}

md_status md_h5md_write_result(md_h5md_writer *writer, const md_result *result, md_error *error) {
    md_h5_silence();
    MD_TRY(md_h5md_put_result(&writer->h5, "/results", result, error));
    return md_h5md_flush(writer, error);
}

md_status md_h5md_flush(md_h5md_writer *writer, md_error *error) {
    if (!writer->h5.failed)
        md_h5_check(&writer->h5, H5Fflush(writer->h5.file, H5F_SCOPE_LOCAL));
    return status_of(writer, error);
}

md_status md_h5md_writer_close(md_h5md_writer *writer, md_error *error) {
    if (!writer)
        return MD_OK;
    md_h5_close(&writer->h5);
    md_status status = status_of(writer, error);
    free(writer->path);
    free(writer);
    return status;
}
