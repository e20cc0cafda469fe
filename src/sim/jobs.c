#include "sim/jobs.h"

#include "base/memory.h"
#include "base/random.h"
#include "forces/keys.h"
#include "formats/output_path.h"
#include "sim/keys.h"
#include "stage/keys.h"
#include "structure/groups.h"
#include "structure/input.h"

#include <string.h>

md_status md_jobs_count(const md_config *config, md_jobs *jobs, md_error *error) {
    md_settings settings;
    md_status status = md_config_read(config, md_config_keys, &settings, error);
    *jobs = (md_jobs){(int)settings.replicas, 1};
    if (status == MD_OK && md_config_has(config, "sweep"))
        status = md_config_sweep_check(config, jobs->replicas, &jobs->values, error);
    md_settings_destroy(&settings);
    return status;
}

/* Each replica gets its own seed, which equals another seed or replica's with a chance of 2^-63. */
static int64_t seed_of(int64_t seed, int replica) {
    md_random_bits bits = md_random((uint64_t)seed, MD_RANDOM_REPLICAS, 0, (uint32_t)replica);
    return replica == 0 ? seed : (int64_t)((uint64_t)bits.word[0] << 31 ^ bits.word[1]);
}

static md_status read_job(md_config *config, md_jobs jobs, int job, md_settings *settings,
                          md_error *error) {
    if (md_config_has(config, "sweep"))
        MD_TRY(md_config_take_sweep_value(config, job / jobs.replicas, error));
    MD_TRY(md_config_read(config, md_config_keys, settings, error));

    /* The config that a job's output stores must run just that job again. */
    settings->replica_count = jobs.replicas;
    settings->seed = seed_of(settings->seed, job % jobs.replicas);
    settings->replicas = job > 0 ? 1 : settings->replicas;
    settings->heads_sweep = job == 0 && md_config_has(config, "sweep");
    return MD_OK;
}

md_status md_jobs_read(md_config *config, int job, md_settings *settings, md_error *error) {
    md_jobs jobs;
    MD_TRY(md_jobs_count(config, &jobs, error));
    if (job < 0 || job >= jobs.replicas * jobs.values)
        return MD_REFUSE(error, "the config has no job %d", job);
    return read_job(config, jobs, job, settings, error);
}

md_status md_jobs_check_keys(md_config *config, md_jobs jobs, const md_options *options,
                             md_settings *settings, md_error *error) {
    MD_TRY(read_job(config, jobs, options->job, settings, error));
    settings->structure.from_arrays = options->atoms != NULL;
    MD_TRY(md_potential_resolve_keys(&settings->potential, config, error));
    MD_TRY(md_structure_check_keys(&settings->structure, config, error));
    MD_TRY(md_groups_check_keys(settings, config, error));
    return md_stages_resolve(settings, config, &(int64_t){0}, error);
}

md_status md_jobs_number_path(char **path, int job, md_error *error) {
    if (!*path || job == 0)
        return MD_OK;
    int stem = md_path_stem_length(*path);
    return md_string_set(path, error, "%.*s.%d%s", stem, *path, job, *path + stem);
}
