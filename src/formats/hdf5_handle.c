#include "formats/hdf5_handle.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#ifndef H5_NO_DEPRECATED_SYMBOLS
/* H5Eget_auto2 fails if the host set its handler through the older interface. */
static bool has_old_handler(void) {
    unsigned is_new = true;
    H5Eauto_is_v2(H5E_DEFAULT, &is_new);
    return !is_new;
}
#endif

void md_h5_enter(md_h5 *h5) {
    if (h5->entered)
        return;
    h5->entered = true;
#ifndef H5_NO_DEPRECATED_SYMBOLS
    if (has_old_handler()) {
        H5Eget_auto1(&h5->host.old_handler, &h5->host.context);
        H5Eset_auto1(NULL, NULL);
        return;
    }
#endif
    H5Eget_auto2(H5E_DEFAULT, &h5->host.handler, &h5->host.context);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

void md_h5_leave(md_h5 *h5) {
    if (!h5->entered)
        return;
    h5->entered = false;
    H5Eclear2(H5E_DEFAULT);
#ifndef H5_NO_DEPRECATED_SYMBOLS
    if (has_old_handler()) {
        H5Eset_auto1(h5->host.old_handler, h5->host.context);
        return;
    }
#endif
    H5Eset_auto2(H5E_DEFAULT, h5->host.handler, h5->host.context);
}

bool md_h5_is_thread_safe(void) {
    hbool_t safe = false;
    return H5is_library_threadsafe(&safe) >= 0 && safe;
}

bool md_h5_is_hdf5(const char *path) {
    md_h5 h5 = {0};
    md_h5_enter(&h5);
    bool found = H5Fis_hdf5(path) > 0;
    md_h5_leave(&h5);
    return found;
}

/* The deepest entry of HDF5's error stack is the most specific. */
static herr_t note_cause(unsigned depth, const H5E_error2_t *entry, void *h5) {
    if (depth == 0 && entry->desc)
        md_h5_fail(h5, entry->desc);
    return 0;
}

hid_t md_h5_check(md_h5 *h5, hid_t result) {
    if (h5->disk.failure && !h5->failed)
        md_h5_fail(h5, strerror(h5->disk.failure));
    if (result < 0 && !h5->failed)
        H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_cause, h5);
    if (result < 0)
        md_h5_fail(h5, "it is not laid out as expected");
    return result;
}

