#include "formats/lammps_data.h"

#include "base/lines.h"
#include "base/vector.h"
#include "model/elements.h"

#include <string.h>

/* In angstrom, on each side of an open axis. The two sides together are longer than any bonded
 * cutoff. */
static const double VACUUM = MD_MAX_CUTOFF / 2 + 4;

typedef struct {
    md_cell cell;          /* the same lattice, closed on every axis */
    double origin[3];      /* both still in the system's frame */
    double rotation[3][3]; /* rows: LAMMPS's x, y and z in that frame */
} box;

static int type_of(const md_lammps_types *types, const md_system *system, int i) {
    int type = 0, number = system->elements.number[system->species[i]];
    while (type < types->elements.count &&
           (types->elements.number[type] != number || types->mass[type] != system->mass[i]))
        type++;
    return type;
}

md_status md_lammps_types_of(const md_system *system, md_lammps_types *types, md_error *error) {
    *types = (md_lammps_types){0};
    for (int i = 0; i < system->count; i++) {
        int type = type_of(types, system, i);
        if (type == MD_MAX_TYPES)
            return MD_REFUSE(error,
                             "a LAMMPS data file needs a type for each mass, and the structure "
                             "is over the limit of %d: write .xyz",
                             MD_MAX_TYPES);
        types->elements.count += type == types->elements.count;
        types->elements.number[type] = system->elements.number[system->species[i]];
        types->mass[type] = system->mass[i];
    }
    return MD_OK;
}

static void close_axis(box *b, const md_system *system, int k, const double direction[3]) {
    double low = INFINITY, high = -INFINITY;
    for (int i = 0; i < system->count; i++) {
        double r[3];
        md_gather(system->position, i, r);
        low = fmin(low, md_dot(r, direction));
        high = fmax(high, md_dot(r, direction));
    }
    for (int c = 0; c < 3; c++) {
        b->origin[c] += (low - VACUUM) * direction[c];
        b->cell.vector[k][c] = (high - low + 2 * VACUUM) * direction[c];
    }
    b->cell.periodic[k] = true;
}

/* LAMMPS wants a along x, b in the xy plane, c above it, and no tilt over half a side. */
static void orient(box *b) {
    double(*v)[3] = b->cell.vector;
    memcpy(b->rotation[0], v[0], sizeof v[0]);
    md_cross(v[0], v[1], b->rotation[2]);
    md_cross(b->rotation[2], v[0], b->rotation[1]);
    for (int k = 0; k < 3; k++) {
        double length = md_norm(b->rotation[k]);
        for (int c = 0; c < 3; c++)
            b->rotation[k][c] /= length;
    }
    bool below = md_dot(v[2], b->rotation[2]) < 0;
    for (int c = 0; c < 3 && below; c++) {
        b->origin[c] += v[2][c];
        v[2][c] = -v[2][c];
    }
    for (int k = 1; k < 3; k++)
        for (int j = k - 1; j >= 0; j--) {
            double sides = rint(md_dot(v[k], b->rotation[j]) / md_dot(v[j], b->rotation[j]));
            for (int c = 0; c < 3; c++)
                v[k][c] -= sides * v[j][c];
        }
}

static box box_of(const md_system *system) {
    box b = {.cell = system->cell};
    md_axes axes = md_cell_axes(&system->cell);
    for (int k = 0; k < 3; k++)
        if (!system->cell.periodic[k])
            close_axis(&b, system, k, axes.dual[k]);
    orient(&b);
    return b;
}

/* A tilt of exactly half a side must not be rounded to more. */
static double tilt(const box *b, int k, int j) {
    double most = md_dot(b->cell.vector[j], b->rotation[j]) * (0.5 - 1e-15);
    return fmax(-most, fmin(most, md_dot(b->cell.vector[k], b->rotation[j])));
}

static void write_box(FILE *file, const box *b) {
    for (int k = 0; k < 3; k++) {
        double low = md_dot(b->origin, b->rotation[k]);
        fprintf(file, "%.17g %.17g %clo %chi\n", low,
                low + md_dot(b->cell.vector[k], b->rotation[k]), "xyz"[k], "xyz"[k]);
    }
    if (fabs(tilt(b, 1, 0)) + fabs(tilt(b, 2, 0)) + fabs(tilt(b, 2, 1)) > 1e-12)
        fprintf(file, "%.17g %.17g %.17g xy xz yz\n", tilt(b, 1, 0), tilt(b, 2, 0), tilt(b, 2, 1));
}

static void write_turned(FILE *file, const box *b, const double v[3], double scale) {
    for (int k = 0; k < 3; k++)
        fprintf(file, " %.17g", md_dot(v, b->rotation[k]) * scale);
}

static void write_atoms(FILE *file, const box *b, const md_system *system,
                        const md_lammps_types *types, const double *charge) {
    md_axes axes = md_cell_axes(&b->cell);
    for (int i = 0; i < system->count; i++) {
        double r[3], shift[3];
        int image[3];
        md_gather(system->position, i, r);
        for (int k = 0; k < 3; k++)
            image[k] = (int)floor(md_dot(axes.dual[k], r) - md_dot(axes.dual[k], b->origin));
        md_cell_shift(&b->cell, image, shift);
        for (int c = 0; c < 3; c++)
            r[c] -= shift[c];
        int type = type_of(types, system, i) + 1;
        if (charge)
            fprintf(file, "%d %d %d %g", i + 1, system->layer[i], type, charge[system->species[i]]);
        else
            fprintf(file, "%d %d", i + 1, type);
        write_turned(file, b, r, 1);
        fprintf(file, " %d %d %d\n", image[0], image[1], image[2]);
    }
}

md_status md_lammps_write(const char *path, const md_system *system, const double *charge,
                          md_error *error) {
    md_lammps_types types;
    FILE *file = NULL;
    MD_TRY(md_lammps_types_of(system, &types, error));
    MD_TRY(md_open_for_writing(path, &file, error));
    const bool *periodic = system->cell.periodic;
    fprintf(file,
            "From md-run, for units metal and boundary %c %c %c\n\n%d atoms\n%d atom types\n\n",
            "fp"[periodic[0]], "fp"[periodic[1]], "fp"[periodic[2]], system -> count,
            types.elements.count);
    box b = box_of(system);
    write_box(file, &b);
    fputs("\nMasses\n\n", file);
    for (int type = 0; type < types.elements.count; type++)
        fprintf(file, "%d %.15g # %s\n", type + 1, types.mass[type],
                md_element_symbol(types.elements.number[type]));
    fprintf(file, "\nAtoms # %s\n\n", charge ? "full" : "atomic");
    write_atoms(file, &b, system, &types, charge);
    fputs("\nVelocities\n\n", file);
    for (int i = 0; i < system->count; i++) {
        double v[3];
        md_gather(system->velocity, i, v);
        fprintf(file, "%d", i + 1);
        write_turned(file, &b, v, MD_FS_PER_PS);
        fputc('\n', file);
    }
    return md_close_written(file, path, error);
}
