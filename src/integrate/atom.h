/* One atom's part in a driven step, on the cpu and cuda backends. integrate/integrator.h has the
 * whole.
 *
 * A step is md_atom_open, the forces, md_atom_close, the sum and control, and md_atom_settle. */
#ifndef MD_INTEGRATE_ATOM_H
#define MD_INTEGRATE_ATOM_H

#include "base/real.h"
#include "forces/indenter/formula.h"
#include "integrate/state.h"

typedef struct {
    MD_TURN_MEMBERS(md_real)
} md_real_turn;

enum { MD_TURN_LENGTH = sizeof(md_turn) / sizeof(double) };

typedef struct {
    md_real v[3], a[3];
    md_real mobility, mass; /* each other's inverse. All zeros make an atom that adds nothing */
    int role;
} md_atom;

/* The backend defines these. Every atom adds to the same terms in the same order, so a warp can sum
 * as it goes. */
struct md_term_sink;
MD_INLINE void md_term_add(struct md_term_sink *sink, int term, md_real value);

MD_INLINE bool md_atom_is_held(const md_atom *atom, md_step s) {
    return s.has.held_atoms && atom->role == MD_ROLE_HELD;
}

/* Element (row, k) of a matrix is at 3 * row + k. */
MD_INLINE md_real md_row_dot(const md_real *matrix, int row, const md_real v[3]) {
    return md_real_dot(matrix + 3 * (ptrdiff_t)row, v);
}

MD_INLINE md_real md_column_dot(const md_real *matrix, int column, const double v[3]) {
    return md_fma(MD_REAL(v[2]), matrix[6 + column],
                  md_fma(MD_REAL(v[1]), matrix[3 + column], MD_REAL(v[0]) * matrix[column]));
}

/* The squeeze is added to the kick before both are rounded into v, or fp32 would lose it. */
MD_INLINE void md_atom_kick(md_atom *atom, md_step s, md_real time, const md_real *squeeze) {
    md_real change[3];
    MD_UNROLL
    for (int c = 0; c < 3; c++)
        change[c] =
            squeeze ? md_fma(atom->a[c], time, md_row_dot(squeeze, c, atom->v)) : atom->a[c] * time;
    MD_UNROLL
    for (int c = 0; c < 3; c++)
        atom->v[c] += md_atom_is_held(atom, s) ? 0 : change[c];
}

/* Kicks, and sets how far the atom moves in the frame of the first cell. */
MD_INLINE void md_atom_open(md_atom *atom, md_step s, const md_real_turn *turn, md_real move[3]) {
    md_atom_kick(atom, s, turn->first_kick, NULL);
    if (s.has.minimizer) {
        md_real length = MD_LIBM(sqrt)(md_real_dot(atom->v, atom->v)) * turn->drift;
        MD_UNROLL
        for (int c = 0; c < 3; c++)
            if (length > MD_REAL(MD_FIRE_LONGEST_MOVE))
                atom->v[c] *= MD_REAL(MD_FIRE_LONGEST_MOVE) / length;
    }
    MD_UNROLL
    for (int c = 0; c < 3; c++) {
        move[c] = atom->v[c];
        if (s.has.moving_cell)
            move[c] += md_real_dot(turn->carry[c], atom->v);
        move[c] *= turn->drift;
    }
}

/* Before md_atom_close, if there is an indenter. */
MD_INLINE void md_atom_indent(md_atom *atom, md_step s, const double position[3],
                              struct md_term_sink *sink) {
    double force[3] = {0, 0, 0}, energy = 0;
    if (atom->mass > 0)
        energy = md_indenter_push(&s.protocol->indenter, s.cue->indenter, position, force);
    MD_UNROLL
    for (int c = 0; c < 3; c++)
        atom->a[c] = md_fma(MD_REAL(force[c]), atom->mobility, atom->a[c]);
    md_term_add(sink, MD_TERM_INDENTER_LOAD, MD_REAL(-force[2]));
    md_term_add(sink, MD_TERM_INDENTER_ENERGY, MD_REAL(energy));
}

