/* Queues steps in batches, and reads the device's status once after each batch.
 *
 * A launch reads one state buffer and writes the other. If it finds that the lists no longer
 * hold, it sets the stop flag, what it wrote is ignored, and the launches behind it return at
 * once. The host then goes on from the last good state to the flagged step, and rebuilds the
 * lists there. */
#include "backend/cuda/context.h"

#include "base/clock.h"
#include "base/count.h"

#include <inttypes.h>
#include <string.h>

enum {
    SHORTEST_BATCH = 16,
    LONGEST_BATCH = MD_GPU_LONGEST_BATCH,
    LONGEST_LAUNCH = 256,
    SHORTENED_LAUNCH = 64, /* an adaptive timestep that is short is likely to change again */
};

static const int64_t NEVER = INT64_MAX;

static md_status clear_stop_flag(md_cuda *self, md_error *error) {
    md_gpu_system *system = &self->system;
    system->step = 0;
    system->batch_start = self->base.step;
    MD_CUDA_TRY(
        cudaMemsetAsync(system->status, -1, offsetof(md_gpu_status, totals), system->stream));
    return MD_OK;
}

/* Stamps start from 1 in a cleared halo buffer, and start again before they would wrap. */
static md_status renew_stamps(md_cuda *self, md_error *error) {
    md_gpu_system *system = &self->system;
    if (system->stamp == 0 || system->stamp > UINT32_MAX - LONGEST_BATCH) {
        MD_CUDA_TRY(cudaMemsetAsync(system->halo_buffer, 0,
                                    self->buffers[MD_BUFFER_HALO_MESSAGES].bytes, system->stream));
        system->stamp = 1;
    }
    return MD_OK;
}

static void stop_persistent_launches(md_cuda *self) {
    self->may_persist = self->base.many_steps = false;
}

typedef struct {
    int64_t start; /* the step of the run */
    int steps;
    bool finish;      /* whether the batch ends with the stepper's `finish` */
    int launch_steps; /* the most that the persistent kernel takes at once, or 0 without it */
} batch;

/* The steps that the persistent kernel takes once `done` steps of the batch are queued. It stops
 * before an impulse of the interlayer force. With 0, the next step has its own launches. */
static int persistent_steps(const md_cuda *self, const batch *b, int done) {
    int most = (int)md_min64(b->steps - done, b->launch_steps), steps = 0;
    if (!self->system.interlayer.table)
        return most;
    while (steps < most && md_impulse_weight(&self->integrator, b->start + done + steps) == 0)
        steps++;
    return steps;
}

/* Whether the step that follows `done` steps of the batch leaves its move to the next. */
static bool is_deferred(const md_cuda *self, const batch *b, int done) {
    const md_gpu_system *system = &self->system;
    return done >= 0 && done < b->steps && b->launch_steps == 0 && self->stepper->deferred_step &&
           self->engine.kernel == MD_KERNEL_FLAT && !system->pairs.table &&
           system->features.groups.pressures == 0 &&
           (!system->interlayer.table ||
            md_impulse_weight(&self->integrator, b->start + done) == 0);
}

static cudaError_t queue_one_step(const md_cuda *self, const md_gpu_system *ahead, const batch *b,
                                  int done) {
    return is_deferred(self, b, done)
               ? self->stepper->deferred_step(ahead, is_deferred(self, b, done - 1))
               : self->stepper->step(ahead);
}

/* Queues the steps on `ahead`, a copy of the system, and stops early if a cooperative launch is
 * refused. */
static md_status queue_flat(md_cuda *self, md_gpu_system *ahead, const batch *b, md_error *error) {
    if (b->launch_steps > 0)
        MD_TRY(renew_stamps(self, error));
    for (int done = 0, length = 0; done < b->steps; done += length) {
        length = persistent_steps(self, b, done);
        ahead->stamp = self->system.stamp;
        self->system.stamp += (uint32_t)length;
        if (length == 0) {
            MD_CUDA_TRY(queue_one_step(self, ahead, b, done));
            length = 1;
        } else if (self->stepper->many_steps(ahead, length) != cudaSuccess) {
            (void)cudaGetLastError(); /* a lasting error shows again at the next call */
            stop_persistent_launches(self);
            break;
        }
        md_gpu_system_pass(ahead, length);
        if (is_deferred(self, b, done) && !is_deferred(self, b, done + 1))
            MD_CUDA_TRY(self->stepper->complete_step(ahead));
    }
    return MD_OK;
}

/* The first parent moves no atoms: its child computes the present accelerations. */
static md_status queue_dynamic(md_cuda *self, md_gpu_system *ahead, const batch *b,
                               md_error *error) {
    for (int k = 0; k <= b->steps; k++) {
        MD_CUDA_TRY(self->stepper->parent(ahead, k > 0, b->finish && k == b->steps));
        if (k > 0)
            md_gpu_system_pass(ahead, 1);
    }
    return MD_OK;
}

