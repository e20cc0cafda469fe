#include "formats/h5md_header.h"

#include "base/memory.h"
#include "config/config.h"

enum { FORMAT_VERSION = 1 };

static void write_identity(md_h5 *h5) {
    hid_t h5md = md_h5_group(h5, h5->file, "h5md");
    md_h5_attribute(h5, h5md, "version", H5T_NATIVE_INT, 2, (const int[]){1, 1});
    md_h5_string(h5, md_h5_group(h5, h5md, "author"), "name", "N/A");
    hid_t creator = md_h5_group(h5, h5md, "creator");
    md_h5_string(h5, creator, "name", "md-run");
    md_h5_string(h5, creator, "version", MD_VERSION);
}

static md_status write_parameters(md_h5 *h5, const md_h5md_header *header, md_error *error) {
    char *config = NULL;
    MD_TRY(md_config_print(header->settings, &config, error));
    hid_t group = md_h5_group(h5, h5->file, "parameters");
    md_h5_text(h5, group, "config", config);
    free(config);
    md_h5_text(h5, group, "potential", header->potential_text);
    if (header->interlayer_text)
        md_h5_text(h5, group, "interlayer", header->interlayer_text);
    md_h5_string(h5, group, "version", MD_VERSION);
    md_h5_string(h5, group, "device", header->device);
    md_h5_attribute(h5, group, "format", H5T_NATIVE_INT, 0, &(const int){FORMAT_VERSION});
    md_h5_attribute(h5, group, "seed", H5T_NATIVE_INT64, 0, &header->settings->seed);
    md_h5_attribute(h5, group, "job", H5T_NATIVE_INT, 0, &header->job);
    md_h5_attribute(h5, group, "degrees_of_freedom", H5T_NATIVE_DOUBLE, 0, &header->dof);
    md_h5_attribute(h5, group, "closed_at_step", H5T_NATIVE_INT64, 0,
                    &(const int64_t){MD_H5MD_OPEN});
    if (header->settings->replicas > 1 || header->settings->heads_sweep)
        md_h5_attribute(h5, group, "pooled_checksum", H5T_NATIVE_INT64, 0, &(const int64_t){-1});
    return MD_OK;
}

static md_status write_atoms(md_h5 *h5, hid_t group, const md_system *system, md_error *error) {
    md_h5_shape atoms = {1, {(hsize_t)system->count}};
    int *numbers = NULL;
    MD_TRY(MD_ALLOCATE(numbers, system->count, error));
    for (int i = 0; i < system->count; i++)
        numbers[i] = system->elements.number[system->species[i]];
    md_h5_array(h5, group, "species", H5T_NATIVE_INT, atoms, numbers, NULL);
    md_h5_array(h5, group, "mass", H5T_NATIVE_DOUBLE, atoms, system->mass, "amu");
    md_h5_array(h5, group, "layer", H5T_NATIVE_INT, atoms, system->layer, NULL);
    free(numbers);
    return MD_OK;
}

static void write_box(md_h5 *h5, hid_t group, const md_h5md_header *header) {
    const md_cell *cell = &header->system->cell;
    const char *boundary[3];
    for (int k = 0; k < 3; k++)
        boundary[k] = cell->periodic[k] ? "periodic" : "none";
    hid_t box = md_h5_group(h5, group, "box");
    md_h5_attribute(h5, box, "dimension", H5T_NATIVE_INT, 0, &(const int){3});
    md_h5_strings(h5, box, "boundary", 3, boundary);
    if (header->settings->output.trajectory_every == 0)
        md_h5_array(h5, box, "edges", H5T_NATIVE_DOUBLE, (md_h5_shape){2, {3, 3}},
                    header->first_cell.at, "Angstrom");
}

md_status md_h5md_write_header(md_h5 *h5, const md_h5md_header *header, md_error *error) {
    int mark = h5->open_count;
    write_identity(h5);
    MD_TRY(write_parameters(h5, header, error));
    hid_t group = md_h5_group(h5, md_h5_group(h5, h5->file, "particles"), "trajectory");
    write_box(h5, group, header);
    MD_TRY(write_atoms(h5, group, header->system, error));
    md_h5_require_group(h5, "/thermo");
    md_h5_require_group(h5, "/results");
    if (header->settings->replicas > 1)
        md_h5_require_group(h5, "/replica_results");
    if (header->settings->heads_sweep)
        md_h5_require_group(h5, "/sweep");
    md_h5_release(h5, mark);
    return MD_OK;
}

/* Returns a negative id if frames are on, since box/edges is then a group. */
static hid_t find_first_cell(md_h5 *h5) {
    hid_t edges = md_h5_find(h5, MD_H5MD_ATOMS "/box/edges");
    md_h5_shape shape = edges < 0 ? (md_h5_shape){0} : md_h5_shape_of(h5, edges);
    return shape.rank == 2 && shape.size[0] == 3 && shape.size[1] == 3 ? edges : H5I_INVALID_HID;
}

void md_h5md_read_first_cell(md_h5 *h5, md_matrix *cell) {
    hid_t edges = find_first_cell(h5);
    if (edges >= 0)
        md_h5_read_rows(h5, edges, H5T_NATIVE_DOUBLE, 0, 3, cell->at);
}

void md_h5md_write_first_cell(md_h5 *h5, const md_matrix *cell) {
    int mark = h5->open_count;
    hid_t edges = find_first_cell(h5);
    if (edges >= 0)
        md_h5_check(h5,
                    H5Dwrite(edges, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, cell->at));
    md_h5_release(h5, mark);
}

static bool has_parameter(const md_h5 *h5, const char *name) {
    return H5Aexists_by_name(h5->file, "/parameters", name, H5P_DEFAULT) > 0;
}

int64_t md_h5md_job_of(const char *path) {
    md_h5 h5;
    md_h5_open(&h5, path, false);
    int64_t job = has_parameter(&h5, "job") ? md_h5_get_integer(&h5, "/parameters", "job")
                  : has_parameter(&h5, "closed_at_step") ? MD_H5MD_UNKNOWN_JOB
                                                         : 0;
    md_h5_close(&h5);
    return job;
}

bool md_h5md_heads_jobs(const char *path) {
    md_h5 h5;
    md_h5_open(&h5, path, false);
    bool found = has_parameter(&h5, "pooled_checksum");
    md_h5_close(&h5);
    return found;
}

int64_t md_h5md_closed_at(md_h5 *h5) {
    return md_h5_get_integer(h5, "/parameters", "closed_at_step");
}

void md_h5md_mark_closed(md_h5 *h5, int64_t step) {
    md_h5_sync(h5);
    md_h5_set_integer(h5, "/parameters", "closed_at_step", step);
    md_h5_sync(h5);
}
