#include "backend/cpu/thread_tuner.h"

static const double TRIAL_SECONDS = 0.02, SECONDS_BETWEEN_TRIALS = 0.5;
static const int STEPS_BETWEEN_TRIALS = 25; /* for steps that outlast a trial */
static const double CLEAR_GAIN = 0.8;       /* so that noise does not shrink a team */

md_team md_team_of(int most) {
    return (md_team){.size = most, .most = most, .kept = most};
}

/* A quarter smaller or larger, if there is room. */
static int trial_size(const md_team *team) {
    int change = (team->size + 3) / 4;
    if (team->shrinking)
        return team->size > 1 ? team->size - change : 1;
    return team->size + change < team->most ? team->size + change : team->most;
}

static bool stretch_is_over(const md_team *team) {
    if (team->resting)
        return team->seconds >= SECONDS_BETWEEN_TRIALS && team->steps >= STEPS_BETWEEN_TRIALS;
    return team->seconds >= TRIAL_SECONDS;
}

void md_team_count_step(md_team *team, double seconds) {
    team->seconds += seconds;
    team->steps++;
    if (!stretch_is_over(team))
        return;

    double pace = team->seconds / team->steps;
    bool on_trial = team->size != team->kept;
    if (!on_trial)
        team->shrinking = team->kept == team->most || (team->kept > 1 && !team->shrinking);
    if (!on_trial || pace < team->kept_pace * (team->shrinking ? CLEAR_GAIN : 1)) {
        team->kept = team->size;
        team->kept_pace = pace;
        team->size = trial_size(team);
    } else if (team->shrinking && team->size > 1 && pace * CLEAR_GAIN < team->kept_pace) {
        team->size = trial_size(team); /* no clear loss either, so there may still be too many */
    } else {
        team->size = team->kept;
    }
    team->resting = team->size == team->kept;
    team->seconds = 0;
    team->steps = 0;
}
