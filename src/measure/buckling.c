#include "measure/buckling.h"

#include "base/memory.h"
#include "base/random.h"
#include "measure/geometry.h"
#include "measure/scratch_backend.h"
#include "structure/bonds.h"

/* In angstrom. The bonds of a flat structure leave their plane by less than FLAT. NOISE is the size
 * of a random displacement, and a trial mode grows from FIRST_HEIGHT by doubling. */
static const double FLAT = 5e-3, NOISE = 1e-3, FIRST_HEIGHT = 0.01;
enum { DOUBLINGS = 12 };

/* In eV. A smaller gain may be only what the minimiser's tolerance has left. */
static const double LEAST_GAIN = 1e-5;

/* FIRE brings out a mode of imaginary frequency 0.1 THz in about MOST_STEPS. A uniform lattice that
 * is not compressed can be unstable only at short wavelengths, which grow much faster. */
enum { MOST_STEPS = 2000, STEPS_IF_UNIFORM = 100, STEPS_PER_CHECK = 100 };
static const double SAME_BONDS = 1e-3; /* angstrom */
static const double COMPRESSED = 1e-3; /* eV an atom, of the virial */

typedef struct {
    const md_measure_context *context;
    const md_system *flat;
    const uint8_t *integration_groups;
    double normal[3];
    bool uniform; /* every atom has three bonds, of the same total length */

    md_system trial;
    md_backend *scratch_backend;
    md_frame frame;
    double flat_energy;
    double *mode; /* [atom] along the normal */
} test;

/* The normal is that of the first two bonds that meet at an angle. */
static bool find_normal(const md_bonds *bonds, double normal[3]) {
    for (int i = 0; i < bonds->system->count; i++) {
        md_search first = md_search_begin(&bonds->host.bins, i);
        if (!md_bonds_next(bonds, &first))
            continue;
        for (md_search second = first; md_bonds_next(bonds, &second);) {
            md_cross(first.d, second.d, normal);
            double length = md_norm(normal);
            if (length < md_norm(first.d) * md_norm(second.d) / 2)
                continue;
            for (int c = 0; c < 3; c++)
                normal[c] /= length;
            return true;
        }
    }
    return false;
}

/* Bonds decide, so a sheet may straddle a periodic boundary, or be one of several layers. */
static bool is_flat(test *t, const md_bonds *bonds) {
    if (!find_normal(bonds, t->normal))
        return false;
    double first_length = 0;
    t->uniform = true;
    for (int i = 0; i < t->flat->count; i++) {
        int count = 0;
        double length = 0;
        for (md_search bond = md_search_begin(&bonds->host.bins, i); md_bonds_next(bonds, &bond);) {
            if (fabs(md_dot(bond.d, t->normal)) > FLAT)
                return false;
            count++;
            length += md_norm(bond.d);
        }
        first_length = i == 0 ? length : first_length;
        t->uniform &= count == 3 && fabs(length - first_length) < SAME_BONDS;
    }
    return true;
}

static bool may_move(const test *t, int i) {
    return md_bonded_sees(&t->context->potential->bonded, t->flat->species[i]) &&
           !(t->integration_groups && t->integration_groups[i] == MD_GROUP_CONSTRAINED);
}

/* Puts the atoms of `to` at `height` times the mode, plus noise, but never behind a wall. */
static void displace(const test *t, double height, double noise, md_system *to) {
    for (int i = 0; i < t->flat->count; i++) {
        double by = height * t->mode[i], r[3];
        if (noise > 0) {
            md_random_bits bits = md_random(0, MD_RANDOM_BUCKLING, 0, (uint32_t)i);
            by += noise * (2 * md_random_uniform(bits.word[0]) - 1);
        }
        for (int c = 0; c < 3; c++)
            r[c] = t->flat->position[c][i] + by * t->normal[c];
        md_error behind;
        if (!may_move(t, i) ||
            md_walls_check_position(&t->context->potential->walls, r, &behind) != MD_OK)
            md_gather(t->flat->position, i, r);
        md_scatter(to->position, i, r);
    }
}

static md_status gain_at(test *t, double height, double *gain, md_error *error) {
    displace(t, height, 0, &t->trial);
    MD_TRY(md_backend_begin(t->scratch_backend, &(md_integrator){0}, &t->trial, NULL, error));
    *gain = t->flat_energy - t->scratch_backend->totals.potential_energy;
    return MD_OK;
}

/* Sets *height to about where the energy is lowest along the mode, or to 0 if the mode is stable.
 * The mean of both directions is free of any force that the minimiser has left. */
static md_status follow_mode(test *t, double *height, md_error *error) {
    double best = 0;
    for (int k = 0; k < DOUBLINGS; k++) {
        double size = ldexp(FIRST_HEIGHT, k), up = 0, down = 0;
        MD_TRY(gain_at(t, size, &up, error));
        MD_TRY(gain_at(t, -size, &down, error));
        if ((up + down) / 2 <= best)
            break;
        best = (up + down) / 2;
        *height = down > up + LEAST_GAIN ? -size : size;
    }
    *height = best > LEAST_GAIN ? *height : 0;
    return MD_OK;
}

