/* Conductivity by homogeneous nonequilibrium dynamics: Fan, Dong, Harju and Ala-Nissila, Phys. Rev.
 * B 99, 064308 (2019). A weak drive Fe pushes the heat along, and kappa = <J> / (T V Fe). */
#include "measure/heat.h"

#include <string.h>

enum { ALL, IN_PLANE, OUT_OF_PLANE, TEMPERATURE, VOLUME };

/* J over the heat 3 N kT is the speed at which that drifts. Linear response needs it far under the
 * speed of sound, and this is a hundredth of graphene's. In angstrom/fs. */
static const double FASTEST_DRIFT = 2e-3;

typedef struct {
    double integral[6];
    md_blocks blocks; /* of the current along the drive */
} accumulators;

static const md_stored_field FIELDS[] = {
    {"heat_current_integral", MD_VECTOR(accumulators, integral)},
    {"blocks", MD_STRUCT(accumulators, blocks, md_blocks_fields)},
    {0},
};

static bool applies(const md_stage *stage) {
    return !isnan(stage->measure.drive[0]);
}

static md_status check(const md_measure_context *context, md_error *error) {
    const double *drive = context->stage->measure.drive;
    if (md_norm(drive) == 0)
        return MD_REFUSE(error, "hnemd.drive must not be zero");
    for (int k = 0; k < 3; k++)
        if (!context->periodicity->inside[k] &&
            fabs(md_dot(drive, context->periodicity->axis[k])) > 1e-3 * md_norm(drive))
            return MD_REFUSE(error, "hnemd.drive has a part along %c, which is an open axis",
                             "xyz"[k]);
    if (context->stage->bath.thermostat == MD_LANGEVIN)
        md_warn(context->options,
                "stage \"%s\": Langevin friction scatters phonons, and will lower the conductivity",
                context->stage->name);
    return md_heat_check(context, error);
}

static md_status request_sums(const md_measure_context *context, md_integrator *integrator,
                              md_error *error) {
    (void)error;
    int driven = 0;
    for (int i = 0; i < context->atoms; i++)
        driven += context->integration_groups[i] != MD_GROUP_CONSTRAINED;
    md_heat_request_sums(context, integrator, ~(1U << MD_GROUP_CONSTRAINED));
    memcpy(integrator->drive, context->stage->measure.drive, sizeof integrator->drive);
    integrator->drive_share = 1.0 / driven;
    return MD_OK;
}

static md_status begin(md_measurement *self, const md_measure_context *context, md_error *error) {
    (void)context, (void)error;
    ((accumulators *)self->state)->blocks.length = self->every = md_blocks_interval(0);
    return MD_OK;
}

static md_status sample(md_measurement *self, const md_measure_context *context, md_error *error) {
    (void)error;
    accumulators *t = self->state;
    const double *drive = context->stage->measure.drive;
    md_current current = md_heat_current(self, context, t->integral);
    double values[MD_BLOCKS_SERIES] = {
        [ALL] = md_dot(current.all, drive) / md_norm(drive),
        [OUT_OF_PLANE] = md_dot(current.out_of_plane, drive) / md_norm(drive),
        [TEMPERATURE] = context->now->temperature,
        [VOLUME] = md_context_volume(context, &context->backend->cell),
    };
    values[IN_PLANE] = values[ALL] - values[OUT_OF_PLANE];
    md_blocks_add(&t->blocks, values, context->elapsed - self->last_sample);
    self->every = md_blocks_interval(context->elapsed);
    self->stop_early = md_heat_check_is_due(context, self) &&
                       md_heat_meets_target(context, md_blocks_estimate(&t->blocks, ALL));
    return MD_OK;
}

static md_status finish(md_measurement *self, const md_measure_context *context, md_error *error) {
    (void)error;
    const md_blocks *blocks = &((accumulators *)self->state)->blocks;
    double temperature = md_blocks_estimate(blocks, TEMPERATURE).mean;
    if (!md_heat_is_warm(context, "conductivity", temperature))
        return MD_OK;
    double factor =
        MD_W_PER_M_PER_EV_PER_ANGSTROM_FS / (temperature * md_blocks_estimate(blocks, VOLUME).mean *
                                             md_norm(context->stage->measure.drive));
    md_estimate current = md_blocks_estimate(blocks, ALL);
    md_heat_add_kappa(context, md_estimate_scale(current, factor));
    md_heat_add_times(context, blocks);
    md_heat_add_running(context, "running_kappa", MD_KAPPA_UNIT, blocks, ALL, factor, true);
    for (int part = IN_PLANE; part <= OUT_OF_PLANE && md_heat_has_plane(context); part++) {
        const char *running =
            part == IN_PLANE ? "running_kappa_in_plane" : "running_kappa_out_of_plane";
        md_estimate kappa = md_estimate_scale(md_blocks_estimate(blocks, part), factor);
        md_results_add_estimate(context->results, running + strlen("running_"), MD_KAPPA_UNIT,
                                kappa.mean, kappa.error);
        md_heat_add_running(context, running, MD_KAPPA_UNIT, blocks, part, factor, true);
    }

    double heat = 3 * context->atoms * MD_BOLTZMANN * temperature;
    if (current.mean - 2 * current.error > FASTEST_DRIFT * heat)
        md_warn(
            context->options,
            "stage \"%s\": the drive looks too strong for linear response, since heat drifts at "
            "%.0f m/s. Keep that under %.0f, and check that half the drive gives the same kappa",
            context->stage->name, current.mean / heat * MD_M_PER_S_PER_ANGSTROM_PER_FS,
            FASTEST_DRIFT * MD_M_PER_S_PER_ANGSTROM_PER_FS);
    return MD_OK;
}

static bool is_valid(const md_measurement *self, const md_measure_context *context) {
    (void)context;
    return md_blocks_are_valid(&((const accumulators *)self->state)->blocks);
}

const md_measure_kind md_measure_hnemd = {
    .name = "hnemd",
    .applies = applies,
    .check = check,
    .request_sums = request_sums,
    .state_bytes = sizeof(accumulators),
    .fields = FIELDS,
    .is_valid = is_valid,
    .begin = begin,
    .sample = sample,
    .finish = finish,
};
