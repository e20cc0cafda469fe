#include "forces/airebo/reference.h"

#include "forces/rebo/reference.h"

/* ---- Torsion ---- */

static md_sloped torsion(const md_rebo *rebo, int outer_elements, double cos_omega) {
    double epsT = rebo->pair[outer_elements].epsT, x = (1 + cos_omega) / 2;
    double fourth = 256.0 / 405 * x * x * x * x;
    return (md_sloped){epsT * (fourth * x - 0.1), epsT * 2.5 * fourth};
}

static void add_torsion(const md_rebo_end ends[2]) {
    if (ends[0].element != MD_REBO_CARBON || ends[1].element != MD_REBO_CARBON)
        return;
    md_sloped w = ends[0].axis.w;
    double sum = md_rebo_sum_over_dihedrals(ends, torsion, false, w.value);
    md_rebo_add_energy(ends[0].graph, &ends[0].axis, w.value * sum);
    md_rebo_add_by_length(ends[0].graph, ends[0].position, &ends[0].axis, w.slope * sum);
}

/* ---- The connection factor ---- */

enum { LONGEST_PATH = 3 };

/* A chain of bonds, with the product of their weights. */
typedef struct {
    const md_rebo_link *bonds[LONGEST_PATH];
    int length;
    double weight;
} path;

typedef struct {
    const md_rebo_graph *graph;
    const md_rebo_link *pair;
    double longest_bond;
    path best;
} path_search;

/* Tries each way to continue a path that has come from the pair's first atom to `atom`, at
 * `position`. A path that visits an atom twice never beats its own shortcut, so it does no harm. */
static void extend(path_search *search, const path *so_far, int atom, const double position[3]) {
    const md_rebo_link *pair = search->pair;
    double reach = (LONGEST_PATH - so_far->length) * search->longest_bond, way[3];
    for (int c = 0; c < 3; c++)
        way[c] = pair->d[c] - position[c];
    if (md_dot(way, way) >= reach * reach)
        return;
    MD_REBO_EACH_BOND (bond, search->graph, atom) {
        path longer = *so_far;
        longer.bonds[longer.length++] = bond;
        longer.weight *= bond->w.value;
        if (longer.weight <= search->best.weight)
            continue;
        if (md_rebo_link_reaches(bond, position, pair->to, pair->d))
            search->best = longer;
        else if (longer.length < LONGEST_PATH)
            extend(search, &longer, bond->to,
                   (double[3]){position[0] + bond->d[0], position[1] + bond->d[1],
                               position[2] + bond->d[2]});
    }
}

static void add_by_path(const md_rebo_graph *graph, const double origin[3], const path *p,
                        double dE_dweight) {
    double start[3] = {origin[0], origin[1], origin[2]};
    for (int k = 0; k < p->length; k++) {
        const md_rebo_link *bond = p->bonds[k];
        md_rebo_add_by_length(graph, start, bond,
                              dE_dweight * p->weight / bond->w.value * bond->w.slope);
        for (int c = 0; c < 3; c++)
            start[c] += bond->d[c];
    }
}

/* ---- The long-range term ---- */

/* Lennard-Jones or Morse, faded out towards the cutoff. */
static md_sloped faded_potential(md_rebo_variant variant, const md_rebo_pair *pair, double r) {
    md_sloped V,
        fade = md_rebo_Sp(r, MD_AIREBO_FADE_START * pair->sigma, MD_AIREBO_CUTOFF * pair->sigma);
    if (variant == MD_AIREBO_M) {
        double y = exp(-pair->alphaM * (r - pair->reqM));
        V = (md_sloped){pair->epsM * y * (y - 2), -2 * pair->alphaM * pair->epsM * y * (y - 1)};
    } else {
        double x = pair->sigma / r, x6 = x * x * x * x * x * x;
        V = (md_sloped){4 * pair->epsilon * x6 * (x6 - 1),
                        -24 * pair->epsilon * x6 * (2 * x6 - 1) / r};
    }
    return (md_sloped){V.value * fade.value, V.slope * fade.value + V.value * fade.slope};
}

static void add_long_range(const md_rebo_graph *graph, const md_rebo_pair *pair,
                           const md_rebo_link *axis, double longest_bond) {
    path_search search = {graph, axis, .longest_bond = longest_bond};
    extend(&search, &(path){.weight = 1}, axis->from, (double[3]){0});
    double C = 1 - search.best.weight;
    if (C == 0)
        return;
    md_sloped V = faded_potential(graph->rebo->variant, pair, axis->r);
    md_sloped Sr = md_rebo_Sp(axis->r, pair->rLJmin, pair->rLJmax), Sb = {1, 0};
    if (axis->r < pair->rLJmax) {
        md_rebo_end ends[2];
        md_rebo_ends_of(graph, axis, ends);
        Sb = md_rebo_Sp(md_rebo_reference_bond_order(ends, true, 0), pair->bmin, pair->bmax);
        if (Sb.slope != 0)
            md_rebo_reference_bond_order(ends, true, C * V.value * Sr.value * Sb.slope);
    }
    double screening = 1 - Sr.value + Sr.value * Sb.value;
    const double start[3] = {-axis->d[0] / 2, -axis->d[1] / 2, -axis->d[2] / 2};
    md_rebo_add_energy(graph, axis, C * V.value * screening);
    md_rebo_add_by_length(graph, start, axis,
                          C * (V.slope * screening + V.value * Sr.slope * (Sb.value - 1)));
    add_by_path(graph, start, &search.best, -V.value * screening);
}

static void add_pairs_of(const md_rebo_graph *graph, const md_list *list, int i,
                         double longest_bond) {
    int own = md_rebo_graph_element(graph, i);
    for (size_t entry = list->first[i]; entry < list->first[i + 1]; entry++) {
        int j = list->neighbors[entry].atom, other = md_rebo_graph_element(graph, j);
        if (j < i || own == MD_REBO_IGNORED || other == MD_REBO_IGNORED)
            continue;
        const md_rebo_pair *pair = &graph->rebo->pair[own + other];
        double d[3];
        md_neighbor_vector(graph->system, i, &list->neighbors[entry], d);
        if (md_rebo_link_is_forward(i, j, d) && md_norm(d) < MD_AIREBO_CUTOFF * pair->sigma) {
            md_rebo_link axis = md_rebo_link_between(graph, i, j, d);
            add_long_range(graph, pair, &axis, longest_bond);
        }
    }
}

md_status md_airebo_reference(const md_bonded *bonded, const md_system *system, const md_list *list,
                              const md_reference_sums *sums, md_error *error) {
    md_rebo_graph graph;
    md_status status = md_rebo_graph_create(&graph, bonded, system, list, sums, error);
    if (status == MD_OK) {
        md_rebo_for_each_bond(&graph, md_rebo_add_bond_energy);
        md_rebo_for_each_bond(&graph, add_torsion);
        for (int i = 0; i < sums->owners; i++)
            add_pairs_of(&graph, list, i, bonded->cutoff);
    }
    md_rebo_graph_destroy(&graph);
    return status;
}
