#include "sim/size_limits.h"

#include "backend/backend.h"
#include "base/memory.h"
#include "sim/needs.h"
#include "structure/lattice.h"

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

/* Sets the area of one atom, in square angstrom. */
static md_status count_lattice(md_setup *setup, double *atoms, double *area, md_error *error) {
    const md_structure_settings *keys = &setup->settings.structure;
    const md_bonded *bonded = &setup->potential.bonded;
    md_elements elements = md_lattice_elements(keys);
    MD_TRY(md_potential_load_bonded(&setup->potential, &setup->settings.potential, &elements,
                                    setup->config, error));
    double bond = isnan(keys->bond) ? bonded->force->honeycomb_bond(bonded) : keys->bond;
    double n = (double)keys->chirality[0], m = (double)keys->chirality[1];
    *area = 0.75 * sqrt(3) * bond * bond;
    if (keys->shape == MD_SHAPE_TUBE)
        *atoms = bond * sqrt(3 * (n * n + n * m + m * m)) * keys->length / *area;
    else if (isnan(keys->size[0]))
        *atoms = (keys->shape == MD_SHAPE_PRIMITIVE ? 2.0 : 4.0) * (double)keys->cells[0] *
                 (double)keys->cells[1];
    else
        *atoms = keys->size[0] * keys->size[1] / *area;
    return MD_OK;
}

/* Sets the most atoms that the builder will hold, and about the fewest that will be left for the
 * run. It cannot tell how many a hole takes from the atoms of a file. */
static md_status count_atoms(md_setup *setup, double given, double *built, double *left,
                             md_error *error) {
    const md_structure_settings *keys = &setup->settings.structure;
    const md_modifier_settings *edits = &keys->modifiers;
    double area = 0, gas = or_else((double)keys->gas.count, 0);
    *built = given;
    if (keys->lattice != MD_UNSET)
        MD_TRY(count_lattice(setup, built, &area, error));
    for (int k = 0; k < 3; k++)
        *built *= or_else((double)edits->repeat[k], 1);
    double holes = or_else((double)edits->hole_count, 1) * M_PI * pow(edits->hole_radius + RIM, 2);
    double cut = or_else(holes, 0) + or_else(2 * RIM * (edits->crack_length + 2 * RIM), 0);
    double kept = cut == 0 ? *built : area > 0 ? fmax(*built - 2 * cut / area, 0) : 0;
    *left = floor(kept * (1 - or_else(edits->vacancies, 0))) + gas;
    *built = fmax(*built, *left);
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
    static const char *const KEYS[] = {"structure.repeat", "structure.cells", "structure.size",
                                       "structure.length", "structure"};
    int k = 0;
    while (k < MD_COUNT_OF(KEYS) - 1 && !md_config_has(config, KEYS[k]))
        k++;
    return KEYS[k];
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
