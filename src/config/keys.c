#include "config/keys.h"

#include "model/frame.h"
#include "model/settings.h"

#include <string.h>

#define AT(field) .offset = offsetof(md_settings, field)
#define MODIFIER(field) AT(structure.modifiers.field)
#define IN_STAGE(field) .offset = offsetof(md_stage, field)
#define IN(type, field) .offset = offsetof(type, field)
#define LIST(type, field, count)                                                                   \
    .offset = offsetof(type, field), .count_offset = offsetof(type, count),                        \
    .item_size = sizeof *((type *)NULL)->field
#define ANY(most) FROM(-(most), most)
#define FROM(least, most) .low = (least), .high = (most)
#define POSITIVE(most) .low = 0, .above_low = true, .high = (most)
#define CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})

#define MOST_STEPS 1e15

static const md_key HOLES[] = {
    {"count", MD_KEY_INTEGER, MODIFIER(hole_count), FROM(1, 1e4)},
    {"radius", MD_KEY_REAL, MODIFIER(hole_radius), POSITIVE(1e8)},
    {0},
};

static const md_key CRACK[] = {
    {"length", MD_KEY_REAL, MODIFIER(crack_length), POSITIVE(1e8)},
    {"angle", MD_KEY_REAL, MODIFIER(crack_angle), FROM(-360, 360)},
    {0},
};

static const md_key SUBSTITUTE[] = {
    {"element", MD_KEY_ELEMENT, MODIFIER(substitute_element)},
    {"fraction", MD_KEY_REAL, MODIFIER(substitute_fraction), FROM(0, 1)},
    {0},
};

static const md_key ISOTOPE[] = {
    {"element", MD_KEY_ELEMENT, MODIFIER(isotope_element)},
    {"mass", MD_KEY_REAL, MODIFIER(isotope_mass), POSITIVE(1e6)},
    {"fraction", MD_KEY_REAL, MODIFIER(isotope_fraction), FROM(0, 1)},
    {0},
};

static const md_key STRUCTURE[] = {
    {"lattice", MD_KEY_CHOICE, AT(structure.lattice), CHOICES("graphene", "hbn")},
    {"shape", MD_KEY_CHOICE, AT(structure.shape),
     CHOICES("sheet", "zigzag-ribbon", "armchair-ribbon", "tube", "polycrystal", "primitive")},
    {"cells", MD_KEY_INTEGER, AT(structure.cells), .length = 2, FROM(1, 1e7)},
    {"size", MD_KEY_REAL, AT(structure.size), .length = 2, FROM(2, 1e7)},
    {"grains", MD_KEY_INTEGER, AT(structure.grains), FROM(1, 1000)},
    {"chirality", MD_KEY_INTEGER, AT(structure.chirality), .length = 2, FROM(0, 1000)},
    {"length", MD_KEY_REAL, AT(structure.length), POSITIVE(1e7)},
    {"bond", MD_KEY_REAL, AT(structure.bond), FROM(0.5, 5)},
    {"file", MD_KEY_STRING, AT(structure.file)},
    {"frame", MD_KEY_INTEGER, AT(structure.frame), FROM(0, 1e15)},
    {"elements", MD_KEY_ELEMENTS, AT(structure.elements)},
    {"periodic", MD_KEY_BOOL, AT(structure.periodic), .length = 3},
    {"thickness", MD_KEY_REAL, AT(structure.thickness), POSITIVE(1e8)},
    {"volume", MD_KEY_REAL, AT(structure.volume), POSITIVE(1e24)},
    {"repeat", MD_KEY_INTEGER, MODIFIER(repeat), .length = 3, FROM(1, 1e6)},
    {"holes", MD_KEY_GROUP, .members = HOLES},
    {"crack", MD_KEY_GROUP, .members = CRACK},
    {"stone_wales", MD_KEY_INTEGER, MODIFIER(stone_wales), FROM(0, 1e4)},
    {"vacancies", MD_KEY_REAL, MODIFIER(vacancies), FROM(0, 1)},
    {"substitute", MD_KEY_GROUP, .members = SUBSTITUTE},
    {"isotope", MD_KEY_GROUP, .members = ISOTOPE},
    {0},
};

