#include "forces/rebo/reference.h"

/* As in LAMMPS, a term is left out if its w_ij, its T or one of its sines is no more than this. */
static const double NEGLIGIBLE = 1e-9;

/* ---- Splines ---- */

typedef struct {
    double value, slope[3];
} spline_value;

/* The weights that an argument gives to the values (h) and slopes (m) of its cell's two knots. */
typedef struct {
    int cell;
    md_sloped h[2], m[2];
} hermite;

static hermite hermite_at(double x, int knots) {
    double top = knots - 1, free = x <= top; /* a clamped argument gives no force */
    int cell = x < top ? (int)x : knots - 2;
    double t = fmin(x, top) - cell, s = 1 - t, rise = t * t * (3 - 2 * t);
    return (hermite){cell,
                     {{1 - rise, -6 * t * s * free}, {rise, 6 * t * s * free}},
                     {{t * s * s, s * (1 - 3 * t) * free}, {-t * t * s, t * (3 * t - 2) * free}}};
}

static void add_product(spline_value *sum, double factor, md_sloped x, md_sloped y, md_sloped z) {
    sum->value += factor * x.value * y.value * z.value;
    sum->slope[0] += factor * x.slope * y.value * z.value;
    sum->slope[1] += factor * x.value * y.slope * z.value;
    sum->slope[2] += factor * x.value * y.value * z.slope;
}

static spline_value P_spline(const md_rebo *rebo, int element_j, const double N[2]) {
    hermite x = hermite_at(N[MD_REBO_CARBON], MD_REBO_COORDINATIONS),
            y = hermite_at(N[MD_REBO_HYDROGEN], MD_REBO_COORDINATIONS);
    spline_value sum = {0};
    for (int a = 0; a < 2; a++)
        for (int b = 0; b < 2; b++)
            add_product(&sum, rebo->P[element_j][x.cell + a][y.cell + b], x.h[a], y.h[b],
                        (md_sloped){1, 0});
    return sum;
}

static spline_value tricubic(const md_rebo_knots knots, double N_ij, double N_ji, double N_conj) {
    hermite x = hermite_at(N_ij, MD_REBO_COORDINATIONS),
            y = hermite_at(N_ji, MD_REBO_COORDINATIONS),
            z = hermite_at(N_conj, MD_REBO_CONJUGATIONS);
    spline_value sum = {0};
    for (int corner = 0; corner < 8; corner++) {
        int a = corner & 1, b = corner >> 1 & 1, c = corner >> 2;
        const md_rebo_knot *knot = &knots[x.cell + a][y.cell + b][z.cell + c];
        add_product(&sum, knot->value, x.h[a], y.h[b], z.h[c]);
        add_product(&sum, knot->slope[0], x.m[a], y.h[b], z.h[c]);
        add_product(&sum, knot->slope[1], x.h[a], y.m[b], z.h[c]);
        add_product(&sum, knot->slope[2], x.h[a], y.h[b], z.m[c]);
    }
    return sum;
}

static md_sloped quintic(const md_rebo_angular *g, double cosine) {
    int piece = 0;
    while (piece + 1 < g->pieces && cosine >= g->boundary[piece + 1])
        piece++;
    md_sloped sum = {0};
    for (int n = MD_REBO_QUINTIC - 1; n >= 0; n--)
        sum = (md_sloped){sum.value * cosine + g->a[piece][n], sum.slope * cosine + sum.value};
    return sum;
}

/* ---- Coordinations ---- */

/* The total weight of an end's other bonds, to each element and to both. */
typedef struct {
    double to[2], total;
} coordination;

static coordination coordination_of(const md_rebo_end *i) {
    coordination N = {0};
    MD_REBO_EACH_OTHER_BOND (k, i)
        N.to[k->element] += k->w.value;
    N.total = N.to[MD_REBO_CARBON] + N.to[MD_REBO_HYDROGEN];
    return N;
}

static void add_by_coordination(const md_rebo_end *i, double dE_dNC, double dE_dNH) {
    MD_REBO_EACH_OTHER_BOND (k, i)
        md_rebo_add_by_length(i->graph, i->position, k,
                              (k->element == MD_REBO_CARBON ? dE_dNC : dE_dNH) * k->w.slope);
}

/* Returns M_ij, which counts the carbon neighbours of i that are not saturated. */
static double conjugation(const md_rebo_end *i, double dE_dM) {
    const md_rebo_graph *graph = i->graph;
    double M = 0;
    MD_REBO_EACH_OTHER_BOND (k, i) {
        if (k->element != MD_REBO_CARBON)
            continue;
        double N_ki = -k->w.value, position_k[3];
        MD_REBO_EACH_BOND (m, graph, k->to)
            N_ki += m->w.value;
        md_sloped S = md_rebo_Sc(N_ki, graph->rebo->Nmin, graph->rebo->Nmax);
        M += k->w.value * S.value;

        double dE_dN = dE_dM * k->w.value * S.slope;
        md_rebo_add_by_length(graph, i->position, k, dE_dM * k->w.slope * S.value);
        for (int c = 0; c < 3; c++)
            position_k[c] = i->position[c] + k->d[c];
        MD_REBO_EACH_BOND (m, graph, k->to)
            if (!md_rebo_link_reaches(m, position_k, i->atom, i->position))
                md_rebo_add_by_length(graph, position_k, m, dE_dN * m->w.slope);
    }
    return M;
}

