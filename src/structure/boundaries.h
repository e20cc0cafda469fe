/* Which axes of a structure are periodic, and the volume that its stress refers to. */
#ifndef MD_STRUCTURE_BOUNDARIES_H
#define MD_STRUCTURE_BOUNDARIES_H

#include "config/config.h"
#include "structure/setup.h"

/* In angstrom. The layers of a solid such as graphite lie closer than this, whatever the forces. */
#define MD_NARROWEST_VACUUM 4.5

md_status md_structure_set_boundaries(md_setup *setup, const md_config *config, md_error *error);

/* For the finished system. Finds the axes that cross a vacuum, and leaves them out of the volume.
 */
md_status md_structure_set_volume(md_setup *setup, const md_config *config,
                                  const md_options *options, md_error *error);

#endif
