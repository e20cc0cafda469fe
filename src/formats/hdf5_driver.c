/* HDF5 indexes a dataset's chunks with a B-tree. When a node is full, HDF5 moves its last entries
 * to a new node, and enters that in the parent. It then writes these in the order of their
 * addresses, so for a moment the file has no path to the entries that moved. This driver writes
 * them in an order in which every entry can always be reached:
 *
 * 1. the chunks, the new nodes, and the superblock, which gives the file's length;
 * 2. the nodes that were there before, each parent before its children;
 * 3. the headers that were there before, which give each dataset's number of rows. */
#include "formats/hdf5_driver.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The start of a B-tree node of version 1, as the HDF5 file format specification gives it. */
typedef struct {
    char signature[5]; /* "TREE", and the type of the tree */
    uint8_t level;     /* 0 for a leaf */
    uint16_t entries;
} node_start;

static const char CHUNK_NODE[5] = "TREE\1";

/* A root that splits is rewritten in place, with two entries. Nodes are aligned so that those lie
 * within one page, which a kill cannot cut. */
enum { LEAST_NODE_BYTES = 2048, NEW_ROOT_BYTES = 256 };

enum { HEADER_LEVEL = -1 }; /* below the leaves */

/* A write that waits for the next flush. */
typedef struct held_write {
    struct held_write *next;
    haddr_t address;
    size_t size;
    int level;
    bool gains_entries;
    size_t used; /* all of it, but for the zeros that end a node which is to gain entries */
    char bytes[];
} held_write;

typedef struct {
    H5FD_t base;
    md_h5_disk *disk;
    haddr_t allocated, written; /* HDF5's "end of address space" and "end of file" */
    held_write *held;           /* by falling level */
    bool has_new_node;
} driven_file;

/* ---- The disk ---- */

static bool may_write(const md_h5_disk *disk) {
    return disk->failure == 0 && disk->owner == getpid();
}

void md_h5_disk_reserve(md_h5_disk *disk, off_t from, off_t bytes) {
    if (!may_write(disk))
        return;
    do
        disk->failure = posix_fallocate(disk->descriptor, from, bytes);
    while (disk->failure == EINTR);
}

void md_h5_disk_resize(md_h5_disk *disk, off_t size) {
    if (may_write(disk) && TEMP_FAILURE_RETRY(ftruncate(disk->descriptor, size)) != 0)
        disk->failure = errno;
}

void md_h5_disk_sync(md_h5_disk *disk) {
    if (may_write(disk) && TEMP_FAILURE_RETRY(fsync(disk->descriptor)) != 0)
        disk->failure = errno;
}

static void write_at(md_h5_disk *disk, haddr_t address, size_t size, const char *bytes) {
    for (size_t done = 0; done < size && may_write(disk);) {
        ssize_t count =
            pwrite(disk->descriptor, bytes + done, size - done, (off_t)(address + done));
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno != EINTR)
            disk->failure = count == 0 ? EIO : errno;
    }
}

/* HDF5 expects zeros past the end of the file. */
static herr_t read_at(md_h5_disk *disk, haddr_t address, size_t size, char *bytes) {
    size_t done = 0;
    for (ssize_t count = 1; done < size && count > 0; done += (size_t)count) {
        count = TEMP_FAILURE_RETRY(
            pread(disk->descriptor, bytes + done, size - done, (off_t)(address + done)));
        if (count < 0) {
            disk->failure = disk->failure ? disk->failure : errno;
            return -1;
        }
    }
    memset(bytes + done, 0, size - done);
    return 0;
}

/* ---- The order of writes ---- */

/* A kill can cut a write short at any page. So a node's new entries come first. Their count is at
 * the node's start, and thus comes before the key that leads to them. */
static void write_one(md_h5_disk *disk, const held_write *one) {
    write_at(disk, one->address + one->used, one->size - one->used, one->bytes + one->used);
    write_at(disk, one->address, one->used, one->bytes);
}

/* A power failure keeps no order but that of syncs, which only a split is worth. */
static void write_held(driven_file *file) {
    for (held_write *one = file->held; one; one = file->held) {
        if (file->has_new_node && one->level > HEADER_LEVEL)
            md_h5_disk_sync(file->disk);
        write_one(file->disk, one);
        file->held = one->next;
        free(one);
    }
    file->has_new_node = false;
}

static void write_held_if_overlapped(driven_file *file, haddr_t address, size_t size) {
    const held_write *one = file->held;
    while (one && (one->address >= address + size || address >= one->address + one->size))
        one = one->next;
    if (one)
        write_held(file);
}

static void hold(driven_file *file, const held_write *description, const void *bytes) {
    held_write *one = malloc(sizeof *one + description->size), **place = &file->held;
    if (!one) {
        file->disk->failure = ENOMEM;
        return;
    }
    while (*place && (*place)->level >= description->level)
        place = &(*place)->next;
    *one = *description;
    one->used = one->size;
    if (one->gains_entries && read_at(file->disk, one->address, one->size, one->bytes) == 0)
        while (one->used > sizeof(node_start) && one->bytes[one->used - 1] == 0)
            one->used--;
    memcpy(one->bytes, bytes, one->size);
    one->next = *place;
    *place = one;
}

