// The flat kernel, many steps to a launch. Each atom stays in its thread's registers, and a tile
// waits only for the letters of its own halo. This is safe because:
//
// - the launch is cooperative, so every block is resident;
// - halos are mutual. A tile sends step s + 2 only after it has had step s + 1 from every tile that
//   reads it, and they sent that after reading step s. So two letters for each atom are enough;
// - a tag is never used twice, across launches too;
// - `from` is never written, so the host can start from it again after an alarm or a time-out.
#include "mailbox.cuh"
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

// Needs a thread for each halo atom. `Blocks` is how many must fit on a multiprocessor: a block
// that has one to itself gets more registers, and with them a shorter step.
template <bool Alloy, int Blocks>
__global__ void __launch_bounds__(MD_GPU_MAX_SITES, Blocks)
    resident_kernel(const __grid_constant__ launch l, const exchange e) {
    if (cancelled(l, l.step))
        return;
    tile t = open_tile(l);

    int atom = first_atom(l.tiles) + threadIdx.x;
    bool owner = threadIdx.x < t.own;
    resident me = {load_owned(l, owner ? atom : first_atom(l.tiles))};
    me.sender = owner && l.tiles.exported[atom];
    if (Alloy && owner)
        shared().species[threadIdx.x] = me.anchor.species;

    int halo_slot = t.own + reverse_rank();
    md_gpu_halo halo = load_halo_entry(l, reverse_rank());
    if (Alloy && halo.atom >= 0)
        shared().species[halo_slot] = uint8_t(halo.code >> SPECIES_SHIFT);
    me.source = halo.atom;
    halo_shift(l, halo.code, me.shift);

    if (me.sender)
        send(letter_of(l, e, atom, e.first_tag), me.m.x, e.first_tag);
    for (int elapsed = 0; elapsed < e.steps; elapsed++) {
        uint32_t tag = e.first_tag + elapsed;
        delay_if_asked(l, l.step + elapsed);
        if (owner)
            place_atom(threadIdx.x, me.m.x);

        bool arrived = true;
        if (me.source >= 0) {
            word x[3];
            arrived = receive(letter_of(l, e, me.source, tag), x, tag, e.poll_limit);
            for (int c = 0; c < 3; c++)
                x[c] += me.shift[c];
            place_atom(halo_slot, x);
        }

        outcome out;
        if (!stencil<Alloy>(l, t, me, l.step + elapsed, arrived, out)) {
            raise_alarm(l, l.step, MD_GPU_TIMED_OUT);
            return;
        }
        if (owner) {
            kick(l, me.m, out.acceleration);
            kick(l, me.m, out.acceleration);
            drift(l, me.m, l.step + elapsed);
        }
        if (me.sender && elapsed + 1 < e.steps)
            send(letter_of(l, e, atom, tag + 1), me.m.x, tag + 1);

        // The letters are on their way meanwhile.
        check_lists(l, t, load_watches(l, t, threadIdx.x), me.anchor, elapsed);
        __syncthreads(); // the checks have read this step's positions before the next are placed
    }
    if (owner)
        store_motion(l, atom, me.m);
}

static auto kernel_for(const md_gpu_system *system) {
    if (system->tiles.count <= system->multiprocessors)
        return system->alloy ? resident_kernel<true, 1> : resident_kernel<false, 1>;
    return system->alloy ? resident_kernel<true, MD_BLOCKS> : resident_kernel<false, MD_BLOCKS>;
}

cudaError_t many_steps_blocks(const md_gpu_system *system, int *per_multiprocessor) {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(
        per_multiprocessor, kernel_for(system), system->tiles.threads, shared_bytes(system));
}

cudaError_t many_steps(const md_gpu_system *system, int steps) {
    launch l = launch_of(*system);
    exchange e = {static_cast<letter *>(system->mailbox), system->tag, steps, system->poll_limit};
    void *arguments[] = {&l, &e};
    int blocks = system->fail_cooperative_launch ? 1 << 20 : system->tiles.count; // too many to fit
    return cudaLaunchCooperativeKernel(kernel_for(system), blocks, system->tiles.threads, arguments,
                                       shared_bytes(system), system->stream);
}

} // namespace MD_PRECISION
