#include "formats/lammps_atoms.h"

#include "base/memory.h"
#include "base/units.h"
#include "formats/lammps_data.h"
#include "model/elements.h"

#include <inttypes.h>
#include <math.h>
#include <strings.h>

const md_lammps_units md_lammps_metal = {"metal", 1, MD_FS_PER_PS, 1};

md_status md_lammps_find_units(const char *name, md_lammps_units *units, md_error *error) {
    /* LAMMPS's manual gives electron's velocities in another unit of time, but it uses Bohr/fs. */
    const md_lammps_units styles[] = {
        md_lammps_metal,
        {"real", 1, 1, 1},
        {"si", 1e10, 1e15, 1 / MD_KG_PER_AMU},
        {"cgs", 1e8, 1e15, 1e-3 / MD_KG_PER_AMU},
        {"electron", 0.529177210903, 1, 1},
        {"micro", 1e4, 1e9, 1e-15 / MD_KG_PER_AMU},
        {"nano", 10, 1e6, 1e-21 / MD_KG_PER_AMU},
    };
    for (int k = 0; k < MD_COUNT_OF(styles); k++)
        if (strcasecmp(name, styles[k].name) == 0) {
            *units = styles[k];
            return MD_OK;
        }
    return MD_REFUSE(error,
                     "the units '%.60s' have no known size in angstrom and fs. Name the style that "
                     "the numbers are in: metal, real, si, cgs, electron, micro or nano",
                     name);
}

md_status md_lammps_atoms_add(md_lammps_atoms *atoms, const md_lammps_atom *atom, md_error *error) {
    MD_TRY(MD_RESERVE(atoms->atom, atoms->capacity, atoms->count + 1, error));
    atoms->atom[atoms->count++] = *atom;
    return MD_OK;
}

static int by_id(const void *a, const void *b) {
    const md_lammps_atom *x = a, *y = b;
    int64_t difference = x->id != y->id ? x->id - y->id : x->line - y->line;
    return (difference > 0) - (difference < 0);
}

void md_lammps_atoms_sort(md_lammps_atoms *atoms) {
    if (atoms->atom)
        qsort(atoms->atom, atoms->count, sizeof *atoms->atom, by_id);
}

/* A label counts only if the mass could be one of its isotopes: VMD calls carbon CA. */
static int shown_element(int labelled, double mass) {
    bool fits = labelled && fabs(mass / md_element_mass(labelled) - 1) < 0.25;
    return fits || mass == 0 ? labelled : md_element_with_mass(mass);
}

static md_status convert_atom(const md_lammps_atoms *atoms, int i, md_reading *reading,
                              md_error *error) {
    const md_lammps_atom *atom = &atoms->atom[i];
    const md_lammps_units *units = &atoms->units;
    md_system *system = &reading->system;
    bool has_ids = atoms->atom[atoms->count - 1].id != 0;
    if (has_ids && i > 0 && atom->id == atom[-1].id)
        return MD_REFUSE(error, "two atoms have the id %" PRId64, atom->id);

    double mass = atom->mass * units->mass, position[3], velocity[3];
    int number = 0;
    if (reading->settings->structure.elements.count == 0)
        number = shown_element(atom->labelled, mass);
    if (number == 0 && atom->type == 0)
        return MD_REFUSE(error, "the atom has no type number for structure.elements to name, and "
                                "without that key it needs an element's symbol or mass");
    if (number == 0)
        MD_TRY(md_reading_element_of(reading, atom->type, &number, error));
    for (int c = 0; c < 3; c++) {
        position[c] = atom->position[c] * units->length;
        velocity[c] = atom->velocity[c] * units->length / units->time;
    }
    if (atom->molecule != 0)
        MD_TRY(md_system_set_layer(system, i, (double)atom->molecule, error));
    system->groups[i] = atom->groups;
    return md_system_set_atom(system, i, number, mass != 0 ? &mass : NULL, position, velocity,
                              error);
}

md_status md_lammps_atoms_convert(const md_lammps_atoms *atoms, md_reading *reading,
                                  md_error *error) {
    MD_TRY(md_reading_create_system(reading, (int64_t)atoms->count, error));
    reading->system.cell = atoms->cell;
    for (int k = 0; k < 9; k++)
        reading->system.cell.vector[k / 3][k % 3] *= atoms->units.length;
    for (int i = 0; i < reading->system.count; i++) {
        reading->lines[i] = atoms->atom[i].line;
        MD_TRY(md_locate_line(reading->settings->structure.file, reading->lines[i],
                              convert_atom(atoms, i, reading, error), error));
    }
    return MD_OK;
}
