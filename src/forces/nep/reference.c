/* The equations of model.h as they stand, with a sum over all pairs of neighbours. The fast
 * backends use spherical harmonics in its place. Here the other two descriptors come from the
 * vector V = sum_j g_n u_j and the traceless tensor M = sum_j g_n (u_j u_j - 1/3), where u_j is the
 * direction of neighbour j. The four-body one is proportional to tr M^3, and the five-body one to
 * |V|^4. */
#include "forces/nep/reference.h"

#include "base/matrix.h"
#include "base/memory.h"
#include "forces/nep/model.h"

enum { MOST_DESCRIPTORS = MD_MAX_NEP_TERMS * (MD_MAX_NEP_L + 3) };

static const double FOUR_BODY = 36 * MD_NEP_FOUR_BODY; /* for tr M^3 */

typedef struct {
    int atom;
    const md_nep_pair *pair;
    double d[3], r, u[3];
    double g[MD_NEP_SETS][MD_MAX_NEP_TERMS], slope[MD_NEP_SETS][MD_MAX_NEP_TERMS];
    double gradient[3]; /* dU_i / dr_ij */
} neighbor;

/* One atom's neighbours. Those within the angular cutoff come first. */
typedef struct {
    const md_nep_sizes *size;
    neighbor *item;
    size_t capacity;
    int count, angular;
} neighborhood;

/* A cosine that falls from 1 at `inner` to 0 at `outer`, for r below that. */
static double cosine_switch(double r, double inner, double outer, double *slope) {
    double angle = M_PI * fmax(r - inner, 0) / (outer - inner);
    *slope = -M_PI / (outer - inner) * sin(angle) / 2;
    return (1 + cos(angle)) / 2;
}

static void set_radial_functions(const md_nep_sizes *size, md_nep_set set, neighbor *j) {
    double rc = j->pair->cutoff[set], v = j->r / rc - 1, x = 2 * v * v - 1, fc_slope = 0;
    double fc = cosine_switch(j->r, 0, rc, &fc_slope);
    double T[MD_MAX_NEP_TERMS] = {1, x}, dT[MD_MAX_NEP_TERMS] = {0, 1};
    for (int k = 2; k < size->terms[set]; k++) {
        T[k] = 2 * x * T[k - 1] - T[k - 2];
        dT[k] = 2 * T[k - 1] + 2 * x * dT[k - 1] - dT[k - 2];
    }
    for (int n = 0; n < size->functions[set]; n++) {
        double sum = 0, sum_slope = 0;
        for (int k = 0; k < size->terms[set]; k++) {
            double c = md_nep_coefficient(size, j->pair, set, n, k);
            sum += c * (T[k] + 1) / 2;
            sum_slope += c * dT[k] / 2 * 4 * v / rc;
        }
        j->g[set][n] = sum * fc;
        j->slope[set][n] = sum_slope * fc + sum * fc_slope;
    }
}

static md_status find_neighbors(neighborhood *around, const md_nep *nep, const md_system *system,
                                const md_list *list, int i, md_error *error) {
    MD_TRY(MD_RESERVE(around->item, around->capacity, list->first[i + 1] - list->first[i], error));
    around->count = 0;
    for (int angular = 1; angular >= 0; angular--) {
        around->angular = around->count;
        for (size_t entry = list->first[i]; entry < list->first[i + 1]; entry++) {
            neighbor *j = &around->item[around->count];
            int atom = list->neighbors[entry].atom;
            const md_nep_pair *pair = &nep->pair[system->species[i]][system->species[atom]];
            double d[3];
            md_neighbor_vector(system, i, &list->neighbors[entry], d);
            double r = md_norm(d);
            if (r >= pair->cutoff[MD_NEP_RADIAL] || (r < pair->cutoff[MD_NEP_ANGULAR]) != angular)
                continue;
            j->atom = atom, j->pair = pair, j->r = r;
            for (int c = 0; c < 3; c++)
                j->d[c] = d[c], j->u[c] = d[c] / r, j->gradient[c] = 0;
            set_radial_functions(&nep->size, MD_NEP_RADIAL, j);
            if (angular)
                set_radial_functions(&nep->size, MD_NEP_ANGULAR, j);
            around->count++;
        }
    }
    return MD_OK;
}

