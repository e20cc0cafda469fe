/* The md_campaign of mdrun.h: checks a config's jobs, and averages their results over the replicas.
 * workers.c runs the jobs. */
#include "jobs/campaign.h"

#include "base/c_locale.h"
#include "base/memory.h"
#include "base/signals.h"
#include "checkpoint/resume.h"
#include "formats/h5md_results.h"
#include "formats/output_path.h"
#include "jobs/average.h"
#include "jobs/sweep_labels.h"
#include "sim/needs.h"
#include "sim/setup.h"

#include <string.h>

static md_status name_value(const md_campaign *self, int value, md_status status, md_error *error) {
    if (status != MD_OK && md_config_has(self->config, "sweep"))
        md_error_prefix(error, "with value %d of the sweep", value + 1);
    return status;
}

/* Also notes output.structure, which a sweep may vary. */
static md_status check_keys(md_campaign *self, md_config *config, const md_options *options,
                            md_error *error) {
    md_settings settings = {0};
    md_status status = md_jobs_check_keys(config, self->jobs, options, &settings, error);
    self->structures[options->job / self->jobs.replicas] = settings.output.structure;
    settings.output.structure = NULL;
    md_settings_destroy(&settings);
    return status;
}

/* This pass builds nothing, so that a bad value is refused at once, wherever it stands. */
static md_status check_all_keys(md_campaign *self, md_options options, md_error *error) {
    md_config *config = NULL;
    md_status status = md_config_copy(self->config, &config, error);
    for (int v = 0; v < self->jobs.values && status == MD_OK; v++) {
        options.job = v * self->jobs.replicas;
        status = name_value(self, v, check_keys(self, config, &options, error), error);
    }
    md_config_destroy(config);
    return status;
}

static md_status check_job(md_campaign *self, md_setup *setup, const md_options *options,
                           md_error *error) {
    MD_TRY(md_setup_create_job(setup, self->config, options, self->layers, error));
    MD_TRY(md_needs_check_memory(setup, error));
    MD_TRY(md_old_files_note_job(&self->old_files, &setup->settings, options, error));
    md_resume resume = {0};
    md_status status = options->resume ? md_resume_find(setup, &resume, error) : MD_OK;
    md_needs one = md_needs_of(setup), *all = &self->needs;
    if (options->job == 0) {
        all->backend = one.backend;
        all->resumed_at = resume.found ? resume.checkpoint.state.step : -1;
    }
    md_checkpoint_destroy(&resume.checkpoint);
    all->atoms = one.atoms > all->atoms ? one.atoms : all->atoms;
    all->steps = one.steps > all->steps ? one.steps : all->steps;
    all->host_bytes = fmax(all->host_bytes, one.host_bytes);
    all->device_bytes = fmax(all->device_bytes, one.device_bytes);
    all->disk_bytes += one.disk_bytes * self->jobs.replicas;
    return status;
}

/* In a long sweep of numbers, one that is past a limit is as a rule the least or the greatest. */
static md_status check_extremes(const md_campaign *self, md_options options, md_error *error) {
    enum { FEW_VALUES = 20 };
    if (self->jobs.values <= FEW_VALUES)
        return MD_OK;
    options.warn = NULL;
    for (int sign = -1; sign <= 1; sign += 2) {
        int value = md_config_sweep_extreme(self->config, sign);
        md_setup setup;
        options.job = value * self->jobs.replicas;
        md_status status = md_setup_create_job(&setup, self->config, &options, self->layers, error);
        md_setup_destroy(&setup);
        MD_TRY(name_value(self, value, status, error));
    }
    return MD_OK;
}

/* Every value of a sweep is checked before any job touches an output. */
static md_status check_values(md_campaign *self, md_options options, md_error *error) {
    MD_TRY(MD_ALLOCATE(self->structures, self->jobs.values, error));
    MD_TRY(check_extremes(self, options, error));
    MD_TRY(check_all_keys(self, options, error));
    for (int v = 0; v < self->jobs.values; v++) {
        md_setup setup;
        options.job = v * self->jobs.replicas;
        md_status status = check_job(self, &setup, &options, error);
        if (v == 0) {
            self->settings = setup.settings;
            setup.settings = (md_settings){0};
            self->notes = setup.notes;
            setup.notes = NULL;
        }
        md_setup_destroy(&setup);
        MD_TRY(name_value(self, v, status, error));
    }
    return MD_OK;
}

