/* md-convert: a trajectory or a structure as extended XYZ, or as a topology for MDAnalysis. */
#include "base/memory.h"
#include "formats/other_formats.h"
#include "formats/output_path.h"
#include "formats/prmtop.h"
#include "formats/structure_file.h"
#include "formats/trajectory.h"
#include "formats/xyz_write.h"
#include "model/elements.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char USAGE[] =
    "usage: md-convert IN OUT.xyz|OUT.prmtop [OPTION]...\n"
    "\n"
    "Writes the frames of IN as extended XYZ, or its masses and elements as a topology for\n"
    "MDAnalysis. IN is the output of a finished run, or a structure file that md-run or ASE\n"
    "reads. It may be compressed with gzip, bzip2 or xz.\n"
    "\n"
    "  --stride N      take every N-th frame, from the first (1)\n"
    "  --elements C,N  the element of each atom type, as structure.elements gives them\n"
    "  --format NAME   read IN through ASE, as the format that ASE calls NAME\n"
    "  --overwrite     replace an existing file, with no backup\n";

typedef struct {
    char *from, *to, *ase_format;
    double stride;
    bool overwrite;

    md_settings settings; /* structure.file is `from`, or `unpacked` */
    char *folder, *unpacked;
    md_reading reading;
    md_trajectory *trajectory;
    int64_t frames;
    FILE *file;
    md_output output;
    char *backup;
} job;

/* Runs the Python half of this program, which is installed beside it and prints its own errors. */
static md_status run_python(char *task, const char *format, char *from, char *to, double stride,
                            md_error *error) {
    char self[4096] = "", program[sizeof self + 32], every[32];
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0)
        return MD_FAIL(error, "cannot find this program's folder: %s", strerror(errno));
    snprintf(program, sizeof program, "%.*s/md-convert-ase", (int)(strrchr(self, '/') - self),
             self);
    snprintf(every, sizeof every, "%.0f", stride);
    char *arguments[] = {program, task, format ? (char *)format : "", from, to, every, NULL};
    pid_t child = 0;
    int status = 0, cause = posix_spawn(&child, program, NULL, NULL, arguments, environ);
    if (cause != 0 || waitpid(child, &status, 0) < 0)
        return MD_FAIL(error, "cannot run %s: %s", program, strerror(cause ? cause : errno));
    if (WIFEXITED(status) && WEXITSTATUS(status) == MD_BAD_INPUT)
        return MD_REFUSE(error, "%s was not converted", from);
    return status == 0 ? MD_OK
                       : MD_FAIL(error, "%s failed. It needs Python 3 with ASE and h5py", program);
}

/* The unpacked file keeps its name, which may be all that tells its format. */
static md_status unpack(job *j, md_error *error) {
    const char *slash = strrchr(j->from, '/'), *name = slash ? slash + 1 : j->from;
    MD_TRY(md_string_set(&j->folder, error, "%s.XXXXXX", j->output.temporary));
    if (!mkdtemp(j->folder))
        return MD_FAIL(error, "cannot write %s: %s", j->folder, strerror(errno));
    MD_TRY(
        md_string_set(&j->unpacked, error, "%s/%.*s", j->folder, md_path_stem_length(name), name));
    j->settings.structure.file = j->unpacked;
    return run_python("unpack", md_other_format_of(j->from)->ase_name, j->from, j->unpacked, 1,
                      error);
}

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

static bool is_due(job *j) {
    return j->frames++ % (int64_t)j->stride == 0;
}

static md_status write_trajectory(job *j, md_error *error) {
    MD_TRY(md_trajectory_open(j->settings.structure.file, &j->trajectory, error));
    while (!ferror(j->file)) {
        const md_snapshot *snapshot = NULL;
        MD_TRY(md_trajectory_next(j->trajectory, &snapshot, error));
        if (snapshot->frame.count == 0)
            break;
        if (is_due(j))
            write_snapshot(j->file, &j->reading.system, snapshot);
    }
    return MD_OK;
}

static md_status write_structure(const md_system *system, void *context, md_error *error) {
    job *j = context;
    double *moves = NULL;
    if (!is_due(j))
        return MD_OK;
    MD_TRY(MD_ALLOCATE(moves, system->count, error));
    bool has_fixed = false, has_velocities = false;
    for (int i = 0; i < system->count; i++) {
        moves[i] = !(system->groups[i] & MD_FROZEN_BY_INPUT);
        has_fixed |= moves[i] == 0;
        for (int c = 0; c < 3; c++)
            has_velocities |= system->velocity[c][i] != 0;
    }
    const md_xyz_extra mask = {"move_mask", 'L', 1, has_fixed ? moves : NULL};
    md_xyz_write_frame(j->file, system,
                       &(md_xyz_contents){&mask, 1, has_velocities, 17, NAN, NAN, NAN});
    free(moves);
    return MD_OK;
}

