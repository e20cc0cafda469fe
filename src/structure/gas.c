/* Random sequential addition: each atom takes the first random place that is clear of all others.
 */
#include "structure/gas.h"

#include "base/random.h"
#include "neighbors/host_bins.h"
#include "structure/edit.h"

#include <inttypes.h>

#define AT(field) MD_IN(md_gas_settings, field)

const md_key md_gas_keys[] = {
    {"element", MD_KEY_ELEMENT, AT(element)},
    {"count", MD_KEY_INTEGER, AT(count), MD_FROM(0, MD_MAX_ATOMS)},
    {"x", MD_KEY_REAL, AT(range[0]), .length = 2, MD_WITHIN(1e7)},
    {"y", MD_KEY_REAL, AT(range[1]), .length = 2, MD_WITHIN(1e7)},
    {"z", MD_KEY_REAL, AT(range[2]), .length = 2, MD_WITHIN(1e7)},
    {"distance", MD_KEY_REAL, AT(distance), MD_FROM(MD_MIN_DISTANCE, 20)},
    {0},
};

static const double USUAL_DISTANCE = 3; /* angstrom */

/* The most of the region that spheres with the least distance as their diameter may fill. In a
 * large gas an atom runs out of attempts at about 0.27, and it would take long to find that out. */
static const double MOST_FILLED = 0.25;

enum { MOST_ATTEMPTS = 1000 }; /* for one atom */

/* The parallelepiped of the points sum(u[k] edge[k]), with u[k] from start[k] to start[k] + 1. */
typedef struct {
    double edge[3][3], start[3];
    double padded_volume; /* with each face moved out by half the least distance */
} region;

static md_status check_range(const double range[2], const md_cell *cell, int k,
                             const md_config_group *section, md_error *error) {
    const char key[] = {"xyz"[k], '\0'};
    if (!cell->periodic[k])
        MD_TRY(md_config_group_need(section, key, "a gas along an open axis", error));
    if (range[0] >= range[1])
        return md_config_group_refuse(section, key, error, "must go from low to high");
    double period = fabs(cell->vector[k][k]);
    if (cell->periodic[k] && range[1] - range[0] > period * (1 + 1e-9))
        return md_config_group_refuse(section, key, error,
                                      "is longer than the periodic cell, of %g angstrom", period);
    return MD_OK;
}

/* Coordinate u[k] runs along the range of axis k, or without one across the periodic cell. */
static md_status find_region(region *space, const md_gas_settings *keys, const md_cell *cell,
                             double distance, const md_config_group *section, md_error *error) {
    md_axes axes = md_cell_axes(cell);
    double(*dual)[3] = axes.dual, norms = 1, padding = 1;
    for (int k = 0; k < 3; k++) {
        const double *range = keys->range[k];
        MD_TRY(check_range(range, cell, k, section, error));
        for (int c = 0; c < 3 && !isnan(range[0]); c++)
            dual[k][c] = (c == k) / (range[1] - range[0]);
        space->start[k] = isnan(range[0]) ? 0 : range[0] * dual[k][k];
        norms *= md_norm(dual[k]);
        padding *= 1 + distance * md_norm(dual[k]);
    }
    for (int k = 0; k < 3; k++)
        md_cross(dual[(k + 1) % 3], dual[(k + 2) % 3], space->edge[k]);
    double determinant = md_dot(dual[0], space->edge[0]);
    if (!(fabs(determinant) > 1e-6 * norms))
        return md_config_group_refuse(section, "", error,
                                      "the ranges and the periodic cell enclose no region. Turn "
                                      "the cell so that a, b and c lie near x, y and z");
    for (int k = 0; k < 9; k++)
        space->edge[k / 3][k % 3] /= determinant;
    space->padded_volume = padding / fabs(determinant);
    return MD_OK;
}

static void draw_position(md_system *system, int atom, const region *space, uint64_t seed,
                          int attempt) {
    md_random_bits bits = md_random(seed, MD_RANDOM_GAS, (uint64_t)attempt, (uint32_t)atom);
    double r[3] = {0};
    for (int k = 0; k < 3; k++)
        for (int c = 0; c < 3; c++)
            r[c] += (space->start[k] + md_random_uniform(bits.word[k])) * space->edge[k][c];
    md_scatter(system->position, atom, r);
}

/* Adds the atom to the bins, unless one that is in them is within their range. */
static bool add_if_clear(md_bins *bins, const md_system *system, int atom) {
    double r[3], shift[3];
    int cells[3];
    md_gather(system->position, atom, r);
    md_bins_wrap(bins, r, cells);
    md_cell_shift(&system->cell, cells, shift);
    for (int c = 0; c < 3; c++)
        bins->position[c][atom] = r[c] - shift[c];
    md_search search = md_search_begin(bins, atom);
    if (md_search_next(bins, &search))
        return false;
    int *head = &bins->head[md_bins_bucket(bins, search.home)];
    bins->next[atom] = *head;
    *head = atom;
    return true;
}

/* Takes the gas out of the bins, where later atoms head each bucket, and puts it back atom by atom.
 * Returns how many atoms found a place. */
static int place_atoms(md_bins *bins, md_system *system, int first, const region *space,
                       uint64_t seed) {
    for (uint32_t bucket = 0; bucket < bins->buckets; bucket++)
        while (bins->head[bucket] >= first)
            bins->head[bucket] = bins->next[bins->head[bucket]];
    for (int i = first; i < system->count; i++)
        for (int attempt = 1; !add_if_clear(bins, system, i); attempt++) {
            if (attempt == MOST_ATTEMPTS)
                return i - first;
            draw_position(system, i, space, seed, attempt);
        }
    return system->count - first;
}

/* The bins are laid out for a first draw of the whole gas, so that they suit its size and shape. */
static md_status scatter(md_system *system, const md_gas_settings *keys, const region *space,
                         double distance, uint64_t seed, int *placed, md_error *error) {
    int first = system->count;
    MD_TRY(md_edit_append(system, keys->count, error));
    for (int i = first; i < system->count; i++) {
        MD_TRY(md_system_set_element(system, i, keys->element, error));
        draw_position(system, i, space, seed, 0);
    }
    md_host_bins host;
    md_status status = md_host_bins_within(&host, system, distance, error);
    if (status == MD_OK)
        *placed = place_atoms(&host.bins, system, first, space, seed);
    md_host_bins_destroy(&host);
    return status;
}

md_status md_gas_add(md_system *system, const md_gas_settings *keys, uint64_t seed,
                     const md_config_group *section, md_error *error) {
    MD_TRY(md_config_group_need(section, "element", "a gas", error));
    MD_TRY(md_config_group_need(section, "count", "a gas", error));
    double distance = isnan(keys->distance) ? USUAL_DISTANCE : keys->distance;
    region space = {0};
    MD_TRY(find_region(&space, keys, &system->cell, distance, section, error));

    double room = ceil(MOST_FILLED * space.padded_volume / (M_PI / 6 * pow(distance, 3)));
    if ((double)keys->count <= room) {
        int placed = 0;
        MD_TRY(md_config_locate_error(section->config, section->path,
                                      scatter(system, keys, &space, distance, seed, &placed, error),
                                      error));
        room = placed;
    }
    if ((double)keys->count <= room)
        return MD_OK;
    return md_config_group_refuse(section, "count", error,
                                  "%" PRId64 " atoms do not fit: no more than %.0f find a place %g "
                                  "angstrom from every other atom. Widen the ranges, or lower the "
                                  "count or the distance",
                                  keys->count, room, distance);
}
