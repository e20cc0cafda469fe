#include "stage/keys.h"

#include "base/memory.h"
#include "integrate/integrator.h"

#include <string.h>

/* In timesteps. Any shorter, and a bath or piston acts as fast as the bonds vibrate. */
static const double SHORTEST_COUPLING = 10, SHORTEST_BAROSTAT = 100;

enum {
    NVE = 1 << MD_ENSEMBLE_NVE,
    NVT = 1 << MD_ENSEMBLE_NVT,
    NPT = 1 << MD_ENSEMBLE_NPT,
    MINIMIZE = 1 << MD_ENSEMBLE_MINIMIZE,
    MOVING = NVE | NVT | NPT,
};

/* Keys that only some ensembles take. */
typedef struct {
    const char *key;
    int ensembles;
} use;

static const use STAGE_USES[] = {
    {"temperature", NVT | NPT},
    {"final_temperature", NVT | NPT},
    {"thermostat", NVT | NPT},
    {"coupling_time", NVT | NPT},
    {"barostat_time", NPT},
    {"stress", NPT | MINIMIZE},
    {"cell", MINIMIZE},
    {"tolerance", MINIMIZE},
    {"tension.rate", MOVING},
    {"tension.strain", MINIMIZE},
    {"tension.increments", MINIMIZE},
    {"shear.rate", MOVING},
    {"shear.strain", MINIMIZE},
    {"shear.increments", MINIMIZE},
    {"indent", NVE | NVT},
    {"measure.hnemd", NVT | NPT},
    {"measure.green_kubo", MOVING},
    {"measure.nemd", NVE},
    {"measure.spectrum", MOVING},
    {0},
};

static const use RULE_USES[] = {
    {"move", MOVING}, {"velocity", MOVING}, {"temperature", MOVING}, {0}};

static md_status check_uses(const md_scope *scope, const use *uses, int ensemble, md_error *error) {
    for (; uses->key; uses++)
        if (!(uses->ensembles & 1 << ensemble) && md_scope_has(scope, uses->key))
            return md_scope_refuse(scope, uses->key, error, "does not apply to the ensemble \"%s\"",
                                   md_ensemble_names[ensemble]);
    return MD_OK;
}

static md_status check_time(const md_scope *scope, const char *key, double time, double timestep,
                            double fewest, md_error *error) {
    if (time >= fewest * timestep)
        return MD_OK;
    return md_scope_refuse(scope, key, error,
                           "%g fs is too short for a timestep of %g fs: it must be at least %g "
                           "timesteps",
                           time, timestep, fewest);
}

static md_status resolve_bath(const md_scope *scope, md_bath_settings *bath, double timestep,
                              md_error *error) {
    MD_TRY(md_scope_need(scope, "temperature", "a thermostat", error));
    MD_DEFAULT(bath->thermostat, MD_NOSE_HOOVER);
    MD_DEFAULT(bath->coupling_time, 100);
    if (bath->thermostat == MD_NOSE_HOOVER && fmin(bath->temperature, bath->final_temperature) == 0)
        return md_scope_refuse(scope, bath->temperature == 0 ? "temperature" : "final_temperature",
                               error, "\"nose-hoover\" cannot hold 0 K; \"langevin\" can");
    return check_time(scope, "coupling_time", bath->coupling_time, timestep, SHORTEST_COUPLING,
                      error);
}

static md_status resolve_rule(const md_scope *scope, const md_settings *settings,
                              const md_stage *stage, md_group_rule *rule, md_error *error) {
    MD_TRY(md_scope_need(scope, "name", "a group's rule", error));
    if (md_settings_find_group(settings, rule->name) < 0)
        return md_scope_refuse(scope, "name", error, "the top level's 'groups' has no \"%s\"",
                               rule->name);
    MD_TRY(check_uses(scope, RULE_USES, stage->ensemble, error));
    const md_bath_settings *bath = &rule->bath;
    bool bathed = !isnan(bath->temperature) || !isnan(bath->final_temperature) ||
                  bath->thermostat != MD_UNSET || !isnan(bath->coupling_time);
    int held = (rule->fixed == true) + !isnan(rule->move[0]);
    if (held + (bathed || !isnan(rule->velocity[0])) > 1)
        return md_scope_refuse(scope, "", error,
                               "two rules for one atom: a group that is 'fixed', or set to 'move', "
                               "can have no other");
    if (!held && !bathed && isnan(rule->velocity[0]) && rule->fixed == MD_UNSET)
        return md_scope_refuse(scope, "", error,
                               "needs 'fixed', 'move', 'temperature' or 'velocity'");
    return bathed ? resolve_bath(scope, &rule->bath, stage->timestep, error) : MD_OK;
}

