#include "peers.h"

#include "base/lines.h"
#include "formats/lammps_data.h"
#include "model/elements.h"

#include <inttypes.h>

static md_status write_input(const peer_input *input, md_error *error) {
    bool ilp = input->c->force == ILP;
    MD_TRY(md_lammps_write("sheet.data", &input->system, ilp ? (const double[]){0} : NULL, error));
    md_lammps_types types;
    MD_TRY(md_lammps_types_of(&input->system, &types, error));
    FILE *file = NULL;
    bench_potential potential = bench_potential_of(input->c);
    if (!potential.lammps_file) {
        potential.lammps_file = "sheet.tersoff";
        MD_TRY(bench_write_text(potential.lammps_file, input->potential.text, error));
    }
    if (ilp)
        MD_TRY(bench_write_text("sheet.ilp", input->ilp.text, error));

    MD_TRY(md_open_for_writing("in.lammps", &file, error));
    fprintf(file,
            "units metal\natom_style %s\nboundary p %c %c\nread_data sheet.data\npair_style %s\n"
            "pair_coeff * * %s%s",
            ilp ? "full" : "atomic", input->system.cell.periodic[1] ? 'p' : 'm',
            input->system.cell.periodic[2] ? 'p' : 'm', potential.pair_style,
            ilp ? "ilp/graphene/hbn sheet.ilp C\npair_coeff * * tersoff " : "",
            potential.lammps_file);
    for (int type = 0; type < types.elements.count; type++)
        fprintf(file, " %s", md_element_symbol(types.elements.number[type]));
    fprintf(file,
            "\nneighbor 1.0 bin\nneigh_modify every 1 delay 0 check yes\nfix 1 all %s\n"
            "timestep %g\nthermo %d\nrun %" PRId64 "\nrun %" PRId64 "\n"
            "print \"Final state $(temp) $(etotal)\"\n",
            input->c->stage == NVE ? "nve" : "nvt temp 300 300 0.1",
            input->c->timestep / MD_FS_PER_PS, BENCH_THERMO_EVERY, input->steps / 10, input->steps);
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
                          .stages = 1 << NVE | 1 << NVT,
                          .forces = 1 << TERSOFF | 1 << REBO | 1 << AIREBO | 1 << ILP,
                          .usual_rate = 2e6,
                          .usual_steps = 1e4,
                          .write = write_input,
                          .read = read_result};
