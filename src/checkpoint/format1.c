/* Reads format 1: labelled records in a fixed order. Each record is read into a frozen struct and
 * converted member by member, so a member that a live struct gains keeps its default. */
#include "checkpoint/formats.h"

#include "base/memory.h"
#include "checkpoint/file.h"
#include "checkpoint/format1_records.h"
#include "forces/indenter/indenter.h"
#include "measure/blocks.h"
#include "measure/curve.h"
#include "measure/heat_flow.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

_Static_assert(MD_MAX_ELEMENTS >= +V1_ELEMENTS && MD_MAX_BATHS >= +V1_BATHS &&
                   MD_MAX_MODES >= +V1_MODES && MD_BLOCKS_KEPT >= +V1_BLOCKS &&
                   MD_BLOCKS_SERIES >= +V1_SERIES && MD_SAMPLE_WIDTH == +V1_SAMPLE_WIDTH,
               "a limit may grow, but not shrink");

/* The first failure is kept, and later reads do nothing. */
typedef struct {
    FILE *file;
    const char *path;
    uint64_t left; /* bytes before the checksum */
    md_status status;
    md_error *error;
} reader;

static void require(reader *r, bool valid, const char *name) {
    if (!valid && r->status == MD_OK)
        r->status = md_checkpoint_refuse(r->path, r->error, "it has no valid record \"%s\"", name);
}

static void read_bytes(reader *r, const char *name, void *data, size_t bytes) {
    require(r, bytes <= r->left, name);
    if (r->status == MD_OK && bytes > 0)
        require(r, fread(data, bytes, 1, r->file) == 1, name);
    r->left -= bytes;
}

/* Returns the size of the record, which the rest of the file can hold. */
static size_t read_label(reader *r, const char *name) {
    md_checkpoint_label label = {0};
    read_bytes(r, name, &label, sizeof label);
    require(r, strncmp(label.name, name, sizeof label.name) == 0 && label.size <= r->left, name);
    return r->status == MD_OK ? label.size : 0;
}

static void read_record(reader *r, const char *name, void *data, size_t bytes) {
    memset(data, 0, bytes);
    require(r, read_label(r, name) == bytes, name);
    read_bytes(r, name, data, bytes);
}

/* Returns a new block with a zero byte after its end, or NULL for an empty record. */
static void *read_block(reader *r, const char *name, size_t *bytes) {
    char *block = NULL;
    if ((*bytes = read_label(r, name)) > 0)
        r->status = MD_ALLOCATE(block, *bytes + 1, r->error);
    read_bytes(r, name, block, *bytes);
    return block;
}

static void *read_array(reader *r, const char *name, size_t count, size_t element_bytes) {
    size_t bytes = 0;
    void *array = read_block(r, name, &bytes);
    require(r, !array || (bytes % element_bytes == 0 && bytes / element_bytes == count), name);
    return array;
}

static char *read_text(reader *r, const char *name) {
    return read_block(r, name, &(size_t){0});
}

/* Declares `old`, and reads the record into it. */
#define READ_OLD(r, name, type)                                                                    \
    type old;                                                                                      \
    read_record(r, name, &old, sizeof old)

/* Defines a function that reads a record of one number. */
#define NUMBER_READER(function, type)                                                              \
    static type function(reader *r, const char *name) {                                            \
        READ_OLD(r, name, type);                                                                   \
        return old;                                                                                \
    }
NUMBER_READER(read_byte, uint8_t)
NUMBER_READER(read_int32, int32_t)
NUMBER_READER(read_int64, int64_t)
NUMBER_READER(read_double, double)

/* Each takes a member from `old` to `*to`. A live array of doubles may be the longer. */
#define TAKE(member) (to->member = old.member)
#define TAKE_ARRAY(member) memcpy(to->member, old.member, sizeof old.member)
#define TAKE_MATRIX(member) memcpy(to->member.at, old.member, sizeof old.member)

static void convert_cell(md_cell *to, v1_cell old) {
    TAKE_ARRAY(vector);
    for (int k = 0; k < 3; k++)
        TAKE(periodic[k]);
}

