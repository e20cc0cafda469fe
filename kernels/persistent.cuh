// What the persistent kernels share. They take many steps in one launch. Each atom stays in its
// thread's registers, and a tile waits only for the messages of its own halo. This is safe because:
//
// - the launch is cooperative, so all blocks run at the same time;
// - halos are mutual. A tile sends step s + 2 only after it has received step s + 1 from every tile
//   that reads it, and they sent that after reading step s. So the halo buffer needs only two
//   messages for each atom;
// - a stamp is never used twice, even in different launches;
// - `from` is never written, so the host can start from it again after a stop flag or a time-out.
#pragma once

#include "halo_exchange.cuh"
#include "stencil.cuh"

namespace MD_PRECISION {

struct exchange {
    void *halo_buffer;
    uint32_t first_stamp;
    int steps, poll_limit;
};

struct persistent_atom : local_atom {
    int sender; // whether this thread's local atom is in some halo
    int source; // the halo atom that it receives, or -1
};

template <int Vectors>
__device__ inline halo_message<Vectors> *message_of(const launch &l, const exchange &e, int atom,
                                                    uint32_t stamp) {
    return static_cast<halo_message<Vectors> *>(e.halo_buffer) + ((stamp & 1) * l.count + atom);
}

// Sends the vectors from which other tiles get the position of this thread's local atom, `elapsed`
// steps into the launch.
template <int Vectors>
__device__ inline void publish(const launch &l, const exchange &e, const persistent_atom &me,
                               const fixed (*x)[3], int elapsed) {
    uint32_t stamp = e.first_stamp + elapsed;
    if (me.sender && elapsed < e.steps)
        send(message_of<Vectors>(l, e, first_atom(l.tiles) + threadIdx.x, stamp), x, stamp);
}

// Returns false if the vectors of this thread's halo atom did not arrive.
template <int Vectors>
__device__ inline bool await_source(const launch &l, const exchange &e, const persistent_atom &me,
                                    fixed (*x)[3], int elapsed) {
    uint32_t stamp = e.first_stamp + elapsed;
    return receive(message_of<Vectors>(l, e, me.source, stamp), x, stamp, e.poll_limit);
}

// Needs a thread for each halo atom. This thread's is number `h`, with the entry `halo`.
template <bool MultiElement>
__device__ inline persistent_atom load_persistent_atoms(const launch &l, const tile &t, int h,
                                                        md_gpu_halo halo) {
    bool is_local = threadIdx.x < t.locals;
    persistent_atom me = {load_local_atom(l, atom_or_first(l, t))};
    me.sender = is_local && l.tiles.exported[atom_or_first(l, t)];
    if (MultiElement && is_local)
        shared().species[threadIdx.x] = unpacked(me.info).species;
    if (MultiElement && halo.atom >= 0)
        shared().species[t.locals + h] = uint8_t(halo.code >> SPECIES_SHIFT);
    me.source = halo.atom;
    return me;
}

// A block that has a multiprocessor to itself gets more registers, and with them a shorter step.
inline bool has_room(const md_gpu_system *system) {
    return system->tiles.count * system->sharing <= system->multiprocessors;
}

template <typename Kernel>
cudaError_t persistent_blocks(Kernel kernel, const md_gpu_system *system, int *per_multiprocessor) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(
        per_multiprocessor, kernel, system->tiles.threads, shared_bytes(system));
}

// The kernel takes a launch, an exchange, and then `more`.
template <typename Kernel, typename... More>
cudaError_t launch_persistent(Kernel kernel, const md_gpu_system *system, int steps, More... more) {
    launch l = launch_of(*system);
    exchange e = {system->halo_buffer, system->stamp, steps, system->poll_limit};
    void *arguments[] = {&l, &e, &more...};
    // A test makes the launch fail by asking for more blocks than fit on the GPU.
    int blocks = system->fail_cooperative_launch ? 1 << 20 : system->tiles.count;
    return cudaLaunchCooperativeKernel(kernel, blocks, system->tiles.threads, arguments,
                                       shared_bytes(system), system->stream);
}

} // namespace MD_PRECISION
