// A driven step in the kernels. integrate/atom.h has what happens to each atom.
//
// A launch at step n reads its turn from beat n. It finds its cue in beat n + 1, sums into that,
// and leaves the new control there. So a launch that fails loses nothing here either.
#pragma once

#include "stencil.cuh"

namespace MD_PRECISION {

// For a kernel that takes any protocol. Mapping the bonds by the identity changes no bit.
template <bool Alloy> constexpr unsigned DRIVEN = STRAINED | (Alloy ? ALLOY : PLAIN);

__device__ inline md_atom atom_of(const motion &m, const md_real acceleration[3], md_real mobility,
                                  int role) {
    return {{m.v[0], m.v[1], m.v[2]},
            {acceleration[0], acceleration[1], acceleration[2]},
            mobility,
            md_inverse(mobility),
            role};
}

__device__ inline void keep_velocity(motion &m, const md_atom &atom) {
    for (int c = 0; c < 3; c++)
        m.v[c] = atom.v[c];
}

// The indenter needs the same position whenever the lists were built, which is the continuous one.
__device__ inline void indent(const launch &l, const driver &d, md_step s, const owned &me,
                              int atom, md_atom &one, md_term_sink &sink) {
    const md_gpu_record &record = l.record[atom];
    double position[3];
    for (int c = 0; c < 3; c++)
        position[c] = angstrom_of(widen(me.m.x[c], me.anchor, record, d.drift[c], c) +
                                  wide_shift(d.protocol.indenter.cell, record.wraps, c));
    md_atom_indent(&one, s, position, &sink);
}

// From the stencil's forces to the warp's terms. `atom` is the tile's first if the thread owns
// none.
template <unsigned Form>
__device__ inline md_atom close_atom(const launch &l, const driver &d, md_step s, const tile &t,
                                     const owned &me, const outcome &out, int atom, int id,
                                     uint32_t step) {
    md_atom one = {};
    if ((threadIdx.x & ~31) >= t.own)
        return one;
    md_real virial[9] = {};
    if (threadIdx.x < t.own) {
        one = atom_of(me.m, out.acceleration, me.mobility, me.anchor.role);
        if (md_traits_need_virial(s.has))
            gather_virial<Form>(l, me.s, out, virial);
    }
    md_term_sink sink = {true};
    if (s.has.indenter)
        indent(l, d, s, me, atom, one, sink);
    md_atom_close(&one, s, &steer().turn, id, virial, &sink);
    if (s.has.tap && threadIdx.x < t.own)
        md_atom_tap(&one, s, virial, id);
    if (!sink.sound)
        raise_alarm(l, step, MD_GPU_BLEW_UP);
    return one;
}

// Moves the atom from `step` to the next.
__device__ inline void open_atom(const launch &l, md_step s, const md_real_turn &turn, md_atom &one,
                                 motion &m, uint32_t step) {
    md_real move[3];
    md_atom_open(&one, s, &turn, move);
    if (!(md_real_dot(move, move) <= md_real(MD_MAX_MOVE * MD_MAX_MOVE)))
        raise_alarm(l, step + 1, MD_GPU_BLEW_UP);
    for (int c = 0; c < 3; c++)
        m.x[c] += rounded(move[c] * md_real(WORDS_PER_ANGSTROM));
    keep_velocity(m, one);
}

// ---- One step in three launches: close, control and turn ----

// Writes the velocities to `to`, and the accelerations.
template <bool Alloy> __device__ inline void close_tile(const launch &l, const driver &d) {
    constexpr unsigned Form = DRIVEN<Alloy>;
    delay_if_asked(l, l.step);
    bool wanted = !cancelled(l, l.step);
    md_gpu_beat &beat = d.score->beat[l.step + 1];
    tile t;
    streamed me = load_tile<Form, true>(l, t);
    copy_by_block(steer().turn, turn_of(d.score->beat[l.step]));
    copy_by_block(steer().cue[0], beat.cue);
    outcome out;
    if (!stencil<Form>(l, t, me, l.step, wanted, out))
        return;

    int atom = atom_or_first(l, t), id = d.traits.langevin || d.traits.tap ? l.record[atom].id : 0;
    md_atom one = close_atom<Form>(l, d, {d.traits, &d.protocol, &steer().cue[0]}, t, me, out, atom,
                                   id, l.step);
    for (int c = 0; c < 3 && threadIdx.x < t.own; c++) {
        l.to.velocity[c][atom] = one.v[c];
        l.acceleration[c][atom] = one.a[c];
    }
    check_lists(l, t, me.watches, me.anchor, 0);
    __syncthreads(); // every warp's terms are in shared memory
    post_terms<false>(d, d.traits, l.step, t.own);
}

// For a grid of one warp.
__device__ inline void control_step(const launch &l, const driver &d) {
    md_gpu_beat &beat = d.score->beat[l.step + 1];
    if (cancelled(l, l.step))
        return;
    load_steering(d, l.step);
    md_step s = step_with(d.traits, l.step);
    if (s.has.moving_cell) {
        prepare_cell();
        check_stretch(l, d, l.step);
    }
    collect_terms<false>(d, s.has, l.step, 1);
    steer_atoms(s);
    md_control_follow_up(&steer().control, s, steer().sums);
    if (s.has.moving_cell)
        move_cell(s);
    store_steering(beat);
}

// One thread to an atom, as kick_and_drift. It can settle what close_tile wrote, open the next
// step, or do both.
__device__ inline void turn_atom(const launch &l, const driver &d, const md_real_turn &turn,
                                 bool settles, bool opens) {
    int atom = reverse_thread_atom();
    if (atom >= l.count)
        return;
    motion m;
    md_real acceleration[3];
    for (int c = 0; c < 3; c++) {
        m.x[c] = l.from.position[c][atom];
        m.v[c] = (settles ? l.to.velocity[c] : l.from.velocity[c])[atom];
        acceleration[c] = l.acceleration[c][atom];
    }
    md_atom one = atom_of(m, acceleration, l.mobility[atom], l.anchor[atom].role);
    if (cancelled(l, l.step + 1))
        return;
    md_step s = {d.traits, &d.protocol, nullptr};
    if (settles)
        md_atom_settle(&one, s, &turn);
    keep_velocity(m, one);
    if (opens)
        open_atom(l, s, turn, one, m, l.step);
    for (int c = 0; c < 3 && !opens; c++)
        l.acceleration[c][atom] = one.a[c];
    store_motion(l, atom, m);
}

} // namespace MD_PRECISION
