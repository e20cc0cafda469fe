/* How many threads take the next step. Threads meet several times a step, so one that has lost its
 * core to another program can slow a run a hundredfold. The team therefore times its steps, now and
 * then tries another size, and keeps the faster. Its size changes no bit of the result. */
#ifndef MD_BACKEND_CPU_THREAD_TUNER_H
#define MD_BACKEND_CPU_THREAD_TUNER_H

#include <stdbool.h>

typedef struct {
    int size, most;
    int kept;         /* differs from `size` during a trial */
    double kept_pace; /* in seconds a step */
    bool shrinking;   /* which way the trials go */

    /* The stretch of steps that is being timed. */
    double seconds;
    int steps;
    bool resting; /* between trials; the first stretch is as short as one */
} md_thread_tuner;

md_thread_tuner md_thread_tuner_of(int most);

void md_thread_tuner_count_step(md_thread_tuner *tuner, double seconds);

#endif
