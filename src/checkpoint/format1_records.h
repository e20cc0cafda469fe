/* The structs that md-run 0.1.0 wrote to a checkpoint as they lay in memory. They are frozen, and
 * only format1.c includes them. A uint8_t stands for each bool, and a uint64_t for each pointer. */
#ifndef MD_CHECKPOINT_FORMAT1_RECORDS_H
#define MD_CHECKPOINT_FORMAT1_RECORDS_H

#include <stdint.h>

enum { V1_ELEMENTS = 16, V1_BATHS = 6, V1_MODES = 6, V1_BLOCKS = 512, V1_SERIES = 12 };
enum { V1_FREE_GROUP = 6, V1_CONSTRAINED_GROUP = 7, V1_GROUPS = 8, V1_SAMPLE_WIDTH = 6 };

typedef double v1_matrix[3][3];

typedef struct {
    v1_matrix vector;
    uint8_t periodic[3];
} v1_cell;

typedef struct {
    int64_t stages_begun, total_steps;
    double first_dof;
    struct {
        double atoms, start, allowance, change;
        double count, mean_time, mean_change, time_variance, covariance;
    } energy_drift;
    struct {
        int64_t frames, samples;
    } rows, closing_rows;
} v1_run;

typedef struct {
    uint8_t has_setup;
    int32_t removed_rotations;
    double energy_offset;
    struct {
        int64_t step;
        double time, temperature, kinetic_energy, potential_energy, conserved_energy;
        double virial[3][3], stress[3][3], heat_current[3], heat_current_out_of_plane[3];
        v1_matrix cell;
    } now;
    int64_t first_step, increment_index, increment_first_step;
    double first_time, constrained_kinetic;
    uint8_t converged, stop_early;
} v1_stage;

typedef struct {
    double timestep;
    int64_t first_step, steps;
    uint64_t seed;
    double atoms, mass;
    int32_t bath_count;
    struct {
        uint32_t thermostat;
        double temperature[2], time, dof;
    } bath[V1_BATHS];
    uint8_t zeroes_momentum, constrains_atoms;
    struct {
        int32_t count;
        v1_matrix mode[V1_MODES];
        double stress_volume[V1_MODES], inertia, friction;
        v1_matrix load;
        double load_rate;
    } cell;
    struct {
        double radius, stiffness, speed, start[3];
        v1_cell cell;
        v1_matrix axes;
    } indenter;
    double tolerance;
    uint32_t current_groups;
    double normal[3], drive[3], drive_share;
    struct {
        int32_t count, stride, rows;
        double direction[3];
        uint64_t slot, value;
    } samples;
} v1_integrator;

typedef struct {
    v1_cell cell;
    int32_t count;
    v1_matrix axis;
    uint8_t inside[3];
} v1_periodicity;

typedef struct {
    double potential_energy, kinetic[3][3], virial[3][3];
    double heat_current[3], heat_current_z[3], momentum[3];
} v1_totals;

typedef struct {
    struct {
        double mean_drive[3], kicked, shift[3], scale[V1_GROUPS];
        double first_kick, drift, last_kick, speed_scale, force_scale;
        v1_matrix inverse_deformation, strain, velocity_scaling;
    } coefficients;
    struct {
        double heat[V1_BATHS], work, current[6];
        double indenter_impulse, indenter_energy, indenter_load, last_power;
    } tally;
    struct {
        double first, second, third, by_second, by_third;
    } chain[V1_BATHS];
    struct {
        double rate[V1_MODES], deformation[3][3], volume_ratio;
        v1_matrix next_deformation, increment, growth, work, impulse, last_pressure;
    } barostat;
    struct {
        double timestep, mixing;
        int64_t downhill, converged_at;
    } fire;
} v1_integrator_state;

/* The states of the measurements. Their sizes differ, and only those tell them apart. */

typedef struct {
    int64_t length, steps;
    double sum[V1_BLOCKS][V1_SERIES];
} v1_blocks;

typedef struct {
    double peak;
    uint64_t peak_row;
    uint8_t fractured;
} v1_peak;

typedef struct {
    int64_t relaxations, failures, iterations;
} v1_relaxation;

typedef struct {
    v1_cell reference_cell;
    v1_matrix deformation, integral;
    v1_peak peak;
    uint64_t failure_row;
} v1_loading;

typedef struct {
    double plane, impulse;
    v1_peak peak;
} v1_indentation;

typedef struct {
    double integral[6];
    v1_blocks blocks;
} v1_hnemd;

typedef struct {
    double integral[6];
    int64_t windows;
    v1_blocks blocks;
} v1_green_kubo;

typedef struct {
    int32_t source, sink, axis;
    double sign, middle, low, length, free_length;
    uint8_t periodic;
    int32_t paths;
    double integral[6], heat[2];
    v1_blocks blocks;
} v1_nemd;

typedef struct {
    int64_t windows;
    double temperatures;
} v1_spectrum;

_Static_assert(sizeof(v1_cell) == 80 && sizeof(v1_run) == 128 && sizeof(v1_stage) == 376 &&
                   sizeof(v1_integrator) == 1216 && sizeof(v1_periodicity) == 168 &&
                   sizeof(v1_totals) == 224 && sizeof(v1_integrator_state) == 1344,
               "the records of format 1 are frozen");
_Static_assert(sizeof(v1_blocks) == 49168 && sizeof(v1_relaxation) == 24 &&
                   sizeof(v1_loading) == 256 && sizeof(v1_indentation) == 40 &&
                   sizeof(v1_hnemd) == 49216 && sizeof(v1_green_kubo) == 49224 &&
                   sizeof(v1_nemd) == 49296 && sizeof(v1_spectrum) == 16,
               "the measurements of format 1 are frozen");

#endif
