#include "backend/reference/coupled.h"

#include "forces/indenter/formula.h"

#include <string.h>

typedef struct {
    double x[3], v[3], a[3];
    double mass; /* in eV fs^2 / angstrom^2 */
    int role;
    md_matrix virial;
} atom;

static atom take(const md_host_state *state, int i) {
    atom one = {.mass = state->system.mass[i] / MD_ACCELERATION_UNIT, .role = state->role[i]};
    md_gather(state->system.position, i, one.x);
    md_gather(state->system.velocity, i, one.v);
    md_gather(state->acceleration, i, one.a);
    memcpy(&one.virial, state->virial[i], sizeof one.virial);
    return one;
}

static void put(md_host_state *state, int i, const atom *one) {
    md_scatter(state->system.position, i, one->x);
    md_scatter(state->system.velocity, i, one->v);
    md_scatter(state->acceleration, i, one->a);
}

static void add(double to[3], double factor, const double vector[3]) {
    for (int c = 0; c < 3; c++)
        to[c] += factor * vector[c];
}

static void squeeze(const md_turn *turn, double v[3]) {
    const double old[3] = {v[0], v[1], v[2]};
    for (int c = 0; c < 3; c++)
        v[c] += md_dot(turn->squeeze[c], old);
}

/* The list's anchors follow the cell, and its range shrinks by the least stretch. */
static void deform_cell(md_host_state *state, const md_matrix *change) {
    md_list *list = &state->list;
    state->system.cell =
        md_cell_deform(&state->base.first_cell, &state->base.control.piston.next_deformation);
    for (int i = 0; i < state->system.count; i++) {
        double anchor[3];
        md_gather(list->anchor, i, anchor);
        md_matrix_apply(change, anchor);
        md_scatter(list->anchor, i, anchor);
    }
    double range = md_matrix_least_stretch(*change) * (list->rule.cutoff + list->rule.skin);
    list->rule.skin = range - list->rule.cutoff;
}

bool md_reference_open(md_host_state *state) {
    const md_protocol *p = &state->base.protocol;
    const md_control *control = &state->base.control;
    const md_turn *turn = &control->turn;
    md_matrix change = md_matrix_product(control->piston.next_deformation,
                                         md_matrix_inverse(control->piston.deformation));
    for (int i = 0; i < state->system.count; i++) {
        atom one = take(state, i);
        if (one.role != MD_ROLE_HELD)
            add(one.v, turn->first_kick, one.a);
        double move = md_norm(one.v) * fabs(turn->drift);
        if (md_protocol_minimizes(p) && move > MD_FIRE_LONGEST_MOVE)
            add(one.v, MD_FIRE_LONGEST_MOVE / move - 1, one.v);
        else if (!(move <= MD_MAX_MOVE))
            return false;
        add(one.x, turn->drift, one.v);
        md_matrix_apply(&change, one.x);
        put(state, i, &one);
    }
    if (md_protocol_deforms(p))
        deform_cell(state, &change);
    return true;
}

static void add_outer_forces(const md_protocol *p, const md_cue *cue, atom *one, double *sums) {
    if (p->indenter.radius > 0) {
        double force[3];
        sums[MD_TERM_INDENTER_ENERGY] +=
            md_indenter_push(&p->indenter, cue->indenter, one->x, force);
        sums[MD_TERM_INDENTER_LOAD] -= force[2];
        add(one->a, 1 / one->mass, force);
    }
    for (int a = 0; a < 3 && one->role != MD_ROLE_HELD; a++) {
        add(one->a, p->drive[a] / one->mass, one->virial.at[a]);
        add(&sums[MD_TERM_DRIVE], p->drive[a], one->virial.at[a]);
    }
}

static void add_fluxes(const md_protocol *p, const atom *one, double *sums) {
    bool kinetic = one->role != MD_ROLE_HELD && !md_protocol_minimizes(p);
    for (int k = 0; k < 6 && md_protocol_deforms(p); k++) {
        int a = MD_VOIGT_ROW(k), b = MD_VOIGT_COLUMN(k);
        sums[MD_TERM_PRESSURE + k] +=
            one->virial.at[a][b] + (kinetic ? one->mass * one->v[a] * one->v[b] : 0);
    }
    for (int a = 0; a < 3 && p->current_roles >> one->role & 1; a++) {
        sums[MD_TERM_CURRENT + a] += md_dot(one->virial.at[a], one->v);
        sums[MD_TERM_CURRENT + 3 + a] +=
            md_dot(one->virial.at[a], p->normal) * md_dot(p->normal, one->v);
    }
}

