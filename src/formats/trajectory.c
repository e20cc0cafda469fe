#include "formats/trajectory.h"

#include "base/memory.h"
#include "base/units.h"
#include "formats/hdf5_handle.h"
#include "formats/xyz.h"

#include <string.h>

struct md_trajectory {
    const char *path;
    bool is_h5md;
    md_snapshot snapshot;

    md_xyz xyz;

    md_h5 h5;
    hid_t step, time, edges, fields[MD_FIELD_COUNT], energy;
    hsize_t next_frame, frames;
    int64_t *thermo_steps;
    hsize_t next_sample, samples;
};

static const char *const XYZ_COLUMNS[MD_FIELD_COUNT] = {"pos", "vel", "forces", "site_energy",
                                                        "site_virial"};

static md_status next_xyz(md_trajectory *self, md_error *error) {
    md_xyz *xyz = &self->xyz;
    md_snapshot *snapshot = &self->snapshot;
    md_frame_destroy(&snapshot->frame);
    MD_TRY(md_xyz_next(xyz, error));
    if (xyz->count == 0)
        return MD_OK;
    md_frame *frame = &snapshot->frame;
    frame->count = xyz->count;
    for (int f = 0; f < MD_FIELD_COUNT; f++) {
        const double *values = md_xyz_column_values(xyz, XYZ_COLUMNS[f], md_field_widths[f]);
        if (!values)
            continue;
        MD_TRY(MD_ALLOCATE(frame->field[f], md_frame_length(frame, f), error));
        memcpy(frame->field[f], values, md_frame_length(frame, f) * sizeof *values);
    }
    double step = -1;
    if (md_xyz_value(xyz, "step"))
        MD_TRY(md_xyz_numbers(xyz, "step", &step, 1, error));
    snapshot->step = step >= 0 && step < 0x1p62 ? (int64_t)step : -1;
    snapshot->has_energy = md_xyz_value(xyz, "energy") != NULL;
    return snapshot->has_energy
               ? md_xyz_numbers(xyz, "energy", &snapshot->potential_energy, 1, error)
               : MD_OK;
}

static md_status h5_status(const md_trajectory *self, md_error *error) {
    return self->h5.failed ? MD_REFUSE(error, "cannot read %s: %s", self->path, self->h5.cause)
                           : MD_OK;
}

static hid_t find_in_field(md_h5 *h5, int field, const char *name) {
    char path[64];
    snprintf(path, sizeof path, "/particles/trajectory/%s/%s", md_field_names[field], name);
    return md_h5_find(h5, path);
}

static md_status open_fields(md_trajectory *self, md_error *error) {
    md_frame *frame = &self->snapshot.frame;
    for (int f = 0; f < MD_FIELD_COUNT; f++) {
        self->fields[f] = find_in_field(&self->h5, f, "value");
        if (self->fields[f] < 0)
            continue;
        md_h5_shape shape = md_h5_shape_of(&self->h5, self->fields[f]);
        if (frame->count == 0 && shape.size[1] <= MD_MAX_ATOMS) {
            frame->count = (int)shape.size[1];
            self->frames = shape.size[0];
            self->step = find_in_field(&self->h5, f, "step");
            self->snapshot.single =
                H5Tget_size(md_h5_keep(&self->h5, H5Dget_type(self->fields[f]))) == sizeof(float);
        }
        hsize_t length = shape.size[1];
        for (int k = 2; k < shape.rank; k++)
            length *= shape.size[k];
        if (length != md_frame_length(frame, f) || shape.size[0] != self->frames ||
            md_h5_shape_of(&self->h5, self->step).rank != 1)
            return MD_REFUSE(error, "%s: the shape of '%s' does not fit its steps and atoms",
                             self->path, md_field_names[f]);
        MD_TRY(MD_ALLOCATE(frame->field[f], length, error));
    }
    return MD_OK;
}

/* Returns a negative id unless the dataset has one row for each frame, with `rank` dimensions of
 * length 3. */
