#include "measure/curve.h"

#include "base/memory.h"

#include <lapacke.h>
#include <math.h>

const md_stored_field md_peak_fields[] = {
    {"load", MD_SCALAR(md_peak, peak)},
    {"row", MD_SCALAR(md_peak, peak_row)},
    {"fractured", MD_SCALAR(md_peak, fractured)},
    {0},
};

bool md_peak_is_valid(const md_peak *peak, const md_measurement *measurement) {
    return peak->peak_row < measurement->table.rows ||
           (peak->peak_row == 0 && peak->peak == 0 && measurement->last_sample == 0);
}

void md_peak_follow(md_peak *peak, size_t row, double load, double noise) {
    if (!peak->fractured && load > peak->peak)
        *peak = (md_peak){load, row, false};
    peak->fractured |= peak->peak > noise && peak->peak - load > fmax(peak->peak / 2, noise);
}

md_status md_fit_solve(const md_fit *fit, const md_table *table, double coefficient[3],
                       md_error *error) {
    size_t rows = fit->end > fit->first ? fit->end - fit->first : 0, terms = (size_t)fit->terms;
    double *matrix = NULL;
    MD_TRY(MD_ALLOCATE(matrix, rows * (terms + 1), error));
    double *values = matrix + rows * terms;
    for (size_t r = 0; r < rows; r++) {
        const double *row = md_table_row(table, fit->first + r);
        for (size_t k = 0; k < terms; k++)
            matrix[k * rows + r] = pow(row[fit->x], fit->power[k]);
        values[r] = row[fit->y];
    }
    int n = (int)rows;

    /* dgels also fails if the points do not fix the curve or hold a NaN, which leaves no fit. */
    int info = rows < terms
                   ? 1
                   : LAPACKE_dgels(LAPACK_COL_MAJOR, 'N', n, fit->terms, 1, matrix, n, values, n);
    for (size_t k = 0; k < 3; k++)
        coefficient[k] = info == 0 && k < terms ? values[k] : NAN;
    free(matrix);
    return info == LAPACK_WORK_MEMORY_ERROR ? MD_FAIL(error, "out of host memory in LAPACK's dgels")
                                            : MD_OK;
}
