#include "model/thermo.h"

#include "base/units.h"

md_thermo md_thermo_of(const md_totals *totals, const md_cell *cell, double dof,
                       double constrained_kinetic, double volume) {
    double kinetic = md_totals_kinetic_energy(totals),
           heat = fmax(kinetic - constrained_kinetic, 0);
    md_thermo row = {.temperature = dof > 0 ? 2 * heat / (dof * MD_BOLTZMANN) : 0,
                     .kinetic_energy = kinetic,
                     .potential_energy = totals->potential_energy,
                     .conserved_energy = kinetic + totals->potential_energy};
    for (int a = 0; a < 3; a++) {
        row.heat_current[a] = totals->heat_current[a];
        row.heat_current_out_of_plane[a] = totals->heat_current_z[a];
        for (int b = 0; b < 3; b++) {
            row.cell[a][b] = cell->vector[a][b];
            row.virial[a][b] = totals->virial[a][b];
            row.stress[a][b] = -(totals->virial[a][b] + totals->kinetic[a][b]) / volume *
                               MD_GPA_PER_EV_PER_CUBIC_ANGSTROM;
        }
    }
    return row;
}
