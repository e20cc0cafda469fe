/* md-run: the command line of the library. */
#include "base/checksum.h"
#include "base/named_text.h"
#include "cli/campaign.h"
#include "cli/print.h"
#include "cli/ranks.h"
#include "cli/stop.h"

#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char USAGE[] =
    "usage: md-run CONFIG [options]\n"
    "       md-run --example NAME\n"
    "\n"
    "Runs the molecular dynamics that a libconfig file describes, and writes an H5MD file.\n"
    "\n"
    "  --backend auto|cuda|cpu|reference  auto takes the GPU if there is one\n"
    "  --kernel flat|dynamic              of the cuda backend (flat)\n"
    "  --precision mixed|double           of the arithmetic (mixed)\n"
    "  --threads N                        of the cpu backend and of spectra (all)\n"
    "  --device N                         CUDA device (the first usable; replicas use all)\n"
    "  --independent                      ignore the other tasks of srun or mpirun\n"
    "  --set key=value                    change a key, as in --set 'stages.[0].steps=100'\n"
    "  --output FILE                      in place of output.file\n"
    "  --overwrite                        replace an existing output, with no backup\n"
    "  --resume                           go on from the output's checkpoint, if it has one\n"
    "  --max-time [D-]HH:MM:SS            stop then, with a checkpoint\n"
    "  --check                            print the settings and needs, and run nothing\n"
    "  --quiet                            print only warnings and errors\n"
    "  --example NAME                     print a config to start from, such as graphene\n"
    "  --version, --help\n"
    "\n"
    "Exit status: 0 done, 1 the run failed, 2 bad input or usage, 3 stopped at --max-time,\n"
    "128 + N stopped by SIGTERM, SIGINT or SIGUSR1.\n";

