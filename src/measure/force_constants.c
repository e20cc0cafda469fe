#include "measure/force_constants.h"

#include "base/memory.h"
#include "measure/scratch_backend.h"
#include "structure/edit.h"

#include <complex.h>
#include <lapacke.h>
#include <string.h>

static const double DISPLACEMENT = 1e-4; /* angstrom */

typedef struct {
    md_system atoms; /* the first copy of the cell comes first */
    md_backend *scratch_backend;
    md_frame frame;
    double (*response)[3][3]; /* [atom] -dF_atom[b] / du[a] */
} supercell;

/* A supercell of twice the force constants' range leaves no doubt which image a force comes from.
 */
static md_status build(supercell *s, const md_measure_context *context, md_cell *cell,
                       md_error *error) {
    MD_TRY(md_system_copy(&s->atoms, context->system, error));
    MD_TRY(md_backend_fetch_system(context->backend, &s->atoms, error));
    MD_TRY(md_periodicity_open(context->periodicity, &s->atoms, error));
    *cell = s->atoms.cell;
    md_axes axes = md_cell_axes(cell);
    int64_t copies[3];
    for (int k = 0; k < 3; k++)
        copies[k] = 1 + (cell->periodic[k]
                             ? (int64_t)(2 * md_potential_force_constant_range(context->potential) *
                                         md_norm(axes.dual[k]))
                             : 0);
    MD_TRY(md_edit_repeat(&s->atoms, copies, error));
    MD_TRY(md_frame_create(&s->frame, s->atoms.count, MD_FIELD_BIT(MD_FIELD_FORCE), error));
    MD_TRY(MD_ALLOCATE(s->response, s->atoms.count, error));
    MD_TRY(md_scratch_backend_create(context, &s->atoms, &s->scratch_backend, error));
    return md_backend_fetch(s->scratch_backend, &s->frame, error);
}

static md_status displace(supercell *s, int i, int a, double by, md_error *error) {
    double rest = s->atoms.position[a][i];
    s->atoms.position[a][i] += by;
    md_status status =
        md_backend_begin(s->scratch_backend, &(md_integrator){0}, &s->atoms, NULL, error);
    s->atoms.position[a][i] = rest;
    MD_TRY(status);
    MD_TRY(md_backend_fetch(s->scratch_backend, &s->frame, error));
    for (size_t k = 0; k < md_frame_length(&s->frame, MD_FIELD_FORCE); k++)
        s->response[k / 3][a][k % 3] -= s->frame.field[MD_FIELD_FORCE][k] / (2 * by);
    return MD_OK;
}

static md_status add_constants(md_force_constants *model, supercell *s, int i,
                               const md_measure_context *context, md_error *error) {
    MD_TRY(md_heed_stop(context->options, error));
    const md_system *atoms = &s->atoms;
    memset(s->response, 0, (size_t)atoms->count * sizeof *s->response);
    for (int k = 0; k < 6; k++)
        MD_TRY(displace(s, i, k / 2, k % 2 ? -DISPLACEMENT : DISPLACEMENT, error));
    md_axes axes = md_cell_axes(&atoms->cell);
    for (int j = 0; j < atoms->count; j++) {
        md_force_constant constant = {.from = i, .to = j % model->atoms};
        for (int c = 0; c < 3; c++)
            constant.d[c] = atoms->position[c][j] - atoms->position[c][i];
        md_cell_nearest_image(&atoms->cell, &axes, constant.d);
        if (md_norm(constant.d) > md_potential_force_constant_range(context->potential))
            continue;
        for (int k = 0; k < 9; k++)
            constant.value[k / 3][k % 3] = s->response[j][k / 3][k % 3] * MD_ACCELERATION_UNIT /
                                           sqrt(atoms->mass[i] * atoms->mass[j]);
        MD_TRY(MD_RESERVE(model->constants, model->capacity, model->count + 1, error));
        model->constants[model->count++] = constant;
    }
    return MD_OK;
}

md_status md_force_constants_find(md_force_constants *model, const md_measure_context *context,
                                  md_error *error) {
    *model = (md_force_constants){.atoms = context->atoms};
    supercell s = {0};
    md_status status = build(&s, context, &model->cell, error);
    for (size_t i = 0; i < (size_t)model->atoms && status == MD_OK; i++)
        model->largest_force =
            fmax(model->largest_force, md_norm(&s.frame.field[MD_FIELD_FORCE][3 * i]));
    for (int i = 0; i < model->atoms && status == MD_OK; i++)
        status = add_constants(model, &s, i, context, error);
    md_backend_destroy(s.scratch_backend);
    md_frame_destroy(&s.frame);
    md_system_destroy(&s.atoms);
    free(s.response);
    return status;
}

void md_force_constants_destroy(md_force_constants *model) {
    free(model->constants);
    *model = (md_force_constants){0};
}

void md_force_constants_wave(const md_force_constants *model, const double fractions[3],
                             double q[3]) {
    md_axes axes = md_cell_axes(&model->cell);
    for (int c = 0; c < 3; c++) {
        q[c] = 0;
        for (int k = 0; k < 3; k++)
            q[c] += model->cell.periodic[k] ? 2 * M_PI * fractions[k] * axes.dual[k][c] : 0;
    }
}

md_status md_force_constants_solve(const md_force_constants *model, const double fractions[3],
                                   double *frequencies, md_error *error) {
    size_t size = 3 * (size_t)model->atoms;
    double complex *matrix = NULL;
    double q[3];
    MD_TRY(MD_ALLOCATE(matrix, size * size, error));
    md_force_constants_wave(model, fractions, q);

    /* Each force constant was measured from both atoms. Taking half of each makes the matrix
     * Hermitian. */
    for (const md_force_constant *s = model->constants; s < model->constants + model->count; s++) {
        double complex phase = cexp(I * md_dot(q, s->d)) / 2;
        for (size_t k = 0; k < 9; k++) {
            size_t row = 3 * (size_t)s->from + k / 3, column = 3 * (size_t)s->to + k % 3;
            matrix[row * size + column] += s->value[k / 3][k % 3] * phase;
            matrix[column * size + row] += s->value[k / 3][k % 3] * conj(phase);
        }
    }
    int failure =
        LAPACKE_zheev(LAPACK_COL_MAJOR, 'N', 'L', (int)size, matrix, (int)size, frequencies);
    free(matrix);
    for (size_t k = 0; k < size; k++)
        frequencies[k] = copysign(sqrt(fabs(frequencies[k])), frequencies[k]) / (2 * M_PI) *
                         MD_THZ_PER_INVERSE_FS;
    return failure ? MD_FAIL(error, "LAPACK's zheev failed with status %d", failure) : MD_OK;
}
