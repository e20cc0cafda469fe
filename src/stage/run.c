#include "stage/run.h"

#include "base/clock.h"
#include "base/count.h"
#include "base/memory.h"
#include "base/units.h"
#include "measure/buckling.h"
#include "measure/spectrum.h"

#include <string.h>

/* Steps between checks for convergence. A minimiser that has converged stands still until then. */
static const int64_t CONVERGENCE_EVERY = 50;

/* A rollback state is kept for this many seconds, or this many times as long as it took to save. */
static const double ROLLBACK_SECONDS = 1, ROLLBACK_COSTS = 200;

static md_measure_context context_of(md_setup *setup, const md_stage *stage,
                                     const md_stage_setup *stage_setup, const md_options *options) {
    return (md_measure_context){.settings = &setup->settings,
                                .stage = stage,
                                .potential = &setup->potential,
                                .options = options,
                                .periodicity = &stage_setup->periodicity,
                                .atoms = setup->atoms,
                                .volume_per_size = setup->volume_per_size,
                                .left_out = setup->left_out,
                                .lattice_sites = setup->lattice_sites,
                                .system = &setup->system,
                                .in_first_fragment = setup->in_first_fragment,
                                .integration_groups = stage_setup->integration_groups,
                                .integrator = &stage_setup->integrator,
                                .ballistic = &setup->ballistic[stage - setup->settings.stages]};
}

static bool needs_atoms(const md_setup *setup, const md_stage *stage) {
    return !md_stage_is_nve(setup, stage) || md_measurements_wanted(stage);
}

md_status md_stage_check(md_setup *setup, const md_stage *stage, const md_options *options,
                         md_error *error) {
    if (!needs_atoms(setup, stage))
        return MD_OK;
    md_stage_setup stage_setup;
    md_status status =
        md_stage_setup_create(&stage_setup, setup, stage, setup->removed_rotations, error);
    md_measure_context context = context_of(setup, stage, &stage_setup, options);
    if (status == MD_OK)
        status = md_measurements_check(&context, error);
    if (status == MD_OK) {
        md_stage_setup_warn_of_launches(&stage_setup, setup, stage, options);
        size_t window = md_spectrum_window_length(&context);
        setup->longest_window = window > setup->longest_window ? window : setup->longest_window;
    }
    md_stage_setup_destroy(&stage_setup);
    return status;
}

static double tallied_energy(const md_backend *backend) {
    return backend->totals.potential_energy + md_totals_kinetic_energy(&backend->totals) +
           md_integrator_coupling_energy(&backend->integrator_state);
}

/* A minimiser takes no time, and what it removes is not drift. */
static void observe(md_stage_run *run) {
    const md_backend *backend = run->backend;
    bool minimizing = md_integrator_minimizes(&backend->integrator);
    double conserved =
        minimizing ? run->at.now.conserved_energy : tallied_energy(backend) + run->at.energy_offset;
    run->at.now =
        md_thermo_of(&backend->totals, &backend->cell, run->stage_setup.dof,
                     run->at.constrained_kinetic, md_setup_volume(run->setup, &backend->cell));
    run->at.now.conserved_energy = conserved;
    run->at.now.step = backend->step;
    const md_integrator *integrator = &backend->integrator;
    int64_t taken = backend->step - run->at.first_step;
    md_elapsed elapsed = {taken - run->at.extra_steps, 0};
    if (taken > 0 && md_integrator_adapts(integrator))
        elapsed = md_integrator_elapsed(integrator, backend->step);
    run->at.extra_steps = taken - elapsed.whole;
    run->context.elapsed = elapsed.whole;
    run->at.now.timestep = minimizing ? 0 : integrator->timestep;
    run->at.now.time =
        run->at.first_time + (minimizing ? 0
                                         : ((double)elapsed.whole + elapsed.fraction) *
                                               md_integrator_full_timestep(integrator));
}

