/* All that a run starts from. sim/setup.c fills it in. */
#ifndef MD_STRUCTURE_SETUP_H
#define MD_STRUCTURE_SETUP_H

#include "config/config.h"
#include "forces/potential.h"
#include "formats/h5md_header.h"
#include "model/results.h"
#include "model/settings.h"
#include "model/volume.h"

/* Checksums of the inputs, by which a resumed run recognises its files even if they have moved. */
typedef struct {
    uint32_t structure, potential;
    uint32_t layers;     /* of the layer ids; 0 if they are built, or no force uses them */
    uint32_t interlayer; /* of its parameters; 0 if there is none */
} md_input_checksums;

typedef struct {
    md_config *config;    /* for the locations of its keys in messages */
    md_settings settings; /* with every default filled in */
    md_system system;
    md_potential potential;
    md_input_checksums inputs;
    int atoms, layer_count;
    int removed_rotations; /* rotations that the drawn velocities lack */
    bool has_frozen_atoms;
    bool warned_of_potential; /* that the default one does not suit the run */
    const char *likely_fault; /* in the input, to blame if the run drifts or blows up; or NULL */

    bool crosses_vacuum[3]; /* for each periodic axis */
    bool left_out[3];       /* of the volume: those same axes, or none */
    double volume_per_size; /* for md_volume_of. NaN if there is no volume */
    bool thickness_is_estimated;
    double format1_volume_per_size; /* for a checkpoint that stores none. It leaves no axis out */

    double rolled_length;    /* of a built tube, before it was relaxed */
    double lattice_sites;    /* of one layer of a built sheet, before any defects; otherwise NaN */
    double stack_height;     /* what built layers add to the default thickness of one */
    double pair_list_length; /* the estimated mean length of an atom's list for pair forces */
    double interlayer_list_length; /* and for the interlayer force */
    double nep_list_length;        /* and for NEP */
    size_t longest_window;         /* the most numbers in an FFT window of any stage's spectrum */
    int64_t total_steps;
    bool *in_first_fragment; /* [atom] of the largest one at step 0, if a stage measures defects */
    md_results *ballistic;   /* [stage] from its spectrum.ballistic */
    char *notes;             /* lines that say what the builders chose, or NULL */
} md_setup;

/* Adds a line to the notes. */
md_status md_setup_note(md_setup *setup, md_error *error, const char *format, ...) MD_PRINTF(3);

static inline double md_setup_volume(const md_setup *setup, const md_cell *cell) {
    return md_volume_of(cell, setup->left_out, setup->volume_per_size);
}

/* The degrees of freedom at the start, if no atom is constrained. */
static inline double md_setup_dof(const md_setup *setup) {
    return 3.0 * setup->atoms - 3 * md_potential_conserves_momentum(&setup->potential) -
           setup->removed_rotations;
}

/* The caller adds the device and the degrees of freedom. */
static inline md_h5md_header md_setup_header(const md_setup *setup) {
    return (md_h5md_header){.settings = &setup->settings,
                            .system = &setup->system,
                            .potential_text = setup->potential.bonded.text,
                            .interlayer_text = setup->potential.interlayer.text,
                            .has_stress = !isnan(setup->volume_per_size),
                            .total_steps = setup->total_steps};
}

#endif
