#include "io/hdf5_handle.h"

#include <stdio.h>
#include <string.h>

enum {
    SMALL_CHUNK = 1 << 13, /* bytes: short rows share a chunk up to this */
    LARGE_CHUNK = 1 << 26, /* and long ones are cut to this */
};

void md_h5_silence(void) {
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

bool md_h5_is_thread_safe(void) {
    hbool_t safe = false;
    return H5is_library_threadsafe(&safe) >= 0 && safe;
}

bool md_h5_is_hdf5(const char *path) {
    md_h5_silence();
    return H5Fis_hdf5(path) > 0;
}

/* The deepest entry of HDF5's error stack quotes the operating system, if that was at fault. */
static herr_t note_cause(unsigned depth, const H5E_error2_t *entry, void *context) {
    md_h5 *h5 = context;
    if (depth == 0 && entry->desc) {
        static const char LEAD[] = "error message = '";
        const char *quoted = strstr(entry->desc, LEAD);
        const char *cause = quoted ? quoted + strlen(LEAD) : entry->desc;
        snprintf(h5->cause, sizeof h5->cause, "%.*s", (int)strcspn(cause, quoted ? "'" : "\n"),
                 cause);
    }
    return 0;
}

hid_t md_h5_check(md_h5 *h5, hid_t result) {
    if (result < 0 && !h5->failed) {
        h5->failed = true;
        H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_cause, h5);
    }
    return result;
}

hid_t md_h5_keep(md_h5 *h5, hid_t object) {
    if (md_h5_check(h5, h5->open_count < MD_H5_MAX_OPEN ? object : -1) >= 0)
        h5->open[h5->open_count++] = object;
    return object;
}

void md_h5_release(md_h5 *h5, int mark) {
    while (h5->open_count > mark)
        md_h5_check(h5, H5Idec_ref(h5->open[--h5->open_count]));
}

static hid_t begin(md_h5 *h5) {
    md_h5_silence();
    *h5 = (md_h5){.file = H5I_INVALID_HID};
    hid_t access = md_h5_keep(h5, H5Pcreate(H5P_FILE_ACCESS));
    md_h5_check(h5, H5Pset_file_locking(access, false, true));
    return access;
}

void md_h5_create(md_h5 *h5, const char *path) {
    hid_t access = begin(h5);
    h5->file = md_h5_keep(h5, H5Fcreate(path, H5F_ACC_EXCL, H5P_DEFAULT, access));
}

void md_h5_open(md_h5 *h5, const char *path, bool writable) {
    hid_t access = begin(h5);
    h5->file = md_h5_keep(h5, H5Fopen(path, writable ? H5F_ACC_RDWR : H5F_ACC_RDONLY, access));
}

void md_h5_close(md_h5 *h5) {
    md_h5_release(h5, 0);
}

