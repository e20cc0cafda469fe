/* What the C side of the cuda backend shares with the kernels: device data, and launchers.
 * docs/gpu.md explains the design. All pointers are to device memory. */
#ifndef MD_KERNELS_GPU_H
#define MD_KERNELS_GPU_H

#include "forces/potential.h"
#include "integrate/state.h"
#include "model/frame.h"
#include "neighbors/bins.h"
#include "neighbors/pairs.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Atoms, in tile order ---- */

/* Structures of arrays. Positions are fixed-point coordinates that wrap, and velocities are
 * reals. */
typedef struct {
    void *position[3], *velocity[3];
} md_gpu_state;

/* What every step reads about an atom. The build position is where the atom was when the lists
 * were built, in 1/256 angstrom, modulo 256 angstrom. */
typedef struct __attribute__((aligned(8))) {
    uint16_t build_position[3];
    __extension__ uint8_t species : 4, integration_group : 4;
    /* An escaped atom may move this many angstrom, whatever the list criterion says. */
    uint8_t displacement_limit;
} md_gpu_atom_info;

/* What an NVE step does not need to know about an atom. */
typedef struct {
    int id;                     /* the atom's index in the input */
    int build_position_high[3]; /* the build position's multiples of 256 angstrom */
    int image_flags[3];         /* cells subtracted to bring the atom into the cell */
} md_gpu_identity;

/* ---- Tiles ----
 * A tile's atoms have slots in shared memory: first its local atoms, then their inner-list
 * neighbours (the first halo shell), then the rest of its halo. The local atoms and the first
 * halo shell are the tile's central atoms, and each of those has a thread. */

enum {
    MD_GPU_MAX_THREADS = 512,
    MD_GPU_MAX_PARTIAL_FORCES = 2047, /* of one tile */

    /* In bytes: what any launch may have, and the part of that for a tile. The rest is for the
     * static arrays. */
    MD_GPU_LAUNCH_SHARED = 48 * 1024,
    MD_GPU_MAX_SHARED = 39 * 1024,
};

/* The inner list reaches this far beyond the cutoff, in angstrom, which leaves out the second
 * neighbours of graphene at room temperature. An atom whose outer-list neighbour has come that
 * near becomes a wide-shell atom, and its inner list reaches further. */
#define MD_GPU_NARROW_MARGIN 0.1

typedef struct __attribute__((aligned(8))) {
    uint16_t central_atoms, extras;
    int outer_pairs;
} md_gpu_tile;

typedef struct __attribute__((aligned(8))) {
    int atom;      /* -1 in an unused entry */
    uint32_t code; /* its periodic image and its species */
} md_gpu_halo;

/* The tables of a tile. tile_tables.cuh defines their entries. */
typedef enum {
    MD_GPU_CENTRAL_ATOMS,
    MD_GPU_INNER_LIST,
    MD_GPU_EXTRAS,
    MD_GPU_HALO,        /* by slot, from the first after the local atoms */
    MD_GPU_OUTER_PAIRS, /* the outer list: pairs in range that are not in the inner list */
    MD_GPU_TABLES
} md_gpu_table_id;

typedef struct {
    void *data;
    int stride; /* the entries that each tile has room for */
} md_gpu_table;

typedef struct {
    int count, locals;  /* tile t has the local atoms from t * locals on */
    int threads;        /* the most central atoms of any tile, rounded up to whole warps */
    int halo_count;     /* the most halo atoms of any tile */
    int partial_forces; /* the most partial forces of any tile */

    md_gpu_tile *tile;
    md_gpu_table table[MD_GPU_TABLES];
    uint8_t *exported; /* [atom] whether it is in a halo; only for the persistent kernel */
} md_gpu_tiles;

