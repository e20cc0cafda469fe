/* What the C side of the cuda backend shares with the kernels: device data, and launchers.
 * docs/architecture.md explains the design. All pointers are to device memory. */
#ifndef MD_KERNELS_GPU_H
#define MD_KERNELS_GPU_H

#include "forces/tersoff/parameters.h"
#include "integrate/state.h"
#include "model/frame.h"
#include "neighbors/bins.h"
#include "neighbors/pairs.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Atoms, in tile order ---- */

/* Structures of arrays. Positions are fixed-point words that wrap; the rest are reals. */
typedef struct {
    void *position[3], *velocity[3];
} md_gpu_state;

/* Where an atom was when the lists were built, in 1/256 angstrom, modulo 256 angstrom. */
typedef struct __attribute__((aligned(8))) {
    uint16_t at[3];
    __extension__ uint8_t species : 4, role : 4;
    uint8_t leash; /* angstrom that a stray may move whatever the list rule says */
} md_gpu_anchor;

/* What a step never needs. */
typedef struct {
    int id;       /* place in the input */
    int page[3];  /* the anchor's multiples of 256 angstrom */
    int wraps[3]; /* cells subtracted to bring the atom into the cell */
} md_gpu_record;

/* ---- Tiles ----
 * A tile's atoms have slots in shared memory: first its own, then those linked to them (ring 1),
 * then the rest of its halo. Own and ring-1 atoms are its sites, one to a thread. */

enum {
    MD_GPU_MAX_SITES = 512,
    MD_GPU_MAX_PLACES = 2047,      /* in a tile's inbox */
    MD_GPU_MAX_SHARED = 40 * 1024, /* with the sums' own, within what any launch may have */
};

/* Pairs are linked up to this far beyond the cutoff, in angstrom, which leaves out the second
 * neighbours of graphene at room temperature. A restless atom, whose watched neighbour has been
 * that near, is linked further. */
#define MD_GPU_NARROW_MARGIN 0.1

typedef struct __attribute__((aligned(8))) {
    uint16_t sites, spares;
    int watches;
} md_gpu_tile;

typedef struct __attribute__((aligned(8))) {
    int atom;      /* -1 pads */
    uint32_t code; /* its periodic image and its species */
} md_gpu_halo;

/* tile_tables.cuh has their entries. */
typedef enum {
    MD_GPU_SITES,
    MD_GPU_LINKS,
    MD_GPU_SPARES,
    MD_GPU_HALO,    /* by slot, from the first that is not the tile's own */
    MD_GPU_WATCHES, /* pairs that are listed but not linked */
    MD_GPU_TABLES
} md_gpu_table_id;

typedef struct {
    void *data;
    int stride; /* the entries that each tile has room for */
} md_gpu_table;

typedef struct {
    int count, own; /* tile t owns the atoms from t * own */
    int threads;    /* the most sites that a tile has, in whole warps */
    int halo_count; /* the most halo atoms */
    int places;     /* and the most places in its inbox */

    md_gpu_tile *tile;
    md_gpu_table table[MD_GPU_TABLES];
    uint8_t *exported; /* [atom] whether a halo holds it; NULL unless launches take many steps */
} md_gpu_tiles;

/* What building the tiles found. They are usable only if all of it was within capacity. */
typedef struct {
    int entries[MD_GPU_TABLES], slots, places; /* the most of any tile */
    int links;                                 /* and of any site */
    unsigned long long listed, near;           /* for md_list_rule_relax */
    int low[3], high[3];                       /* range of the linked atoms on the shape's axes */
    int unlinked;
    int stray_atom[MD_MAX_STRAYS];
    double stray_coordinate[MD_MAX_STRAYS][3];
    double stray_velocity[MD_MAX_STRAYS][3];
} md_gpu_census;

/* ---- Progress ---- */

/* A kernel that cannot trust its result raises an alarm, and later launches return at once.
 * The earliest step wins, and within a step the first reason here. */
typedef enum {
    MD_GPU_BLEW_UP,
    MD_GPU_CHILD_FAILED,
    MD_GPU_TIMED_OUT,
    MD_GPU_PAIR_CLOSED, /* a watched pair came within the cutoff */
    MD_GPU_LIST_OUTRUN,
    MD_GPU_CELL_SHRANK, /* below the stretch that the lists allow for */
    MD_GPU_ALARM_KINDS = 8
} md_gpu_alarm;

#define MD_GPU_NO_ALARM UINT32_MAX

typedef struct {
    uint32_t alarm; /* step * MD_GPU_ALARM_KINDS + reason */
    int child_error;
    md_totals totals;

    /* The sum under way. Its last block leaves these at zero. */
    unsigned arrived;
    unsigned long long limbs[sizeof(md_totals) / sizeof(double)][2];
} md_gpu_control;

/* What the blocks of one driven step share. See coupled.cuh and integrator.cuh. */
typedef struct {
    md_cue cue;
    md_control control;
    md_turn rounded_turn; /* room for it in reals */
} md_gpu_beat;

enum { MD_GPU_LONGEST_BATCH = 4096, MD_GPU_BEATS = MD_GPU_LONGEST_BATCH + 8 };

/* A step's terms lie far apart, so that different parts of the L2 cache add them up. */
typedef struct __attribute__((aligned(16))) {
    unsigned long long limbs[MD_TERMS][MD_GPU_BEATS][2];
    md_gpu_beat beat[MD_GPU_BEATS];
} md_gpu_score;

