// Many steps to a launch. Each atom stays in its thread's registers, and a tile waits only for the
// letters of its own halo. This is safe because:
//
// - the launch is cooperative, so every block is resident;
// - halos are mutual. A tile sends step s + 2 only after it has had step s + 1 from every tile that
//   reads it, and they sent that after reading step s. So two letters for each atom are enough;
// - a tag is never used twice, across launches too;
// - `from` is never written, so the host can start from it again after an alarm or a time-out.
#pragma once

#include "halo_exchange.cuh"
#include "stencil.cuh"

namespace MD_PRECISION {

struct exchange {
    letter *mailbox;
    uint32_t first_tag;
    int steps, poll_limit;
};

struct resident : owned {
    int sender;    // whether some halo holds this thread's own atom
    int source;    // the halo atom that it receives, or -1
    word shift[3]; // and that atom's periodic shift
};

__device__ inline letter *letter_of(const launch &l, const exchange &e, int atom, uint32_t tag) {
    return &e.mailbox[(tag & 1) * l.count + atom];
}

// The own atom as it stands `elapsed` steps into the launch.
__device__ inline void publish(const launch &l, const exchange &e, const resident &me,
                               int elapsed) {
    uint32_t tag = e.first_tag + elapsed;
    if (me.sender && elapsed < e.steps)
        send(letter_of(l, e, first_atom(l.tiles) + threadIdx.x, tag), me.m.x, tag);
}

// Needs a thread for each halo atom.
template <bool Alloy>
__device__ inline resident move_in(const launch &l, const exchange &e, const tile &t) {
    bool owner = threadIdx.x < t.own;
    resident me = {load_owned(l, atom_or_first(l, t))};
    me.sender = owner && l.tiles.exported[atom_or_first(l, t)];
    if (Alloy && owner)
        shared().species[threadIdx.x] = me.anchor.species;

    md_gpu_halo halo = load_halo_entry(l, reverse_rank());
    if (Alloy && halo.atom >= 0)
        shared().species[t.own + reverse_rank()] = uint8_t(halo.code >> SPECIES_SHIFT);
    me.source = halo.atom;
    halo_shift(l, halo.code, me.shift);
    publish(l, e, me, 0);
    return me;
}

// Places this thread's atoms. Returns false if the halo atom's letter did not come.
__device__ inline bool place_residents(const launch &l, const exchange &e, const tile &t,
                                       const resident &me, int elapsed) {
    delay_if_asked(l, l.step + elapsed);
    if (threadIdx.x < t.own)
        place_atom(threadIdx.x, me.m.x);
    if (me.source < 0)
        return true;
    word x[3];
    uint32_t tag = e.first_tag + elapsed;
    bool arrived = receive(letter_of(l, e, me.source, tag), x, tag, e.poll_limit);
    for (int c = 0; c < 3; c++)
        x[c] += me.shift[c];
    place_atom(t.own + reverse_rank(), x);
    return arrived;
}

// A block that has a multiprocessor to itself gets more registers, and with them a shorter step.
inline bool has_room(const md_gpu_system *system) {
    return system->tiles.count * system->sharing <= system->multiprocessors;
}

template <typename Kernel>
cudaError_t resident_blocks(Kernel kernel, const md_gpu_system *system, int *per_multiprocessor) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(
        per_multiprocessor, kernel, system->tiles.threads, shared_bytes(system));
}

// The kernel takes a launch, an exchange, and then `more`.
template <typename Kernel, typename... More>
cudaError_t launch_resident(Kernel kernel, const md_gpu_system *system, int steps, More... more) {
    launch l = launch_of(*system);
    exchange e = {static_cast<letter *>(system->mailbox), system->tag, steps, system->poll_limit};
    void *arguments[] = {&l, &e, &more...};
    int blocks = system->fail_cooperative_launch ? 1 << 20 : system->tiles.count; // too many to fit
    return cudaLaunchCooperativeKernel(kernel, blocks, system->tiles.threads, arguments,
                                       shared_bytes(system), system->stream);
}

} // namespace MD_PRECISION
