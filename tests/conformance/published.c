/* The answers of LAMMPS, GPUMD and calorine in data/reference/. */
#include "conformance/suites.h"

#include "base/memory.h"
#include "formats/xyz_structure.h"

#include <glob.h>
#include <unistd.h>

typedef struct {
    md_xyz xyz;
    char potential[1024];
    fixture *r;
} reference_file;

static void open_reference(reference_file *file, const char *path) {
    md_reading reading = {.settings = &(md_settings){0}};
    ASSERT_OK(md_xyz_open(&file->xyz, path, &error));
    ASSERT_OK(md_xyz_next(&file->xyz, &error));
    ASSERT_OK(md_xyz_convert(&file->xyz, &reading, &error));
    const char *field = md_xyz_value(&file->xyz, "force_field");
    if (field)
        snprintf(file->potential, sizeof file->potential, "%.*s/%s.cfg",
                 (int)(strrchr(path, '/') - path), path, field);
    else
        snprintf(file->potential, sizeof file->potential, "%s/potentials/%s", MD_DATA,
                 md_xyz_value(&file->xyz, "potential"));
    file->r = fixture_create(&reading.system, file->potential, &engine);
    md_reading_destroy(&reading);
}

static void close_reference(reference_file *file) {
    fixture_destroy(file->r);
    md_xyz_close(&file->xyz);
}

static double number(const md_xyz *xyz, const char *key) {
    double value = NAN;
    ASSERT_OK(md_xyz_numbers(xyz, key, &value, 1, &error));
    return value;
}

static void assert_field(const reference_file *file, md_field field, const char *column,
                         double tolerance) {
    const md_frame *frame = &file->r->frame;
    ASSERT_ALL_NEAR(column, frame->field[field],
                    md_xyz_column_values(&file->xyz, column, md_field_widths[field]),
                    md_frame_length(frame, (int)field), tolerance);
}

static void forces_match(void **path) {
    reference_file file;
    open_reference(&file, *path);
    double virial[9];
    ASSERT_OK(md_xyz_numbers(&file.xyz, "virial", virial, 9, &error));
    /* A normal that is fixed along z makes the virial asymmetric, and LAMMPS has only its upper
     * triangle. Finite differences check the rest. */
    for (int k = 0; k < 9 && md_potential_has_interlayer(&file.r->potential); k++)
        virial[k] = k / 3 > k % 3 ? file.r->backend->totals.virial[k / 3][k % 3] : virial[k];
    fixture_assert_forces(file.r, md_xyz_column_values(&file.xyz, "forces", 3),
                          number(&file.xyz, "energy"), virial);
    close_reference(&file);
}

/* Breaking bonds are chaotic, so past that file's second frame only the forces can be checked. */
static void trajectory_matches(void **path) {
    const tolerances *allowed = tolerances_for(engine.precision);
    bool chaotic = strstr(*path, "bonds_breaking") != NULL;
    double position = chaotic ? allowed->chaotic_position : allowed->position;
    reference_file file;
    open_reference(&file, *path);
    int frames = 1;
    for (;; frames++) {
        ASSERT_OK(md_xyz_next(&file.xyz, &error));
        if (file.xyz.count == 0)
            break;
        fixture_advance(file.r, number(&file.xyz, "timestep"),
                        (int64_t)number(&file.xyz, "step") - file.r->backend->step);
        fixture_confirm_forces(file.r, file.potential);
        if (!chaotic || frames == 1) {
            assert_field(&file, MD_FIELD_POSITION, "pos", position);
            assert_field(&file, MD_FIELD_VELOCITY, "vel", position / 2);
        }
    }
    assert_true(frames >= 3);
    close_reference(&file);
}

static void file_matches(void **path) {
    (strncmp(strrchr(*path, '/'), "/nve_", 5) == 0 ? trajectory_matches : forces_match)(path);
}

/* GPUMD's own models are not part of md-run. data/README.md says where to put them. */
static void nep_file_matches(void **path) {
    if ((strstr(*path, ".nep-2022.") &&
         access(MD_DATA "/reference/nep/C_2022_NEP4.txt", F_OK) != 0) ||
        (strstr(*path, ".nep-2024.") &&
         access(MD_DATA "/reference/nep/C_2024_NEP4.txt", F_OK) != 0))
        skip();
    file_matches(path);
}

static void sites_match(void **path) {
    double tolerance = tolerances_for(engine.precision)->site, current[3];
    reference_file file;
    open_reference(&file, *path);
    assert_field(&file, MD_FIELD_ENERGY, "site_energy", tolerance);
    assert_field(&file, MD_FIELD_VIRIAL, "site_virial", tolerance);
    ASSERT_OK(md_xyz_numbers(&file.xyz, "heat_current", current, 3, &error));
    ASSERT_ALL_NEAR("heat current", file.r->backend->totals.heat_current, current, 3, tolerance);
    close_reference(&file);
}

/* One test for each file that matches. */
static int run_on_files(const char *pattern, CMUnitTestFunction check) {
    glob_t found;
    if (glob(pattern, 0, NULL, &found) != 0) {
        printf("no file matches %s\n", pattern);
        return 1;
    }
    struct CMUnitTest *tests = calloc(found.gl_pathc, sizeof *tests);
    for (size_t k = 0; k < found.gl_pathc; k++)
        tests[k] = (struct CMUnitTest){.name = strrchr(found.gl_pathv[k], '/') + 1,
                                       .test_func = check,
                                       .initial_state = found.gl_pathv[k]};
    int failures = run_chosen_tests(pattern, tests, found.gl_pathc);
    free(tests);
    globfree(&found);
    return failures;
}

int run_published_suite(void) {
    return run_on_files(MD_DATA "/reference/forces/*.xyz", forces_match) +
           run_on_files(MD_DATA "/reference/pairs/*.xyz", file_matches) +
           run_on_files(MD_DATA "/reference/rebo/*.xyz", file_matches) +
           run_on_files(MD_DATA "/reference/nep/*.xyz", nep_file_matches) +
           run_on_files(MD_DATA "/reference/trajectories/*.xyz", trajectory_matches) +
           run_on_files(MD_DATA "/reference/heat_current.xyz", sites_match);
}