/* ---- The angular part ---- */

static double cosine_with_axis(const md_rebo_end *i, const md_rebo_link *k) {
    double cosine = md_dot(i->axis.u, k->u);
    return cosine > 1 ? 1 : cosine < -1 ? -1 : cosine;
}

/* Returns the sum under the root of p_ij, less its 1, for a carbon i. */
static double carbon_sum(const md_rebo_end *i, const coordination *N, double dE_dsum) {
    const md_rebo *rebo = i->graph->rebo;
    md_sloped blend = md_rebo_Sc(N->total, rebo->NCmin, rebo->NCmax);
    spline_value P = P_spline(rebo, i->axis.element, N->to);
    double sum = P.value, dsum_dN = 0;
    MD_REBO_EACH_OTHER_BOND (k, i) {
        double cosine = cosine_with_axis(i, k);
        md_sloped g1 = quintic(&rebo->gC1, cosine), g2 = quintic(&rebo->gC2, cosine);
        md_sloped g = {g2.value + blend.value * (g1.value - g2.value),
                       g2.slope + blend.value * (g1.slope - g2.slope)};
        sum += k->w.value * g.value;
        dsum_dN += k->w.value * blend.slope * (g1.value - g2.value);
        md_rebo_add_by_length(i->graph, i->position, k, dE_dsum * k->w.slope * g.value);
        md_rebo_add_by_angle(i, k, dE_dsum * k->w.value * g.slope);
    }
    add_by_coordination(i, dE_dsum * (dsum_dN + P.slope[0]), dE_dsum * (dsum_dN + P.slope[1]));
    return sum;
}

/* The same for a hydrogen i. */
static double hydrogen_sum(const md_rebo_end *i, bool at_rcmin, double dE_dsum) {
    const md_rebo *rebo = i->graph->rebo;
    const md_rebo_pair *with = &rebo->pair[MD_REBO_HYDROGEN], *j = &with[i->axis.element];
    double r_ij = at_rcmin ? j->rcmin : i->axis.r, sum = 0;
    MD_REBO_EACH_OTHER_BOND (k, i) {
        md_sloped g = quintic(&rebo->gH, cosine_with_axis(i, k));
        double factor = exp(4 * ((with[k->element].rho - k->r) - (j->rho - r_ij)));
        sum += k->w.value * g.value * factor;
        md_rebo_add_by_length(i->graph, i->position, k,
                              dE_dsum * (k->w.slope - 4 * k->w.value) * g.value * factor);
        md_rebo_add_by_angle(i, k, dE_dsum * k->w.value * g.slope * factor);
    }
    if (!at_rcmin)
        md_rebo_add_by_length(i->graph, i->position, &i->axis, dE_dsum * 4 * sum);
    return sum;
}

static double angular_sum(const md_rebo_end *i, const coordination *N, bool at_rcmin,
                          double dE_dsum) {
    return i->element == MD_REBO_CARBON ? carbon_sum(i, N, dE_dsum)
                                        : hydrogen_sum(i, at_rcmin, dE_dsum);
}

static double p_ij(const md_rebo_end *i, const coordination *N, bool at_rcmin, double dE_dp) {
    double p = 1 / sqrt(1 + angular_sum(i, N, at_rcmin, 0));
    if (dE_dp != 0)
        angular_sum(i, N, at_rcmin, -dE_dp * p * p * p / 2);
    return p;
}

/* ---- Dihedral angles ---- */

/* The angle between the axis and an outer bond of a dihedral. */
typedef struct {
    double cosine, sine;
    md_sloped w, G; /* the bond's weight, and its factor of G_kl */
} outer_angle;

static outer_angle outer_angle_of(const md_rebo_end *i, const md_rebo_link *k, bool primed) {
    double cosine = cosine_with_axis(i, k);
    md_sloped straight = md_rebo_Sp(cosine, -1, -0.995);
    return (outer_angle){cosine,
                         sqrt(1 - cosine * cosine),
                         primed ? k->w_prime : k->w,
                         {1 - straight.value, -straight.slope}};
}

