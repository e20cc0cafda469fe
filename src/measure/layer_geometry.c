#include "measure/layer_geometry.h"

#include "base/memory.h"
#include "model/elements.h"
#include "structure/bonds.h"

#include <string.h>

/* In angstrom. Every point of a honeycomb is nearer than this to one of its atoms. */
static const double FURTHEST_ASIDE = 1.7;

/* In angstrom. A sheet whose height differs by less than this lies beside another, not over it. */
static const double SAME_HEIGHT = 1.5;

/* The sine of the steepest angle at which a periodic vector still runs along the sheets. */
static const double IN_PLANE = 0.1;

static int by_id(const void *a, const void *b) {
    int x = ((const md_sheet *)a)->id, y = ((const md_sheet *)b)->id;
    return (x > y) - (x < y);
}

/* Sets the unit normal to the plane of an atom's neighbours if it has three, or else leaves it 0.
 */
static void find_normal(const md_bonds *bonds, int i, double normal[3]) {
    double bond[3][3];
    int count = 0;
    for (md_search near = md_search_begin(&bonds->host.bins, i); md_bonds_next(bonds, &near);
         count++)
        memcpy(bond[count % 3], near.d, sizeof near.d);
    if (count == 3)
        md_bonds_normal(bond, normal);
}

/* The atoms of a layer mostly stand together, so few ids are listed twice before the sort. */
static md_status list_sheets(md_sheets *sheets, const md_system *system, double (*normals)[3],
                             md_error *error) {
    size_t listed = 0, capacity = 0;
    for (int i = 0; i < system->count; i++)
        if (md_norm(normals[i]) > 0 &&
            (listed == 0 || sheets->sheet[listed - 1].id != system->layer[i])) {
            MD_TRY(MD_RESERVE(sheets->sheet, capacity, listed + 1, error));
            sheets->sheet[listed++] = (md_sheet){.id = system->layer[i]};
        }
    if (listed == 0)
        return MD_OK;
    qsort(sheets->sheet, listed, sizeof(md_sheet), by_id);
    for (size_t k = 0; k < listed; k++)
        if (k == 0 || sheets->sheet[k].id != sheets->sheet[sheets->count - 1].id)
            sheets->sheet[sheets->count++] = sheets->sheet[k];
    MD_TRY(MD_ALLOCATE(sheets->sheet_of, system->count, error));
    for (int i = 0; i < system->count; i++) {
        md_sheet *sheet = bsearch(&(md_sheet){.id = system->layer[i]}, sheets->sheet,
                                  (size_t)sheets->count, sizeof(md_sheet), by_id);
        sheets->sheet_of[i] = sheet ? (int)(sheet - sheets->sheet) : -1;
        if (sheet && sheet->atoms++ == 0)
            sheet->first_atom = i;
    }
    return MD_OK;
}

bool md_sheets_repeat_along(const md_sheets *sheets, const md_cell *cell, int axis) {
    const double *vector = cell->vector[axis];
    return cell->periodic[axis] &&
           fabs(md_dot(vector, sheets->normal)) > IN_PLANE * md_norm(vector);
}

static void normalize(double v[3]) {
    double length = md_norm(v);
    for (int c = 0; c < 3; c++)
        v[c] /= length;
}

/* The atoms' mean normal, but exactly at right angles to the periodic vectors that run along the
 * sheets: across a wide cell, the least tilt would pass for a corrugation. */
static void find_mean_normal(md_sheets *sheets, const md_system *system, double (*normals)[3]) {
    double *mean = sheets->normal;
    for (int i = 0; i < system->count; i++) {
        double sign = copysign(1, md_dot(mean, normals[i]));
        for (int c = 0; c < 3; c++)
            mean[c] += sign * normals[i][c];
    }
    normalize(mean);
    md_cell along = system->cell;
    for (int k = 0; k < 3; k++)
        along.periodic[k] &= !md_sheets_repeat_along(sheets, &system->cell, k);
    md_axes axes = md_cell_axes(&along);
    for (int k = 0; k < 3; k++) {
        double fraction = along.periodic[k] ? md_dot(axes.dual[k], mean) : 0;
        for (int c = 0; c < 3; c++)
            mean[c] -= fraction * along.vector[k][c];
    }
    normalize(mean);
}

