#include "structure/build.h"

#include "structure/boundaries.h"
#include "structure/checksum.h"
#include "structure/contacts.h"
#include "structure/lattice.h"
#include "structure/layers.h"
#include "structure/modifiers.h"

md_status md_structure_build(md_setup *setup, const md_config *config, const md_options *options,
                             const md_cell *fill, md_error *error) {
    const md_structure_settings *keys = &setup->settings.structure;
    bool given = keys->lattice == MD_UNSET;
    md_elements elements = given ? setup->system.elements : md_lattice_elements(keys);
    MD_TRY(md_potential_load_bonded(&setup->potential, &setup->settings.potential, &elements,
                                    config, error));
    setup->lattice_sites = NAN;
    if (given) {
        MD_TRY(md_contacts_check(setup, options, error));
        setup->inputs.structure = md_structure_checksum(&setup->system);
    } else {
        MD_TRY(md_lattice_build(setup, config, fill, error));
        setup->system.layers_given = true;
        MD_TRY(md_structure_set_boundaries(setup, config, error));
    }
    return md_modifiers_apply(setup, config, options, error);
}

md_status md_structure_number_layers(md_setup *setup, const md_config *config, md_error *error) {
    if (setup->system.layers_given)
        return MD_OK;
    MD_TRY(md_potential_load_bonded(&setup->potential, &setup->settings.potential,
                                    &setup->system.elements, config, error));
    MD_TRY(md_layers_assign(setup, setup->system.count, error));
    setup->system.layers_given = true;
    return MD_OK;
}
