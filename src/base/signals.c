#include "base/signals.h"

#include <signal.h>

static sigset_t only_sigxfsz(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGXFSZ);
    return set;
}

bool md_sigxfsz_block(void) {
    sigset_t set = only_sigxfsz(), before;
    pthread_sigmask(SIG_BLOCK, &set, &before);
    return sigismember(&before, SIGXFSZ) == 1;
}

void md_sigxfsz_restore(const bool *was_blocked) {
    sigset_t set = only_sigxfsz();
    if (*was_blocked)
        return;
    sigtimedwait(&set, NULL, &(const struct timespec){0});
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}

/* POSIX leaves a fault undefined while its signal is blocked. */
int md_thread_create_without_signals(pthread_t *thread, void *(*run)(void *), void *context) {
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGFPE);
    sigdelset(&blocked, SIGILL);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    int failure = pthread_create(thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure;
}