/* A compressed sheet buckles first into its longest waves, which are too slow for FIRE to find. */
static md_status try_longest_waves(test *t, double *height, md_error *error) {
    static const int WAVES[][3] = {{1, 0, 0},  {0, 1, 0}, {0, 0, 1},  {1, 1, 0}, {1, -1, 0},
                                   {1, 0, -1}, {1, 0, 1}, {0, 1, -1}, {0, 1, 1}};
    const md_cell *cell = &t->flat->cell;
    md_axes axes = md_cell_axes(cell);
    for (int w = 0; w < MD_COUNT_OF(WAVES) && *height == 0; w++) {
        double q[3] = {0}, r[3];
        bool fits = true;
        for (int k = 0; k < 3; k++) {
            fits &= WAVES[w][k] == 0 || t->context->periodicity->cell.periodic[k];
            for (int c = 0; c < 3; c++)
                q[c] += 2 * M_PI * WAVES[w][k] * axes.dual[k][c];
        }
        for (int i = 0; i < t->flat->count && fits; i++) {
            md_gather(t->flat->position, i, r);
            t->mode[i] = sin(md_dot(q, r));
        }
        if (fits)
            MD_TRY(follow_mode(t, height, error));
    }
    return MD_OK;
}

/* Takes the scratch backend's displacement as the mode, and says whether the forces add to it. */
static md_status take_mode(test *t, bool *grows, md_error *error) {
    MD_TRY(md_backend_fetch(t->scratch_backend, &t->frame, error));
    double work = 0, largest = 0;
    for (int i = 0; i < t->flat->count; i++) {
        double d[3];
        for (int c = 0; c < 3; c++)
            d[c] = t->frame.field[MD_FIELD_POSITION][3 * (size_t)i + (size_t)c] -
                   t->flat->position[c][i];
        t->mode[i] = may_move(t, i) ? md_dot(d, t->normal) : 0;
        work += t->mode[i] * md_dot(&t->frame.field[MD_FIELD_FORCE][3 * (size_t)i], t->normal);
        largest = fmax(largest, fabs(t->mode[i]));
    }
    for (int i = 0; i < t->flat->count && largest > 0; i++)
        t->mode[i] /= largest;
    *grows = work > 0 || largest > FIRST_HEIGHT;
    return MD_OK;
}

/* Minimising from a random displacement damps every stable mode, and leaves the unstable ones. */
static md_status try_noise(test *t, int most_steps, double *height, md_error *error) {
    md_integrator fire = md_fire_integrator(t->flat->count, md_system_least_mass(t->flat), 1e-10);
    fire.constrains_atoms = t->integration_groups && t->context->integrator->constrains_atoms;
    md_backend *backend = t->scratch_backend;
    displace(t, 0, NOISE, &t->trial);
    MD_TRY(md_backend_begin(backend, &fire, &t->trial, t->integration_groups, error));
    for (int done = 0; done < most_steps && backend->integrator_state.fire.converged_at < 0;
         done += STEPS_PER_CHECK) {
        bool grows = false;
        MD_TRY(md_backend_advance(backend, STEPS_PER_CHECK, error));
        MD_TRY(take_mode(t, &grows, error));
        if (!grows)
            continue;
        MD_TRY(follow_mode(t, height, error));
        if (*height != 0)
            break;
        md_system_take_frame(&t->trial, &t->frame);
        MD_TRY(md_backend_begin(backend, &fire, &t->trial, t->integration_groups, error));
    }
    return MD_OK;
}

/* Whether the virial has a principal value above COMPRESSED, by Sylvester's criterion. */
static bool is_compressed(const md_backend *backend) {
    md_matrix m = md_matrix_add(md_matrix_diagonal(COMPRESSED * backend->atoms), -1,
                                md_context_pressure(backend));
    return m.at[0][0] <= 0 || m.at[0][0] * m.at[1][1] <= m.at[0][1] * m.at[1][0] ||
           md_matrix_determinant(m) <= 0;
}

static md_status find_height(test *t, double *height, md_error *error) {
    md_bonds bonds;
    md_status status = md_bonds_create(&bonds, t->flat, &t->context->potential->bonded, 0, error);
    bool flat = status == MD_OK && is_flat(t, &bonds);
    md_bonds_destroy(&bonds);
    if (!flat)
        return status;

    MD_TRY(md_system_copy(&t->trial, t->flat, error));
    for (int i = 0; i < t->trial.count; i++)
        md_scatter(t->trial.velocity, i, (double[]){0, 0, 0});
    MD_TRY(MD_ALLOCATE(t->mode, t->flat->count, error));
    MD_TRY(md_frame_create(&t->frame, t->flat->count,
                           MD_FIELD_BIT(MD_FIELD_POSITION) | MD_FIELD_BIT(MD_FIELD_FORCE), error));
    MD_TRY(md_scratch_backend_create(t->context, &t->trial, &t->scratch_backend, error));
    t->flat_energy = t->scratch_backend->totals.potential_energy;
    bool compressed = is_compressed(t->scratch_backend);
    if (compressed)
        MD_TRY(try_longest_waves(t, height, error));
    if (*height != 0)
        return MD_OK;
    return try_noise(t, t->uniform && !compressed ? STEPS_IF_UNIFORM : MOST_STEPS, height, error);
}

/* The noise keeps the buckled atoms from a second saddle, which the mode's symmetry could hold. */
md_stability md_buckling_try(md_system *system, const uint8_t *integration_groups,
                             const md_measure_context *context) {
    test t = {.context = context, .flat = system, .integration_groups = integration_groups};
    double height = 0;
    md_error error;
    md_status status = find_height(&t, &height, &error);
    if (status == MD_OK && t.mode && height != 0)
        displace(&t, height, NOISE, system);
    md_backend_destroy(t.scratch_backend);
    md_frame_destroy(&t.frame);
    md_system_destroy(&t.trial);
    free(t.mode);
    return status != MD_OK ? MD_UNTESTED : height != 0 ? MD_SADDLE : MD_STABLE;
}
