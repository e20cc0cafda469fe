#include "forces/tersoff/parameters.h"

#include <stdlib.h>

bool md_tersoff_raise_inner_cutoff(md_tersoff *potential, double inner) {
    int count = potential->elements.count;
    bool any = false;
    for (int k = 0; k < count * count * count; k++) {
        md_tersoff_entry *entry = &potential->entries[k];
        double outer = entry->R + entry->D;
        if (inner < entry->R - entry->D - 1e-9 || inner > outer - 1e-9)
            continue;
        entry->D = (outer - inner) / 2;
        entry->R = outer - entry->D;
        any = true;
    }
    return any;
}

void md_tersoff_destroy(md_tersoff *potential) {
    free(potential->entries);
    free(potential->text);
    *potential = (md_tersoff){0};
}
