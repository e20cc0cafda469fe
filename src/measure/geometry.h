/* The sizes that measurements divide by, and stress in both of its units. */
#ifndef MD_MEASURE_GEOMETRY_H
#define MD_MEASURE_GEOMETRY_H

#include "measure/measure.h"

/* Each returns NaN for a system that has no such size. */
double md_context_volume(const md_measure_context *context, const md_cell *cell);
double md_context_area(const md_measure_context *context, const md_cell *cell);
double md_context_lattice_constant(const md_measure_context *context, const md_cell *cell);
double md_context_thickness(const md_measure_context *context);

/* Whether the volume is structure.volume, as for a ribbon or a tube. */
bool md_context_volume_is_given(const md_measure_context *context);

/* The virial with its kinetic part, in eV. */
md_matrix md_context_pressure(const md_backend *backend);

/* Each adds <name> in GPa and, unless the system is a solid, <name>_2d in N/m. */
void md_context_add_stress(const md_measure_context *context, const char *name, double gpa);
void md_context_add_stresses(const md_measure_context *context, const char *name,
                             const md_table *table, size_t column);

#endif
