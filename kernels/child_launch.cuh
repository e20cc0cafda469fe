// What the parent grids of the dynamic kernel share. dynamic.cu explains that kernel.
#pragma once

#include "coupled.cuh"
#include "interlayer.cuh"

namespace MD_PRECISION {

// The argument and the block size of a child, which the host prepares for the parent.
struct child_grid {
    launch l;
    int threads, shared_bytes;
};

// If the parent is to `move` the atoms, the child reads the state that the parent writes.
inline md_gpu_system after_parent(const md_gpu_system *system, bool move) {
    md_gpu_system after = *system;
    if (move)
        md_gpu_system_pass(&after, 1);
    return after;
}

inline child_grid child_of(const md_gpu_system *system, bool move, int threads) {
    // A test makes the launch fail by asking for more threads than a block may have.
    threads = system->fail_child_launch ? 2048 : threads;
    return {launch_of(after_parent(system, move)), threads, int(shared_bytes(system))};
}

// The parent's coupling, with the added forces of the child's step. Only children read those.
inline coupling coupling_of_parent(const md_gpu_system *system, bool move, bool finish) {
    coupling d = coupling_of(*system);
    d.features = coupling_of(after_parent(system, move), finish).features;
    d.observed = finish;
    return d;
}

// One thread of the parent launches the children, unless an earlier step has set the stop flag.
__device__ inline bool is_launching_thread(const launch &l, const child_grid &child) {
    return blockIdx.x == 0 && threadIdx.x == 0 && !cancelled(l, child.l.step);
}

// Only the launching thread learns that any of its launches failed, so it passes the error to the
// host.
__device__ inline void report_launch(const launch &child) {
    cudaError_t status = cudaGetLastError();
    if (status != cudaSuccess) {
        child.status->child_error = status;
        raise_stop_flag(child, child.step, MD_GPU_CHILD_FAILED);
    }
}

// The children of a coupled step that do not depend on the bonded force.
__device__ void launch_added_children(const launch &l, const coupling &d,
                                      const interlayer_launch &f, bool observed);
__device__ void launch_update_child(const launch &l, const coupling &d);

} // namespace MD_PRECISION
