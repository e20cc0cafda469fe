#include "forces/rebo/reference_graph.h"

#include "base/memory.h"

md_rebo_link md_rebo_link_between(const md_rebo_graph *graph, int from, int to, const double d[3]) {
    double r = md_norm(d);
    return (md_rebo_link){.from = from,
                          .to = to,
                          .element = md_rebo_graph_element(graph, to),
                          .d = {d[0], d[1], d[2]},
                          .u = {d[0] / r, d[1] / r, d[2] / r},
                          .r = r};
}

/* Appends the bonds of atom i. */
static md_status find_bonds(md_rebo_graph *graph, const md_list *list, int i, md_error *error) {
    size_t *end = &graph->first[i + 1];
    *end = graph->first[i];
    int own = md_rebo_graph_element(graph, i);
    for (size_t entry = list->first[i]; entry < list->first[i + 1]; entry++) {
        int j = list->neighbors[entry].atom, other = md_rebo_graph_element(graph, j);
        if (own == MD_REBO_IGNORED || other == MD_REBO_IGNORED)
            continue;
        const md_rebo_pair *pair = &graph->rebo->pair[own + other];
        double d[3];
        md_neighbor_vector(graph->system, i, &list->neighbors[entry], d);
        if (md_dot(d, d) >= pair->rcmax * pair->rcmax)
            continue;
        md_rebo_link bond = md_rebo_link_between(graph, i, j, d);
        bond.w = md_rebo_Sc(bond.r, pair->rcmin, pair->rcmax);
        bond.w_prime = md_rebo_Sc(bond.r, pair->rcmin, pair->rcmaxp);
        MD_TRY(MD_RESERVE(graph->bonds, graph->capacity, *end + 1, error));
        graph->bonds[(*end)++] = bond;
    }
    return MD_OK;
}

md_status md_rebo_graph_create(md_rebo_graph *graph, const md_bonded *bonded,
                               const md_system *system, const md_list *list,
                               const md_reference_sums *sums, md_error *error) {
    *graph = (md_rebo_graph){.rebo = bonded->parameters, .system = system, .sums = sums};
    MD_TRY(MD_ALLOCATE(graph->first, (size_t)system->count + 1, error));
    MD_TRY(MD_RESERVE(graph->bonds, graph->capacity, 1, error));
    for (int i = 0; i < system->count; i++)
        MD_TRY(find_bonds(graph, list, i, error));
    return MD_OK;
}

void md_rebo_graph_destroy(md_rebo_graph *graph) {
    free(graph->bonds);
    free(graph->first);
}

void md_rebo_ends_of(const md_rebo_graph *graph, const md_rebo_link *axis, md_rebo_end ends[2]) {
    md_rebo_link back = *axis;
    back.from = axis->to;
    back.to = axis->from;
    back.element = md_rebo_graph_element(graph, axis->from);
    for (int c = 0; c < 3; c++) {
        back.d[c] = -axis->d[c];
        back.u[c] = -axis->u[c];
    }
    ends[0] = (md_rebo_end){graph, axis->from, back.element, .axis = *axis};
    ends[1] = (md_rebo_end){graph, axis->to, axis->element, .axis = back};
    for (md_rebo_end *end = ends; end < ends + 2; end++) {
        for (int c = 0; c < 3; c++)
            end->position[c] = -end->axis.d[c] / 2;
        MD_REBO_EACH_BOND (bond, graph, end->atom)
            if (md_rebo_link_reaches(bond, (double[3]){0}, end->axis.to, end->axis.d))
                end->partner = bond;
    }
}

void md_rebo_for_each_bond(const md_rebo_graph *graph,
                           void (*add_term)(const md_rebo_end ends[2])) {
    for (int i = 0; i < graph->sums->owners; i++)
        MD_REBO_EACH_BOND (bond, graph, i)
            if (md_rebo_link_is_forward(i, bond->to, bond->d)) {
                md_rebo_end ends[2];
                md_rebo_ends_of(graph, bond, ends);
                add_term(ends);
            }
}

void md_rebo_add_energy(const md_rebo_graph *graph, const md_rebo_link *link, double energy) {
    graph->sums->energy[link->from] += energy / 2;
    graph->sums->energy[link->to] += energy / 2;
}

/* `gradient` is the derivative of a term with respect to the link's vector. */
static void add_gradient(const md_reference_sums *sums, const double start[3],
                         const md_rebo_link *link, const double gradient[restrict 3]) {
    for (int b = 0; b < 3; b++) {
        sums->force[link->from][b] += gradient[b];
        sums->force[link->to][b] -= gradient[b];
        for (int a = 0; a < 3; a++) {
            sums->virial[link->from][a][b] += start[a] * gradient[b];
            sums->virial[link->to][a][b] -= (start[a] + link->d[a]) * gradient[b];
        }
    }
}

void md_rebo_add_by_length(const md_rebo_graph *graph, const double start[3],
                           const md_rebo_link *link, double dE_dr) {
    if (dE_dr != 0)
        add_gradient(graph->sums, start, link,
                     (double[3]){dE_dr * link->u[0], dE_dr * link->u[1], dE_dr * link->u[2]});
}

void md_rebo_add_by_direction(const md_rebo_graph *graph, const double start[3],
                              const md_rebo_link *link, const double towards[3], double dE_dcos) {
    if (dE_dcos == 0)
        return;
    double cosine = md_dot(link->u, towards), gradient[3];
    for (int c = 0; c < 3; c++)
        gradient[c] = dE_dcos / link->r * (towards[c] - cosine * link->u[c]);
    add_gradient(graph->sums, start, link, gradient);
}

void md_rebo_add_by_angle(const md_rebo_end *end, const md_rebo_link *bond, double dE_dcos) {
    md_rebo_add_by_direction(end->graph, end->position, &end->axis, bond->u, dE_dcos);
    md_rebo_add_by_direction(end->graph, end->position, bond, end->axis.u, dE_dcos);
}
