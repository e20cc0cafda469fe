/* The contents of a checkpoint file in each format. */
#ifndef MD_CHECKPOINT_FORMATS_H
#define MD_CHECKPOINT_FORMATS_H

#include "checkpoint/checkpoint.h"
#include "checkpoint/transfer.h"

/* Reads a verified file of this many bytes into a checkpoint that holds its defaults. The caller
 * checks the ranges. */
md_status md_format1_read(const char *path, uint64_t bytes, md_checkpoint *checkpoint,
                          md_error *error);

/* Makes one pass over all fields of the checkpoint. */
void md_format2_transfer(md_transfer *transfer, md_checkpoint *c);

#endif
