#include "structure/edit.h"

#include "base/memory.h"
#include "neighbors/list.h"

static void copy_atom(md_system *to, int there, const md_system *from, int here) {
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
        copy_atom(system, i, &old, i);
    md_system_destroy(&old);
    return status;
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
        copy_atom(system, i, &one, i % one.count);
        for (int c = 0; c < 3; c++)
            system->position[c][i] += shift[c];
    }
    md_system_destroy(&one);
    return status;
}

md_status md_edit_remove(md_system *system, const bool *gone, md_error *error) {
    int kept = 0;
    for (int i = 0; i < system->count; i++)
        if (!gone[i])
            copy_atom(system, kept++, system, i);
    system->count = kept;
    return kept > 0 ? MD_OK : MD_REFUSE(error, "no atom is left");
}

typedef bool removal_test(const md_list *list, const bool *gone, int i);

static bool is_crowded(const md_list *list, const bool *gone, int i) {
    for (size_t entry = list->first[i]; entry < list->first[i + 1]; entry++)
        if (list->neighbors[entry].atom < i && !gone[list->neighbors[entry].atom])
            return true;
    return false;
}

static bool dangles(const md_list *list, const bool *gone, int i) {
    int bonds = 0;
    for (size_t entry = list->first[i]; entry < list->first[i + 1]; entry++)
        bonds += !gone[list->neighbors[entry].atom];
    return bonds < 2;
}

/* Sweeps through the atoms until a sweep removes none. */
static md_status remove_where(md_system *system, double distance, removal_test *must_go,
                              md_error *error) {
    bool *gone = NULL;
    md_list list;
    MD_TRY(MD_ALLOCATE(gone, system->count, error));
    md_status status = md_list_within(&list, system, distance, error);
    for (bool changed = status == MD_OK; changed;) {
        changed = false;
        for (int i = 0; i < system->count; i++)
            if (!gone[i] && must_go(&list, gone, i))
                changed = gone[i] = true;
    }
    if (status == MD_OK)
        status = md_edit_remove(system, gone, error);
    md_list_destroy(&list);
    free(gone);
    return status;
}

md_status md_edit_thin_out(md_system *system, double distance, md_error *error) {
    return remove_where(system, distance, is_crowded, error);
}

md_status md_edit_prune(md_system *system, double distance, md_error *error) {
    return remove_where(system, distance, dangles, error);
}