/* For the formats that md-run reads itself. */
static md_status write_frames(job *j, md_format format, md_error *error) {
    bool topology = !md_xyz_is_named(j->to), streams = !topology && format != MD_FORMAT_H5MD;
    j->settings.structure.frame = streams ? MD_UNSET : 0;
    j->reading = (md_reading){
        .settings = &j->settings, .take_frame = streams ? write_structure : NULL, .context = j};
    MD_TRY(md_structure_read(&j->reading, format, error));
    if (j->reading.unused[0])
        fprintf(stderr, "md-convert: warning: %s: md-convert does not use %s\n", j->from,
                j->reading.unused);
    if (topology)
        return md_prmtop_write(j->file, &j->reading.system, error);
    if (format == MD_FORMAT_H5MD)
        return write_trajectory(j, error);
    return md_format_has_one_frame(format) ? write_structure(&j->reading.system, j, error) : MD_OK;
}

static md_status write_output(job *j, md_error *error) {
    md_format format = MD_FORMAT_OTHER;
    md_status told = md_structure_format(j->from, &format, error);
    if (told == MD_OK && format == MD_FORMAT_COMPRESSED) {
        MD_TRY(unpack(j, error));
        told = md_structure_format(j->unpacked, &format, error);
    }
    char *source = j->settings.structure.file;
    if (access(source, R_OK) != 0)
        return told;
    /* What is not text may still be one of ASE's binary formats. */
    bool by_ase = j->ase_format || told != MD_OK || format >= MD_FORMAT_COMPRESSED;
    if (j->settings.structure.elements.count > 0 && (by_ase || format == MD_FORMAT_H5MD))
        return MD_REFUSE(error, "--elements applies to LAMMPS files, XYZ and POSCAR alone");
    if (by_ase && !md_xyz_is_named(j->to))
        return MD_REFUSE(error, "convert %s to .xyz first, and that to a topology", j->from);
    if (by_ase) {
        const md_other_format *known = md_other_format_of(source);
        const char *name = j->ase_format || !known ? j->ase_format : known->ase_name;
        return run_python("convert", name, source, j->output.temporary, j->stride, error);
    }
    MD_TRY(md_open_for_writing(j->output.temporary, &j->file, error));
    md_status status = write_frames(j, format, error);
    MD_TRY(md_close_written(j->file, j->to, error));
    return status;
}

static md_status convert(job *j, md_error *error) {
    if (!md_xyz_is_named(j->to) && !md_path_has_extension(j->to, ".prmtop"))
        return MD_REFUSE(error, "the output must end in .xyz, .extxyz or .prmtop");
    j->settings.structure.file = j->from;
    MD_TRY(md_output_check(j->to, error));
    MD_TRY(md_output_claim(&j->output, j->to, error));
    MD_TRY(write_output(j, error));
    MD_TRY(md_output_make_way(&j->output, j->overwrite, &j->backup, error));
    return md_output_publish(&j->output, error);
}

static md_status parse_elements(char *list, md_type_elements *elements, md_error *error) {
    for (const char *symbol = NULL; (symbol = strtok_r(list, ", ", &list));) {
        if (elements->count == MD_MAX_TYPES)
            return MD_REFUSE(error, "--elements is over the limit of %d types", MD_MAX_TYPES);
        if (!md_element_find(symbol))
            return MD_REFUSE(error, "--elements: '%s' is not a chemical symbol", symbol);
        elements->number[elements->count++] = md_element_find(symbol);
    }
    return MD_OK;
}

static md_status run(job *j, int argc, char **argv, md_error *error) {
    static const struct option FLAGS[] = {
        {"stride", required_argument, NULL, 's'}, {"elements", required_argument, NULL, 'e'},
        {"format", required_argument, NULL, 'f'}, {"overwrite", no_argument, NULL, 'w'},
        {"help", no_argument, NULL, 'h'},         {0},
    };
    for (int code = 0; (code = getopt_long(argc, argv, "h", FLAGS, NULL)) != -1;) {
        if (code == 'h')
            return fputs(USAGE, stdout) >= 0 ? MD_OK : MD_FAIL(error, "cannot print");
        if (code == '?')
            return MD_REFUSE(error, "try 'md-convert --help'");
        j->overwrite |= code == 'w';
        j->ase_format = code == 'f' ? optarg : j->ase_format;
        if (code == 'e')
            MD_TRY(parse_elements(optarg, &j->settings.structure.elements, error));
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
        fprintf(stderr, "md-convert: error: %s%s\n", error.message,
                strstr(error.message, "structure.elements") ? " (here, use --elements C,N)" : "");
    if (j.unpacked) {
        unlink(j.unpacked);
        rmdir(j.folder);
    }
    md_output_release(&j.output);
    md_trajectory_close(j.trajectory);
    md_reading_destroy(&j.reading);
    free(j.unpacked);
    free(j.folder);
    free(j.backup);
    return (int)status;
}
