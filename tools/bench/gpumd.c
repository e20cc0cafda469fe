#include "peers.h"

#include "base/lines.h"
#include "formats/xyz_write.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

static md_status write_input(const peer_input *input, md_error *error) {
    /* GPUMD wants the atoms within the box, on an open axis too. */
    md_system centred;
    md_status status = md_system_copy(&centred, &input->system, error);
    for (int i = 0; i < centred.count && status == MD_OK; i++)
        centred.position[2][i] += centred.cell.vector[2][2] / 2;
    if (status == MD_OK)
        status = md_xyz_write_system("model.xyz", &centred, NULL, 0, NAN, error);
    md_system_destroy(&centred);
    MD_TRY(status);

    const md_tersoff_entry *p = md_tersoff_at(&input->potential, 0, 0, 0);
    FILE *file = NULL;
    MD_TRY(md_open_for_writing("tersoff.txt", &file, error));
    fprintf(file, "tersoff_1989 1 C\n%.9g %.9g %.9g %.9g %.9g %.9g %.9g %.9g %.9g %.9g %.9g\n",
            p->A, p->B, p->lambda1, p->lambda2, p->beta, p->n, p->c, p->d, p->h, p->R - p->D,
            p->R + p->D);
    MD_TRY(md_close_written(file, "tersoff.txt", error));

    const char *ensemble = input->c->stage == NVE ? "nve" : "nvt_nhc 300 300 100";
    unlink("thermo.out"); /* GPUMD appends to it */
    MD_TRY(md_open_for_writing("run.in", &file, error));
    fprintf(file,
            "potential tersoff.txt\ntime_step %g\nensemble %s\nrun %" PRId64 "\n"
            "ensemble %s\n%sdump_thermo %" PRId64 "\nrun %" PRId64 "\n",
            input->c->timestep, ensemble, input->steps / 10, ensemble,
            input->c->stage == HNEMD ? "compute_hnemd 1000 0 1e-5 0\n" : "",
            input->steps < BENCH_THERMO_EVERY ? input->steps : BENCH_THERMO_EVERY, input->steps);
    return md_close_written(file, "run.in", error);
}

static md_status read_result(bench_result *result, md_error *error) {
    double thermo[3]; /* temperature, kinetic energy, potential energy */
    MD_TRY(peer_read_numbers("thermo.out", "", thermo, 3, error));
    result->temperature = thermo[0];
    result->energy = (thermo[1] + thermo[2]) / (double)result->atoms;
    return peer_read_numbers("gpumd.log", "Time used for this run =", &result->seconds, 1, error);
}

const peer peer_gpumd = {.name = "gpumd",
                         .most_elements = 1,
                         .stages = 1 << NVE | 1 << NVT | 1 << HNEMD,
                         .forces = 1 << TERSOFF,
                         .usual_rate = 1e9,
                         .usual_steps = 1e4,
                         .write = write_input,
                         .read = read_result};
