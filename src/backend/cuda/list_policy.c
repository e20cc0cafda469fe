/* How far the lists reach, and when they are rebuilt without a stop flag. These choices affect
 * only the speed. */
#include "backend/cuda/context.h"

enum {
    SHORT_LIFETIME = 2000, /* steps; more frequent rebuilds cost more than a wider skin does */
    FIRST_NARROW_AFTER = 20000,
};

/* In angstrom. In graphene, the inner list then takes in the second neighbours and not the
 * third, and the outer list takes in the fourth and not the fifth. */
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
    self->narrow_after = FIRST_NARROW_AFTER;
    return start_narrow(self, error);
}

/* If an outer-list pair came within the cutoff, the kernels have marked the wide-shell atoms,
 * and the next build lengthens their inner lists by itself. */
void md_cuda_widen_lists(md_cuda *self, md_gpu_stop_reason reason, int64_t lifetime) {
    bool roomy = self->wide_margin == WIDE_MARGIN; /* no build has had to shorten the lists */
    if (reason == MD_GPU_SKIN_EXCEEDED && lifetime < SHORT_LIFETIME && roomy)
        self->system.criterion.skin = WIDE_SKIN;
    self->widened |= reason == MD_GPU_PAIR_CLOSED || self->system.criterion.skin == WIDE_SKIN;
}

/* Rebuilds the lists in two cases. An escaped atom may be about to reach its displacement limit,
 * where a stop flag would cost a launch and its replay. Or the system may have cooled since the
 * lists were widened, so narrow lists are tried again, each time after twice as many steps. */
md_status md_cuda_rebuild_if_due(md_cuda *self, md_error *error) {
    if (self->widened && self->base.step - self->built_at >= self->narrow_after) {
        self->narrow_after *= 2;
        return start_narrow(self, error);
    }
    bool due = self->time_left < self->system.timestep && self->base.step > self->built_at;
    return due ? md_cuda_rebuild(self, false, error) : MD_OK;
}