static void read_cell(reader *r, const char *name, md_cell *to) {
    READ_OLD(r, name, v1_cell);
    convert_cell(to, old);
}

static void read_run(reader *r, md_run_progress *to) {
    READ_OLD(r, "run", v1_run);
    TAKE(stages_begun), TAKE(total_steps), TAKE(first_dof);
    TAKE(energy_drift.atoms), TAKE(energy_drift.start), TAKE(energy_drift.allowance);
    TAKE(energy_drift.change), TAKE(energy_drift.count), TAKE(energy_drift.mean_time);
    TAKE(energy_drift.mean_change), TAKE(energy_drift.time_variance), TAKE(energy_drift.covariance);
    TAKE(rows.frames), TAKE(rows.samples), TAKE(closing_rows.frames), TAKE(closing_rows.samples);
}

static void read_stage(reader *r, md_stage_progress *to) {
    READ_OLD(r, "stage", v1_stage);
    TAKE(has_setup), TAKE(removed_rotations), TAKE(energy_offset);
    TAKE(now.step), TAKE(now.time), TAKE(now.temperature), TAKE(now.kinetic_energy);
    TAKE(now.potential_energy), TAKE(now.conserved_energy);
    TAKE_ARRAY(now.virial), TAKE_ARRAY(now.stress), TAKE_ARRAY(now.cell);
    TAKE_ARRAY(now.heat_current), TAKE_ARRAY(now.heat_current_out_of_plane);
    TAKE(first_step), TAKE(increment_index), TAKE(increment_first_step), TAKE(first_time);
    TAKE(constrained_kinetic), TAKE(converged), TAKE(stop_early);
}

static void read_system(reader *r, md_system *to) {
    to->count = read_int32(r, "atoms");
    read_cell(r, "cell", &to->cell);
    int32_t elements[1 + V1_ELEMENTS];
    read_record(r, "elements", elements, sizeof elements);
    to->elements.count = elements[0];
    for (int k = 0; k < V1_ELEMENTS; k++)
        to->elements.number[k] = elements[1 + k];
    size_t atoms = (size_t)to->count;
    for (int c = 0; c < 3; c++) {
        to->position[c] = read_array(r, "position", atoms, sizeof(double));
        to->velocity[c] = read_array(r, "velocity", atoms, sizeof(double));
    }
    to->mass = read_array(r, "mass", atoms, sizeof(double));
    to->species = read_array(r, "species", atoms, sizeof(uint8_t));
    to->groups = read_array(r, "groups", atoms, sizeof(uint32_t));
}

static void read_integrator(reader *r, const char *name, md_integrator *to) {
    static const md_thermostat THERMOSTATS[] = {MD_NOSE_HOOVER, MD_BUSSI, MD_LANGEVIN};
    READ_OLD(r, name, v1_integrator);
    TAKE(timestep), TAKE(first_step), TAKE(steps), TAKE(seed), TAKE(atoms), TAKE(mass);
    TAKE(bath_count), TAKE(zeroes_momentum), TAKE(constrains_atoms), TAKE(tolerance);
    for (int b = 0; b < V1_BATHS; b++) {
        require(r, old.bath[b].thermostat < 3, name);
        to->bath[b].thermostat = THERMOSTATS[old.bath[b].thermostat % 3];
        TAKE_ARRAY(bath[b].temperature), TAKE(bath[b].time), TAKE(bath[b].dof);
    }
    for (int k = 0; k < V1_MODES; k++)
        TAKE_MATRIX(cell.mode[k]), TAKE(cell.stress_volume[k]);
    TAKE(cell.count), TAKE(cell.inertia), TAKE(cell.friction);
    TAKE_MATRIX(cell.load), TAKE(cell.load_rate);
    if (old.indenter.radius > 0)
        to->sphere = md_indenter_create(old.indenter.radius, old.indenter.stiffness,
                                        old.indenter.start, old.indenter.speed);
    TAKE(current_groups), TAKE_ARRAY(normal), TAKE_ARRAY(drive), TAKE(drive_share);
    TAKE(samples.count), TAKE(samples.stride), TAKE(samples.rows), TAKE_ARRAY(samples.direction);
}

