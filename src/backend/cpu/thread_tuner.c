#include "backend/cpu/thread_tuner.h"

static const double TRIAL_SECONDS = 0.02, SECONDS_BETWEEN_TRIALS = 0.5;
static const int STEPS_BETWEEN_TRIALS = 25; /* for steps that outlast a trial */
static const double CLEAR_GAIN = 0.8;       /* so that noise does not lower the thread count */

md_thread_tuner md_thread_tuner_of(int most) {
    return (md_thread_tuner){.size = most, .most = most, .kept = most};
}

/* Returns a thread count that is a quarter smaller or larger, within the limits. */
static int trial_size(const md_thread_tuner *tuner) {
    int change = (tuner->size + 3) / 4;
    if (tuner->shrinking)
        return tuner->size > 1 ? tuner->size - change : 1;
    return tuner->size + change < tuner->most ? tuner->size + change : tuner->most;
}

static bool interval_is_over(const md_thread_tuner *tuner) {
    if (tuner->resting)
        return tuner->seconds >= SECONDS_BETWEEN_TRIALS && tuner->steps >= STEPS_BETWEEN_TRIALS;
    return tuner->seconds >= TRIAL_SECONDS;
}

void md_thread_tuner_count_step(md_thread_tuner *tuner, double seconds) {
    tuner->seconds += seconds;
    tuner->steps++;
    if (!interval_is_over(tuner))
        return;

    double pace = tuner->seconds / tuner->steps;
    bool on_trial = tuner->size != tuner->kept;
    if (!on_trial)
        tuner->shrinking = tuner->kept == tuner->most || (tuner->kept > 1 && !tuner->shrinking);
    if (!on_trial || pace < tuner->kept_pace * (tuner->shrinking ? CLEAR_GAIN : 1)) {
        tuner->kept = tuner->size;
        tuner->kept_pace = pace;
        tuner->size = trial_size(tuner);
    } else if (tuner->shrinking && tuner->size > 1 && pace * CLEAR_GAIN < tuner->kept_pace) {
        tuner->size = trial_size(tuner); /* no clear loss either, so there may still be too many */
    } else {
        tuner->size = tuner->kept;
    }
    tuner->resting = tuner->size == tuner->kept;
    tuner->seconds = 0;
    tuner->steps = 0;
}
