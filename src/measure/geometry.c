#include "measure/geometry.h"

#include <stdio.h>
#include <string.h>

double md_scene_volume(const md_scene *scene, const md_cell *cell) {
    return scene->volume_per_measure * md_cell_measure(cell);
}

double md_scene_area(const md_scene *scene, const md_cell *cell) {
    md_cell bonded = *cell;
    memcpy(bonded.periodic, scene->span->cell.periodic, sizeof bonded.periodic);
    return scene->span->count == 2 ? md_cell_measure(&bonded) : NAN;
}

double md_scene_lattice_constant(const md_scene *scene, const md_cell *cell) {
    return sqrt(4 / sqrt(3) * md_scene_area(scene, cell) / scene->lattice_sites);
}

/* The volume of a ribbon or tube is taken to be its area times the usual thickness. */
double md_scene_thickness(const md_scene *scene) {
    const md_cell *cell = &scene->backend->cell;
    if (md_cell_periodic_count(cell) < 2)
        return MD_USUAL_THICKNESS;
    return md_scene_volume(scene, cell) / md_scene_area(scene, cell);
}

md_matrix md_scene_pressure(const md_backend *backend) {
    md_matrix pressure;
    for (int k = 0; k < 9; k++)
        pressure.at[k / 3][k % 3] =
            backend->totals.virial[k / 3][k % 3] + backend->totals.kinetic[k / 3][k % 3];
    return pressure;
}

/* 1 GPa angstrom is 0.1 N/m. */
static double to_2d(const md_scene *scene, const char *name, char second[64]) {
    snprintf(second, 64, "%s_2d", name);
    return md_scene_thickness(scene) / 10;
}

void md_scene_add_stress(const md_scene *scene, const char *name, double gpa) {
    char second[64];
    double factor = to_2d(scene, name, second);
    md_results_add_number(scene->results, name, "GPa", gpa);
    md_results_add_number(scene->results, second, "N/m", factor * gpa);
}

void md_scene_add_stresses(const md_scene *scene, const char *name, const md_table *table,
                           size_t column) {
    char second[64];
    double factor = to_2d(scene, name, second);
    md_results_add_column(scene->results, name, "GPa", table, column, 1);
    md_results_add_column(scene->results, second, "N/m", table, column, factor);
}
