/* Preloaded into md-run, this breaks one of its calls to the file system.
 *
 * MD_FAULT is "<how> <what> <n>". The n-th call on a file whose name holds <what> is where it does
 * <how>: "kill" the process, "fail" from then on as a full disk does, fail just "once", or raise
 * SIGTERM with "stop". "tear" kills too, but a write first gets as far as the end of its first
 * page, as it may when a kill comes during it. If there was such a call, it leaves the file
 * "fault". With n = 0, it acts just after such a file is renamed. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PAGE_BYTES = 4096 };

static _Thread_local bool tears;

static bool breaks_on(const char *path, bool renamed) {
    static atomic_long calls;
    char how[16] = "", what[64] = "", number[16] = "";
    const char *fault = getenv("MD_FAULT"), *slash = strrchr(path, '/');
    if (!fault || sscanf(fault, "%15s %63s %15s", how, what, number) != 3 ||
        !strstr(slash ? slash : path, what))
        return false;
    long chosen = strtol(number, NULL, 10);
    if (renamed != (chosen == 0))
        return false;
    long beyond = renamed ? 0 : ++calls - chosen;
    if (beyond == 0)
        close(creat("fault", 0600));
    if (beyond == 0 && (strcmp(how, "kill") == 0 || strcmp(how, "stop") == 0))
        (void)raise(how[0] == 'k' ? SIGKILL : SIGTERM);
    tears = beyond == 0 && strcmp(how, "tear") == 0;
    errno = ENOSPC;
    return strcmp(how, "fail") == 0 ? beyond >= 0 : strcmp(how, "once") == 0 && beyond == 0;
}

static bool breaks_write(int descriptor) {
    char link[32], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return readlink(link, path, sizeof path - 1) > 0 && breaks_on(path, false);
}

static bool breaks(int descriptor) {
    bool broken = breaks_write(descriptor);
    if (tears)
        (void)raise(SIGKILL);
    return broken;
}

#define NEXT(function) (__extension__(__typeof__(&(function))) dlsym(RTLD_NEXT, #function))

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved */
ssize_t pwrite(int descriptor, const void *data, size_t bytes, off_t at) {
    if (breaks_write(descriptor))
        return -1;
    size_t in_page = (size_t)(PAGE_BYTES - at % PAGE_BYTES);
    ssize_t written =
        NEXT(pwrite)(descriptor, data, tears && in_page < bytes ? in_page : bytes, at);
    if (tears)
        (void)raise(SIGKILL);
    return written;
}

ssize_t pwrite64(int descriptor, const void *data, size_t bytes, off_t at) {
    return pwrite(descriptor, data, bytes, at);
}

int ftruncate(int descriptor, off_t size) {
    return breaks(descriptor) ? -1 : NEXT(ftruncate)(descriptor, size);
}

int ftruncate64(int descriptor, off_t size) {
    return ftruncate(descriptor, size);
}

int posix_fallocate(int descriptor, off_t at, off_t bytes) {
    return breaks(descriptor) ? ENOSPC : NEXT(posix_fallocate)(descriptor, at, bytes);
}

int fsync(int descriptor) {
    return breaks(descriptor) ? -1 : 0;
}

int rename(const char *from, const char *to) {
    if (breaks_on(from, false) || NEXT(rename)(from, to) != 0)
        return -1;
    (void)breaks_on(to, true);
    return 0;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
