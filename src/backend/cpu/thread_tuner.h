/* The thread tuner chooses how many threads take the next step. Threads meet at barriers several
 * times a step, so one that has lost its core to another program can slow a run a hundredfold. The
 * tuner therefore times the steps, now and then tries another thread count, and keeps the faster.
 * The thread count changes no bit of the result. */
#ifndef MD_BACKEND_CPU_THREAD_TUNER_H
#define MD_BACKEND_CPU_THREAD_TUNER_H

#include <stdbool.h>

typedef struct {
    int size, most;
    int kept;         /* differs from `size` during a trial */
    double kept_pace; /* in seconds a step */
    bool shrinking;   /* which way the trials go */

    /* The interval of steps that is being timed. */
    double seconds;
    int steps;
    bool resting; /* between trials; the first interval is as short as a trial */
} md_thread_tuner;

md_thread_tuner md_thread_tuner_of(int most);

void md_thread_tuner_count_step(md_thread_tuner *tuner, double seconds);

#endif
