/* How far the lists reach, and when they are rebuilt without a stop flag. These choices affect
 * only the speed. */
#include "backend/cuda/context.h"

enum {
    SHORT_LIFETIME = 2000, /* steps; more frequent rebuilds cost more than a wider skin does */
    FIRST_NARROW_AFTER = 20000,
};

/* In angstrom. In graphene, the inner list then takes in the second neighbours and not the third.
 */
static const double WIDE_MARGIN = 0.55;

/* The untiled kernels go through their Verlet list only to prune it, so its skin may grow further:
 * in steps of this many angstrom, while it lasts fewer steps than this and has fewer entries an
 * atom. */
static const double SKIN_GROWTH = 1, WIDEST_SKIN = 6, BRIEF_LIFETIME = 200, MANY_ENTRIES = 24;

/* The fastest atoms fly freely, so one list lasts about as long as the next. A list is planned to
 * last this share of the last one that a stop flag ended. The plan then grows, faster each time. */
static const double PLANNED_SHARE = 0.85, PLAN_GROWTH = 0.005;

static double untiled_skin(const md_cuda *self, int64_t lifetime) {
    double skin = self->system.criterion.skin;
    double entries = (double)self->host->list_stats.listed / self->system.count;
    if (entries > 3 * MANY_ENTRIES)
        return fmax(skin - SKIN_GROWTH, MD_SKIN);
    bool grows = (double)lifetime < BRIEF_LIFETIME && entries < MANY_ENTRIES;
    return grows ? fmin(skin + SKIN_GROWTH, WIDEST_SKIN) : skin;
}

static md_status start_narrow(md_cuda *self, md_error *error) {
    md_gpu_system *system = &self->system;
    self->widened = false;
    self->wide_margin = WIDE_MARGIN;
    system->criterion.skin = MD_SKIN;
    self->trial.tiled_cost = 0;
    self->trial.mean_lifetime = SHORT_LIFETIME;
    if (self->fused)
        md_cuda_use_tiles(self, self->engine.diagnostics.tiles != false);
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
    double *skin = &self->system.criterion.skin;
    if (reason == MD_GPU_SKIN_EXCEEDED && md_cuda_is_untiled(self)) {
        double wider = untiled_skin(self, lifetime);
        self->plan =
            (md_cuda_list_plan){wider == *skin ? PLANNED_SHARE * (double)lifetime : INFINITY, 0};
        *skin = wider;
    } else if (reason == MD_GPU_SKIN_EXCEEDED && lifetime < SHORT_LIFETIME && roomy) {
        *skin = MD_CUDA_WIDE_SKIN;
    }
    self->trial.mean_lifetime += ((double)lifetime - self->trial.mean_lifetime) / 8;
    self->widened |= reason == MD_GPU_PAIR_CLOSED || *skin > MD_SKIN;
}

/* Rebuilds the lists in three cases. The system may have cooled since the lists were widened, so
 * narrow lists are tried again, each time after more steps, unless untiled lists are short-lived.
 * Tiles may be given up or taken up again. Or an escaped atom may be about to reach its
 * displacement limit, where a stop flag would cost a launch and its replay. */
md_status md_cuda_rebuild_if_due(md_cuda *self, md_error *error) {
    bool untiled = md_cuda_is_untiled(self);
    int64_t since = untiled ? self->trial.untiled_at : self->built_at;
    bool still_hot = untiled && self->base.step - self->built_at < SHORT_LIFETIME;
    if (self->widened && !still_hot && self->base.step - since >= self->narrow_after) {
        self->narrow_after *= untiled ? 8 : 2;
        return start_narrow(self, error);
    }
    if (md_cuda_reconsider_tiles(self))
        return md_cuda_rebuild(self, true, error);
    bool due = self->time_left < self->system.timestep && self->base.step > self->built_at;
    return due ? md_cuda_rebuild(self, false, error) : MD_OK;
}

double md_cuda_steps_until_planned(const md_cuda *self) {
    return md_cuda_is_untiled(self)
               ? fmax(1, ceil(self->plan.lifetime)) - (double)(self->base.step - self->built_at)
               : INFINITY;
}

/* This spares the launches that would be queued behind a stop flag. */
md_status md_cuda_rebuild_if_planned(md_cuda *self, md_error *error) {
    if (md_cuda_steps_until_planned(self) > 0)
        return MD_OK;
    self->plan.lifetime *= 1 + PLAN_GROWTH * ++self->plan.successes;
    return md_cuda_rebuild(self, false, error);
}