/* Returns one term of md_rebo_sum_over_dihedrals. */
static double dihedral(const md_rebo_end ends[2], const md_rebo_link *const bonds[2],
                       const outer_angle angles[2], md_rebo_dihedral_term *term, double dE_dsum) {
    const md_rebo_graph *graph = ends[0].graph;
    double sines = angles[0].sine * angles[1].sine;
    double cos_omega =
        (md_dot(bonds[0]->u, bonds[1]->u) + angles[0].cosine * angles[1].cosine) / sines;
    md_sloped f = term(graph->rebo, bonds[0]->element + bonds[1]->element, cos_omega);
    double weight = angles[0].w.value * angles[0].G.value * angles[1].w.value * angles[1].G.value;
    double dE_dcos_omega = dE_dsum * weight * f.slope;
    for (int e = 0; e < 2 && dE_dsum != 0; e++) {
        const outer_angle *own = &angles[e], *other = &angles[!e];
        double rest = dE_dsum * f.value * other->w.value * other->G.value;
        double dcos_omega_dcos =
            other->cosine / sines + cos_omega * own->cosine / (own->sine * own->sine);
        md_rebo_add_by_length(graph, ends[e].position, bonds[e],
                              rest * own->w.slope * own->G.value);
        md_rebo_add_by_angle(&ends[e], bonds[e],
                             rest * own->w.value * own->G.slope + dE_dcos_omega * dcos_omega_dcos);
        md_rebo_add_by_direction(graph, ends[e].position, bonds[e], bonds[!e]->u,
                                 dE_dcos_omega / sines);
    }
    return weight * f.value;
}

double md_rebo_sum_over_dihedrals(const md_rebo_end ends[2], md_rebo_dihedral_term *term,
                                  bool primed, double dE_dsum) {
    const md_rebo_end *i = &ends[0], *j = &ends[1];
    double sum = 0;
    MD_REBO_EACH_OTHER_BOND (k, i) {
        double position_k[3];
        for (int c = 0; c < 3; c++)
            position_k[c] = i->position[c] + k->d[c];
        outer_angle angles[2] = {outer_angle_of(i, k, primed)};
        MD_REBO_EACH_OTHER_BOND (l, j) {
            angles[1] = outer_angle_of(j, l, primed);
            if (angles[0].sine > NEGLIGIBLE && angles[1].sine > NEGLIGIBLE &&
                !md_rebo_link_reaches(l, j->position, k->to, position_k))
                sum += dihedral(ends, (const md_rebo_link *[2]){k, l}, angles, term, dE_dsum);
        }
    }
    return sum;
}

static md_sloped sine_squared(const md_rebo *rebo, int outer_elements, double cos_omega) {
    (void)rebo, (void)outer_elements;
    return (md_sloped){1 - cos_omega * cos_omega, -2 * cos_omega};
}

/* ---- The bond ---- */

double md_rebo_reference_bond_order(const md_rebo_end ends[2], bool at_rcmin, double dE_db) {
    const md_rebo *rebo = ends[0].graph->rebo;
    const coordination N[2] = {coordination_of(&ends[0]), coordination_of(&ends[1])};
    const double M[2] = {conjugation(&ends[0], 0), conjugation(&ends[1], 0)};
    double N_conj = 1 + M[0] * M[0] + M[1] * M[1], D = 0;
    int elements = ends[0].element + ends[1].element;

    spline_value pi = tricubic(rebo->pi[elements], N[0].total, N[1].total, N_conj), T = {0};
    if (elements == 2 * MD_REBO_CARBON)
        T = tricubic(rebo->T, N[0].total, N[1].total, N_conj);
    if (fabs(T.value) > NEGLIGIBLE)
        D = md_rebo_sum_over_dihedrals(ends, sine_squared, true, dE_db * T.value);

    double b = pi.value + T.value * D;
    for (int e = 0; e < 2; e++)
        b += p_ij(&ends[e], &N[e], at_rcmin, dE_db / 2) / 2;
    for (int e = 0; e < 2 && dE_db != 0; e++) {
        double dE_dN = dE_db * (pi.slope[e] + T.slope[e] * D);
        add_by_coordination(&ends[e], dE_dN, dE_dN);
        conjugation(&ends[e], dE_db * (pi.slope[2] + T.slope[2] * D) * 2 * M[e]);
    }
    return b;
}

void md_rebo_add_bond_energy(const md_rebo_end ends[2]) {
    const md_rebo_graph *graph = ends[0].graph;
    const md_rebo_pair *pair = &graph->rebo->pair[ends[0].element + ends[1].element];
    double r = ends[0].axis.r, decay = pair->A * exp(-pair->alpha * r);
    md_sloped w = ends[0].axis.w, VR = {.value = (1 + pair->Q / r) * decay}, VA = {0};
    if (w.value <= NEGLIGIBLE)
        return;
    VR.slope = -pair->alpha * VR.value - pair->Q / (r * r) * decay;
    for (int n = 0; n < 3; n++) {
        double term = pair->B[n] * exp(-pair->beta[n] * r);
        VA.value += term;
        VA.slope -= pair->beta[n] * term;
    }
    double b = md_rebo_reference_bond_order(ends, false, -w.value * VA.value);
    md_rebo_add_energy(graph, &ends[0].axis, w.value * (VR.value - b * VA.value));
    md_rebo_add_by_length(graph, ends[0].position, &ends[0].axis,
                          w.slope * (VR.value - b * VA.value) +
                              w.value * (VR.slope - b * VA.slope));
}
