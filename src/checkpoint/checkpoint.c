#include "checkpoint/checkpoint.h"

#include "base/memory.h"
#include "checkpoint/file.h"

static bool all_below(const uint8_t *values, size_t count, int limit) {
    for (size_t k = 0; values && k < count; k++)
        if (values[k] >= limit)
            return false;
    return true;
}

static void *required_array(md_checkpoint_file *a, const char *name, void *array, size_t bytes) {
    array = md_checkpoint_file_array(a, name, array, bytes);
    md_checkpoint_file_require(a, array != NULL, name);
    return array;
}

static void transfer_system(md_checkpoint_file *a, md_system *system) {
    MD_CHECKPOINT_FILE(a, "atoms", system->count);
    MD_CHECKPOINT_FILE(a, "cell", system->cell);
    MD_CHECKPOINT_FILE(a, "elements", system->elements);
    size_t count = (size_t)system->count, bytes = count * sizeof(double);
    for (int c = 0; c < 3; c++) {
        system->position[c] = required_array(a, "position", system->position[c], bytes);
        system->velocity[c] = required_array(a, "velocity", system->velocity[c], bytes);
    }
    system->mass = required_array(a, "mass", system->mass, bytes);
    system->species = required_array(a, "species", system->species, count);
    system->groups = required_array(a, "groups", system->groups, count * sizeof *system->groups);
    md_checkpoint_file_require(
        a, a->status != MD_OK || all_below(system->species, count, system->elements.count),
        "species");
}

/* Without the tap's arrays. */
static void transfer_integrator(md_checkpoint_file *a, const char *name,
                                md_integrator *integrator) {
    md_samples samples = integrator->samples;
    integrator->samples.slot = NULL;
    integrator->samples.value = NULL;
    MD_CHECKPOINT_FILE(a, name, *integrator);
    integrator->samples.slot = samples.slot;
    integrator->samples.value = samples.value;
}

static void transfer_stage_setup(md_checkpoint_file *a, md_stage_setup *stage_setup, size_t atoms) {
    md_samples *samples = &stage_setup->integrator.samples;
    transfer_integrator(a, "plan.protocol", &stage_setup->integrator);
    MD_CHECKPOINT_FILE(a, "plan.span", stage_setup->periodicity);
    MD_CHECKPOINT_FILE(a, "plan.first_measure", stage_setup->first_size);
    MD_CHECKPOINT_FILE(a, "plan.freedoms", stage_setup->dof);
    MD_CHECKPOINT_FILE(a, "plan.spins", stage_setup->removed_rotations);
    stage_setup->integration_groups =
        md_checkpoint_file_array(a, "plan.roles", stage_setup->integration_groups, atoms);
    md_checkpoint_file_require(a,
                               a->status != MD_OK || all_below(stage_setup->integration_groups,
                                                               atoms, MD_INTEGRATION_GROUPS),
                               "roles");
    if (samples->count == 0)
        return;
    samples->slot = required_array(a, "tap.slots", samples->slot, atoms * sizeof *samples->slot);
    samples->value = required_array(a, "tap", samples->value,
                                    md_samples_length(samples) * sizeof *samples->value);
}

static void transfer_state(md_checkpoint_file *a, md_backend_state *state, size_t atoms) {
    static const char *const ARRAYS[] = {"state.position", "state.velocity", "state.acceleration",
                                         "state.residue"};
    MD_CHECKPOINT_FILE(a, "state.step", state->step);
    transfer_integrator(a, "state.protocol", &state->integrator);
    MD_CHECKPOINT_FILE(a, "state.first_cell", state->reference_cell);
    MD_CHECKPOINT_FILE(a, "state.totals", state->totals);
    MD_CHECKPOINT_FILE(a, "state.control", state->integrator_state);
    MD_CHECKPOINT_FILE(a, "state.in_first_cell", state->in_reference_cell);
    for (int p = 0; p < MD_STATE_ARRAYS; p++)
        state->array[p] = (p == MD_STATE_LOW_BITS ? md_checkpoint_file_array : required_array)(
            a, ARRAYS[p], state->array[p], 3 * atoms * sizeof(double));
}

static void transfer_measurements(md_checkpoint_file *a, md_checkpoint *c) {
    int count = c->measurements.count;
    MD_CHECKPOINT_FILE(a, "measurements", count);
    md_checkpoint_file_require(a, count >= 0 && count <= MD_MAX_MEASUREMENTS, "measurements");
    for (int k = 0; k < count && a->status == MD_OK; k++) {
        md_measurement *one = &c->measurements.item[k];
        c->measurements.count = count;
        MD_CHECKPOINT_FILE(a, "every", one->every);
        MD_CHECKPOINT_FILE(a, "last_sample", one->last_sample);
        MD_CHECKPOINT_FILE(a, "enough", one->stop_early);
        one->state = md_checkpoint_file_block(a, "sums", one->state, &c->state_bytes[k]);
        md_checkpoint_file_table(a, &one->table);
    }
}

static md_status transfer(md_checkpoint_file *a, md_checkpoint *c, md_error *error) {
    c->config = md_checkpoint_file_text(a, "config", c->config);
    md_checkpoint_file_require(a, c->config != NULL, "config");
    MD_CHECKPOINT_FILE(a, "inputs", c->inputs);
    MD_CHECKPOINT_FILE(a, "run", c->run);
    MD_CHECKPOINT_FILE(a, "stage", c->stage);
    transfer_system(a, &c->system);
    transfer_stage_setup(a, &c->stage_setup, (size_t)c->system.count);
    transfer_state(a, &c->state, (size_t)c->system.count);
    transfer_measurements(a, c);
    md_checkpoint_file_results(a, &c->results);
    return md_checkpoint_file_close(a, error);
}

md_status md_checkpoint_write(const char *path, md_checkpoint *checkpoint, md_error *error) {
    for (int k = 0; k < checkpoint->measurements.count; k++)
        checkpoint->state_bytes[k] = checkpoint->measurements.item[k].kind->state_bytes;
    md_checkpoint_file file;
    md_checkpoint_file_create(&file, path);
    return transfer(&file, checkpoint, error);
}

md_status md_checkpoint_read(const char *path, md_checkpoint *checkpoint, md_error *error) {
    *checkpoint = (md_checkpoint){0};
    md_checkpoint_file file;
    md_checkpoint_file_open(&file, path);
    return transfer(&file, checkpoint, error);
}

void md_checkpoint_destroy(md_checkpoint *checkpoint) {
    free(checkpoint->config);
    md_system_destroy(&checkpoint->system);
    md_stage_setup_destroy(&checkpoint->stage_setup);
    md_backend_state_destroy(&checkpoint->state);
    md_measurements_destroy(&checkpoint->measurements);
    md_results_destroy(&checkpoint->results);
    *checkpoint = (md_checkpoint){0};
}
