#include "formats/output_path.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* Another process may hold a lock for a moment, only to test it as we do. */
enum { LOCK_TRIES = 5, MICROSECONDS_BETWEEN_TRIES = 10000 };

static md_status check_folder(const char *path, md_error *error) {
    char *copy = NULL;
    MD_TRY(md_string_set(&copy, error, "%s", path));
    const char *folder = dirname(copy);
    md_status status = MD_OK;
    if (access(folder, W_OK | X_OK) != 0)
        status = MD_REFUSE(error, "cannot write %s: folder %s: %s", path, folder, strerror(errno));
    free(copy);
    return status;
}

md_status md_output_check(const char *path, md_error *error) {
    MD_TRY(check_folder(path, error));
    struct stat found;
    if (stat(path, &found) != 0)
        return errno == ENOENT ? MD_OK
                               : MD_REFUSE(error, "cannot write %s: %s", path, strerror(errno));
    if (!S_ISREG(found.st_mode))
        return MD_REFUSE(error, "cannot write %s: it is a folder or a device, not a file", path);
    return MD_OK;
}

/* Some cluster file systems have no locks. There every file counts as free. */
static bool take_lock(int descriptor) {
    for (int k = 0; k < LOCK_TRIES; k++) {
        if (TEMP_FAILURE_RETRY(flock(descriptor, LOCK_EX | LOCK_NB)) == 0 || errno != EWOULDBLOCK)
            return true;
        usleep(MICROSECONDS_BETWEEN_TRIES);
    }
    return false;
}

/* Closing alone would leave the lock with any child that the host has forked meanwhile. */
static void unlock_and_close(int descriptor) {
    (void)flock(descriptor, LOCK_UN);
    close(descriptor);
}

static md_status refuse_busy(const char *path, md_error *error) {
    return MD_REFUSE(error,
                     "%s is in use by another run or a reader: wait for that to end, "
                     "or choose another output",
                     path);
}

/* NFS gives an exclusive lock only to a writer. */
static int open_to_lock(const char *path) {
    return open(path, (access(path, W_OK) == 0 ? O_RDWR : O_RDONLY) | O_CLOEXEC);
}

md_status md_output_check_idle(const char *path, md_error *error) {
    int descriptor = open_to_lock(path);
    if (descriptor < 0)
        return MD_OK;
    bool idle = take_lock(descriptor);
    unlock_and_close(descriptor);
    return idle ? MD_OK : refuse_busy(path, error);
}

static bool is_named(int descriptor, const char *path) {
    struct stat opened, named;
    return fstat(descriptor, &opened) == 0 && stat(path, &named) == 0 &&
           opened.st_ino == named.st_ino;
}

/* A run locks the temporary file until it has locked the path. So a run that locks the temporary
 * file, and then finds the path idle, is the only writer. */
md_status md_output_claim(md_output *output, const char *path, md_error *error) {
    *output = (md_output){.lock = -1};
    MD_TRY(md_string_set(&output->path, error, "%s", path));
    char *temporary = NULL;
    MD_TRY(md_string_set(&temporary, error, "%s" MD_TEMPORARY_SUFFIX, path));
    output->lock = open(temporary, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    md_status status = MD_OK;
    if (output->lock < 0)
        status = MD_REFUSE(error, "cannot write %s: %s", path, strerror(errno));
    else if (!take_lock(output->lock) || !is_named(output->lock, temporary))
        status = refuse_busy(path, error);
    if (status != MD_OK) {
        free(temporary);
        return status;
    }
    output->temporary = temporary;
    return md_output_check_idle(path, error);
}

int md_path_stem_length(const char *path) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    return (int)(dot && dot > name ? dot - path : (ptrdiff_t)strlen(path));
}

bool md_path_has_extension(const char *path, const char *extension) {
    return strcasecmp(path + md_path_stem_length(path), extension) == 0;
}

static bool exists(const char *path) {
    return lstat(path, &(struct stat){0}) == 0;
}

