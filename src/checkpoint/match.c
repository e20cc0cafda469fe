/* The history tells apart all runs that have one. The other checks are for older files, and must
 * pass whatever a script set after the last row and before the checkpoint. */
#include "checkpoint/match.h"

#include "base/memory.h"
#include "formats/hdf5_series.h"

#define FRAME_STEPS MD_H5MD_ATOMS "/box/edges/step"
#define POSITIONS MD_H5MD_ATOMS "/position/value"
#define THERMO_STEPS "/thermo/temperature/step"

static int64_t rows_at(md_h5 *h5, const char *path) {
    int mark = h5->open_count;
    hid_t dataset = md_h5_find(h5, path);
    hsize_t rows = dataset < 0 ? 0 : md_h5_shape_of(h5, dataset).size[0];
    md_h5_release(h5, mark);
    return (int64_t)rows;
}

/* Reads a row of `length` numbers. Returns false if the file has no such row. A kill may have left
 * the last rows unreadable, so that is no failure. */
static bool read_row(md_h5 *h5, const char *path, int64_t row, size_t length, double *values) {
    if (row < 0 || row >= rows_at(h5, path))
        return false;
    int mark = h5->open_count;
    md_h5_series series = md_h5_series_open(h5, path);
    hid_t memory = H5I_INVALID_HID;
    hid_t space = md_h5_select_rows(h5, series.dataset, (hsize_t)row, 1, &memory);
    bool found =
        !h5->failed && H5Sget_simple_extent_npoints(memory) == (hssize_t)length &&
        H5Dread(series.dataset, H5T_NATIVE_DOUBLE, memory, space, H5P_DEFAULT, values) >= 0;
    md_h5_release(h5, mark);
    return found;
}

/* NaN if there is none. */
static double number_at(md_h5 *h5, const char *path, int64_t row) {
    double number = 0;
    return read_row(h5, path, row, 1, &number) ? number : NAN;
}

/* A step of 0 after the first row is one that a kill kept from being written. */
static bool match_steps(md_h5 *h5, const char *path, int64_t rows, int64_t closing, double step) {
    double last = number_at(h5, path, rows - closing - 1),
           next = number_at(h5, path, rows - closing);
    if (rows_at(h5, path) < rows - closing)
        md_h5_fail(h5, "it lacks some of what was written before the checkpoint");
    else if (last > step || (next > 0 && next + (double)closing <= step))
        md_h5_fail(h5, MD_FOREIGN_OUTPUT "its rows are at other steps");
    return !closing || next == step;
}

/* At step 0 the rows are written again. */
bool md_match_rows(md_h5 *output, const md_checkpoint *checkpoint) {
    md_h5md_rows rows = checkpoint->run.rows, closing = checkpoint->run.closing_rows;
    double step = (double)checkpoint->state.step;
    if (step == 0)
        return true;
    bool has_frame = match_steps(output, FRAME_STEPS, rows.frames, closing.frames, step);
    return match_steps(output, THERMO_STEPS, rows.samples, closing.samples, step) && has_frame;
}

static void match_history(md_h5 *h5, const md_checkpoint *c) {
    int64_t rows = c->run.rows.history;
    double last[2] = {0}, next[2] = {0};
    bool agrees = rows == 0 || (read_row(h5, MD_H5MD_HISTORY, rows - 1, 2, last) &&
                                last[1] == c->run.history_checksum);
    bool has_more = read_row(h5, MD_H5MD_HISTORY, rows, 2, next) && next[1] != 0;
    if (!agrees || (has_more && next[0] < (double)c->state.step))
        md_h5_fail(h5, MD_FOREIGN_OUTPUT "it began with other input or on another backend, or a "
                                         "script set other atoms");
}

static bool has_ended(const md_checkpoint *c) {
    return c->state.step == c->run.total_steps;
}

/* Whether the fit of the energy drift took its latest sample from the last thermo row. */
static bool drift_follows_rows(const md_checkpoint *c, const md_settings *settings) {
    for (int s = 0; s < c->run.stages_begun; s++)
        if (md_stage_minimizes(&settings->stages[s]))
            return false;
    return c->run.energy_drift.count > 0 &&
           c->run.energy_drift.count == (double)c->run.rows.samples - 1;
}

