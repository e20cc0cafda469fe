/* The means over a stage at a set temperature. */
#include "measure/blocks.h"
#include "measure/geometry.h"

enum { TEMPERATURE, ENERGY, AREA, LATTICE_CONSTANT, LENGTH, STRESS = LENGTH + 3 };

typedef struct {
    md_blocks blocks;
} accumulators;

static const md_stored_field FIELDS[] = {
    {"blocks", MD_STRUCT(accumulators, blocks, md_blocks_fields)},
    {0},
};

static bool applies(const md_stage *stage) {
    return !isnan(stage->bath.temperature) && !md_stage_load(stage) && !md_stage_indents(stage);
}

static md_status begin(md_measurement *self, const md_measure_context *context, md_error *error) {
    (void)context, (void)error;
    ((accumulators *)self->state)->blocks.length = self->every = md_blocks_interval(0);
    return MD_OK;
}

static md_status sample(md_measurement *self, const md_measure_context *context, md_error *error) {
    (void)error;
    const md_cell *cell = &context->backend->cell;
    double values[MD_BLOCKS_SERIES] = {
        [TEMPERATURE] = context->now->temperature,
        [ENERGY] = context->now->potential_energy / context->atoms,
        [AREA] = md_context_area(context, cell) / context->atoms,
        [LATTICE_CONSTANT] = md_context_lattice_constant(context, cell),
    };
    for (int k = 0; k < 3; k++) {
        values[LENGTH + k] =
            context->periodicity->cell.periodic[k] ? md_norm(cell->vector[k]) : NAN;
        values[STRESS + k] = context->periodicity->inside[k] ? context->now->stress[k][k] : NAN;
    }
    md_blocks_add(&((accumulators *)self->state)->blocks, values,
                  context->elapsed - self->last_sample);
    self->every = md_blocks_interval(context->elapsed);
    return MD_OK;
}

static md_status finish(md_measurement *self, const md_measure_context *context, md_error *error) {
    (void)error;
    static const struct {
        const char *name, *unit;
        bool of_the_cell;
    } SERIES[] = {
        {"temperature", "K", false},      {"potential_energy", "eV/atom", false},
        {"area", "Angstrom2/atom", true}, {"lattice_constant", "Angstrom", true},
        {"length_a", "Angstrom", true},   {"length_b", "Angstrom", true},
        {"length_c", "Angstrom", true},   {"stress_xx", "GPa", false},
        {"stress_yy", "GPa", false},      {"stress_zz", "GPa", false},
    };
    for (int c = 0; c < STRESS + 3; c++) {
        md_estimate estimate = md_blocks_estimate(&((accumulators *)self->state)->blocks, c);
        if (md_stage_frees_cell(context->stage) || !SERIES[c].of_the_cell)
            md_results_add_estimate(context->results, SERIES[c].name, SERIES[c].unit, estimate.mean,
                                    estimate.error);
    }
    return MD_OK;
}

static bool is_valid(const md_measurement *self, const md_measure_context *context) {
    (void)context;
    return md_blocks_are_valid(&((const accumulators *)self->state)->blocks);
}

const md_measure_kind md_measure_averages = {
    .name = "averages",
    .applies = applies,
    .state_bytes = sizeof(accumulators),
    .fields = FIELDS,
    .is_valid = is_valid,
    .begin = begin,
    .sample = sample,
    .finish = finish,
};