static const md_key POTENTIAL[] = {
    {"tersoff", MD_KEY_STRING, AT(tersoff)},
    {"inner_cutoff", MD_KEY_REAL, AT(inner_cutoff), POSITIVE(MD_MAX_CUTOFF)},
    {0},
};

static const md_key VELOCITIES[] = {
    {"temperature", MD_KEY_REAL, AT(initial_temperature), FROM(0, 1e8)},
    {0},
};

static const md_key GROUP[] = {
    {"name", MD_KEY_STRING, IN(md_group_settings, name)},
    {"x", MD_KEY_REAL, IN(md_group_settings, range[0]), .length = 2, ANY(1e99)},
    {"y", MD_KEY_REAL, IN(md_group_settings, range[1]), .length = 2, ANY(1e99)},
    {"z", MD_KEY_REAL, IN(md_group_settings, range[2]), .length = 2, ANY(1e99)},
    {"centre", MD_KEY_REAL, IN(md_group_settings, centre), .length = 2, ANY(1e8)},
    {"radius", MD_KEY_REAL, IN(md_group_settings, radius), POSITIVE(1e8)},
    {"element", MD_KEY_ELEMENT, IN(md_group_settings, element)},
    {"ids", MD_KEY_INTEGERS, LIST(md_group_settings, ids, id_count), FROM(0, MD_MAX_ATOMS)},
    {"id_range", MD_KEY_INTEGER, IN(md_group_settings, id_range), .length = 2,
     FROM(0, MD_MAX_ATOMS)},
    {"column", MD_KEY_STRING, IN(md_group_settings, column)},
    {"index", MD_KEY_INTEGER, IN(md_group_settings, column_index), FROM(0, 999)},
    {"value", MD_KEY_REAL, IN(md_group_settings, value), ANY(1e99)},
    {"invert", MD_KEY_BOOL, IN(md_group_settings, invert)},
    {0},
};

static const char *const THERMOSTATS[] = {"nose-hoover", "bussi", "langevin", NULL};

static const md_key GROUP_SETTING[] = {
    {"name", MD_KEY_STRING, IN(md_stage_group, name)},
    {"fixed", MD_KEY_BOOL, IN(md_stage_group, fixed)},
    {"move", MD_KEY_REAL, IN(md_stage_group, move), .length = 3, ANY(100)},
    {"velocity", MD_KEY_REAL, IN(md_stage_group, velocity), .length = 3, ANY(100)},
    {"temperature", MD_KEY_REAL, IN(md_stage_group, bath.temperature), FROM(0, 1e6)},
    {"final_temperature", MD_KEY_REAL, IN(md_stage_group, bath.final_temperature), FROM(0, 1e6)},
    {"thermostat", MD_KEY_CHOICE, IN(md_stage_group, bath.thermostat), .choices = THERMOSTATS},
    {"coupling_time", MD_KEY_REAL, IN(md_stage_group, bath.coupling_time), POSITIVE(1e12)},
    {0},
};

static const md_key STRESS[] = {
    {"xx", MD_KEY_REAL, IN_STAGE(stress[0]), ANY(1e4)},
    {"yy", MD_KEY_REAL, IN_STAGE(stress[1]), ANY(1e4)},
    {"zz", MD_KEY_REAL, IN_STAGE(stress[2]), ANY(1e4)},
    {"yz", MD_KEY_REAL, IN_STAGE(stress[3]), ANY(1e4)},
    {"xz", MD_KEY_REAL, IN_STAGE(stress[4]), ANY(1e4)},
    {"xy", MD_KEY_REAL, IN_STAGE(stress[5]), ANY(1e4)},
    {0},
};