/* The statistics of a list build. The tiles are usable only if every count is within capacity. */
typedef struct {
    int entries[MD_GPU_TABLES], slots, partial_forces; /* the most of any tile */
    int inner;                                         /* the longest inner list of any atom */
    unsigned long long listed, near;                   /* for md_list_criterion_relax */
    unsigned long long extras;                         /* of all tiles */
    int low[3], high[3]; /* range of the atoms with inner-list neighbours, on the extent's axes */
    int escaped;
    int escaped_atom[MD_MAX_ESCAPED];
    double escaped_coordinate[MD_MAX_ESCAPED][3];
    double escaped_velocity[MD_MAX_ESCAPED][3];
} md_gpu_build_stats;

/* ---- Pair forces ----
 * Their list is built with the tiles, since each build reorders the atoms. It is a full list, and
 * neither its rows nor the entries of a row are in any fixed order. */

typedef struct __attribute__((aligned(16))) {
    size_t first;
    int count;
} md_gpu_pair_row;

typedef struct __attribute__((aligned(8))) {
    int atom;
    uint32_t code; /* as for a halo atom, with a top bit for being in the same layer */
} md_gpu_pair_entry;

typedef struct {
    const void *table; /* md_pair_table, or NULL if there are no pair forces */
    md_gpu_pair_row *row;
    md_gpu_pair_entry *entry;
    size_t capacity; /* of `entry` */
    void *added;     /* reals, as [MD_ADDED_VALUES][atom] */
} md_gpu_pairs;

/* ---- Lists for REBO, AIREBO, NEP and the interlayer force ----
 * A list has a row for each atom, or for each cluster of a few nearby atoms. list_entry.cuh defines
 * the entries. */

enum { MD_GPU_CLUSTER = 8 };

/* Without tiles, a Tersoff atom first has room for this many bonds. That doubles with the queues.
 */
enum { MD_GPU_UNTILED_BONDS = 8 };

typedef enum {
    MD_GPU_BOND_LIST,       /* by atom */
    MD_GPU_LONG_RANGE_LIST, /* by cluster, for AIREBO */
    MD_GPU_NORMAL_LIST,     /* by atom */
    MD_GPU_NEAR_LIST,       /* by cluster */
    MD_GPU_FAR_LIST,        /* by cluster */
    MD_GPU_LISTS
} md_gpu_list_id;

typedef enum { MD_GPU_ANY_LAYER, MD_GPU_OWN_LAYER, MD_GPU_OTHER_LAYERS } md_gpu_layers;

typedef struct {
    unsigned species; /* a bit for each that the list holds */
    md_gpu_layers layers;

    /* By atom, the entries are [k][atom], in order of id and image, and hold a species. By cluster,
     * they are [cluster][k], in no fixed order, and hold a bit for each atom of the cluster whose
     * neighbour they are. */
    bool by_cluster;
    bool by_species; /* whether a row by atom is in order of species, before id */
    bool unsorted;   /* whether a row by atom is in no fixed order after all */
    int width;       /* the entries that each row has room for */
    md_gpu_pair_entry *entry;
    int *length;      /* [row] */
    const int *order; /* the atoms of one cluster after another, or NULL for their own order */
} md_gpu_list;

typedef struct {
    int width;                       /* of the longest row */
    unsigned long long listed, near; /* for md_list_criterion_relax */
} md_gpu_list_stats;

/* A bonded force that is not fused into the step. It has no tiles, and the same sort arranges its
 * atoms in clusters. */
typedef struct {
    int force;                      /* an MD_BONDED_* */
    const void *table, *host_table; /* the force's coefficients */
    void *workspace;                /* cleared whenever the lists or the queues change */
    size_t queue_capacity; /* for REBO's general path, NEP's angular neighbours, or bonds */
} md_gpu_unfused;

/* The interlayer force adds its results to those of the pair forces. */
typedef struct {
    const void *table, *host_table; /* md_interlayer_table, or NULL if there is no such force */
    void *workspace;                /* it holds the last results, with no weight */
} md_gpu_interlayer;

/* ---- Progress ---- */

/* A kernel that cannot trust its result sets the stop flag, and later launches return at once.
 * The flag keeps the earliest step, and within a step the reason that comes first here. */
