#include "checkpoint/checkpoint.h"

#include "base/memory.h"
#include "checkpoint/file.h"

static bool all_below(const uint8_t *values, size_t count, int limit) {
    for (size_t k = 0; values && k < count; k++)
        if (values[k] >= limit)
            return false;
    return true;
}

static void *required_array(md_archive *a, const char *name, void *array, size_t bytes) {
    array = md_archive_array(a, name, array, bytes);
    md_archive_require(a, array != NULL, name);
    return array;
}

static void transfer_system(md_archive *a, md_system *system) {
    MD_ARCHIVE(a, "atoms", system->count);
    MD_ARCHIVE(a, "cell", system->cell);
    MD_ARCHIVE(a, "elements", system->elements);
    size_t count = (size_t)system->count, bytes = count * sizeof(double);
    for (int c = 0; c < 3; c++) {
        system->position[c] = required_array(a, "position", system->position[c], bytes);
        system->velocity[c] = required_array(a, "velocity", system->velocity[c], bytes);
    }
    system->mass = required_array(a, "mass", system->mass, bytes);
    system->species = required_array(a, "species", system->species, count);
    system->groups = required_array(a, "groups", system->groups, count * sizeof *system->groups);
    md_archive_require(
        a, a->status != MD_OK || all_below(system->species, count, system->elements.count),
        "species");
}

/* Without the tap's arrays. */
static void transfer_protocol(md_archive *a, const char *name, md_protocol *protocol) {
    md_tap tap = protocol->tap;
    protocol->tap.slot = NULL;
    protocol->tap.value = NULL;
    MD_ARCHIVE(a, name, *protocol);
    protocol->tap.slot = tap.slot;
    protocol->tap.value = tap.value;
}

static void transfer_plan(md_archive *a, md_plan *plan, size_t atoms) {
    md_tap *tap = &plan->protocol.tap;
    transfer_protocol(a, "plan.protocol", &plan->protocol);
    MD_ARCHIVE(a, "plan.span", plan->span);
    MD_ARCHIVE(a, "plan.first_measure", plan->first_measure);
    MD_ARCHIVE(a, "plan.freedoms", plan->freedoms);
    MD_ARCHIVE(a, "plan.spins", plan->spins);
    plan->roles = md_archive_array(a, "plan.roles", plan->roles, atoms);
    md_archive_require(a, a->status != MD_OK || all_below(plan->roles, atoms, MD_ROLES), "roles");
    if (tap->count == 0)
        return;
    tap->slot = required_array(a, "tap.slots", tap->slot, atoms * sizeof *tap->slot);
    tap->value = required_array(a, "tap", tap->value, md_tap_length(tap) * sizeof *tap->value);
}

static void transfer_state(md_archive *a, md_backend_state *state, size_t atoms) {
    static const char *const PARTS[] = {"state.position", "state.velocity", "state.acceleration",
                                        "state.residue"};
    MD_ARCHIVE(a, "state.step", state->step);
    transfer_protocol(a, "state.protocol", &state->protocol);
    MD_ARCHIVE(a, "state.first_cell", state->first_cell);
    MD_ARCHIVE(a, "state.totals", state->totals);
    MD_ARCHIVE(a, "state.control", state->control);
    MD_ARCHIVE(a, "state.in_first_cell", state->in_first_cell);
    for (int p = 0; p < MD_PARTS; p++)
        state->part[p] = (p == MD_PART_RESIDUE ? md_archive_array : required_array)(
            a, PARTS[p], state->part[p], 3 * atoms * sizeof(double));
}

static void transfer_measurements(md_archive *a, md_checkpoint *c) {
    int count = c->measurements.count;
    MD_ARCHIVE(a, "measurements", count);
    md_archive_require(a, count >= 0 && count <= MD_MAX_MEASUREMENTS, "measurements");
    for (int k = 0; k < count && a->status == MD_OK; k++) {
        md_measurement *one = &c->measurements.item[k];
        c->measurements.count = count;
        MD_ARCHIVE(a, "every", one->every);
        MD_ARCHIVE(a, "last_sample", one->last_sample);
        MD_ARCHIVE(a, "enough", one->enough);
        one->state = md_archive_block(a, "sums", one->state, &c->state_bytes[k]);
        md_archive_table(a, &one->table);
    }
}

static md_status transfer(md_archive *a, md_checkpoint *c, md_error *error) {
    c->config = md_archive_text(a, "config", c->config);
    md_archive_require(a, c->config != NULL, "config");
    MD_ARCHIVE(a, "inputs", c->inputs);
    MD_ARCHIVE(a, "run", c->run);
    MD_ARCHIVE(a, "stage", c->stage);
    transfer_system(a, &c->system);
    transfer_plan(a, &c->plan, (size_t)c->system.count);
    transfer_state(a, &c->state, (size_t)c->system.count);
    transfer_measurements(a, c);
    md_archive_results(a, &c->results);
    return md_archive_close(a, error);
}

md_status md_checkpoint_write(const char *path, md_checkpoint *checkpoint, md_error *error) {
    for (int k = 0; k < checkpoint->measurements.count; k++)
        checkpoint->state_bytes[k] = checkpoint->measurements.item[k].kind->state_bytes;
    md_archive archive;
    md_archive_create(&archive, path);
    return transfer(&archive, checkpoint, error);
}

md_status md_checkpoint_read(const char *path, md_checkpoint *checkpoint, md_error *error) {
    *checkpoint = (md_checkpoint){0};
    md_archive archive;
    md_archive_open(&archive, path);
    return transfer(&archive, checkpoint, error);
}

void md_checkpoint_destroy(md_checkpoint *checkpoint) {
    free(checkpoint->config);
    md_system_destroy(&checkpoint->system);
    md_plan_destroy(&checkpoint->plan);
    md_backend_state_destroy(&checkpoint->state);
    md_measurements_destroy(&checkpoint->measurements);
    md_results_destroy(&checkpoint->results);
    *checkpoint = (md_checkpoint){0};
}
