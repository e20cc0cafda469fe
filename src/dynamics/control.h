/* The few numbers that steer a driven step. Every backend calls md_control_step once a step, with
 * the sums over its atoms, and then follows the turn. On a GPU it runs inside the kernels. */
#ifndef MD_DYNAMICS_CONTROL_H
#define MD_DYNAMICS_CONTROL_H

#include "dynamics/fire.h"
#include "dynamics/thermostats.h"

/* Since the protocol began. Energies are those given to the atoms. */
typedef struct {
    double heat[MD_MAX_BATHS];
    double work;             /* of the cell, the indenter, moved atoms and the heat drive */
    double pressure[6];      /* the time integral of MD_TERM_PRESSURE */
    double indenter_impulse; /* and of the load */
    double indenter_energy, indenter_load; /* at present */
} md_ledger;

typedef struct {
    md_turn turn;
    md_ledger ledger;
    double friction[MD_MAX_BATHS][MD_CHAIN_LENGTH];
    md_fire fire;

    double rate[MD_MAX_MODES];    /* of the cell's free modes, per fs */
    md_matrix deformation;        /* F of the step that has ended */
    md_matrix next, next_inverse; /* and of the next */
    md_matrix increment;          /* the logarithm of the change between them */

    /* The near ends of the next step's trapezoids. */
    double power, cell_work;
} md_control;

MD_INLINE md_control md_control_begin(const md_protocol *p) {
    md_control control = {0};
    control.deformation = control.next = control.next_inverse = md_matrix_diagonal(1);
    md_fire_begin(&control.fire, &control.turn, p);
    return control;
}

/* What has left the atoms' kinetic and Tersoff energy. */
MD_INLINE double md_ledger_balance(const md_ledger *ledger) {
    double balance = ledger->indenter_energy - ledger->work;
    for (int b = 0; b < MD_MAX_BATHS; b++)
        balance -= ledger->heat[b];
    return balance;
}

MD_INLINE void md_control_bath(md_control *control, const md_protocol *p, const md_cue *cue,
                               const double *sums, int b) {
    double sum = sums[MD_TERM_BATH + b];
    if (p->bath[b].thermostat == MD_LANGEVIN) {
        control->ledger.heat[b] += sum;
        return;
    }
    double scale =
        p->bath[b].thermostat == MD_BUSSI
            ? md_bussi_step(&cue->bath[b], sum)
            : md_chain_step(&p->bath[b], &cue->bath[b], cue->span, sum, control->friction[b]);
    control->turn.scale[b] = scale;
    control->ledger.heat[b] += scale * (2 + scale) * sum;
}

MD_INLINE void md_control_momentum(md_control *control, const md_protocol *p, const double *sums) {
    for (int c = 0; c < 3; c++)
        control->turn.shift[c] = sums[MD_TERM_MOMENTUM + c] / p->mass;
    control->ledger.heat[0] -= md_dot(control->turn.shift, &sums[MD_TERM_MOMENTUM]) / 2;
}

MD_INLINE void md_control_work(md_control *control, const md_protocol *p, const md_cue *cue,
                               const double *sums) {
    double power = sums[MD_TERM_POWER] + p->indenter.speed * sums[MD_TERM_INDENTER_LOAD] +
                   md_dot(p->drive, &sums[MD_TERM_CURRENT]);
    control->ledger.work += cue->span * (control->power + power) / 2;
    control->power = power;
    control->ledger.indenter_impulse += cue->span * sums[MD_TERM_INDENTER_LOAD];
    control->ledger.indenter_load = sums[MD_TERM_INDENTER_LOAD];
    control->ledger.indenter_energy = sums[MD_TERM_INDENTER_ENERGY];
}

MD_INLINE md_matrix md_matrix_of_voigt(const double *voigt) {
    md_matrix m;
    MD_UNROLL
    for (int k = 0; k < 6; k++)
        m.at[MD_VOIGT_ROW(k)][MD_VOIGT_COLUMN(k)] = m.at[MD_VOIGT_COLUMN(k)][MD_VOIGT_ROW(k)] =
            voigt[k];
    return m;
}

/* -dH/d(strain) of a free mode. The kT makes the measure dV, where without it it would be d ln V.
 */