static hid_t find_by_frame(md_trajectory *self, const char *path, int rank) {
    hid_t dataset = md_h5_find(&self->h5, path);
    md_h5_shape shape = dataset < 0 ? (md_h5_shape){0} : md_h5_shape_of(&self->h5, dataset);
    bool fits = shape.rank == rank + 1 && shape.size[0] == self->frames;
    for (int k = 1; k <= rank; k++)
        fits &= shape.size[k] == 3;
    return fits ? dataset : -1;
}

static md_status open_h5md(md_trajectory *self, md_error *error) {
    md_h5 *h5 = &self->h5;
    md_h5_open(h5, self->path, false);
    MD_TRY(h5_status(self, error));
    MD_TRY(open_fields(self, error));
    self->time = find_by_frame(self, "/particles/trajectory/position/time", 0);
    self->edges = find_by_frame(self, "/particles/trajectory/box/edges/value", 2);
    hid_t steps = md_h5_find(h5, "/thermo/potential_energy/step");
    self->energy = md_h5_find(h5, "/thermo/potential_energy/value");
    if (steps >= 0 && self->energy >= 0 && md_h5_shape_of(h5, steps).rank == 1 &&
        md_h5_shape_of(h5, self->energy).rank == 1) {
        self->samples = md_h5_shape_of(h5, steps).size[0];
        MD_TRY(MD_ALLOCATE(self->thermo_steps, self->samples, error));
        md_h5_read_rows(h5, steps, H5T_NATIVE_INT64, 0, self->samples, self->thermo_steps);
    }
    return h5_status(self, error);
}

static md_status next_h5md(md_trajectory *self, md_error *error) {
    md_h5 *h5 = &self->h5;
    md_snapshot *snapshot = &self->snapshot;
    md_frame *frame = &snapshot->frame;
    if (self->next_frame == self->frames) {
        md_frame_destroy(frame);
        return MD_OK;
    }
    hsize_t row = self->next_frame++;
    md_h5_read_rows(h5, self->step, H5T_NATIVE_INT64, row, 1, &snapshot->step);
    if (self->time >= 0)
        md_h5_read_rows(h5, self->time, H5T_NATIVE_DOUBLE, row, 1, &snapshot->time);
    if (self->edges >= 0)
        md_h5_read_rows(h5, self->edges, H5T_NATIVE_DOUBLE, row, 1, frame->cell.vector);
    for (int f = 0; f < MD_FIELD_COUNT; f++)
        if (frame->field[f])
            md_h5_read_rows(h5, self->fields[f], H5T_NATIVE_DOUBLE, row, 1, frame->field[f]);
    double *force = frame->field[MD_FIELD_FORCE];
    for (size_t k = 0; force && k < md_frame_length(frame, MD_FIELD_FORCE); k++)
        force[k] /= MD_KJ_PER_MOL_PER_EV;

    hsize_t *sample = &self->next_sample;
    while (*sample < self->samples && self->thermo_steps[*sample] < snapshot->step)
        ++*sample;
    snapshot->has_energy = *sample < self->samples && self->thermo_steps[*sample] == snapshot->step;
    if (snapshot->has_energy)
        md_h5_read_rows(h5, self->energy, H5T_NATIVE_DOUBLE, *sample, 1,
                        &snapshot->potential_energy);
    return h5_status(self, error);
}

md_status md_trajectory_open(const char *path, md_trajectory **trajectory, md_error *error) {
    MD_TRY(MD_ALLOCATE(*trajectory, 1, error));
    md_trajectory *self = *trajectory;
    self->path = path;
    self->is_h5md = md_h5_is_hdf5(path);
    return self->is_h5md ? open_h5md(self, error) : md_xyz_open(&self->xyz, path, error);
}

md_status md_trajectory_next(md_trajectory *trajectory, const md_snapshot **snapshot,
                             md_error *error) {
    *snapshot = &trajectory->snapshot;
    return trajectory->is_h5md ? next_h5md(trajectory, error) : next_xyz(trajectory, error);
}

void md_trajectory_close(md_trajectory *trajectory) {
    if (!trajectory)
        return;
    md_frame_destroy(&trajectory->snapshot.frame);
    md_xyz_close(&trajectory->xyz);
    md_h5_close(&trajectory->h5);
    free(trajectory->thermo_steps);
    free(trajectory);
}
