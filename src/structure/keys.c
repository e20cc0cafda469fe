#include "structure/keys.h"

#include "structure/gas.h"

#define AT(field) MD_IN(md_structure_settings, field)
#define MODIFIER(field) AT(modifiers.field)

static const md_key HOLES[] = {
    {"count", MD_KEY_INTEGER, MODIFIER(hole_count), MD_FROM(1, 1e4)},
    {"radius", MD_KEY_REAL, MODIFIER(hole_radius), MD_POSITIVE(1e8)},
    {0},
};

static const md_key CRACK[] = {
    {"length", MD_KEY_REAL, MODIFIER(crack_length), MD_POSITIVE(1e8)},
    {"angle", MD_KEY_REAL, MODIFIER(crack_angle), MD_FROM(-360, 360)},
    {0},
};

static const md_key SUBSTITUTE[] = {
    {"element", MD_KEY_ELEMENT, MODIFIER(substitute_element)},
    {"fraction", MD_KEY_REAL, MODIFIER(substitute_fraction), MD_FROM(0, 1)},
    {0},
};

static const md_key ISOTOPE[] = {
    {"element", MD_KEY_ELEMENT, MODIFIER(isotope_element)},
    {"mass", MD_KEY_REAL, MODIFIER(isotope_mass), MD_POSITIVE(1e6)},
    {"fraction", MD_KEY_REAL, MODIFIER(isotope_fraction), MD_FROM(0, 1)},
    {0},
};

const md_key md_structure_keys[] = {
    {"lattice", MD_KEY_CHOICE, AT(lattice), MD_CHOICES("graphene", "hbn")},
    {"shape", MD_KEY_CHOICE, AT(shape),
     MD_CHOICES("sheet", "zigzag-ribbon", "armchair-ribbon", "tube", "polycrystal", "primitive")},
    {"cells", MD_KEY_INTEGER, AT(cells), .length = 2, MD_FROM(1, 1e7)},
    {"size", MD_KEY_REAL, AT(size), .length = 2, MD_FROM(2, 1e7)},
    {"grains", MD_KEY_INTEGER, AT(grains), MD_FROM(1, 1000)},
    {"chirality", MD_KEY_INTEGER, AT(chirality), .length = 2, MD_FROM(0, 1000)},
    {"length", MD_KEY_REAL, AT(length), MD_POSITIVE(1e7)},
    {"bond", MD_KEY_REAL, AT(bond), MD_FROM(0.5, 5)},
    {"file", MD_KEY_STRING, AT(file)},
    {"frame", MD_KEY_INTEGER, AT(frame), MD_FROM(0, 1e15)},
    {"elements", MD_KEY_ELEMENTS, AT(elements)},
    {"periodic", MD_KEY_BOOL, AT(periodic), .length = 3},
    {"thickness", MD_KEY_REAL, AT(thickness), MD_POSITIVE(1e8)},
    {"volume", MD_KEY_REAL, AT(volume), MD_POSITIVE(1e24)},
    {"repeat", MD_KEY_INTEGER, MODIFIER(repeat), .length = 3, MD_FROM(1, 1e6)},
    {"holes", MD_KEY_GROUP, .members = HOLES},
    {"crack", MD_KEY_GROUP, .members = CRACK},
    {"stone_wales", MD_KEY_INTEGER, MODIFIER(stone_wales), MD_FROM(0, 1e4)},
    {"vacancies", MD_KEY_REAL, MODIFIER(vacancies), MD_FROM(0, 1)},
    {"substitute", MD_KEY_GROUP, .members = SUBSTITUTE},
    {"passivate", MD_KEY_CHOICE, MODIFIER(passivate), MD_CHOICES("H")},
    {"isotope", MD_KEY_GROUP, .members = ISOTOPE},
    {"gas", MD_KEY_GROUP, AT(gas), .members = md_gas_keys},
    {0},
};