void md_stage_run_prepare(md_stage_run *run) {
    run->at.removed_rotations = run->setup->removed_rotations;
    run->at.volume_per_size = run->setup->volume_per_size;
    memcpy(run->at.left_out, run->setup->left_out, sizeof run->at.left_out);
    run->stage_setup.dof = md_setup_dof(run->setup);
    observe(run);
}

static double constrained_kinetic_energy(const md_stage_setup *stage_setup,
                                         const md_system *system) {
    double sum = 0;
    for (int i = 0; i < system->count; i++)
        for (int c = 0; c < 3 && stage_setup->integration_groups[i] == MD_GROUP_CONSTRAINED; c++)
            sum += system->mass[i] * system->velocity[c][i] * system->velocity[c][i];
    return sum / 2 / MD_ACCELERATION_UNIT;
}

/* A constrained atom keeps its velocity, so no wall could stop it. The stage setup has checked
 * the atoms that rotate. */
static md_status check_moved_atoms(const md_stage_run *run, double *const position[3],
                                   double *const velocity[3], int64_t steps, md_error *error) {
    const md_walls *walls = &run->setup->potential.walls;
    const uint8_t *groups = run->stage_setup.integration_groups;
    for (int i = 0; walls->count > 0 && groups && i < run->setup->atoms; i++) {
        double end[3];
        if (groups[i] != MD_GROUP_CONSTRAINED || md_stage_minimizes(run->stage) ||
            md_group_forces_rotation_of(&run->stage_setup.integrator.groups, i))
            continue;
        for (int c = 0; c < 3; c++)
            end[c] = position[c][i] + velocity[c][i] * run->stage->timestep * (double)steps;
        if (md_walls_check_position(walls, end, error) != MD_OK) {
            md_error_prefix(error, "stage \"%s\" would move atom %d through a wall",
                            run->stage->name, i);
            return MD_BAD_INPUT;
        }
    }
    return MD_OK;
}

/* The atoms' velocities wait in the setup's system for the next stage. A constrained atom would
 * keep moving at its own, so the backend gets none. */
static md_status start_minimizer(md_stage_run *run, md_error *error) {
    md_system at_rest = run->setup->system;
    md_integrator integrator = run->stage_setup.integrator;
    for (int k = 0; k < integrator.cell.count; k++)
        integrator.cell.stress_volume[k] *=
            md_cell_periodic_size(&at_rest.cell) / run->stage_setup.first_size;
    double *zeros = NULL;
    if (integrator.constrains_atoms)
        MD_TRY(MD_ALLOCATE(zeros, at_rest.count, error));
    for (int c = 0; c < 3 && zeros; c++)
        at_rest.velocity[c] = zeros;
    run->rollback_expires = 0;
    md_status status = md_backend_begin(run->backend, &integrator, &at_rest,
                                        run->stage_setup.integration_groups, error);
    free(zeros);
    return status;
}

/* Samples of each atom's virial need the interlayer force at their own steps, and impulses need
 * even steps. */
static void set_impulses(const md_stage_run *run, md_integrator *integrator) {
    integrator->impulse_every = integrator->samples.count > 0 || md_integrator_adapts(integrator)
                                    ? 0
                                    : run->setup->potential.interlayer.every;
    integrator->first_impulse = run->backend->step;
}

static md_status start_with_setup(md_stage_run *run, md_error *error) {
    md_system *system = &run->setup->system;
    if (md_stage_minimizes(run->stage)) {
        run->at.removed_rotations = run->stage_setup.removed_rotations;
        run->at.constrained_kinetic = 0;
        return start_minimizer(run, error);
    }
    if (md_stage_setup_set_velocities(&run->stage_setup, run->stage, run->setup))
        md_warn(run->options,
                "stage \"%s\": its thermostat only scales velocities, so atoms that were at rest "
                "start with Maxwell velocities. Set velocities.temperature to ask for that",
                run->stage->name);
    MD_TRY(check_moved_atoms(run, system->position, system->velocity, run->stage->steps, error));
    md_measure_context context =
        context_of(run->setup, run->stage, &run->stage_setup, run->options);
    MD_TRY(md_measurements_request_sums(&context, &run->stage_setup.integrator, error));
    set_impulses(run, &run->stage_setup.integrator);
    run->at.removed_rotations = run->stage_setup.removed_rotations;
    run->at.constrained_kinetic = constrained_kinetic_energy(&run->stage_setup, system);
    return md_backend_begin(run->backend, &run->stage_setup.integrator, system,
                            run->stage_setup.integration_groups, error);
}