static void read_periodicity(reader *r, md_periodicity *to) {
    READ_OLD(r, "plan.span", v1_periodicity);
    convert_cell(&to->cell, old.cell);
    TAKE(count), TAKE_ARRAY(axis), TAKE(inside[0]), TAKE(inside[1]), TAKE(inside[2]);
}

static void read_stage_setup(reader *r, md_stage_setup *to, size_t atoms) {
    read_integrator(r, "plan.protocol", &to->integrator);
    read_periodicity(r, &to->periodicity);
    to->first_size = read_double(r, "plan.first_measure");
    to->dof = read_double(r, "plan.freedoms");
    to->removed_rotations = read_int32(r, "plan.spins");
    to->integration_groups = read_array(r, "plan.roles", atoms, sizeof(uint8_t));
    md_samples *samples = &to->integrator.samples;
    if (samples->count == 0)
        return;
    samples->slot = read_array(r, "tap.slots", atoms, sizeof(int32_t));
    samples->value = read_array(r, "tap", (size_t)samples->rows * (size_t)samples->count,
                                V1_SAMPLE_WIDTH * sizeof(float));
}

static void read_totals(reader *r, md_totals *to) {
    READ_OLD(r, "state.totals", v1_totals);
    TAKE(potential_energy), TAKE_ARRAY(kinetic), TAKE_ARRAY(virial);
    TAKE_ARRAY(heat_current), TAKE_ARRAY(heat_current_z), TAKE_ARRAY(momentum);
}

static void read_integrator_state(reader *r, md_integrator_state *to) {
    READ_OLD(r, "state.control", v1_integrator_state);
    for (int b = 0; b < V1_BATHS; b++) {
        TAKE(coefficients.scale[b]), TAKE(tally.heat[b]);
        TAKE(chain[b].first), TAKE(chain[b].second), TAKE(chain[b].third);
        TAKE(chain[b].by_second), TAKE(chain[b].by_third);
    }
    TAKE_ARRAY(coefficients.mean_drive), TAKE(coefficients.kicked), TAKE_ARRAY(coefficients.shift);
    TAKE(coefficients.first_kick), TAKE(coefficients.drift), TAKE(coefficients.last_kick);
    TAKE(coefficients.speed_scale), TAKE(coefficients.force_scale);
    TAKE_ARRAY(coefficients.inverse_deformation), TAKE_ARRAY(coefficients.strain);
    TAKE_ARRAY(coefficients.velocity_scaling);
    TAKE(tally.work), TAKE_ARRAY(tally.current), TAKE(tally.last_power);
    to->tally.external_impulse = old.tally.indenter_impulse;
    to->tally.external_energy = old.tally.indenter_energy;
    to->tally.external_load = old.tally.indenter_load;
    TAKE_ARRAY(barostat.rate), TAKE_MATRIX(barostat.deformation), TAKE(barostat.volume_ratio);
    TAKE_MATRIX(barostat.next_deformation), TAKE_MATRIX(barostat.increment);
    TAKE_MATRIX(barostat.growth), TAKE_MATRIX(barostat.work), TAKE_MATRIX(barostat.impulse);
    TAKE_MATRIX(barostat.last_pressure);
    TAKE(fire.timestep), TAKE(fire.mixing), TAKE(fire.downhill), TAKE(fire.converged_at);
}

static void read_state(reader *r, md_backend_state *to, size_t atoms) {
    to->step = read_int64(r, "state.step");
    read_integrator(r, "state.protocol", &to->integrator);
    read_cell(r, "state.first_cell", &to->reference_cell);
    read_totals(r, &to->totals);
    read_integrator_state(r, &to->integrator_state);
    to->in_reference_cell = read_byte(r, "state.in_first_cell");
    size_t bytes = 3 * sizeof(double);
    to->array[MD_STATE_POSITION] = read_array(r, "state.position", atoms, bytes);
    to->array[MD_STATE_VELOCITY] = read_array(r, "state.velocity", atoms, bytes);
    to->array[MD_STATE_ACCELERATION] = read_array(r, "state.acceleration", atoms, bytes);
    to->array[MD_STATE_LOW_BITS] = read_array(r, "state.residue", atoms, bytes);
}

/* ---- Measurements ---- */

