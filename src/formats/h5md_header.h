/* The parts of an H5MD file that are written once. */
#ifndef MD_FORMATS_H5MD_HEADER_H
#define MD_FORMATS_H5MD_HEADER_H

#include "base/matrix.h"
#include "formats/hdf5_handle.h"
#include "model/settings.h"
#include "model/system.h"

#define MD_H5MD_ATOMS "/particles/trajectory"

/* Has a row of a step and a checksum for the start of the run, and for each time that a script set
 * the atoms. Each checksum continues the one before, so it tells this run from any other. */
#define MD_H5MD_HISTORY "/parameters/history"

/* The attribute `closed_at_step` of /parameters has this value while the file is being written, and
 * after a kill or a failure. */
enum { MD_H5MD_OPEN = -1 };

typedef struct {
    int64_t frames, samples, history;
} md_h5md_rows;

typedef struct {
    const md_settings *settings; /* resolved */
    const md_system *system;
    const char *potential_text;
    const char *interlayer_text; /* or NULL */
    const char *device;
    double dof;
    md_matrix first_cell;
    int job;
    bool has_stress;
    int64_t total_steps;
} md_h5md_header;

/* Also makes the groups that series and results go into, so that the root never changes again. */
md_status md_h5md_write_header(md_h5 *h5, const md_h5md_header *header, md_error *error);

/* With frames off, box/edges is the cell of step 0. These do nothing if frames are on. */
void md_h5md_read_first_cell(md_h5 *h5, md_matrix *cell);
void md_h5md_write_first_cell(md_h5 *h5, const md_matrix *cell);

/* The job that wrote an output. It is 0 for any other file, and unknown for an older output. */
enum { MD_H5MD_UNKNOWN_JOB = -1 };
int64_t md_h5md_job_of(const char *path);

/* Whether this is the output of the first job of replicas or a sweep. */
bool md_h5md_heads_jobs(const char *path);

int64_t md_h5md_closed_at(md_h5 *h5);

/* Sets `closed_at_step`. The rest of the file reaches the disk before that mark does. */
void md_h5md_mark_closed(md_h5 *h5, int64_t step);

#endif
