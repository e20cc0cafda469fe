#include "measure/heat.h"

#include <string.h>

static const int64_t JUDGE_EVERY = 20000;

md_status md_heat_check(const md_scene *scene, md_error *error) {
    if (isnan(scene->volume_per_measure))
        return MD_REFUSE(error, "a conductivity needs structure.volume, with fewer than two "
                                "periodic axes");
    return MD_OK;
}

bool md_heat_has_plane(const md_scene *scene) {
    return scene->span->count == 2 || !scene->span->inside[2];
}

void md_heat_equip(const md_scene *scene, md_protocol *protocol, unsigned roles) {
    const md_span *span = scene->span;
    int outside = !span->inside[2] ? 2 : !span->inside[1] ? 1 : 0;
    protocol->current_roles = roles;
    memcpy(protocol->normal, span->axis[outside], sizeof protocol->normal);
}

md_current md_heat_current(const md_measurement *self, const md_scene *scene, double integral[6]) {
    const double *now = scene->backend->control.ledger.current;
    double time = (double)(scene->elapsed - self->last_sample) * scene->stage->timestep;
    md_current mean;
    for (int c = 0; c < 3; c++) {
        mean.all[c] = (now[c] - integral[c]) / time;
        mean.outward[c] = (now[3 + c] - integral[3 + c]) / time;
    }
    memcpy(integral, now, 6 * sizeof *now);
    return mean;
}

bool md_heat_is_time_to_judge(const md_scene *scene, const md_measurement *self) {
    return !isnan(scene->stage->measure.target_error) &&
           scene->elapsed / JUDGE_EVERY > self->last_sample / JUDGE_EVERY;
}

/* Each replica does its own share, so that none waits for another's result. */
bool md_heat_meets_target(const md_scene *scene, md_estimate estimate) {
    double target = scene->stage->measure.target_error * sqrt(scene->settings->siblings);
    return estimate.sound && estimate.error <= target * fabs(estimate.mean);
}

void md_heat_add_kappa(const md_scene *scene, md_estimate kappa) {
    const md_stage *stage = scene->stage;
    md_results_add_estimate(scene->results, "kappa", MD_KAPPA_UNIT, kappa.mean,
                            isnan(kappa.error) ? INFINITY : kappa.error);
    if (md_cell_periodic_count(&scene->backend->cell) >= 2)
        md_results_add_number(scene->results, "thickness", "Angstrom", md_scene_thickness(scene));
    else
        md_results_add_number(scene->results, "volume", "Angstrom3",
                              md_scene_volume(scene, &scene->backend->cell));
    if (!kappa.sound && scene->settings->siblings < MD_ENOUGH_REPLICAS)
        md_warn(scene->options,
                "stage \"%s\" is too short beside its correlation time for a sound error, so "
                "kappa_error may be too small. Run longer, or with %d replicas or more",
                stage->name, MD_ENOUGH_REPLICAS);
    else if (!isnan(stage->measure.target_error) && !md_heat_meets_target(scene, kappa))
        md_warn(scene->options, "stage \"%s\" ran out of steps before it reached its target_error",
                stage->name);
}

void md_heat_add_running(const md_scene *scene, const char *name, const char *unit,
                         const md_blocks *blocks, int channel, double factor, bool mean) {
    double series[MD_BLOCKS_KEPT], sum = 0;
    size_t count = 0;
    for (int64_t end = 0; end < blocks->steps; count++) {
        end = end + blocks->length < blocks->steps ? end + blocks->length : blocks->steps;
        sum += channel < 0 ? 0 : blocks->sum[count][channel];
        series[count] = factor * (channel < 0 ? (double)end : mean ? sum / (double)end : sum);
    }
    md_results_add(
        scene->results,
        (md_result){.name = name, .unit = unit, .rank = 1, .shape = {count}, .values = series});
}

void md_heat_add_times(const md_scene *scene, const md_blocks *blocks) {
    md_heat_add_running(scene, "time", "fs", blocks, -1, scene->stage->timestep, false);
}
