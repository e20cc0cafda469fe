/* Tersoff parameters in the LAMMPS format: from a file, or built in. */
#ifndef MD_IO_TERSOFF_FILE_H
#define MD_IO_TERSOFF_FILE_H

#include "model/tersoff.h"

typedef struct {
    const char *name, *text;
} md_builtin_potential;

/* The files of data/potentials/, which the build embeds. A NULL name ends the list. */
extern const md_builtin_potential md_builtin_potentials[];

/* The text of a built-in set, or NULL. */
const char *md_builtin_potential_text(const char *name);

/* Takes the entries for these elements from a built-in name or a path. Destroy the potential after
 * a failure too. */
md_status md_tersoff_load(md_tersoff *potential, const char *source, const md_elements *elements,
                          md_error *error);

#endif