typedef enum {
    MD_GPU_BLEW_UP,
    MD_GPU_CHILD_FAILED,
    MD_GPU_TIMED_OUT,
    MD_GPU_PAIR_CLOSED, /* an outer-list pair came within the cutoff */
    MD_GPU_SKIN_EXCEEDED,
    MD_GPU_PAIR_SKIN_EXCEEDED,
    MD_GPU_CELL_SHRANK, /* below the stretch that the lists allow for */
    MD_GPU_QUEUE_FULL,
    MD_GPU_UNDEFINED_NORMAL,
    MD_GPU_TIMESTEP_TOO_LONG, /* for the step after this one, which is itself right */
    MD_GPU_STOP_REASONS = 16
} md_gpu_stop_reason;

#define MD_GPU_NO_STOP_FLAG UINT32_MAX

typedef struct {
    uint32_t stop_flag; /* step * MD_GPU_STOP_REASONS + reason */
    int child_error;
    unsigned long long undefined_normal; /* the least of: an atom's id << 32 | its neighbours */
    unsigned longest_timestep;           /* the bits of a float, if the timestep is adaptive */
    md_totals totals;

    /* The sum in progress (see sum.cuh). Its last block resets these to zero. */
    unsigned arrived;
    unsigned long long halves[sizeof(md_totals) / sizeof(double)][2];
} md_gpu_status;

/* What the blocks of one coupled step share. See coupled.cuh and integrator.cuh. */
typedef struct {
    md_schedule schedule;
    md_integrator_state integrator_state;
    md_step_coefficients rounded_coefficients; /* holds an md_real_coefficients */
} md_gpu_step_record;

enum { MD_GPU_LONGEST_BATCH = 4096, MD_GPU_STEP_RECORDS = MD_GPU_LONGEST_BATCH + 8 };

/* The step records and global sums of a batch. The sums of one step lie far apart, so that
 * different parts of the L2 cache add them up. */
typedef struct __attribute__((aligned(16))) {
    unsigned long long halves[MD_SUM_COUNT][MD_GPU_STEP_RECORDS][2];
    md_gpu_step_record step_record[MD_GPU_STEP_RECORDS];
} md_gpu_batch_buffer;

/* ---- Launchers ---- */

typedef struct {
    cudaStream_t stream;
    int multiprocessors, sharing; /* `sharing` systems are to run side by side */
    int count;
    md_cell cell; /* the reference cell, which positions and lists are in */
    md_list_criterion criterion;
    double cutoff, minimum_stretch; /* the list criterion's cutoff is their ratio */
    bool multi_element, one_integration_group;
    bool bonds_within_layers;
    bool overlaps_launches; /* see chained_launch.cuh */
    void *table;            /* the coefficients of a fused bonded force */
    const void *host_table; /* the same on the host, or NULL */

    md_gpu_state state; /* what a launch reads */
    md_gpu_state next;  /* and what it writes, so that a failed launch loses nothing */
    void *acceleration[3];
    void *scratch;      /* three padded arrays of reals, which last only as long as a batch */
    void *inverse_mass; /* acceleration per force */
    md_gpu_atom_info *info;
    md_gpu_identity *identity;
    double *mass;          /* by id */
    uint8_t *wide_shell;   /* by id */
    const int *layer;      /* by id, if any force needs it */
    void *energy, *virial; /* reals by id, or NULL */
    md_gpu_tiles tiles;
    md_gpu_pairs pairs;
    md_gpu_unfused unfused;
    md_gpu_interlayer interlayer;
    md_gpu_list list[MD_GPU_LISTS];
    md_gpu_status *status;
    void *halo_buffer; /* [2][atom] halo messages */

    const md_integrator *integrator;             /* on the host, but its arrays are on the device */
    const md_integrator_state *integrator_state; /* on the host, at the step of `state` */
    md_gpu_batch_buffer *batch_buffer;
    md_features features;
    const md_external_forces *external;
    double *position_by_id[3]; /* if a gas presses on a group */

    double timestep;
    double centre_displacement[3],
        centre_velocity[3]; /* of the centre of mass since the lists were built */
    int64_t batch_start;    /* the step of the run at which the batch began */
    uint32_t step;          /* of `state`, counted from the start of the batch */
    uint32_t first_step;    /* that the batch queues: 0, or 1 after an initial integrate */
    uint32_t stamp;         /* the first that no halo message has had */

    bool delay_warps, fail_cooperative_launch, fail_child_launch;
    int poll_limit;
} md_gpu_system;