/* A NULL `to` removes the file. */
static md_status move(const char *from, const char *to, md_error *error) {
    if (!exists(from) || (to ? rename(from, to) : unlink(from)) == 0)
        return MD_OK;
    return MD_FAIL(error, "cannot move %s out of the way: %s", from, strerror(errno));
}

static md_status name_backups(const char *path, char **backup, char **checkpoint, md_error *error) {
    int stem = md_path_stem_length(path), number = 0;
    do {
        MD_TRY(md_string_set(backup, error, "%.*s.backup-%d%s", stem, path, ++number, path + stem));
        MD_TRY(md_string_set(checkpoint, error, "%s" MD_CHECKPOINT_SUFFIX, *backup));
    } while (exists(*backup) || exists(*checkpoint));
    return MD_OK;
}

/* The checkpoint goes first, so that it never stands beside another run's output. */
md_status md_output_make_way(const md_output *output, bool overwrite, char **backup,
                             md_error *error) {
    char *checkpoint = NULL, *old_checkpoint = NULL;
    md_status status = md_string_set(&checkpoint, error, "%s" MD_CHECKPOINT_SUFFIX, output->path);
    bool backs_up = status == MD_OK && !overwrite && (exists(output->path) || exists(checkpoint));
    if (backs_up)
        status = name_backups(output->path, backup, &old_checkpoint, error);
    if (status == MD_OK)
        status = move(checkpoint, old_checkpoint, error);
    if (status == MD_OK && backs_up)
        status = move(output->path, *backup, error);
    free(checkpoint);
    free(old_checkpoint);
    return status;
}

md_status md_output_clear(const char *path, bool overwrite, md_error *error) {
    char *checkpoint = NULL, *backup = NULL;
    MD_TRY(md_string_set(&checkpoint, error, "%s" MD_CHECKPOINT_SUFFIX, path));
    bool is_clear = !exists(path) && !exists(checkpoint);
    free(checkpoint);
    if (is_clear)
        return MD_OK;
    md_output output;
    md_status status = md_output_claim(&output, path, error);
    if (status == MD_OK)
        status = md_output_make_way(&output, overwrite, &backup, error);
    if (status == MD_OK && overwrite)
        status = move(path, NULL, error);
    md_output_release(&output);
    free(backup);
    return status;
}

/* Returns the error number. */
static int sync_path(const char *path) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    int failure = TEMP_FAILURE_RETRY(fsync(descriptor)) == 0 ? 0 : errno;
    close(descriptor);
    return failure;
}

md_status md_file_commit(const char *temporary, const char *path, md_error *error) {
    int failure = sync_path(temporary);
    if (failure || rename(temporary, path) != 0)
        return MD_FAIL(error, "cannot write %s: %s", path, strerror(failure ? failure : errno));
    char *copy = NULL;
    MD_TRY(md_string_set(&copy, error, "%s", path));
    (void)sync_path(dirname(copy)); /* some file systems cannot sync a folder */
    free(copy);
    return MD_OK;
}

md_status md_output_publish(md_output *output, md_error *error) {
    (void)TEMP_FAILURE_RETRY(flock(output->lock, LOCK_SH));
    MD_TRY(md_file_commit(output->temporary, output->path, error));
    free(output->temporary);
    output->temporary = NULL;
    return MD_OK;
}

static void drop_temporary(md_output *output) {
    if (output->temporary)
        unlink(output->temporary);
    free(output->temporary);
    output->temporary = NULL;
    if (output->lock >= 0)
        unlock_and_close(output->lock);
}

void md_output_keep(md_output *output) {
    int lock = open_to_lock(output->path);
    (void)TEMP_FAILURE_RETRY(flock(lock, LOCK_SH));
    drop_temporary(output);
    output->lock = lock;
}

void md_output_release(md_output *output) {
    if (output->path)
        drop_temporary(output);
    free(output->path);
    *output = (md_output){0};
}
