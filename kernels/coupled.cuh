// The coupled step in the kernels: a step with global sums, pair forces or walls. integrate/atom.h
// has what happens to each atom.
//
// Step n reads its coefficients from step record n, and its schedule (targets and noise) from
// record n + 1. It writes its sums and the new integrator state to record n + 1. So a launch that
// fails leaves the last good integrator state intact.
#pragma once

#include "pair_forces.cuh"

namespace MD_PRECISION {

// The stencil's form in a kernel that takes any integrator. If the cell is fixed the strain is
// zero, and applying it changes no bit.
template <bool MultiElement>
constexpr unsigned COUPLED = STRAINED | (MultiElement ? MULTI_ELEMENT : SINGLE_ELEMENT);

// Every branch and instruction fetch lengthens the step. So the usual long runs, under one
// thermostat that scales velocities, have kernel variants with no other features compiled in.
// NOTHING_EXTERNAL leaves out only the features that need the most registers.
enum variant { BATH, BATH_AND_CELL, BATH_AND_HEAT, BATH_AND_GROUPS, NOTHING_EXTERNAL, ANYTHING };

template <bool MultiElement, variant Variant>
constexpr unsigned FORM_OF =
    Variant == BATH_AND_CELL || Variant >= NOTHING_EXTERNAL ? COUPLED<MultiElement>
                                                            : COUPLED<MultiElement> & ~STRAINED;

__host__ __device__ inline md_features narrow(md_features features, variant kind) {
    if (kind == NOTHING_EXTERNAL) {
        features.minimizer = features.sphere = false;
        features.external_forces = features.reflecting_walls = false;
        features.groups = {};
    }
    if (kind >= NOTHING_EXTERNAL)
        return features;
    md_features narrowed = {kind == BATH_AND_HEAT ? features.baths > 0 : 1};
    narrowed.samples = kind == BATH_AND_HEAT && features.samples;
    narrowed.moving_cell = kind == BATH_AND_CELL;
    narrowed.current = narrowed.drive = kind == BATH_AND_HEAT;
    narrowed.adaptive = (kind == BATH || kind == BATH_AND_CELL) && features.adaptive;
    if (kind == BATH_AND_GROUPS) {
        narrowed.constrained_atoms = features.constrained_atoms;
        narrowed.groups.forces = features.groups.forces;
        narrowed.groups.springs = features.groups.springs;
    }
    return narrowed;
}

inline bool fits(md_features features, variant kind) {
    md_features narrowed = narrow(features, kind);
    narrowed.drive &= features.drive; // a drive of zero changes no bit
    return md_features_bonds_alone(features) && narrowed.langevin == features.langevin &&
           narrowed.adaptive == features.adaptive &&
           memcmp(&narrowed.groups, &features.groups, sizeof features.groups) == 0 &&
           md_features_sums(features) == md_features_sums(narrowed);
}

// The first of the variants that a kernel has which can take these features.
inline variant variant_of(md_features features, std::initializer_list<variant> compiled) {
    for (variant kind : compiled)
        if (fits(features, kind))
            return kind;
    return ANYTHING;
}

// What a step may need to know of an atom that is stored by its id.
struct atom_label {
    int id, sample_slot;
    uint32_t memberships;
};

__device__ inline atom_label label_of(const launch &l, const coupling &d, md_features features,
                                      int atom) {
    bool in_groups = md_group_forces_any(features.groups);
    int id = features.langevin || features.samples || in_groups ? l.identity[atom].id : 0;
    return {id, features.samples ? d.integrator.samples.slot[id] : -1,
            in_groups ? d.integrator.groups.memberships[id] : 0};
}

__device__ inline md_atom atom_of(const motion &m, const md_real acceleration[3],
                                  md_real inverse_mass, int integration_group,
                                  uint32_t memberships) {
    return {{m.v[0], m.v[1], m.v[2]},
            {acceleration[0], acceleration[1], acceleration[2]},
            inverse_mass,
            md_inverse(inverse_mass),
            integration_group,
            memberships};
}

__device__ inline void keep_velocity(motion &m, const md_atom &atom) {
    for (int c = 0; c < 3; c++)
        m.v[c] = atom.v[c];
}

// The atom's position with the wrapping into the cell undone. External forces need a position that
// does not depend on when the lists were built.
__device__ inline void continuous_position(const launch &l, const coupling &d, int atom,
                                           const motion &m, md_gpu_atom_info info,
                                           double position[3]) {
    const md_gpu_identity &identity = l.identity[atom];
    for (int c = 0; c < 3; c++)
        position[c] = angstrom_of(unwrap(m.x[c], info, identity, d.centre_displacement[c], c) +
                                  unwrapped_shift(d.cell, identity.image_flags, c));
}

// A gas pressure needs the positions of atoms in other tiles, so a launch before the step's own
// stores them by id.
__device__ inline void store_position_by_id(const launch &l, const coupling &d) {
    int atom = thread_atom();
    if (atom >= l.count)
        return;
    double position[3];
    continuous_position(l, d, atom, load_motion(l, atom), l.info[atom], position);
    md_scatter(d.position_by_id, l.identity[atom].id, position);
}

// The whole warp calls this.
__device__ inline void add_group_forces(const launch &l, const coupling &d, md_step s,
                                        const local_atom &me, int atom, int id, md_atom &one,
                                        md_accumulator &accumulator) {
    md_real force[3] = {};
    md_atom_find_pressure_force(&one, s, d.external, d.position_by_id, id, force);
    md_atom_add_applied_forces(&one, s, force, &accumulator);
    md_atom_add_springs(&one, s, &block_integrator().coefficients, &accumulator);
    double position[3] = {};
    if (s.features.groups.motions > 0 && one.memberships >> MD_FIRST_MOTION_BIT)
        continuous_position(l, d, atom, me.m, unpacked(me.info), position);
    md_atom_follow_motions(&one, s, position, &accumulator);
}

__device__ inline void add_pair_virial(const launch &l, const coupling &d, md_features features,
                                       int atom, md_real virial[9]) {
    if (features.added_forces)
        for (int k = 0; k < 9; k++)
            virial[k] += added_value(l, d, MD_ADDED_VIRIAL + k, atom);
}

// A batch must end at a step after which the timestep is too long. The step that does end it
// reports the longest timestep instead. The whole warp calls this.
__device__ inline void check_timestep(const launch &l, const coupling &d, md_step s,
                                      const md_atom &one, uint32_t step) {
    float longest = float(md_atom_longest_timestep(&one, s));
    if (d.observed) {
        unsigned least = least_of_warp(__float_as_uint(longest));
        if (lane() == 0)
            atomicMin(&l.status->longest_timestep, least);
    } else if (longest < s.integrator->timestep) {
        raise_stop_flag(l, step, MD_GPU_TIMESTEP_TOO_LONG);
    }
}

// Adds the pair and external forces to the bonded force's `acceleration`, does the final integrate,
// and adds the warp's contributions to the global sums. bonded_virial(virial) is called if the step
// needs it. The block's first `locals` threads have an atom, and the others pass any valid `atom`.
template <typename Virial>
__device__ inline md_atom
final_integrate_atom(const launch &l, const coupling &d, md_step s, int locals,
                     const local_atom &me, const md_real acceleration[3], int atom,
                     atom_label label, uint32_t step, Virial bonded_virial) {
    md_atom one = {};
    if ((threadIdx.x & ~31) >= locals)
        return one;
    md_real virial[9] = {};
    if (threadIdx.x < locals) {
        one = atom_of(me.m, acceleration, me.inverse_mass, unpacked(me.info).integration_group,
                      label.memberships);
        if (md_features_need_virial(s.features)) {
            bonded_virial(virial);
            add_pair_virial(l, d, s.features, atom, virial);
        }
        if (s.features.added_forces) {
            md_real force[3];
            for (int c = 0; c < 3; c++)
                force[c] = added_value(l, d, MD_ADDED_FORCE + c, atom);
            md_atom_add_force(&one, force);
        }
    }
    md_accumulator accumulator = {true};
    if (s.features.external_forces) {
        double position[3];
        continuous_position(l, d, atom, me.m, unpacked(me.info), position);
        md_atom_add_external(&one, s, d.external, position, &accumulator);
    }
    if (md_group_forces_any(s.features.groups))
        add_group_forces(l, d, s, me, atom, label.id, one, accumulator);
    md_atom_final_integrate(&one, s, &block_integrator().coefficients, label.id, virial,
                            &accumulator);
    store_warp_sums(accumulator, s.features);
    if (s.features.samples && threadIdx.x < locals)
        md_atom_sample(&one, s, virial, label.sample_slot);
    if (s.features.adaptive)
        check_timestep(l, d, s, one, step);
    if (!accumulator.in_range)
        raise_stop_flag(l, step, MD_GPU_BLEW_UP);
    return one;
}

// Moves the atom from `step` to the next. A move that is `checked` stops the run if it is too long.
__device__ inline void initial_integrate_atom(const launch &l, const coupling &d, md_step s,
                                              const md_real_coefficients &coefficients, int atom,
                                              md_atom &one, motion &m, uint32_t step,
                                              bool checked = true) {
    md_real move[3];
    md_atom_initial_integrate(&one, s, &coefficients, move);
    if (s.features.reflecting_walls) {
        double position[3];
        continuous_position(l, d, atom, m, l.info[atom], position);
        md_atom_reflect(&one, s, d.external, position, move);
    }
    if (checked && !(md_real_dot(move, move) <= md_real(MD_MAX_MOVE * MD_MAX_MOVE)))
        raise_stop_flag(l, step + 1, MD_GPU_BLEW_UP);
    for (int c = 0; c < 3; c++)
        m.x[c] += rounded(move[c] * md_real(FIXED_PER_ANGSTROM));
    keep_velocity(m, one);
}

// ---- One step at a time: final integrate, update the integrator state, rescale ----

// The whole block calls this, and a barrier must follow.
__device__ inline void load_coefficients_and_schedule(const launch &l, const coupling &d) {
    md_gpu_step_record *record = &d.batch_buffer->step_record[l.step];
    copy_by_block(block_integrator().coefficients, coefficients_of(record[0]));
    copy_by_block(block_integrator().schedule[0], record[1].schedule);
}

// As final_integrate_atom. Writes the atom to `l.to`, and stores the acceleration.
template <typename Virial>
__device__ inline void
final_integrate_and_store(const launch &l, const coupling &d, md_features features, int locals,
                          const local_atom &me, const md_real acceleration[3], int atom,
                          Virial bonded_virial) {
    md_atom one = final_integrate_atom(
        l, d, {features, &d.integrator, &block_integrator().schedule[0]}, locals, me, acceleration,
        atom, label_of(l, d, features, atom), l.step, bonded_virial);
    for (int c = 0; c < 3 && threadIdx.x < locals; c++) {
        l.to.position[c][atom] = me.m.x[c];
        l.to.velocity[c][atom] = one.v[c];
        l.acceleration[c][atom] = one.a[c];
    }
}

// Computes a tile's forces and sums. `halo` and `move` are as for load_tile. With `half_kick`, the
// final integrate is only that and a sum, and needs no step record.
template <unsigned Form, typename Move = up_to_date>
__device__ inline void final_integrate_tile(const launch &l, const coupling &d,
                                            md_features features, md_gpu_halo halo, Move move = {},
                                            bool half_kick = false) {
    delay_if_asked(l, l.step);
    bool wanted = !cancelled(l, l.step);
    tile t;
    one_step_atom me = load_tile<Form, true>(l, t, halo, move);
    if (!half_kick)
        load_coefficients_and_schedule(l, d);
    else if (threadIdx.x == 0)
        block_integrator().coefficients.last_kick = l.half_step;
    force_result out;
    if (!stencil<Form>(l, t, me, l.step, wanted, out))
        return;

    final_integrate_and_store(
        l, d, features, t.locals, me, out.acceleration, atom_or_first(l, t),
        [&](md_real virial[9]) { gather_virial<Form>(l, me.central, out, virial); });
    check_lists(l, t, me.outer_pairs, unpacked(me.info), 0);
    __syncthreads(); // every warp's sums are in shared memory
    add_block_sums<false>(d, features, l.step, t.locals);
}

// Turns the global sums of `step` into the new integrator state and step coefficients. The whole
// block calls this, after load_integrator, and its first warp does the work.
__device__ inline void update_integrator(const launch &l, const coupling &d, md_features features,
                                         uint32_t step) {
    if (cancelled(l, l.step))
        return;
    __syncthreads(); // the integrator is in shared memory
    md_step s = step_with(features, step);
    if (threadIdx.x < 32) {
        if (features.moving_cell) {
            prepare_cell();
            check_stretch(l, d, step);
        }
        read_global_sums<false>(d, features, step, 1);
        update_coefficients(s);
        md_integrator_tally(&block_integrator().integrator_state, s, block_integrator().sums);
        if (features.moving_cell)
            move_cell(s);
    }
    store_integrator(d.batch_buffer->step_record[step + 1]);
}

// If `rescales`, ends the step by rescaling the velocities that final_integrate_tile wrote. If
// `integrates`, does the initial integrate of the next step. Each atom has one thread.
__device__ inline void rescale_and_move_atom(const launch &l, const coupling &d,
                                             const md_real_coefficients &coefficients,
                                             bool rescales, bool integrates) {
    int atom = reverse_thread_atom();
    if (atom >= l.count)
        return;
    motion m;
    md_real acceleration[3];
    for (int c = 0; c < 3; c++) {
        m.x[c] = (rescales ? l.to.position[c] : l.from.position[c])[atom];
        m.v[c] = (rescales ? l.to.velocity[c] : l.from.velocity[c])[atom];
        acceleration[c] = l.acceleration[c][atom];
    }
    md_atom one = atom_of(m, acceleration, l.inverse_mass[atom], l.info[atom].integration_group,
                          label_of(l, d, d.features, atom).memberships);
    if (cancelled(l, l.step + 1))
        return;
    md_step s = {d.features, &d.integrator, nullptr};
    if (rescales)
        md_atom_rescale(&one, s, &coefficients);
    keep_velocity(m, one);
    if (integrates)
        initial_integrate_atom(l, d, s, coefficients, atom, one, m, l.step);
    for (int c = 0; c < 3 && !integrates; c++)
        l.acceleration[c][atom] = one.a[c];
    store_motion(l, atom, m);
}

// As `observe`, from the energy and virial of the bonded force. Adds those of the pair forces, and
// the energy of the walls.
__device__ inline md_totals observe_coupled(const launch &l, const coupling &d,
                                            const local_atom &me, int atom, md_real energy,
                                            md_real virial[9]) {
    add_pair_virial(l, d, d.features, atom, virial);
    if (d.features.added_forces)
        energy += added_value(l, d, MD_ADDED_ENERGY, atom);
    if (d.features.external_forces) {
        double position[3];
        continuous_position(l, d, atom, me.m, unpacked(me.info), position);
        energy += md_real(md_external_evaluate(d.external, 0, position).wall_energy);
    }
    return observe(l, me, atom, energy, virial);
}

// The launches of flat_coupled.cu that do not depend on the bonded force.
void launch_added_forces(const md_gpu_system &system, const launch &l, const coupling &d,
                         bool observed);
void launch_update(const md_gpu_system &system, const launch &l, const coupling &d);
void launch_rescale(const md_gpu_system &system, const launch &l, const coupling &d,
                    bool integrates);

// interlayer.cu. After an observed step has integrated the atoms, remove_impulse_weight leaves the
// true virial for the totals.
void launch_interlayer_force(const md_gpu_system &system, const launch &l, bool observed);
void remove_impulse_weight(const md_gpu_system &system, const launch &l);

} // namespace MD_PRECISION
