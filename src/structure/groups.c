#include "structure/groups.h"

#include "base/memory.h"

#include <inttypes.h>
#include <string.h>

const md_key md_group_keys[] = {
    {"name", MD_KEY_STRING, MD_IN(md_group_settings, name)},
    {"x", MD_KEY_REAL, MD_IN(md_group_settings, range[0]), .length = 2, MD_WITHIN(1e99)},
    {"y", MD_KEY_REAL, MD_IN(md_group_settings, range[1]), .length = 2, MD_WITHIN(1e99)},
    {"z", MD_KEY_REAL, MD_IN(md_group_settings, range[2]), .length = 2, MD_WITHIN(1e99)},
    {"centre", MD_KEY_REAL, MD_IN(md_group_settings, centre), .length = 2, MD_WITHIN(1e8)},
    {"radius", MD_KEY_REAL, MD_IN(md_group_settings, radius), MD_POSITIVE(1e8)},
    {"element", MD_KEY_ELEMENT, MD_IN(md_group_settings, element)},
    {"ids", MD_KEY_INTEGERS, MD_LIST(md_group_settings, ids, id_count), MD_FROM(0, MD_MAX_ATOMS)},
    {"id_range", MD_KEY_INTEGER, MD_IN(md_group_settings, id_range), .length = 2,
     MD_FROM(0, MD_MAX_ATOMS)},
    {"layer", MD_KEY_INTEGER, MD_IN(md_group_settings, layer), MD_FROM(0, INT32_MAX)},
    {"part", MD_KEY_STRING, MD_IN(md_group_settings, part)},
    {"column", MD_KEY_STRING, MD_IN(md_group_settings, column)},
    {"index", MD_KEY_INTEGER, MD_IN(md_group_settings, column_index), MD_FROM(0, 999)},
    {"value", MD_KEY_REAL, MD_IN(md_group_settings, value), MD_WITHIN(1e99)},
    {"invert", MD_KEY_BOOL, MD_IN(md_group_settings, invert)},
    {0},
};

static bool has_part(const md_structure_settings *structure, const char *name) {
    for (int p = 0; p < structure->part_count; p++)
        if (structure->parts[p].name && strcmp(structure->parts[p].name, name) == 0)
            return true;
    return false;
}

static md_status check_group(const md_config_group *section, md_settings *settings, int g,
                             md_error *error) {
    md_group_settings *group = &settings->groups[g];
    MD_TRY(md_config_group_need(section, "name", "a group", error));
    if (md_settings_find_group(settings, group->name) != g)
        return md_config_group_refuse(section, "name", error, "two groups have the name \"%s\"",
                                      group->name);
    if (md_config_group_has(section, "centre") || md_config_group_has(section, "radius")) {
        MD_TRY(md_config_group_need(section, "centre", "a disc", error));
        MD_TRY(md_config_group_need(section, "radius", "a disc", error));
    }
    if (group->column || md_config_group_has(section, "value") ||
        md_config_group_has(section, "index")) {
        MD_TRY(md_config_group_need(section, "column", "a group by column", error));
        MD_TRY(md_config_group_need(section, "value", "a group by column", error));
        MD_DEFAULT(group->column_index, 0);
        if (!settings->structure.file)
            return md_config_group_refuse(section, "column", error,
                                          "only a structure.file has columns");
    }
    if (group->part && group->column)
        return md_config_group_refuse(section, "part", error, "an added part has no columns");
    if (group->part && !has_part(&settings->structure, group->part))
        return md_config_group_refuse(section, "part", error, "structure.add has no part \"%s\"",
                                      group->part);
    return MD_OK;
}

/* The config that an output stores has this group already. */
static md_status add_group_of_part(md_settings *settings, const char *name, md_error *error) {
    int g = md_settings_find_group(settings, name);
    if (g >= 0)
        return settings->groups[g].part && strcmp(settings->groups[g].part, name) == 0
                   ? MD_OK
                   : MD_REFUSE(error,
                               "a part is a group of its name, and 'groups' has another \"%s\"",
                               name);
    if (settings->group_count == MD_MAX_GROUPS)
        return MD_REFUSE(error, "the groups and the named parts are over the limit of %d",
                         MD_MAX_GROUPS);
    size_t capacity = (size_t)settings->group_count;
    MD_TRY(MD_RESERVE(settings->groups, capacity, (size_t)settings->group_count + 1, error));
    md_group_settings *group = &settings->groups[settings->group_count++];
    *group = (md_group_settings){0};
    md_keys_initialize(md_group_keys, group);
    MD_TRY(md_string_set(&group->name, error, "%s", name));
    return md_string_set(&group->part, error, "%s", name);
}