MD_INLINE void md_atom_drive(md_atom *atom, md_step s, const md_real virial[9],
                             struct md_term_sink *sink) {
    MD_UNROLL
    for (int b = 0; b < 3; b++) {
        md_real force = md_atom_is_held(atom, s) ? 0 : md_column_dot(virial, b, s.protocol->drive);
        atom->a[b] = md_fma(force, atom->mobility, atom->a[b]);
        md_term_add(sink, MD_TERM_DRIVE + b, force);
    }
}

/* md_random_normals, in md_real. */
MD_INLINE void md_real_normals(md_random_bits bits, md_real normal[4]) {
    MD_UNROLL
    for (int k = 0; k < 4; k += 2) {
        md_real radius = MD_LIBM(sqrt)(
            -2 * MD_LIBM(log)((MD_REAL(bits.word[k]) + MD_REAL(0.5)) * MD_REAL(0x1p-32)));
        md_real half_turns = (MD_REAL(bits.word[k + 1]) + MD_REAL(0.5)) * MD_REAL(0x1p-31);
#ifdef __CUDA_ARCH__
        MD_LIBM(sincospi)(half_turns, &normal[k + 1], &normal[k]);
#else
        normal[k] = MD_LIBM(cos)(MD_REAL(M_PI) * half_turns);
        normal[k + 1] = MD_LIBM(sin)(MD_REAL(M_PI) * half_turns);
#endif
        normal[k] *= radius;
        normal[k + 1] *= radius;
    }
}

/* Returns the energy that the atom gains. */
MD_INLINE md_real md_atom_langevin(md_atom *atom, md_step s, int id) {
    const md_bath_cue *bath = &s.cue->bath[atom->role];
    md_real normal[4], gain = 0;
    md_real_normals(
        md_random(s.protocol->seed, MD_RANDOM_LANGEVIN, (uint64_t)s.cue->step, (uint32_t)id),
        normal);
    md_real spread = MD_REAL(bath->spread) * MD_LIBM(sqrt)(atom->mobility);
    MD_UNROLL
    for (int c = 0; c < 3; c++) {
        md_real old = atom->v[c];
        atom->v[c] += md_fma(spread, normal[c], -MD_REAL(bath->loss) * old);
        gain = md_fma(atom->v[c] - old, atom->v[c] + old, gain);
    }
    return gain * atom->mass / 2;
}

MD_INLINE void md_atom_add_fire(const md_atom *atom, md_step s, const md_real_turn *turn,
                                struct md_term_sink *sink) {
    const md_real largest = MD_REAL(MD_FIRE_LARGEST_TERM);
    md_real mass = md_atom_is_held(atom, s) ? 0 : atom->mass, v[3], a[3];
    MD_UNROLL
    for (int c = 0; c < 3; c++) {
        v[c] = atom->v[c] * turn->speed_gauge;
        a[c] = atom->a[c] * turn->pull_gauge;
    }
    md_term_add(sink, MD_TERM_FIRE_SPEED, md_min(mass * md_real_dot(v, v), largest));
    md_term_add(sink, MD_TERM_FIRE_PULL, md_min(mass * md_real_dot(a, a), largest));
    md_term_add(sink, MD_TERM_FIRE_POWER,
                md_max(md_min(mass * md_real_dot(a, v), largest), -largest));
    md_real force2 = mass * mass * md_real_dot(atom->a, atom->a);
    md_term_add(sink, MD_TERM_UNSETTLED,
                force2 <= MD_REAL(s.protocol->tolerance * s.protocol->tolerance) ? 0 : 1);
}

MD_INLINE void md_atom_add_pressure(const md_atom *atom, md_step s, const md_real virial[9],
                                    struct md_term_sink *sink) {
    md_real mass = md_atom_is_held(atom, s) || s.has.minimizer ? 0 : atom->mass;
    MD_UNROLL
    for (int k = 0; k < 6; k++) {
        int a = MD_VOIGT_ROW(k), b = MD_VOIGT_COLUMN(k);
        md_term_add(sink, MD_TERM_PRESSURE + k,
                    md_fma(mass * atom->v[a], atom->v[b], virial[3 * a + b]));
    }
}