static const md_key TENSION[] = {
    {"axis", MD_KEY_CHOICE, IN_STAGE(tension.component), CHOICES("x", "y", "z")},
    {"rate", MD_KEY_REAL, IN_STAGE(tension.rate), ANY(0.01)},
    {"strain", MD_KEY_REAL, IN_STAGE(tension.strain), ANY(1e3)},
    {"increments", MD_KEY_INTEGER, IN_STAGE(tension.increments), FROM(1, 1e6)},
    {"stop_after_fracture", MD_KEY_BOOL, IN_STAGE(tension.stop_after_fracture)},
    {0},
};

static const md_key SHEAR[] = {
    {"plane", MD_KEY_CHOICE, IN_STAGE(shear.component), CHOICES("yz", "xz", "xy")},
    {"rate", MD_KEY_REAL, IN_STAGE(shear.rate), ANY(0.01)},
    {"strain", MD_KEY_REAL, IN_STAGE(shear.strain), ANY(1e3)},
    {"increments", MD_KEY_INTEGER, IN_STAGE(shear.increments), FROM(1, 1e6)},
    {"stop_after_fracture", MD_KEY_BOOL, IN_STAGE(shear.stop_after_fracture)},
    {0},
};

static const md_key INDENT[] = {
    {"radius", MD_KEY_REAL, IN_STAGE(indent.radius), POSITIVE(1e6)},
    {"membrane", MD_KEY_REAL, IN_STAGE(indent.membrane), POSITIVE(1e8)},
    {"speed", MD_KEY_REAL, IN_STAGE(indent.speed), POSITIVE(1)},
    {"stiffness", MD_KEY_REAL, IN_STAGE(indent.stiffness), POSITIVE(1e4)},
    {"centre", MD_KEY_REAL, IN_STAGE(indent.centre), .length = 2, ANY(1e8)},
    {"poisson_ratio", MD_KEY_REAL, IN_STAGE(indent.poisson_ratio), ANY(1)},
    {"stop_after_fracture", MD_KEY_BOOL, IN_STAGE(indent.stop_after_fracture)},
    {0},
};

static const md_key ELASTIC[] = {
    {"strain", MD_KEY_REAL, IN_STAGE(measure.elastic_strain), FROM(1e-6, 0.1)},
    {0},
};

static const md_key PATH_POINT[] = {
    {"label", MD_KEY_STRING, IN(md_path_point, label)},
    {"q", MD_KEY_REAL, IN(md_path_point, q), .length = 3, ANY(1e3)},
    {0},
};

static const md_key PHONONS[] = {
    {"path", MD_KEY_LIST, LIST(md_stage, measure.phonons.path, measure.phonons.path_count),
     .members = PATH_POINT},
    {"points", MD_KEY_INTEGER, IN_STAGE(measure.phonons.points), FROM(1, 1e4)},
    {"mesh", MD_KEY_INTEGER, IN_STAGE(measure.phonons.mesh), .length = 3, FROM(1, 1e6)},
    {"smearing", MD_KEY_REAL, IN_STAGE(measure.phonons.smearing), FROM(1e-3, 100)},
    {0},
};

static const md_key HNEMD[] = {
    {"drive", MD_KEY_REAL, IN_STAGE(measure.drive), .length = 3, ANY(1)},
    {0},
};

static const md_key GREEN_KUBO[] = {
    {"correlation_time", MD_KEY_REAL, IN_STAGE(measure.correlation_time), POSITIVE(1e9)},
    {"lags", MD_KEY_INTEGER, IN_STAGE(measure.lags), FROM(2, 1e5)},
    {0},
};

static const md_key NEMD[] = {
    {"bins", MD_KEY_INTEGER, IN_STAGE(measure.bins), FROM(1, 1e6)},
    {0},
};

