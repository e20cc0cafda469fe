/* What md-run prints: a bar that redraws on a terminal, and plain lines anywhere else. */
#ifndef MD_CLI_PROGRESS_H
#define MD_CLI_PROGRESS_H

#include "mdrun.h"

typedef struct {
    bool quiet, terminal, bar_drawn;
    double started, shown_at; /* seconds */
    int64_t first_step;       /* the step at which this process started or resumed */
    double first_time;
    int shown_tenths;
    size_t shown_results;
    int followed_job; /* or -1 */
    double followed_since;
} progress;

progress progress_create(bool quiet);
void progress_begin(progress *self, const md_report *report, int64_t layers, const char *notes);
void progress_update(const md_report *report, void *self);
void progress_end(progress *self, const md_report *report);

/* These serve several jobs at once. The bar follows one job until it ends. */
void progress_update_job(progress *self, int job, const md_report *report);
void progress_end_job(progress *self, int job, const md_report *report);

/* Each prints one line on standard error, clear of the bar, even with --quiet. */
void progress_warn(const char *message, void *self);
void progress_error(progress *self, const char *message);
void progress_stopped(progress *self, const char *reason);

#endif
