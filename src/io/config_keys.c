#include "io/config_keys.h"

#include "model/frame.h"
#include "model/settings.h"

#define AT(field) .offset = offsetof(md_settings, field)
#define MODIFIER(field) AT(structure.modifiers.field)
#define IN_STAGE(field) .offset = offsetof(md_stage, field)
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
     CHOICES("sheet", "zigzag-ribbon", "armchair-ribbon", "tube", "polycrystal")},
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
    {0},
};

static const md_key VELOCITIES[] = {
    {"temperature", MD_KEY_REAL, AT(initial_temperature), FROM(0, 1e8)},
    {0},
};

static const md_key STAGE[] = {
    {"name", MD_KEY_STRING, IN_STAGE(name)},
    {"ensemble", MD_KEY_CHOICE, IN_STAGE(ensemble), CHOICES("nve")},
    {"steps", MD_KEY_INTEGER, IN_STAGE(steps), FROM(0, MOST_STEPS)},
    {"timestep", MD_KEY_REAL, IN_STAGE(timestep), POSITIVE(1e6)},
    {0},
};

static const md_key OUTPUT[] = {
    {"file", MD_KEY_STRING, AT(output.file)},
    {"trajectory_every", MD_KEY_INTEGER, AT(output.trajectory_every), FROM(0, MOST_STEPS)},
    {"thermo_every", MD_KEY_INTEGER, AT(output.thermo_every), FROM(0, MOST_STEPS)},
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

const md_key md_config_keys[] = {
    {"structure", MD_KEY_GROUP, .members = STRUCTURE},
    {"potential", MD_KEY_GROUP, .members = POTENTIAL},
    {"velocities", MD_KEY_GROUP, .members = VELOCITIES},
    {"timestep", MD_KEY_REAL, AT(timestep), POSITIVE(1e6)},
    {"seed", MD_KEY_INTEGER, AT(seed), FROM(0, 0x1p63)},
    {"stages", MD_KEY_STAGES, .members = STAGE},
    {"output", MD_KEY_GROUP, .members = OUTPUT},
    {"engine", MD_KEY_GROUP, .members = ENGINE},
    {0},
};

size_t md_key_value_size(const md_key *key) {
    switch (key->type) {
    case MD_KEY_REAL:
        return sizeof(double);
    case MD_KEY_INTEGER:
        return sizeof(int64_t);
    case MD_KEY_STRING:
        return sizeof(char *);
    default:
        return sizeof(int);
    }
}
