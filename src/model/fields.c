#include "model/fields.h"

#include "model/periodicity.h"
#include "model/thermo.h"

const md_stored_field md_cell_fields[] = {
    {"vectors", MD_MATRIX(md_cell, vector), .required = true},
    {"periodic", MD_VECTOR(md_cell, periodic), .required = true},
    {0},
};

_Static_assert(MD_FROZEN_BY_INPUT == 1U << 31, "checkpoints store this bit of `groups`");

const md_stored_field md_system_fields[] = {
    {"atoms", MD_SCALAR(md_system, count), .required = true, MD_RANGE(1, MD_MAX_ATOMS)},
    {"cell", MD_STRUCT(md_system, cell, md_cell_fields)},
    {"element_count", MD_SCALAR(md_system, elements.count), .required = true,
     MD_RANGE(1, MD_MAX_ELEMENTS)},
    {"atomic_numbers", MD_VECTOR(md_system, elements.number), .required = true, .growable = true},
    {"x", MD_HEAP_ARRAY(md_system, position[0], md_stored_per_atom)},
    {"y", MD_HEAP_ARRAY(md_system, position[1], md_stored_per_atom)},
    {"z", MD_HEAP_ARRAY(md_system, position[2], md_stored_per_atom)},
    {"vx", MD_HEAP_ARRAY(md_system, velocity[0], md_stored_per_atom)},
    {"vy", MD_HEAP_ARRAY(md_system, velocity[1], md_stored_per_atom)},
    {"vz", MD_HEAP_ARRAY(md_system, velocity[2], md_stored_per_atom)},
    {"mass", MD_HEAP_ARRAY(md_system, mass, md_stored_per_atom)},
    {"species", MD_HEAP_ARRAY(md_system, species, md_stored_per_atom)},
    {"group_mask", MD_HEAP_ARRAY(md_system, groups, md_stored_per_atom)},
    {"layer", MD_HEAP_ARRAY(md_system, layer, md_stored_per_atom), .nullable = true},
    {0},
};

const md_stored_field md_periodicity_fields[] = {
    {"cell", MD_STRUCT(md_periodicity, cell, md_cell_fields)},
    {"count", MD_SCALAR(md_periodicity, count), MD_RANGE(0, 3)},
    {"axes", MD_MATRIX(md_periodicity, axis)},
    {"axis_is_periodic", MD_VECTOR(md_periodicity, inside)},
    {0},
};

const md_stored_field md_totals_fields[] = {
    {"potential_energy", MD_SCALAR(md_totals, potential_energy)},
    {"kinetic_tensor", MD_MATRIX(md_totals, kinetic)},
    {"virial", MD_MATRIX(md_totals, virial)},
    {"heat_current", MD_VECTOR(md_totals, heat_current)},
    {"heat_current_z", MD_VECTOR(md_totals, heat_current_z)},
    {"momentum", MD_VECTOR(md_totals, momentum)},
    {0},
};

const md_stored_field md_thermo_fields[] = {
    {"step", MD_SCALAR(md_thermo, step), .required = true, MD_COUNT_RANGE},
    {"time", MD_SCALAR(md_thermo, time)},
    {"timestep", MD_SCALAR(md_thermo, timestep)},
    {"temperature", MD_SCALAR(md_thermo, temperature)},
    {"kinetic_energy", MD_SCALAR(md_thermo, kinetic_energy)},
    {"potential_energy", MD_SCALAR(md_thermo, potential_energy)},
    {"conserved_energy", MD_SCALAR(md_thermo, conserved_energy)},
    {"virial", MD_MATRIX(md_thermo, virial)},
    {"stress", MD_MATRIX(md_thermo, stress)},
    {"heat_current", MD_VECTOR(md_thermo, heat_current)},
    {"heat_current_out_of_plane", MD_VECTOR(md_thermo, heat_current_out_of_plane)},
    {"cell", MD_MATRIX(md_thermo, cell)},
    {0},
};