/* A measurement's state is private to its file, so a member is found by its stored name. */
static void *member(const md_measurement *one, const char *name) {
    const md_stored_field *field = one->kind->fields;
    while (strcmp(field->name, name) != 0)
        field++;
    return (char *)one->state + field->offset;
}

#define PUT(one, name, value) memcpy(member(one, name), &(value), sizeof(value))

static void convert_blocks(const md_measurement *one, const v1_blocks *old) {
    md_blocks *to = member(one, "blocks");
    to->length = old->length;
    to->steps = old->steps;
    for (int k = 0; k < V1_BLOCKS; k++)
        memcpy(to->sum[k], old->sum[k], sizeof old->sum[k]);
}

static void convert_peak(const md_measurement *one, v1_peak old) {
    md_peak *to = member(one, "peak");
    TAKE(peak), TAKE(peak_row), TAKE(fractured);
}

static void convert_averages(md_measurement *one, const void *record) {
    convert_blocks(one, record);
}

static void convert_relaxation(md_measurement *one, const void *record) {
    const v1_relaxation *old = record;
    PUT(one, "relaxations", old->relaxations), PUT(one, "failures", old->failures);
    PUT(one, "iterations", old->iterations);
}

static void convert_loading(md_measurement *one, const void *record) {
    const v1_loading *old = record;
    convert_cell(member(one, "reference_cell"), old->reference_cell);
    PUT(one, "deformation", old->deformation), PUT(one, "pressure_integral", old->integral);
    convert_peak(one, old->peak), PUT(one, "failure_row", old->failure_row);
}

static void convert_indentation(md_measurement *one, const void *record) {
    const v1_indentation *old = record;
    PUT(one, "clamp_height", old->plane), PUT(one, "impulse", old->impulse);
    convert_peak(one, old->peak);
}

static void convert_hnemd(md_measurement *one, const void *record) {
    const v1_hnemd *old = record;
    PUT(one, "heat_current_integral", old->integral), convert_blocks(one, &old->blocks);
}

static void convert_green_kubo(md_measurement *one, const void *record) {
    const v1_green_kubo *old = record;
    PUT(one, "heat_current_integral", old->integral), PUT(one, "windows", old->windows);
    convert_blocks(one, &old->blocks);
}

static void convert_nemd(md_measurement *one, const void *record) {
    const v1_nemd old = *(const v1_nemd *)record;
    md_heat_flow *to = member(one, "heat_flow");
    TAKE(source), TAKE(sink), TAKE(axis), TAKE(sign), TAKE(middle), TAKE(low), TAKE(length);
    TAKE(free_length), TAKE(periodic), TAKE(paths);
    PUT(one, "heat_current_integral", old.integral), PUT(one, "heat", old.heat);
    convert_blocks(one, &old.blocks);
}

static void convert_spectrum(md_measurement *one, const void *record) {
    const v1_spectrum *old = record;
    PUT(one, "windows", old->windows), PUT(one, "temperature_sum", old->temperatures);
}

/* The file names no measurement, so each is known by the size of its state and the width of its
 * table. One that has neither remembers nothing, and is left out. */
static const struct {
    const md_measure_kind *kind;
    size_t bytes, columns;
    void (*convert)(md_measurement *one, const void *record);
} MEASUREMENTS[] = {
    {&md_measure_relaxation, sizeof(v1_relaxation), 0, convert_relaxation},
    {&md_measure_averages, sizeof(v1_blocks), 0, convert_averages},
    {&md_measure_loading, sizeof(v1_loading), 5, convert_loading},
    {&md_measure_indentation, sizeof(v1_indentation), 2, convert_indentation},
    {&md_measure_cutoff_warning, 0, 5, NULL},
    {&md_measure_hnemd, sizeof(v1_hnemd), 0, convert_hnemd},
    {&md_measure_green_kubo, sizeof(v1_green_kubo), 14, convert_green_kubo},
    {&md_measure_nemd, sizeof(v1_nemd), 3, convert_nemd},
    {&md_measure_spectrum, sizeof(v1_spectrum), 6, convert_spectrum},
};