static bool is_coupled(const md_cuda *self) {
    return md_features_coupled(self->system.features);
}

static md_status fetch_integrator_state(md_cuda *self, uint32_t step_record, md_error *error) {
    if (is_coupled(self))
        MD_CUDA_TRY(cudaMemcpyAsync(
            &self->host->integrator_state,
            &self->system.batch_buffer->step_record[step_record].integrator_state,
            sizeof(md_integrator_state), cudaMemcpyDeviceToHost, self->system.stream));
    return MD_OK;
}

/* Runs the batch and downloads the device's status. A refused cooperative launch shortens `b`. */
static md_status run_batch(md_cuda *self, batch *b, md_error *error) {
    self->system.scratch = self->scratch_identity;
    self->system.first_step = self->system.step;
    md_gpu_system ahead = self->system;
    if (is_coupled(self))
        MD_CUDA_TRY(self->kernels->schedule(&ahead, self->base.step, b->steps + 1));
    if (self->engine.kernel == MD_KERNEL_DYNAMIC) {
        MD_TRY(queue_dynamic(self, &ahead, b, error));
    } else {
        MD_TRY(queue_flat(self, &ahead, b, error));
        int queued = (int)(ahead.step - self->system.step);
        b->finish &= queued == b->steps;
        b->steps = queued;
        if (b->finish)
            MD_CUDA_TRY(self->stepper->finish(&ahead));
    }
    MD_TRY(fetch_integrator_state(self, ahead.step + b->finish, error));
    return md_cuda_download(self, &self->host->status, self->system.status,
                            offsetof(md_gpu_status, arrived), error);
}

/* Accepts the launches of a batch that ended within its first `good` steps. */
static void commit(md_cuda *self, const batch *b, int good) {
    for (int done = 0, length = 0; done < b->steps; done += length) {
        length = persistent_steps(self, b, done);
        length += length == 0;
        if (done + length > good)
            return;
        md_gpu_system_pass(&self->system, length);
        self->base.step += length;
        self->time_left -= length * self->system.timestep;
    }
}

/* The steps at which run_until must next stop. */
typedef struct {
    int64_t finish, rebuild;
} stops;

/* Acts on a stop flag: fails, gives up the persistent kernel, lengthens a queue, or sets the step
 * at which to finish or to rebuild. */
static md_status handle_stop_flag(md_cuda *self, md_gpu_stop_reason reason, int64_t step,
                                  stops *next, md_error *error) {
    switch (reason) {
    case MD_GPU_BLEW_UP:
        return md_backend_blew_up(&self->base, step, error);
    case MD_GPU_CHILD_FAILED:
        return MD_FAIL(error,
                       "the child launch of the force kernel failed at step %" PRId64 ": %s. "
                       "--kernel flat needs no device launch",
                       step, cudaGetErrorString((cudaError_t)self->host->status.child_error));
    case MD_GPU_UNDEFINED_NORMAL:
        return md_backend_undefined_normal(step, (int)(self->host->status.undefined_normal >> 32),
                                           (int)(uint32_t)self->host->status.undefined_normal,
                                           error);
    case MD_GPU_TIMED_OUT:
        stop_persistent_launches(self);
        return MD_OK;
    case MD_GPU_QUEUE_FULL:
        return md_cuda_lengthen_queue(self, error);
    case MD_GPU_TIMESTEP_TOO_LONG:
        next->finish = step;
        return MD_OK;
    default:
        if (step == self->built_at)
            return MD_FAIL(error, "internal error: new lists fail their check at step %" PRId64,
                           step);
        md_cuda_widen_lists(self, reason, step - self->built_at);
        next->rebuild = step;
        return MD_OK;
    }
}

/* The next batch toward step `end`. If `end` is the `last` step, the batch that reaches it
 * finishes. */
static batch choose_batch(const md_cuda *self, int64_t end, bool last) {
    /* Lists are likely to last as long as they, or the ones before them, already have. */
    double lasting = (double)(SHORTEST_BATCH + self->base.step - self->built_at + self->lifetime);
    double until_limit = fmax(1, self->time_left / self->system.timestep);

    /* The launches behind a stop flag take time too, so a batch ends soon after a flag is to be
     * expected. */
    int64_t age = self->base.step - self->built_at;
    double likely = self->base.many_steps
                        ? lasting
                        : SHORTEST_BATCH + fmax((double)(self->lifetime - age), (double)age / 2);
    if (isfinite(md_cuda_steps_until_planned(self)))
        likely = md_cuda_steps_until_planned(self);
    int64_t steps =
        md_min64(end - self->base.step, (int64_t)fmin(fmin(likely, until_limit), LONGEST_BATCH));

    /* A launch costs about two steps, and a stop flag wastes about one launch and a half. */
    bool shortened = self->integrator.timestep < md_integrator_full_timestep(&self->integrator);
    double launch_steps = fmin(2 * sqrt(lasting), shortened ? SHORTENED_LAUNCH : LONGEST_LAUNCH);
    return (batch){.start = self->base.step,
                   .steps = (int)steps,
                   .finish = last && self->base.step + steps == end,
                   .launch_steps = self->base.many_steps ? (int)launch_steps : 0};
}