/* A run that takes no steps shows the atoms as its last stage would start them. */
static md_status stop_constrained_atoms(md_stage_run *run, md_error *error) {
    md_system *system = &run->setup->system;
    for (int i = 0; i < system->count; i++)
        if (run->stage_setup.integration_groups[i] == MD_GROUP_CONSTRAINED)
            md_scatter(system->velocity, i, (double[]){0, 0, 0});
    return md_backend_begin(run->backend, &(md_integrator){0}, system, NULL, error);
}

/* The host's copy of the atoms is brought up to date only where a stage needs it. */
static md_status start_integrator(md_stage_run *run, md_error *error) {
    md_setup *setup = run->setup;
    md_backend *backend = run->backend;
    bool is_nve = md_stage_is_nve(setup, run->stage), reload = run->at.has_setup;
    bool reads_atoms = needs_atoms(setup, run->stage);
    double dof = run->stage_setup.dof;
    if ((reads_atoms || reload) && backend->step > 0)
        MD_TRY(md_backend_fetch_system(backend, &setup->system, error));
    if (reads_atoms)
        MD_TRY(md_stage_setup_create(&run->stage_setup, setup, run->stage,
                                     run->at.removed_rotations, error));
    if (run->stage->steps == 0) {
        const md_settings *settings = &setup->settings;
        if (setup->total_steps == 0 && run->stage == &settings->stages[settings->stage_count - 1] &&
            reads_atoms && run->stage_setup.integrator.constrains_atoms)
            return stop_constrained_atoms(run, error);
        run->stage_setup.dof = dof;
        return MD_OK;
    }
    run->at.has_setup = !is_nve;
    if (!is_nve)
        return start_with_setup(run, error);
    run->at.constrained_kinetic = 0;
    run->stage_setup.dof =
        md_setup_dof(setup) + setup->removed_rotations - run->at.removed_rotations;
    md_integrator nve = {.timestep = run->stage->timestep};
    set_impulses(run, &nve);
    return md_backend_begin(backend, &nve, reload ? &setup->system : NULL, NULL, error);
}

static void set_context(md_stage_run *run) {
    run->context = context_of(run->setup, run->stage, &run->stage_setup, run->options);
    run->context.backend = run->backend;
    run->context.now = &run->at.now;
    run->context.buckled_in = &run->at.buckled_in;
    run->context.results = run->results;
    run->context.elapsed = md_stage_elapsed(&run->at, run->backend->step);
}

static void begin_increment(md_stage_run *run, int64_t increment_index) {
    run->at.increment_index = increment_index;
    run->at.increment_first_step = run->backend->step;
    run->at.converged = false;
    run->rollback_expires = 0;
}

static void clear_stage(md_stage_run *run) {
    md_measurements_destroy(&run->measurements);
    md_stage_setup_destroy(&run->stage_setup);
}

static md_status check_speeds(md_stage_run *run, bool has_atoms, md_error *error) {
    return md_fast_atoms_check(&run->fast_atoms, run->stage, run->backend, &run->setup->system,
                               has_atoms, run->options, error);
}

