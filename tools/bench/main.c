/* md-bench: runs each case in a folder of its own. */
#include "base/lines.h"
#include "base/memory.h"
#include "command.h"
#include "peers.h"
#include "report.h"

#include <errno.h>
#include <ftw.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ROWS_PER_CASE = 4 }; /* two precisions and two peers */

typedef struct {
    bench_command command;
    bench_row *rows;
    size_t row_count;
} bench;

static bench_row *add_row(bench *b, const bench_case *c, const bench_result *result) {
    b->rows[b->row_count] = (bench_row){c, *result, NAN, NAN};
    return &b->rows[b->row_count++];
}

static md_status enter_folder(const char *name, md_error *error) {
    if ((mkdir(name, 0777) != 0 && errno != EEXIST) || chdir(name) != 0)
        return MD_FAIL(error, "cannot use the folder %s: %s", name, strerror(errno));
    return MD_OK;
}

static md_status run_ours(bench *b, const bench_case *c, md_error *error) {
    static const char *const PRECISIONS[] = {"engine.precision=mixed", "engine.precision=double"};
    const bench_command *command = &b->command;
    const char *overrides[1 + BENCH_MOST_WORDS];
    memcpy(overrides + 1, command->overrides, sizeof command->overrides);
    md_options options = {.config_path = "run.cfg",
                          .overrides = overrides,
                          .override_count = 1 + command->override_count,
                          .overwrite = true,
                          .threads = command->threads,
                          .device = command->device};
    MD_TRY(bench_write_config(c, command->models, error));
    for (int p = 0; p < MD_COUNT_OF(PRECISIONS); p++) {
        bench_result result;
        overrides[0] = PRECISIONS[p];
        MD_TRY(bench_measure(c, &options, command->seconds, &result, error));
        add_row(b, c, &result);
        if (command->one_precision || strcmp(result.precision, "double") == 0)
            break;
    }
    return MD_OK;
}

/* Sets *rate, to NaN if the peer was not run. */
static md_status run_peer(bench *b, const bench_row *ours, const peer *p, char *program,
                          double *rate, md_error *error) {
    bench_result result = {0};
    if (program || b->command.inputs) {
        MD_TRY(enter_folder(p->name, error));
        MD_TRY(peer_run(p, ours->c, program, &ours->result, &result, error));
        MD_TRY(enter_folder("..", error));
    }
    *rate = result.steps > 0 ? bench_rate(&add_row(b, ours->c, &result)->result) : NAN;
    return MD_OK;
}

static md_status run_case(bench *b, const bench_case *c, md_error *error) {
    size_t first = b->row_count;
    MD_TRY(enter_folder(c->name, error));
    MD_TRY(run_ours(b, c, error));
    size_t ours_end = b->row_count;
    double gpumd = NAN, lammps = NAN;
    MD_TRY(run_peer(b, &b->rows[first], &peer_gpumd, b->command.gpumd, &gpumd, error));
    MD_TRY(run_peer(b, &b->rows[first], &peer_lammps, b->command.lmp, &lammps, error));
    for (size_t k = first; k < b->row_count; k++) {
        if (k < ours_end) {
            b->rows[k].times_gpumd = bench_rate(&b->rows[k].result) / gpumd;
            b->rows[k].times_lammps = bench_rate(&b->rows[k].result) / lammps;
        }
        report_row(&b->rows[k]);
    }
    return enter_folder("..", error);
}

static md_status run_cases(bench *b, const char *folder, md_error *error) {
    MD_TRY(MD_ALLOCATE(b->rows, ROWS_PER_CASE * b->command.case_count, error));
    MD_TRY(enter_folder(folder, error));
    report_header();
    for (int k = 0; k < b->command.case_count; k++) {
        md_status status = run_case(b, b->command.cases[k], error);
        if (status != MD_OK) {
            md_error_prefix(error, "%s", b->command.cases[k]->name);
            return status;
        }
    }
    return MD_OK;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static md_status run_in_scratch_folder(bench *b, md_error *error) {
    char folder[] = P_tmpdir "/md-bench-XXXXXX";
    if (!mkdtemp(folder))
        return MD_FAIL(error, "cannot make a folder in %s: %s", P_tmpdir, strerror(errno));
    md_status status = run_cases(b, folder, error);
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return status;
}

/* The JSON has the cases that passed, after a failure too. */
static md_status run(bench *b, md_error *error) {
    const bench_command *command = &b->command;
    FILE *json = stdout;
    if (command->json)
        MD_TRY(md_open_for_writing(command->json, &json, error));
    md_status status =
        command->inputs ? run_cases(b, command->inputs, error) : run_in_scratch_folder(b, error);
    report_json(json, b->rows, b->row_count);
    if (command->json)
        MD_TRY(md_close_written(json, command->json, error));
    return status;
}

int main(int argc, char **argv) {
    bench b = {0};
    md_error error;
    md_status status = bench_command_parse(&b.command, argc, argv, &error);
    if (status == MD_OK && b.command.case_count > 0)
        status = run(&b, &error);
    if (status != MD_OK)
        fprintf(stderr, "md-bench: error: %s\n", error.message);
    bench_command_destroy(&b.command);
    free(b.rows);
    return (int)status;
}