static const struct option FLAGS[] = {
    {"backend", required_argument, NULL, 'e'},
    {"kernel", required_argument, NULL, 'e'},
    {"precision", required_argument, NULL, 'e'},
    {"threads", required_argument, NULL, 't'},
    {"device", required_argument, NULL, 'd'},
    {"independent", no_argument, NULL, 'i'},
    {"set", required_argument, NULL, 's'},
    {"output", required_argument, NULL, 'o'},
    {"overwrite", no_argument, NULL, 'w'},
    {"resume", no_argument, NULL, 'r'},
    {"max-time", required_argument, NULL, 'm'},
    {"check", no_argument, NULL, 'c'},
    {"quiet", no_argument, NULL, 'q'},
    {"example", required_argument, NULL, 'x'},
    {"version", no_argument, NULL, 'v'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

typedef struct {
    md_options options;
    char **overrides; /* owned, with room for one for each argument */
    bool quiet, independent, check;
    double max_seconds;
    bool finished; /* by a flag that only prints */
} command;

static md_status refuse_usage(const char *why) {
    fprintf(stderr, "%sTry 'md-run --help'.\n", why);
    return MD_BAD_INPUT;
}

static md_status parse_count(const char *flag, const char *text, int least, int *count) {
    char *end = NULL;
    long value = strtol(text, &end, 10);
    if (end == text || *end || value < least || value > 65535) {
        fprintf(stderr, "md-run: error: --%s needs a whole number from %d to 65535\n", flag, least);
        return MD_BAD_INPUT;
    }
    *count = (int)value;
    return MD_OK;
}

static md_status print_example(const char *name) {
    extern const md_named_text md_examples[];
    const char *text = md_named_text_find(md_examples, name);
    if (text)
        return fputs(text, stdout) >= 0 && fflush(stdout) == 0 ? MD_OK : MD_FAILED;
    char names[512];
    md_named_text_names(md_examples, names, sizeof names);
    fprintf(stderr, "md-run: error: the examples are%s\n", names);
    return MD_BAD_INPUT;
}

static md_status take_flag(command *cmd, int code, const char *name, const char *value) {
    md_options *options = &cmd->options;
    char **override = &cmd->overrides[options->override_count];
    switch (code) {
    case 'e':
    case 's':
        if ((code == 'e' ? asprintf(override, "engine.%s=%s", name, value)
                         : asprintf(override, "%s", value)) < 0)
            return MD_FAILED;
        options->override_count++;
        return MD_OK;
    case 't':
        return parse_count(name, value, 1, &options->threads);
    case 'd':
        return parse_count(name, value, 0, &options->device);
    case 'i':
        cmd->independent = true;
        return MD_OK;
    case 'o':
        options->output_path = value;
        return *value ? MD_OK : refuse_usage("md-run: error: --output needs a file name\n");
    case 'w':
        options->overwrite = true;
        return MD_OK;
    case 'r':
        options->resume = true;
        return MD_OK;
    case 'm':
        cmd->max_seconds = stop_parse_time(value);
        return cmd->max_seconds >= 0
                   ? MD_OK
                   : refuse_usage("md-run: error: --max-time needs HH:MM:SS, as in 03:50:00\n");
    case 'c':
        cmd->check = true;
        return MD_OK;
    case 'q':
        cmd->quiet = true;
        return MD_OK;
    case 'x':
        cmd->finished = true;
        return print_example(value);
    case 'v':
        printf("md-run %s\n", md_version());
        cmd->finished = true;
        return MD_OK;
    case 'h':
        fputs(USAGE, stdout);
        cmd->finished = true;
        return MD_OK;
    default:
        return refuse_usage(""); /* getopt has said why */
    }
}

static md_status parse_command(command *cmd, int argc, char **argv) {
    int code = 0, index = 0;
    while ((code = getopt_long(argc, argv, "h", FLAGS, &index)) != -1) {
        md_status status = take_flag(cmd, code, FLAGS[index].name, optarg);
        if (status != MD_OK || cmd->finished)
            return status;
    }
    if (argc - optind != 1)
        return refuse_usage(
            "md-run: error: give one config file\nusage: md-run CONFIG [options]\n");
    cmd->options.config_path = argv[optind];
    cmd->options.overrides = (const char *const *)cmd->overrides;
    return MD_OK;
}

static md_status run_stages(md_simulation *simulation, progress *display, md_error *error) {
    md_report report = md_simulation_report(simulation);
    progress_begin(display, &report, md_simulation_layers(simulation, NULL),
                   md_simulation_notes(simulation));
    md_status status = md_simulation_advance(simulation, INT64_MAX, error);
    if (status != MD_OK && status != MD_STOPPED)
        return status;
    md_status closing = md_simulation_close(simulation, error);
    if (closing != MD_OK)
        return closing;
    report = md_simulation_report(simulation);
    progress_end(display, &report);
    return status;
}

static md_status run_alone(const md_options *options, progress *display) {
    md_error error;
    md_simulation *simulation = NULL;
    md_status status = md_simulation_create(options, &simulation, &error);
    if (status == MD_OK)
        status = run_stages(simulation, display, &error);
    if (status == MD_STOPPED)
        progress_stopped(display, stop_reason());
    else if (status != MD_OK)
        progress_error(display, error.message);
    md_simulation_destroy(simulation);
    return status;
}

static md_status check(const md_options *options, progress *display) {
    md_error error;
    md_needs needs = {0};
    md_status status = md_check(options, &needs, &error);
    if (status != MD_OK)
        progress_error(display, error.message);
    else if (!display->quiet)
        print_needs(&needs);
    free(needs.config);
    return status;
}

static uint32_t add_text(uint32_t sum, const char *text) {
    return text ? md_checksum(sum, text, strlen(text) + 1) : sum;
}

/* Joined processes divide the jobs of one config, so any other config would be skipped. */
static md_status check_same_command(const md_options *options, md_error *error) {
    char *folder = getcwd(NULL, 0);
    uint32_t sum =
        add_text(add_text(add_text(0, folder), options->config_path), options->output_path);
    free(folder);
    for (int k = 0; k < options->override_count; k++)
        if (strncmp(options->overrides[k], "engine.", strlen("engine.")) != 0)
            sum = add_text(sum, options->overrides[k]);
    int extremes[2] = {(int)(sum >> 1), -(int)(sum >> 1)};
    ranks_take_largest(extremes, 2);
    if (extremes[0] == -extremes[1])
        return MD_OK;
    return MD_REFUSE(error,
                     "the MPI processes share the jobs of one config, but they differ in their "
                     "config, folder, --set or --output. Add --independent to run each on its own");
}

static md_status run(command cmd) {
    progress display = progress_create(cmd.quiet);
    cmd.options.warn = progress_warn;
    cmd.options.progress = progress_update;
    cmd.options.should_stop = stop_is_wanted;
    cmd.options.context = &display;
    if (cmd.check)
        return check(&cmd.options, &display);
    stop_watch(cmd.max_seconds);
    md_error error;
    md_placement place = {
        .size = 1, .node_size = 1, .every_device = cmd.options.device == MD_ANY_DEVICE};
    md_status status = cmd.independent ? MD_OK : ranks_join(&place, &error);
    display.terminal &= place.size == 1;
    if (status == MD_OK)
        status = check_same_command(&cmd.options, &error);

    /* No process starts unless all can. The highest rank that cannot start says why. */
    md_campaign *campaign = NULL;
    if (status == MD_OK)
        status = md_campaign_create(&cmd.options, &campaign, &error);
    int worst[2] = {(int)status, status == MD_OK ? -1 : place.rank};
    ranks_take_largest(worst, 2);
    if (worst[1] == place.rank)
        progress_error(&display, error.message);
    if (worst[0] != MD_OK)
        status = (md_status)worst[0];
    else if (md_campaign_describe(campaign).output_path)
        status = campaign_run(campaign, &place, &display);
    else if (place.rank == 0)
        status = run_alone(&cmd.options, &display);
    md_campaign_destroy(campaign);
    fflush(stdout);
    ranks_take_largest(&(int){0}, 1); /* a barrier: mpirun kills all once one has failed and left */
    ranks_end();
    return status;
}

int main(int argc, char **argv) {
    command cmd = {.options.device = MD_ANY_DEVICE,
                   .overrides = calloc((size_t)argc, sizeof(char *)),
                   .max_seconds = INFINITY};
    md_status status = cmd.overrides ? parse_command(&cmd, argc, argv) : MD_FAILED;
    if (status == MD_OK && !cmd.finished)
        status = run(cmd);
    for (int k = 0; k < cmd.options.override_count; k++)
        free(cmd.overrides[k]);
    free(cmd.overrides);
    return status == MD_STOPPED ? stop_exit_status() : (int)status;
}
