/* Moves structs to or from HDF5, as their tables of stored fields describe them.
 *
 * The same calls serve every pass, so one function lays out a file for both writing and reading. No
 * call fails at once: the first failure is kept for one check, and later calls do nothing. */
#ifndef MD_CHECKPOINT_TRANSFER_H
#define MD_CHECKPOINT_TRANSFER_H

#include "base/stored_field.h"
#include "formats/hdf5_handle.h"

typedef enum {
    MD_PASS_DEFAULTS, /* gives each field its default, and needs no file */
    MD_PASS_CHECK,    /* checks each range and adds up `bytes`, and needs no file */
    MD_PASS_WRITE,
    MD_PASS_READ, /* needs structs that are zeros */
} md_transfer_pass;

typedef struct {
    md_transfer_pass pass;
    const char *path; /* for messages */
    const int *atoms; /* must hold their number before the first per-atom array is reached */
    uint64_t bytes;   /* an upper bound on the file's size */
    md_h5 h5;         /* keeps HDF5's failures, and `status` keeps all others */
    md_status status;
    md_error error;
} md_transfer;

enum { MD_TRANSFER_MAX_NAMES = 128 };

typedef struct {
    md_transfer *transfer;
    hid_t id; /* negative if there is no file, or the file lacks the group */
    int mark;
    char path[128]; /* empty for the root, and otherwise ends in a slash */
    int name_count; /* the names that have been asked for. Any other is unknown */
    const char *names[MD_TRANSFER_MAX_NAMES];
} md_transfer_group;

static inline bool md_transfer_ok(const md_transfer *transfer) {
    return transfer->status == MD_OK && !transfer->h5.failed;
}

/* Leave each group that these two return, the innermost first. */
md_transfer_group md_transfer_root(md_transfer *transfer);
md_transfer_group md_transfer_enter(md_transfer_group *parent, const char *name);

/* When reading, this refuses a group that holds anything unknown. */
void md_transfer_leave(md_transfer_group *group);

/* Whether an optional group is to be entered: when reading, whether the file has it, and otherwise
 * whether it is `in_memory`. */
bool md_transfer_has(const md_transfer_group *parent, const char *name, bool in_memory);

/* `fields` may be NULL. */
void md_transfer_fields(md_transfer_group *group, const md_stored_field *fields, void *object);

/* Refuses the file, because this field is out of range, unless it is `valid`. */
void md_transfer_require(md_transfer_group *group, bool valid, const char *name);

#endif