md_status md_stage_run_begin(md_stage_run *run, const md_stage *stage, md_error *error) {
    clear_stage(run);
    /* A stage of 0 steps leaves the backend with the last integrator, whose arrays are now freed.
     */
    run->backend->integrator.samples = (md_samples){0};
    run->backend->integrator.groups = (md_group_forces){0};
    run->stage = stage;
    run->at.first_step = run->backend->step;
    run->at.first_time = run->at.now.time;
    run->at.earlier_extra_steps += run->at.extra_steps;
    run->at.extra_steps = 0;
    run->at.stop_early = false;
    run->at.stability = MD_STABLE;
    run->at.buckled_in = MD_UNSET;
    begin_increment(run, 0);

    bool had_setup = run->at.has_setup;
    MD_TRY(start_integrator(run, error));
    set_context(run);
    if (run->backend->step == 0)
        run->at.now.conserved_energy = tallied_energy(run->backend);
    if (had_setup || run->at.has_setup)
        run->at.energy_offset = run->at.now.conserved_energy - tallied_energy(run->backend);
    observe(run);
    bool has_atoms = had_setup || needs_atoms(run->setup, stage) || run->backend->step == 0;
    MD_TRY(check_speeds(run, has_atoms, error));
    return md_measurements_begin(&run->measurements, &run->context, error);
}

md_status md_stage_run_save(md_stage_run *run, md_error *error) {
    double began = md_clock_seconds();
    MD_TRY(md_backend_save(run->backend, &run->rollback, error));
    run->rollback_expires =
        began + fmax(ROLLBACK_SECONDS, ROLLBACK_COSTS * (md_clock_seconds() - began));
    return MD_OK;
}

md_status md_stage_run_roll_back(md_stage_run *run, md_error *error) {
    return md_backend_restore(run->backend, &run->rollback, &run->setup->system,
                              run->at.has_setup ? run->stage_setup.integration_groups : NULL,
                              error);
}

/* An output holds results for one volume only, so the checkpoint's stays in use. */
static void restore_volume(md_stage_run *run) {
    md_setup *setup = run->setup;
    double wanted = md_setup_volume(setup, &run->rollback.reference_cell);
    if (run->at.volume_per_size == 0)
        run->at.volume_per_size = setup->format1_volume_per_size;
    bool had_vacuum = memcmp(setup->left_out, run->at.left_out, sizeof setup->left_out) != 0;
    setup->volume_per_size = run->at.volume_per_size;
    memcpy(setup->left_out, run->at.left_out, sizeof setup->left_out);
    double kept = md_setup_volume(setup, &run->rollback.reference_cell);
    if (had_vacuum)
        md_warn(run->options,
                "the checkpoint's volume counts the vacuum, and the run keeps that volume. "
                "Multiply its stresses, moduli and conductivities by %.6g",
                kept / wanted);
}

md_status md_stage_run_resume(md_stage_run *run, const md_stage *stage, md_error *error) {
    run->stage = stage;
    restore_volume(run);
    run->stage_setup.integrator.steps = run->rollback.integrator.steps = stage->steps;
    run->rollback.integrator.samples = run->stage_setup.integrator.samples;
    run->rollback.integrator.groups = run->stage_setup.integrator.groups;
    double *position[3], *velocity[3];
    for (size_t c = 0; c < 3; c++) {
        position[c] = run->rollback.array[MD_STATE_POSITION] + c * (size_t)run->setup->atoms;
        velocity[c] = run->rollback.array[MD_STATE_VELOCITY] + c * (size_t)run->setup->atoms;
    }
    MD_TRY(check_moved_atoms(run, position, velocity, md_stage_run_steps_left(run), error));
    MD_TRY(md_stage_run_roll_back(run, error));
    set_context(run);
    return MD_OK;
}

static bool is_under_way(const md_stage_run *run) {
    return run->backend->step > run->at.first_step && !md_stage_run_is_over(run);
}

md_status md_stage_run_check_loadable(const md_stage_run *run, md_error *error) {
    md_features features = run->backend->features;
    if (is_under_way(run) && (features.moving_cell || features.sphere || features.minimizer ||
                              features.groups.springs + features.groups.motions > 0))
        return MD_REFUSE(error,
                         "the state cannot be set amid stage \"%s\", which moves the cell, indents "
                         "or minimises, or has a spring, a rotation or a measurement of friction",
                         run->stage->name);
    return MD_OK;
}

