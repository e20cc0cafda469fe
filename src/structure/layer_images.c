/* A walk along the bonds of a layer unwraps it: each atom gets the image in which the walk met it.
 * Where the walk meets an atom again in another image, the difference is a period of the layer. An
 * image continues the layer if it is a sum of such periods. */
#include "structure/layer_images.h"

#include "base/memory.h"
#include "structure/bonds.h"
#include "structure/edit.h"

#include <string.h>

/* In angstrom. Atoms with no bonds, as in a metal of pair forces, continue a layer this far apart.
 */
static const double CONTACT = 4.5;

/* A lattice of translations by whole cells, in echelon form: row k is zero, or starts with a
 * positive number in column k. */
typedef struct {
    int64_t row[3][3];
} periods;

static void subtract_row(int64_t v[3], int64_t times, const int64_t row[3]) {
    for (int c = 0; c < 3; c++)
        v[c] -= times * row[c];
}

/* Extends the lattice by v, with Euclid's algorithm on each column in turn. It overwrites v. */
static void add_period(periods *lattice, int64_t v[3]) {
    for (int k = 0; k < 3; k++) {
        int64_t *row = lattice->row[k];
        while (v[k] != 0) {
            subtract_row(row, row[k] / v[k], v);
            int64_t sign = v[k] > 0 ? 1 : -1;
            for (int c = 0; c < 3; c++) {
                int64_t remainder = row[c];
                row[c] = sign * v[c];
                v[c] = remainder;
            }
        }
    }
}

/* Reduces v modulo the lattice, so that 0 <= v[k] < row[k][k] wherever row k is not zero. */
static void reduce(const periods *lattice, int64_t v[3]) {
    for (int k = 0; k < 3; k++) {
        const int64_t *row = lattice->row[k];
        if (row[k] > 0)
            subtract_row(v, v[k] / row[k] - (v[k] % row[k] < 0), row);
    }
}

typedef struct {
    int layer;    /* counted from 0 in the order of the ids; -1 until the walk meets the atom */
    int image[3]; /* the cells to add to the atom's position */
} unwrapped_atom;

typedef struct {
    unwrapped_atom *atom;
    periods *layer;
    int layer_count;
} unwrapped_layers;

static void destroy_layers(unwrapped_layers *layers) {
    free(layers->atom);
    free(layers->layer);
}

/* The translation from the unwrapped layer to the image of it that a search has found. */
static void translation_of(const unwrapped_layers *layers, const md_host_bins *host,
                           const md_search *search, int64_t v[3]) {
    int image[3];
    md_host_bins_image(host, search, image);
    for (int k = 0; k < 3; k++)
        v[k] = (int64_t)layers->atom[search->centre].image[k] + image[k] -
               layers->atom[search->atom].image[k];
}

typedef struct {
    unwrapped_layers *layers;
    const md_bonded *bonded;
    md_bonds bonds;
    int *queue;
    int met;       /* atoms of the present layer */
    double sum[3]; /* of their unwrapped positions */
} walk;

static void meet(walk *w, int atom, const int64_t image[3]) {
    const md_system *system = w->bonds.system;
    unwrapped_atom *met = &w->layers->atom[atom];
    *met =
        (unwrapped_atom){w->layers->layer_count - 1, {(int)image[0], (int)image[1], (int)image[2]}};
    double shift[3];
    md_cell_shift(&system->cell, met->image, shift);
    for (int c = 0; c < 3; c++)
        w->sum[c] += system->position[c][atom] + shift[c];
    w->queue[w->met++] = atom;
}

/* A lone atom without bonds is no continuous layer, however small its cell. */
static void follow_bonds(walk *w, int i) {
    const md_system *system = w->bonds.system;
    bool has_bonds = md_bonded_sees(w->bonded, system->species[i]);
    for (md_search bond = md_search_begin(&w->bonds.host.bins, i);
         md_bonds_next(&w->bonds, &bond);) {
        if (system->layer[bond.atom] != system->layer[i] || (bond.atom == i && !has_bonds))
            continue;
        int64_t v[3];
        translation_of(w->layers, &w->bonds.host, &bond, v);
        if (w->layers->atom[bond.atom].layer < 0)
            meet(w, bond.atom, v);
        else
            add_period(&w->layers->layer[w->layers->layer_count - 1], v);
    }
}

/* A given id may cover several clusters. Each starts in the image nearest to the earlier ones. */
static void walk_cluster(walk *w, int first) {
    const md_system *system = w->bonds.system;
    const md_axes *axes = &w->bonds.host.bins.extent.axes;
    int64_t image[3] = {0};
    for (int k = 0; k < 3 && w->met > 0; k++) {
        double to_centre = 0;
        for (int c = 0; c < 3; c++)
            to_centre += axes->dual[k][c] * (w->sum[c] / w->met - system->position[c][first]);
        image[k] = system->cell.periodic[k] ? llround(to_centre) : 0;
    }
    int next = w->met;
    meet(w, first, image);
    for (; next < w->met; next++)
        follow_bonds(w, w->queue[next]);
}

