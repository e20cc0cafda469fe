/* A Tersoff file may hold several sets for one element, under labels such as Si(B) and Si(C). This
 * finds the name that each element of the structure goes by. */
#ifndef MD_FORCES_TERSOFF_LABELS_H
#define MD_FORCES_TERSOFF_LABELS_H

#include "model/system.h"

/* Set `elements` and `chosen`, and leave the rest at zero. It borrows every name. */
typedef struct {
    const md_elements *elements;
    const char *chosen; /* the user's labels, with spaces between them; may be NULL */
    struct {
        const char *name;
        int rank; /* a chosen name wins over the plain symbol, and that over any other label */
        bool ambiguous;
        char all[256]; /* its names, each in quotes, for a message */
    } of[MD_MAX_ELEMENTS];
    char others[256]; /* likewise, the names that are of no element */
} md_tersoff_labels;

/* Call this for each name in the file. */
void md_tersoff_labels_note(md_tersoff_labels *labels, const char *name);

/* Then this refuses a choice that is missing, or that the file does not offer. */
md_status md_tersoff_labels_check(const md_tersoff_labels *labels, md_error *error);

/* Returns the species that goes by this name, or -1. */
int md_tersoff_labels_species(const md_tersoff_labels *labels, const char *name);

#endif
