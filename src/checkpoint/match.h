/* Whether an output holds what was written before a checkpoint. */
#ifndef MD_CHECKPOINT_MATCH_H
#define MD_CHECKPOINT_MATCH_H

#include "checkpoint/checkpoint.h"

#define MD_FOREIGN_OUTPUT "it is not this checkpoint's output, but another run's: "

/* Each check keeps a mismatch as the failure of `output`. This one counts the rows, and returns
 * whether the output also still has those that were written only because the run ended. */
bool md_match_rows(md_h5 *output, const md_checkpoint *checkpoint);

/* Compares the history, and what else the two files both tell of the atoms. */
md_status md_match_atoms(md_h5 *output, const md_checkpoint *checkpoint, const md_setup *setup,
                         md_error *error);

#endif
