/* Warns when a load stretches a bond into the cutoff zone, where Tersoff's switching function pulls
 * far harder than a real bond does. */
#include "measure/measure.h"

#include "neighbors/list.h"

#include <inttypes.h>

enum { FROM, TO, IMAGE, COLUMNS = IMAGE + 3 };

/* A look fetches every atom, so it is taken only after so much strain, or so many angstrom. */
static const double STRAIN_PER_LOOK = 0.005, TRAVEL_PER_LOOK = 0.5;

/* The looks that a stage needs per fs, or 0 if it applies no load. */
static double looks_per_time(const md_stage *stage) {
    const md_load_settings *load = md_stage_load(stage);
    double rate = load ? fabs(load->rate) / STRAIN_PER_LOOK : 0;
    rate = fmax(rate, stage->indent.speed / TRAVEL_PER_LOOK);
    for (int r = 0; r < stage->rule_count; r++)
        rate = fmax(rate, md_norm(stage->rules[r].move) / TRAVEL_PER_LOOK);
    for (int k = 0; k < 6; k++)
        rate = fmax(rate, fabs(stage->stress[k]) > 0 ? 1e-4 : 0);
    return rate;
}

static bool applies(const md_stage *stage) {
    return md_stage_load(stage) || looks_per_time(stage) > 0;
}

static const md_tersoff_entry *pair_of(const md_scene *scene, int i, int j) {
    const uint8_t *species = scene->system->species;
    return md_tersoff_at(scene->potential, species[i], species[j], species[j]);
}

/* How far the bond is into the cutoff zone, as a share of the zone. */
static double depth_in_zone(const md_scene *scene, int i, const md_neighbor *neighbor) {
    const md_tersoff_entry *pair = pair_of(scene, i, neighbor->atom);
    double d[3];
    md_neighbor_vector(scene->system, i, neighbor, d);
    return (md_norm(d) - (pair->R - pair->D)) / (2 * pair->D);
}

static md_status keep_bonds(md_table *table, const md_scene *scene, const md_list *list,
                            md_error *error) {
    for (int i = 0; i < scene->atoms; i++)
        for (size_t entry = list->first[i]; entry < list->first[i + 1]; entry++) {
            const md_neighbor *n = &list->neighbors[entry];
            if (n->atom >= i && depth_in_zone(scene, i, n) < 0)
                MD_TRY(md_table_add(
                    table, (double[]){i, n->atom, n->image[0], n->image[1], n->image[2]}, error));
        }
    return MD_OK;
}

static md_status begin(md_measurement *self, const md_scene *scene, md_error *error) {
    if (!isnan(scene->settings->inner_cutoff))
        return MD_OK;
    self->table.width = COLUMNS;
    if (!md_stage_minimizes(scene->stage))
        self->every = llround(
            fmin(fmax(1 / (looks_per_time(scene->stage) * scene->stage->timestep), 1), 1e15));
    md_list list;
    md_status status = md_list_within(&list, scene->system, scene->potential->cutoff, error);
    if (status == MD_OK)
        status = keep_bonds(&self->table, scene, &list, error);
    md_list_destroy(&list);
    return status;
}

static md_status sample(md_measurement *self, const md_scene *scene, md_error *error) {
    if (self->table.rows > 0)
        MD_TRY(md_backend_fetch_system(scene->backend, scene->system, error));
    for (size_t r = 0; r < self->table.rows; r++) {
        const double *row = md_table_row(&self->table, r), *image = &row[IMAGE];
        md_neighbor other = {(int)row[TO], {(int)image[0], (int)image[1], (int)image[2]}};
        const md_tersoff_entry *pair = pair_of(scene, (int)row[FROM], other.atom);
        if (depth_in_zone(scene, (int)row[FROM], &other) <= 0 || 2 * pair->D < 0.1 + 1e-9)
            continue;
        md_warn(scene->options,
                "by step %" PRId64
                " a bond is stretched past the inner cutoff of %g angstrom, where "
                "Tersoff hardens unphysically. For strength or fracture, set "
                "potential.inner_cutoff = %g",
                scene->backend->step, pair->R - pair->D, pair->R + pair->D - 0.1);
        self->table.rows = 0;
        self->every = 0;
    }
    return MD_OK;
}

const md_measure_kind md_measure_hardening = {.applies = applies, .begin = begin, .sample = sample};