hid_t md_h5_group(md_h5 *h5, hid_t parent, const char *name) {
    return md_h5_keep(h5, H5Gcreate2(parent, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
}

void md_h5_require_group(md_h5 *h5, const char *path) {
    int mark = h5->open_count;
    if (H5Lexists(h5->file, path, H5P_DEFAULT) <= 0)
        md_h5_group(h5, h5->file, path);
    md_h5_release(h5, mark);
}

static hid_t space_of(md_h5 *h5, md_h5_shape shape) {
    return md_h5_keep(h5, H5Screate_simple(shape.rank, shape.size, NULL));
}

static hid_t string_type(md_h5 *h5) {
    hid_t type = md_h5_keep(h5, H5Tcopy(H5T_C_S1));
    md_h5_check(h5, H5Tset_size(type, H5T_VARIABLE));
    md_h5_check(h5, H5Tset_cset(type, H5T_CSET_UTF8));
    return type;
}

void md_h5_attribute(md_h5 *h5, hid_t object, const char *name, hid_t type, hsize_t count,
                     const void *values) {
    int mark = h5->open_count;
    hid_t space = space_of(h5, (md_h5_shape){count > 0, {count}});
    hid_t attribute =
        md_h5_keep(h5, H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
    md_h5_check(h5, H5Awrite(attribute, type, values));
    md_h5_release(h5, mark);
}

void md_h5_strings(md_h5 *h5, hid_t object, const char *name, hsize_t count,
                   const char *const *values) {
    int mark = h5->open_count;
    md_h5_attribute(h5, object, name, string_type(h5), count, values);
    md_h5_release(h5, mark);
}

void md_h5_string(md_h5 *h5, hid_t object, const char *name, const char *value) {
    md_h5_strings(h5, object, name, 0, &value);
}

static hid_t create_dataset(md_h5 *h5, hid_t parent, const char *name, hid_t type, hid_t space,
                            hid_t layout, const char *unit) {
    hid_t dataset =
        md_h5_check(h5, H5Dcreate2(parent, name, type, space, H5P_DEFAULT, layout, H5P_DEFAULT));
    if (unit)
        md_h5_string(h5, dataset, "unit", unit);
    return dataset;
}

void md_h5_array(md_h5 *h5, hid_t parent, const char *name, hid_t type, md_h5_shape shape,
                 const void *values, const char *unit) {
    int mark = h5->open_count;
    hid_t dataset = create_dataset(h5, parent, name, type, space_of(h5, shape), H5P_DEFAULT, unit);
    md_h5_check(h5, H5Dwrite(md_h5_keep(h5, dataset), type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    md_h5_release(h5, mark);
}

void md_h5_text(md_h5 *h5, hid_t parent, const char *name, const char *text) {
    int mark = h5->open_count;
    md_h5_array(h5, parent, name, string_type(h5), (md_h5_shape){0}, &text, NULL);
    md_h5_release(h5, mark);
}

hid_t md_h5_series(md_h5 *h5, hid_t parent, const char *name, hid_t type, md_h5_shape row,
                   const char *unit) {
    hsize_t size[MD_H5_MAX_RANK] = {0}, most[MD_H5_MAX_RANK] = {H5S_UNLIMITED};
    hsize_t chunk[MD_H5_MAX_RANK] = {0}, bytes = H5Tget_size(type);
    for (int k = 0; k < row.rank; k++) {
        size[k + 1] = most[k + 1] = chunk[k + 1] = row.size[k];
        bytes *= row.size[k];
    }
    chunk[0] = bytes > 0 && bytes < SMALL_CHUNK ? SMALL_CHUNK / bytes : 1;
    hsize_t pieces = bytes / LARGE_CHUNK + 1;
    chunk[1] = (chunk[1] + pieces - 1) / pieces;

    int mark = h5->open_count;
    hid_t layout = md_h5_keep(h5, H5Pcreate(H5P_DATASET_CREATE));
    md_h5_check(h5, H5Pset_chunk(layout, row.rank + 1, chunk));
    hid_t space = md_h5_keep(h5, H5Screate_simple(row.rank + 1, size, most));
    hid_t dataset = create_dataset(h5, parent, name, type, space, layout, unit);
    md_h5_release(h5, mark);
    return md_h5_keep(h5, dataset);
}

md_h5_shape md_h5_shape_of(md_h5 *h5, hid_t dataset) {
    int mark = h5->open_count;
    md_h5_shape shape = {0};
    hid_t space = md_h5_keep(h5, H5Dget_space(dataset));
    int rank = H5Sget_simple_extent_ndims(space);
    if (rank >= 0 && rank <= MD_H5_MAX_RANK)
        shape.rank = H5Sget_simple_extent_dims(space, shape.size, NULL);
    md_h5_release(h5, mark);
    return shape;
}

/* Selects rows of a dataset, and sets *memory to a space of their shape. */
static hid_t select_rows(md_h5 *h5, hid_t dataset, hsize_t first, hsize_t rows, hid_t *memory) {
    md_h5_shape shape = md_h5_shape_of(h5, dataset);
    hsize_t start[MD_H5_MAX_RANK] = {first};
    shape.size[0] = rows;
    *memory = space_of(h5, shape);
    hid_t space = md_h5_keep(h5, H5Dget_space(dataset));
    md_h5_check(h5, H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, shape.size, NULL));
    return space;
}

void md_h5_append(md_h5 *h5, hid_t series, hid_t memory_type, hsize_t rows, const void *values) {
    if (h5->failed)
        return;
    int mark = h5->open_count;
    md_h5_shape shape = md_h5_shape_of(h5, series);
    shape.size[0] += rows;
    md_h5_check(h5, H5Dset_extent(series, shape.size));
    hid_t memory = H5I_INVALID_HID;
    hid_t space = select_rows(h5, series, shape.size[0] - rows, rows, &memory);
    md_h5_check(h5, H5Dwrite(series, memory_type, memory, space, H5P_DEFAULT, values));
    md_h5_release(h5, mark);
}

hid_t md_h5_find(md_h5 *h5, const char *path) {
    hid_t dataset = H5Dopen2(h5->file, path, H5P_DEFAULT);
    return dataset < 0 ? dataset : md_h5_keep(h5, dataset);
}

void md_h5_read_words(md_h5 *h5, const char *path, const char *attribute, int count,
                      char words[][MD_H5_WORD]) {
    int mark = h5->open_count;
    char *strings[MD_H5_MAX_RANK] = {NULL};
    hid_t object =
        md_h5_keep(h5, H5Aopen_by_name(h5->file, path, attribute, H5P_DEFAULT, H5P_DEFAULT));
    bool fits = H5Sget_simple_extent_npoints(md_h5_keep(h5, H5Aget_space(object))) == count;
    md_h5_check(h5, fits ? H5Aread(object, string_type(h5), strings) : -1);
    for (int k = 0; k < count; k++) {
        snprintf(words[k], MD_H5_WORD, "%s", strings[k] ? strings[k] : "");
        H5free_memory(strings[k]);
    }
    md_h5_release(h5, mark);
}

void md_h5_read_rows(md_h5 *h5, hid_t dataset, hid_t memory_type, hsize_t first, hsize_t rows,
                     void *values) {
    int mark = h5->open_count;
    hid_t memory = H5I_INVALID_HID;
    hid_t space = select_rows(h5, dataset, first, rows, &memory);
    md_h5_check(h5, H5Dread(dataset, memory_type, memory, space, H5P_DEFAULT, values));
    md_h5_release(h5, mark);
}
