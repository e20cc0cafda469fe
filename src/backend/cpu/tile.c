/* Loops over a tile's atoms that the compiler vectorises, one atom to a lane. */
#include "backend/cpu/tile.h"

#include "backend/cpu/copy.h"
#include "forces/pair_table.h"
#include "integrate/totals.h"

enum { LANES = MD_CPU_TILE };

static void fill_pair_table(void *table, const md_pair_terms *terms) {
    md_pair_table_fill(table, terms);
}

/* Each atom sums over its own row of a full list, in order of neighbour and image, so neither the
 * threads nor the list's age change a bit. */
static void evaluate_pair_forces(md_cpu_atoms *atoms, int tile) {
    const md_system *system = &atoms->state.system;
    const md_list *list = &atoms->state.pair_list;
    for (int i = tile * MD_CPU_TILE, end = i + md_cpu_lanes(atoms, tile); i < end; i++) {
        double sum[MD_ADDED_VALUES] = {0};
        for (size_t entry = list->first[i]; entry < list->first[i + 1]; entry++) {
            int j = list->neighbors[entry].atom;
            md_real d[3], value[MD_ADDED_VALUES];
            md_cpu_vector_to(atoms, i, &list->neighbors[entry], d);
            if (md_pair_evaluate(atoms->pair_table, system->species[i], system->species[j],
                                 system->layer[i] == system->layer[j], d, value))
                for (int k = 0; k < MD_ADDED_VALUES; k++)
                    sum[k] += value[k];
        }
        memcpy(atoms->added[i], sum, sizeof sum);
        atoms->state.energy[i] += sum[MD_ADDED_ENERGY];
    }
}

static void accelerate(md_cpu_atoms *atoms, int tile, double timestep) {
    int first = tile * LANES, count = md_cpu_lanes(atoms, tile);
    double force[3][LANES] __attribute__((aligned(64)));
    atoms->force->gather_forces(atoms, tile, force);
    for (int c = 0; c < 3; c++) {
        double *restrict a = atoms->state.acceleration[c] + first;
        double *restrict v = atoms->state.system.velocity[c] + first;
        for (int l = 0; l < count; l++) {
            a[l] = force[c][l] * atoms->inverse_mass[first + l];
            v[l] += a[l] * (timestep / 2);
        }
    }
}

MD_INLINE int displace(md_cpu_atoms *atoms, int tile, double move[3][LANES]) {
    md_host_state *state = &atoms->state;
    int first = tile * LANES, count = md_cpu_lanes(atoms, tile), found = 0;
    double step2[LANES] = {0}, moved[3][LANES];
    for (int c = 0; c < 3; c++) {
        double *restrict x = state->system.position[c] + first;
        const double *restrict step = move[c],
                               *build_position = state->list.build_position[c] + first;
        double centre_displacement = atoms->centre[c] - atoms->build_centre[c];
        for (int l = 0; l < count; l++) {
            x[l] += step[l];
            step2[l] += step[l] * step[l];
            moved[c][l] = x[l] - build_position[l] - centre_displacement;
        }
    }
    for (int l = 0; l < count; l++) {
        const double u[3] = {moved[0][l], moved[1][l], moved[2][l]};
        found |=
            (md_list_criterion_exceeded(&state->list.criterion, u) ? MD_CPU_SKIN_EXCEEDED : 0) |
            (step2[l] <= MD_MAX_MOVE * MD_MAX_MOVE ? 0 : MD_CPU_BLEW_UP);
    }
    atoms->force->read_positions(atoms, tile);
    return found;
}

static int move(md_cpu_atoms *atoms, int tile, double timestep) {
    int first = tile * LANES, count = md_cpu_lanes(atoms, tile);
    double step[3][LANES];
    for (int c = 0; c < 3; c++) {
        double *restrict v = atoms->state.system.velocity[c] + first;
        const double *a = atoms->state.acceleration[c] + first;
        for (int l = 0; l < count; l++) {
            v[l] += a[l] * (timestep / 2);
            step[c][l] = v[l] * timestep;
        }
    }
    return displace(atoms, tile, step);
}

static void gather_virials(md_cpu_atoms *atoms, int tile, int weight) {
    atoms->force->gather_virials(atoms, tile);
    for (int i = tile * LANES, end = i + md_cpu_lanes(atoms, tile); atoms->added && i < end; i++)
        for (int k = 0; k < 9; k++)
            atoms->state.virial[i][k / 3][k % 3] += atoms->added[i][MD_ADDED_VIRIAL + k];
    if (atoms->state.interlayer && weight != 0)
        for (int i = tile * LANES, end = i + md_cpu_lanes(atoms, tile); i < end; i++)
            md_host_state_add_interlayer_virial(&atoms->state, i, weight);
}

static md_totals observe(md_cpu_atoms *atoms, int tile) {
    gather_virials(atoms, tile, 1);
    md_host_state *state = &atoms->state;
    md_totals sum = {0};
    for (int i = tile * LANES, end = i + md_cpu_lanes(atoms, tile); i < end; i++) {
        double v[3];
        md_gather(state->system.velocity, i, v);
        if (state->interlayer)
            state->energy[i] += state->interlayer[i][MD_ADDED_ENERGY];
        md_totals atom = md_totals_of_atom(state->system.mass[i], v, state->energy[i],
                                           (const double *)state->virial[i]);
        md_totals_add(&sum, &atom);
    }
    return sum;
}

const md_cpu_kernel MD_CPU_NAME(kernel) = {.force = {[MD_BONDED_tersoff] = &MD_CPU_NAME(tersoff),
                                                     [MD_BONDED_rebo] = &MD_CPU_NAME(rebo),
                                                     [MD_BONDED_airebo] = &MD_CPU_NAME(rebo),
                                                     [MD_BONDED_nep] = &MD_CPU_NAME(nep)},
                                           .interlayer = &MD_CPU_NAME(interlayer),
                                           .pair_table_bytes = sizeof(md_pair_table),
                                           .fill_pair_table = fill_pair_table,
                                           .evaluate_pair_forces = evaluate_pair_forces,
                                           .accelerate = accelerate,
                                           .move = move,
                                           .displace = displace,
                                           .gather_virials = gather_virials,
                                           .observe = observe};
