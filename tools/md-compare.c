/* md-compare: holds one trajectory to another. */
#include "base/lines.h"
#include "formats/trajectory.h"

#include <getopt.h>
#include <inttypes.h>
#include <math.h>

static const char USAGE[] =
    "usage: md-compare A B [--position TOL] [--velocity TOL] [--force TOL] [--energy TOL]\n"
    "\n"
    "Compares two trajectories, H5MD or extended XYZ, frame by frame.\n"
    "\n"
    "  --position TOL  angstrom (0.001)\n"
    "  --velocity TOL  angstrom/fs (half of the position's figure)\n"
    "  --force TOL     eV/angstrom (reported, and judged only if given)\n"
    "  --energy TOL    potential energy in eV/atom (likewise)\n"
    "\n"
    "A value that is not finite always fails.\n"
    "Exit status: 0 they agree, 1 they differ, 2 bad input or usage.\n";

/* The first three are also the md_field that they compare. */
enum { POSITION, VELOCITY, FORCE, ENERGY, QUANTITIES };

typedef struct {
    const char *name, *unit;
    double tolerance;
    bool asked, compared;
    double largest; /* NaN once any difference has been */
    int64_t frame;
    int atom; /* -1 for a total */
} quantity;

typedef struct {
    quantity quantities[QUANTITIES];
    int64_t frames;
    md_error failure; /* the first; empty while they agree */
} comparison;

#define NOTE_FAILURE(c, ...)                                                                       \
    ((c)->failure.message[0] ? (void)0 : md_error_set(&(c)->failure, __VA_ARGS__))

static void note(comparison *c, quantity *q, double difference, int atom, int64_t step) {
    difference = isfinite(difference) ? fabs(difference) : NAN;
    if (!q->compared || (!isnan(q->largest) && !(difference <= q->largest))) {
        q->largest = difference;
        q->frame = c->frames;
        q->atom = atom;
    }
    q->compared = true;
    if (difference <= q->tolerance || c->failure.message[0])
        return;
    char where[64] = "";
    if (step >= 0)
        snprintf(where, sizeof where, " (step %" PRId64 ")", step);
    NOTE_FAILURE(c, "frame %" PRId64 "%s is the first to fail: its %s %s", c->frames, where,
                 q->name, isnan(difference) ? "is NaN or infinite" : "is out of tolerance");
}

static void compare_frames(comparison *c, const md_snapshot *a, const md_snapshot *b) {
    if (a->step >= 0 && b->step >= 0 && a->step != b->step)
        NOTE_FAILURE(c, "frame %" PRId64 " is step %" PRId64 " in A and step %" PRId64 " in B",
                     c->frames, a->step, b->step);
    int64_t step = a->step >= 0 ? a->step : b->step;
    for (int f = POSITION; f <= FORCE; f++) {
        const double *x = a->frame.field[f], *y = b->frame.field[f];
        for (size_t k = 0; k < md_frame_length(&a->frame, f); k++)
            if (x && y)
                note(c, &c->quantities[f], x[k] - y[k], (int)(k / 3), step);
            else if ((x && !isfinite(x[k])) || (y && !isfinite(y[k])))
                note(c, &c->quantities[f], NAN, (int)(k / 3), step);
    }
    if (a->has_energy && b->has_energy)
        note(c, &c->quantities[ENERGY],
             (a->potential_energy - b->potential_energy) / a->frame.count, -1, step);
}

static md_status compare_all(comparison *c, md_trajectory *first, md_trajectory *second,
                             md_error *error) {
    for (;; c->frames++) {
        const md_snapshot *a = NULL, *b = NULL;
        MD_TRY(md_trajectory_next(first, &a, error));
        MD_TRY(md_trajectory_next(second, &b, error));
        int in_a = a->frame.count, in_b = b->frame.count;
        if (c->frames == 0 && (in_a == 0 || in_b == 0))
            return MD_REFUSE(error, "trajectory %s has no frames", in_a == 0 ? "A" : "B");
        if (in_a != in_b && (in_a == 0 || in_b == 0))
            NOTE_FAILURE(c, "%s ends after %" PRId64 " frames, and the other has more",
                         in_a == 0 ? "A" : "B", c->frames);
        else if (in_a != in_b)
            NOTE_FAILURE(c, "frame %" PRId64 " has %d atoms in A and %d in B", c->frames, in_a,
                         in_b);
        if (in_a != in_b || in_a == 0)
            return MD_OK;
        compare_frames(c, a, b);
    }
}