/* The caller frees *path. */
static md_status output_of(const md_campaign *self, int job, char **path, md_error *error) {
    MD_TRY(md_string_set(path, error, "%s", self->settings.output.file));
    return md_jobs_number_path(path, job, error);
}

static md_status check_outputs_idle(const md_campaign *self, md_error *error) {
    char *path = NULL;
    md_status status = MD_OK;
    for (int job = 0; job < self->jobs.replicas * self->jobs.values && status == MD_OK; job++)
        if ((status = output_of(self, job, &path, error)) == MD_OK)
            status = md_output_check_idle(path, error);
    free(path);
    return status;
}

static bool has_several_jobs(const md_campaign *self) {
    return self->jobs.replicas > 1 || md_config_has(self->config, "sweep");
}

static md_status count_jobs(md_campaign *self, md_error *error) {
    MD_TRY(md_config_open(&self->options, &self->config, error));
    return md_jobs_count(self->config, &self->jobs, error);
}

static md_status prepare(md_campaign *self, md_error *error) {
    MD_TRY(count_jobs(self, error));
    if (!has_several_jobs(self))
        return MD_OK;
    if (self->options.no_output)
        return MD_REFUSE(
            error, "the results of replicas and sweeps are collected from their output files");
    md_options silent = self->options;
    silent.warn = NULL;
    MD_TRY(check_values(self, silent, error));
    return check_outputs_idle(self, error);
}

/* The builders' notes follow the config, as comments. */
static md_status print_config(const md_campaign *self, char **text, md_error *error) {
    MD_TRY(md_config_print(&self->settings, text, error));
    for (const char *line = self->notes; line && *line; line = strchr(line, '\n') + 1)
        MD_TRY(md_string_set(text, error, "%s# %.*s\n", *text, (int)strcspn(line, "\n"), line));
    return MD_OK;
}

md_status md_check(const md_options *options, md_needs *needs, md_error *error) {
    MD_USE_C_LOCALE;
    md_campaign *campaign = NULL;
    MD_TRY(MD_ALLOCATE(campaign, 1, error));
    campaign->options = *options;
    md_status status = count_jobs(campaign, error);
    if (status == MD_OK)
        status = check_values(campaign, *options, error);
    *needs = campaign->needs;
    if (status == MD_OK)
        status = print_config(campaign, &needs->config, error);
    md_campaign_destroy(campaign);
    return status;
}

md_status md_campaign_create_layered(const md_options *options, const int *layers,
                                     md_campaign **campaign, md_error *error) {
    MD_USE_C_LOCALE;
    MD_TRY(MD_ALLOCATE(*campaign, 1, error));
    (*campaign)->options = *options;
    (*campaign)->layers = layers;
    md_status status = prepare(*campaign, error);
    if (status != MD_OK) {
        md_campaign_destroy(*campaign);
        *campaign = NULL;
    }
    return status;
}

md_status md_campaign_create(const md_options *options, md_campaign **campaign, md_error *error) {
    return md_campaign_create_layered(options, NULL, campaign, error);
}

md_status md_campaign_clear_files(const md_campaign *campaign, const md_placement *place,
                                  md_error *error) {
    MD_USE_C_LOCALE;
    const md_old_files *old = &campaign->old_files;
    const char *output = campaign->settings.output.file;
    int replicas = campaign->jobs.replicas, jobs = replicas * campaign->jobs.values;
    if (campaign->options.resume || !has_several_jobs(campaign))
        return MD_OK;
    if (place->rank == 0)
        MD_TRY(md_old_files_clear_surplus(old, output, campaign->structures[0], jobs, error));
    for (int job = place->rank; job < jobs; job += place->size)
        MD_TRY(
            md_old_files_clear_job(old, output, campaign->structures[job / replicas], job, error));
    return MD_OK;
}

