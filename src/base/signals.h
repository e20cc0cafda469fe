/* Keeps the library's signals and threads out of a host program's way. */
#ifndef MD_BASE_SIGNALS_H
#define MD_BASE_SIGNALS_H

#include <pthread.h>
#include <stdbool.h>

/* A write past `ulimit -f` raises SIGXFSZ, which would end the host. From this line to the end of
 * its block, such a write in this thread only fails. */
#define MD_DISCARD_SIGXFSZ                                                                         \
    __attribute__((cleanup(md_sigxfsz_restore), unused)) bool md_was_blocked = md_sigxfsz_block()

bool md_sigxfsz_block(void);
void md_sigxfsz_restore(const bool *was_blocked);

/* As pthread_create, for a thread that outlives the library's call. The thread takes none of the
 * process's signals, which the host may later block in its own threads in order to wait for them.
 */
int md_thread_create_without_signals(pthread_t *thread, void *(*run)(void *), void *context);

#endif