/* Sets P[l] to (2 l + 1) / (4 pi) times the Legendre polynomial of x, and dP[l] to its slope. */
static void legendre(int l_max, double x, double P[MD_MAX_NEP_L + 1], double dP[MD_MAX_NEP_L + 1]) {
    P[0] = 1, P[1] = x, dP[0] = 0, dP[1] = 1;
    for (int l = 2; l <= l_max; l++) {
        P[l] = ((2 * l - 1) * x * P[l - 1] - (l - 1) * P[l - 2]) / l;
        dP[l] = l * P[l - 1] + x * dP[l - 1];
    }
    for (int l = 1; l <= l_max; l++) {
        P[l] *= (2 * l + 1) / (4 * M_PI);
        dP[l] *= (2 * l + 1) / (4 * M_PI);
    }
}

typedef struct {
    double V[3];
    md_matrix M, M2; /* the second is the square */
} moments;

static moments moments_of(const neighborhood *around, int n) {
    moments m = {0};
    for (const neighbor *j = around->item; j < around->item + around->angular; j++)
        for (int a = 0; a < 3; a++) {
            m.V[a] += j->g[MD_NEP_ANGULAR][n] * j->u[a];
            for (int b = 0; b < 3; b++)
                m.M.at[a][b] += j->g[MD_NEP_ANGULAR][n] * (j->u[a] * j->u[b] - (a == b) / 3.0);
        }
    for (int k = 0; k < 9; k++)
        m.M2.at[k / 3][k % 3] = md_dot(m.M.at[k / 3], m.M.at[k % 3]);
    return m;
}

static void describe(const neighborhood *around, double *q) {
    const md_nep_sizes *size = around->size;
    memset(q, 0, (size_t)md_nep_descriptors(size) * sizeof *q);
    for (int j = 0; j < around->count; j++)
        for (int n = 0; n < size->functions[MD_NEP_RADIAL]; n++)
            q[n] += around->item[j].g[MD_NEP_RADIAL][n];

    for (const neighbor *j = around->item, *end = j + around->angular; j < end; j++)
        for (const neighbor *k = around->item; k < end; k++) {
            double P[MD_MAX_NEP_L + 1], dP[MD_MAX_NEP_L + 1];
            legendre(size->l_max, md_dot(j->u, k->u), P, dP);
            for (int l = 1; l <= size->l_max; l++)
                for (int n = 0; n < size->functions[MD_NEP_ANGULAR]; n++)
                    q[md_nep_angular_index(size, n, l - 1)] +=
                        j->g[MD_NEP_ANGULAR][n] * k->g[MD_NEP_ANGULAR][n] * P[l];
        }

    for (int n = 0; n < size->functions[MD_NEP_ANGULAR]; n++) {
        moments m = moments_of(around, n);
        for (int a = 0; a < 3 && size->four_body; a++)
            q[md_nep_angular_index(size, n, size->l_max)] +=
                FOUR_BODY * md_dot(m.M2.at[a], m.M.at[a]);
        if (size->five_body)
            q[md_nep_angular_index(size, n, size->l_max + size->four_body)] =
                MD_NEP_FIVE_BODY * pow(md_dot(m.V, m.V), 2);
    }
}

/* Returns U_i, and sets by_q to dU_i / dq. */
static double apply_network(const md_nep *nep, const md_nep_network *network, const double *q,
                            double *by_q) {
    int descriptors = md_nep_descriptors(&nep->size);
    double energy = -network->b1;
    memset(by_q, 0, (size_t)descriptors * sizeof *by_q);
    for (int h = 0; h < nep->size.neurons; h++) {
        const double *w0 = network->w0 + (ptrdiff_t)h * descriptors;
        double sum = -network->b0[h];
        for (int d = 0; d < descriptors; d++)
            sum += w0[d] * nep->scale[d] * q[d];
        double activation = tanh(sum);
        energy += network->w1[h] * activation;
        for (int d = 0; d < descriptors; d++)
            by_q[d] += network->w1[h] * (1 - activation * activation) * w0[d] * nep->scale[d];
    }
    return energy;
}

/* Adds to a neighbour's gradient, for a term whose derivatives are `by_r` with respect to the
 * distance, and `by_u` times w with respect to the direction. */
static void add_gradient(neighbor *j, double by_r, double by_u, const double w[3]) {
    for (int c = 0; c < 3; c++)
        j->gradient[c] += by_r * j->u[c] + by_u * (w[c] - md_dot(w, j->u) * j->u[c]) / j->r;
}

