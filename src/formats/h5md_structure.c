#include "formats/h5md_structure.h"

#include "base/memory.h"
#include "formats/hdf5_handle.h"

#include <inttypes.h>
#include <string.h>

#define GROUP "/particles/trajectory/"

typedef struct {
    md_h5 h5;
    hsize_t frame, atoms;
    double *numbers, *masses, *layers, *positions, *velocities;
} reader;

/* Reads a whole dataset of one number an atom, or this frame of a series of `rows` vectors. */
static md_status read_dataset(reader *r, const char *path, hsize_t rows, double *values,
                              md_error *error) {
    hid_t dataset = md_h5_find(&r->h5, path);
    if (dataset < 0)
        return MD_REFUSE(error, "it has no %s", path);
    md_h5_shape shape = md_h5_shape_of(&r->h5, dataset);
    bool fits = rows == 0 ? shape.rank == 1 && shape.size[0] == r->atoms
                          : shape.rank == 3 && shape.size[0] > r->frame && shape.size[1] == rows &&
                                shape.size[2] == 3;
    if (!fits)
        return MD_REFUSE(error, "the shape of %s does not fit the positions", path);
    md_h5_read_rows(&r->h5, dataset, H5T_NATIVE_DOUBLE, rows ? r->frame : 0, rows ? 1 : r->atoms,
                    values);
    return r->h5.failed ? MD_REFUSE(error, "%s: %s", path, r->h5.cause) : MD_OK;
}

static md_status choose_frame(reader *r, int64_t frame, md_error *error) {
    hid_t positions = md_h5_find(&r->h5, GROUP "position/value");
    md_h5_shape shape = positions < 0 ? (md_h5_shape){0} : md_h5_shape_of(&r->h5, positions);
    int64_t frames = (int64_t)shape.size[0];
    if (frames <= 0)
        return MD_REFUSE(error, "it holds no frame of positions");
    if (frame >= frames)
        return MD_REFUSE(error, "it has no frame %" PRId64 ": its frames are 0 to %" PRId64, frame,
                         frames - 1);
    r->frame = (hsize_t)(frame < 0 ? frames - 1 : frame);
    r->atoms = shape.size[1];
    return MD_OK;
}

static md_status read_cell(reader *r, md_cell *cell, md_error *error) {
    char boundary[3][MD_H5_WORD];
    md_h5_read_words(&r->h5, GROUP "box", "boundary", 3, boundary);
    if (r->h5.failed)
        return MD_REFUSE(error, "its box has no 'boundary' of three words");
    for (int k = 0; k < 3; k++)
        cell->periodic[k] = strcmp(boundary[k], "periodic") == 0;
    return read_dataset(r, GROUP "box/edges/value", 3, (double *)cell->vector, error);
}

/* An older output has no layer ids. */
static md_status read_layers(reader *r, md_system *system, md_error *error) {
    if (md_h5_find(&r->h5, GROUP "layer") < 0)
        return MD_OK;
    MD_TRY(MD_ALLOCATE(r->layers, r->atoms, error));
    MD_TRY(read_dataset(r, GROUP "layer", 0, r->layers, error));
    for (int i = 0; i < system->count; i++)
        MD_TRY(md_system_set_layer(system, i, r->layers[i], error));
    return MD_OK;
}

static md_status read_system(reader *r, md_reading *reading, md_error *error) {
    md_system *system = &reading->system;
    if (r->h5.failed)
        return MD_REFUSE(error, "%s", r->h5.cause);
    MD_TRY(choose_frame(r, reading->settings->structure.frame, error));
    MD_TRY(md_reading_check_count(reading, (int64_t)r->atoms, error));
    MD_TRY(md_system_create(system, (int64_t)r->atoms, error));
    MD_TRY(read_cell(r, &system->cell, error));
    MD_TRY(MD_ALLOCATE(r->numbers, r->atoms, error));
    MD_TRY(MD_ALLOCATE(r->masses, r->atoms, error));
    MD_TRY(MD_ALLOCATE(r->positions, 3 * r->atoms, error));
    MD_TRY(MD_ALLOCATE(r->velocities, 3 * r->atoms, error));
    MD_TRY(read_dataset(r, GROUP "species", 0, r->numbers, error));
    MD_TRY(read_dataset(r, GROUP "mass", 0, r->masses, error));
    MD_TRY(read_dataset(r, GROUP "position/value", r->atoms, r->positions, error));
    if (md_h5_find(&r->h5, GROUP "velocity/value") >= 0)
        MD_TRY(read_dataset(r, GROUP "velocity/value", r->atoms, r->velocities, error));
    for (size_t i = 0; i < r->atoms; i++)
        MD_TRY(md_system_set_atom(system, (int)i, r->numbers[i], &r->masses[i],
                                  &r->positions[3 * i], &r->velocities[3 * i], error));
    return read_layers(r, system, error);
}

md_status md_h5md_read_system(md_reading *reading, md_error *error) {
    const char *path = reading->settings->structure.file;
    reader r = {0};
    md_h5_open(&r.h5, path, false);
    md_status status = read_system(&r, reading, error);
    if (status != MD_OK)
        md_error_prefix(error, "%s", path);
    md_h5_close(&r.h5);
    free(r.numbers);
    free(r.masses);
    free(r.layers);
    free(r.positions);
    free(r.velocities);
    return status;
}
