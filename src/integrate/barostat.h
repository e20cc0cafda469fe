/* The barostat, which moves the cell by the equations of Martyna, Tobias and Klein (MTK), J. Chem.
 * Phys. 101, 4177 (1994), with a Langevin bath on each free mode. */
#ifndef MD_INTEGRATE_BAROSTAT_H
#define MD_INTEGRATE_BAROSTAT_H

#include "integrate/coefficients.h"
#include "integrate/step.h"

typedef struct {
    double rate[MD_MAX_MODES]; /* of the free modes, per fs */

    md_matrix deformation; /* F of the present step */
    double volume_ratio;   /* and its determinant */

    md_matrix next_deformation;
    md_matrix increment, growth; /* the step's change of F: its logarithm, and itself less 1 */

    /* For each matrix element, since the stage began: the work done on the atoms, and the time
     * integral of MD_SUM_PRESSURE. Both are summed by the trapezoid rule. */
    md_matrix work, impulse, last_pressure;
} md_barostat;

MD_INLINE void md_barostat_begin(md_barostat *barostat) {
    barostat->volume_ratio = 1;
    barostat->deformation = barostat->next_deformation = md_matrix_diagonal(1);
}

/* Makes the next deformation the present one, and inverts it. Call this at any time between a
 * step's forces and its md_integrator_set_coefficients. */
MD_INLINE void md_barostat_prepare(md_barostat *barostat, md_step_coefficients *coefficients) {
    MD_EACH(e, 9) {
        const md_matrix *f = &barostat->next_deformation;
        int r = e / 3, c = e % 3, r1 = (r + 1) % 3, r2 = (r + 2) % 3, c1 = (c + 1) % 3,
            c2 = (c + 2) % 3;
        double determinant = md_matrix_determinant(*f);
        double cofactor = f->at[r1][c1] * f->at[r2][c2] - f->at[r1][c2] * f->at[r2][c1];
        coefficients->inverse_deformation[c][r] = cofactor / determinant - (r == c);
        barostat->deformation.at[r][c] = f->at[r][c];
        if (e == 0)
            barostat->volume_ratio = determinant;
    }
}

/* Element (row, column) of the sum of the virial and m v v. */
MD_INLINE double md_pressure_at(const double *sums, int row, int column) {
    return sums[MD_SUM_PRESSURE + (row == column ? row : 6 - row - column)];
}

/* Returns -dH/d(strain) of free mode k. The kT stands for MTK's 2 K / (degrees of freedom). Like
 * that term, it makes the ensemble sample the volume by dV and not by d ln V. */
MD_INLINE double md_barostat_force(const md_barostat *barostat, md_step s, const double *sums,
                                   int k) {
    const md_barostat_settings *settings = &s.integrator->cell;
    md_matrix pressure;
    MD_UNROLL
    for (int e = 0; e < 9; e++)
        pressure.at[e / 3][e % 3] = md_pressure_at(sums, e / 3, e % 3);
    return md_matrix_contract(pressure, settings->mode[k]) +
           (settings->stress_volume[k] * barostat->volume_ratio +
            s.schedule->bath[0].thermal * md_matrix_trace(settings->mode[k]));
}

/* Advances the free modes' strain rates by half a kick, friction with noise, and half a kick. */
MD_INLINE void md_barostat_kick(md_barostat *barostat, md_step s, const double *sums) {
    MD_EACH(k, MD_MAX_MODES) {
        double kick = md_barostat_force(barostat, s, sums, k) * s.schedule->barostat_kick;
        barostat->rate[k] = md_scalar_fma(barostat->rate[k] + kick, 1 - s.schedule->barostat_loss,
                                          s.schedule->barostat_noise[k] + kick);
    }
}

/* Sets element (r, c) of the next step's increment a. F changes by exp(a), and a velocity by the
 * transpose of exp(-a). The second order is kept on the diagonal, where leaving it out would give
 * an error that adds up. */
MD_INLINE void md_barostat_set_increment(md_barostat *barostat, md_step s, int r, int c,
                                         md_step_coefficients *coefficients) {
    const md_barostat_settings *settings = &s.integrator->cell;
    double rate = 0;
    MD_UNROLL
    for (int k = 0; k < MD_MAX_MODES; k++)
        rate = md_scalar_fma(barostat->rate[k], settings->mode[k].at[r][c], rate);
    double a = md_scalar_fma(rate, coefficients->drift, s.schedule->load * settings->load.at[r][c]);
    double second_order = r == c ? a * a / 2 : 0;
    barostat->increment.at[r][c] = a;
    barostat->growth.at[r][c] = a + second_order;
    coefficients->velocity_scaling[c][r] = s.features.minimizer ? 0 : second_order - a;
}

MD_INLINE void md_barostat_apply_increment(md_barostat *barostat,
                                           md_step_coefficients *coefficients) {
    MD_EACH(e, 9) {
        int r = e / 3, c = e % 3;
        double next = barostat->deformation.at[r][c];
        MD_UNROLL
        for (int j = 0; j < 3; j++)
            next = md_scalar_fma(barostat->growth.at[r][j], barostat->deformation.at[j][c], next);
        barostat->next_deformation.at[r][c] = next;
        coefficients->strain[r][c] = next - (r == c);
    }
}

/* Tallies the last step's work, and computes the next step's deformation. Call it after
 * md_integrator_set_coefficients. */
MD_INLINE void md_barostat_move(md_barostat *barostat, md_step s, const double *sums,
                                md_step_coefficients *coefficients) {
    if (!s.features.minimizer)
        md_barostat_kick(barostat, s, sums);
    MD_EACH(e, 9) {
        int r = e / 3, c = e % 3;
        double pressure = md_pressure_at(sums, r, c),
               mean = (barostat->last_pressure.at[r][c] + pressure) / 2;
        barostat->work.at[r][c] -= mean * barostat->increment.at[r][c];
        barostat->impulse.at[r][c] += mean * s.schedule->dt;
        barostat->last_pressure.at[r][c] = pressure;
        md_barostat_set_increment(barostat, s, r, c, coefficients);
    }
    md_barostat_apply_increment(barostat, coefficients);
}

#endif
