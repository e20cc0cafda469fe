/* What the files of the cuda backend share. */
#ifndef MD_BACKEND_CUDA_CONTEXT_H
#define MD_BACKEND_CUDA_CONTEXT_H

#include "backend/backend.h"
#include "backend/cuda/device.h"
#include "gpu.h"

/* Returns from the calling function, which has an `error`, unless a CUDA call succeeds. */
#define MD_CUDA_TRY(call) MD_TRY(md_cuda_status((call), #call, error))

/* In angstrom. In graphene, a list with this skin takes in the fourth neighbours and not the fifth.
 */
#define MD_CUDA_WIDE_SKIN 2.0

/* Every device allocation. All are made once, except that lists and queues grow on overflow. */
typedef enum {
    MD_BUFFER_STATES,
    MD_BUFFER_ACCELERATION,
    MD_BUFFER_INVERSE_MASS,
    MD_BUFFER_MASS,
    MD_BUFFER_WIDE_SHELL,
    MD_BUFFER_ATOM_INFO,
    MD_BUFFER_IDENTITIES,
    MD_BUFFER_ENERGY,
    MD_BUFFER_VIRIAL,
    MD_BUFFER_TABLE,
    MD_BUFFER_EXCHANGE,
    MD_BUFFER_SORT,
    MD_BUFFER_SORT_WORKSPACE,
    MD_BUFFER_BUCKETS,
    MD_BUFFER_HALO_MESSAGES,
    MD_BUFFER_EXPORTED,
    MD_BUFFER_TILES,
    MD_BUFFER_EXPORTED_PAIRS,
    MD_BUFFER_BATCH,
    MD_BUFFER_SAMPLE_SLOTS,
    MD_BUFFER_SAMPLES,
    MD_BUFFER_KEPT_SAMPLES,
    MD_BUFFER_EXTERNAL,
    MD_BUFFER_MEMBERSHIPS,
    MD_BUFFER_CORNERS,
    MD_BUFFER_POSITIONS_BY_ID,
    MD_BUFFER_LAYERS,
    MD_BUFFER_PAIR_TABLE,
    MD_BUFFER_PAIR_CUTOFFS,
    MD_BUFFER_PAIR_ROWS,
    MD_BUFFER_PAIR_ENTRIES,
    MD_BUFFER_ADDED,
    MD_BUFFER_WORKSPACE,
    MD_BUFFER_INTERLAYER_TABLE,
    MD_BUFFER_INTERLAYER_WORKSPACE,
    MD_BUFFER_CLUSTER_ORDER,
    MD_BUFFER_LISTS,                                        /* the first of MD_GPU_LISTS */
    MD_BUFFER_TILE_TABLES = MD_BUFFER_LISTS + MD_GPU_LISTS, /* the first of MD_GPU_TABLES */
    MD_BUFFER_COUNT = MD_BUFFER_TILE_TABLES + MD_GPU_TABLES
} md_buffer_id;

typedef struct {
    void *data;
    size_t bytes;
} md_buffer;

/* The small results that the host reads. There is one copy on the device, and one in pinned
 * memory. */
typedef struct {
    md_gpu_status status;
    md_integrator_state integrator_state;
    md_gpu_build_stats build_stats;
    md_gpu_list_stats list_stats;
    unsigned long long pair_entries;
    double samples[3 * MD_EXTENT_SAMPLES];
} md_cuda_exchange;

/* What the choice between tiles and the untiled kernels rests on. */
typedef struct {
    double seconds; /* that `steps` steps have taken, since the choice was last looked at */
    int64_t steps;
    double mean_lifetime; /* of the last few lists, in steps */
    double tiled_cost;    /* in seconds a step, or 0 once the untiled kernels have proved faster */
    int64_t untiled_at;   /* the step at which the tiles were given up */
    int64_t next_trial;   /* the step before which they are kept */
    int64_t trial_pause;  /* in steps. It grows with each trial that fails */
    bool too_dense;       /* for the untiled kernels */
} md_cuda_trial;

/* Untiled lists are rebuilt a little before their stop flag is to be expected. */
typedef struct {
    double lifetime; /* in steps, or infinite while there is no plan */
    int successes;   /* lists that have lasted that long since the last stop flag */
} md_cuda_list_plan;

typedef struct {
    md_backend base;
    md_engine_settings engine;
    md_cuda_saved_context saved; /* of the call that is under way */
    const md_gpu_kernels *kernels;
    const md_gpu_stepper *stepper; /* NVE or coupled, as the integrator needs */
    md_integrator integrator;      /* as the kernels see it */
    md_gpu_system system;
    double total_mass;
    bool fused; /* whether the bonded force can run on tiles, as part of the step */
    bool tiled; /* whether it does so at present */
    md_cuda_trial trial;
    md_cuda_list_plan plan;
    bool may_persist; /* cooperative launches are possible, wanted, and have not failed */

    md_buffer buffers[MD_BUFFER_COUNT];
    md_cuda_exchange *device, *host;
    cudaStream_t sample_stream; /* downloads the kept samples beside the steps */
    size_t kept_sample_bytes;
    void *host_table;
    char *interlayer_table;
    double near_distance; /* of the interlayer force */
    uint8_t *kinds;       /* on the host, for loading */
    md_gpu_atom_info *scratch_info;
    md_gpu_identity *scratch_identity; /* between sorts, scratch for 3 doubles and an int an atom */
    uint32_t *keys[2];
    int *values[2];

    md_extent extent;      /* of the atoms when they were last sorted */
    int builds_until_sort; /* without tiles, the order of the atoms serves for several builds */

    double wide_margin;   /* angstrom beyond the cutoff that wide-shell inner lists reach */
    int64_t built_at;     /* the step of the last list build */
    int64_t lifetime;     /* of the lists before it, in steps */
    int64_t narrow_after; /* lists that last this long are narrowed again */
    bool widened;         /* whether stop flags have made the lists longer than they began */
    double time_left;     /* fs until an escaped atom will reach its displacement limit */
} md_cuda;