static md_status find_flatness(md_sheets *sheets, const md_system *system, double (*normals)[3],
                               md_error *error) {
    double *weight = NULL;
    MD_TRY(MD_ALLOCATE(weight, sheets->count, error));
    for (int i = 0; i < system->count; i++)
        if (sheets->sheet_of[i] >= 0) {
            sheets->sheet[sheets->sheet_of[i]].flatness +=
                pow(md_dot(normals[i], sheets->normal), 2);
            weight[sheets->sheet_of[i]] += md_dot(normals[i], normals[i]);
        }
    for (int s = 0; s < sheets->count; s++)
        sheets->sheet[s].flatness /= weight[s];
    free(weight);
    return MD_OK;
}

md_status md_sheets_find(md_sheets *sheets, const md_system *system, const md_bonded *bonded,
                         md_error *error) {
    *sheets = (md_sheets){0};
    double(*normals)[3] = NULL;
    MD_TRY(MD_ALLOCATE(normals, system->count, error));
    md_bonds bonds;
    md_status status = md_bonds_create(&bonds, system, bonded, 0, error);
    for (int i = 0; i < system->count && status == MD_OK; i++)
        find_normal(&bonds, i, normals[i]);
    md_bonds_destroy(&bonds);
    if (status == MD_OK)
        status = list_sheets(sheets, system, normals, error);
    if (status == MD_OK && sheets->count > 0) {
        find_mean_normal(sheets, system, normals);
        status = find_flatness(sheets, system, normals, error);
    }
    free(normals);
    return status;
}

void md_sheets_offset(const md_sheets *sheets, const md_system *system, const md_axes *axes,
                      int atom, double offset[3]) {
    md_cell across = system->cell;
    for (int c = 0; c < 3; c++) {
        offset[c] = system->position[c][atom] -
                    system->position[c][sheets->sheet[sheets->sheet_of[atom]].first_atom];
        across.periodic[c] = md_sheets_repeat_along(sheets, &system->cell, c);
    }
    md_cell_nearest_image(&across, axes, offset);
}

/* A hydrogen at an edge tilts far out of its sheet. */
static bool shapes_a_sheet(const md_sheets *sheets, const md_system *system, int i) {
    return sheets->sheet_of[i] >= 0 && !md_system_is(system, i, MD_HYDROGEN);
}

/* The atoms by which two sheets face each other. Index 0 is the lower sheet. */
typedef struct {
    int sheet[2];
    double atoms[2], height_sum[2];
    double rise; /* from the first atom of the lower sheet to that of the upper one */
} contact;

typedef struct {
    md_sheets *sheets;
    const md_system *system;
    md_axes axes;
    md_host_bins host;
    contact *contacts; /* two sheets may have several, until they are sorted and merged */
    size_t count, capacity;
} survey;

static double height_of(const survey *s, int atom) {
    double offset[3];
    md_sheets_offset(s->sheets, s->system, &s->axes, atom, offset);
    return md_dot(offset, s->sheets->normal);
}

static int by_sheets(const void *a, const void *b) {
    const int *x = ((const contact *)a)->sheet, *y = ((const contact *)b)->sheet;
    return x[0] != y[0] ? x[0] - y[0] : x[1] - y[1];
}

static void merge(contact *into, const contact *other) {
    for (int k = 0; k < 2; k++) {
        into->atoms[k] += other->atoms[k];
        into->height_sum[k] += other->height_sum[k];
    }
}

/* Atom j lies `along` the normal from atom i. An atom's contacts are mostly those of the one
 * before. */
