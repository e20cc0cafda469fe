/* Results in an H5MD file, as <root>/<stage>/<name>. */
#ifndef MD_FORMATS_H5MD_RESULTS_H
#define MD_FORMATS_H5MD_RESULTS_H

#include "formats/hdf5_handle.h"
#include "model/results.h"

/* `root` is a group that exists. A result with no stage goes straight into it. A failure of HDF5 is
 * kept in `h5`. */
md_status md_h5md_put_result(md_h5 *h5, const char *root, const md_result *result, md_error *error);

/* Adds those under `root` that are numbers, in alphabetical order. */
md_status md_h5md_read_results(const char *path, const char *root, md_results *results,
                               md_error *error);

/* For the first file of several runs, once it is closed. `pooled` replaces /results, and `sweep`
 * fills /sweep; either may be NULL. A file that has them already is not touched. */
md_status md_h5md_store_pooled(const char *path, const md_results *pooled, const md_results *sweep,
                               md_error *error);

#endif