static void differentiate_three_body(neighborhood *around, const double *by_q) {
    const md_nep_sizes *size = around->size;
    for (neighbor *j = around->item, *end = j + around->angular; j < end; j++)
        for (const neighbor *k = around->item; k < end; k++) {
            double P[MD_MAX_NEP_L + 1], dP[MD_MAX_NEP_L + 1], by_r = 0, by_cosine = 0;
            legendre(size->l_max, md_dot(j->u, k->u), P, dP);
            for (int l = 1; l <= size->l_max; l++)
                for (int n = 0; n < size->functions[MD_NEP_ANGULAR]; n++) {
                    double rest =
                        2 * by_q[md_nep_angular_index(size, n, l - 1)] * k->g[MD_NEP_ANGULAR][n];
                    by_r += rest * j->slope[MD_NEP_ANGULAR][n] * P[l];
                    by_cosine += rest * j->g[MD_NEP_ANGULAR][n] * dP[l];
                }
            add_gradient(j, by_r, by_cosine, k->u);
        }
}

static void differentiate_moments(neighborhood *around, int n, const double *by_q) {
    const md_nep_sizes *size = around->size;
    moments m = moments_of(around, n);
    double four = 0, five = 0, trace = m.M2.at[0][0] + m.M2.at[1][1] + m.M2.at[2][2];
    if (size->four_body)
        four = 3 * FOUR_BODY * by_q[md_nep_angular_index(size, n, size->l_max)];
    if (size->five_body)
        five = 4 * MD_NEP_FIVE_BODY * md_dot(m.V, m.V) *
               by_q[md_nep_angular_index(size, n, size->l_max + size->four_body)];
    for (neighbor *j = around->item; j < around->item + around->angular; j++) {
        double g = j->g[MD_NEP_ANGULAR][n], slope = j->slope[MD_NEP_ANGULAR][n];
        double M2u[3] = {j->u[0], j->u[1], j->u[2]};
        md_matrix_apply(&m.M2, M2u);
        add_gradient(j, four * slope * (md_dot(j->u, M2u) - trace / 3), four * g * 2, M2u);
        add_gradient(j, five * slope * md_dot(j->u, m.V), five * g, m.V);
    }
}

/* Returns the central atom's half of the pair's energy. */
static double add_zbl(neighbor *j) {
    const md_nep_zbl *zbl = &j->pair->zbl;
    if (j->r >= zbl->range)
        return 0;
    double V = 0, V_slope = 0, fc_slope = 0;
    double fc = cosine_switch(j->r, zbl->inner, zbl->outer, &fc_slope);
    for (int k = 0; k < 4; k++) {
        double term = zbl->height[k] * exp(-zbl->rate[k] * j->r) / j->r;
        V += term;
        V_slope -= term * (zbl->rate[k] + 1 / j->r);
    }
    add_gradient(j, (V_slope * fc + V * fc_slope) / 2, 0, j->u);
    return V * fc / 2;
}

/* Returns U_i, and sets the neighbours' gradients. */
static double site_energy(const md_nep *nep, int species, neighborhood *around) {
    double q[MOST_DESCRIPTORS], by_q[MOST_DESCRIPTORS];
    describe(around, q);
    double energy = apply_network(nep, &nep->network[species], q, by_q);
    for (neighbor *j = around->item; j < around->item + around->count; j++) {
        double by_r = 0;
        for (int n = 0; n < nep->size.functions[MD_NEP_RADIAL]; n++)
            by_r += by_q[n] * j->slope[MD_NEP_RADIAL][n];
        add_gradient(j, by_r, 0, j->u);
        energy += add_zbl(j);
    }
    differentiate_three_body(around, by_q);
    for (int n = 0; n < nep->size.functions[MD_NEP_ANGULAR]; n++)
        differentiate_moments(around, n, by_q);
    return energy;
}

md_status md_nep_reference(const md_bonded *bonded, const md_system *system, const md_list *list,
                           const md_reference_sums *sums, md_error *error) {
    const md_nep *nep = bonded->parameters;
    neighborhood around = {.size = &nep->size};
    md_status status = MD_OK;
    for (int i = 0; i < sums->owners && status == MD_OK; i++) {
        status = find_neighbors(&around, nep, system, list, i, error);
        if (status != MD_OK || !md_bonded_sees(bonded, system->species[i]))
            continue;
        sums->energy[i] += site_energy(nep, system->species[i], &around);
        for (const neighbor *j = around.item; j < around.item + around.count; j++)
            for (int b = 0; b < 3; b++) {
                sums->force[i][b] += j->gradient[b];
                sums->force[j->atom][b] -= j->gradient[b];
                for (int a = 0; a < 3; a++)
                    sums->virial[j->atom][a][b] -= j->d[a] * j->gradient[b];
            }
    }
    free(around.item);
    return status;
}
