/* What a backend reports of one step: per-atom fields, and sums over all atoms. */
#ifndef MD_MODEL_FRAME_H
#define MD_MODEL_FRAME_H

#include "model/cell.h"

typedef enum {
    MD_FIELD_POSITION,
    MD_FIELD_VELOCITY,
    MD_FIELD_FORCE,
    MD_FIELD_ENERGY, /* potential */
    MD_FIELD_VIRIAL, /* W_i[a][b] = sum_j r_ij[a] dU_j/dr_ji[b] */
    MD_FIELD_COUNT
} md_field;

#define MD_FIELD_BIT(field) (1U << (field))
#define MD_ALL_FIELDS (MD_FIELD_BIT(MD_FIELD_COUNT) - 1)

extern const char *const md_field_names[MD_FIELD_COUNT + 1]; /* ends in NULL */
extern const int md_field_widths[MD_FIELD_COUNT];

typedef struct {
    int count;
    md_cell cell;
    double *field[MD_FIELD_COUNT]; /* [atom][width] in input order, or NULL */
} md_frame;

/* The per-atom arrays from which the next step starts. */
typedef enum {
    MD_STATE_POSITION,
    MD_STATE_VELOCITY,
    MD_STATE_ACCELERATION, /* in a coupled step, it includes more than the bonded forces */
    MD_STATE_LOW_BITS,     /* the part of a fixed-point position that a double rounds off */
    MD_STATE_ARRAYS
} md_state_array;

typedef struct {
    double potential_energy;
    double kinetic[3][3]; /* sum of m v v in eV: its trace is twice the kinetic energy */
    double virial[3][3];  /* -dE/d(strain) */
    double heat_current[3];
    double heat_current_z[3]; /* the part from velocities along z */
    double momentum[3];       /* amu angstrom / fs */
} md_totals;

/* `fields` is a set of MD_FIELD_BIT. Destroy the frame after a failure too. */
md_status md_frame_create(md_frame *frame, int count, unsigned fields, md_error *error);
void md_frame_destroy(md_frame *frame);

/* How many numbers a field of this frame holds. */
static inline size_t md_frame_length(const md_frame *frame, int field) {
    return (size_t)frame->count * (size_t)md_field_widths[field];
}

static inline double md_totals_kinetic_energy(const md_totals *totals) {
    return 0.5 * (totals->kinetic[0][0] + totals->kinetic[1][1] + totals->kinetic[2][2]);
}

#endif