/* Holds a write that replaces a node of a chunk index or an object's header, and says if it did. */
static bool hold_replacement(driven_file *file, H5FD_mem_t type, haddr_t address, size_t size,
                             const void *bytes) {
    node_start old = {0}, new;
    if ((type != H5FD_MEM_BTREE && type != H5FD_MEM_OHDR) || size < sizeof new)
        return false;
    memcpy(&new, bytes, sizeof new);
    (void)read_at(file->disk, address, sizeof old, (char *)&old);
    bool is_node = memcmp(new.signature, CHUNK_NODE, sizeof CHUNK_NODE) == 0;
    bool replaces = memcmp(old.signature, new.signature, sizeof new.signature) == 0;
    file->has_new_node |= is_node && !replaces;
    if (!replaces || (type == H5FD_MEM_BTREE && !is_node))
        return false;
    hold(file,
         &(held_write){.address = address,
                       .size = size,
                       .level = is_node ? new.level : HEADER_LEVEL,
                       .gains_entries = is_node &&new.entries > old.entries},
         bytes);
    return true;
}

/* ---- What HDF5 calls ---- */

static H5FD_t *open_file(const char *name, unsigned flags, hid_t access, haddr_t most) {
    (void)name, (void)flags, (void)most;
    md_h5_disk *const *disk = H5Pget_driver_info(access);
    struct stat found;
    driven_file *file = NULL;
    if (!disk || fstat((*disk)->descriptor, &found) != 0 || !(file = calloc(1, sizeof *file)))
        return NULL;
    file->disk = *disk;
    file->written = (haddr_t)found.st_size;
    return &file->base;
}

static herr_t close_file(H5FD_t *base) {
    write_held((driven_file *)base);
    free(base);
    return 0;
}

/* HDF5 tells what a block is only if it does not merge it with others. */
static herr_t query_ordered(const H5FD_t *base, unsigned long *features) {
    (void)base;
    *features = H5FD_FEAT_AGGREGATE_METADATA | H5FD_FEAT_AGGREGATE_SMALLDATA |
                H5FD_FEAT_DATA_SIEVE | H5FD_FEAT_DEFAULT_VFD_COMPATIBLE;
    return 0;
}

static herr_t query_merged(const H5FD_t *base, unsigned long *features) {
    query_ordered(base, features);
    *features |= H5FD_FEAT_ACCUMULATE_METADATA;
    return 0;
}

static haddr_t get_allocated(const H5FD_t *base, H5FD_mem_t type) {
    (void)type;
    return ((const driven_file *)base)->allocated;
}

static herr_t set_allocated(H5FD_t *base, H5FD_mem_t type, haddr_t end) {
    (void)type;
    ((driven_file *)base)->allocated = end;
    return 0;
}

static haddr_t get_written(const H5FD_t *base, H5FD_mem_t type) {
    (void)type;
    return ((const driven_file *)base)->written;
}

static herr_t read_block(H5FD_t *base, H5FD_mem_t type, hid_t transfer, haddr_t address,
                         size_t size, void *bytes) {
    (void)type, (void)transfer;
    driven_file *file = (driven_file *)base;
    write_held_if_overlapped(file, address, size);
    return read_at(file->disk, address, size, bytes);
}

static herr_t write_block(H5FD_t *base, H5FD_mem_t type, hid_t transfer, haddr_t address,
                          size_t size, const void *bytes) {
    (void)transfer;
    driven_file *file = (driven_file *)base;
    write_held_if_overlapped(file, address, size);
    if (!hold_replacement(file, type, address, size, bytes))
        write_at(file->disk, address, size, bytes);
    file->written = address + size > file->written ? address + size : file->written;
    return 0;
}

static herr_t flush_file(H5FD_t *base, hid_t transfer, hbool_t closing) {
    (void)transfer, (void)closing;
    write_held((driven_file *)base);
    return 0;
}

static herr_t truncate_file(H5FD_t *base, hid_t transfer, hbool_t closing) {
    (void)transfer, (void)closing;
    driven_file *file = (driven_file *)base;
    if (file->written != file->allocated)
        md_h5_disk_resize(file->disk, (off_t)file->allocated);
    file->written = file->allocated;
    return 0;
}

/* A strong close also closes what is still open in the file, which would outlive its disk. */
hid_t md_h5_driver_register(bool ordered) {
    return H5FDregister(&(const H5FD_class_t) {
#if H5_VERSION_GE(1, 14, 0)
        .version = H5FD_CLASS_VERSION,
        .value = 2 * H5_VFD_RESERVED - 1, /* in the range that needs no registration */
#endif
            .name = "md-run", .maxaddr = INT64_MAX, .fc_degree = H5F_CLOSE_STRONG,
        .fapl_size = sizeof(md_h5_disk *), .open = open_file, .close = close_file,
        .query = ordered ? query_ordered : query_merged, .get_eoa = get_allocated,
        .set_eoa = set_allocated, .get_eof = get_written, .read = read_block, .write = write_block,
        .flush = flush_file, .truncate = truncate_file, .fl_map = H5FD_FLMAP_DICHOTOMY,
    });
}

herr_t md_h5_driver_select(hid_t access, hid_t driver, md_h5_disk *disk) {
    herr_t aligned = H5Pset_alignment(access, LEAST_NODE_BYTES, NEW_ROOT_BYTES);
    return aligned < 0 ? aligned : H5Pset_driver(access, driver, &disk);
}