static const md_key SPECTRUM[] = {
    {"group", MD_KEY_STRING, IN_STAGE(measure.spectrum.group)},
    {"max_frequency", MD_KEY_REAL, IN_STAGE(measure.spectrum.max_frequency), FROM(0.01, 1e5)},
    {"points", MD_KEY_INTEGER, IN_STAGE(measure.spectrum.points), FROM(2, 1e5)},
    {"ballistic", MD_KEY_STRING, IN_STAGE(measure.spectrum.ballistic)},
    {0},
};

static const md_key MEASURE[] = {
    {"hnemd", MD_KEY_GROUP, .members = HNEMD},
    {"green_kubo", MD_KEY_GROUP, .members = GREEN_KUBO},
    {"nemd", MD_KEY_GROUP, .members = NEMD},
    {"target_error", MD_KEY_REAL, IN_STAGE(measure.target_error), POSITIVE(1)},
    {"spectrum", MD_KEY_GROUP, .members = SPECTRUM},
    {"elastic", MD_KEY_GROUP, .members = ELASTIC},
    {"phonons", MD_KEY_GROUP, .members = PHONONS},
    {0},
};

static const md_key STAGE[] = {
    {"name", MD_KEY_STRING, IN_STAGE(name)},
    {"ensemble", MD_KEY_CHOICE, IN_STAGE(ensemble), .choices = md_ensemble_names},
    {"steps", MD_KEY_INTEGER, IN_STAGE(steps), FROM(0, MOST_STEPS)},
    {"timestep", MD_KEY_REAL, IN_STAGE(timestep), POSITIVE(1e6)},
    {"temperature", MD_KEY_REAL, IN_STAGE(bath.temperature), FROM(0, 1e6)},
    {"final_temperature", MD_KEY_REAL, IN_STAGE(bath.final_temperature), FROM(0, 1e6)},
    {"thermostat", MD_KEY_CHOICE, IN_STAGE(bath.thermostat), .choices = THERMOSTATS},
    {"coupling_time", MD_KEY_REAL, IN_STAGE(bath.coupling_time), POSITIVE(1e12)},
    {"stress", MD_KEY_GROUP, .members = STRESS},
    {"barostat_time", MD_KEY_REAL, IN_STAGE(barostat_time), POSITIVE(1e12)},
    {"cell", MD_KEY_BOOL, IN_STAGE(cell)},
    {"tolerance", MD_KEY_REAL, IN_STAGE(tolerance), FROM(1e-12, 100)},
    {"groups", MD_KEY_LIST, LIST(md_stage, groups, group_count), .members = GROUP_SETTING},
    {"tension", MD_KEY_GROUP, .members = TENSION},
    {"shear", MD_KEY_GROUP, .members = SHEAR},
    {"indent", MD_KEY_GROUP, .members = INDENT},
    {"measure", MD_KEY_GROUP, .members = MEASURE},
    {0},
};

static const md_key OUTPUT[] = {
    {"file", MD_KEY_STRING, AT(output.file)},
    {"trajectory_every", MD_KEY_INTEGER, AT(output.trajectory_every), FROM(0, MOST_STEPS)},
    {"thermo_every", MD_KEY_INTEGER, AT(output.thermo_every), FROM(0, MOST_STEPS)},
    {"checkpoint_every", MD_KEY_INTEGER, AT(output.checkpoint_every), FROM(0, MOST_STEPS)},
    {"fields", MD_KEY_SET, AT(output.fields), .choices = md_field_names},
    {"heat_current", MD_KEY_BOOL, AT(output.heat_current)},
    {"precision", MD_KEY_CHOICE, AT(output.precision), CHOICES("single", "double")},
    {"structure", MD_KEY_STRING, AT(output.structure)},
    {"structure_columns", MD_KEY_SET, AT(output.structure_columns),
     CHOICES("force", "energy", "stress", "coordination")},
    {0},
};