static md_status resolve_load(md_scope scope, const md_stage *stage, md_load_settings *load,
                              int usual_component, md_error *error) {
    if (!md_scope_has(&scope, ""))
        return MD_OK;
    MD_DEFAULT(load->component, usual_component);
    MD_DEFAULT(load->stop_after_fracture, false);
    bool relaxed = md_stage_minimizes(stage);
    const char *key = relaxed ? "strain" : "rate";
    MD_TRY(md_scope_need(&scope, key, relaxed ? "quasi-static loading" : "loading", error));
    if (relaxed)
        MD_DEFAULT(load->increments, llround(fmax(fabs(load->strain) / 0.005, 1)));
    double strain = relaxed ? load->strain : load->rate * stage->timestep * (double)stage->steps;
    if ((relaxed ? load->strain : load->rate) == 0)
        return md_scope_refuse(&scope, key, error, "must not be 0");
    if (strain < -0.75 || strain > 5)
        return md_scope_refuse(&scope, key, error,
                               "the strain would reach %g, outside the limits of -0.75 and 5. A "
                               "rate is per fs",
                               strain);
    return MD_OK;
}

static md_status resolve_indent(md_scope scope, md_indent_settings *indent, md_error *error) {
    if (!md_scope_has(&scope, ""))
        return MD_OK;
    MD_TRY(md_scope_need(&scope, "radius", "indentation", error));
    MD_TRY(md_scope_need(&scope, "membrane", "indentation", error));
    MD_TRY(md_scope_need(&scope, "speed", "indentation", error));
    MD_DEFAULT(indent->stiffness, 10);
    MD_DEFAULT(indent->poisson_ratio, 0.165);
    MD_DEFAULT(indent->stop_after_fracture, false);
    return MD_OK;
}

static md_status resolve_loading(const md_scope *scope, md_stage *stage, md_error *error) {
    if (md_scope_has(scope, "tension") + md_scope_has(scope, "shear") +
            md_scope_has(scope, "indent") >
        1)
        return md_scope_refuse(scope, "", error,
                               "two rules: a stage takes one of 'tension', 'shear' and 'indent'");
    MD_TRY(resolve_load(md_scope_enter(scope, "tension"), stage, &stage->tension, 0, error));
    MD_TRY(resolve_load(md_scope_enter(scope, "shear"), stage, &stage->shear, 2, error));
    MD_TRY(resolve_indent(md_scope_enter(scope, "indent"), &stage->indent, error));
    int loaded = md_stage_loaded_component(stage);
    if (loaded != MD_UNSET && !isnan(stage->stress[loaded]))
        return md_scope_refuse(
            scope, "stress", error,
            "two rules for one axis: %s is strained, so its stress cannot be set",
            md_voigt_names[loaded]);
    return MD_OK;
}

static md_status resolve_spectrum(md_scope scope, const md_settings *settings,
                                  md_measure_settings *measure, md_error *error) {
    md_spectrum_settings *spectrum = &measure->spectrum;
    if (!md_scope_has(&scope, ""))
        return MD_OK;
    MD_DEFAULT(spectrum->max_frequency, 60);
    MD_DEFAULT(spectrum->points, 128);
    if (spectrum->group && md_settings_find_group(settings, spectrum->group) < 0)
        return md_scope_refuse(&scope, "group", error, "the top level's 'groups' has no \"%s\"",
                               spectrum->group);
    if (spectrum->ballistic && isnan(measure->drive[0]))
        return md_scope_refuse(&scope, "ballistic", error, "applies only with hnemd");
    return spectrum->ballistic ? md_config_locate(scope.config, &spectrum->ballistic, error)
                               : MD_OK;
}

static md_status resolve_heat(const md_scope *scope, md_measure_settings *measure,
                              md_error *error) {
    md_scope hnemd = md_scope_enter(scope, "hnemd");
    bool driven = md_scope_has(&hnemd, ""), correlated = md_scope_has(scope, "green_kubo");
    int methods = driven + correlated + md_scope_has(scope, "nemd");
    if (methods > 1)
        return md_scope_refuse(scope, "", error,
                               "a stage takes one of 'hnemd', 'green_kubo' and 'nemd'");
    if (methods == 0 && !isnan(measure->target_error))
        return md_scope_refuse(scope, "target_error", error,
                               "applies only with 'hnemd', 'green_kubo' or 'nemd'");
    if (correlated) {
        MD_DEFAULT(measure->correlation_time, 5e5);
        MD_DEFAULT(measure->lags, 500);
    }
    if (md_scope_has(scope, "nemd"))
        MD_DEFAULT(measure->bins, 50);
    return driven ? md_scope_need(&hnemd, "drive", "hnemd", error) : MD_OK;
}

