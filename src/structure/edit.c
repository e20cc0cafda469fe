#include "structure/edit.h"

#include "base/memory.h"
#include "model/elements.h"
#include "neighbors/list.h"

static const double LONGEST_HYDROGEN_BOND = 1.7; /* angstrom */

void md_edit_copy_atom(md_system *to, int there, const md_system *from, int here) {
    for (int c = 0; c < 3; c++) {
        to->position[c][there] = from->position[c][here];
        to->velocity[c][there] = from->velocity[c][here];
    }
    to->mass[there] = from->mass[here];
    to->species[there] = from->species[here];
    to->groups[there] = from->groups[here];
    to->layer[there] = from->layer[here];
}

/* Gives a system new arrays for `count` atoms. The caller destroys *old, after a failure too. */
static md_status reallocate(md_system *system, int64_t count, md_system *old, md_error *error) {
    *old = *system;
    md_status status = md_system_create(system, count, error);
    system->cell = old->cell;
    system->elements = old->elements;
    system->layers_given = old->layers_given;
    return status;
}

md_status md_edit_append(md_system *system, int64_t count, md_error *error) {
    md_system old;
    md_status status = reallocate(system, system->count + count, &old, error);
    for (int i = 0; i < old.count && status == MD_OK; i++)
        md_edit_copy_atom(system, i, &old, i);
    md_system_destroy(&old);
    return status;
}

md_status md_edit_join(md_system *system, const md_system *other, md_error *error) {
    int first = system->count;
    MD_TRY(md_edit_append(system, other->count, error));
    for (int i = 0; i < other->count; i++) {
        md_edit_copy_atom(system, first + i, other, i);
        MD_TRY(md_system_set_element(system, first + i, other->elements.number[other->species[i]],
                                     error));
        system->mass[first + i] = other->mass[i];
    }
    return MD_OK;
}

/* A right angle is exact, so that a turned cell vector lies along its new axis. */
md_matrix md_edit_rotation(int axis, double degrees) {
    double cosine = cos(degrees * M_PI / 180), sine = sin(degrees * M_PI / 180);
    bool square = fmod(degrees, 90) == 0;
    int u = (axis + 1) % 3, v = (axis + 2) % 3;
    md_matrix rotation = md_matrix_diagonal(1);
    rotation.at[u][u] = rotation.at[v][v] = square ? round(cosine) : cosine;
    rotation.at[v][u] = square ? round(sine) : sine;
    rotation.at[u][v] = -rotation.at[v][u];
    return rotation;
}

void md_edit_turn(md_system *system, const md_matrix *rotation) {
    md_system_deform(system, rotation);
    for (int i = 0; i < system->count; i++) {
        double velocity[3];
        md_gather(system->velocity, i, velocity);
        md_matrix_apply(rotation, velocity);
        md_scatter(system->velocity, i, velocity);
    }
}

md_status md_edit_repeat(md_system *system, const int64_t copies[3], md_error *error) {
    md_system one;
    double count = (double)system->count * (double)(copies[0] * copies[1] * copies[2]);
    md_status status = reallocate(system, (int64_t)fmin(count, 0x1p62), &one, error);
    for (int k = 0; k < 3; k++)
        for (int c = 0; c < 3; c++)
            system->cell.vector[k][c] *= (double)copies[k];
    for (int i = 0; i < system->count && status == MD_OK; i++) {
        int image[3];
        md_edit_copy_image(copies, i / one.count, image);
        double shift[3];
        md_cell_shift(&one.cell, image, shift);
        md_edit_copy_atom(system, i, &one, i % one.count);
        for (int c = 0; c < 3; c++)
            system->position[c][i] += shift[c];
    }
    md_system_destroy(&one);
    return status;
}

/* The nearest atom of another element, or the hydrogen itself if none is in range. */
static int atom_bonded_to(const md_system *system, const md_bins *bins, int hydrogen) {
    int nearest = hydrogen;
    double distance = INFINITY;
    for (md_search search = md_search_begin(bins, hydrogen); md_search_next(bins, &search);)
        if (!md_system_is(system, search.atom, MD_HYDROGEN) && md_norm(search.d) < distance) {
            nearest = search.atom;
            distance = md_norm(search.d);
        }
    return nearest;
}

static md_status mark_freed_hydrogens(const md_system *system, bool *gone, md_error *error) {
    md_host_bins host;
    md_status status = md_host_bins_within(&host, system, LONGEST_HYDROGEN_BOND, error);
    for (int i = 0; i < system->count && status == MD_OK; i++)
        if (md_system_is(system, i, MD_HYDROGEN))
            gone[i] |= gone[atom_bonded_to(system, &host.bins, i)];
    md_host_bins_destroy(&host);
    return status;
}

md_status md_edit_remove(md_system *system, bool *gone, md_error *error) {
    if (md_elements_find(&system->elements, MD_HYDROGEN) >= 0)
        MD_TRY(mark_freed_hydrogens(system, gone, error));
    int kept = 0;
    for (int i = 0; i < system->count; i++)
        if (!gone[i])
            md_edit_copy_atom(system, kept++, system, i);
    system->count = kept;
    return kept > 0 ? MD_OK : MD_REFUSE(error, "no atom is left");
}

/* Marks atom i if it must go, and any others that must then go too. */
typedef void removal_rule(const md_system *system, const md_list *list, bool *gone, int i);

static void mark_if_crowded(const md_system *system, const md_list *list, bool *gone, int i) {
    (void)system;
    for (size_t entry = list->first[i]; entry < list->first[i + 1]; entry++)
        gone[i] |= list->neighbors[entry].atom < i && !gone[list->neighbors[entry].atom];
}

/* Only the one neighbour of a dangling atom can dangle in its turn, so this follows the chain. */
static void mark_if_dangling(const md_system *system, const md_list *list, bool *gone, int i) {
    while (!gone[i] && !md_system_is(system, i, MD_HYDROGEN)) {
        int bonds = 0, neighbor = i;
        for (size_t entry = list->first[i]; entry < list->first[i + 1]; entry++)
            if (!gone[list->neighbors[entry].atom] &&
                !md_system_is(system, list->neighbors[entry].atom, MD_HYDROGEN)) {
                neighbor = list->neighbors[entry].atom;
                bonds++;
            }
        if (bonds >= 2)
            return;
        gone[i] = true;
        i = neighbor;
    }
}

static md_status remove_where(md_system *system, double distance, removal_rule *mark,
                              md_error *error) {
    bool *gone = NULL;
    md_list list;
    MD_TRY(MD_ALLOCATE(gone, system->count, error));
    md_status status = md_list_within(&list, system, distance, error);
    for (int i = 0; i < system->count && status == MD_OK; i++)
        mark(system, &list, gone, i);
    if (status == MD_OK)
        status = md_edit_remove(system, gone, error);
    md_list_destroy(&list);
    free(gone);
    return status;
}

md_status md_edit_thin_out(md_system *system, double distance, md_error *error) {
    return remove_where(system, distance, mark_if_crowded, error);
}

md_status md_edit_prune(md_system *system, double distance, md_error *error) {
    return remove_where(system, distance, mark_if_dangling, error);
}
