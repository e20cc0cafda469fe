// Velocity Verlet for one atom. The two half kicks of consecutive steps are never merged into one,
// so stopping between them changes no bit.
#pragma once

#include "launch.cuh"

namespace MD_PRECISION {

struct motion {
    word x[3];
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

// Moves the atom from `step` to the next.
__device__ inline void drift(const launch &l, motion &m, uint32_t step) {
    if (!(md_real_dot(m.v, m.v) <= l.runaway_speed2))
        raise_alarm(l, step + 1, MD_GPU_BLEW_UP);
    for (int c = 0; c < 3; c++)
        m.x[c] += rounded(m.v[c] * l.words_per_speed);
}

// The unfused update, from the acceleration buffer. It only streams memory, so each thread has the
// loads of several atoms in flight at once.
constexpr int ATOMS_PER_THREAD = MD_DOUBLE ? 2 : 4;

inline int blocks_for_update(int count) {
    return blocks_for((count - 1) / ATOMS_PER_THREAD + 1);
}

__device__ inline void kick_and_drift(const launch &l, int kicks) {
    int first = blockIdx.x * BLOCK * ATOMS_PER_THREAD + threadIdx.x;
    motion m[ATOMS_PER_THREAD];
    md_real acceleration[ATOMS_PER_THREAD][3];
#pragma unroll
    for (int k = 0; k < ATOMS_PER_THREAD; k++) {
        int atom = min(first + k * BLOCK, l.count - 1);
        m[k] = load_motion(l, atom);
        for (int c = 0; c < 3; c++)
            acceleration[k][c] = l.acceleration[c][atom];
    }
    if (cancelled(l, l.step + 1))
        return;
#pragma unroll
    for (int k = 0; k < ATOMS_PER_THREAD; k++)
        if (first + k * BLOCK < l.count) {
            for (int half = 0; half < kicks; half++)
                kick(l, m[k], acceleration[k]);
            drift(l, m[k], l.step);
            store_motion(l, first + k * BLOCK, m[k]);
        }
}

} // namespace MD_PRECISION