static void read_measurement(reader *r, md_measurements *all) {
    int64_t every = read_int64(r, "every"), last_sample = read_int64(r, "last_sample");
    bool stop_early = read_byte(r, "enough");
    size_t bytes = 0, table_bytes = 0;
    void *record = read_block(r, "sums", &bytes);
    size_t columns = (size_t)read_int64(r, "table.width");
    double *table = read_block(r, "table", &table_bytes);
    md_measurement *one = NULL;
    for (int k = 0; k < MD_COUNT_OF(MEASUREMENTS) && r->status == MD_OK; k++) {
        const md_measure_kind *kind = MEASUREMENTS[k].kind;
        if (MEASUREMENTS[k].bytes != bytes || MEASUREMENTS[k].columns != columns)
            continue;
        require(r, !md_measurements_find(all, kind) && kind->columns == columns, "sums");
        if (r->status != MD_OK ||
            (r->status = md_measurements_add(all, kind, &one, r->error)) != MD_OK)
            break;
        md_transfer defaults = {.pass = MD_PASS_DEFAULTS, .atoms = &(int){0}};
        md_transfer_group group = md_transfer_root(&defaults);
        md_transfer_fields(&group, md_measurement_fields, one);
        md_transfer_fields(&group, kind->fields, one->state);
        if (record)
            MEASUREMENTS[k].convert(one, record);
        one->every = every, one->last_sample = last_sample, one->stop_early = stop_early;
        one->table.rows = columns > 0 ? table_bytes / sizeof(double) / columns : 0;
        one->table.value = table;
        table = NULL;
        break;
    }
    require(r, one || bytes == 0, "sums");
    free(record);
    free(table);
}

static void read_result(reader *r, md_results *results) {
    uint64_t form[4];
    read_record(r, "result.form", form, sizeof form);
    require(r, form[0] <= 2 && form[1] <= INT32_MAX && form[2] <= 1 << 28, "result.form");
    if (r->status != MD_OK)
        return;
    md_result result = {.rank = (int)form[0], .shape = {form[1], form[2]}, .headline = form[3]};
    result.stage = read_text(r, "result.stage");
    result.name = read_text(r, "result.name");
    result.unit = read_text(r, "result.unit");
    result.text = read_text(r, "result.text");
    size_t length = md_result_length(&result);
    result.values = read_array(r, "result.values", length, sizeof(double));
    require(r,
            result.stage && result.name && (result.text || result.unit) &&
                (result.values || length == 0),
            "results");
    if (r->status == MD_OK) {
        md_results_add(results, result);
        r->status = md_results_status(results, r->error);
    }
    const void *blocks[] = {result.stage, result.name, result.unit, result.text, result.values};
    for (int k = 0; k < MD_COUNT_OF(blocks); k++)
        free((void *)blocks[k]);
}

md_status md_format1_read(const char *path, uint64_t bytes, md_checkpoint *checkpoint,
                          md_error *error) {
    md_checkpoint *c = checkpoint;
    reader r = {fopen(path, "re"), path, bytes - sizeof(uint32_t), MD_OK, error};
    if (!r.file)
        return MD_REFUSE(error, "cannot read %s: %s", path, strerror(errno));
    read_label(&r, "md-run checkpoint");
    c->config = read_text(&r, "config");
    require(&r, c->config != NULL, "config");
    uint32_t inputs[2];
    read_record(&r, "inputs", inputs, sizeof inputs);
    c->inputs.structure = inputs[0], c->inputs.potential = inputs[1];
    c->free_group = V1_FREE_GROUP, c->constrained_group = V1_CONSTRAINED_GROUP;
    read_run(&r, &c->run);
    read_stage(&r, &c->stage);
    read_system(&r, &c->system);
    read_stage_setup(&r, &c->stage_setup, (size_t)c->system.count);
    read_state(&r, &c->state, (size_t)c->system.count);
    for (int32_t left = read_int32(&r, "measurements"); left > 0 && r.status == MD_OK; left--)
        read_measurement(&r, &c->measurements);
    for (int64_t left = read_int64(&r, "results"); left > 0 && r.status == MD_OK; left--)
        read_result(&r, &c->results);
    fclose(r.file);
    return r.status;
}
