#include "structure/structure.h"

#include "formats/structure_file.h"
#include "model/elements.h"
#include "neighbors/list.h"
#include "structure/checksum.h"
#include "structure/gas.h"
#include "structure/lattice.h"
#include "structure/layers.h"
#include "structure/modifiers.h"
#include "structure/overlap.h"
#include "structure/stacking.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char FOR_LAMMPS[] = "applies only to a LAMMPS data file";

md_status md_structure_check_keys(const md_structure_settings *keys, const md_config *config,
                                  md_error *error) {
    bool built = keys->lattice != MD_UNSET, read = keys->file != NULL;
    MD_TRY(md_config_refuse_if(keys->from_arrays && (built || read), config, "structure",
                               "takes no 'lattice' or 'file' when the atoms are given", error));
    MD_TRY(md_config_refuse_if(!keys->from_arrays && built == read, config, "structure",
                               "needs either 'lattice' or 'file', and not both", error));
    MD_TRY(md_lattice_check_keys(keys, config, error));
    MD_TRY(md_config_refuse_if(!read && keys->elements.count > 0, config, "structure.elements",
                               FOR_LAMMPS, error));
    return md_config_refuse_if(!read && keys->frame != MD_UNSET, config, "structure.frame",
                               "applies to structure.file alone", error);
}

static md_status load_bonded(md_setup *setup, const md_config *config, const md_elements *elements,
                             md_error *error) {
    return md_potential_load_bonded(&setup->potential, &setup->settings.potential, elements, config,
                                    error);
}

static md_status set_boundaries(md_setup *setup, const md_config *config, md_error *error) {
    md_structure_settings *keys = &setup->settings.structure;
    md_cell *cell = &setup->system.cell;
    bool given = keys->periodic[0] != MD_UNSET;
    for (int k = 0; k < 3; k++) {
        cell->periodic[k] = given ? keys->periodic[k] : cell->periodic[k];
        keys->periodic[k] = cell->periodic[k];
    }
    return md_config_locate_error(config,
                                  given        ? "structure.periodic"
                                  : keys->file ? "structure.file"
                                               : "structure",
                                  md_cell_check(cell, error), error);
}

static md_status set_volume(md_setup *setup, const md_config *config, md_error *error) {
    md_structure_settings *keys = &setup->settings.structure;
    const md_cell *cell = &setup->system.cell;
    int periodic = md_cell_periodic_count(cell);
    MD_TRY(md_config_refuse_if(
        periodic != 2 && !isnan(keys->thickness) && keys->thickness != MD_USUAL_THICKNESS, config,
        "structure.thickness", "applies only to a sheet, with two periodic axes", error));
    MD_TRY(md_config_refuse_if(periodic >= 2 && !isnan(keys->volume), config, "structure.volume",
                               "applies only with fewer than two periodic axes", error));
    if (periodic == 2 && isnan(keys->thickness))
        keys->thickness = MD_USUAL_THICKNESS;
    setup->volume_per_size = periodic < 2    ? keys->volume / md_cell_periodic_size(cell)
                             : periodic == 2 ? keys->thickness
                                             : 1;
    return MD_OK;
}

static const char *source_of(const md_setup *setup) {
    return setup->settings.structure.file ? setup->settings.structure.file : "the given atoms";
}

/* In angstrom, a little under any real bond between these atoms: N2 has 1.10, HF 0.92 and H2 0.74.
 */
static double shortest_bond(const md_system *system, int i, int j) {
    static const double BY_HYDROGEN_ATOMS[] = {1, 0.8, 0.6};
    int hydrogen = md_elements_find(&system->elements, MD_HYDROGEN);
    return BY_HYDROGEN_ATOMS[(system->species[i] == hydrogen) + (system->species[j] == hydrogen)];
}

/* Few atoms fit so near the origin without an overlap, so the loop over pairs ends early. */
static md_status refuse_fractions(const md_setup *setup, md_error *error) {
    const md_system *system = &setup->system;
    bool small = md_cell_periodic_count(&system->cell) > 0;
    for (int c = 0; c < 3; c++)
        for (int i = 0; i < system->count && small; i++)
            small = fabs(system->position[c][i]) < 1.1;
    for (int i = 0; i < system->count && small; i++)
        for (int j = 0; j < i; j++) {
            double d[3];
            for (int c = 0; c < 3; c++)
                d[c] = system->position[c][j] - system->position[c][i];
            if (md_norm(d) < shortest_bond(system, i, j))
                return MD_REFUSE(
                    error,
                    "%s: the coordinates look fractional, since none is much over 1 and the atoms "
                    "overlap. Give them in angstrom",
                    source_of(setup));
        }
    return MD_OK;
}

/* `lines` is NULL for a file that is not text. */
static md_status refuse_overlap(const md_setup *setup, const int64_t *lines, md_error *error) {
    md_overlap overlap;
    MD_TRY(refuse_fractions(setup, error));
    MD_TRY(md_overlap_find(&setup->system, MD_MIN_DISTANCE, &overlap, error));
    if (!overlap.found)
        return MD_OK;
    char here[32] = "", there[48] = "";
    if (lines) {
        snprintf(here, sizeof here, ":%" PRId64, lines[overlap.atom[1]]);
        snprintf(there, sizeof there, " of line %" PRId64, lines[overlap.atom[0]]);
    }
    return MD_REFUSE(
        error,
        "%s%s: atom %d overlaps %satom %d%s: they are %.3g angstrom apart, under the "
        "limit of %g. %s",
        source_of(setup), here, overlap.atom[1], overlap.across_cell ? "a periodic image of " : "",
        overlap.atom[0], there, overlap.distance, MD_MIN_DISTANCE,
        overlap.across_cell ? "If the cell is only a placeholder, set structure.periodic"
                            : "Is an atom listed twice, or are the coordinates not in angstrom?");
}

