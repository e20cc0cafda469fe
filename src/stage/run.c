#include "stage/run.h"

#include "base/clock.h"
#include "base/units.h"

/* A minimiser that has converged stands still until it is next looked at. */
static const int64_t CONVERGENCE_EVERY = 50;

/* A fallback is kept for so many seconds, or so many times as long as it took to save. */
static const double FALLBACK_SECONDS = 1, FALLBACK_COSTS = 200;

static md_scene scene_of(md_setup *setup, const md_stage *stage, const md_plan *plan,
                         const md_options *options) {
    return (md_scene){.settings = &setup->settings,
                      .stage = stage,
                      .potential = &setup->potential,
                      .options = options,
                      .span = &plan->span,
                      .atoms = setup->atoms,
                      .volume_per_measure = setup->volume_per_measure,
                      .lattice_sites = setup->lattice_sites,
                      .system = &setup->system,
                      .roles = plan->roles,
                      .protocol = &plan->protocol,
                      .ballistic = &setup->ballistic[stage - setup->settings.stages]};
}

static bool needs_atoms(const md_setup *setup, const md_stage *stage) {
    return !md_stage_is_plain(setup, stage) || md_measurements_wanted(stage);
}

md_status md_stage_check(md_setup *setup, const md_stage *stage, const md_options *options,
                         md_error *error) {
    if (!needs_atoms(setup, stage))
        return MD_OK;
    md_plan plan;
    md_status status = md_plan_create(&plan, setup, stage, setup->spins, error);
    md_scene scene = scene_of(setup, stage, &plan, options);
    if (status == MD_OK)
        status = md_measurements_check(&scene, error);
    if (status == MD_OK && plan.span.count < md_cell_periodic_count(&setup->system.cell) &&
        (md_stage_load(stage) || md_stage_frees_cell(stage)))
        md_warn(
            options,
            "stage \"%s\": an axis is periodic across a vacuum. It is not scaled, but stress in "
            "GPa counts its volume: open it with structure.periodic",
            stage->name);
    md_plan_destroy(&plan);
    return status;
}

static double energy_on_the_books(const md_backend *backend) {
    return backend->totals.potential_energy + md_totals_kinetic_energy(&backend->totals) +
           md_control_balance(&backend->control);
}

/* A minimiser takes no time, and what it removes is not drift. */
static void observe(md_stage_run *run) {
    const md_backend *backend = run->backend;
    bool minimizing = md_protocol_minimizes(&backend->protocol);
    double conserved = minimizing ? run->at.now.conserved_energy
                                  : energy_on_the_books(backend) + run->at.energy_offset;
    run->at.now = md_thermo_of(&backend->totals, &backend->cell, run->plan.freedoms,
                               run->at.held_kinetic, md_setup_volume(run->setup, &backend->cell));
    run->at.now.conserved_energy = conserved;
    run->at.now.step = backend->step;
    run->at.now.time =
        run->at.first_time +
        (minimizing ? 0
                    : (double)(backend->step - run->at.first_step) * backend->protocol.timestep);
    run->scene.elapsed = backend->step - run->at.first_step;
}

void md_stage_run_prepare(md_stage_run *run) {
    run->at.spins = run->setup->spins;
    run->plan.freedoms = md_setup_freedoms(run->setup);
    observe(run);
}

static double held_kinetic_energy(const md_plan *plan, const md_system *system) {
    double sum = 0;
    for (int i = 0; i < system->count; i++)
        for (int c = 0; c < 3 && plan->roles[i] == MD_ROLE_HELD; c++)
            sum += system->mass[i] * system->velocity[c][i] * system->velocity[c][i];
    return sum / 2 / MD_ACCELERATION_UNIT;
}

static md_status start_planned(md_stage_run *run, md_error *error) {
    md_system *system = &run->setup->system;
    if (md_plan_set_velocities(&run->plan, run->stage, run->setup))
        md_warn(run->options,
                "stage \"%s\": its thermostat only scales velocities, so atoms that were at rest "
                "start with Maxwell velocities. velocities.temperature says so outright",
                run->stage->name);
    md_scene scene = scene_of(run->setup, run->stage, &run->plan, run->options);
    MD_TRY(md_measurements_equip(&scene, &run->plan.protocol, error));
    run->at.spins = run->plan.spins;
    run->at.held_kinetic = held_kinetic_energy(&run->plan, system);
    return md_backend_begin(run->backend, &run->plan.protocol, system, run->plan.roles, error);
}

