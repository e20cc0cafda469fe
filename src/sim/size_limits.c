#include "sim/size_limits.h"

#include "backend/backend.h"
#include "base/memory.h"
#include "sim/needs.h"
#include "structure/lattice.h"
#include "structure/parts.h"
#include "structure/stack.h"

#include <math.h>

/* Fewer atoms are built in a moment, and the limits then apply to their exact number. */
static const double FEW_ATOMS = 1e5;

/* The cpu backend's 32-bit indices end here for graphene, and sooner with more neighbours. */
static const double MOST_ON_CPU = 4.77e7;

/* In angstrom. A hole or a crack takes the atoms at its rim too. */
static const double RIM = 5;

static double or_else(double value, double otherwise) {
    return value >= 0 ? value : otherwise; /* an unset key is NaN or -1 */
}

/* A count of atoms, from keys alone. */
typedef struct {
    double built; /* the most that the builder will hold */
    double left;  /* about the fewest that will be left for the run */
    double area;  /* of one layer of a lattice, in square angstrom */
} tally;

/* A file's atoms are `given`, and this cannot tell how many of them a hole takes. A sheet with no
 * size fills the area `to_fill`. */
static md_status count_group(md_setup *setup, const md_structure_settings *keys, double given,
                             double to_fill, tally *count, md_error *error) {
    const md_modifier_settings *edits = &keys->modifiers;
    const md_bonded *bonded = &setup->potential.bonded;
    double per_atom = 0, per_layer = given, layers = md_stack_layers(&keys->stack);
    if (keys->lattice != MD_UNSET) {
        md_elements elements = md_lattice_elements(keys);
        MD_TRY(md_potential_load_bonded(&setup->potential, &setup->settings.potential, &elements,
                                        setup->config, error));
        double bond = isnan(keys->bond) ? bonded->force->honeycomb_bond(bonded) : keys->bond;
        per_atom = 0.75 * sqrt(3) * bond * bond;
        per_layer = or_else(md_lattice_count(keys, bond),
                            keys->shape == MD_SHAPE_TUBE ? 0 : to_fill / per_atom);
    }
    per_layer *= or_else((double)edits->repeat[0], 1) * or_else((double)edits->repeat[1], 1);
    layers *= or_else((double)edits->repeat[2], 1);
    double holes = or_else((double)edits->hole_count, 1) * M_PI * pow(edits->hole_radius + RIM, 2);
    double cut = or_else(holes, 0) + or_else(2 * RIM * (edits->crack_length + 2 * RIM), 0);
    double kept = cut == 0 ? per_layer : per_atom > 0 ? fmax(per_layer - 2 * cut / per_atom, 0) : 0;
    count->built += per_layer * layers;
    count->left += floor(kept * layers * (1 - or_else(edits->vacancies, 0)));
    count->area = per_layer * per_atom;
    return MD_OK;
}

/* The parts that come from files are not read yet, and count for nothing. */
static md_status count_atoms(md_setup *setup, double given, double *built, double *left,
                             md_error *error) {
    md_structure_settings *keys = &setup->settings.structure;
    tally count = {0};
    MD_TRY(count_group(setup, keys, given, 0, &count, error));
    double area = count.area;
    if (md_cell_periodic_count(&setup->system.cell) == 2)
        area = md_cell_periodic_size(&setup->system.cell);
    for (int p = 0; p < keys->part_count; p++)
        MD_TRY(count_group(setup, md_part_structure(&keys->parts[p]), 0, area, &count, error));
    *left = count.left + or_else((double)keys->gas.count, 0);
    *built = fmax(count.built, *left);
    return MD_OK;
}

static md_status check_backend(md_setup *setup, double atoms, md_error *error) {
    setup->atoms = (int)atoms;
    md_status status = md_needs_check_memory(setup, error);
    if (atoms <= MOST_ON_CPU || md_backend_choose(&setup->settings.engine) != MD_BACKEND_CPU)
        return status;
    md_error memory = status == MD_OK ? (md_error){"Use a GPU"} : *error;
    return MD_REFUSE(error, "%.0f atoms are over the cpu backend's limit of %.3g. %s", atoms,
                     MOST_ON_CPU, memory.message);
}

static md_status check_counts(md_setup *setup, double built, double left, md_error *error) {
    const md_settings *settings = &setup->settings;
    if (built > MD_MAX_ATOMS)
        return MD_REFUSE(error, "%.0f atoms are over the limit of %d", built, MD_MAX_ATOMS);
    if (!(left > FEW_ATOMS))
        return MD_OK;
    for (int s = 0; s < settings->stage_count; s++)
        if (settings->stages[s].measure.phonons.points != MD_UNSET)
            return MD_REFUSE(error,
                             "%.0f atoms are over the limit of %d for the phonons of stage \"%s\"",
                             left, MD_MAX_PHONON_ATOMS, settings->stages[s].name);
    return check_backend(setup, left, error);
}

/* The key that is most to blame for the number of atoms. */
static const char *key_of_size(const md_config *config) {
    if (md_config_has(config, "structure.add"))
        return "structure";
    return md_config_has(config, "structure.repeat") ? "structure.repeat"
                                                     : md_lattice_key_of_size(config);
}

md_status md_size_limits_check(md_setup *setup, md_error *error) {
    double built = 0, left = 0;
    MD_TRY(count_atoms(setup, setup->system.count, &built, &left, error));
    md_status status = check_counts(setup, built, left, error);
    double gas = (double)setup->settings.structure.gas.count;
    if (status == MD_OK || gas < built / 2)
        return md_config_locate_error(setup->config, key_of_size(setup->config), status, error);
    md_error_prefix(error, "%.0f atoms do not fit", gas);
    return md_config_locate_error(setup->config, "structure.gas.count", status, error);
}

md_status md_size_limits_check_header(int64_t count, void *setup, md_error *error) {
    double built = 0, left = 0;
    if ((double)count <= FEW_ATOMS)
        return MD_OK;
    MD_TRY(count_atoms(setup, (double)count, &built, &left, error));
    return check_counts(setup, built, left, error);
}
