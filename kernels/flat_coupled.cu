// The flat kernel's driven step, for a system that is not resident: the sum ends a launch.
#include "coupled.cuh"

namespace MD_PRECISION {

static __global__ void cue_kernel(const __grid_constant__ md_protocol protocol,
                                  const __grid_constant__ md_control control, md_gpu_score *score,
                                  uint32_t first_beat, int64_t first_step, int count) {
    md_gpu_beat *beats = &score->beat[first_beat];
    int k = thread_atom();
    if (blockIdx.x == 0) {
        copy_by_block(beats[0].control, control);
        if (k < MD_TURN_LENGTH)
            round_turn(turn_of(beats[0]), control.turn, k);
    }
    if (k >= count)
        return;
    beats[k + 1].cue = md_cue_at(&protocol, first_step + k);
    for (auto &term : score->limbs)
        term[first_beat + k + 1][0] = term[first_beat + k + 1][1] = 0;
}

static __global__ void open_kernel(const __grid_constant__ launch l,
                                   const __grid_constant__ driver d,
                                   const __grid_constant__ md_real_turn turn) {
    turn_atom(l, d, turn, false, true);
}

template <bool Alloy>
MD_STENCIL_KERNEL close_kernel(const __grid_constant__ launch l, const __grid_constant__ driver d) {
    close_tile<Alloy>(l, d);
}

static __global__ void control_kernel(const __grid_constant__ launch l,
                                      const __grid_constant__ driver d) {
    control_step(l, d);
}

static __global__ void turn_kernel(const __grid_constant__ launch l,
                                   const __grid_constant__ driver d, bool opens) {
    turn_atom(l, d, turn_of(d.score->beat[l.step + 1]), true, opens);
}

// The totals need the settled velocities, so the stencil runs once more. The alloy's form serves
// for one element too.
MD_STENCIL_KERNEL observe_kernel(const __grid_constant__ launch l, md_gpu_beat *beats) {
    constexpr unsigned Form = DRIVEN<true>;
    delay_if_asked(l, l.step);
    bool wanted = !cancelled(l, l.step + 1);
    tile t;
    streamed me = load_tile<Form, true>(l, t);
    copy_by_block(steer().turn, turn_of(beats[l.step]));
    outcome out;
    if (!stencil<Form>(l, t, me, l.step, wanted, out))
        return;
    md_totals part = {};
    if (threadIdx.x < t.own)
        part = observe<Form>(l, me, atom_or_first(l, t), out);
    sum_totals(l, part);
}

cudaError_t cue(const md_gpu_system *system, int64_t first_step, int count) {
    cue_kernel<<<blocks_for(count), BLOCK, 0, system->stream>>>(
        *system->protocol, *system->steering, system->score, system->step, first_step, count);
    return cudaGetLastError();
}

namespace driven {

cudaError_t open(const md_gpu_system *system) {
    md_real_turn turn;
    for (int k = 0; k < MD_TURN_LENGTH; k++)
        round_turn(turn, system->steering->turn, k);
    open_kernel<<<blocks_for(system->count), BLOCK, 0, system->stream>>>(launch_of(*system),
                                                                         driver_of(*system), turn);
    return cudaGetLastError();
}

static void close_and_control(const md_gpu_system *system, const launch &l, const driver &d) {
    auto kernel = system->alloy ? close_kernel<true> : close_kernel<false>;
    kernel<<<l.tiles.count, l.tiles.threads, shared_bytes(system), system->stream>>>(l, d);
    control_kernel<<<1, 32, 0, system->stream>>>(l, d);
}

cudaError_t step(const md_gpu_system *system) {
    launch l = launch_of(*system);
    driver d = driver_of(*system);
    close_and_control(system, l, d);
    turn_kernel<<<blocks_for(l.count), BLOCK, 0, system->stream>>>(l, d, true);
    return cudaGetLastError();
}

cudaError_t settle(const md_gpu_system *system) {
    launch l = launch_of(*system);
    turn_kernel<<<blocks_for(l.count), BLOCK, 0, system->stream>>>(l, driver_of(*system), false);
    l.from = l.to;
    observe_kernel<<<l.tiles.count, l.tiles.threads, shared_bytes(system), system->stream>>>(
        l, system->score->beat);
    return cudaGetLastError();
}

cudaError_t finish(const md_gpu_system *system) {
    close_and_control(system, launch_of(*system), driver_of(*system));
    return settle(system);
}

} // namespace driven
} // namespace MD_PRECISION