/* Arrays that share a buffer start on cache lines. */
static inline size_t md_gpu_padded_count(int count) {
    return ((size_t)count + 31) / 32 * 32;
}

/* Takes what a launch of `steps` steps writes as the present state. */
static inline void md_gpu_system_pass(md_gpu_system *system, int steps) {
    md_gpu_state written = system->next;
    system->next = system->state;
    system->state = written;
    system->step += (uint32_t)steps;
    for (int c = 0; c < 3; c++)
        system->centre_displacement[c] += system->centre_velocity[c] * system->timestep * steps;
}

static inline int md_gpu_impulse_weight(const md_gpu_system *system) {
    return md_impulse_weight(system->integrator, system->batch_start + system->step);
}

/* One pass of the sort into tiles: by group, then by the coordinate along one axis. */
enum { MD_GPU_BY_LAYER = -1 };

typedef struct {
    int axis;   /* or MD_GPU_BY_LAYER, which needs none of the rest */
    int groups; /* of whole tiles, that earlier passes have set apart */
    int edge;   /* if not 0, each tile is three groups: this many atoms at each end, and the rest */
    int coordinate_bits;
    double low, width; /* of the coordinate; outliers go to the ends */
} md_gpu_sort_pass;

typedef struct {
    int count;
    int atom[MD_MAX_ESCAPED];
    uint8_t displacement_limit[MD_MAX_ESCAPED];
} md_gpu_displacement_limits;

/* A run of n steps is initial_integrate, n - 1 steps and finish. Each reads `state` and writes
 * `next`. many_steps launches the persistent kernel, in place of that many calls of step. */
typedef struct {
    cudaError_t (*initial_integrate)(const md_gpu_system *system); /* kick, drift */
    cudaError_t (*step)(const md_gpu_system *system);              /* force, kick, kick, drift */
    cudaError_t (*finish)(const md_gpu_system *system);            /* force, kick, totals */
    cudaError_t (*many_steps)(const md_gpu_system *system, int steps);
    cudaError_t (*many_steps_blocks)(const md_gpu_system *system, int *per_multiprocessor);

    /* Launches the Verlet parent, which kicks twice and drifts if `move` is set. Its child grid
     * then computes the accelerations, and ends the step if `finish` is set. */
    cudaError_t (*parent)(const md_gpu_system *system, bool move, bool finish);

    /* Optional. A deferred step leaves its rescaling, kick and drift `pending` for the next. If no
     * deferred step follows, complete_step does them, in `state`. */
    cudaError_t (*deferred_step)(const md_gpu_system *system, bool pending);
    cudaError_t (*complete_step)(const md_gpu_system *system);
} md_gpu_stepper;

/* For a force that has tiles, while it does without them. It then counts as not fused. */
typedef struct {
    size_t (*workspace_bytes)(const md_gpu_system *system);
    md_gpu_stepper nve, coupled;
} md_gpu_untiled_kernels;

typedef struct {
    size_t (*table_bytes)(const md_bonded *bonded);
    void (*fill_table)(void *table, const md_bonded *bonded); /* which starts as zeros */
    size_t (*workspace_bytes)(const md_gpu_system *system);
} md_gpu_force_data;

/* For a bonded force that is not fused into the step. Its steppers have no persistent kernel. */
typedef struct {
    md_gpu_force_data rebo, nep;
    md_gpu_stepper nve, coupled;
} md_gpu_unfused_kernels;

