#ifndef MD_IO_H5MD_RESULTS_H
#define MD_IO_H5MD_RESULTS_H

#include "io/hdf5_handle.h"

/* Writes /results/<stage>/<name>. A failure is kept in `h5`. */
md_status md_h5md_put_result(md_h5 *h5, const md_result *result, md_error *error);

#endif
