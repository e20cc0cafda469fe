#include "sim/old_files.h"

#include "base/memory.h"
#include "formats/h5md_header.h"
#include "formats/output_path.h"
#include "sim/jobs.h"
#include "structure/parts.h"

#include <ctype.h>
#include <dirent.h>
#include <string.h>
#include <sys/stat.h>

static bool is_input(const md_old_files *old, const struct stat *file) {
    for (size_t k = 0; k < old->input_count; k++)
        if (old->inputs[k].device == file->st_dev && old->inputs[k].inode == file->st_ino)
            return true;
    return false;
}

static md_status note_input(md_old_files *old, const char *path, md_error *error) {
    struct stat file;
    if (!path || stat(path, &file) != 0 || is_input(old, &file))
        return MD_OK;
    MD_TRY(MD_RESERVE(old->inputs, old->capacity, old->input_count + 1, error));
    old->inputs[old->input_count++] = (md_file_id){file.st_dev, file.st_ino};
    return MD_OK;
}

md_status md_old_files_note_job(md_old_files *old, const md_settings *settings,
                                const md_options *options, md_error *error) {
    old->overwrite = options->overwrite;
    for (int s = 0; s < settings->stage_count; s++)
        MD_TRY(note_input(old, settings->stages[s].measure.spectrum.ballistic, error));
    MD_TRY(note_input(old, settings->potential.source[settings->potential.bonded], error));
    MD_TRY(note_input(
        old, settings->potential.interlayer.source[settings->potential.interlayer.force], error));
    MD_TRY(note_input(old, settings->structure.file, error));
    for (int p = 0; p < settings->structure.part_count; p++)
        MD_TRY(note_input(old, md_part_file(&settings->structure, p), error));
    return note_input(old, options->config_path, error);
}

static md_status clear(const md_old_files *old, const char *path, md_error *error) {
    struct stat file;
    if (!path || (stat(path, &file) == 0 && (!S_ISREG(file.st_mode) || is_input(old, &file))))
        return MD_OK;
    return md_output_clear(path, old->overwrite, error);
}

md_status md_old_files_clear_structures(const md_old_files *old, const char *output,
                                        const char *structure, md_error *error) {
    char *last_good = NULL;
    MD_TRY(clear(old, structure, error));
    MD_TRY(md_string_set(&last_good, error, "%.*s" MD_LAST_GOOD_SUFFIX, md_path_stem_length(output),
                         output));
    md_status status = clear(old, last_good, error);
    free(last_good);
    return status;
}

/* The caller frees *numbered. */
static md_status path_of_job(const char *path, int job, char **numbered, md_error *error) {
    if (path)
        MD_TRY(md_string_set(numbered, error, "%s", path));
    return md_jobs_number_path(numbered, job, error);
}

md_status md_old_files_clear_job(const md_old_files *old, const char *output, const char *structure,
                                 int job, md_error *error) {
    char *its_output = NULL, *its_structure = NULL;
    md_status status = path_of_job(output, job, &its_output, error);
    if (status == MD_OK)
        status = path_of_job(structure, job, &its_structure, error);
    if (status == MD_OK)
        status = md_old_files_clear_structures(old, its_output, its_structure, error);
    if (status == MD_OK)
        status = clear(old, its_output, error);
    free(its_output);
    free(its_structure);
    return status;
}

/* The job whose output has this name, if the first job's has the name `first`. Otherwise 0. */
static int job_named(const char *name, const char *first) {
    size_t stem = (size_t)md_path_stem_length(first);
    if (strncmp(name, first, stem) != 0 || name[stem] != '.' ||
        !isdigit((unsigned char)name[stem + 1]) || name[stem + 1] == '0')
        return 0;
    char *end = NULL;
    long job = strtol(name + stem + 1, &end, 10);
    return job < MD_MAX_JOBS && strcmp(end, first + stem) == 0 ? (int)job : 0;
}

typedef struct {
    int number;
    bool is_certain;
} old_job;

typedef struct {
    old_job *jobs;
    size_t count, capacity;
} job_list;

/* A user may have given a run of its own a job's name, so the file must say that it is that job. An
 * older file does not say. Beside the first of several jobs, it is backed up and never removed. */
static md_status add_if_job(const char *output, int job, job_list *list, md_error *error) {
    char *path = NULL;
    md_status status = path_of_job(output, job, &path, error);
    int64_t stored = status == MD_OK ? md_h5md_job_of(path) : 0;
    bool belongs = stored == job || (stored == MD_H5MD_UNKNOWN_JOB && md_h5md_heads_jobs(output));
    if (belongs && (status = md_output_check_idle(path, error)) == MD_OK &&
        (status = MD_RESERVE(list->jobs, list->capacity, list->count + 1, error)) == MD_OK)
        list->jobs[list->count++] = (old_job){job, stored == job};
    free(path);
    return status;
}

static md_status find_surplus(const char *output, int jobs, job_list *list, md_error *error) {
    const char *slash = strrchr(output, '/'), *name = slash ? slash + 1 : output;
    char *folder = NULL;
    MD_TRY(md_string_set(&folder, error, "%.*s.", (int)(name - output), output));
    DIR *listing = opendir(folder);
    free(folder);
    md_status status = MD_OK;
    for (struct dirent *entry = NULL; listing && status == MD_OK && (entry = readdir(listing));)
        if (job_named(entry->d_name, name) >= jobs)
            status = add_if_job(output, job_named(entry->d_name, name), list, error);
    if (listing)
        closedir(listing);
    return status;
}

md_status md_old_files_clear_surplus(const md_old_files *old, const char *output,
                                     const char *structure, int jobs, md_error *error) {
    job_list list = {0};
    md_status status = find_surplus(output, jobs, &list, error);
    for (size_t k = 0; k < list.count && status == MD_OK; k++) {
        md_old_files careful = *old;
        careful.overwrite &= list.jobs[k].is_certain;
        status = md_old_files_clear_job(&careful, output, structure, list.jobs[k].number, error);
    }
    free(list.jobs);
    return status;
}
