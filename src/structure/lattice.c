#include "structure/lattice.h"

#include "base/memory.h"

#include "model/elements.h"
#include "structure/tube.h"

#include <math.h>

md_status md_lattice_check_keys(const md_structure_settings *keys, const md_config *config,
                                md_error *error) {
    bool built = keys->lattice != MD_UNSET;
    bool tube = keys->shape == MD_SHAPE_TUBE, grained = keys->shape == MD_SHAPE_POLYCRYSTAL;
    const struct {
        const char *key;
        bool allowed, needed;
    } uses[] = {
        {"structure.shape", true, false},
        {"structure.bond", true, false},
        {"structure.cells", !tube && !grained, false},
        {"structure.size", !tube && keys->shape != MD_SHAPE_PRIMITIVE, grained},
        {"structure.grains", grained, grained},
        {"structure.chirality", tube, tube},
        {"structure.length", tube, tube},
    };
    for (int k = 0; k < MD_COUNT_OF(uses); k++) {
        bool given = md_config_has(config, uses[k].key);
        MD_TRY(md_config_refuse_if(given && !built, config, uses[k].key,
                                   "applies to a built lattice, not to structure.file", error));
        MD_TRY(md_config_refuse_if(given && !uses[k].allowed, config, uses[k].key,
                                   "does not apply to this structure.shape", error));
        MD_TRY(md_config_refuse_if(uses[k].needed && !given, config, uses[k].key,
                                   "is needed for this structure.shape", error));
    }
    bool cells = md_config_has(config, "structure.cells");
    bool size = md_config_has(config, "structure.size");
    return md_config_refuse_if(
        built && !tube && cells == size, config, "structure",
        "a lattice needs 'cells' or 'size', and not both, as in cells = [70, 36];", error);
}

md_elements md_lattice_elements(const md_structure_settings *keys) {
    return keys->lattice == MD_LATTICE_HBN ? (md_elements){2, {MD_BORON, MD_NITROGEN}}
                                           : (md_elements){1, {MD_CARBON}};
}

static md_status build_sheet(md_system *system, const md_honeycomb *lattice,
                             const md_structure_settings *keys, md_error *error) {
    if (keys->shape == MD_SHAPE_PRIMITIVE)
        return md_primitive_build(system, lattice, keys->cells, error);
    double side[2];
    int64_t cells[2];
    md_honeycomb_cell(lattice, side);
    for (int c = 0; c < 2; c++)
        cells[c] =
            isnan(keys->size[c]) ? keys->cells[c] : llround(fmax(keys->size[c] / side[c], 1));
    MD_TRY(md_sheet_build(system, lattice, cells, error));
    system->cell.periodic[0] = keys->shape != MD_SHAPE_ARMCHAIR_RIBBON;
    system->cell.periodic[1] = keys->shape != MD_SHAPE_ZIGZAG_RIBBON;
    return MD_OK;
}

/* A relaxed tube has no one bond length, so `bond` stays unset. */
static md_status build_tube(md_setup *setup, const md_honeycomb *lattice, md_error *error) {
    const md_structure_settings *keys = &setup->settings.structure;
    MD_TRY(md_tube_build(&setup->system, lattice, keys->chirality, keys->length,
                         isnan(keys->bond) ? &setup->potential.bonded : NULL, &setup->rolled_length,
                         error));
    setup->rolled_length *= fabs((double)keys->modifiers.repeat[2]); /* an unset count is -1 */
    return MD_OK;
}

md_status md_lattice_build(md_setup *setup, const md_config *config, md_error *error) {
    md_structure_settings *keys = &setup->settings.structure;
    const md_bonded *bonded = &setup->potential.bonded;
    double bond = isnan(keys->bond) ? bonded->force->honeycomb_bond(bonded) : keys->bond;
    MD_TRY(md_config_refuse_if(
        isnan(bond), config, "structure",
        "needs 'bond': the lattice has no relaxed bond length with this potential", error));
    md_elements elements = md_lattice_elements(keys);
    md_honeycomb lattice = {{elements.number[0], elements.number[elements.count - 1]}, bond};
    md_system *system = &setup->system;
    if (keys->shape == MD_SHAPE_TUBE)
        return md_config_locate_error(config, "structure.chirality",
                                      build_tube(setup, &lattice, error), error);
    keys->bond = bond;
    md_status status = keys->shape == MD_SHAPE_POLYCRYSTAL
                           ? md_polycrystal_build(system, &lattice, keys->size, (int)keys->grains,
                                                  (uint64_t)setup->settings.seed, error)
                           : build_sheet(system, &lattice, keys, error);
    const int64_t *copies = keys->modifiers.repeat;
    if (keys->shape != MD_SHAPE_POLYCRYSTAL) /* an unset count is -1 */
        setup->lattice_sites = system->count * fabs((double)copies[0] * (double)copies[1]);
    return md_config_locate_error(
        config, isnan(keys->size[0]) ? "structure.cells" : "structure.size", status, error);
}
