/* Tersoff parameters in the LAMMPS format: from a file, or built in. */
#ifndef MD_FORCES_TERSOFF_FILE_H
#define MD_FORCES_TERSOFF_FILE_H

#include "base/named_text.h"
#include "forces/tersoff/parameters.h"

/* The files of data/potentials/. */
extern const md_named_text md_tersoff_builtin[];

/* Takes the entries for these elements from a built-in name or a path. `labels` is NULL, or chooses
 * among labelled sets, as in "Si(B) C(1)". The file may lack the species whose bits are in
 * `optional`. Destroy the potential after a failure too. */
md_status md_tersoff_load_labelled(md_tersoff *potential, const char *source, const char *labels,
                                   const md_elements *elements, unsigned optional, md_error *error);

static inline md_status md_tersoff_load(md_tersoff *potential, const char *source,
                                        const md_elements *elements, unsigned optional,
                                        md_error *error) {
    return md_tersoff_load_labelled(potential, source, NULL, elements, optional, error);
}

#endif
