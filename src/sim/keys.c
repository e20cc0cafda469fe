#include "sim/keys.h"

#include "backend/keys.h"
#include "forces/keys.h"
#include "output/keys.h"
#include "stage/keys.h"
#include "structure/groups.h"
#include "structure/keys.h"

#define AT(field) MD_IN(md_settings, field)

static const md_key VELOCITIES[] = {
    {"temperature", MD_KEY_REAL, AT(initial_temperature), MD_FROM(0, 1e8)},
    {0},
};

static const md_key SWEEP[] = {
    {"key", MD_KEY_ANY, .offset = 0},
    {"values", MD_KEY_ANY, .offset = 0},
    {0},
};

/* The config that an output stores has the keys in this order. */
const md_key md_config_keys[] = {
    {"structure", MD_KEY_GROUP, AT(structure), .members = md_structure_keys},
    {"potential", MD_KEY_GROUP, AT(potential), .members = md_potential_keys},
    {"velocities", MD_KEY_GROUP, .members = VELOCITIES},
    {"timestep", MD_KEY_REAL, AT(timestep), MD_POSITIVE(1e6), MD_BY_DEFAULT(1)},
    {"seed", MD_KEY_INTEGER, AT(seed), MD_FROM(0, 0x1p63), MD_BY_DEFAULT(1)},
    {"replicas", MD_KEY_INTEGER, AT(replicas), MD_FROM(1, MD_MAX_JOBS), MD_BY_DEFAULT(1)},
    {"sweep", MD_KEY_GROUP, .members = SWEEP, .repeats = true},
    {"groups", MD_KEY_LIST, MD_LIST(md_settings, groups, group_count), .members = md_group_keys},
    {"stages", MD_KEY_LIST, MD_LIST(md_settings, stages, stage_count), .members = md_stage_keys},
    {"output", MD_KEY_GROUP, AT(output), .members = md_output_keys},
    {"engine", MD_KEY_GROUP, AT(engine), .members = md_engine_keys},
    {0},
};
