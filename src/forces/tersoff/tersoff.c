/* The Tersoff potential as a bonded force of forces/force.h. */
#include "base/checksum.h"
#include "base/memory.h"
#include "forces/tersoff/file.h"
#include "forces/tersoff/reference.h"

_Static_assert(sizeof(md_tersoff_entry) == 14 * sizeof(double),
               "checkpoints hold a checksum of the 14 numbers of each entry, and of nothing else");

static md_status load(md_bonded *bonded, const char *source, const char *labels, unsigned optional,
                      md_error *error) {
    md_tersoff *potential = NULL;
    MD_TRY(MD_ALLOCATE(potential, 1, error));
    bonded->parameters = potential;
    MD_TRY(md_tersoff_load_labelled(potential, source, labels, &bonded->elements, optional, error));
    size_t count = (size_t)bonded->elements.count;
    bonded->species = potential->species;
    bonded->cutoff = bonded->range = potential->cutoff;
    bonded->force_constant_range = 2 * potential->cutoff; /* through a common neighbour */
    bonded->text = potential->text;
    bonded->checksum =
        md_checksum(0, potential->entries, count * count * count * sizeof(md_tersoff_entry));
    return MD_OK;
}

static void destroy(md_bonded *bonded) {
    if (bonded->parameters)
        md_tersoff_destroy(bonded->parameters);
    free(bonded->parameters);
}

static md_switching_region switching_region(const md_bonded *bonded, int species, int other) {
    const md_tersoff_entry *pair = md_tersoff_at(bonded->parameters, species, other, other);
    return (md_switching_region){pair->R, pair->D};
}

static md_status raise_inner_cutoff(md_bonded *bonded, double inner, md_error *error) {
    if (md_tersoff_raise_inner_cutoff(bonded->parameters, inner))
        return MD_OK;
    return MD_REFUSE(error, "must lie in the potential's switching region, from R - D up to R + D");
}

static double honeycomb_bond(const md_bonded *bonded) {
    return md_tersoff_honeycomb_bond(bonded->parameters);
}

static double reference(const md_bonded *bonded, int species, md_reference_bond *bonds, int count) {
    return md_tersoff_reference_energy(bonded->parameters, species, bonds, count);
}

const md_bonded_force md_tersoff_force = {.name = "tersoff",
                                          .title = "Tersoff",
                                          .builtin = md_tersoff_builtin,
                                          .load = load,
                                          .destroy = destroy,
                                          .switching_region = switching_region,
                                          .raise_inner_cutoff = raise_inner_cutoff,
                                          .fracture_width = 0.1,
                                          .honeycomb_bond = honeycomb_bond,
                                          .reference = reference};
