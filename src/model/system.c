#include "model/system.h"

#include "base/memory.h"
#include "base/memory_limit.h"
#include "model/elements.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* On the host, whatever the backend. */
static const double LEAST_BYTES_AN_ATOM = 130;

md_status md_system_check_count(int64_t count, md_error *error) {
    if (count < 1)
        return MD_REFUSE(error, "the structure has no atoms");
    if (count > MD_MAX_ATOMS)
        return MD_REFUSE(error, "%" PRId64 " atoms are over the limit of %d", count, MD_MAX_ATOMS);
    return md_memory_check(count, LEAST_BYTES_AN_ATOM * (double)count, error);
}

md_status md_system_create(md_system *system, int64_t count, md_error *error) {
    *system = (md_system){0};
    MD_TRY(md_system_check_count(count, error));
    system->count = (int)count;
    for (int c = 0; c < 3; c++) {
        MD_TRY(MD_ALLOCATE(system->position[c], count, error));
        MD_TRY(MD_ALLOCATE(system->velocity[c], count, error));
    }
    MD_TRY(MD_ALLOCATE(system->mass, count, error));
    MD_TRY(MD_ALLOCATE(system->groups, count, error));
    MD_TRY(MD_ALLOCATE(system->layer, count, error));
    return MD_ALLOCATE(system->species, count, error);
}

void md_system_take_motion(md_system *system, const md_system *from) {
    system->cell = from->cell;
    for (int c = 0; c < 3; c++) {
        memcpy(system->position[c], from->position[c], (size_t)from->count * sizeof(double));
        memcpy(system->velocity[c], from->velocity[c], (size_t)from->count * sizeof(double));
    }
}

md_status md_system_copy(md_system *copy, const md_system *system, md_error *error) {
    MD_TRY(md_system_create(copy, system->count, error));
    size_t count = (size_t)system->count;
    md_system_take_motion(copy, system);
    copy->elements = system->elements;
    copy->layers_given = system->layers_given;
    memcpy(copy->mass, system->mass, count * sizeof(double));
    memcpy(copy->groups, system->groups, count * sizeof *copy->groups);
    memcpy(copy->layer, system->layer, count * sizeof *copy->layer);
    memcpy(copy->species, system->species, count);
    return MD_OK;
}

void md_system_destroy(md_system *system) {
    for (int c = 0; c < 3; c++) {
        free(system->position[c]);
        free(system->velocity[c]);
    }
    free(system->mass);
    free(system->species);
    free(system->layer);
    free(system->groups);
    *system = (md_system){0};
}

md_status md_system_set_element(md_system *system, int atom, int number, md_error *error) {
    md_elements *elements = &system->elements;
    int species = md_elements_find(elements, number);
    if (species < 0 && elements->count == MD_MAX_ELEMENTS)
        return MD_REFUSE(error, "the structure is over the limit of %d elements", MD_MAX_ELEMENTS);
    if (species < 0) {
        species = elements->count++;
        elements->number[species] = number;
    }
    system->species[atom] = (uint8_t)species;
    system->mass[atom] = md_element_mass(number);
    return MD_OK;
}

md_status md_system_set_layer(md_system *system, int atom, double id, md_error *error) {
    if (!(fabs(id) <= INT32_MAX && id == floor(id)))
        return MD_REFUSE(error, "the layer must be a whole number within %d, not %.15g", INT32_MAX,
                         id);
    system->layer[atom] = (int)id;
    system->layers_given = true;
    return MD_OK;
}

md_status md_system_last_layer(const md_system *system, int more, int *last, md_error *error) {
    *last = INT32_MIN;
    for (int i = 0; i < system->count; i++)
        *last = system->layer[i] > *last ? system->layer[i] : *last;
    if (*last > INT32_MAX - more)
        return MD_REFUSE(error, "the layer id %d leaves no room for %d more under the limit of %d",
                         *last, more, INT32_MAX);
    return MD_OK;
}

md_status md_system_check_motion(const double position[3], const double velocity[3],
                                 md_error *error) {
    for (int c = 0; c < 3; c++) {
        if (!(fabs(position[c]) <= MD_MAX_COORDINATE))
            return MD_REFUSE(error, "the coordinate %g is not a finite number within %g angstrom",
                             position[c], MD_MAX_COORDINATE);
        if (!isfinite(velocity[c]))
            return MD_REFUSE(error, "the velocity %g is not finite", velocity[c]);
    }
    return MD_OK;
}

md_status md_system_set_atom(md_system *system, int atom, double number, const double *mass,
                             const double position[3], const double velocity[3], md_error *error) {
    if (!(fabs(number) < 1000) || !md_element_exists((int64_t)number))
        return MD_REFUSE(error, "no element has the atomic number %g", number);
    MD_TRY(md_system_set_element(system, atom, (int)number, error));
    if (mass && !(*mass > 0 && isfinite(*mass)))
        return MD_REFUSE(error, "the mass must be positive and finite, not %g", *mass);
    if (mass)
        system->mass[atom] = *mass;
    md_scatter(system->position, atom, position);
    md_scatter(system->velocity, atom, velocity);
    return md_system_check_motion(position, velocity, error);
}

md_status md_system_from_arrays(md_system *system, const md_atoms *atoms, md_error *error) {
    MD_TRY(md_system_create(system, atoms->count, error));
    if (!atoms->numbers || !atoms->positions)
        return MD_REFUSE(error, "the given atoms need numbers and positions");
    memcpy(system->cell.vector, atoms->cell, sizeof atoms->cell);
    memcpy(system->cell.periodic, atoms->periodic, sizeof atoms->periodic);
    for (size_t i = 0; i < (size_t)atoms->count; i++) {
        const double rest[3] = {0};
        system->groups[i] = atoms->fixed && atoms->fixed[i] ? MD_FROZEN_BY_INPUT : 0;
        if (md_system_set_atom(system, (int)i, atoms->numbers[i],
                               atoms->masses ? &atoms->masses[i] : NULL, &atoms->positions[3 * i],
                               atoms->velocities ? &atoms->velocities[3 * i] : rest,
                               error) != MD_OK) {
            md_error_prefix(error, "atom %zu", i);
            return MD_BAD_INPUT;
        }
    }
    return MD_OK;
}

void md_system_take_frame(md_system *system, const md_frame *frame) {
    system->cell = frame->cell;
    for (size_t k = 0; k < md_frame_length(frame, MD_FIELD_POSITION); k++) {
        system->position[k % 3][k / 3] = frame->field[MD_FIELD_POSITION][k];
        if (frame->field[MD_FIELD_VELOCITY])
            system->velocity[k % 3][k / 3] = frame->field[MD_FIELD_VELOCITY][k];
    }
}

void md_system_deform(md_system *system, const md_matrix *deformation) {
    system->cell = md_cell_deform(&system->cell, deformation);
    for (int i = 0; i < system->count; i++) {
        double r[3];
        md_gather(system->position, i, r);
        md_matrix_apply(deformation, r);
        md_scatter(system->position, i, r);
    }
}

double md_system_least_mass(const md_system *system) {
    double least = INFINITY;
    for (int i = 0; i < system->count; i++)
        least = fmin(least, system->mass[i]);
    return least;
}

double md_system_total_mass(const md_system *system) {
    double total = 0;
    for (int i = 0; i < system->count; i++)
        total += system->mass[i];
    return total;
}
