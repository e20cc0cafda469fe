#include "output/keys.h"

#include "model/frame.h"

#define AT(field) MD_IN(md_output_settings, field)

const md_key md_output_keys[] = {
    {"file", MD_KEY_STRING, AT(file)},
    {"trajectory_every", MD_KEY_INTEGER, AT(trajectory_every), MD_FROM(0, MD_MAX_STEPS),
     MD_BY_DEFAULT(1000)},
    {"thermo_every", MD_KEY_INTEGER, AT(thermo_every), MD_FROM(0, MD_MAX_STEPS),
     MD_BY_DEFAULT(100)},
    {"checkpoint_every", MD_KEY_INTEGER, AT(checkpoint_every), MD_FROM(0, MD_MAX_STEPS)},
    {"fields", MD_KEY_SET, AT(fields), .choices = md_field_names,
     MD_BY_DEFAULT(MD_FIELD_BIT(MD_FIELD_POSITION) | MD_FIELD_BIT(MD_FIELD_VELOCITY))},
    {"heat_current", MD_KEY_BOOL, AT(heat_current), MD_BY_DEFAULT(false)},
    {"precision", MD_KEY_CHOICE, AT(precision), MD_CHOICES("single", "double"),
     MD_BY_DEFAULT(MD_STORE_SINGLE)},
    {"structure", MD_KEY_STRING, AT(structure)},
    {"structure_columns", MD_KEY_SET, AT(structure_columns),
     MD_CHOICES("force", "energy", "stress", "coordination")},
    {0},
};
