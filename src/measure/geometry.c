#include "measure/geometry.h"

#include <stdio.h>
#include <string.h>

double md_context_volume(const md_measure_context *context, const md_cell *cell) {
    return md_volume_of(cell, context->left_out, context->volume_per_size);
}

bool md_context_volume_is_given(const md_measure_context *context) {
    return !isnan(context->settings->structure.volume);
}

double md_context_area(const md_measure_context *context, const md_cell *cell) {
    md_cell bonded = *cell;
    memcpy(bonded.periodic, context->periodicity->cell.periodic, sizeof bonded.periodic);
    return context->periodicity->count == 2 ? md_cell_periodic_size(&bonded) : NAN;
}

double md_context_lattice_constant(const md_measure_context *context, const md_cell *cell) {
    return sqrt(4 / sqrt(3) * md_context_area(context, cell) / context->lattice_sites);
}

/* The volume of a ribbon or tube is taken to be its area times the usual thickness. */
double md_context_thickness(const md_measure_context *context) {
    const md_cell *cell = &context->backend->cell;
    if (md_cell_periodic_count(cell) < 2 || md_context_volume_is_given(context))
        return MD_USUAL_THICKNESS;
    return md_context_volume(context, cell) / md_context_area(context, cell);
}

md_matrix md_context_pressure(const md_backend *backend) {
    md_matrix pressure;
    for (int k = 0; k < 9; k++)
        pressure.at[k / 3][k % 3] =
            backend->totals.virial[k / 3][k % 3] + backend->totals.kinetic[k / 3][k % 3];
    return pressure;
}

/* 1 GPa angstrom is 0.1 N/m. */
static double to_2d(const md_measure_context *context, const char *name, char second[64]) {
    snprintf(second, 64, "%s_2d", name);
    return md_context_thickness(context) / 10;
}

void md_context_add_stress(const md_measure_context *context, const char *name, double gpa) {
    char second[64];
    double factor = to_2d(context, name, second);
    md_results_add_number(context->results, name, "GPa", gpa);
    md_results_add_number(context->results, second, "N/m", factor * gpa);
}

void md_context_add_stresses(const md_measure_context *context, const char *name,
                             const md_table *table, size_t column) {
    char second[64];
    double factor = to_2d(context, name, second);
    md_results_add_column(context->results, name, "GPa", table, column, 1);
    md_results_add_column(context->results, second, "N/m", table, column, factor);
}