/* The coupled steppers launch the interlayer force by themselves. */
typedef struct {
    size_t table_bytes;
    double (*fill_table)(void *table, const md_interlayer *force); /* returns its near distance */
    size_t (*workspace_bytes)(const md_gpu_system *system);
    cudaError_t (*evaluate)(const md_gpu_system *system); /* with no step, after `schedule` */
} md_gpu_interlayer_kernels;

/* The launchers for one precision. Each queues its work on the system's stream. */
typedef struct {
    int max_slots;
    size_t real_bytes, message_bytes, table_bytes, pair_table_bytes;
    void (*fill_table)(void *table, const md_bonded *bonded);
    void (*fill_pair_table)(void *table, const md_pair_terms *terms);
    size_t (*shared_bytes)(const md_gpu_system *system);
    bool (*overlaps_launches)(void);

    /* Transfers, in double and by id. State arrays are [3][atom], and fields are [atom][width]. */
    cudaError_t (*load_positions)(const md_gpu_system *system, const double *position,
                                  const uint8_t *kinds); /* integration group << 4 | species */
    cudaError_t (*load_array)(const md_gpu_system *system, md_state_array array,
                              const double *in); /* any but the positions */
    cudaError_t (*export_array)(const md_gpu_system *system, md_state_array array, double *out);
    cudaError_t (*export_field)(const md_gpu_system *system, md_field field, size_t first,
                                size_t count, double *out); /* numbers [first, first + count) */
    cudaError_t (*export_pairs)(const md_gpu_system *system, md_pair *pairs, unsigned *count);
    cudaError_t (*transpose_samples)(const md_gpu_system *system, float *out); /* row comes last */

    /* Building lists, in this order. `order` is NULL in the first pass of the sort. */
    cudaError_t (*sample)(const md_gpu_system *system, double *samples);
    cudaError_t (*make_keys)(const md_gpu_system *system, const md_bins *bins,
                             md_gpu_sort_pass pass, const int *order, uint32_t *keys, int *values);
    cudaError_t (*reorder)(const md_gpu_system *system, const md_bins *bins, const int *order,
                           md_gpu_atom_info *info, md_gpu_identity *identity);
    cudaError_t (*fill_bins)(const md_gpu_system *system, const md_bins *bins);
    cudaError_t (*build_tiles)(const md_gpu_system *system, const md_bins *bins, double wide_margin,
                               md_gpu_build_stats *build_stats);
    cudaError_t (*set_displacement_limits)(const md_gpu_system *system,
                                           const md_gpu_displacement_limits *limits);

    /* After fill_bins with the pair forces' range. Adds the list's length to *entries, and stores
     * only the rows that fit. */
    cudaError_t (*build_pair_list)(const md_gpu_system *system, const md_bins *bins,
                                   const md_pair_cutoffs *cutoffs, unsigned long long *entries);

    /* After fill_bins with the list's range. Adds to *stats, and stores only the rows that fit. */
    cudaError_t (*build_list)(const md_gpu_system *system, const md_bins *bins,
                              const md_gpu_list *list, md_gpu_list_stats *stats);

    md_gpu_stepper nve, coupled;
    md_gpu_untiled_kernels untiled;
    md_gpu_unfused_kernels unfused;
    md_gpu_interlayer_kernels interlayer;

    /* Call before coupled launches. Prepares the step records of `count` steps, from the present
     * one. */
    cudaError_t (*schedule)(const md_gpu_system *system, int64_t step, int count);
} md_gpu_kernels;

const md_gpu_kernels *md_gpu_kernels_mixed(void);
const md_gpu_kernels *md_gpu_kernels_double(void);

/* A stable sort of pairs by the low `bits` of their keys. Starts from half 0 of both buffers, and
 * swaps the pointers to leave the result there. With no workspace, only sets its size. */
cudaError_t md_gpu_sort(uint32_t *keys[2], int *values[2], int count, int bits, void *workspace,
                        size_t *workspace_bytes, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
#endif