static md_status conclude(const comparison *c, md_error *error) {
    bool any = false;
    for (const quantity *q = c->quantities; q < c->quantities + QUANTITIES; q++) {
        any |= q->compared;
        if (!q->compared && q->asked && c->frames > 0)
            return MD_REFUSE(error, "--%s was given, but not both trajectories have it", q->name);
        if (!q->compared)
            continue;
        printf("%-8s  largest difference %.3e %-11s  frame %" PRId64, q->name, q->largest, q->unit,
               q->frame);
        if (q->atom >= 0)
            printf(", atom %d", q->atom);
        if (isfinite(q->tolerance))
            printf("  (tolerance %g)", q->tolerance);
        putchar('\n');
    }
    if (c->failure.message[0]) {
        printf("FAIL: %s\n", c->failure.message);
        return MD_FAILED;
    }
    if (!any)
        return MD_REFUSE(error, "the trajectories have no quantity in common");
    printf("PASS: %" PRId64 " frames agree\n", c->frames);
    return MD_OK;
}

static md_status compare_files(comparison *c, const char *path_a, const char *path_b,
                               md_error *error) {
    md_trajectory *a = NULL, *b = NULL;
    md_status status = md_trajectory_open(path_a, &a, error);
    if (status == MD_OK)
        status = md_trajectory_open(path_b, &b, error);
    if (status == MD_OK)
        status = compare_all(c, a, b, error);
    md_trajectory_close(a);
    md_trajectory_close(b);
    return status == MD_OK ? conclude(c, error) : MD_BAD_INPUT;
}

static md_status run(int argc, char **argv, md_error *error) {
    static const struct option FLAGS[] = {
        {"position", required_argument, NULL, POSITION},
        {"velocity", required_argument, NULL, VELOCITY},
        {"force", required_argument, NULL, FORCE},
        {"energy", required_argument, NULL, ENERGY},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    comparison c = {.quantities = {{.name = "position", .unit = "angstrom", .tolerance = 1e-3},
                                   {.name = "velocity", .unit = "angstrom/fs"},
                                   {.name = "force", .unit = "eV/angstrom", .tolerance = INFINITY},
                                   {.name = "energy", .unit = "eV/atom", .tolerance = INFINITY}}};
    for (int code = 0; (code = getopt_long(argc, argv, "h", FLAGS, NULL)) != -1;) {
        if (code == 'h') {
            fputs(USAGE, stdout);
            return MD_OK;
        }
        if (code >= QUANTITIES)
            return MD_REFUSE(error, "try 'md-compare --help'");
        quantity *q = &c.quantities[code];
        q->asked = true;
        if (md_parse_number(optarg, &q->tolerance, error) != MD_OK || !(q->tolerance >= 0))
            return MD_REFUSE(error, "--%s needs a number of at least 0, not '%s'", q->name, optarg);
    }
    if (!c.quantities[VELOCITY].asked)
        c.quantities[VELOCITY].tolerance = c.quantities[POSITION].tolerance / 2;
    if (argc - optind != 2)
        return MD_REFUSE(error, "give two trajectories, or try 'md-compare --help'");
    return compare_files(&c, argv[optind], argv[optind + 1], error);
}

int main(int argc, char **argv) {
    md_error error;
    md_status status = run(argc, argv, &error);
    if (status == MD_BAD_INPUT)
        fprintf(stderr, "md-compare: error: %s\n", error.message);
    return (int)status;
}
