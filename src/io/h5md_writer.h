/* Writes the H5MD layout of docs/output.md. One thread at a time may use a writer. */
#ifndef MD_IO_H5MD_WRITER_H
#define MD_IO_H5MD_WRITER_H

#include "model/settings.h"
#include "model/system.h"
#include "model/thermo.h"

typedef struct {
    const md_settings *settings; /* resolved */
    const md_system *system;
    const char *potential_text;
    const char *device;
    double freedoms;
    bool has_stress;
} md_h5md_header;

typedef struct md_h5md_writer md_h5md_writer;

/* The file must not exist. Close the writer after a failure too. */
md_status md_h5md_writer_create(const md_h5md_header *header, md_h5md_writer **writer,
                                md_error *error);

/* Leaves the frame's forces in the file's unit. */
md_status md_h5md_write_frame(md_h5md_writer *writer, int64_t step, double time, md_frame *frame,
                              md_error *error);

md_status md_h5md_write_thermo(md_h5md_writer *writer, const md_thermo *rows, int count,
                               md_error *error);

md_status md_h5md_write_result(md_h5md_writer *writer, const md_result *result, md_error *error);

md_status md_h5md_flush(md_h5md_writer *writer, md_error *error);

/* Frees the writer, which may be NULL. */
md_status md_h5md_writer_close(md_h5md_writer *writer, md_error *error);

#endif
