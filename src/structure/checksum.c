#include "structure/checksum.h"

#include "base/checksum.h"

/* The atomic numbers are padded with zeros to this many, whatever MD_MAX_ELEMENTS is. */
enum { ELEMENT_SLOTS = 16 };

/* Each of these fails to compile if its array changes type. */
#define DOUBLES(array) _Generic((array), double * : (array), const double * : (array))
#define UINT32S(array) _Generic((array), uint32_t * : (array))
#define INT32S(array) _Generic((array), int32_t * : (array))
#define BYTES(array) _Generic((array), uint8_t * : (array))

uint32_t md_structure_checksum(const md_system *system) {
    size_t count = (size_t)system->count;
    uint32_t sum = 0;
    for (int k = 0; k < 3; k++)
        sum = md_checksum(sum, DOUBLES(system->cell.vector[k]), 3 * sizeof(double));
    for (int c = 0; c < 3; c++) {
        sum = md_checksum(sum, DOUBLES(system->position[c]), count * sizeof(double));
        sum = md_checksum(sum, DOUBLES(system->velocity[c]), count * sizeof(double));
    }
    sum = md_checksum(sum, DOUBLES(system->mass), count * sizeof(double));
    sum = md_checksum(sum, UINT32S(system->groups), count * sizeof(uint32_t));
    for (int k = 0; k < ELEMENT_SLOTS || k < system->elements.count; k++) {
        int32_t number = k < system->elements.count ? system->elements.number[k] : 0;
        sum = md_checksum(sum, &number, sizeof number);
    }
    return md_checksum(sum, BYTES(system->species), count);
}

uint32_t md_layers_checksum(const md_system *system) {
    return md_checksum(0, INT32S(system->layer), (size_t)system->count * sizeof(int32_t));
}
