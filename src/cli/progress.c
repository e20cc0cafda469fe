#include "cli/progress.h"

#include "base/clock.h"
#include "cli/print.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include <unistd.h>

enum { BAR_WIDTH = 24 };

static const double REDRAW_SECONDS = 0.1, LOG_SECONDS = 60;

static void put_duration(double seconds) {
    long whole = lround(fmin(seconds, 1e9));
    printf("%ld:%02ld:%02ld", whole / 3600, whole / 60 % 60, whole % 60);
}

static void erase_bar(progress *self) {
    if (self->bar_drawn)
        fputs("\r\033[K", stdout);
    self->bar_drawn = false;
    fflush(stdout);
}

static void put_new_results(progress *self, const md_report *report) {
    if (self->quiet || self->shown_results == report->result_count)
        return;
    erase_bar(self);
    print_results(report->results + self->shown_results,
                  report->result_count - self->shown_results);
    self->shown_results = report->result_count;
    fflush(stdout);
}

progress progress_create(bool quiet) {
    return (progress){.quiet = quiet, .terminal = isatty(STDOUT_FILENO), .followed_job = -1};
}

void progress_begin(progress *self, const md_report *report, int64_t layers, const char *notes) {
    self->started = self->followed_since = self->shown_at = md_clock_seconds();
    self->first_step = report->step;
    self->first_time = report->time;
    if (self->quiet)
        return;
    printf("md-run %s: %" PRId64 " atoms, %" PRId64 " steps\n", md_version(), report->atoms,
           report->total_steps);
    printf("backend      %s on %s", report->backend, report->hardware);
    if (report->kernel)
        printf(", %s kernel", report->kernel);
    printf("\nprecision    %s\ntemperature  %.1f K\n", report->precision, report->temperature);
    printf("layers       %" PRId64 "\n%s", layers, notes);
    if (report->was_complete)
        puts("resumed      the run is complete, and its files are left as they are");
    else if (report->step > 0)
        printf("resumed      at step %" PRId64 "\n", report->step);
    if (report->backup_path) {
        fputs("backup       the earlier output is now ", stdout);
        print_text(stdout, report->backup_path);
        putchar('\n');
    }
    put_new_results(self, report);
    fflush(stdout);
}

static void show_progress(progress *self, const md_report *report) {
    double now = md_clock_seconds(), done = (double)report->step / (double)report->total_steps;
    int tenths = (int)(10 * done);
    bool due = self->terminal ? now - self->shown_at > REDRAW_SECONDS || !self->bar_drawn
                              : now - self->shown_at > LOG_SECONDS || tenths > self->shown_tenths;
    if (self->quiet || !due)
        return;
    self->shown_at = now;
    self->shown_tenths = tenths;
    if (self->terminal) {
        fputs("\r[", stdout);
        for (int k = 0; k < BAR_WIDTH; k++)
            putchar(k < done * BAR_WIDTH ? '#' : '.');
        fputs("] ", stdout);
    }
    printf("%3d%%  step %" PRId64 "  %.1f K  ", (int)(100 * done), report->step,
           report->temperature);
    put_duration((now - self->followed_since) * (double)(report->total_steps - report->step) /
                 (double)(report->step - self->first_step));
    fputs(self->terminal ? " left\033[K" : " left  ", stdout);
    if (!self->terminal) {
        print_text(stdout, report->stage);
        putchar('\n');
    }
    self->bar_drawn = self->terminal;
    fflush(stdout);
}

void progress_update(const md_report *report, void *self) {
    put_new_results(self, report);
    show_progress(self, report);
}

void progress_update_job(progress *self, int job, const md_report *report) {
    if (self->followed_job < 0) {
        self->first_step = report->step;
        self->followed_job = job;
        self->followed_since = md_clock_seconds();
        self->shown_tenths = 0;
    }
    bool worth_a_line = self->terminal || md_clock_seconds() - self->shown_at > LOG_SECONDS;
    if (job == self->followed_job && report->step > self->first_step && worth_a_line)
        show_progress(self, report);
}

void progress_end_job(progress *self, int job, const md_report *report) {
    self->followed_job = job == self->followed_job ? -1 : self->followed_job;
    erase_bar(self);
    if (self->quiet || !report)
        return;
    printf("job %-4d %" PRId64 " atoms, %" PRId64 " steps, %s %s on %s, drift %+.1e eV/atom\n", job,
           report->atoms, report->step, report->backend, report->precision, report->hardware,
           report->energy_change);
    fflush(stdout);
}

void progress_end(progress *self, const md_report *report) {
    put_new_results(self, report);
    erase_bar(self);
    if (self->quiet)
        return;
    double seconds = md_clock_seconds() - self->started,
           steps = (double)(report->step - self->first_step);
    if (steps > 0)
        printf("speed        %.3g atom-steps/s, %.4g ns/day (%.2f s; list builds: %" PRId64 ")\n",
               (double)report->atoms * steps / seconds,
               (report->time - self->first_time) * 1e-6 * 86400 / seconds, seconds,
               report->list_builds);
    printf("final        %.1f K, potential energy %.8f eV/atom\n", report->temperature,
           report->potential_energy / (double)report->atoms);
    printf("energy drift %+.2e eV/atom over %g ps", report->energy_change, report->time * 1e-3);
    if (!isnan(report->energy_drift))
        printf(", fitted slope %+.1e eV/atom/ns", report->energy_drift);
    fputs("\noutput       ", stdout);
    print_text(stdout, report->output_path);
    printf(" (%" PRId64 " frame%s)\n", report->frames, report->frames == 1 ? "" : "s");
}

static void complain(progress *self, const char *kind, const char *message) {
    erase_bar(self);
    fprintf(stderr, "md-run: %s: ", kind);
    print_text(stderr, message);
    fputc('\n', stderr);
}

void progress_warn(const char *message, void *self) {
    complain(self, "warning", message);
}

void progress_error(progress *self, const char *message) {
    complain(self, "error", message);
}

void progress_stopped(progress *self, const char *reason) {
    char message[96];
    snprintf(message, sizeof message, "by %s. The same command with --resume goes on", reason);
    complain(self, "stopped", message);
}