static md_status read_file(md_setup *setup, const md_config *config, md_error *error) {
    md_structure_settings *keys = &setup->settings.structure;
    md_format format = MD_FORMAT_XYZ;
    MD_TRY(md_config_resolve_path(config, &keys->file, error));
    MD_TRY(md_config_locate_error(config, "structure.file",
                                  md_structure_format(keys->file, &format, error), error));
    bool lammps = format == MD_FORMAT_LAMMPS;
    MD_TRY(md_config_refuse_if(!lammps && keys->elements.count > 0, config, "structure.elements",
                               FOR_LAMMPS, error));
    MD_TRY(md_config_refuse_if(lammps && keys->frame > 0, config, "structure.frame",
                               "a LAMMPS data file has only frame 0", error));

    int64_t *lines = NULL;
    md_status status = md_config_locate_error(
        config, "structure.file",
        md_structure_read(&setup->settings, format, &setup->system, &lines, error), error);
    if (status == MD_OK)
        status = set_boundaries(setup, config, error);
    if (status == MD_OK)
        status = md_config_locate_error(config, "structure.file",
                                        refuse_overlap(setup, lines, error), error);
    free(lines);
    return status == MD_OK ? load_bonded(setup, config, &setup->system.elements, error) : status;
}

static md_status take_arrays(md_setup *setup, const md_config *config, const md_atoms *atoms,
                             md_error *error) {
    MD_TRY(md_system_from_arrays(&setup->system, atoms, error));
    MD_TRY(set_boundaries(setup, config, error));
    MD_TRY(refuse_overlap(setup, NULL, error));
    return load_bonded(setup, config, &setup->system.elements, error);
}

static md_status warn_of_stacking(const md_setup *setup, const md_options *options,
                                  md_error *error) {
    bool stacked = false;
    if (setup->settings.structure.lattice == MD_UNSET &&
        !md_potential_binds_layers(&setup->potential))
        MD_TRY(md_stacking_find(&setup->system, &setup->potential.bonded, &stacked, error));
    if (stacked)
        md_warn(options,
                "the structure has stacked layers, and %s has no attraction between them: they "
                "will not stay together without a term in potential.pairs",
                setup->potential.bonded.force->title);
    return MD_OK;
}

static md_status check_layers(md_setup *setup, const md_config *config, const md_options *options,
                              md_error *error) {
    const md_structure_settings *keys = &setup->settings.structure;
    if (!setup->potential.pairs.uses_layers)
        return MD_OK;
    if (keys->lattice == MD_UNSET)
        setup->inputs.layers = md_layers_checksum(&setup->system);
    return md_config_locate_error(config, keys->file ? "structure.file" : "structure",
                                  md_layers_check(setup, options, error), error);
}

md_status md_structure_prepare(md_setup *setup, const md_config *config, const md_options *options,
                               md_error *error) {
    setup->lattice_sites = NAN;
    if (setup->settings.structure.lattice == MD_UNSET) {
        MD_TRY(options->atoms ? take_arrays(setup, config, options->atoms, error)
                              : read_file(setup, config, error));
        setup->inputs.structure = md_structure_checksum(&setup->system);
    } else {
        md_elements elements = md_lattice_elements(&setup->settings.structure);
        MD_TRY(load_bonded(setup, config, &elements, error));
        MD_TRY(md_lattice_build(setup, config, error));
        setup->system.layers_given = true; /* all 0 */
        MD_TRY(set_boundaries(setup, config, error));
    }
    MD_TRY(md_modifiers_apply(setup, config, error));
    int first_gas_atom = setup->system.count;
    if (md_config_has(config, "structure.gas"))
        MD_TRY(md_gas_add(&setup->system, &setup->settings.structure.gas,
                          (uint64_t)setup->settings.seed,
                          &(md_config_group){config, "structure.gas"}, error));
    MD_TRY(md_potential_load(&setup->potential, &setup->settings.potential, &setup->system, config,
                             error));
    MD_TRY(md_layers_assign(setup, first_gas_atom, error));
    MD_TRY(check_layers(setup, config, options, error));
    md_potential_warn_of_omissions(&setup->potential, &setup->settings.potential, &setup->system,
                                   options);
    setup->atoms = setup->system.count;
    for (int i = 0; setup->settings.structure.lattice == MD_UNSET && i < setup->atoms; i++)
        setup->has_frozen_atoms |= (setup->system.groups[i] & MD_FROZEN_BY_INPUT) != 0;
    setup->inputs.potential = setup->potential.bonded.checksum;
    if (setup->potential.pairs.count > 0)
        MD_TRY(md_list_mean_length(&setup->system, &setup->potential.pairs.cutoffs,
                                   &setup->pair_list_length, error));
    MD_TRY(warn_of_stacking(setup, options, error));
    return set_volume(setup, config, error);
}
