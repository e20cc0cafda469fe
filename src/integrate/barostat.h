/* The cell in motion: the equations of Martyna, Tobias and Klein, J. Chem. Phys. 101, 4177 (1994),
 * with a Langevin bath on each free mode. */
#ifndef MD_INTEGRATE_BAROSTAT_H
#define MD_INTEGRATE_BAROSTAT_H

#include "integrate/coefficients.h"
#include "integrate/step.h"

typedef struct {
    double rate[MD_MAX_MODES]; /* of the free modes, per fs */

    md_matrix deformation; /* F of the present step */
    double swelling;       /* and its determinant */

    md_matrix next_deformation;
    md_matrix increment, growth; /* the logarithm of the change to that, and the change less 1 */

    /* Since the protocol began, by element: the work done on the atoms, and the time integral of
     * MD_TERM_PRESSURE. Both are summed by trapezoids. */
    md_matrix work, impulse, last_pressure;
} md_piston;

MD_INLINE void md_piston_begin(md_piston *piston) {
    piston->swelling = 1;
    piston->deformation = piston->next_deformation = md_matrix_diagonal(1);
}

/* Any time between a step's forces and its md_control_steer. */
MD_INLINE void md_piston_prepare(md_piston *piston, md_turn *turn) {
    MD_EACH(e, 9) {
        const md_matrix *f = &piston->next_deformation;
        int r = e / 3, c = e % 3, r1 = (r + 1) % 3, r2 = (r + 2) % 3, c1 = (c + 1) % 3,
            c2 = (c + 2) % 3;
        double determinant = md_matrix_determinant(*f);
        double cofactor = f->at[r1][c1] * f->at[r2][c2] - f->at[r1][c2] * f->at[r2][c1];
        turn->carry[c][r] = cofactor / determinant - (r == c);
        piston->deformation.at[r][c] = f->at[r][c];
        if (e == 0)
            piston->swelling = determinant;
    }
}

/* Element (row, column) of the sum of the virial and m v v. */
MD_INLINE double md_pressure_at(const double *sums, int row, int column) {
    return sums[MD_TERM_PRESSURE + (row == column ? row : 6 - row - column)];
}

/* -dH/d(strain) of a free mode. The kT stands for MTK's 2 K / freedoms, and like it makes the
 * measure dV where it would be d ln V. */
MD_INLINE double md_piston_force(const md_piston *piston, md_step s, const double *sums, int k) {
    const md_cell_rule *rule = &s.protocol->cell;
    md_matrix pressure;
    MD_UNROLL
    for (int e = 0; e < 9; e++)
        pressure.at[e / 3][e % 3] = md_pressure_at(sums, e / 3, e % 3);
    return md_matrix_contract(pressure, rule->mode[k]) +
           (rule->pull[k] * piston->swelling +
            s.cue->bath[0].thermal * md_matrix_trace(rule->mode[k]));
}

/* Half a kick, friction with noise, and half a kick. */
MD_INLINE void md_piston_push(md_piston *piston, md_step s, const double *sums) {
    MD_EACH(k, MD_MAX_MODES) {
        double kick = md_piston_force(piston, s, sums, k) * s.cue->piston_kick;
        piston->rate[k] = md_scalar_fma(piston->rate[k] + kick, 1 - s.cue->piston_loss,
                                        s.cue->piston_noise[k] + kick);
    }
}

/* After md_control_steer. With the increment a, F changes by exp(a), and a velocity by the
 * transpose of exp(-a). The second order is kept on the diagonal, where it would add up. */
MD_INLINE void md_piston_move(md_piston *piston, md_step s, const double *sums, md_turn *turn) {
    const md_cell_rule *rule = &s.protocol->cell;
    if (!s.has.minimizer)
        md_piston_push(piston, s, sums);
    MD_EACH(e, 9) {
        int r = e / 3, c = e % 3;
        double rate = 0;
        MD_UNROLL
        for (int k = 0; k < MD_MAX_MODES; k++)
            rate = md_scalar_fma(piston->rate[k], rule->mode[k].at[r][c], rate);
        double a = md_scalar_fma(rate, turn->drift, s.cue->load * rule->load.at[r][c]);
        double second_order = r == c ? a * a / 2 : 0;
        double pressure = md_pressure_at(sums, r, c),
               mean = (piston->last_pressure.at[r][c] + pressure) / 2;
        piston->work.at[r][c] -= mean * piston->increment.at[r][c];
        piston->impulse.at[r][c] += mean * s.cue->span;
        piston->last_pressure.at[r][c] = pressure;
        piston->increment.at[r][c] = a;
        piston->growth.at[r][c] = a + second_order;
        turn->squeeze[c][r] = s.has.minimizer ? 0 : second_order - a;
    }
    MD_EACH(e, 9) {
        int r = e / 3, c = e % 3;
        double next = piston->deformation.at[r][c];
        MD_UNROLL
        for (int j = 0; j < 3; j++)
            next = md_scalar_fma(piston->growth.at[r][j], piston->deformation.at[j][c], next);
        piston->next_deformation.at[r][c] = next;
        turn->strain[r][c] = next - (r == c);
    }
}

#endif
