// A driven step in the kernels. physics/driven.h has what happens to each atom.
//
// A launch at step n reads its turn from beat n. It finds its cue in beat n + 1, sums into that,
// and leaves the new control there. So a launch that fails loses nothing here either.
#pragma once

#include "stencil.cuh"

namespace MD_PRECISION {

// Bonds are always mapped by F. When that is the identity, it changes no bit.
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
__device__ inline void indent(const launch &l, const driver &d, const owned &me, int atom,
                              md_atom &one, md_term_sink &sink) {
    const md_gpu_record &record = l.record[atom];
    double position[3];
    for (int c = 0; c < 3; c++)
        position[c] = angstrom_of(widen(me.m.x[c], me.anchor, record, d.drift[c], c) +
                                  wide_shift(d.protocol.indenter.cell, record.wraps, c));
    md_atom_indent(&one, &d.protocol, &steer().cue, position, &sink);
}

__device__ inline bool has_langevin(const md_protocol &p) {
    bool found = false;
    for (int b = 0; b < p.bath_count; b++)
        found |= p.bath[b].thermostat == MD_LANGEVIN;
    return found;
}

// From the stencil's forces to the warp's terms. `atom` is the tile's first if the thread owns
// none.
template <unsigned Form>
__device__ inline md_atom close_atom(const launch &l, const driver &d, const tile &t,
                                     const owned &me, const outcome &out, int atom, int id,
                                     uint32_t step) {
    md_atom one = {};
    if ((threadIdx.x & ~31) >= t.own)
        return one;
    md_real virial[9] = {};
    if (threadIdx.x < t.own) {
        one = atom_of(me.m, out.acceleration, me.mobility, me.anchor.role);
        if (md_protocol_needs_virial(&d.protocol))
            gather_virial<Form>(l, me.s, out, virial);
    }
    md_term_sink sink = {true};
    if (d.protocol.indenter.radius > 0)
        indent(l, d, me, atom, one, sink);
    md_atom_close(&one, &d.protocol, &steer().cue, &steer().turn, id, virial, &sink);
    if (!sink.sound)
        raise_alarm(l, step, MD_GPU_BLEW_UP);
    return one;
}

// Moves the atom from `step` to the next.
__device__ inline void open_atom(const launch &l, const driver &d, const md_real_turn &turn,
                                 md_atom &one, motion &m, uint32_t step) {
    md_real move[3];
    md_atom_open(&one, &d.protocol, &turn, move);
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
    bool wanted = !cancelled(l, l.step);
    md_gpu_beat &beat = d.beats[l.step + 1];
    tile t;
    streamed me = load_tile<Form, true>(l, t);
    copy_by_block(steer().turn, turn_of(d.beats[l.step]));
    copy_by_block(steer().cue, beat.cue);
    outcome out;
    if (!stencil<Form>(l, t, me, l.step, wanted, out))
        return;

    int atom = atom_or_first(l, t), id = has_langevin(d.protocol) ? l.record[atom].id : 0;
    md_atom one = close_atom<Form>(l, d, t, me, out, atom, id, l.step);
    for (int c = 0; c < 3 && threadIdx.x < t.own; c++) {
        l.to.velocity[c][atom] = one.v[c];
        l.acceleration[c][atom] = one.a[c];
    }
    check_lists(l, t, me.watches, me.anchor, 0);
    __syncthreads(); // every warp's terms are in shared memory
    post_terms<false>(d, beat, t.own);
}

// For a grid of one warp.
__device__ inline void control_step(const launch &l, const driver &d) {
    md_gpu_beat &beat = d.beats[l.step + 1];
    if (cancelled(l, l.step))
        return;
    copy_by_block(steer().control, d.beats[l.step].control);
    copy_by_block(steer().cue, beat.cue);
    collect_terms<false>(d, beat, 1);
    __syncwarp(); // the control is in shared memory
    if (threadIdx.x == 0)
        check_stretch(l, d, l.step);
    run_control(d);
    __syncwarp(); // the rounded turn is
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
    if (settles)
        md_atom_settle(&one, &d.protocol, &turn);
    keep_velocity(m, one);
    if (opens)
        open_atom(l, d, turn, one, m, l.step);
    for (int c = 0; c < 3 && !opens; c++)
        l.acceleration[c][atom] = one.a[c];
    store_motion(l, atom, m);
}

} // namespace MD_PRECISION
