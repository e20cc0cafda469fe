#include "structure/hydrogen_bond.h"

#include "backend/backend.h"
#include "model/elements.h"

enum { EDGE, LEFT, RIGHT, HYDROGEN, ATOMS };

static const double RESOLUTION = 1e-4; /* angstrom */

/* The edge atom is at the origin, and its three bonds are 120 degrees apart. */
static md_status build_edge(md_system *edge, const md_elements *elements, int species, int partner,
                            double bond, md_error *error) {
    MD_TRY(md_system_create(edge, ATOMS, error));
    edge->elements = *elements;
    MD_TRY(md_system_set_element(edge, EDGE, elements->number[species], error));
    for (int i = LEFT; i <= RIGHT; i++) {
        MD_TRY(md_system_set_element(edge, i, elements->number[partner], error));
        md_scatter(edge->position, i,
                   (double[]){-bond / 2, (i == LEFT ? -bond : bond) * sqrt(3) / 2, 0});
    }
    edge->position[0][HYDROGEN] = 1;
    return md_system_set_element(edge, HYDROGEN, MD_HYDROGEN, error);
}

/* Bisects on the sign of the force on the hydrogen. */
static md_status relax(md_backend *backend, md_system *edge, double longest, double *length,
                       md_error *error) {
    double force[ATOMS][3], shortest = MD_MIN_DISTANCE;
    md_frame frame = {.count = ATOMS, .field[MD_FIELD_FORCE] = force[0]};
    do {
        *length = edge->position[0][HYDROGEN] = (shortest + longest) / 2;
        MD_TRY(md_backend_begin(backend, &(md_integrator){0}, edge, NULL, error));
        MD_TRY(md_backend_fetch(backend, &frame, error));
        *(force[HYDROGEN][0] > 0 ? &shortest : &longest) = *length;
    } while (longest - shortest > RESOLUTION);
    return MD_OK;
}

md_status md_hydrogen_bond_length(const md_potential *potential, int species, int partner,
                                  double bond, double *length, md_error *error) {
    const md_bonded *bonded = &potential->bonded;
    int hydrogen = md_elements_find(&bonded->elements, MD_HYDROGEN);
    md_system edge;
    md_backend *backend = NULL;
    md_backend_input input = {&edge,
                              potential,
                              {.backend = MD_BACKEND_REFERENCE, .precision = MD_PRECISION_DOUBLE},
                              MD_FIELD_BIT(MD_FIELD_FORCE)};
    md_status status = build_edge(&edge, &bonded->elements, species, partner, bond, error);
    if (status == MD_OK)
        status = md_backend_create(&input, &backend, error);
    if (status == MD_OK)
        status = relax(backend, &edge, md_bonded_switching_region(bonded, species, hydrogen).middle,
                       length, error);
    md_backend_destroy(backend);
    md_system_destroy(&edge);
    return status;
}
