#include "formats/hdf5_series.h"

#include "base/memory.h"

#include <math.h>

enum {
    SMALL_CHUNK = 1 << 13,               /* bytes: short rows share a chunk up to this at least, */
    LARGE_CHUNK = 1 << 26,               /* and long ones are cut to this */
    MOST_CHUNK_ROWS = 4096,              /* so that an open-ended run starts with a small file */
    NODE_BYTES = 64 * MD_H5_WIDEST_NODE, /* of a chunk index, at most */
    COPY_BYTES = 1 << 22,
};

static md_h5_series describe(md_h5 *h5, hid_t dataset) {
    int mark = h5->open_count;
    md_h5_shape shape = md_h5_shape_of(h5, dataset);
    hsize_t chunk[MD_H5_MAX_RANK] = {1};
    md_h5_check(h5,
                H5Pget_chunk(md_h5_keep(h5, H5Dget_create_plist(dataset)), MD_H5_MAX_RANK, chunk));
    md_h5_series series = {dataset, shape.size[0],
                           H5Tget_size(md_h5_keep(h5, H5Dget_type(dataset))), chunk[0]};
    for (int k = 1; k < shape.rank; k++)
        series.row_bytes *= shape.size[k];
    md_h5_release(h5, mark);
    return series;
}

/* Chunks are large enough that, within their limits, one node indexes all the planned rows. */
static hsize_t rows_per_chunk(double row_bytes, double planned_rows) {
    double rows = fmax(planned_rows / MD_H5_WIDEST_NODE + 1, SMALL_CHUNK / row_bytes);
    return (hsize_t)fmax(fmin(rows, fmin(MOST_CHUNK_ROWS, LARGE_CHUNK / row_bytes)), 1);
}

md_h5_series md_h5_series_create(md_h5 *h5, const char *path, hid_t type, md_h5_shape row,
                                 const char *unit, double planned_rows) {
    hsize_t size[MD_H5_MAX_RANK] = {0}, most[MD_H5_MAX_RANK] = {H5S_UNLIMITED};
    hsize_t chunk[MD_H5_MAX_RANK] = {0}, bytes = H5Tget_size(type);
    for (int k = 0; k < row.rank; k++) {
        size[k + 1] = most[k + 1] = chunk[k + 1] = row.size[k];
        bytes *= row.size[k];
    }
    chunk[0] = rows_per_chunk((double)bytes, planned_rows);
    hsize_t pieces = bytes / LARGE_CHUNK + 1;
    chunk[1] = (chunk[1] + pieces - 1) / pieces;

    int mark = h5->open_count;
    hid_t layout = md_h5_keep(h5, H5Pcreate(H5P_DATASET_CREATE));
    md_h5_check(h5, H5Pset_chunk(layout, row.rank + 1, chunk));
    hid_t space = md_h5_keep(h5, H5Screate_simple(row.rank + 1, size, most));
    hid_t dataset = md_h5_dataset(h5, h5->file, path, type, space, layout, unit);
    md_h5_release(h5, mark);
    return describe(h5, md_h5_keep(h5, dataset));
}

md_h5_series md_h5_series_open(md_h5 *h5, const char *path) {
    return describe(h5, md_h5_keep(h5, H5Dopen2(h5->file, path, H5P_DEFAULT)));
}

static hsize_t chunks_for(const md_h5_series *series, hsize_t rows) {
    return (rows + series->chunk_rows - 1) / series->chunk_rows;
}

void md_h5_append(md_h5 *h5, md_h5_series *series, hid_t memory_type, hsize_t rows,
                  const void *values) {
    if (h5->failed || rows == 0)
        return;
    hsize_t first = series->rows,
            chunks = chunks_for(series, first + rows) - chunks_for(series, first);
    hsize_t nodes = chunks == 0 ? 0 : first == 0 ? 1 : 2 + chunks / 16;
    md_h5_reserve(h5, chunks * series->chunk_rows * series->row_bytes + nodes * NODE_BYTES);
    if (h5->failed)
        return;
    int mark = h5->open_count;
    md_h5_shape shape = md_h5_shape_of(h5, series->dataset);
    shape.size[0] = series->rows += rows;
    md_h5_check(h5, H5Dset_extent(series->dataset, shape.size));
    hid_t memory = H5I_INVALID_HID;
    hid_t space = md_h5_select_rows(h5, series->dataset, first, rows, &memory);
    md_h5_check(h5, H5Dwrite(series->dataset, memory_type, memory, space, H5P_DEFAULT, values));
    md_h5_release(h5, mark);
}

/* HDF5 reads a chunk that its index has lost as zeros. */
static hid_t open_original(const md_h5_series *series, md_h5 *old, hsize_t rows) {
    char path[128] = "";
    H5Iget_name(series->dataset, path, sizeof path);
    md_h5_series found = md_h5_series_open(old, path);
    if (found.rows < rows || H5Dget_storage_size(found.dataset) < rows * found.row_bytes)
        md_h5_fail(old, "it lacks some of what was written before the checkpoint");
    if (found.row_bytes != series->row_bytes)
        md_h5_fail(old, "it is another run's");
    return found.dataset;
}

md_status md_h5_series_copy(md_h5 *h5, md_h5_series *series, md_h5 *old, hsize_t rows,
                            md_error *error) {
    if (rows == 0 || h5->failed)
        return MD_OK;
    hsize_t at_once = COPY_BYTES / series->row_bytes + 1;
    char *buffer = NULL;
    MD_TRY(MD_ALLOCATE(buffer, at_once * series->row_bytes, error));
    int mark = old->open_count;
    hid_t original = open_original(series, old, rows);
    hid_t type = md_h5_keep(old, H5Dget_type(series->dataset));
    while (series->rows < rows && !old->failed && !h5->failed) {
        hsize_t count = rows - series->rows < at_once ? rows - series->rows : at_once;
        md_h5_read_rows(old, original, type, series->rows, count, buffer);
        md_h5_append(h5, series, type, count, buffer);
        md_h5_flush(h5);
    }
    md_h5_release(old, mark);
    free(buffer);
    return MD_OK;
}
