/* How long the lists are, and when they are rebuilt with no alarm. All of this affects only speed.
 */
#include "backend/cuda/context.h"

enum {
    SHORT_LIFETIME = 2000, /* lists that are outrun sooner cost more than a wider skin does */
    FIRST_CALM_STEPS = 20000,
};

/* In angstrom. In graphene, links then take in the second neighbours and not the third, and lists
 * the fourth and not the fifth. */
static const double WIDE_MARGIN = 0.55, WIDE_SKIN = 2.0;

static md_status start_narrow(md_cuda *self, md_error *error) {
    md_gpu_system *system = &self->system;
    self->widened = false;
    self->wide_margin = WIDE_MARGIN;
    system->criterion.skin = MD_SKIN;
    MD_CUDA_TRY(cudaMemsetAsync(system->wide_shell, 0, (size_t)system->count, system->stream));
    return md_cuda_rebuild(self, true, error);
}

md_status md_cuda_first_lists(md_cuda *self, md_error *error) {
    self->calm_steps = FIRST_CALM_STEPS;
    return start_narrow(self, error);
}

/* After a pair has closed in, the next build widens by itself, around the restless atoms. */
void md_cuda_widen_lists(md_cuda *self, md_gpu_stop_reason reason, int64_t lifetime) {
    bool roomy = self->wide_margin == WIDE_MARGIN; /* no build has had to shorten the lists */
    if (reason == MD_GPU_SKIN_EXCEEDED && lifetime < SHORT_LIFETIME && roomy)
        self->system.criterion.skin = WIDE_SKIN;
    self->widened |= reason == MD_GPU_PAIR_CLOSED || self->system.criterion.skin == WIDE_SKIN;
}

/* Rebuilds before any alarm, which would cost a launch and its replay: when a stray is about to
 * outrun the lists, or when a system may have cooled. If it has not, it is asked half as often. */
md_status md_cuda_rebuild_if_due(md_cuda *self, md_error *error) {
    if (self->widened && self->base.step - self->built_at >= self->calm_steps) {
        self->calm_steps *= 2;
        return start_narrow(self, error);
    }
    bool due = self->time_left < self->system.timestep && self->base.step > self->built_at;
    return due ? md_cuda_rebuild(self, false, error) : MD_OK;
}