MD_INLINE void md_atom_add_current(const md_atom *atom, md_step s, const md_real virial[9],
                                   struct md_term_sink *sink) {
    const md_real normal[3] = {MD_REAL(s.protocol->normal[0]), MD_REAL(s.protocol->normal[1]),
                               MD_REAL(s.protocol->normal[2])};
    md_real counts = s.protocol->current_roles >> atom->role & 1 ? 1 : 0;
    md_real outward = counts * md_real_dot(normal, atom->v);
    MD_UNROLL
    for (int a = 0; a < 3; a++) {
        md_term_add(sink, MD_TERM_CURRENT + a, counts * md_row_dot(virial, a, atom->v));
        md_term_add(sink, MD_TERM_CURRENT + 3 + a, outward * md_row_dot(virial, a, normal));
    }
}

/* With `a` from the new forces. `virial` is read only if md_traits_need_virial. */
MD_INLINE void md_atom_close(md_atom *atom, md_step s, const md_real_turn *turn, int id,
                             const md_real virial[9], struct md_term_sink *sink) {
    if (s.has.drive)
        md_atom_drive(atom, s, virial, sink);
    md_atom_kick(atom, s, turn->last_kick, s.has.moving_cell ? &turn->squeeze[0][0] : NULL);
    if (s.has.moving_cell)
        md_atom_add_pressure(atom, s, virial, sink);
    if (s.has.current)
        md_atom_add_current(atom, s, virial, sink);
    if (s.has.held_atoms)
        md_term_add(sink, MD_TERM_POWER,
                    md_atom_is_held(atom, s) ? -atom->mass * md_real_dot(atom->a, atom->v) : 0);
    if (s.has.minimizer)
        md_atom_add_fire(atom, s, turn, sink);

    md_real energy = atom->mass * md_real_dot(atom->v, atom->v) / 2;
    if (s.has.langevin && atom->role < s.has.baths &&
        s.protocol->bath[atom->role].thermostat == MD_LANGEVIN)
        energy = md_atom_langevin(atom, s, id);
    for (int b = 0; b < s.has.baths; b++)
        md_term_add(sink, MD_TERM_BATH + b, atom->role == b ? energy : 0);
    MD_UNROLL
    for (int c = 0; c < 3; c++)
        if (s.has.still_centre)
            md_term_add(sink, MD_TERM_MOMENTUM + c, atom->mass * atom->v[c]);
}

/* After md_atom_close, if there is a tap. */
MD_INLINE void md_atom_tap(const md_atom *atom, md_step s, const md_real virial[9], int id) {
    const md_tap *tap = &s.protocol->tap;
    if (s.cue->tap_row < 0 || tap->slot[id] < 0)
        return;
    float *value = &tap->value[(s.cue->tap_row * tap->count + tap->slot[id]) * MD_TAP_WIDTH];
    MD_UNROLL
    for (int b = 0; b < 3; b++) {
        value[b] = (float)atom->v[b];
        value[3 + b] = (float)md_column_dot(virial, b, tap->direction);
    }
}

/* Ends the step, with the turn that its sums led to. */
MD_INLINE void md_atom_settle(md_atom *atom, md_step s, const md_real_turn *turn) {
    if (md_atom_is_held(atom, s))
        return;
    MD_UNROLL
    for (int c = 0; c < 3; c++) {
        md_real change =
            md_fma(turn->scale[atom->role], atom->v[c], s.has.still_centre ? -turn->shift[c] : 0);
        if (s.has.drive) {
            md_real excess = turn->mean_drive[c] * atom->mobility;
            atom->a[c] -= excess;
            change -= excess * turn->kicked;
        }
        atom->v[c] += change;
    }
}

#endif
