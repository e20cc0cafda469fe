#include "io/output_path.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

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
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    bool held =
        descriptor >= 0 && flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (descriptor >= 0)
        close(descriptor);
    if (held)
        return MD_REFUSE(error,
                         "%s is in use by another run or a reader: wait for that to end, "
                         "or choose another output",
                         path);
    return MD_OK;
}

int md_path_stem_length(const char *path) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    return (int)(dot && dot > name ? dot - path : (ptrdiff_t)strlen(path));
}

md_status md_output_clear(const char *path, bool overwrite, char **backup, md_error *error) {
    struct stat found;
    if (lstat(path, &found) != 0)
        return MD_OK;
    if (overwrite)
        return unlink(path) == 0 ? MD_OK
                                 : MD_FAIL(error, "cannot replace %s: %s", path, strerror(errno));
    int stem = md_path_stem_length(path), number = 0;
    do
        MD_TRY(md_string_set(backup, error, "%.*s.backup-%d%s", stem, path, ++number, path + stem));
    while (lstat(*backup, &found) == 0);
    if (rename(path, *backup) != 0)
        return MD_FAIL(error, "cannot move %s to %s: %s", path, *backup, strerror(errno));
    return MD_OK;
}

int md_output_hold(const char *path) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0)
        (void)flock(descriptor, LOCK_SH | LOCK_NB); /* some cluster file systems have no locks */
    return descriptor;
}