/* The host's copy of the atoms is brought up to date only where a stage needs it. */
static md_status start_protocol(md_stage_run *run, md_error *error) {
    md_setup *setup = run->setup;
    md_backend *backend = run->backend;
    bool plain = md_stage_is_plain(setup, run->stage), reload = run->at.planned;
    bool looks = needs_atoms(setup, run->stage);
    double freedoms = run->plan.freedoms;
    if ((looks || reload) && backend->step > 0)
        MD_TRY(md_backend_fetch_system(backend, &setup->system, error));
    if (looks)
        MD_TRY(md_plan_create(&run->plan, setup, run->stage, run->at.spins, error));
    if (run->stage->steps == 0) {
        run->plan.freedoms = freedoms;
        return MD_OK;
    }
    run->at.planned = !plain;
    if (!plain)
        return start_planned(run, error);
    run->at.held_kinetic = 0;
    run->plan.freedoms = md_setup_freedoms(setup) + setup->spins - run->at.spins;
    return md_backend_begin(backend, &(md_protocol){.timestep = run->stage->timestep},
                            reload ? &setup->system : NULL, NULL, error);
}

static void set_scene(md_stage_run *run) {
    run->scene = scene_of(run->setup, run->stage, &run->plan, run->options);
    run->scene.backend = run->backend;
    run->scene.now = &run->at.now;
    run->scene.results = run->results;
    run->scene.elapsed = run->backend->step - run->at.first_step;
}

static void begin_leg(md_stage_run *run, int64_t leg) {
    run->at.leg = leg;
    run->at.leg_first_step = run->backend->step;
    run->at.converged = false;
    run->fallback_expires = 0;
}

static void clear_stage(md_stage_run *run) {
    md_measurements_destroy(&run->measurements);
    md_plan_destroy(&run->plan);
}

md_status md_stage_run_begin(md_stage_run *run, const md_stage *stage, md_error *error) {
    clear_stage(run);
    run->stage = stage;
    run->at.first_step = run->backend->step;
    run->at.first_time = run->at.now.time;
    run->at.enough = false;
    begin_leg(run, 0);

    bool was_planned = run->at.planned;
    MD_TRY(start_protocol(run, error));
    set_scene(run);
    if (run->backend->step == 0)
        run->at.now.conserved_energy = energy_on_the_books(run->backend);
    if (was_planned || run->at.planned)
        run->at.energy_offset = run->at.now.conserved_energy - energy_on_the_books(run->backend);
    observe(run);
    return md_measurements_begin(&run->measurements, &run->scene, error);
}

md_status md_stage_run_save(md_stage_run *run, md_error *error) {
    double began = md_clock_seconds();
    MD_TRY(md_backend_save(run->backend, &run->fallback, error));
    run->fallback_expires =
        began + fmax(FALLBACK_SECONDS, FALLBACK_COSTS * (md_clock_seconds() - began));
    return MD_OK;
}

md_status md_stage_run_fall_back(md_stage_run *run, md_error *error) {
    return md_backend_restore(run->backend, &run->fallback, &run->setup->system,
                              run->at.planned ? run->plan.roles : NULL, error);
}

md_status md_stage_run_resume(md_stage_run *run, const md_stage *stage, md_error *error) {
    run->stage = stage;
    run->plan.protocol.steps = run->fallback.protocol.steps = stage->steps;
    run->fallback.protocol.tap = run->plan.protocol.tap;
    MD_TRY(md_stage_run_fall_back(run, error));
    set_scene(run);
    return MD_OK;
}

static bool is_under_way(const md_stage_run *run) {
    return run->backend->step > run->at.first_step && !md_stage_run_is_over(run);
}

md_status md_stage_run_check_loadable(const md_stage_run *run, md_error *error) {
    md_traits has = md_protocol_traits(&run->backend->protocol);
    if (is_under_way(run) && (has.moving_cell || has.indenter || has.minimizer))
        return MD_REFUSE(error,
                         "the state cannot be set amid stage \"%s\", which moves the cell, indents "
                         "or minimises",
                         run->stage->name);
    return MD_OK;
}

