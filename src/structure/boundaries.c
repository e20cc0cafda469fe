#include "structure/boundaries.h"

#include <math.h>

md_status md_structure_set_boundaries(md_setup *setup, const md_config *config, md_error *error) {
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

md_status md_structure_set_volume(md_setup *setup, const md_config *config, md_error *error) {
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
