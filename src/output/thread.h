/* Writes frames and thermo rows on a thread of its own, while the simulation goes on. */
#ifndef MD_OUTPUT_THREAD_H
#define MD_OUTPUT_THREAD_H

#include "backend/backend.h"
#include "formats/h5md_writer.h"

typedef struct md_recorder md_recorder;

/* Takes the writer, after a failure too. The backend must outlive the recorder. Close the recorder
 * after a failure too. */
md_status md_recorder_create(md_h5md_writer *writer, const md_output_settings *output,
                             md_backend *backend, md_recorder **recorder, md_error *error);

/* Either may report the failure of an earlier write. */
md_status md_recorder_add_thermo(md_recorder *recorder, const md_thermo *row, md_error *error);
md_status md_recorder_add_frame(md_recorder *recorder, double time, md_error *error);

/* Writes it at once. */
md_status md_recorder_add_result(md_recorder *recorder, const md_result *result, md_error *error);

/* Returns once all that was added is on the disk. */
md_status md_recorder_sync(md_recorder *recorder, md_error *error);

/* The largest coordinate in the frames written so far. */
double md_recorder_reach(md_recorder *recorder);

/* Writes what is left, marks the file as md_h5md_writer_close does, sets the final reach, and frees
 * the recorder, which may be NULL. */
md_status md_recorder_close(md_recorder *recorder, int64_t step, double *reach, md_error *error);

#endif
