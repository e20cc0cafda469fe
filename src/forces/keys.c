#include "forces/keys.h"

#include "base/memory.h"
#include "forces/interlayer.h"

#include <sys/stat.h>

#define DECLARE_KEYS(name) extern const md_key md_##name##_keys[];
MD_PAIR_FORCES(DECLARE_KEYS)
MD_WALL_FORCES(DECLARE_KEYS)

#define FORCE_GROUP(type, name)                                                                    \
    {#name, MD_KEY_GROUP, MD_IN(type, parameter[MD_FORCE_##name]), .members = md_##name##_keys},
#define PAIR_FORCE(name) FORCE_GROUP(md_pair_settings, name)
#define WALL_FORCE(name) FORCE_GROUP(md_wall_settings, name)
#define BONDED_FORCE(name)                                                                         \
    {#name, MD_KEY_STRING, MD_IN(md_potential_settings, source[MD_BONDED_##name])},
#define INTERLAYER_FORCE(name)                                                                     \
    {#name, MD_KEY_STRING, MD_IN(md_interlayer_settings, source[MD_INTERLAYER_##name])},

static const double USUAL_INTERLAYER_CUTOFF = 16; /* angstrom */

// clang-format off
static const md_key INTERLAYER[] = {
    MD_INTERLAYER_FORCES(INTERLAYER_FORCE)
    {"cutoff", MD_KEY_REAL, MD_IN(md_interlayer_settings, cutoff),
     MD_FROM(MD_MAX_NORMAL_CUTOFF, MD_MAX_PAIR_CUTOFF)},
    {"every", MD_KEY_INTEGER, MD_IN(md_interlayer_settings, every),
     MD_FROM(1, MD_MAX_IMPULSE_STEPS)},
    {0},
};

static const md_key PAIR[] = {
    {"elements", MD_KEY_ELEMENT, MD_IN(md_pair_settings, elements), .length = 2},
    {"between", MD_KEY_CHOICE, MD_IN(md_pair_settings, between), MD_CHOICES("all", "layers")},
    MD_PAIR_FORCES(PAIR_FORCE)
    {0},
};

static const md_key WALL[] = {
    {"axis", MD_KEY_CHOICE, MD_IN(md_wall_settings, axis), MD_CHOICES("x", "y", "z")},
    {"position", MD_KEY_REAL, MD_IN(md_wall_settings, position), MD_WITHIN(MD_MAX_COORDINATE)},
    {"reflect", MD_KEY_BOOL, MD_IN(md_wall_settings, reflect)},
    MD_WALL_FORCES(WALL_FORCE)
    {0},
};

const md_key md_potential_keys[] = {
    MD_BONDED_FORCES(BONDED_FORCE)
    {"labels", MD_KEY_WORDS, MD_IN(md_potential_settings, labels)},
    {"inner_cutoff", MD_KEY_REAL, MD_IN(md_potential_settings, inner_cutoff),
     MD_POSITIVE(MD_MAX_CUTOFF)},
    {"interlayer", MD_KEY_GROUP, MD_IN(md_potential_settings, interlayer), .members = INTERLAYER},
    {"pairs", MD_KEY_LIST, MD_LIST(md_potential_settings, pairs, pair_count), .members = PAIR},
    {"walls", MD_KEY_LIST, MD_LIST(md_potential_settings, walls, wall_count), .members = WALL},
    {0},
};
// clang-format on

#define QUOTED(name) " '" #name "'"

static void fill_interlayer_defaults(md_interlayer_settings *keys) {
    for (int f = 0; f < MD_INTERLAYER_FORCE_COUNT; f++)
        if (keys->source[f]) {
            keys->force = f;
            MD_DEFAULT(keys->cutoff, USUAL_INTERLAYER_CUTOFF);
            MD_DEFAULT(keys->every, 1);
        }
}

md_status md_potential_fill_defaults(md_potential_settings *keys, md_error *error) {
    fill_interlayer_defaults(&keys->interlayer);
    for (int p = 0; p < keys->pair_count; p++)
        MD_DEFAULT(keys->pairs[p].between, MD_BETWEEN_ALL);
    for (int b = 0; b < MD_BONDED_FORCE_COUNT; b++)
        keys->bonded = keys->source[b] ? b : keys->bonded;
    char **source = &keys->source[keys->bonded];
    return *source ? MD_OK
                   : md_string_set(source, error, "%s",
                                   md_bonded_forces[keys->bonded]->builtin[0].name);
}

static md_status find_parameters(const md_config_group *section, const char *key,
                                 const md_named_text *builtin, char **source, md_error *error) {
    if (md_named_text_find(builtin, *source))
        return MD_OK;
    MD_TRY(md_config_resolve_path(section->config, source, error));
    struct stat found;
    if (stat(*source, &found) == 0)
        return MD_OK;
    if (!builtin->name)
        return md_config_group_refuse(section, key, error, "there is no file %s", *source);
    char names[512];
    md_named_text_names(builtin, names, sizeof names);
    return md_config_group_refuse(
        section, key, error, "there is no file %s, and the built-in sets are%s", *source, names);
}

/* Checks the parameters of each force that a pair or a wall names, and counts those forces. */
static md_status check_forces(const md_config_group *section, const md_key *keys,
                              double parameter[][MD_MAX_FORCE_PARAMETERS], int *count,
                              md_error *error) {
    for (int f = MD_NO_FORCE + 1; f < MD_RADIAL_FORCE_END; f++) {
        const md_radial_force *force = md_radial_forces[f];
        md_config_group group = md_config_group_enter(section, "%s", force->name);
        if (!md_config_group_has(&group, ""))
            continue;
        for (const md_key *key = md_key_find(keys, force->name)->members; key->name; key++)
            MD_TRY(md_config_group_need(&group, key->name, force->name, error));
        if (force->check)
            MD_TRY(force->check(parameter[f], &group, error));
        ++*count;
    }
    return MD_OK;
}

static md_status check_pair(md_config_group section, md_pair_settings *pair, int *terms,
                            md_error *error) {
    int before = *terms;
    MD_TRY(md_config_group_need(&section, "elements", "a pair", error));

    MD_TRY(check_forces(&section, PAIR, pair->parameter, terms, error));
    if (*terms == before)
        return md_config_group_refuse(&section, "", error,
                                      "a pair needs one of" MD_PAIR_FORCES(QUOTED));
    if (*terms > MD_MAX_PAIR_TERMS)
        return md_config_group_refuse(
            &section, "", error, "the pairs are over the limit of %d terms", MD_MAX_PAIR_TERMS);
    return MD_OK;
}

static md_status check_wall(md_config_group section, md_wall_settings *wall, md_error *error) {
    int forces = wall->reflect == true;
    MD_TRY(md_config_group_need(&section, "axis", "a wall", error));
    MD_TRY(md_config_group_need(&section, "position", "a wall", error));
    MD_TRY(check_forces(&section, WALL, wall->parameter, &forces, error));
    if (forces != 1)
        return md_config_group_refuse(
            &section, "", error,
            "a wall needs exactly one of" MD_WALL_FORCES(QUOTED) " and 'reflect = true'");
    return MD_OK;
}

static md_status check_one_bonded(const md_config_group *section, const md_potential_settings *keys,
                                  md_error *error) {
    for (int b = 0; b < keys->bonded; b++)
        if (keys->source[b])
            return md_config_group_refuse(
                section, md_bonded_forces[keys->bonded]->name, error,
                "a run has one bonded potential, and potential.%s is given too",
                md_bonded_forces[b]->name);
    return MD_OK;
}

static md_status check_interlayer(md_config_group section, md_potential_settings *potential,
                                  md_error *error) {
    md_interlayer_settings *keys = &potential->interlayer;
    int given = 0;
    for (int f = 0; f < MD_INTERLAYER_FORCE_COUNT; f++)
        given += keys->source[f] != NULL;
    if (given != 1)
        return md_config_group_refuse(&section, "", error,
                                      "needs exactly one of" MD_INTERLAYER_FORCES(QUOTED));
    if (potential->bonded == MD_BONDED_airebo)
        return md_config_group_refuse(&section, "", error,
                                      "AIREBO has its own attraction between layers, which would "
                                      "then count twice. Use potential.rebo in its place");
    const md_interlayer_force *force = md_interlayer_forces[keys->force];
    return find_parameters(&section, force->name, force->builtin, &keys->source[keys->force],
                           error);
}

md_status md_potential_resolve_keys(md_potential_settings *keys, const md_config *config,
                                    md_error *error) {
    const md_config_group section = {config, "potential"};
    MD_TRY(md_potential_fill_defaults(keys, error));
    MD_TRY(check_one_bonded(&section, keys, error));
    const md_bonded_force *bonded = md_bonded_forces[keys->bonded];
    MD_TRY(find_parameters(&section, bonded->name, bonded->builtin, &keys->source[keys->bonded],
                           error));
    if (md_config_group_has(&section, "interlayer"))
        MD_TRY(check_interlayer(md_config_group_enter(&section, "interlayer"), keys, error));
    for (int p = 0, terms = 0; p < keys->pair_count; p++)
        MD_TRY(check_pair(md_config_group_enter(&section, "pairs.[%d]", p), &keys->pairs[p], &terms,
                          error));
    if (keys->wall_count > MD_MAX_WALLS)
        return md_config_group_refuse(&section, "walls", error, "%d walls are over the limit of %d",
                                      keys->wall_count, MD_MAX_WALLS);
    for (int w = 0; w < keys->wall_count; w++)
        MD_TRY(
            check_wall(md_config_group_enter(&section, "walls.[%d]", w), &keys->walls[w], error));
    return MD_OK;
}