typedef struct {
    int id, unbonded, atom;
} walk_order;

static int compare_order(const void *a, const void *b) {
    const walk_order *x = a, *y = b;
    if (x->id != y->id)
        return x->id < y->id ? -1 : 1;
    return x->unbonded != y->unbonded ? x->unbonded - y->unbonded : x->atom - y->atom;
}

/* Takes the layers in turn, and in each the atoms that can have bonds first. */
static md_status walk_layers(walk *w, walk_order *order, md_error *error) {
    const md_system *system = w->bonds.system;
    unwrapped_layers *layers = w->layers;
    MD_TRY(MD_ALLOCATE(layers->atom, system->count, error));
    for (int i = 0; i < system->count; i++) {
        order[i] =
            (walk_order){system->layer[i], !md_bonded_sees(w->bonded, system->species[i]), i};
        layers->atom[i].layer = -1;
    }
    qsort(order, (size_t)system->count, sizeof *order, compare_order);
    size_t capacity = 0;
    for (int k = 0; k < system->count; k++) {
        if (k == 0 || order[k].id != order[k - 1].id) {
            MD_TRY(MD_RESERVE(layers->layer, capacity, (size_t)layers->layer_count + 1, error));
            layers->layer[layers->layer_count++] = (periods){0};
            w->met = 0;
            memset(w->sum, 0, sizeof w->sum);
        }
        if (layers->atom[order[k].atom].layer < 0)
            walk_cluster(w, order[k].atom);
    }
    return MD_OK;
}

/* Destroy the layers after a failure too. */
static md_status unwrap(unwrapped_layers *layers, const md_system *system, const md_bonded *bonded,
                        md_error *error) {
    *layers = (unwrapped_layers){0};
    walk w = {.layers = layers, .bonded = bonded};
    walk_order *order = NULL;
    md_status status = md_bonds_create(&w.bonds, system, bonded, CONTACT, error);
    if (status == MD_OK)
        status = MD_ALLOCATE(w.queue, system->count, error);
    if (status == MD_OK)
        status = MD_ALLOCATE(order, system->count, error);
    if (status == MD_OK)
        status = walk_layers(&w, order, error);
    free(order);
    free(w.queue);
    md_bonds_destroy(&w.bonds);
    return status;
}

/* ---- Repeating the cell ---- */

/* Adds the repeated cell's vectors to a layer's periods. Returns how many separate layers its
 * copies make, which is the number of reduced translations. */
static int close_periods(periods *lattice, const int64_t copies[3]) {
    for (int k = 0; k < 3; k++) {
        int64_t v[3] = {0};
        v[k] = copies[k];
        add_period(lattice, v);
    }
    return (int)(lattice->row[0][0] * lattice->row[1][1] * lattice->row[2][2]);
}

/* Which of those separate layers holds this copy of an atom. The layer itself is number 0. */
static int64_t separate_layer(const periods *lattice, const unwrapped_atom *atom,
                              const int64_t copies[3], int64_t copy) {
    int image[3];
    md_edit_copy_image(copies, copy, image);
    int64_t v[3];
    for (int k = 0; k < 3; k++)
        v[k] = (int64_t)image[k] - atom->image[k];
    reduce(lattice, v);
    return (v[2] * lattice->row[1][1] + v[1]) * lattice->row[0][0] + v[0];
}

/* `first` has a zero for each layer of the single cell, and one more. */
static md_status renumber(md_system *system, unwrapped_layers *layers, const int64_t copies[3],
                          int *first, md_error *error) {
    for (int l = 0; l < layers->layer_count; l++)
        first[l + 1] = first[l] + close_periods(&layers->layer[l], copies);
    int total = first[layers->layer_count], last = 0, added = 0;
    MD_TRY(md_system_last_layer(system, total - layers->layer_count, &last, error));
    int *above_last =
        NULL; /* [first[layer] + separate layer] its id less `last`; 0 until it has one */
    MD_TRY(MD_ALLOCATE(above_last, total, error));
    int per_cell = (int)(system->count / (copies[0] * copies[1] * copies[2]));
    for (int i = 0; i < system->count; i++) {
        const unwrapped_atom *atom = &layers->atom[i % per_cell];
        int64_t separate = separate_layer(&layers->layer[atom->layer], atom, copies, i / per_cell);
        int *above = &above_last[first[atom->layer] + separate];
        if (separate > 0 && *above == 0)
            *above = ++added;
        if (separate > 0)
            system->layer[i] = last + *above;
    }
    free(above_last);
    return MD_OK;
}

