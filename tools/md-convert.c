/* md-convert: an H5MD trajectory as extended XYZ, for OVITO and VMD. */
#include "base/lines.h"
#include "base/memory.h"
#include "formats/h5md_structure.h"
#include "formats/output_path.h"
#include "formats/trajectory.h"
#include "formats/xyz_write.h"

#include <getopt.h>
#include <math.h>
#include <string.h>

static const char USAGE[] =
    "usage: md-convert RUN.h5md OUT.xyz [--stride N] [--overwrite]\n"
    "\n"
    "Writes the frames of a finished run as extended XYZ, with all of their fields.\n"
    "\n"
    "  --stride N   take every N-th frame, from the first (1)\n"
    "  --overwrite  replace an existing file, with no backup\n";

typedef struct {
    const char *from, *to;
    double stride;
    bool overwrite;

    md_system system;
    md_trajectory *trajectory;
    md_output output;
    char *backup;
} job;

static void write_snapshot(FILE *file, md_system *system, const md_snapshot *snapshot) {
    md_frame frame = snapshot->frame;
    memcpy(frame.cell.periodic, system->cell.periodic, sizeof frame.cell.periodic);
    md_system_take_frame(system, &frame);
    const md_xyz_extra extras[] = {
        {"forces", 'R', 3, frame.field[MD_FIELD_FORCE]},
        {"site_energy", 'R', 1, frame.field[MD_FIELD_ENERGY]},
        {"site_virial", 'R', 9, frame.field[MD_FIELD_VIRIAL]},
    };
    md_xyz_write_frame(
        file, system,
        &(md_xyz_contents){.extras = extras,
                           .extra_count = MD_COUNT_OF(extras),
                           .has_velocities = frame.field[MD_FIELD_VELOCITY] != NULL,
                           .digits = snapshot->single ? 9 : 17,
                           .energy = snapshot->has_energy ? snapshot->potential_energy : NAN,
                           .step = (double)snapshot->step,
                           .time = snapshot->time});
}

static md_status write_frames(job *j, FILE *file, md_error *error) {
    for (int64_t number = 0; !ferror(file); number++) {
        const md_snapshot *snapshot = NULL;
        MD_TRY(md_trajectory_next(j->trajectory, &snapshot, error));
        if (snapshot->frame.count == 0)
            break;
        if (number % (int64_t)j->stride == 0)
            write_snapshot(file, &j->system, snapshot);
    }
    return MD_OK;
}

static md_status convert(job *j, md_error *error) {
    if (!md_xyz_is_named(j->to))
        return MD_REFUSE(error, "the output must end in .xyz or .extxyz");
    MD_TRY(md_h5md_read_system(j->from, 0, &j->system, error));
    MD_TRY(md_trajectory_open(j->from, &j->trajectory, error));
    MD_TRY(md_output_check(j->to, error));
    MD_TRY(md_output_claim(&j->output, j->to, error));
    FILE *file = NULL;
    MD_TRY(md_open_for_writing(j->output.temporary, &file, error));
    md_status status = write_frames(j, file, error);
    MD_TRY(md_close_written(file, j->to, error));
    MD_TRY(status);
    MD_TRY(md_output_make_way(&j->output, j->overwrite, &j->backup, error));
    return md_output_publish(&j->output, error);
}

static md_status run(job *j, int argc, char **argv, md_error *error) {
    static const struct option FLAGS[] = {
        {"stride", required_argument, NULL, 's'},
        {"overwrite", no_argument, NULL, 'w'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    for (int code = 0; (code = getopt_long(argc, argv, "h", FLAGS, NULL)) != -1;) {
        if (code == 'h')
            return fputs(USAGE, stdout) >= 0 ? MD_OK : MD_FAIL(error, "cannot print");
        if (code == '?')
            return MD_REFUSE(error, "try 'md-convert --help'");
        j->overwrite |= code == 'w';
        if (code == 's' && (md_parse_number(optarg, &j->stride, error) != MD_OK ||
                            !(j->stride >= 1 && j->stride < 1e15) || j->stride != floor(j->stride)))
            return MD_REFUSE(error, "--stride needs a whole number of at least 1");
    }
    if (argc - optind != 2)
        return MD_REFUSE(error, "give an input and an output, or try 'md-convert --help'");
    j->from = argv[optind];
    j->to = argv[optind + 1];
    return convert(j, error);
}

int main(int argc, char **argv) {
    job j = {.stride = 1};
    md_error error;
    md_status status = run(&j, argc, argv, &error);
    if (status != MD_OK)
        fprintf(stderr, "md-convert: error: %s\n", error.message);
    md_output_release(&j.output);
    md_trajectory_close(j.trajectory);
    md_system_destroy(&j.system);
    free(j.backup);
    return (int)status;
}