static const md_key DIAGNOSTICS[] = {
    {"simd", MD_KEY_CHOICE, AT(engine.diagnostics.simd), .choices = md_simd_names},
    {"tile_atoms", MD_KEY_INTEGER, AT(engine.diagnostics.tile_atoms), FROM(0, 512)},
    {"many_steps", MD_KEY_BOOL, AT(engine.diagnostics.many_steps)},
    {"delay_warps", MD_KEY_BOOL, AT(engine.diagnostics.delay_warps)},
    {"poll_limit", MD_KEY_INTEGER, AT(engine.diagnostics.poll_limit), FROM(1, 1e9)},
    {"fail_cooperative_launch", MD_KEY_BOOL, AT(engine.diagnostics.fail_cooperative_launch)},
    {"fail_child_launch", MD_KEY_BOOL, AT(engine.diagnostics.fail_child_launch)},
    {0},
};

static const md_key ENGINE[] = {
    {"backend", MD_KEY_CHOICE, AT(engine.backend), .choices = md_backend_names},
    {"kernel", MD_KEY_CHOICE, AT(engine.kernel), .choices = md_kernel_names},
    {"precision", MD_KEY_CHOICE, AT(engine.precision), .choices = md_precision_names},
    {"diagnostics", MD_KEY_GROUP, .members = DIAGNOSTICS},
    {0},
};

static const md_key SWEEP[] = {
    {"key", MD_KEY_STRING, AT(sweep_key)},
    {"values", MD_KEY_ANY, .offset = 0},
    {0},
};

const md_key md_config_keys[] = {
    {"structure", MD_KEY_GROUP, .members = STRUCTURE},
    {"potential", MD_KEY_GROUP, .members = POTENTIAL},
    {"velocities", MD_KEY_GROUP, .members = VELOCITIES},
    {"timestep", MD_KEY_REAL, AT(timestep), POSITIVE(1e6)},
    {"seed", MD_KEY_INTEGER, AT(seed), FROM(0, 0x1p63)},
    {"replicas", MD_KEY_INTEGER, AT(replicas), FROM(1, MD_MAX_JOBS)},
    {"sweep", MD_KEY_GROUP, .members = SWEEP},
    {"groups", MD_KEY_LIST, LIST(md_settings, groups, group_count), .members = GROUP},
    {"stages", MD_KEY_LIST, LIST(md_settings, stages, stage_count), .members = STAGE},
    {"output", MD_KEY_GROUP, .members = OUTPUT},
    {"engine", MD_KEY_GROUP, .members = ENGINE},
    {0},
};

size_t md_key_value_size(const md_key *key) {
    switch (key->type) {
    case MD_KEY_REAL:
        return sizeof(double);
    case MD_KEY_INTEGER:
    case MD_KEY_INTEGERS:
        return sizeof(int64_t);
    case MD_KEY_STRING:
        return sizeof(char *);
    default:
        return sizeof(int);
    }
}

size_t md_key_items(const md_key *key, const char *field, const char **items) {
    int count = 0;
    memcpy(&count, field - key->offset + key->count_offset, sizeof count);
    memcpy(items, field, sizeof *items);
    return (size_t)count;
}

static void unset_value(const md_key *key, void *value) {
    if (key->type == MD_KEY_REAL)
        *(double *)value = NAN;
    else if (key->type == MD_KEY_INTEGER)
        *(int64_t *)value = MD_UNSET;
    else if (key->type == MD_KEY_BOOL || key->type == MD_KEY_CHOICE || key->type == MD_KEY_ELEMENT)
        *(int *)value = MD_UNSET;
}

void md_keys_unset(const md_key *keys, void *item) {
    for (const md_key *key = keys; key->name; key++) {
        if (key->type == MD_KEY_GROUP)
            md_keys_unset(key->members, item);
        for (size_t k = 0; k == 0 || k < (size_t)key->length; k++)
            unset_value(key, (char *)item + key->offset + k * md_key_value_size(key));
    }
}
