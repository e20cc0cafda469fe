#include "command.h"

#include "base/lines.h"
#include "base/memory.h"

#include <errno.h>
#include <getopt.h>
#include <string.h>

static const char USAGE[] =
    "usage: md-bench [CASE]... [options]\n"
    "\n"
    "Times md-run's engine, checks each result, and prints a table and JSON.\n"
    "\n"
    "  --backend, --kernel, --threads, --device, --set   as for md-run\n"
    "  --precision mixed|double  one of them only\n"
    "  --seconds S               time each case for at least this long (1)\n"
    "  --gpumd BIN, --lmp BIN    run that peer on the same cases\n"
    "  --models DIR              the folder with GPUMD's carbon models, for the NEP cases\n"
    "  --inputs DIR              keep each case's input for md-run, GPUMD and LAMMPS there\n"
    "  --json FILE               write the JSON there\n"
    "\n"
    "Cases (* by default):\n";

static const struct option FLAGS[] = {
    {"backend", required_argument, NULL, 'e'},
    {"kernel", required_argument, NULL, 'e'},
    {"precision", required_argument, NULL, 'p'},
    {"threads", required_argument, NULL, 't'},
    {"device", required_argument, NULL, 'd'},
    {"set", required_argument, NULL, 's'},
    {"seconds", required_argument, NULL, 'S'},
    {"gpumd", required_argument, NULL, 'g'},
    {"lmp", required_argument, NULL, 'l'},
    {"models", required_argument, NULL, 'm'},
    {"inputs", required_argument, NULL, 'i'},
    {"json", required_argument, NULL, 'j'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

/* Peers run in their case's folder. A bare name is left to the PATH. */
static md_status take_program(char **program, const char *given, md_error *error) {
    if (!strchr(given, '/'))
        return md_string_set(program, error, "%s", given);
    free(*program);
    *program = realpath(given, NULL);
    return *program ? MD_OK : MD_REFUSE(error, "cannot run %s: %s", given, strerror(errno));
}

static md_status take_number(bench_command *command, int code, const char *name, md_error *error) {
    double number = 0;
    if (md_parse_number(optarg, &number, error) != MD_OK || !(number >= 0 && number <= 65535))
        return MD_REFUSE(error, "--%s needs a number from 0 to 65535", name);
    if (code == 'S')
        command->seconds = number;
    else
        *(code == 't' ? &command->threads : &command->device) = (int)number;
    return MD_OK;
}

static md_status take_flag(bench_command *command, int code, const char *name, md_error *error) {
    command->one_precision |= code == 'p';
    switch (code) {
    case 'e':
    case 'p':
        return md_string_set(&command->overrides[command->override_count++], error, "engine.%s=%s",
                             name, optarg);
    case 's':
        return md_string_set(&command->overrides[command->override_count++], error, "%s", optarg);
    case 't':
    case 'd':
    case 'S':
        return take_number(command, code, name, error);
    case 'g':
    case 'l':
        return take_program(code == 'g' ? &command->gpumd : &command->lmp, optarg, error);
    case 'm':
        free(command->models);
        command->models = realpath(optarg, NULL);
        return command->models ? MD_OK
                               : MD_REFUSE(error, "cannot read %s: %s", optarg, strerror(errno));
    case 'i':
    case 'j':
        *(code == 'i' ? &command->inputs : &command->json) = optarg;
        return MD_OK;
    default:
        return MD_REFUSE(error, "try 'md-bench --help'");
    }
}

static md_status take_cases(bench_command *command, int count, char **names, md_error *error) {
    for (const bench_case *c = bench_cases; c->name && count == 0; c++)
        if (c->by_default)
            command->cases[command->case_count++] = c;
    for (int k = 0; k < count; k++) {
        const bench_case *c = bench_cases;
        while (c->name && strcmp(c->name, names[k]) != 0)
            c++;
        if (!c->name)
            return MD_REFUSE(error, "there is no case '%s': 'md-bench --help' lists them",
                             names[k]);
        command->cases[command->case_count++] = c;
    }
    return MD_OK;
}

md_status bench_command_parse(bench_command *command, int argc, char **argv, md_error *error) {
    *command = (bench_command){.seconds = 1};
    if (argc > BENCH_MOST_WORDS)
        return MD_REFUSE(error, "the command is over the limit of %d words", BENCH_MOST_WORDS);
    for (int code = 0, index = 0; (code = getopt_long(argc, argv, "h", FLAGS, &index)) != -1;) {
        if (code == 'h') {
            fputs(USAGE, stdout);
            for (const bench_case *c = bench_cases; c->name; c++)
                printf("  %-19s%c %s\n", c->name, c->by_default ? '*' : ' ', c->about);
            return MD_OK;
        }
        MD_TRY(take_flag(command, code, FLAGS[index].name, error));
    }
    return take_cases(command, argc - optind, argv + optind, error);
}

void bench_command_destroy(bench_command *command) {
    for (int k = 0; k < command->override_count; k++)
        free(command->overrides[k]);
    free(command->gpumd);
    free(command->lmp);
    free(command->models);
}