/* Setting the atoms, or beginning a stage, changes the conserved energy only by rounding. */
static void match_energy(md_h5 *h5, const md_checkpoint *c, const md_settings *settings) {
    const md_energy_drift *drift = &c->run.energy_drift;
    const md_thermo *now = &c->stage.now;
    int64_t row = c->run.rows.samples - 1;
    double step = number_at(h5, THERMO_STEPS, row), expected = NAN;
    if (step == (double)now->step)
        expected = now->conserved_energy;
    else if (step < (double)now->step && drift_follows_rows(c, settings))
        expected = (drift->start + drift->change) * drift->atoms;
    double rounding =
        1e-12 * (1 + fabs(expected) + fabs(now->potential_energy) + now->kinetic_energy);
    double conserved = number_at(h5, "/thermo/conserved_energy/value", row);
    bool differs =
        !md_h5_may_be_missed(&conserved, sizeof conserved) && fabs(conserved - expected) > rounding;
    if (step == (double)now->step && has_ended(c))
        differs |= number_at(h5, "/thermo/potential_energy/value", row) != now->potential_energy;
    if (differs)
        md_h5_fail(h5, MD_FOREIGN_OUTPUT "its energies differ");
}

/* Frames may be in single precision. */
static bool is_near(double a, double b, const double r[3]) {
    return fabs(a - b) <= 1e-5 + 1e-6 * md_norm(r);
}

/* The checkpoint's system has the atoms as they were last set, or as the stage began. */
static bool moved_since_set(const md_system *system, double *const position[3]) {
    for (int i = 0; i < system->count; i++) {
        double r[3];
        md_gather(position, i, r);
        for (int c = 0; c < 3; c++)
            if (!is_near(system->position[c][i], r[c], r))
                return true;
    }
    return false;
}

/* `position` is [3][atom], and is mapped by the matrix. */
static void match_frame(md_h5 *h5, int64_t row, int64_t step, double *const position[3],
                        md_matrix map, int atoms, double *scratch) {
    if (number_at(h5, FRAME_STEPS, row) != (double)step ||
        !read_row(h5, POSITIONS, row, 3 * (size_t)atoms, scratch) ||
        md_h5_may_be_missed(scratch, 3 * (size_t)atoms * sizeof *scratch))
        return;
    for (int i = 0; i < atoms; i++) {
        double r[3];
        md_gather(position, i, r);
        for (int c = 0; c < 3; c++)
            if (!is_near(*scratch++, md_dot(map.at[c], r), r))
                md_h5_fail(h5, MD_FOREIGN_OUTPUT "its positions differ");
    }
}

static void match_masses(md_h5 *h5, const md_system *system, double *scratch) {
    hid_t masses = md_h5_check(h5, md_h5_find(h5, MD_H5MD_ATOMS "/mass"));
    md_h5_shape shape = md_h5_shape_of(h5, masses);
    bool fits = shape.rank == 1 && shape.size[0] == (hsize_t)system->count;
    if (fits)
        md_h5_read_rows(h5, masses, H5T_NATIVE_DOUBLE, 0, shape.size[0], scratch);
    for (int i = 0; fits && i < system->count; i++)
        fits = scratch[i] == system->mass[i];
    if (!fits)
        md_h5_fail(h5, MD_FOREIGN_OUTPUT "it has other atoms");
}

md_status md_match_atoms(md_h5 *output, const md_checkpoint *checkpoint, const md_setup *setup,
                         md_error *error) {
    const md_checkpoint *c = checkpoint;
    const md_backend_state *state = &c->state;
    int atoms = c->system.count;
    double *scratch = NULL, *position[3];
    MD_TRY(MD_ALLOCATE(scratch, 3 * (size_t)atoms, error));
    match_history(output, c);
    match_masses(output, &c->system, scratch);
    if (state->step > 0 && c->run.rows.history == 0 && c->inputs.structure != 0 &&
        setup->atoms == atoms)
        match_frame(output, 0, 0, setup->system.position, md_matrix_diagonal(1), atoms, scratch);
    if (state->step > 0)
        match_energy(output, c, &setup->settings);
    for (size_t k = 0; k < 3; k++)
        position[k] = state->array[MD_STATE_POSITION] + k * (size_t)atoms;
    if (state->step > 0 && (has_ended(c) || moved_since_set(&c->system, position)))
        match_frame(output, c->run.rows.frames - 1, state->step, position,
                    state->in_reference_cell ? state->integrator_state.barostat.deformation
                                             : md_matrix_diagonal(1),
                    atoms, scratch);
    free(scratch);
    return MD_OK;
}