/* Beginning the protocol anew gives the forces. Its clock, chains and books are then put back. */
static md_status load_under_way(md_stage_run *run, md_error *error) {
    md_backend *backend = run->backend;
    md_protocol protocol = backend->protocol;
    md_control control = backend->control;
    MD_TRY(md_backend_begin(backend, &protocol, &run->setup->system,
                            run->at.planned ? run->plan.roles : NULL, error));
    MD_TRY(md_stage_run_save(run, error));
    run->fallback.protocol = protocol;
    run->fallback.control = control;
    return md_stage_run_fall_back(run, error);
}

md_status md_stage_run_load(md_stage_run *run, md_error *error) {
    bool under_way = is_under_way(run);
    if (under_way && run->backend->protocol.tap.count > 0)
        MD_TRY(md_backend_read_tap(run->backend, error));
    MD_TRY(under_way ? load_under_way(run, error)
                     : md_backend_begin(run->backend, &(md_protocol){0}, &run->setup->system, NULL,
                                        error));
    run->at.energy_offset = run->backend->step > 0
                                ? run->at.now.conserved_energy - energy_on_the_books(run->backend)
                                : 0;
    double time = run->at.now.time;
    observe(run);
    run->at.now.time = time;
    return under_way || md_stage_run_is_over(run) ? MD_OK
                                                  : md_stage_run_begin(run, run->stage, error);
}

/* Strains the relaxed atoms evenly by one increment. */
static md_status start_next_leg(md_stage_run *run, md_error *error) {
    const md_load_settings *load = md_stage_load(run->stage);
    md_system *system = &run->setup->system;
    md_matrix mode = run->plan.protocol.cell.load;
    double increment = load->strain / (double)load->increments;
    double reached = md_matrix_trace(mode) * increment * (double)run->at.leg;
    md_matrix change = md_matrix_add(md_matrix_diagonal(1), increment / (1 + reached), mode);
    MD_TRY(md_backend_fetch_system(run->backend, system, error));
    md_system_deform(system, &change);

    md_protocol protocol = run->plan.protocol;
    for (int k = 0; k < protocol.cell.count; k++)
        protocol.cell.pull[k] *= md_cell_measure(&system->cell) / run->plan.first_measure;
    begin_leg(run, run->at.leg + 1);
    return md_backend_begin(run->backend, &protocol, system, run->plan.roles, error);
}

static int64_t left_in_leg(const md_stage_run *run) {
    return run->at.converged ? 0 : run->stage->steps - (run->at.now.step - run->at.leg_first_step);
}

md_status md_stage_run_advance(md_stage_run *run, int64_t steps, md_error *error) {
    md_backend *backend = run->backend;
    bool minimizing = md_stage_minimizes(run->stage);
    if (left_in_leg(run) == 0)
        MD_TRY(start_next_leg(run, error));
    int64_t done = backend->step - run->at.leg_first_step, left = left_in_leg(run);
    int64_t due = minimizing ? CONVERGENCE_EVERY - done % CONVERGENCE_EVERY
                             : md_measurements_next_due(&run->measurements) - done;
    steps = steps < left ? steps : left;
    steps = steps < due ? steps : due;
    if (md_clock_seconds() >= run->fallback_expires)
        MD_TRY(md_stage_run_save(run, error));
    md_status status = md_backend_advance(backend, steps, error);
    run->blew_up = backend->blown_at > 0;
    MD_TRY(status);
    observe(run);

    run->at.converged = minimizing && steps == due && backend->control.fire.converged_at >= 0;
    bool between_legs = left_in_leg(run) == 0 && !md_stage_run_is_over(run);
    if (minimizing && !between_legs)
        return MD_OK;
    return md_measurements_sample(&run->measurements, &run->scene, between_legs, &run->at.enough,
                                  error);
}

bool md_stage_run_is_over(const md_stage_run *run) {
    return md_stage_run_steps_left(run) == 0;
}

int64_t md_stage_run_steps_left(const md_stage_run *run) {
    int64_t later_legs = md_stage_legs(run->stage) - 1 - run->at.leg;
    return run->at.enough ? 0 : left_in_leg(run) + later_legs * run->stage->steps;
}

md_status md_stage_run_finish(md_stage_run *run, md_error *error) {
    MD_TRY(md_measurements_sample(&run->measurements, &run->scene, true, &(bool){false}, error));
    return md_measurements_finish(&run->measurements, &run->scene, error);
}

void md_stage_run_destroy(md_stage_run *run) {
    clear_stage(run);
    md_backend_state_destroy(&run->fallback);
}