md_status md_layer_images_repeat(md_system *system, const md_bonded *bonded,
                                 const int64_t copies[3], md_error *error) {
    unwrapped_layers layers;
    int *first = NULL;
    md_status status = unwrap(&layers, system, bonded, error);
    if (status == MD_OK)
        status = md_edit_repeat(system, copies, error);
    if (status == MD_OK)
        status = MD_ALLOCATE(first, layers.layer_count + 1, error);
    if (status == MD_OK)
        status = renumber(system, &layers, copies, first, error);
    free(first);
    destroy_layers(&layers);
    return status;
}

/* ---- Images within a cutoff ---- */

/* The coordinates that an unwrapped layer spans, as fractions of the cell. */
typedef struct {
    double low[3], high[3];
} span;

typedef struct {
    const md_system *system;
    unwrapped_layers layers;
    span *spans; /* [layer] */
    md_axes axes;
    double range;
    md_host_bins host;
    double cutoff[MD_MAX_ELEMENTS][MD_MAX_ELEMENTS]; /* of the forces between layers, or 0 */
} image_search;

static md_status find_spans(image_search *s, md_error *error) {
    MD_TRY(MD_ALLOCATE(s->spans, s->layers.layer_count, error));
    for (int l = 0; l < s->layers.layer_count; l++)
        s->spans[l] = (span){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    for (int i = 0; i < s->system->count; i++) {
        const unwrapped_atom *atom = &s->layers.atom[i];
        span *own = &s->spans[atom->layer];
        double r[3];
        md_gather(s->system->position, i, r);
        for (int k = 0; k < 3; k++) {
            double fraction = md_dot(s->axes.dual[k], r) + atom->image[k];
            own->low[k] = fmin(own->low[k], fraction);
            own->high[k] = fmax(own->high[k], fraction);
        }
    }
    return MD_OK;
}

/* A layer that does not continue along an axis at all, and is thin enough there, is out of range of
 * its images along it. That spares a thick crystal the search. */
static bool may_meet_image(const image_search *s, int layer) {
    const int64_t(*row)[3] = (const int64_t(*)[3])s->layers.layer[layer].row;
    const span *own = &s->spans[layer];
    for (int k = 0; k < 3; k++) {
        bool is_clear = !row[0][k] && !row[1][k] && !row[2][k] &&
                        own->high[k] - own->low[k] + s->range * md_norm(s->axes.dual[k]) < 1;
        if (s->system->cell.periodic[k] && row[k][k] != 1 && !is_clear)
            return true;
    }
    return false;
}

static void find_nearest_image(const image_search *s, int i, md_overlap *nearest) {
    const md_system *system = s->system;
    const periods *lattice = &s->layers.layer[s->layers.atom[i].layer];
    if (!may_meet_image(s, s->layers.atom[i].layer))
        return;
    for (md_search search = md_search_begin(&s->host.bins, i);
         md_search_next(&s->host.bins, &search);) {
        int j = search.atom;
        double distance = md_norm(search.d);
        if (system->layer[j] != system->layer[i] ||
            distance >= s->cutoff[system->species[i]][system->species[j]])
            continue;
        int64_t v[3];
        translation_of(&s->layers, &s->host, &search, v);
        reduce(lattice, v);
        if ((v[0] || v[1] || v[2]) && (!nearest->found || distance < nearest->distance))
            *nearest = (md_overlap){true, true, {i, j}, distance};
    }
}

md_status md_layer_images_find(const md_system *system, const md_potential *potential,
                               md_overlap *image, md_error *error) {
    *image = (md_overlap){0};
    image_search s = {.system = system, .axes = md_cell_axes(&system->cell)};
    s.range = fmax(MD_MIN_DISTANCE, potential->interlayer.cutoff);
    for (int a = 0; a < system->elements.count; a++)
        for (int b = 0; b < system->elements.count; b++)
            s.cutoff[a][b] = potential->interlayer.cutoffs.cutoff[a][b][false];
    for (int t = 0; t < potential->pairs.count; t++) {
        const md_pair_term *pair = &potential->pairs.item[t];
        int a = pair->species[0], b = pair->species[1];
        double cutoff = pair->between_layers ? md_force_term_cutoff(&pair->term) : 0;
        s.cutoff[a][b] = s.cutoff[b][a] = fmax(s.cutoff[a][b], cutoff);
        s.range = fmax(s.range, cutoff);
    }
    md_status status = unwrap(&s.layers, system, &potential->bonded, error);
    if (status == MD_OK)
        status = find_spans(&s, error);
    if (status == MD_OK)
        status = md_host_bins_within(&s.host, system, s.range, error);
    for (int i = 0; i < system->count && status == MD_OK && !image->found; i++)
        find_nearest_image(&s, i, image);
    md_host_bins_destroy(&s.host);
    destroy_layers(&s.layers);
    free(s.spans);
    return status;
}
