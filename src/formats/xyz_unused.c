#include "formats/xyz_unused.h"

#include "formats/words.h"

#include <string.h>
#include <strings.h>

static const char READ_KEYS[] = "Lattice pbc Properties";
static const char READ_COLUMNS[] =
    "species Z type pos positions mass masses vel momenta move_mask layer";

/* What ASE, GPUMD, OVITO, CP2K, QUIP and md-run write beside a structure. */
static const char HARMLESS_KEYS[] =
    "E dipole magmom pressure temperature heat_current i step time "
    "timestep frame Origin name label comment config_type weight potential spacegroup "
    "unit_cell adsorbate_info";
static const char HARMLESS_COLUMNS[] =
    "id tags group charge charges initial_charges magmoms initial_magmoms coordination color "
    "radius spacegroup_kinds basis unwrapped_position c_* f_*";

/* Names such as REF_energy, dft_forces and site_virial. */
static bool names_a_result(const char *name) {
    return strcasestr(name, "energ") || strcasestr(name, "force") || strcasestr(name, "virial") ||
           strcasestr(name, "stress");
}

static bool chooses_a_group(const md_settings *settings, const char *name) {
    for (int g = 0; g < settings->group_count; g++)
        if (settings->groups[g].column && strcasecmp(settings->groups[g].column, name) == 0)
            return true;
    return false;
}

md_status md_xyz_name_unused(const md_xyz *xyz, md_reading *reading, md_error *error) {
    for (int k = 0; k < xyz->comment.count; k++) {
        const char *key = xyz->comment.keys[k];
        if (!md_word_is_among(key, READ_KEYS) && !md_word_is_among(key, HARMLESS_KEYS) &&
            !names_a_result(key))
            md_reading_leave_out(reading, "the key '%.60s'", key);
    }
    if (xyz->comment.hint)
        md_reading_leave_out(reading, "what the comment line says with '%.60s'", xyz->comment.hint);
    if (xyz->has_undeclared_columns)
        md_reading_leave_out(reading, "the columns after z, which no Properties key names");
    for (int k = 0; k < xyz->column_count; k++) {
        const char *name = xyz->columns[k].name;
        if (md_xyz_column_of(xyz, name) != &xyz->columns[k])
            md_reading_leave_out(reading, "the second column '%.60s'", name);
        if (md_word_is_among(name, "velo velocity velocities"))
            return MD_REFUSE(error,
                             "the unit of the '%s' column is unknown: convert it to angstrom/fs "
                             "and name it 'vel', or rename it to leave it out",
                             name);
        if (!md_word_is_among(name, READ_COLUMNS) && !md_word_is_among(name, HARMLESS_COLUMNS) &&
            !names_a_result(name) && !chooses_a_group(reading->settings, name))
            md_reading_leave_out(reading, "the column '%.60s'", name);
    }
    return MD_OK;
}
