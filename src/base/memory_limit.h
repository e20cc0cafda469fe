/* Linux grants memory that it does not have, and later kills the process with no message. So what a
 * run will need is checked beforehand. */
#ifndef MD_BASE_MEMORY_LIMIT_H
#define MD_BASE_MEMORY_LIMIT_H

#include "base/error.h"

/* Refuses more than the machine, `ulimit -v` or the control group of a batch job allows. */
md_status md_memory_check(int64_t atoms, double bytes, md_error *error);

#endif