/* Beginning the integrator anew gives the forces. Its first step, thermostat chains and energy
 * tally are then put back. */
static md_status load_under_way(md_stage_run *run, md_error *error) {
    md_backend *backend = run->backend;
    md_integrator integrator = backend->integrator;
    md_integrator_state integrator_state = backend->integrator_state;
    MD_TRY(md_backend_begin(backend, &integrator, &run->setup->system,
                            run->at.has_setup ? run->stage_setup.integration_groups : NULL, error));
    MD_TRY(md_stage_run_save(run, error));
    run->rollback.integrator = integrator;
    run->rollback.integrator_state = integrator_state;
    MD_TRY(md_stage_run_roll_back(run, error));
    run->rollback_expires = 0; /* the timestep may change once more */
    return md_backend_adapt(backend, error);
}

md_status md_stage_run_load(md_stage_run *run, md_error *error) {
    bool under_way = is_under_way(run);
    if (under_way && run->backend->integrator.samples.count > 0)
        MD_TRY(md_backend_read_samples(run->backend, error));
    MD_TRY(under_way ? load_under_way(run, error)
                     : md_backend_begin(run->backend, &(md_integrator){0}, &run->setup->system,
                                        NULL, error));
    run->at.energy_offset =
        run->backend->step > 0 ? run->at.now.conserved_energy - tallied_energy(run->backend) : 0;
    double time = run->at.now.time;
    observe(run);
    run->at.now.time = time;
    run->fast_atoms.safe_timestep = 0;
    if (under_way)
        MD_TRY(check_speeds(run, true, error));
    return under_way || md_stage_run_is_over(run) ? MD_OK
                                                  : md_stage_run_begin(run, run->stage, error);
}

/* Strains the relaxed atoms evenly by one increment. */
static md_status start_next_increment(md_stage_run *run, md_error *error) {
    const md_load_settings *load = md_stage_load(run->stage);
    md_system *system = &run->setup->system;
    md_matrix mode = run->stage_setup.integrator.cell.load;
    double increment = load->strain / (double)load->increments;
    double reached = md_matrix_trace(mode) * increment * (double)run->at.increment_index;
    md_matrix change = md_matrix_add(md_matrix_diagonal(1), increment / (1 + reached), mode);
    MD_TRY(md_backend_fetch_system(run->backend, system, error));
    md_system_deform(system, &change);
    begin_increment(run, run->at.increment_index + 1);
    return start_minimizer(run, error);
}

/* The shear modulus is that of the flat sheet. Under a stress target that compresses it, a buckled
 * sheet would fold up without end. */
static bool may_buckle(const md_stage *stage) {
    bool compressed = false;
    for (int k = 0; k < 6; k++)
        compressed |= k < 3 ? stage->stress[k] < 0 : fabs(stage->stress[k]) > 0;
    return !compressed && stage->shear.component == MD_UNSET;
}

/* Tests a minimisation that has converged. If it is on a flat saddle and `may_go_on`, it starts
 * again from the buckled atoms. */
static md_status leave_saddle(md_stage_run *run, bool may_go_on, md_error *error) {
    md_system *system = &run->setup->system;
    if (run->stage->keep_flat == true ||
        (run->at.stability == MD_SADDLE && !may_buckle(run->stage)))
        return MD_OK;
    md_system trial;
    md_status status = md_system_copy(&trial, system, error);
    if (status == MD_OK)
        status = md_backend_fetch_system(run->backend, &trial, error);
    md_stability stability =
        status == MD_OK
            ? md_buckling_try(&trial, run->stage_setup.integration_groups, &run->context)
            : MD_STABLE;
    if (stability == MD_SADDLE && may_go_on && may_buckle(run->stage)) {
        md_system_take_motion(system, &trial);
        status = start_minimizer(run, error);
        run->at.converged = false;
        run->at.stability = MD_STABLE;
        MD_DEFAULT(run->at.buckled_in, run->at.increment_index);
        observe(run);
    } else if (stability != MD_STABLE) {
        run->at.stability = (int)stability;
    }
    md_system_destroy(&trial);
    return status;
}

