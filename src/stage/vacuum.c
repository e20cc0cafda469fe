#include "stage/vacuum.h"

#include "measure/measure.h"

#include <stdio.h>

/* A molecule has no mean stress, since it has no axis along which it continues. */
static bool reports_per_volume(const md_stage *stage, int filled_axes) {
    return md_stage_load(stage) || md_stage_indents(stage) || md_measure_elastic.applies(stage) ||
           md_measure_hnemd.applies(stage) || md_measure_green_kubo.applies(stage) ||
           md_measure_nemd.applies(stage) || md_stage_frees_cell(stage) ||
           (filled_axes > 0 && md_measure_averages.applies(stage));
}

void md_stages_warn_of_vacuum(const md_setup *setup, const md_options *options) {
    const md_settings *settings = &setup->settings;
    char axes[8] = "", *end = axes;
    bool counted = false;
    for (int k = 0; k < 3; k++)
        if (setup->crosses_vacuum[k]) {
            end += sprintf(end, "%s%c", end > axes ? ", " : "", "abc"[k]);
            counted = !setup->left_out[k] && !isnan(setup->volume_per_size);
        }
    md_cell filled = md_cell_opened(&setup->system.cell, setup->crosses_vacuum);
    bool per_volume = settings->output.structure_columns >> MD_COLUMN_STRESS & 1, barostat = false;
    for (int s = 0; s < settings->stage_count; s++) {
        per_volume |= reports_per_volume(&settings->stages[s], md_cell_periodic_count(&filled));
        barostat |= md_stage_frees_cell(&settings->stages[s]);
    }
    if (per_volume && counted)
        md_warn(options,
                "the cell is periodic across a vacuum along %s, and its volume counts that vacuum, "
                "so stresses, moduli and conductivities are too small. Set structure.volume",
                axes);
    else if (per_volume && setup->thickness_is_estimated)
        md_warn(options,
                "the cell is periodic across a vacuum along %s, and the atoms are more than one "
                "flat sheet. Results per volume assume a thickness of %.4g angstrom: set "
                "structure.thickness",
                axes, setup->volume_per_size);
    else if (barostat && *axes)
        md_warn(options,
                "the cell is periodic across a vacuum along %s, so stress control keeps that "
                "length. To say so, open the cell there with structure.periodic",
                axes);
}
