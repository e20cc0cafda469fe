#include "peers.h"

#include "base/lines.h"
#include "base/memory.h"
#include "base/units.h"
#include "forces/tersoff/file.h"

#include <fcntl.h>
#include <math.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

md_status peer_read_numbers(const char *path, const char *lead, double *numbers, int count,
                            md_error *error) {
    char *text = NULL, *last = NULL;
    md_status status = md_lines_read_all(path, &text, error);
    for (char *cursor = text, *line = NULL;
         status == MD_OK && (line = strtok_r(cursor, "\n", &cursor));)
        if (strncmp(line, lead, strlen(lead)) == 0)
            last = line + strlen(lead);
    for (int k = 0; k < count && status == MD_OK; k++) {
        const char *word = last ? md_next_word(&last) : NULL;
        if (!word || md_parse_number(word, &numbers[k], error) != MD_OK)
            status = MD_FAIL(error, "%s has no line \"%s\" with %d numbers", path, lead, count);
    }
    free(text);
    return status;
}

static md_status spawn(const peer *p, char *program, md_error *error) {
    char log[64];
    snprintf(log, sizeof log, "%s.log", p->name);
    char *arguments[2 + MD_COUNT_OF(p->arguments)] = {program};
    memcpy(arguments + 1, p->arguments, sizeof p->arguments);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC,
                                     0666);
    pid_t child = 0;
    int failure = posix_spawnp(&child, program, &actions, NULL, arguments, environ),
        wait_status = 0;
    posix_spawn_file_actions_destroy(&actions);
    if (failure)
        return MD_REFUSE(error, "cannot run %s: %s", program, strerror(failure));
    if (waitpid(child, &wait_status, 0) != child || wait_status != 0)
        return MD_FAIL(error, "%s failed; --inputs DIR keeps its %s", program, log);
    return MD_OK;
}

static md_status write_and_run(const peer *p, peer_input *input, char *program,
                               bench_result *result, md_error *error) {
    if (!(p->forces & 1 << input->c->force))
        return MD_OK;
    MD_TRY(bench_build(input->c, &input->system, error));
    if (input->c->added_forces || input->system.elements.count > p->most_elements ||
        !(p->stages & 1 << input->c->stage))
        return MD_OK;
    bench_potential potential = bench_potential_of(input->c);
    MD_TRY(bench_write_potential(input->c, error));
    if (input->c->force == TERSOFF || input->c->force == ILP)
        MD_TRY(md_tersoff_load(&input->potential, potential.source, &input->system.elements, 0,
                               error));
    const md_interlayer_settings ilp = {
        {[MD_INTERLAYER_ilp] = BENCH_ILP}, MD_INTERLAYER_ilp, 16, 1};
    if (input->c->force == ILP)
        MD_TRY(md_interlayer_load(&input->ilp, &ilp, &input->system.elements, 1, 0, error));
    double steps = 3 * fmin(p->usual_rate / potential.cost / input->system.count, p->usual_steps);
    double fewest = input->c->force == TERSOFF ? 100 : 20;
    input->steps = (int64_t)(fewest * ceil(steps / fewest));
    MD_TRY(p->write(input, error));
    if (!program)
        return MD_OK;
    MD_TRY(spawn(p, program, error));
    result->atoms = input->system.count;
    result->steps = input->steps;
    return p->read(result, error);
}

/* In a bath the energy fluctuates, by kT sqrt(3 / atoms), and five times that is allowed for. A
 * bath also takes the heat of defects that relax, and the peer's shorter run may end anywhere along
 * the way. */
static md_status check_energy(const peer *p, const bench_case *c, const bench_result *ours,
                              double found, md_error *error) {
    bool bath = c->stage != NVE;
    double first = ours->energy, last = bath ? ours->last_energy : first;
    double allowed =
        bench_energy_tolerance(c) + bath * 5 * 300 * MD_BOLTZMANN * sqrt(3.0 / (double)ours->atoms);
    if (found >= fmin(first, last) - allowed && found <= fmax(first, last) + allowed)
        return MD_OK;
    return MD_FAIL(error, "%s ended at %.6f eV/atom, and the case has %.6f", p->name, found, last);
}

md_status peer_run(const peer *p, const bench_case *c, char *program, const bench_result *ours,
                   bench_result *result, md_error *error) {
    *result = (bench_result){.precision = "double",
                             .rebuilds = -1,
                             .startup_seconds = NAN,
                             .temperature = NAN,
                             .energy_drift = NAN};
    snprintf(result->engine, sizeof result->engine, "%s", p->name);
    if (bench_has_nep(c))
        snprintf(result->precision, sizeof result->precision, "single");
    peer_input input = {.c = c};
    md_status status = write_and_run(p, &input, program, result, error);
    md_system_destroy(&input.system);
    md_tersoff_destroy(&input.potential);
    md_interlayer_destroy(&input.ilp);
    return status == MD_OK && result->steps > 0 ? check_energy(p, c, ours, result->energy, error)
                                                : status;
}
