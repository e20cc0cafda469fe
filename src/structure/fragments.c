#include "structure/fragments.h"

#include "base/memory.h"
#include "structure/bonds.h"

/* The first atom of an atom's fragment. No parent comes after its child. */
static int find_root(int *parent, int atom) {
    while (parent[atom] != atom)
        atom = parent[atom] = parent[parent[atom]];
    return atom;
}

static void join(int *parent, int atom, int other) {
    int a = find_root(parent, atom), b = find_root(parent, other);
    parent[a > b ? a : b] = a > b ? b : a;
}

/* The numbers serve as the union-find's parents at first. */
md_status md_fragments_find(const md_system *system, const md_bonded *bonded, int *fragment,
                            md_error *error) {
    int count = 0;
    md_bonds bonds;
    md_status status = md_bonds_create(&bonds, system, bonded, 0, error);
    for (int i = 0; i < system->count && status == MD_OK; i++) {
        fragment[i] = i;
        for (md_search bond = md_search_begin(&bonds.host.bins, i); md_bonds_next(&bonds, &bond);)
            if (bond.atom < i)
                join(fragment, i, bond.atom);
    }
    for (int i = 0; i < system->count && status == MD_OK; i++)
        fragment[i] = fragment[i] == i ? count++ : fragment[fragment[i]];
    md_bonds_destroy(&bonds);
    return status;
}

md_status md_fragments_keep_largest(const md_system *system, const md_bonded *bonded, bool *marked,
                                    int *unmarked, md_error *error) {
    int *fragment = NULL, largest = 0;
    MD_TRY(MD_ALLOCATE(fragment, 2 * (size_t)system->count, error));
    int *size = fragment + system->count;
    md_status status = md_fragments_find(system, bonded, fragment, error);
    for (int i = 0; i < system->count; i++)
        size[fragment[i]] += marked[i];
    for (int f = 0; f < system->count; f++)
        largest = size[f] > size[largest] ? f : largest;
    *unmarked = 0;
    for (int i = 0; i < system->count; i++) {
        *unmarked += marked[i] && fragment[i] != largest;
        marked[i] &= fragment[i] == largest;
    }
    free(fragment);
    return status;
}
