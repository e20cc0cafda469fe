/* Chooses between the tiles and the kernels of untiled.cuh. Both give the same bits, so the choice
 * can rest on the clock: once the tiles hold many irregular atoms, or are often rebuilt, each way
 * is timed for a while. */
#include "backend/cuda/context.h"

enum {
    FEWEST_ATOMS = 16000, /* for fewer, two launches take longer than any step of the tiles */
    TRIAL_STEPS = 200,
    BRIEF_LIFETIME = 40, /* steps; tiles that last no longer take more time to build than to run */
    FIRST_PAUSE = 2000,  /* steps */
};

static const double MANY_EXTRAS = 1; /* inner-list entries past the third, for each atom */

static const double STEADY = 0.7; /* of the last timing */

/* The untiled kernels need under half of this for a dense liquid, in double. */
static const double SPARE_BYTES_PER_ATOM = 8000;

/* No atom may be bonded to two images of another. */
bool md_cuda_can_leave_tiles(const md_cuda *self) {
    const md_gpu_system *system = &self->system;
    md_axes axes = md_cell_axes(&system->cell);
    bool wide = true;
    for (int k = 0; k < 3; k++)
        wide &= !system->cell.periodic[k] ||
                1 / md_norm(axes.dual[k]) > 2 * system->criterion.cutoff + 0.01;
    return wide && self->fused && !self->trial.too_dense && self->engine.kernel == MD_KERNEL_FLAT &&
           self->engine.diagnostics.tiles != true;
}

/* Every species is listed, as in the tiles. */
void md_cuda_use_tiles(md_cuda *self, bool tiled) {
    md_gpu_system *system = &self->system;
    self->tiled = tiled;
    self->trial.untiled_at = self->base.step;
    self->builds_until_sort = 0;
    self->plan = (md_cuda_list_plan){INFINITY, 0};
    system->criterion.skin = fmin(system->criterion.skin, MD_CUDA_WIDE_SKIN);
    md_cuda_choose_stepper(self);
    if (tiled || system->unfused.queue_capacity > 0)
        return;
    system->unfused.queue_capacity = (size_t)system->count;
    system->list[MD_GPU_BOND_LIST] =
        (md_gpu_list){.species = ~0U,
                      .unsorted = true,
                      .layers = system->bonds_within_layers ? MD_GPU_OWN_LAYER : MD_GPU_ANY_LAYER};
}

static bool has_spare_memory(const md_cuda *self) {
    size_t available = 0, total = 0;
    return cudaMemGetInfo(&available, &total) == cudaSuccess &&
           (double)available > SPARE_BYTES_PER_ATOM * self->system.count * self->system.sharing;
}

static bool deserves_trial(const md_cuda *self) {
    bool irregular = (double)self->host->build_stats.extras > MANY_EXTRAS * self->system.count;
    bool often_rebuilt = self->trial.mean_lifetime < BRIEF_LIFETIME &&
                         self->base.step - self->built_at < TRIAL_STEPS;
    return self->system.count >= FEWEST_ATOMS && self->base.step >= self->trial.next_trial &&
           (irregular || often_rebuilt) && md_cuda_can_leave_tiles(self);
}

static void pause_trials(md_cuda *self) {
    md_cuda_trial *trial = &self->trial;
    trial->trial_pause = trial->trial_pause > 0 ? 4 * trial->trial_pause : FIRST_PAUSE;
    trial->next_trial = self->base.step + trial->trial_pause;
}

bool md_cuda_reconsider_tiles(md_cuda *self) {
    md_cuda_trial *trial = &self->trial;
    bool timing = self->tiled ? deserves_trial(self) : trial->tiled_cost > 0;
    if (timing && trial->steps < TRIAL_STEPS)
        return false;
    double cost = trial->seconds / (double)trial->steps;
    trial->seconds = 0;
    trial->steps = 0;
    if (!timing)
        return false;

    /* The lists are rebuilt often while they first widen, so the tiles are timed until that is
     * over. */
    if (self->tiled && !(cost > STEADY * trial->tiled_cost && trial->tiled_cost > 0)) {
        trial->tiled_cost = cost;
        return false;
    }
    bool switches = self->tiled ? has_spare_memory(self) : cost > trial->tiled_cost;
    trial->tiled_cost = self->tiled && switches ? cost : 0;
    if (switches)
        md_cuda_use_tiles(self, !self->tiled);
    if (self->tiled)
        pause_trials(self);
    return switches;
}