md_status md_campaign_clear(md_campaign *campaign, const md_placement *place, md_error *error) {
    MD_TRY(md_campaign_clear_files(campaign, place, error));
    campaign->cleared = true;
    return MD_OK;
}

md_campaign_report md_campaign_describe(const md_campaign *campaign) {
    return (md_campaign_report){
        .replicas = campaign->jobs.replicas,
        .values = md_config_has(campaign->config, "sweep") ? campaign->jobs.values : 0,
        .jobs = campaign->jobs.replicas * campaign->jobs.values,
        .output_path = campaign->settings.output.file,
        .pooled = campaign->pooled.item,
        .pooled_count = campaign->pooled.count,
        .sweep = campaign->sweep.item,
        .sweep_count = campaign->sweep.count,
    };
}

static md_status read_job(const md_campaign *self, int job, md_results *results, md_error *error) {
    char *path = NULL;
    const char *root = job == 0 && self->jobs.replicas > 1 ? "/replica_results" : "/results";
    md_status status = output_of(self, job, &path, error);
    if (status == MD_OK && md_h5md_read_results(path, root, results, error) != MD_OK)
        status = MD_FAILED;
    free(path);
    return status;
}

static md_status average_value(const md_campaign *self, int value, const int *statuses,
                               md_results *averaged, md_error *error) {
    int count = self->jobs.replicas;
    md_results *replicas = NULL;
    md_status status = MD_ALLOCATE(replicas, count, error);
    for (int r = 0; r < count && status == MD_OK; r++)
        if (statuses[value * count + r] == MD_OK)
            status = read_job(self, value * count + r, &replicas[r], error);
    if (status == MD_OK)
        status = md_average_replicas(replicas, count, &self->settings, averaged, error);
    for (int r = 0; replicas && r < count; r++)
        md_results_destroy(&replicas[r]);
    free(replicas);
    return status;
}

static md_status average_values(md_campaign *self, const int *statuses, md_results *values,
                                md_error *error) {
    bool swept = md_config_has(self->config, "sweep");
    for (int v = 0; v < self->jobs.values; v++)
        MD_TRY(average_value(self, v, statuses, &values[v], error));
    if (swept) {
        MD_TRY(md_sweep_label(self->config, self->jobs.values, &self->sweep, error));
        MD_TRY(md_average_sweep(values, self->jobs.values, &self->sweep, error));
    }
    self->pooled = values[0];
    values[0] = (md_results){0};

    /* A first job that never began may have left another run's file in place. */
    if (statuses[0] == MD_BAD_INPUT)
        return MD_FAIL(
            error, "the combined results are not stored, since the first job could not write %s",
            self->settings.output.file);
    return md_h5md_store_averages(self->settings.output.file,
                                  self->jobs.replicas > 1 ? &self->pooled : NULL,
                                  swept ? &self->sweep : NULL, error);
}

md_status md_campaign_pool(md_campaign *campaign, const int *statuses, md_error *error) {
    MD_USE_C_LOCALE;
    MD_DISCARD_SIGXFSZ;
    if (!has_several_jobs(campaign))
        return MD_OK;
    md_results *values = NULL;
    MD_TRY(MD_ALLOCATE(values, campaign->jobs.values, error));
    md_status status = average_values(campaign, statuses, values, error);
    for (int v = 0; v < campaign->jobs.values; v++)
        md_results_destroy(&values[v]);
    free(values);
    return status;
}

void md_campaign_destroy(md_campaign *campaign) {
    if (!campaign)
        return;
    md_results_destroy(&campaign->pooled);
    md_results_destroy(&campaign->sweep);
    for (int v = 0; campaign->structures && v < campaign->jobs.values; v++)
        free(campaign->structures[v]);
    free(campaign->structures);
    free(campaign->notes);
    free(campaign->old_files.inputs);
    md_settings_destroy(&campaign->settings);
    md_config_destroy(campaign->config);
    free(campaign);
}