static md_status add_contact(survey *s, int i, int j, double along, md_error *error) {
    int own = along < 0;
    contact one = {.rise = copysign(1, along) * (along + height_of(s, i) - height_of(s, j))};
    one.sheet[own] = s->sheets->sheet_of[i];
    one.sheet[!own] = s->sheets->sheet_of[j];
    one.atoms[own] = 1;
    one.height_sum[own] = height_of(s, i);
    for (size_t back = 1; back <= 2 && back <= s->count; back++)
        if (by_sheets(&s->contacts[s->count - back], &one) == 0) {
            merge(&s->contacts[s->count - back], &one);
            return MD_OK;
        }
    MD_TRY(MD_RESERVE(s->contacts, s->capacity, s->count + 1, error));
    s->contacts[s->count++] = one;
    return MD_OK;
}

/* Looks straight down and straight up from an atom, for the nearest other sheet. */
static md_status find_contacts(survey *s, int i, md_error *error) {
    const md_sheets *sheets = s->sheets;
    int faced[2] = {-1, -1};
    double distance[2] = {MD_WIDEST_SPACING, MD_WIDEST_SPACING};
    for (md_search near = md_search_begin(&s->host.bins, i);
         md_search_next(&s->host.bins, &near);) {
        double along = md_dot(near.d, sheets->normal);
        if (md_dot(near.d, near.d) - along * along < FURTHEST_ASIDE * FURTHEST_ASIDE &&
            fabs(along) > SAME_HEIGHT && fabs(along) <= distance[along > 0] &&
            shapes_a_sheet(sheets, s->system, near.atom) &&
            sheets->sheet_of[near.atom] != sheets->sheet_of[i]) {
            faced[along > 0] = near.atom;
            distance[along > 0] = fabs(along);
        }
    }
    for (int up = 0; up < 2; up++)
        if (faced[up] >= 0)
            MD_TRY(add_contact(s, i, faced[up], up ? distance[up] : -distance[up], error));
    return MD_OK;
}

/* Two sheets are as far apart as the mean heights of the atoms by which they face each other. */
static void add_spacings(survey *s) {
    if (s->count > 0)
        qsort(s->contacts, s->count, sizeof(contact), by_sheets);
    for (size_t next = 0; next < s->count;) {
        contact *c = &s->contacts[next++];
        while (next < s->count && by_sheets(c, &s->contacts[next]) == 0)
            merge(c, &s->contacts[next++]);
        for (int k = 0; k < 2 && c->atoms[0] > 0 && c->atoms[1] > 0; k++) {
            md_sheet *sheet = &s->sheets->sheet[c->sheet[k]];
            sheet->facing += c->atoms[k];
            sheet->spacing_sum += c->atoms[k] * (c->rise + c->height_sum[1] / c->atoms[1] -
                                                 c->height_sum[0] / c->atoms[0]);
        }
    }
}

md_status md_sheets_measure(md_sheets *sheets, const md_system *system, md_error *error) {
    survey s = {.sheets = sheets, .system = system, .axes = md_cell_axes(&system->cell)};
    for (int k = 0; k < sheets->count; k++) {
        sheets->sheet[k].low = INFINITY;
        sheets->sheet[k].high = -INFINITY;
    }
    md_status status =
        md_host_bins_within(&s.host, system, hypot(MD_WIDEST_SPACING, FURTHEST_ASIDE), error);
    for (int i = 0; i < system->count && status == MD_OK; i++) {
        if (!shapes_a_sheet(sheets, system, i))
            continue;
        md_sheet *sheet = &sheets->sheet[sheets->sheet_of[i]];
        sheet->low = fmin(sheet->low, height_of(&s, i));
        sheet->high = fmax(sheet->high, height_of(&s, i));
        status = find_contacts(&s, i, error);
    }
    if (status == MD_OK)
        add_spacings(&s);
    md_host_bins_destroy(&s.host);
    free(s.contacts);
    return status;
}

void md_sheets_destroy(md_sheets *sheets) {
    free(sheets->sheet);
    free(sheets->sheet_of);
    *sheets = (md_sheets){0};
}
