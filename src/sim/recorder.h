/* Writes frames and thermo rows on a thread of its own, while the simulation goes on. */
#ifndef MD_SIM_RECORDER_H
#define MD_SIM_RECORDER_H

#include "backend/backend.h"
#include "io/h5md_writer.h"

typedef struct md_recorder md_recorder;

/* Creates the file, after moving an old one to *backup, which the caller frees. The backend must
 * outlive the recorder. Close the recorder after a failure too. */
md_status md_recorder_create(const md_h5md_header *header, md_backend *backend, bool overwrite,
                             char **backup, md_recorder **recorder, md_error *error);

/* Either may report the failure of an earlier write. */
md_status md_recorder_add_thermo(md_recorder *recorder, const md_thermo *row, md_error *error);
md_status md_recorder_add_frame(md_recorder *recorder, double time, md_error *error);

/* Writes it at once. */
md_status md_recorder_add_result(md_recorder *recorder, const md_result *result, md_error *error);

/* The largest coordinate in the frames written so far. */
double md_recorder_reach(md_recorder *recorder);

/* Writes what is left, sets the final reach, and frees the recorder, which may be NULL. */
md_status md_recorder_close(md_recorder *recorder, double *reach, md_error *error);

#endif
