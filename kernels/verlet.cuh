// Velocity Verlet for one atom. A step is a half kick, a drift, new forces, and another half kick:
//
//     kick:  v += a dt / 2
//     drift: x += v dt
//
// The two half kicks of consecutive steps are never merged into one, so a run that stops between
// them gives the same bits as one that does not.
#pragma once

#include "launch.cuh"

namespace MD_PRECISION {

// An atom's position, in fixed point (see fixed.cuh), and its velocity in angstrom/fs.
struct motion {
    fixed x[3];
    md_real v[3];
};

__device__ inline motion load_motion(const launch &l, int atom) {
    motion m;
    for (int c = 0; c < 3; c++) {
        m.x[c] = l.from.position[c][atom];
        m.v[c] = l.from.velocity[c][atom];
    }
    return m;
}

__device__ inline void store_motion(const launch &l, int atom, const motion &m) {
    for (int c = 0; c < 3; c++) {
        l.to.position[c][atom] = m.x[c];
        l.to.velocity[c][atom] = m.v[c];
    }
}

__device__ inline void kick(const launch &l, motion &m, const md_real acceleration[3]) {
    for (int c = 0; c < 3; c++)
        m.v[c] = md_fma(acceleration[c], l.half_step, m.v[c]);
}

// Moves the atom from `step` to the next. A speed that is too high, or NaN, stops the run.
__device__ inline void drift(const launch &l, motion &m, uint32_t step) {
    if (!(md_real_dot(m.v, m.v) <= l.runaway_speed2))
        raise_stop_flag(l, step + 1, MD_GPU_BLEW_UP);
    for (int c = 0; c < 3; c++)
        m.x[c] += rounded(m.v[c] * l.fixed_per_speed);
}

// The update as a kernel of its own, with one thread for each atom and the accelerations from
// device memory. `kicks` is 2 if the last step still lacks its second half kick, and otherwise 1.
__device__ inline void kick_and_drift(const launch &l, int kicks) {
    int atom = reverse_thread_atom();
    if (atom >= l.count)
        return;
    motion m = load_motion(l, atom);
    md_real acceleration[3];
    for (int c = 0; c < 3; c++)
        acceleration[c] = l.acceleration[c][atom];
    for (int k = 0; k < kicks; k++)
        kick(l, m, acceleration);
    if (cancelled(l, l.step + 1))
        return;
    drift(l, m, l.step);
    store_motion(l, atom, m);
}

} // namespace MD_PRECISION
