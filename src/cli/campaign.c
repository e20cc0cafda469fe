#include "cli/campaign.h"

#include "base/clock.h"
#include "cli/print.h"
#include "cli/ranks.h"
#include "cli/stop.h"

#include <stdlib.h>

static void watch(const md_job_news *news, void *context) {
    progress *display = context;
    const char *message = news->warning ? news->warning : news->failure;
    const md_report *report = news->report;
    char text[sizeof(md_error) + 32];
    if (message) {
        snprintf(text, sizeof text, "job %d: %s", news->job, message);
        if (news->warning)
            progress_warn(text, display);
        else
            progress_error(display, text);
    }
    if (news->finished)
        progress_end_job(display, news->job, report);
    else if (report)
        progress_update_job(display, news->job, report);
}

static md_status conclude(md_campaign *campaign, const int *statuses, progress *display) {
    for (int job = 0; job < md_campaign_describe(campaign).jobs; job++)
        if (statuses[job] == MD_STOPPED) {
            progress_stopped(display, stop_reason());
            return MD_STOPPED;
        }
    md_error error;
    md_status status = md_campaign_pool(campaign, statuses, &error);
    md_campaign_report report = md_campaign_describe(campaign);
    int failures = 0;
    for (int job = 0; job < report.jobs; job++)
        failures += statuses[job] != MD_OK;
    if (!display->quiet) {
        if (report.values > 0)
            print_sweep(report.sweep, report.sweep_count, (size_t)report.values);
        else
            print_results(report.pooled, report.pooled_count);
        printf("time         %.2f s\noutput       ", md_clock_seconds() - display->started);
        print_text(stdout, report.output_path);
        puts(", which has the combined results; job k > 0 has .k before the extension");
    }
    if (status != MD_OK)
        progress_error(display, error.message);
    snprintf(error.message, sizeof error.message,
             "%d of %d jobs failed; the results are those of the rest", failures, report.jobs);
    if (failures > 0)
        progress_error(display, error.message);
    return failures > 0 ? MD_FAILED : status;
}

/* No job starts until every process has cleared its old files. */
static md_status clear(md_campaign *campaign, const md_placement *place, progress *display) {
    md_error error;
    int status = (int)md_campaign_clear(campaign, place, &error);
    if (status != MD_OK)
        progress_error(display, error.message);
    ranks_take_largest(&status, 1);
    return (md_status)status;
}

md_status campaign_run(md_campaign *campaign, const md_placement *place, progress *display) {
    md_status cleared = clear(campaign, place, display);
    if (cleared != MD_OK)
        return cleared;
    md_campaign_report report = md_campaign_describe(campaign);
    if (place->rank == 0 && !display->quiet)
        printf("md-run %s: %d job%s in %d process%s\n", md_version(), report.jobs,
               report.jobs > 1 ? "s" : "", place->size, place->size > 1 ? "es" : "");
    display->started = display->shown_at = md_clock_seconds();

    md_error error = {"out of host memory"};
    int *statuses = calloc((size_t)report.jobs, sizeof *statuses);
    int status =
        statuses ? (int)md_campaign_run(campaign, place, watch, statuses, &error) : MD_FAILED;
    if (status != MD_OK)
        progress_error(display, error.message);
    ranks_take_largest(&status, 1);
    if (statuses && status == MD_OK) {
        ranks_take_largest(statuses, report.jobs);
        status = place->rank == 0 ? (int)conclude(campaign, statuses, display) : MD_OK;
    }
    free(statuses);
    return (md_status)status;
}