/* ---- Launchers ---- */

typedef struct {
    cudaStream_t stream;
    int multiprocessors, sharing; /* so many systems are to run side by side */
    int count;
    md_cell cell; /* the protocol's first, which positions and lists are in */
    md_list_rule rule;
    double cutoff, stretch_floor; /* the rule's cutoff is their ratio */
    bool alloy;
    void *table;            /* md_tersoff_table */
    const void *host_table; /* the same, on the host */

    md_gpu_state state; /* what a launch reads */
    md_gpu_state next;  /* and what it writes, so that a failed launch loses nothing */
    void *acceleration[3];
    void *mobility; /* acceleration per force */
    md_gpu_anchor *anchor;
    md_gpu_record *record;
    double *mass;          /* by id */
    uint8_t *restless;     /* by id */
    void *energy, *virial; /* reals by id, or NULL */
    md_gpu_tiles tiles;
    md_gpu_control *control;
    void *mailbox; /* [2][atom] letters */

    const md_protocol *protocol; /* on the host, but with its tap on the device */
    const md_control *steering;  /* likewise: that of `state` */
    md_gpu_score *score;

    double timestep;
    double drift[3], drift_velocity[3]; /* of the centre of mass since the lists were built */
    uint32_t step;                      /* of `state`, counted from the start of the batch */
    uint32_t tag;                       /* the first that no letter has had */

    bool delay_warps, fail_cooperative_launch, fail_child_launch;
    int poll_limit;
} md_gpu_system;

/* Takes what a launch of `steps` steps writes as the present state. */
static inline void md_gpu_system_pass(md_gpu_system *system, int steps) {
    md_gpu_state written = system->next;
    system->next = system->state;
    system->state = written;
    system->step += (uint32_t)steps;
    for (int c = 0; c < 3; c++)
        system->drift[c] += system->drift_velocity[c] * system->timestep * steps;
}

/* One pass of the sort into tiles: by group, then by place along one axis. */
typedef struct {
    int axis;
    int groups; /* of whole tiles, that earlier passes have set apart */
    int place_bits;
    double low, span; /* of the coordinate; outliers go to the ends */
} md_gpu_sort_pass;

typedef struct {
    int count;
    int atom[MD_MAX_STRAYS];
    uint8_t leash[MD_MAX_STRAYS];
} md_gpu_leashes;

/* n steps are an open, n - 1 steps and a finish. Each reads `state` and writes `next`. */
typedef struct {
    cudaError_t (*open)(const md_gpu_system *system);   /* kick, drift */
    cudaError_t (*step)(const md_gpu_system *system);   /* force, kick, kick, drift */
    cudaError_t (*finish)(const md_gpu_system *system); /* force, kick, totals */
    cudaError_t (*many_steps)(const md_gpu_system *system, int steps);
    cudaError_t (*many_steps_blocks)(const md_gpu_system *system, int *per_multiprocessor);

    /* The Verlet parent: kick, kick and drift if it is to `move`; then a child grid computes the
     * accelerations, and the step is finished if asked. */
    cudaError_t (*parent)(const md_gpu_system *system, bool move, bool finish);
} md_gpu_stepper;

/* For one precision. Each queues its work on the system's stream. */
typedef struct {
    int max_slots;
    size_t real_bytes, letter_bytes, table_bytes;
    void (*fill_table)(void *table, const md_tersoff *potential);
    size_t (*shared_bytes)(const md_gpu_system *system);

    /* Transfers. Parts are [3][atom] and fields [atom][width], both in double and by id. */
    cudaError_t (*load_positions)(const md_gpu_system *system, const double *position,
                                  const uint8_t *kinds); /* role << 4 | species */
    cudaError_t (*load_part)(const md_gpu_system *system, md_part part,
                             const double *in); /* any but the positions */
    cudaError_t (*export_part)(const md_gpu_system *system, md_part part, double *out);
    cudaError_t (*export_field)(const md_gpu_system *system, md_field field, size_t first,
                                size_t count, double *out); /* numbers [first, first + count) */
    cudaError_t (*export_pairs)(const md_gpu_system *system, md_pair *pairs, unsigned *count);

    /* Building lists, in this order. `order` is NULL in the first pass of the sort. */
    cudaError_t (*sample)(const md_gpu_system *system, double *samples);
    cudaError_t (*make_keys)(const md_gpu_system *system, const md_bins *bins,
                             md_gpu_sort_pass pass, const int *order, uint32_t *keys, int *values);
    cudaError_t (*reorder)(const md_gpu_system *system, const md_bins *bins, const int *order,
                           md_gpu_anchor *anchor, md_gpu_record *record);
    cudaError_t (*fill_bins)(const md_gpu_system *system, const md_bins *bins);
    cudaError_t (*build_tiles)(const md_gpu_system *system, const md_bins *bins, double wide_margin,
                               md_gpu_census *census);
    cudaError_t (*set_leashes)(const md_gpu_system *system, const md_gpu_leashes *leashes);

    md_gpu_stepper plain, driven;

    /* Before driven launches: lays out the beats for `count` steps, from the present one. */
    cudaError_t (*cue)(const md_gpu_system *system, int64_t step, int count);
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
