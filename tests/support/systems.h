/* Seeded systems for the tests. The caller destroys them. */
#ifndef MD_TESTS_SYSTEMS_H
#define MD_TESTS_SYSTEMS_H

#include "model/system.h"

#define CARBON "lindsay-broido-2010"
#define BNC "kinaci-2012"

/* The next of a seeded series, uniform in (low, high). */
double draw(uint32_t *counter, double low, double high);

/* A sheet of nx by ny cells with a 1.44 angstrom bond, and velocities drawn at `temperature`. */
md_system make_sheet(int nx, int ny, double temperature);

/* The same, less a fraction of its atoms. */
md_system make_vacant_sheet(int nx, int ny, double temperature, double fraction);

/* The last frame of a file in data/. */
md_system read_system(const char *name);

/* Rounds the positions and the cell as the cuda backend does in mixed. A shift by whole cell
 * vectors then leaves it the same structure. */
void round_to_fixed_point(md_system *system);

#endif
