/* The worker pool behind md_campaign_run. It runs one process's share of the jobs, on as many
 * threads as the hardware has room for. Where a job runs, and which jobs run beside it, changes its
 * tiles and its speed, but no bit of its results. */
#include "backend/cuda/cuda.h"

#include "base/count.h"
#include "base/memory.h"
#include "formats/hdf5_handle.h"
#include "jobs/campaign.h"
#include "sim/simulation.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    MOST_ON_A_GPU = 8,  /* CUDA has so many queues to a device */
    MOST_DEVICES = 256, /* that a process looks at */
};

typedef struct {
    const md_campaign *campaign;
    const md_placement *place;
    md_job_watcher *watch;
    int *statuses;
    atomic_int taken;      /* of this process's jobs */
    pthread_mutex_t mutex; /* around the callbacks */
} worker_pool;

typedef struct {
    worker_pool *pool;
    md_options options;
    pthread_t thread;
    bool has_thread;
} worker;

static void tell(worker *self, md_job_news news) {
    worker_pool *pool = self->pool;
    news.job = self->options.job;
    pthread_mutex_lock(&pool->mutex);
    pool->watch(&news, pool->campaign->options.context);
    pthread_mutex_unlock(&pool->mutex);
}

static void pass_warning(const char *message, void *context) {
    tell(context, (md_job_news){.warning = message});
}

static void pass_progress(const md_report *report, void *context) {
    tell(context, (md_job_news){.report = report});
}

static bool pass_should_stop(void *context) {
    worker_pool *pool = ((worker *)context)->pool;
    pthread_mutex_lock(&pool->mutex);
    bool stop = md_heed_stop(&pool->campaign->options, &(md_error){0}) != MD_OK;
    pthread_mutex_unlock(&pool->mutex);
    return stop;
}

static md_status run_to_end(worker *self, md_simulation *simulation, md_error *error) {
    md_report report = md_simulation_report(simulation);
    pass_progress(&report, self);
    md_status status = md_simulation_advance(simulation, INT64_MAX, error);
    if (status == MD_OK || status == MD_STOPPED)
        MD_TRY(md_simulation_close(simulation, error));
    report = md_simulation_report(simulation);
    if (status == MD_OK)
        tell(self, (md_job_news){.report = &report, .finished = true});
    return status;
}

/* A job that could not begin counts as bad input. */
static md_status run_job(worker *self, md_error *error) {
    MD_TRY(md_heed_stop(&self->options, error));
    md_simulation *simulation = NULL;
    md_status status = md_simulation_create_job(self->pool->campaign->config, &self->options,
                                                self->pool->campaign->layers, &simulation, error);
    if (status != MD_OK)
        return status == MD_STOPPED ? status : MD_BAD_INPUT;
    status = run_to_end(self, simulation, error);
    md_simulation_destroy(simulation);
    return status;
}

static void *work(void *context) {
    worker *self = context;
    worker_pool *pool = self->pool;
    const md_jobs *jobs = &pool->campaign->jobs;
    for (;;) {
        int job = self->options.job = pool->place->rank + pool->place->size * pool->taken++;
        if (job >= jobs->replicas * jobs->values)
            return NULL;
        md_error error;
        md_status status = run_job(self, &error);
        if (status != MD_OK && status != MD_STOPPED)
            tell(self, (md_job_news){.failure = error.message, .finished = true});
        pool->statuses[job] = (int)status;
    }
}

/* How a process spreads its jobs. */
typedef struct {
    int workers;
    int device[MOST_DEVICES], devices; /* those of this process; none if it runs on the CPU */
    int sharing, threads;              /* for each job */
} layout;

/* The processes of a node divide its usable GPUs, or share them if they outnumber them. A process
 * opens only GPUs of its own, so that it locks no other's in exclusive mode. */
static void choose_devices(layout *l, const md_placement *place, int named, int jobs) {
    md_error why; /* each job that falls back to the CPU reports its own */
    int usable[MOST_DEVICES] = {named}, count = 1;
    if (place->every_device || named == MD_ANY_DEVICE) {
        count = 0;
        for (int device = 0; device < md_cuda_device_count() && device < MOST_DEVICES; device++)
            if (md_cuda_find(&device, false, &why) == MD_CUDA_USABLE)
                usable[count++] = device;
    }
    if (count == 0)
        return;
    int stride = md_clamp_count(place->node_size, count);
    for (int k = place->node_rank % count; k < count && l->devices < jobs; k += stride)
        if (md_cuda_find(&usable[k], true, &why) == MD_CUDA_USABLE)
            l->device[l->devices++] = usable[k];
}

static layout lay_out(const md_campaign *campaign, const md_placement *place, int jobs) {
    const md_engine_settings *engine = &campaign->settings.engine;
    layout l = {.sharing = 1};
    if (jobs > 1 && !md_h5_is_thread_safe())
        jobs = 1;
    if (engine->backend == MD_BACKEND_AUTO || engine->backend == MD_BACKEND_CUDA)
        choose_devices(&l, place, engine->device, jobs);
    int threads = md_engine_threads(engine);
    if (l.devices == 0) {
        l.workers = md_clamp_count(jobs, threads);
        l.threads = threads / l.workers;
        return l;
    }
    int room = MOST_ON_A_GPU; /* for jobs, on the smallest of the devices */
    for (int k = 0; k < l.devices; k++)
        room = md_clamp_count(md_cuda_persistent_atoms(l.device[k], engine->precision) /
                                  (int)campaign->needs.atoms,
                              room);
    l.sharing = md_clamp_count((jobs + l.devices - 1) / l.devices, room);
    l.workers = md_clamp_count(jobs, l.sharing * l.devices);
    l.threads = md_clamp_count(threads / l.workers, threads);
    return l;
}

md_status md_campaign_run(const md_campaign *campaign, const md_placement *place,
                          md_job_watcher *watch, int *statuses, md_error *error) {
    if (!campaign->cleared)
        MD_TRY(md_campaign_clear_files(campaign, place, error));
    int total = campaign->jobs.replicas * campaign->jobs.values;
    layout l = lay_out(campaign, place, (total - place->rank + place->size - 1) / place->size);
    worker_pool pool = {campaign, place, watch, statuses, 0, PTHREAD_MUTEX_INITIALIZER};
    worker *workers = NULL;
    MD_TRY(MD_ALLOCATE(workers, l.workers, error));

    /* This thread is the first worker, and takes the jobs of any that fails to start. */
    for (int w = 0; w < l.workers; w++) {
        worker *one = &workers[w];
        *one = (worker){.pool = &pool, .options = campaign->options};
        if (l.devices > 0)
            one->options.device = l.device[w % l.devices];
        one->options.sharing = l.sharing;
        one->options.threads = l.threads;
        one->options.warn = pass_warning;
        one->options.progress = pass_progress;
        one->options.should_stop = pass_should_stop;
        one->options.context = one;
        if (w > 0)
            one->has_thread = pthread_create(&one->thread, NULL, work, one) == 0;
    }
    if (l.workers > 0)
        work(&workers[0]);
    for (int w = 1; w < l.workers; w++)
        if (workers[w].has_thread)
            pthread_join(workers[w].thread, NULL);
    free(workers);
    return MD_OK;
}
