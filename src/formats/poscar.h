/* VASP's POSCAR and CONTCAR files. */
#ifndef MD_FORMATS_POSCAR_H
#define MD_FORMATS_POSCAR_H

#include "formats/reading.h"

/* All axes are periodic. The species count as atom types, in the order of the file. */
md_status md_poscar_read(md_reading *reading, md_error *error);

#endif