/* Whether a force that has tiles runs on the kernels of untiled.cuh at present. */
static inline bool md_cuda_is_untiled(const md_cuda *self) {
    return self->fused && !self->tiled;
}

/* memory.c */
md_status md_cuda_status(cudaError_t status, const char *call, md_error *error);
md_status md_cuda_allocate(md_cuda *self, const md_backend_input *input, md_error *error);
md_status md_cuda_reserve(md_cuda *self, md_buffer_id id, size_t bytes, md_error *error);
/* Each returns when the copy is complete, so its source may then be changed or freed. */
md_status md_cuda_upload(md_cuda *self, void *to, const void *from, size_t bytes, md_error *error);
md_status md_cuda_download(md_cuda *self, void *to, const void *from, size_t bytes,
                           md_error *error);
/* Grows a buffer if necessary, and uploads into it. */
md_status md_cuda_store(md_cuda *self, md_buffer_id id, const void *from, size_t bytes,
                        md_error *error);
void md_cuda_release(md_cuda *self);

/* Chooses the stepper for the backend's integrator, and puts what that needs on the device. */
md_status md_cuda_take_integrator(md_cuda *self, md_error *error);

void md_cuda_choose_stepper(md_cuda *self); /* the first part of that alone */

/* rebuild.c. With `resize_tiles`, the tile size is chosen afresh. */
md_status md_cuda_rebuild(md_cuda *self, bool resize_tiles, md_error *error);
md_status md_cuda_choose_launches(md_cuda *self, md_error *error);

/* Leaves in values[0] the atoms in the order of the system's tiles, and if `by_layer` is set, with
 * one layer after another. */
md_status md_cuda_sort(md_cuda *self, const md_gpu_system *system, const md_extent *extent,
                       bool by_layer, md_error *error);

/* Lays out bins in the scratch buffers. */
md_bins md_cuda_bins(const md_cuda *self, const md_extent *extent,
                     const md_list_criterion *criterion);

/* pair_list.c. The list is built after the tiles, which put the atoms in order. */
md_status md_cuda_create_pair_forces(md_cuda *self, const md_backend_input *input, md_error *error);
md_status md_cuda_build_pair_list(md_cuda *self, const md_extent *extent, md_error *error);

/* lists.c. Repeats the build until every row fits. It may relax the criterion, if that is allowed.
 */
md_status md_cuda_build_list(md_cuda *self, md_gpu_list_id id, const md_extent *extent,
                             md_list_criterion *criterion, bool may_relax, md_error *error);

/* interlayer.c. A restored state needs the force without its weight, to report true forces. */
md_status md_cuda_create_interlayer(md_cuda *self, const md_interlayer *force, md_error *error);
md_status md_cuda_build_interlayer_lists(md_cuda *self, const md_extent *extent, md_error *error);
md_status md_cuda_restore_interlayer(md_cuda *self, md_error *error);

/* unfused.c, for a bonded force that is not fused into the step. */
md_status md_cuda_create_unfused(md_cuda *self, const md_bonded *bonded, md_error *error);
md_status md_cuda_build_unfused_lists(md_cuda *self, const md_extent *extent, md_error *error);
md_status md_cuda_lengthen_queue(md_cuda *self, md_error *error);

/* list_policy.c. Lists may widen after a stop flag that ended their `lifetime`, in steps. */
md_status md_cuda_first_lists(md_cuda *self, md_error *error);
void md_cuda_widen_lists(md_cuda *self, md_gpu_stop_reason reason, int64_t lifetime);
md_status md_cuda_rebuild_if_due(md_cuda *self, md_error *error);
md_status md_cuda_rebuild_if_planned(md_cuda *self, md_error *error);
double md_cuda_steps_until_planned(const md_cuda *self); /* infinite if there is no plan */

/* untiled.c. The first two switch, and the caller must then rebuild the lists with new tiles. */
void md_cuda_use_tiles(md_cuda *self, bool tiled);
bool md_cuda_reconsider_tiles(md_cuda *self); /* returns whether it has switched */
bool md_cuda_can_leave_tiles(const md_cuda *self);

/* cuda.c. These need the simulation's device to be current. */
extern const md_backend_ops md_cuda_inner_ops;

/* calls.c. Each of these makes the device current, calls the inner one, and puts back the caller's.
 */
extern const md_backend_ops md_cuda_ops;
md_status md_cuda_begin_call(md_backend *backend, md_error *error);
md_status md_cuda_end_call(md_backend *backend, md_status status); /* returns that status */

/* Evaluates to the status of `call`, which is made on the backend's device. */
#define MD_CUDA_ON_DEVICE(backend, error, call)                                                    \
    md_cuda_end_call((backend),                                                                    \
                     md_cuda_begin_call((backend), (error)) == MD_OK ? (call) : MD_FAILED)

/* advance.c */
md_status md_cuda_get_ready(md_cuda *self, md_error *error); /* for the next launches */
md_status md_cuda_evaluate(md_backend *backend, md_error *error);
md_status md_cuda_advance(md_backend *backend, int64_t steps, md_error *error);

#endif
