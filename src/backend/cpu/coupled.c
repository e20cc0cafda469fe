#define MD_DOUBLE 1
#include "backend/cpu/coupled.h"

#include "integrate/atom.h"

struct md_term_sink {
    double sums[MD_TERMS];
};

MD_INLINE void md_term_add(struct md_term_sink *sink, int term, double value) {
    sink->sums[term] += value;
}

MD_INLINE md_atom take(const md_cpu_atoms *atoms, int i) {
    const md_host_state *state = &atoms->state;
    md_atom atom = {.mobility = atoms->mobility[i],
                    .mass = state->system.mass[i] * (1 / MD_ACCELERATION_UNIT),
                    .role = state->role[i]};
    md_gather(state->system.velocity, i, atom.v);
    md_gather(state->acceleration, i, atom.a);
    return atom;
}

MD_INLINE void put(md_cpu_atoms *atoms, int i, const md_atom *atom) {
    md_scatter(atoms->state.system.velocity, i, atom->v);
    md_scatter(atoms->state.acceleration, i, atom->a);
}

static md_real_turn turn_of(const md_cpu_atoms *atoms) {
    md_real_turn turn;
    memcpy(&turn, &atoms->state.base.control.turn, sizeof turn);
    return turn;
}

void md_cpu_open(md_cpu_atoms *atoms, md_step s, int tile, double move[3][MD_CPU_TILE]) {
    const md_real_turn turn = turn_of(atoms);
    for (int l = 0, count = md_cpu_lanes(atoms, tile); l < count; l++) {
        int i = tile * MD_CPU_TILE + l;
        md_atom atom = take(atoms, i);
        double own[3];
        md_atom_open(&atom, s, &turn, own);
        md_scatter(atoms->state.system.velocity, i, atom.v);
        for (int c = 0; c < 3; c++)
            move[c][l] = own[c];
    }
}

void md_cpu_close(md_cpu_atoms *atoms, md_step s, int tile, double sums[MD_TERMS]) {

    const md_real_turn turn = turn_of(atoms);
    struct md_term_sink sink = {{0}};
    for (int i = tile * MD_CPU_TILE, end = i + md_cpu_lanes(atoms, tile); i < end; i++) {
        md_atom atom = take(atoms, i);
        if (s.has.indenter) {
            double position[3];
            md_gather(atoms->state.system.position, i, position);
            md_atom_indent(&atom, s, position, &sink);
        }
        md_atom_close(&atom, s, &turn, i, (const double *)atoms->state.virial[i], &sink);
        if (s.has.tap)
            md_atom_tap(&atom, s, (const double *)atoms->state.virial[i], i);
        put(atoms, i, &atom);
    }
    memcpy(sums, sink.sums, sizeof sink.sums);
}

void md_cpu_settle(md_cpu_atoms *atoms, md_step s, int tile) {
    const md_real_turn turn = turn_of(atoms);
    for (int i = tile * MD_CPU_TILE, end = i + md_cpu_lanes(atoms, tile); i < end; i++) {
        md_atom atom = take(atoms, i);
        md_atom_settle(&atom, s, &turn);
        put(atoms, i, &atom);
    }
}
