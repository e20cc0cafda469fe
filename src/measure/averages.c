/* The means over a stage at a set temperature. */
#include "measure/blocks.h"
#include "measure/geometry.h"

enum { TEMPERATURE, ENERGY, AREA, LATTICE_CONSTANT, LENGTH, STRESS = LENGTH + 3 };

static bool applies(const md_stage *stage) {
    return !isnan(stage->bath.temperature) && !md_stage_load(stage) && !md_stage_indents(stage);
}

static md_status begin(md_measurement *self, const md_scene *scene, md_error *error) {
    (void)scene, (void)error;
    ((md_blocks *)self->state)->length = self->every = md_blocks_interval(0);
    return MD_OK;
}

static md_status sample(md_measurement *self, const md_scene *scene, md_error *error) {
    (void)error;
    const md_cell *cell = &scene->backend->cell;
    double values[MD_BLOCKS_CHANNELS] = {
        [TEMPERATURE] = scene->now->temperature,
        [ENERGY] = scene->now->potential_energy / scene->atoms,
        [AREA] = md_scene_area(scene, cell) / scene->atoms,
        [LATTICE_CONSTANT] = md_scene_lattice_constant(scene, cell),
    };
    for (int k = 0; k < 3; k++) {
        values[LENGTH + k] = scene->span->cell.periodic[k] ? md_norm(cell->vector[k]) : NAN;
        values[STRESS + k] = scene->span->inside[k] ? scene->now->stress[k][k] : NAN;
    }
    md_blocks_add(self->state, values, scene->elapsed - self->last_sample);
    self->every = md_blocks_interval(scene->elapsed);
    return MD_OK;
}

static md_status finish(md_measurement *self, const md_scene *scene, md_error *error) {
    (void)error;
    static const struct {
        const char *name, *unit;
        bool of_the_cell;
    } CHANNELS[] = {
        {"temperature", "K", false},      {"potential_energy", "eV/atom", false},
        {"area", "Angstrom2/atom", true}, {"lattice_constant", "Angstrom", true},
        {"length_a", "Angstrom", true},   {"length_b", "Angstrom", true},
        {"length_c", "Angstrom", true},   {"stress_xx", "GPa", false},
        {"stress_yy", "GPa", false},      {"stress_zz", "GPa", false},
    };
    for (int c = 0; c < STRESS + 3; c++) {
        md_estimate estimate = md_blocks_estimate(self->state, c);
        if (md_stage_frees_cell(scene->stage) || !CHANNELS[c].of_the_cell)
            md_results_add_estimate(scene->results, CHANNELS[c].name, CHANNELS[c].unit,
                                    estimate.mean, estimate.error);
    }
    return MD_OK;
}

const md_measure_kind md_measure_averages = {.applies = applies,
                                             .state_bytes = sizeof(md_blocks),
                                             .begin = begin,
                                             .sample = sample,
                                             .finish = finish};
