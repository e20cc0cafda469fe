/* All that a run starts from. sim/setup.c fills it in. */
#ifndef MD_STRUCTURE_SETUP_H
#define MD_STRUCTURE_SETUP_H

#include "config/config.h"
#include "forces/potential.h"
#include "formats/h5md_header.h"
#include "model/results.h"
#include "model/settings.h"

/* Checksums of what was read from files, by which a resume knows them wherever they now lie. */
typedef struct {
    uint32_t structure, potential;
    uint32_t layers; /* of the ids of such atoms, or 0 unless the potential uses them */
} md_input_checksums;

typedef struct {
    md_config *config;    /* for blaming its keys */
    md_settings settings; /* with every default filled in */
    md_system system;
    md_potential potential;
    md_input_checksums inputs;
    int atoms, layer_count;
    int removed_rotations; /* rotations that the drawn velocities lack */
    bool has_frozen_atoms;
    double volume_per_size;  /* times md_cell_periodic_size, the volume for stress; NaN if there is
                                none */
    double lattice_sites;    /* of a built honeycomb sheet, before any defects; otherwise NaN */
    double pair_list_length; /* the mean number of entries that an atom has, by estimate */
    int64_t total_steps;
    md_results *ballistic; /* [stage] from its spectrum.ballistic */
} md_setup;

static inline double md_setup_volume(const md_setup *setup, const md_cell *cell) {
    return setup->volume_per_size * md_cell_periodic_size(cell);
}

/* At the start, with no atom held. */
static inline double md_setup_dof(const md_setup *setup) {
    return 3.0 * setup->atoms - 3 * md_potential_conserves_momentum(&setup->potential) -
           setup->removed_rotations;
}

/* All but the device and the freedoms. */
static inline md_h5md_header md_setup_header(const md_setup *setup) {
    return (md_h5md_header){.settings = &setup->settings,
                            .system = &setup->system,
                            .potential_text = setup->potential.bonded.text,
                            .has_stress = !isnan(setup->volume_per_size),
                            .total_steps = setup->total_steps};
}

#endif