static void add_fire(const md_protocol *p, const md_turn *turn, const atom *one, double *sums) {
    const double terms[3] = {
        one->mass * md_dot(one->v, one->v) * turn->speed_gauge * turn->speed_gauge,
        one->mass * md_dot(one->a, one->a) * turn->pull_gauge * turn->pull_gauge,
        one->mass * md_dot(one->a, one->v) * turn->pull_gauge * turn->speed_gauge};
    for (int k = 0; k < 3; k++)
        sums[MD_TERM_FIRE_SPEED + k] +=
            fmax(-MD_FIRE_LARGEST_TERM, fmin(terms[k], MD_FIRE_LARGEST_TERM));
    sums[MD_TERM_UNSETTLED] += !(one->mass * md_norm(one->a) <= p->tolerance);
}

/* v <- v exp(-span / time) + noise is the exact solution of Langevin's equation with no force. */
static void bathe(const md_protocol *p, const md_cue *cue, int id, atom *one, double *sums) {
    const md_bath_cue *bath = &cue->bath[one->role];
    double *sum = &sums[MD_TERM_BATH + one->role], normal[4];
    if (p->bath[one->role].thermostat == MD_LANGEVIN) {
        *sum -= one->mass * md_dot(one->v, one->v) / 2;
        md_random_normals(md_random(p->seed, MD_RANDOM_LANGEVIN, (uint64_t)cue->step, (uint32_t)id),
                          normal);
        add(one->v, -bath->loss, one->v);
        add(one->v, bath->spread / sqrt(one->mass), normal);
    }
    *sum += one->mass * md_dot(one->v, one->v) / 2;
}

static void record(const md_tap *tap, int64_t row, int slot, const atom *one) {
    double pushed[3] = {0};
    for (int a = 0; a < 3; a++)
        add(pushed, tap->direction[a], one->virial.at[a]);
    for (int c = 0; c < MD_TAP_WIDTH; c++)
        tap->value[(row * tap->count + slot) * MD_TAP_WIDTH + c] =
            (float)(c < 3 ? one->v[c] : pushed[c - 3]);
}

static void close_atom(md_host_state *state, const md_cue *cue, int i, double *sums) {
    const md_protocol *p = &state->base.protocol;
    const md_turn *turn = &state->base.control.turn;
    atom one = take(state, i);
    add_outer_forces(p, cue, &one, sums);
    if (one.role == MD_ROLE_HELD) {
        sums[MD_TERM_POWER] -= one.mass * md_dot(one.a, one.v);
    } else {
        squeeze(turn, one.v);
        add(one.v, turn->last_kick, one.a);
    }
    add_fluxes(p, &one, sums);
    if (md_protocol_minimizes(p) && one.role != MD_ROLE_HELD)
        add_fire(p, turn, &one, sums);
    if (one.role < p->bath_count)
        bathe(p, cue, i, &one, sums);
    add(&sums[MD_TERM_MOMENTUM], one.mass, one.v);
    if (cue->tap_row >= 0 && p->tap.slot[i] >= 0)
        record(&p->tap, cue->tap_row, p->tap.slot[i], &one);
    put(state, i, &one);
}

void md_reference_close(md_host_state *state) {
    md_backend *base = &state->base;
    md_cue cue = md_cue_at(&base->protocol, base->step);
    double sums[MD_TERMS] = {0};
    for (int i = 0; i < state->system.count; i++)
        close_atom(state, &cue, i, sums);
    md_control_step(&base->control, md_backend_step(base, &cue), sums);

    const md_turn *turn = &base->control.turn;
    for (int i = 0; i < state->system.count; i++) {
        atom one = take(state, i);
        if (one.role == MD_ROLE_HELD)
            continue;
        add(one.v, turn->scale[one.role], one.v);
        add(one.v, -1, turn->shift);
        add(one.v, -turn->kicked / one.mass, turn->mean_drive);
        add(one.a, -1 / one.mass, turn->mean_drive);
        put(state, i, &one);
    }
}
