/* Conductance between two baths: their power, over the cross-section and their measured difference.
 */
#include "measure/heat.h"
#include "measure/heat_flow.h"

enum { SOURCE_POWER, SINK_POWER, POWER, CURRENT_POWER, DIFFERENCE };

/* A row of the table is a slice across the channel. Its sums are weighted by steps. */
enum { POSITION, TEMPERATURES, MEMBERS, COLUMNS };

typedef struct {
    md_channel channel;
    double integral[6], heat[2]; /* the ledger's, at the last sample */
    md_blocks blocks;
} tally;

static bool applies(const md_stage *stage) {
    return stage->measure.bins != MD_UNSET;
}

static md_status check(const md_scene *scene, md_error *error) {
    const md_protocol *p = scene->protocol;
    if (p->bath_count != 2 || p->bath[0].temperature[0] == p->bath[1].temperature[0])
        return MD_REFUSE(error, "nemd needs just two groups with baths, at different temperatures");
    if (md_channel_find(scene, p).free_length == 0)
        return MD_REFUSE(error, "nemd needs free atoms between the baths");
    return md_heat_check(scene, error);
}

static md_status equip(const md_scene *scene, md_protocol *protocol, md_error *error) {
    (void)error;
    md_heat_equip(scene, protocol, 1U << MD_ROLE_FREE);
    return MD_OK;
}

static md_status begin(md_measurement *self, const md_scene *scene, md_error *error) {
    tally *t = self->state;
    int64_t bins = scene->stage->measure.bins;
    t->channel = md_channel_find(scene, scene->protocol);
    t->blocks.length = self->every = md_blocks_interval(0);
    self->table.width = COLUMNS;
    for (int64_t b = 0; b < bins; b++) {
        double position = t->channel.low + ((double)b + 0.5) * t->channel.length / (double)bins;
        MD_TRY(md_table_add(&self->table, (double[COLUMNS]){position}, error));
    }
    return MD_OK;
}

/* Adds to the profile, and returns the source's temperature less the sink's. */
static double take_temperatures(md_table *profile, const md_channel *channel, const md_scene *scene,
                                double weight) {
    const md_system *system = scene->system;
    double sum[MD_ROLES] = {0}, members[MD_ROLES] = {0}, bins = (double)profile->rows;
    for (int i = 0; i < system->count; i++) {
        if (scene->roles[i] == MD_ROLE_HELD)
            continue;
        double v[3], share = (system->position[channel->axis][i] - channel->low) / channel->length;
        md_gather(system->velocity, i, v);
        double temperature =
            system->mass[i] * md_dot(v, v) * (1 / (3 * MD_BOLTZMANN * MD_ACCELERATION_UNIT));
        share -= channel->periodic ? floor(share) : 0;
        double *slice = md_table_row(profile, (size_t)fmax(0, fmin(share * bins, bins - 1)));
        slice[TEMPERATURES] += weight * temperature;
        slice[MEMBERS] += weight;
        sum[scene->roles[i]] += temperature;
        members[scene->roles[i]]++;
    }
    return sum[channel->source] / members[channel->source] -
           sum[channel->sink] / members[channel->sink];
}

/* In eV / (fs angstrom^2 K). */
static md_estimate conductance_of(const tally *t, const md_scene *scene) {
    md_estimate power = md_blocks_estimate(&t->blocks, POWER);
    md_estimate difference = md_blocks_estimate(&t->blocks, DIFFERENCE);
    double area =
        t->channel.paths * md_scene_volume(scene, &scene->backend->cell) / t->channel.length;
    power.error = hypot(power.error, power.mean * difference.error / difference.mean);
    power.sound &= difference.sound;
    return md_estimate_scale(power, 1 / (area * difference.mean));
}

static md_status sample(md_measurement *self, const md_scene *scene, md_error *error) {
    tally *t = self->state;
    const md_channel *channel = &t->channel;
    const double *heat = scene->backend->control.ledger.heat;
    int64_t steps = scene->elapsed - self->last_sample;
    double time = (double)steps * scene->stage->timestep;
    MD_TRY(md_backend_fetch_system(scene->backend, scene->system, error));
    md_current current = md_heat_current(self, scene, t->integral);
    double values[MD_BLOCKS_CHANNELS] = {
        [SOURCE_POWER] = (heat[channel->source] - t->heat[channel->source]) / time,
        [SINK_POWER] = (t->heat[channel->sink] - heat[channel->sink]) / time,
        [CURRENT_POWER] = channel->paths == 1
                              ? channel->sign * current.all[channel->axis] / channel->free_length
                              : NAN,
        [DIFFERENCE] = take_temperatures(&self->table, channel, scene, (double)steps),
    };
    values[POWER] = (values[SOURCE_POWER] + values[SINK_POWER]) / 2;
    t->heat[0] = heat[0];
    t->heat[1] = heat[1];
    md_blocks_add(&t->blocks, values, steps);
    self->every = md_blocks_interval(scene->elapsed);
    self->enough = md_heat_is_time_to_judge(scene, self) &&
                   md_heat_meets_target(scene, conductance_of(t, scene));
    return MD_OK;
}

static md_status finish(md_measurement *self, const md_scene *scene, md_error *error) {
    (void)error;
    static const char *const NAMES[] = {[SOURCE_POWER] = "source_power",
                                        [SINK_POWER] = "sink_power",
                                        [CURRENT_POWER] = "current_power",
                                        [DIFFERENCE] = "temperature_difference"};
    const tally *t = self->state;
    md_results *results = scene->results;
    md_estimate conductance = conductance_of(t, scene);
    md_estimate shown = md_estimate_scale(conductance, MD_GW_PER_M2_PER_EV_PER_ANGSTROM2_FS);
    md_results_add_estimate(results, "conductance", MD_CONDUCTANCE_UNIT, shown.mean, shown.error);
    double length = t->channel.free_length / t->channel.paths;
    md_heat_add_kappa(scene,
                      md_estimate_scale(conductance, length * MD_W_PER_M_PER_EV_PER_ANGSTROM_FS));
    md_results_add_number(results, "length", "Angstrom", length);
    for (int c = 0; c <= DIFFERENCE; c++) {
        md_estimate estimate = md_blocks_estimate(&t->blocks, c);
        if (NAMES[c])
            md_results_add_estimate(results, NAMES[c], c == DIFFERENCE ? "K" : "eV/fs",
                                    estimate.mean, estimate.error);
    }
    md_heat_add_times(scene, &t->blocks);
    md_heat_add_running(scene, "source_energy", "eV", &t->blocks, SOURCE_POWER,
                        scene->stage->timestep, false);
    md_heat_add_running(scene, "sink_energy", "eV", &t->blocks, SINK_POWER, scene->stage->timestep,
                        false);
    for (size_t b = 0; b < self->table.rows; b++)
        md_table_row(&self->table, b)[TEMPERATURES] /= md_table_row(&self->table, b)[MEMBERS];
    md_results_add_column(results, "profile_position", "Angstrom", &self->table, POSITION, 1);
    md_results_add_column(results, "profile_temperature", "K", &self->table, TEMPERATURES, 1);
    return MD_OK;
}

const md_measure_kind md_measure_nemd = {.applies = applies,
                                         .check = check,
                                         .equip = equip,
                                         .state_bytes = sizeof(tally),
                                         .begin = begin,
                                         .sample = sample,
                                         .finish = finish};
