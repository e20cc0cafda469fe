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

__device__ inline md_atom atom_of(const motion &m, const md_real acceleration[3],
                                  md_real inverse_mass, int integration_group) {
    return {{m.v[0], m.v[1], m.v[2]},
            {acceleration[0], acceleration[1], acceleration[2]},
            inverse_mass,
            md_inverse(inverse_mass),
            integration_group};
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

// The virial of the bonds and of the added forces.
template <unsigned Form>
__device__ inline void total_virial(const launch &l, const coupling &d, md_features features,
                                    const local_atom &me, const force_result &out, int atom,
                                    md_real virial[9]) {
    gather_virial<Form>(l, me.central, out, virial);
    if (features.added_forces)
        for (int k = 0; k < 9; k++)
            virial[k] += added_value(l, d, MD_ADDED_VIRIAL + k, atom);
}

// Adds the pair and external forces to the stencil's, does the final integrate, and adds the warp's
// contributions to the global sums. A thread with no local atom passes the tile's first as `atom`.
template <unsigned Form>
__device__ inline md_atom final_integrate_atom(const launch &l, const coupling &d, md_step s,
                                               const tile &t, const local_atom &me,
                                               const force_result &out, int atom, int id,
                                               uint32_t step) {
    md_atom one = {};
    if ((threadIdx.x & ~31) >= t.locals)
        return one;
    md_real virial[9] = {};
    if (threadIdx.x < t.locals) {
        one = atom_of(me.m, out.acceleration, me.inverse_mass, me.info.integration_group);
        if (md_features_need_virial(s.features))
            total_virial<Form>(l, d, s.features, me, out, atom, virial);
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
        continuous_position(l, d, atom, me.m, me.info, position);
        md_atom_add_external(&one, s, d.external, position, &accumulator);
    }
    md_atom_final_integrate(&one, s, &block_integrator().coefficients, id, virial, &accumulator);
    if (s.features.samples && threadIdx.x < t.locals)
        md_atom_sample(&one, s, virial, id);
    if (!accumulator.in_range)
        raise_stop_flag(l, step, MD_GPU_BLEW_UP);
    return one;
}

// Moves the atom from `step` to the next.
__device__ inline void initial_integrate_atom(const launch &l, const coupling &d, md_step s,
                                              const md_real_coefficients &coefficients, int atom,
                                              md_atom &one, motion &m, uint32_t step) {
    md_real move[3];
    md_atom_initial_integrate(&one, s, &coefficients, move);
    if (s.features.reflecting_walls) {
        double position[3];
        continuous_position(l, d, atom, m, l.info[atom], position);
        md_atom_reflect(&one, s, d.external, position, move);
    }
    if (!(md_real_dot(move, move) <= md_real(MD_MAX_MOVE * MD_MAX_MOVE)))
        raise_stop_flag(l, step + 1, MD_GPU_BLEW_UP);
    for (int c = 0; c < 3; c++)
        m.x[c] += rounded(move[c] * md_real(FIXED_PER_ANGSTROM));
    keep_velocity(m, one);
}

// ---- One step in three launches: final integrate, update the integrator state, rescale ----

// Computes a tile's forces and sums. Writes the velocities to `l.to`, and stores the accelerations.
template <bool MultiElement>
__device__ inline void final_integrate_tile(const launch &l, const coupling &d) {
    constexpr unsigned Form = COUPLED<MultiElement>;
    delay_if_asked(l, l.step);
    bool wanted = !cancelled(l, l.step);
    md_gpu_step_record &step_record = d.batch_buffer->step_record[l.step + 1];
    tile t;
    one_step_atom me = load_tile<Form, true>(l, t);
    copy_by_block(block_integrator().coefficients,
                  coefficients_of(d.batch_buffer->step_record[l.step]));
    copy_by_block(block_integrator().schedule[0], step_record.schedule);
    force_result out;
    if (!stencil<Form>(l, t, me, l.step, wanted, out))
        return;

    int atom = atom_or_first(l, t),
        id = d.features.langevin || d.features.samples ? l.identity[atom].id : 0;
    md_atom one = final_integrate_atom<Form>(
        l, d, {d.features, &d.integrator, &block_integrator().schedule[0]}, t, me, out, atom, id,
        l.step);
    for (int c = 0; c < 3 && threadIdx.x < t.locals; c++) {
        l.to.velocity[c][atom] = one.v[c];
        l.acceleration[c][atom] = one.a[c];
    }
    check_lists(l, t, me.outer_pairs, me.info, 0);
    __syncthreads(); // every warp's sums are in shared memory
    add_block_sums<false>(d, d.features, l.step, t.locals);
}

// Turns the global sums into the new integrator state and step coefficients. Launch one warp.
__device__ inline void update_integrator(const launch &l, const coupling &d) {
    md_gpu_step_record &step_record = d.batch_buffer->step_record[l.step + 1];
    if (cancelled(l, l.step))
        return;
    load_integrator(d, l.step);
    md_step s = step_with(d.features, l.step);
    if (s.features.moving_cell) {
        prepare_cell();
        check_stretch(l, d, l.step);
    }
    read_global_sums<false>(d, s.features, l.step, 1);
    update_coefficients(s);
    md_integrator_tally(&block_integrator().integrator_state, s, block_integrator().sums);
    if (s.features.moving_cell)
        move_cell(s);
    store_integrator(step_record);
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
        m.x[c] = l.from.position[c][atom];
        m.v[c] = (rescales ? l.to.velocity[c] : l.from.velocity[c])[atom];
        acceleration[c] = l.acceleration[c][atom];
    }
    md_atom one = atom_of(m, acceleration, l.inverse_mass[atom], l.info[atom].integration_group);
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

} // namespace MD_PRECISION