/* Runs a batch, and keeps the steps before its stop flag. That flag is left on the host. */
static md_status run_and_commit(md_cuda *self, batch *b, md_error *error) {
    int64_t first = self->system.step;
    MD_TRY(run_batch(self, b, error));
    uint32_t stop_flag = self->host->status.stop_flag;
    int good = (int)md_min64((int64_t)(stop_flag / MD_GPU_STOP_REASONS) - first, b->steps);
    commit(self, b, good);
    if (is_deferred(self, b, good - 1) && is_deferred(self, b, good))
        MD_CUDA_TRY(self->stepper->complete_step(&self->system));
    if (stop_flag != MD_GPU_NO_STOP_FLAG) {
        MD_TRY(fetch_integrator_state(self, self->system.step, error));
        MD_CUDA_TRY(cudaStreamSynchronize(self->system.stream));
    }
    if (is_coupled(self))
        self->base.integrator_state = self->host->integrator_state;
    return clear_stop_flag(self, error);
}

static void take_results(md_cuda *self) {
    const md_gpu_status *status = &self->host->status;
    float longest = 0;
    memcpy(&longest, &status->longest_timestep, sizeof longest);
    md_gpu_system_pass(&self->system, 0);
    self->base.totals = status->totals;
    self->base.longest_timestep = longest;
}

/* Runs from a state whose forces are still to be computed, to the end of step `target`, or of an
 * earlier one after which the timestep is too long. */
static md_status run_until(md_cuda *self, int64_t target, md_error *error) {
    md_backend *base = &self->base;
    stops next = {target, NEVER};
    for (;;) {
        MD_TRY(md_cuda_rebuild_if_due(self, error));
        double began = md_clock_seconds();
        if (base->step == next.rebuild) {
            if (self->built_at != base->step)
                MD_TRY(md_cuda_rebuild(self, false, error));
            next.rebuild = NEVER;
        }
        MD_TRY(md_cuda_rebuild_if_planned(self, error));

        int64_t first = self->system.step;
        batch b =
            choose_batch(self, md_min64(next.finish, next.rebuild), next.finish < next.rebuild);
        MD_TRY(run_and_commit(self, &b, error));
        self->trial.seconds += md_clock_seconds() - began;
        self->trial.steps += base->step - b.start;

        uint32_t stop_flag = self->host->status.stop_flag;
        if (stop_flag != MD_GPU_NO_STOP_FLAG) {
            MD_TRY(handle_stop_flag(self, (md_gpu_stop_reason)(stop_flag % MD_GPU_STOP_REASONS),
                                    b.start + stop_flag / MD_GPU_STOP_REASONS - first, &next,
                                    error));
        } else if (b.finish) {
            take_results(self);
            return MD_OK;
        }
    }
}

md_status md_cuda_get_ready(md_cuda *self, md_error *error) {
    MD_TRY(md_cuda_take_integrator(self, error));
    MD_TRY(md_cuda_choose_launches(self, error));
    return clear_stop_flag(self, error);
}

md_status md_cuda_evaluate(md_backend *backend, md_error *error) {
    md_cuda *self = (md_cuda *)backend;
    MD_TRY(md_cuda_get_ready(self, error));
    self->system.timestep = 0; /* so that the kick does nothing */
    return run_until(self, backend->step, error);
}

md_status md_cuda_advance(md_backend *backend, int64_t steps, md_error *error) {
    md_cuda *self = (md_cuda *)backend;
    md_gpu_system *system = &self->system;
    double timestep = backend->integrator.timestep;
    int64_t target = backend->step + steps;
    system->timestep = self->integrator.timestep = timestep;
    self->integrator.adaptive = backend->integrator.adaptive;
    for (int c = 0; c < 3; c++)
        system->centre_velocity[c] = backend->totals.momentum[c] / self->total_mass;

    MD_CUDA_TRY(self->stepper->initial_integrate(system));
    md_gpu_system_pass(system, 1);
    backend->step++;
    self->time_left -= timestep;
    return run_until(self, target, error);
}