md_status md_groups_check_keys(md_settings *settings, const md_config *config, md_error *error) {
    const md_config_group top = {config, ""};
    if (settings->group_count > MD_MAX_GROUPS)
        return md_config_group_refuse(&top, "groups", error, "%d groups are over the limit of %d",
                                      settings->group_count, MD_MAX_GROUPS);
    for (int g = 0; g < settings->group_count; g++) {
        md_config_group section = md_config_group_enter(&top, "groups.[%d]", g);
        MD_TRY(check_group(&section, settings, g, error));
    }
    for (int p = 0; p < settings->structure.part_count; p++) {
        const char *name = settings->structure.parts[p].name;
        md_config_group key = md_config_group_enter(&top, "structure.add.[%d].name", p);
        if (name)
            MD_TRY(md_config_locate_error(config, key.path,
                                          add_group_of_part(settings, name, error), error));
    }
    return MD_OK;
}

/* A bound that is not given is NaN. Every comparison with it is false, so it excludes no atom. */
static bool in_region(const md_group_settings *group, const md_system *system, const md_axes *axes,
                      int i) {
    double r[3];
    md_gather(system->position, i, r);
    for (int c = 0; c < 3; c++)
        if (r[c] < group->range[c][0] || r[c] >= group->range[c][1])
            return false;
    return isnan(group->radius) ||
           md_cell_planar_distance(&system->cell, axes, group->centre, r) < group->radius;
}

/* `listed` marks the atoms of `ids`. */
static int select_atoms(const md_group_settings *group, uint32_t bit, const bool *listed,
                        md_system *system) {
    md_axes axes = md_cell_axes(&system->cell);
    int members = 0;
    for (int i = 0; i < system->count; i++) {
        bool in = in_region(group, system, &axes, i) && (group->id_count == 0 || listed[i]) &&
                  (!(group->column || group->part) || system->groups[i] & bit) &&
                  (group->layer == MD_UNSET || group->layer == system->layer[i]) &&
                  (group->id_range[0] == MD_UNSET ||
                   (i >= group->id_range[0] && i <= group->id_range[1])) &&
                  (group->element == MD_UNSET ||
                   group->element == system->elements.number[system->species[i]]);
        in ^= group->invert == true;
        system->groups[i] = in ? system->groups[i] | bit : system->groups[i] & ~bit;
        members += in;
    }
    return members;
}

static md_status select_group(const md_config_group *section, const md_group_settings *group,
                              uint32_t bit, md_system *system, md_error *error) {
    int64_t largest = group->id_range[1];
    for (int k = 0; k < group->id_count; k++)
        largest = group->ids[k] > largest ? group->ids[k] : largest;
    if (largest >= system->count)
        return md_config_group_refuse(section, "", error,
                                      "there is no atom %" PRId64 ": the ids are 0 to %d", largest,
                                      system->count - 1);
    bool *listed = NULL;
    MD_TRY(MD_ALLOCATE(listed, system->count, error));
    for (int k = 0; k < group->id_count; k++)
        listed[group->ids[k]] = true;
    int members = select_atoms(group, bit, listed, system);
    free(listed);
    return members > 0 ? MD_OK
                       : md_config_group_refuse(section, "", error, "the group \"%s\" is empty",
                                                group->name);
}

md_status md_groups_select(const md_settings *settings, md_system *system, const md_config *config,
                           md_error *error) {
    for (int g = 0; g < settings->group_count; g++) {
        md_config_group section =
            md_config_group_enter(&(md_config_group){config, ""}, "groups.[%d]", g);
        MD_TRY(select_group(&section, &settings->groups[g], 1U << g, system, error));
    }
    return MD_OK;
}
