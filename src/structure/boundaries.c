#include "structure/boundaries.h"

#include "model/periodicity.h"

#include <math.h>
#include <string.h>

/* The atoms of one sheet lie within this height, in angstrom, unless it is rippled. Even then it
 * has fewer atoms per square angstrom than this, which is halfway from graphene to its bilayer. */
static const double FLAT_SHEET = 2.5, DENSEST_SHEET = 0.57;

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

/* In angstrom. Over this last part of its range, a long-range term has all but faded out. */
static const double FADED = 1;

static void warn_of_images(const md_setup *setup, int axis, double gap, const md_options *options) {
    const md_potential *potential = &setup->potential;
    const char *title = potential->bonded.force->title, name = "abc"[axis];
    double range = potential->bonded.range;
    if (md_potential_has_interlayer(potential) && setup->layer_count > 1 &&
        potential->interlayer.cutoff > range) {
        title = potential->interlayer.force->title;
        range = potential->interlayer.cutoff;
    }
    if (gap < range - FADED)
        md_warn(
            options,
            "the vacuum along %c is %.3g angstrom wide, and %s reaches %.3g, so the atoms "
            "attract their periodic images. Widen it, or open that axis with structure.periodic",
            name, gap, title, range);
}

/* Also sets *slab to the height that the atoms fill along the last such axis. */
static md_status find_vacuum(md_setup *setup, double *slab, const md_options *options,
                             md_error *error) {
    double narrowest = fmax(MD_NARROWEST_VACUUM, md_potential_widest_gap(&setup->potential));
    md_axes axes = md_cell_axes(&setup->system.cell);
    for (int k = 0; k < 3; k++) {
        md_gap gap = {0};
        if (setup->system.cell.periodic[k])
            MD_TRY(md_gap_find(&gap, &setup->system, axes.dual[k], error));
        setup->crosses_vacuum[k] = gap.width > narrowest;
        if (setup->crosses_vacuum[k])
            warn_of_images(setup, k, gap.width, options);
        *slab = setup->crosses_vacuum[k] ? 1 / md_norm(axes.dual[k]) - gap.width : *slab;
    }
    return MD_OK;
}

static md_status check_keys(const md_structure_settings *keys, int filled_axes, bool uses_thickness,
                            const md_config *config, const md_options *options, md_error *error) {
    static const char FOR_SHEETS[] =
        "applies only to a sheet, with two periodic axes that cross no vacuum";
    bool unused = !uses_thickness && !isnan(keys->thickness);
    MD_TRY(md_config_refuse_if(unused && keys->thickness != MD_USUAL_THICKNESS, config,
                               "structure.thickness", FOR_SHEETS, error));
    if (unused)
        md_warn(options, "structure.thickness has no effect, since it %s", FOR_SHEETS);
    return md_config_refuse_if(
        filled_axes >= 2 && !isnan(keys->volume), config, "structure.volume",
        "applies only with fewer than two periodic axes that cross no vacuum", error);
}

static void choose_thickness(md_setup *setup, const md_cell *filled, double slab) {
    double given = setup->settings.structure.thickness;
    bool one_sheet =
        slab < FLAT_SHEET || setup->system.count < DENSEST_SHEET * md_cell_periodic_size(filled);
    setup->volume_per_size = !isnan(given) ? given : MD_USUAL_THICKNESS + (one_sheet ? 0 : slab);
    setup->thickness_is_estimated = isnan(given) && slab >= FLAT_SHEET;
}

/* A tube or a flake in a periodic box has no volume of its own. Unless one is given, it takes the
 * cell's. */
md_status md_structure_set_volume(md_setup *setup, const md_config *config,
                                  const md_options *options, md_error *error) {
    md_structure_settings *keys = &setup->settings.structure;
    const md_cell *cell = &setup->system.cell;
    double slab = 0;
    MD_TRY(find_vacuum(setup, &slab, options, error));
    md_cell filled = md_cell_opened(cell, setup->crosses_vacuum);
    int periodic = md_cell_periodic_count(cell), filled_axes = md_cell_periodic_count(&filled);
    bool takes_cell = filled_axes < 2 && isnan(keys->volume);
    MD_TRY(check_keys(keys, filled_axes, filled_axes == 2 || (takes_cell && periodic == 2), config,
                      options, error));
    if (periodic == 2 && isnan(keys->volume))
        MD_DEFAULT(keys->thickness, MD_USUAL_THICKNESS + setup->stack_height);
    double per_cell_size = periodic == 3 ? 1 : periodic == 2 ? keys->thickness : NAN;
    bool relaxed_tube = keys->lattice != MD_UNSET && isnan(keys->bond) && cell->periodic[2];
    double size = md_cell_periodic_size(cell);
    setup->format1_volume_per_size =
        periodic >= 2 ? per_cell_size : keys->volume / (relaxed_tube ? setup->rolled_length : size);

    if (takes_cell || filled_axes == 3) {
        setup->volume_per_size = per_cell_size;
        return MD_OK;
    }
    memcpy(setup->left_out, setup->crosses_vacuum, sizeof setup->left_out);
    if (filled_axes == 2)
        choose_thickness(setup, &filled, slab);
    else
        setup->volume_per_size = keys->volume / md_cell_periodic_size(&filled);
    return MD_OK;
}