void md_h5_fail(md_h5 *h5, const char *cause) {
    if (h5->failed)
        return;
    snprintf(h5->cause, sizeof h5->cause, "%.*s", (int)strcspn(cause, "\n"), cause);
    h5->failed = true;
    h5->disk.failure = ECANCELED;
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

/* Opens the file with these flags of open(2), and returns the properties that lead HDF5 to it. */
static hid_t begin(md_h5 *h5, const char *path, int flags) {
    *h5 = (md_h5){.file = H5I_INVALID_HID};
    md_h5_enter(h5);
    int descriptor = (int)TEMP_FAILURE_RETRY(open(path, flags | O_CLOEXEC, 0666));
    if (descriptor < 0) {
        md_h5_fail(h5, strerror(errno));
        return H5I_INVALID_HID;
    }
    h5->disk = (md_h5_disk){.descriptor = descriptor, .owner = getpid()};
    hid_t driver = md_h5_keep(h5, md_h5_driver_register(flags == O_RDWR));
    hid_t access = md_h5_keep(h5, H5Pcreate(H5P_FILE_ACCESS));
    md_h5_check(h5, md_h5_driver_select(access, driver, &h5->disk));
    if (flags != O_RDONLY) /* a cached chunk would be written whole at each flush */
        md_h5_check(h5, H5Pset_cache(access, 0, 0, 0, 0));
    return access;
}

/* A node of a chunk index has twice the entries given here. Wide nodes seldom split, which spares
 * the syncs that a split takes. */
void md_h5_create(md_h5 *h5, const char *path, double chunks) {
    hid_t access = begin(h5, path, O_RDWR | O_CREAT | O_TRUNC);
    hid_t creation = md_h5_keep(h5, H5Pcreate(H5P_FILE_CREATE));
    md_h5_check(
        h5, H5Pset_istore_k(creation, (unsigned)fmin(32 + chunks / 2, MD_H5_WIDEST_NODE / 2.0)));
    if (!h5->failed)
        h5->file = md_h5_keep(h5, H5Fcreate(path, H5F_ACC_TRUNC, creation, access));
}

/* Large blocks of metadata let HDF5 write it in a few calls. */
void md_h5_create_with_user_block(md_h5 *h5, const char *path, hsize_t block_bytes) {
    hid_t access = begin(h5, path, O_RDWR | O_CREAT | O_TRUNC);
    hid_t creation = md_h5_keep(h5, H5Pcreate(H5P_FILE_CREATE));
    md_h5_check(h5, H5Pset_userblock(creation, block_bytes));
    md_h5_check(h5, H5Pset_meta_block_size(access, 1 << 15));
    md_h5_check(h5, H5Pset_sieve_buf_size(access, 0));
    if (!h5->failed)
        h5->file = md_h5_keep(h5, H5Fcreate(path, H5F_ACC_TRUNC, creation, access));
}

void md_h5_open(md_h5 *h5, const char *path, bool writable) {
    hid_t access = begin(h5, path, writable ? O_RDWR : O_RDONLY);
    if (!h5->failed)
        h5->file = md_h5_keep(h5, H5Fopen(path, writable ? H5F_ACC_RDWR : H5F_ACC_RDONLY, access));
}

void md_h5_close(md_h5 *h5) {
    if (h5->open_count > 0)
        md_h5_enter(h5);
    md_h5_release(h5, 0);
    if (h5->disk.owner && close(h5->disk.descriptor) != 0 && errno != EINTR)
        md_h5_fail(h5, strerror(errno));
    h5->disk.owner = 0;
    md_h5_leave(h5);
}

static off_t end_of(md_h5 *h5) {
    hsize_t size = 0;
    md_h5_check(h5, H5Fget_filesize(h5->file, &size));
    return (off_t)size;
}

void md_h5_reserve(md_h5 *h5, hsize_t bytes) {
    h5->promised += bytes;
    if (bytes > 0)
        md_h5_disk_reserve(&h5->disk, end_of(h5), (off_t)h5->promised);
    md_h5_check(h5, 0);
}

void md_h5_flush(md_h5 *h5) {
    if (!h5->failed)
        md_h5_check(h5, H5Fflush(h5->file, H5F_SCOPE_LOCAL));
    if (h5->promised > 0)
        md_h5_disk_resize(&h5->disk, end_of(h5));
    h5->promised = 0;
    md_h5_check(h5, 0);
}

void md_h5_sync(md_h5 *h5) {
    md_h5_flush(h5);
    md_h5_disk_sync(&h5->disk);
    md_h5_check(h5, 0);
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

void md_h5_empty_group(md_h5 *h5, const char *path) {
    H5G_info_t info = {0};
    md_h5_check(h5, H5Gget_info_by_name(h5->file, path, &info, H5P_DEFAULT));
    for (hsize_t k = 0; k < info.nlinks; k++)
        md_h5_check(h5,
                    H5Ldelete_by_idx(h5->file, path, H5_INDEX_NAME, H5_ITER_INC, 0, H5P_DEFAULT));
}

static hid_t space_of(md_h5 *h5, md_h5_shape shape) {
    return md_h5_keep(h5, H5Screate_simple(shape.rank, shape.size, NULL));
}

hid_t md_h5_string_type(md_h5 *h5) {
    hid_t type = md_h5_keep(h5, H5Tcopy(H5T_C_S1));
    md_h5_check(h5, H5Tset_size(type, H5T_VARIABLE));
    md_h5_check(h5, H5Tset_cset(type, H5T_CSET_UTF8));
    return type;
}

void md_h5_shaped_attribute(md_h5 *h5, hid_t object, const char *name, hid_t type,
                            md_h5_shape shape, const void *values) {
    int mark = h5->open_count;
    hid_t space = space_of(h5, shape);
    hid_t attribute =
        md_h5_keep(h5, H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
    md_h5_check(h5, H5Awrite(attribute, type, values));
    md_h5_release(h5, mark);
}

void md_h5_attribute(md_h5 *h5, hid_t object, const char *name, hid_t type, hsize_t count,
                     const void *values) {
    md_h5_shaped_attribute(h5, object, name, type, (md_h5_shape){count > 0, {count}}, values);
}

void md_h5_strings(md_h5 *h5, hid_t object, const char *name, hsize_t count,
                   const char *const *values) {
    int mark = h5->open_count;
    md_h5_attribute(h5, object, name, md_h5_string_type(h5), count, values);
    md_h5_release(h5, mark);
}

void md_h5_string(md_h5 *h5, hid_t object, const char *name, const char *value) {
    md_h5_strings(h5, object, name, 0, &value);
}

static hid_t open_integer(md_h5 *h5, const char *path, const char *name) {
    hid_t object = md_h5_keep(h5, H5Oopen(h5->file, path, H5P_DEFAULT));
    hid_t attribute = md_h5_keep(h5, H5Aopen(object, name, H5P_DEFAULT));
    if (H5Sget_simple_extent_npoints(md_h5_keep(h5, H5Aget_space(attribute))) != 1)
        md_h5_fail(h5, "an attribute is not one number");
    return attribute;
}

int64_t md_h5_get_integer(md_h5 *h5, const char *path, const char *name) {
    int mark = h5->open_count;
    int64_t value = -1;
    hid_t attribute = open_integer(h5, path, name);
    if (!h5->failed)
        md_h5_check(h5, H5Aread(attribute, H5T_NATIVE_INT64, &value));
    md_h5_release(h5, mark);
    return value;
}

void md_h5_set_integer(md_h5 *h5, const char *path, const char *name, int64_t value) {
    int mark = h5->open_count;
    hid_t attribute = open_integer(h5, path, name);
    if (!h5->failed)
        md_h5_check(h5, H5Awrite(attribute, H5T_NATIVE_INT64, &value));
    md_h5_release(h5, mark);
}

hid_t md_h5_dataset(md_h5 *h5, hid_t parent, const char *name, hid_t type, hid_t space,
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
    hid_t dataset = md_h5_dataset(h5, parent, name, type, space_of(h5, shape), H5P_DEFAULT, unit);
    md_h5_check(h5, H5Dwrite(md_h5_keep(h5, dataset), type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    md_h5_release(h5, mark);
}

void md_h5_text(md_h5 *h5, hid_t parent, const char *name, const char *text) {
    int mark = h5->open_count;
    md_h5_array(h5, parent, name, md_h5_string_type(h5), (md_h5_shape){0}, &text, NULL);
    md_h5_release(h5, mark);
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

hid_t md_h5_select_rows(md_h5 *h5, hid_t dataset, hsize_t first, hsize_t rows, hid_t *memory) {
    md_h5_shape shape = md_h5_shape_of(h5, dataset);
    hsize_t start[MD_H5_MAX_RANK] = {first};
    shape.size[0] = rows;
    *memory = space_of(h5, shape);
    hid_t space = md_h5_keep(h5, H5Dget_space(dataset));
    md_h5_check(h5, H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, shape.size, NULL));
    return space;
}

hid_t md_h5_find(md_h5 *h5, const char *path) {
    hid_t dataset = H5Dopen2(h5->file, path, H5P_DEFAULT);
    return dataset < 0 ? dataset : md_h5_keep(h5, dataset);
}

/* H5MD prescribes strings of fixed length, and most programs write them with a variable one. HDF5
 * converts neither between those nor between character sets, so they are read as they are stored.
 */
void md_h5_read_words(md_h5 *h5, const char *path, const char *attribute, int count,
                      char words[][MD_H5_WORD]) {
    int mark = h5->open_count;
    char *strings[MD_H5_MAX_RANK] = {NULL};
    memset(words, 0, (size_t)count * MD_H5_WORD);
    hid_t object =
        md_h5_keep(h5, H5Aopen_by_name(h5->file, path, attribute, H5P_DEFAULT, H5P_DEFAULT));
    hid_t type = md_h5_keep(h5, H5Tcopy(md_h5_keep(h5, H5Aget_type(object))));
    bool variable = H5Tis_variable_str(type) > 0;
    bool fits = H5Tget_class(type) == H5T_STRING &&
                H5Sget_simple_extent_npoints(md_h5_keep(h5, H5Aget_space(object))) == count;
    if (fits && !variable) {
        md_h5_check(h5, H5Tset_size(type, MD_H5_WORD));
        md_h5_check(h5, H5Tset_strpad(type, H5T_STR_NULLTERM));
    }
    md_h5_check(h5, fits ? H5Aread(object, type, variable ? (void *)strings : words) : -1);
    for (int k = 0; k < count && variable; k++) {
        snprintf(words[k], MD_H5_WORD, "%s", strings[k] ? strings[k] : "");
        H5free_memory(strings[k]);
    }
    md_h5_release(h5, mark);
}

char *md_h5_read_text(md_h5 *h5, const char *path) {
    int mark = h5->open_count;
    char *stored = NULL;
    hid_t dataset = md_h5_check(h5, md_h5_find(h5, path));
    hid_t type = md_h5_keep(h5, H5Dget_type(dataset));
    bool fits = H5Tis_variable_str(type) > 0 &&
                H5Sget_simple_extent_npoints(md_h5_keep(h5, H5Dget_space(dataset))) == 1;
    md_h5_check(h5, fits ? H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, &stored) : -1);
    char *text = stored ? strdup(stored) : NULL;
    md_h5_check(h5, text ? 0 : -1);
    H5free_memory(stored);
    md_h5_release(h5, mark);
    return text;
}

void md_h5_read_rows(md_h5 *h5, hid_t dataset, hid_t memory_type, hsize_t first, hsize_t rows,
                     void *values) {
    int mark = h5->open_count;
    hid_t memory = H5I_INVALID_HID;
    hid_t space = md_h5_select_rows(h5, dataset, first, rows, &memory);
    md_h5_check(h5, H5Dread(dataset, memory_type, memory, space, H5P_DEFAULT, values));
    md_h5_release(h5, mark);
}
