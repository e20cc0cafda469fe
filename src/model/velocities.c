#include "model/velocities.h"

#include "base/random.h"
#include "base/units.h"
#include "base/vector.h"

typedef struct {
    double centre[3];     /* of mass */
    double inertia[3][3]; /* about the centre */
    double angular_momentum[3];
} rigid_body;

static double mass_weighted_mean(const md_system *system, const double *values) {
    double sum = 0;
    for (int i = 0; i < system->count; i++)
        sum += system->mass[i] * values[i];
    return sum / md_system_total_mass(system);
}

static void remove_momentum(md_system *system) {
    for (int c = 0; c < 3; c++) {
        double mean = mass_weighted_mean(system, system->velocity[c]);
        for (int i = 0; i < system->count; i++)
            system->velocity[c][i] -= mean;
    }
}

static void offset_from_centre(const md_system *system, const rigid_body *body, int i,
                               double offset[3]) {
    for (int c = 0; c < 3; c++)
        offset[c] = system->position[c][i] - body->centre[c];
}

static rigid_body as_rigid_body(const md_system *system) {
    rigid_body body = {0};
    for (int c = 0; c < 3; c++)
        body.centre[c] = mass_weighted_mean(system, system->position[c]);
    for (int i = 0; i < system->count; i++) {
        double r[3], v[3], moment[3];
        offset_from_centre(system, &body, i, r);
        md_gather(system->velocity, i, v);
        md_cross(r, v, moment);
        for (int a = 0; a < 3; a++) {
            body.angular_momentum[a] += system->mass[i] * moment[a];
            for (int b = 0; b < 3; b++)
                body.inertia[a][b] += system->mass[i] * ((a == b) * md_dot(r, r) - r[a] * r[b]);
        }
    }
    return body;
}

/* a . I . b */
static double inertia_product(const rigid_body *body, const double a[3], const double b[3]) {
    return a[0] * md_dot(body->inertia[0], b) + a[1] * md_dot(body->inertia[1], b) +
           a[2] * md_dot(body->inertia[2], b);
}

/* A flake can rotate about any axis, a tube or ribbon about its periodic one, and a sheet about
 * none. */
static int rotation_axes(const md_cell *cell, double axes[3][3]) {
    int periodic = md_cell_periodic_count(cell);
    for (int k = 0; k < 3; k++) {
        if (periodic == 0)
            axes[k][k] = 1;
        for (int c = 0; c < 3 && periodic == 1 && cell->periodic[k]; c++)
            axes[0][c] = cell->vector[k][c] / md_norm(cell->vector[k]);
    }
    return periodic == 0 ? 3 : periodic == 1;
}

/* Returns how many rotations were removed. The axes are made orthogonal under the inertia tensor,
 * so that each rotation can be removed alone. A straight chain has no inertia about one axis, which
 * is skipped. */
static int remove_rotation(md_system *system) {
    double axes[3][3] = {{0}};
    int candidates = rotation_axes(&system->cell, axes);
    if (candidates == 0)
        return 0;
    rigid_body body = as_rigid_body(system);
    double negligible = 1e-10 * (body.inertia[0][0] + body.inertia[1][1] + body.inertia[2][2]);
    double omega[3] = {0};
    int removed = 0;
    for (int k = 0; k < candidates; k++) {
        double moment = inertia_product(&body, axes[k], axes[k]);
        if (moment <= negligible)
            continue;
        removed++;
        for (int c = 0; c < 3; c++)
            omega[c] += axes[k][c] * md_dot(axes[k], body.angular_momentum) / moment;
        for (int later = k + 1; later < candidates; later++) {
            double overlap = inertia_product(&body, axes[later], axes[k]) / moment;
            for (int c = 0; c < 3; c++)
                axes[later][c] -= overlap * axes[k][c];
        }
    }
    for (int i = 0; i < system->count; i++) {
        double r[3], rotation[3];
        offset_from_centre(system, &body, i, r);
        md_cross(omega, r, rotation);
        for (int c = 0; c < 3; c++)
            system->velocity[c][i] -= rotation[c];
    }
    return removed;
}

static void scale_to(md_system *system, double kinetic_energy) {
    double twice = 0;
    for (int c = 0; c < 3; c++)
        for (int i = 0; i < system->count; i++)
            twice += system->mass[i] * system->velocity[c][i] * system->velocity[c][i];
    double scale = twice > 0 ? sqrt(2 * kinetic_energy * MD_ACCELERATION_UNIT / twice) : 0;
    for (int c = 0; c < 3; c++)
        for (int i = 0; i < system->count; i++)
            system->velocity[c][i] *= scale;
}

/* `thermal` is kT in amu angstrom^2 / fs^2. */
static void draw(md_system *system, int i, double thermal, uint64_t seed) {
    double normal[4];
    md_random_normals(md_random(seed, MD_RANDOM_VELOCITIES, 0, (uint32_t)i), normal);
    for (int c = 0; c < 3; c++)
        system->velocity[c][i] = normal[c] / sqrt(system->mass[i] / thermal);
}

void md_velocities_draw_atom(md_system *system, int atom, double temperature, uint64_t seed) {
    draw(system, atom, MD_BOLTZMANN * temperature * MD_ACCELERATION_UNIT, seed);
}

void md_velocities_draw_mobile(md_system *system, const bool *mobile, double temperature,
                               uint64_t seed) {
    double dof = 0;
    for (int i = 0; i < system->count; i++) {
        if (mobile[i])
            draw(system, i, 1, seed);
        else
            md_scatter(system->velocity, i, (double[]){0, 0, 0});
        dof += 3 * mobile[i];
    }
    scale_to(system, 0.5 * dof * MD_BOLTZMANN * temperature);
}

double md_velocities_draw(md_system *system, double temperature, uint64_t seed) {
#pragma omp parallel for if (system->count > 100000)
    for (int i = 0; i < system->count; i++)
        draw(system, i, 1, seed);
    remove_momentum(system);
    double dof = 3.0 * system->count - 3 - remove_rotation(system);
    scale_to(system, 0.5 * dof * MD_BOLTZMANN * temperature);
    return dof;
}