static int64_t left_in_increment(const md_stage_run *run) {
    return run->at.converged
               ? 0
               : run->stage->steps -
                     (run->at.now.step - run->at.increment_first_step - run->at.extra_steps);
}

md_status md_stage_run_advance(md_stage_run *run, int64_t steps, md_error *error) {
    md_backend *backend = run->backend;
    bool minimizing = md_stage_minimizes(run->stage);
    if (left_in_increment(run) == 0)
        MD_TRY(start_next_increment(run, error));
    int64_t left = left_in_increment(run), done = run->stage->steps - left;
    int64_t due = minimizing ? CONVERGENCE_EVERY - done % CONVERGENCE_EVERY
                             : md_measurements_next_due(&run->measurements) - done;
    int64_t full_steps = md_min64(left, due);
    if (md_clock_seconds() >= run->rollback_expires)
        MD_TRY(md_stage_run_save(run, error));
    if (!md_stage_adapts(run->stage))
        steps = md_min64(steps, full_steps);
    md_status status = md_backend_advance_until(
        backend, steps, md_stage_adapts(run->stage) ? done + full_steps : INT64_MAX, error);
    run->blew_up = backend->blown_at > 0;
    MD_TRY(status);
    observe(run);

    bool converged = minimizing && backend->integrator_state.fire.converged_at >= 0;
    run->at.converged = converged && steps == due;
    if (converged && left_in_increment(run) == 0)
        MD_TRY(leave_saddle(run, run->at.converged, error));
    bool between_increments = left_in_increment(run) == 0 && !md_stage_run_is_over(run);
    if (minimizing && !between_increments)
        return MD_OK;
    return md_measurements_sample(&run->measurements, &run->context, between_increments,
                                  &run->at.stop_early, error);
}

bool md_stage_run_is_over(const md_stage_run *run) {
    return md_stage_run_steps_left(run) == 0;
}

int64_t md_stage_run_steps_left(const md_stage_run *run) {
    int64_t later_increments = md_stage_increments(run->stage) - 1 - run->at.increment_index;
    return run->at.stop_early ? 0 : left_in_increment(run) + later_increments * run->stage->steps;
}

int64_t md_stage_run_project_steps(const md_stage_run *run, int64_t total_steps) {
    const md_integrator *integrator = &run->backend->integrator;
    int64_t step = run->at.now.step, extra = run->at.earlier_extra_steps + run->at.extra_steps;
    if (extra == 0 || step == total_steps)
        return total_steps;
    double done = (double)(step - extra) + md_integrator_elapsed(integrator, step).fraction;
    double projected = (double)step * (double)(total_steps - extra) / done;
    return (int64_t)fmax(fmin(projected, 0x1p62), (double)total_steps);
}

md_status md_stage_run_finish(md_stage_run *run, md_error *error) {
    if (run->at.stability != MD_STABLE)
        md_warn(run->options,
                "stage \"%s\": the structure has stayed exactly flat, %s. Set keep_flat = true "
                "if that is meant",
                run->stage->name,
                run->at.stability == MD_SADDLE
                    ? "on a saddle of the energy from which it would buckle"
                    : "and may be on a saddle: the test of its stability could not run");
    MD_TRY(md_measurements_sample(&run->measurements, &run->context, true, &(bool){false}, error));
    return md_measurements_finish(&run->measurements, &run->context, error);
}

void md_stage_run_destroy(md_stage_run *run) {
    clear_stage(run);
    md_backend_state_destroy(&run->rollback);
}
