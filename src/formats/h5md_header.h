/* The parts of an H5MD file that are written once. */
#ifndef MD_FORMATS_H5MD_HEADER_H
#define MD_FORMATS_H5MD_HEADER_H

#include "formats/hdf5_handle.h"
#include "model/settings.h"
#include "model/system.h"

#define MD_H5MD_ATOMS "/particles/trajectory"

/* The attribute `closed_at_step` of /parameters has this value while the file is being written, and
 * after a kill or a failure. */
enum { MD_H5MD_OPEN = -1 };

typedef struct {
    int64_t frames, samples;
} md_h5md_rows;

typedef struct {
    const md_settings *settings; /* resolved */
    const md_system *system;
    const char *potential_text;
    const char *device;
    double dof;
    bool has_stress;
    int64_t total_steps;
} md_h5md_header;

/* Also makes the groups that series and results go into, so that the root never changes again. */
md_status md_h5md_write_header(md_h5 *h5, const md_h5md_header *header, md_error *error);

/* An older output has no layer ids. */
bool md_h5md_has_layers(const char *path);

int64_t md_h5md_closed_at(md_h5 *h5);

/* Sets `closed_at_step`. The rest of the file reaches the disk before that mark does. */
void md_h5md_mark_closed(md_h5 *h5, int64_t step);

#endif