static md_status resolve_measures(md_scope scope, const md_settings *settings,
                                  md_measure_settings *measure, md_error *error) {
    MD_TRY(resolve_heat(&scope, measure, error));
    MD_TRY(resolve_spectrum(md_scope_enter(&scope, "spectrum"), settings, measure, error));
    if (md_scope_has(&scope, "elastic"))
        MD_DEFAULT(measure->elastic_strain, 1e-3);
    if (md_scope_has(&scope, "phonons")) {
        MD_DEFAULT(measure->phonons.points, 50);
        MD_DEFAULT(measure->phonons.smearing, 0.25);
    }
    for (int k = 0; k < measure->phonons.path_count; k++) {
        md_scope point = md_scope_enter(&scope, "phonons.path.[%d]", k);
        MD_TRY(md_scope_need(&point, "label", "a point of the path", error));
        MD_TRY(md_scope_need(&point, "q", "a point of the path", error));
    }
    return MD_OK;
}

static md_status resolve_ensemble(const md_scope *scope, md_stage *stage, double timestep,
                                  md_error *error) {
    MD_DEFAULT(stage->ensemble, MD_ENSEMBLE_NVE);
    MD_TRY(check_uses(scope, STAGE_USES, stage->ensemble, error));
    if (md_stage_minimizes(stage)) {
        if (!isnan(stage->timestep) && stage->timestep != timestep)
            return md_scope_refuse(scope, "timestep", error, "the minimiser chooses its own");
        if (stage->cell == false && md_scope_has(scope, "stress"))
            return md_scope_refuse(scope, "stress", error, "needs 'cell' to be true");
        MD_DEFAULT(stage->cell, md_scope_has(scope, "stress"));
        MD_DEFAULT(stage->tolerance, 1e-4);
        return MD_OK;
    }
    MD_DEFAULT(stage->timestep, timestep);
    if (stage->ensemble != MD_ENSEMBLE_NVE)
        MD_TRY(resolve_bath(scope, &stage->bath, stage->timestep, error));
    if (stage->ensemble != MD_ENSEMBLE_NPT)
        return MD_OK;
    MD_DEFAULT(stage->barostat_time, fmax(200, SHORTEST_BAROSTAT * stage->timestep));
    return check_time(scope, "barostat_time", stage->barostat_time, stage->timestep,
                      SHORTEST_BAROSTAT, error);
}

static md_status resolve_stage(const md_scope *scope, md_settings *settings, int s,
                               md_error *error) {
    md_stage *stage = &settings->stages[s];
    if (stage->steps == MD_UNSET)
        return md_scope_refuse(scope, "", error, "a stage needs 'steps'");
    if (!stage->name)
        MD_TRY(md_string_set(&stage->name, error, "stage%d", s + 1));
    for (int earlier = 0; earlier < s; earlier++)
        if (strcmp(settings->stages[earlier].name, stage->name) == 0)
            return md_scope_refuse(scope, "", error, "two stages have the name \"%s\"",
                                   stage->name);
    MD_TRY(resolve_ensemble(scope, stage, settings->timestep, error));
    for (int r = 0; r < stage->rule_count; r++) {
        md_scope rule = md_scope_enter(scope, "groups.[%d]", r);
        MD_TRY(resolve_rule(&rule, settings, stage, &stage->rules[r], error));
    }
    MD_TRY(resolve_loading(scope, stage, error));
    return resolve_measures(md_scope_enter(scope, "measure"), settings, &stage->measure, error);
}

md_status md_stages_resolve(md_settings *settings, const md_config *config, int64_t *total_steps,
                            md_error *error) {
    const md_scope top = {config, ""};
    if (settings->stage_count == 0)
        return md_scope_refuse(&top, "stages", error,
                               "a run needs a stage, as in stages = ( { steps = 1000; } );");
    for (int s = 0; s < settings->stage_count; s++) {
        md_scope scope = md_scope_enter(&top, "stages.[%d]", s);
        const md_stage *stage = &settings->stages[s];
        int64_t steps = 0;
        MD_TRY(resolve_stage(&scope, settings, s, error));
        if (__builtin_mul_overflow(stage->steps, md_stage_legs(stage), &steps) ||
            __builtin_add_overflow(*total_steps, steps, total_steps))
            return md_scope_refuse(&scope, "", error, "too many steps in all");
    }
    return MD_OK;
}