MD_INLINE double md_mode_force(const md_control *control, const md_protocol *p, const md_cue *cue,
                               const double *sums, int k) {
    md_matrix mode = p->cell.mode[k];
    return md_matrix_contract(md_matrix_of_voigt(&sums[MD_TERM_PRESSURE]), mode) +
           p->cell.pull[k] * md_matrix_determinant(control->next) +
           cue->bath[0].thermal * md_matrix_trace(mode);
}

/* Half a kick, friction with noise, and half a kick. */
MD_INLINE void md_control_piston(md_control *control, const md_protocol *p, const md_cue *cue,
                                 const double *sums, int k) {
    double kick = md_mode_force(control, p, cue, sums, k) * (cue->span / 2 / p->cell.inertia);
    control->rate[k] =
        (control->rate[k] + kick) * (1 - cue->piston_loss) + cue->piston_noise[k] + kick;
}

MD_INLINE void md_turn_set(double (*member)[3], md_matrix value) {
    MD_UNROLL
    for (int k = 0; k < 9; k++)
        member[k / 3][k % 3] = value.at[k / 3][k % 3];
}

/* Books the work of the cell's last change, and works out its next. */
MD_INLINE void md_control_cell(md_control *control, const md_protocol *p, const md_cue *cue,
                               const double *sums) {
    md_turn *turn = &control->turn;
    md_matrix a = md_matrix_scale(cue->load, p->cell.load);
    for (int k = 0; k < p->cell.count; k++)
        a = md_matrix_add(a, control->rate[k] * turn->drift, p->cell.mode[k]);

    md_matrix pressure = md_matrix_of_voigt(&sums[MD_TERM_PRESSURE]);
    control->ledger.work +=
        (control->cell_work - md_matrix_contract(pressure, control->increment)) / 2;
    control->cell_work = -md_matrix_contract(pressure, a);
    control->increment = a;
    MD_UNROLL
    for (int k = 0; k < 6; k++)
        control->ledger.pressure[k] += cue->span * sums[MD_TERM_PRESSURE + k];

    /* F changes by exp(a), and a velocity by the transpose of exp(-a), half at a time. */
    md_matrix a2 = md_matrix_product(a, a), now = control->next;
    if (!md_protocol_minimizes(p))
        md_turn_set(turn->squeeze,
                    md_matrix_transpose(md_matrix_add(md_matrix_scale(-0.5, a), 0.125, a2)));
    md_matrix next = md_matrix_add(now, 1, md_matrix_product(md_matrix_add(a, 0.5, a2), now));
    control->deformation = now;
    control->next = next;
    md_turn_set(turn->strain, md_matrix_less_identity(next));

    md_matrix inverse = md_matrix_inverse(next);
    md_turn_set(turn->carry, md_matrix_less_identity(md_matrix_scale(
                                 0.5, md_matrix_add(inverse, 1, control->next_inverse))));
    control->next_inverse = inverse;
}

/* `sums` has MD_TERMS numbers, with zeros for those that the protocol does not sum. */
MD_INLINE void md_control_step(md_control *control, const md_protocol *p, const md_cue *cue,
                               const double *sums) {
    md_turn *turn = &control->turn;
    if (md_protocol_minimizes(p)) {
        double force[MD_MAX_MODES];
        for (int k = 0; k < p->cell.count; k++)
            force[k] = md_mode_force(control, p, cue, sums, k);
        md_fire_step(&control->fire, p, cue->step, sums, force, control->rate, turn);
    } else {
        turn->first_kick = turn->last_kick = p->timestep / 2;
        turn->drift = p->timestep;
        for (int b = 0; b < p->bath_count; b++)
            md_control_bath(control, p, cue, sums, b);
        for (int k = 0; k < p->cell.count; k++)
            md_control_piston(control, p, cue, sums, k);
    }
    if (p->stills_momentum)
        md_control_momentum(control, p, sums);
    if (p->drives) {
        for (int c = 0; c < 3; c++)
            turn->mean_drive[c] = sums[MD_TERM_DRIVE + c] / p->driven_atoms;
        turn->kicked = cue->span / 2;
    }
    if (p->holds_atoms || p->indenter.radius > 0 || p->drives)
        md_control_work(control, p, cue, sums);
    if (md_protocol_deforms(p))
        md_control_cell(control, p, cue, sums);
}

#endif
