/* Also: what is accepted prints as a config that reads as the same settings. */
#include "fuzz/fuzz.h"

#include "sim/jobs.h"
#include "stage/keys.h"
#include "structure/groups.h"
#include "structure/input.h"

#include <string.h>

static void check_round_trip(const md_settings *settings) {
    md_error error;
    md_config *config = NULL;
    md_settings again;
    char *first = NULL, *second = NULL;
    require(md_config_print(settings, &first, &error) == MD_OK);
    require(md_config_parse(first, "printed", &config, &error) == MD_OK);
    require(md_config_read(config, settings->keys, &again, &error) == MD_OK);
    require(md_config_print(&again, &second, &error) == MD_OK && strcmp(first, second) == 0);
    md_settings_destroy(&again);
    md_config_destroy(config);
    free(first);
    free(second);
}

static md_status resolve(md_config *config, md_settings *settings, md_error *error) {
    MD_TRY(md_jobs_read(config, 0, settings, error));
    check_round_trip(settings);
    MD_TRY(md_structure_check_keys(&settings->structure, config, error));
    MD_TRY(md_groups_check_keys(settings, config, error));
    return md_stages_resolve(settings, config, &(int64_t){0}, error);
}

/* What follows a zero byte is given to --set. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    size_t length = strnlen((const char *)data, size);
    char *override =
        length < size ? strndup((const char *)data + length + 1, size - length - 1) : NULL;
    md_error error;
    md_config *config = NULL;
    md_settings settings = {0};
    md_options options = {.config_path = file_of(data, length),
                          .overrides = (const char *[]){override},
                          .override_count = override != NULL};
    if (md_config_open(&options, &config, &error) == MD_OK)
        resolve(config, &settings, &error);
    md_settings_destroy(&settings);
    md_config_destroy(config);
    free(override);
    return 0;
}
