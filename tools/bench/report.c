#include "report.h"

#include <math.h>

static double microseconds_a_step(const bench_result *result) {
    return 1e6 * result->seconds / (double)result->steps;
}

void report_header(void) {
    printf("%-18s %-13s %-7s %10s %12s %8s %9s %7s %7s  %s\n", "case", "engine", "", "us/step",
           "atom-steps/s", "rebuilds", "device MB", "x GPUMD", "x lmp", "hardware");
}

static void cell(int width, int decimals, double value, bool known) {
    if (known)
        printf(" %*.*f", width, decimals, value);
    else
        printf(" %*s", width, "-");
}

void report_row(const bench_row *row) {
    const bench_result *r = &row->result;
    printf("%-18s %-13s %-7s %10.2f %12.3e", row->c->name, r->engine, r->precision,
           microseconds_a_step(r), bench_rate(r));
    cell(8, 0, (double)r->rebuilds, r->rebuilds >= 0);
    cell(9, 1, 1e-6 * (double)r->device_bytes, r->device_bytes > 0);
    cell(7, 1, row->times_gpumd, !isnan(row->times_gpumd));
    cell(7, 1, row->times_lammps, !isnan(row->times_lammps));
    printf("  %s%s\n", r->hardware, r->many_steps ? ", many steps a launch" : "");
    fflush(stdout);
}

static void json_text(FILE *out, const char *key, const char *text) {
    fprintf(out, "\"%s\": \"", key);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        fprintf(out, *c < ' ' || *c == '"' || *c == '\\' ? "\\u%04x" : "%c", *c);
    fputs("\", ", out);
}

static void json_number(FILE *out, const char *key, double value) {
    fprintf(out, isfinite(value) ? "\"%s\": %.12g, " : "\"%s\": null, ", key, value);
}

void report_json(FILE *out, const bench_row *rows, size_t count) {
    fputc('[', out);
    for (size_t k = 0; k < count; k++) {
        const bench_result *r = &rows[k].result;
        fputs(k ? ",\n {" : "\n {", out);
        json_text(out, "case", rows[k].c->name);
        json_text(out, "engine", r->engine);
        json_text(out, "precision", r->precision);
        json_text(out, "hardware", r->hardware);
        json_number(out, "atoms", (double)r->atoms);
        json_number(out, "steps", (double)r->steps);
        json_number(out, "microseconds_per_step", microseconds_a_step(r));
        json_number(out, "atom_steps_per_second", bench_rate(r));
        json_number(out, "rebuilds", r->rebuilds < 0 ? NAN : (double)r->rebuilds);
        json_number(out, "device_bytes", r->device_bytes ? (double)r->device_bytes : NAN);
        json_number(out, "startup_seconds", r->startup_seconds);
        json_number(out, "temperature", r->temperature);
        json_number(out, "drift_ev_per_atom_ns", r->energy_drift);
        json_number(out, "times_gpumd", rows[k].times_gpumd);
        json_number(out, "times_lammps", rows[k].times_lammps);
        fprintf(out, "\"many_steps\": %s}", r->many_steps ? "true" : "false");
    }
    fputs("\n]\n", out);
}
