#include "peers.h"

#include "io/lines.h"
#include "model/elements.h"

#include <inttypes.h>

static const double FS_PER_PS = 1000;

static md_status write_data(const md_system *system, md_error *error) {
    FILE *file = NULL;
    MD_TRY(md_open_for_writing("sheet.data", &file, error));
    fprintf(file,
            "md-bench\n\n%d atoms\n%d atom types\n0 %.17g xlo xhi\n0 %.17g ylo yhi\n"
            "-10 10 zlo zhi\n\nMasses\n\n",
            system->count, system->elements.count, system->cell.vector[0][0],
            system->cell.vector[1][1]);
    for (int s = 0; s < system->elements.count; s++)
        fprintf(file, "%d %g\n", s + 1, md_element_mass(system->elements.number[s]));
    double *const *x = system->position, *const *v = system->velocity;
    fputs("\nAtoms\n\n", file);
    for (int i = 0; i < system->count; i++)
        fprintf(file, "%d %d %.17g %.17g %.17g\n", i + 1, system->species[i] + 1, x[0][i], x[1][i],
                x[2][i]);
    fputs("\nVelocities\n\n", file);
    for (int i = 0; i < system->count; i++)
        fprintf(file, "%d %.17g %.17g %.17g\n", i + 1, v[0][i] * FS_PER_PS, v[1][i] * FS_PER_PS,
                v[2][i] * FS_PER_PS);
    return md_close_written(file, "sheet.data", error);
}

static md_status write_input(const peer_input *input, md_error *error) {
    MD_TRY(write_data(&input->system, error));
    FILE *file = NULL;
    MD_TRY(md_open_for_writing("sheet.tersoff", &file, error));
    fputs(input->potential.text, file);
    MD_TRY(md_close_written(file, "sheet.tersoff", error));

    MD_TRY(md_open_for_writing("in.lammps", &file, error));
    fputs("units metal\nboundary p p m\nread_data sheet.data\npair_style tersoff\n"
          "pair_coeff * * sheet.tersoff",
          file);
    for (int s = 0; s < input->system.elements.count; s++)
        fprintf(file, " %s", md_element_symbol(input->system.elements.number[s]));
    fprintf(file,
            "\nneighbor 1.0 bin\nneigh_modify every 1 delay 0 check yes\nfix 1 all nve\n"
            "timestep %g\nthermo %d\nrun %" PRId64 "\nrun %" PRId64 "\n"
            "print \"Final state $(temp) $(etotal)\"\n",
            input->c->timestep / FS_PER_PS, BENCH_THERMO_EVERY, input->steps / 10, input->steps);
    return md_close_written(file, "in.lammps", error);
}

static md_status read_result(bench_result *result, md_error *error) {
    double state[2];
    MD_TRY(peer_read_numbers("lammps.log", "Final state", state, 2, error));
    result->temperature = state[0];
    result->energy = state[1] / (double)result->atoms;
    return peer_read_numbers("lammps.log", "Loop time of", &result->seconds, 1, error);
}

const peer peer_lammps = {.name = "lammps",
                          .arguments = {"-in", "in.lammps", "-log", "none"},
                          .most_elements = MD_MAX_ELEMENTS,
                          .usual_rate = 2e6,
                          .usual_steps = 1e4,
                          .write = write_input,
                          .read = read_result};
