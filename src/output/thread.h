/* Writes frames and thermo rows on a thread of its own, while the simulation goes on. */
#ifndef MD_OUTPUT_THREAD_H
#define MD_OUTPUT_THREAD_H

#include "backend/backend.h"
#include "formats/h5md_writer.h"

typedef struct md_output_thread md_output_thread;

/* Takes the writer, after a failure too. The backend must outlive the recorder. Close the recorder
 * after a failure too. */
md_status md_output_thread_create(md_h5md_writer *writer, const md_output_settings *output,
                                  md_backend *backend, md_output_thread **output_thread,
                                  md_error *error);

/* Either may report the failure of an earlier write. */
md_status md_output_thread_add_thermo(md_output_thread *output_thread, const md_thermo *row,
                                      md_error *error);
md_status md_output_thread_add_frame(md_output_thread *output_thread, double time, md_error *error);

/* Writes it at once. */
md_status md_output_thread_add_result(md_output_thread *output_thread, const md_result *result,
                                      md_error *error);

/* Returns once all that was added is on the disk. */
md_status md_output_thread_sync(md_output_thread *output_thread, md_error *error);

/* The largest coordinate in the frames written so far. */
double md_output_thread_reach(md_output_thread *output_thread);

/* Writes what is left, marks the file as md_h5md_writer_close does, sets the final reach, and frees
 * the recorder, which may be NULL. */
md_status md_output_thread_close(md_output_thread *output_thread, int64_t step, double *reach,
                                 md_error *error);

#endif
