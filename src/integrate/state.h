/* The few numbers that steer a driven step. A backend calls md_control_step once a step, with the
 * sums over its atoms, and follows the turn. The resident GPU kernel calls its parts from several
 * warps, since the atoms need wait only for md_control_steer. */
#ifndef MD_INTEGRATE_STATE_H
#define MD_INTEGRATE_STATE_H

#include "integrate/barostat.h"
#include "integrate/fire.h"
#include "integrate/thermostats.h"

/* Since the protocol began. Energies are those given to the atoms. */
typedef struct {
    double heat[MD_MAX_BATHS];
    double work; /* of the indenter, moved atoms and the heat drive */

    double current[6]; /* the time integral of MD_TERM_CURRENT */
    double indenter_impulse;
    double indenter_energy, indenter_load; /* at present */

    double last_power; /* the near end of the next step's trapezoid */
} md_ledger;

typedef struct {
    md_turn turn;
    md_ledger ledger;
    md_chain chain[MD_MAX_BATHS];
    md_piston piston;
    md_fire fire;
} md_control;

MD_INLINE md_control md_control_begin(const md_protocol *p) {
    md_control control = {0};
    md_piston_begin(&control.piston);
    md_fire_begin(&control.fire, &control.turn, p);
    return control;
}

/* What has left the atoms' kinetic and Tersoff energy. */
MD_INLINE double md_control_balance(const md_control *control) {
    const md_ledger *ledger = &control->ledger;
    double balance = ledger->indenter_energy - ledger->work;
    for (int b = 0; b < MD_MAX_BATHS; b++)
        balance -= ledger->heat[b];
    for (int e = 0; e < 9; e++)
        balance -= control->piston.work.at[e / 3][e % 3];
    return balance;
}

MD_INLINE void md_control_minimize(md_control *control, md_step s, const double *sums) {
    MD_EACH(only, 1) {
        double force[MD_MAX_MODES] = {0};
        for (int k = 0; k < s.protocol->cell.count; k++)
            force[k] = md_piston_force(&control->piston, s, sums, k);
        md_fire_step(&control->fire, s.protocol, s.cue->step, sums, force, control->piston.rate,
                     &control->turn);
    }
}

/* `sums` has MD_TERMS numbers, with zeros for those that the protocol does not sum. */
MD_INLINE void md_control_steer(md_control *control, md_step s, const double *sums) {
    const md_protocol *p = s.protocol;
    md_turn *turn = &control->turn;
    MD_EACH(b, s.has.baths) {
        double sum = sums[MD_TERM_BATH + b];
        if (p->bath[b].thermostat == MD_NOSE_HOOVER)
            turn->scale[b] = md_chain_scale(&control->chain[b], &s.cue->bath[b], s.cue->span, sum);
        else if (p->bath[b].thermostat == MD_BUSSI)
            turn->scale[b] = md_bussi_scale(&s.cue->bath[b], sum);
    }
    MD_EACH(c, s.has.still_centre || s.has.drive ? 3 : 0) {
        if (s.has.still_centre)
            turn->shift[c] = sums[MD_TERM_MOMENTUM + c] / p->mass;
        if (s.has.drive)
            turn->mean_drive[c] = sums[MD_TERM_DRIVE + c] * p->drive_share;
    }
    MD_EACH(only, !s.has.minimizer) {
        turn->kicked = s.cue->span / 2;
        turn->first_kick = turn->last_kick = p->timestep / 2;
        turn->drift = p->timestep;
    }
    if (s.has.minimizer)
        md_control_minimize(control, s, sums);
}

MD_INLINE void md_control_book_baths(md_control *control, md_step s, const double *sums) {
    MD_EACH(b, s.has.baths) {
        const md_bath *bath = &s.protocol->bath[b];
        double sum = sums[MD_TERM_BATH + b], scale = control->turn.scale[b];
        double heat =
            s.has.langevin && bath->thermostat == MD_LANGEVIN ? sum : scale * (2 + scale) * sum;
        if (bath->thermostat == MD_NOSE_HOOVER)
            md_chain_follow_up(&control->chain[b], bath, &s.cue->bath[b], s.cue->span,
                               s.protocol->timestep, sum + heat);
        if (s.has.still_centre)
            heat -= md_dot(control->turn.shift, &sums[MD_TERM_MOMENTUM]) / 2;
        control->ledger.heat[b] += heat;
    }
}

MD_INLINE void md_control_book_work(md_ledger *ledger, md_step s, const double *sums) {
    MD_EACH(only, 1) {
        double power = s.has.held_atoms ? sums[MD_TERM_POWER] : 0;
        if (s.has.drive)
            power += md_dot(s.protocol->drive, &sums[MD_TERM_CURRENT]);
        if (s.has.indenter) {
            ledger->indenter_load = sums[MD_TERM_INDENTER_LOAD];
            ledger->indenter_energy = sums[MD_TERM_INDENTER_ENERGY];
            ledger->indenter_impulse += s.cue->span * ledger->indenter_load;
            power += s.protocol->indenter.speed * ledger->indenter_load;
        }
        ledger->work += s.cue->span * (ledger->last_power + power) / 2;
        ledger->last_power = power;
    }
}

/* Leaves the turn as it is. */
MD_INLINE void md_control_follow_up(md_control *control, md_step s, const double *sums) {
    md_control_book_baths(control, s, sums);
    MD_EACH(k, s.has.current ? 6 : 0) {
        control->ledger.current[k] += s.cue->span * sums[MD_TERM_CURRENT + k];
    }
    if (s.has.held_atoms || s.has.indenter || s.has.drive)
        md_control_book_work(&control->ledger, s, sums);
}

MD_INLINE void md_control_step(md_control *control, md_step s, const double *sums) {
    if (s.has.moving_cell)
        md_piston_prepare(&control->piston, &control->turn);
    md_control_steer(control, s, sums);
    md_control_follow_up(control, s, sums);
    if (s.has.moving_cell)
        md_piston_move(&control->piston, s, sums, &control->turn);
}

#endif
