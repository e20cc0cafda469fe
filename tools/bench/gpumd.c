#include "peers.h"

#include "base/lines.h"
#include "base/memory.h"
#include "formats/xyz_write.h"
#include "model/elements.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

/* GPUMD wants the atoms within the box, on an open axis too, and the layers as a grouping. */
static md_status write_model(const peer_input *input, md_error *error) {
    md_system centred;
    double *layer = NULL;
    md_status status = md_system_copy(&centred, &input->system, error);
    if (bench_has_nep(input->c) || input->c->melts)
        centred.cell.vector[2][2] = 4 * MD_MAX_CUTOFF;
    if (status == MD_OK && input->ilp.force) {
        centred.cell.vector[2][2] = 4 * input->ilp.cutoff;
        status = MD_ALLOCATE(layer, centred.count, error);
    }
    for (int i = 0; i < centred.count && status == MD_OK; i++) {
        centred.position[2][i] += centred.cell.periodic[2] ? 0 : centred.cell.vector[2][2] / 2;
        if (layer)
            layer[i] = centred.layer[i];
        centred.layer[i] = 0;
    }
    if (status == MD_OK)
        status = md_xyz_write_system("model.xyz", &centred, &(md_xyz_extra){"group", 'I', 1, layer},
                                     1, NAN, error);
    free(layer);
    md_system_destroy(&centred);
    return status;
}

/* Beside ILP, Tersoff's file has no first line, and has the three more numbers of its 1988 form. */
static md_status write_tersoff(const peer_input *input, md_error *error) {
    const md_tersoff_entry *p = md_tersoff_at(&input->potential, 0, 0, 0);
    FILE *file = NULL;
    MD_TRY(md_open_for_writing("tersoff.txt", &file, error));
    if (!input->ilp.force)
        fprintf(file, "tersoff_1989 1 %s\n", md_element_symbol(input->system.elements.number[0]));
    fprintf(file, "%.9g %.9g %.9g %.9g %.9g %.9g %.9g %.9g %.9g %.9g %.9g", p->A, p->B, p->lambda1,
            p->lambda2, p->beta, p->n, p->c, p->d, p->h, p->R - p->D, p->R + p->D);
    if (input->ilp.force)
        fprintf(file, " %.9g %.9g %.9g", p->m, pow(p->lambda3, p->m), p->gamma);
    fputc('\n', file);
    return md_close_written(file, "tersoff.txt", error);
}

/* The layers are grouping 0, and the energies are in meV. */
static md_status write_ilp(const md_interlayer *ilp, md_error *error) {
    const md_interlayer_entry *entry = &ilp->entry[0][0];
    FILE *file = NULL;
    MD_TRY(md_open_for_writing("ilp.txt", &file, error));
    fputs("tersoff_ilp 1 C\n0\n", file);
    for (int k = 0; k < ilp->force->column_count; k++)
        fprintf(file, "%.9g ", entry->parameter[k] * (ilp->force->column[k].is_energy ? 1000 : 1));
    fprintf(file, "1.0 %.9g %.9g\n", entry->normal_cutoff, ilp->cutoff);
    return md_close_written(file, "ilp.txt", error);
}

static md_status write_input(const peer_input *input, md_error *error) {
    MD_TRY(write_model(input, error));
    char potential[64];
    if (bench_has_nep(input->c)) {
        snprintf(potential, sizeof potential, "../%s", bench_potential_of(input->c).source);
    } else {
        snprintf(potential, sizeof potential, "%stersoff.txt", input->ilp.force ? "ilp.txt " : "");
        MD_TRY(write_tersoff(input, error));
    }
    if (input->ilp.force)
        MD_TRY(write_ilp(&input->ilp, error));

    FILE *file = NULL;
    const char *ensemble = input->c->stage == NVE ? "nve" : "nvt_nhc 300 300 100";
    unlink("thermo.out"); /* GPUMD appends to it */
    MD_TRY(md_open_for_writing("run.in", &file, error));
    fprintf(file,
            "potential %s\ntime_step %g\nensemble %s\nrun %" PRId64 "\n"
            "ensemble %s\n%sdump_thermo %" PRId64 "\nrun %" PRId64 "\n",
            potential, input->c->timestep, ensemble, input->steps / 10, ensemble,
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
                         .forces = 1 << TERSOFF | 1 << ILP | 1 << NEP22 | 1 << NEP24,
                         .usual_rate = 1e9,
                         .usual_steps = 1e4,
                         .write = write_input,
                         .read = read_result};
