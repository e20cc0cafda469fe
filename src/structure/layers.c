#include "structure/layers.h"

#include "base/memory.h"
#include "structure/bonds.h"
#include "structure/fragments.h"
#include "structure/layer_images.h"

#include <string.h>

static int compare_ids(const void *a, const void *b) {
    int x = *(const int *)a, y = *(const int *)b;
    return (x > y) - (x < y);
}

/* The atoms of a layer mostly stand together, so only the first id of each run of atoms is sorted.
 */
md_status md_layers_count(const md_system *system, int *count, md_error *error) {
    int *ids = NULL, runs = 0;
    MD_TRY(MD_ALLOCATE(ids, system->count, error));
    for (int i = 0; i < system->count; i++)
        if (i == 0 || system->layer[i] != system->layer[i - 1])
            ids[runs++] = system->layer[i];
    qsort(ids, (size_t)runs, sizeof *ids, compare_ids);
    *count = 0;
    for (int k = 0; k < runs; k++)
        *count += k == 0 || ids[k] != ids[k - 1];
    free(ids);
    return MD_OK;
}

md_status md_layers_assign(md_setup *setup, int first_gas_atom, md_error *error) {
    md_system *system = &setup->system, without_gas = *system;
    without_gas.count = first_gas_atom;
    if (!system->layers_given)
        MD_TRY(md_fragments_find(&without_gas, &setup->potential.bonded, system->layer, error));
    int last = 0, gas_atoms = system->count - first_gas_atom;
    if (gas_atoms > 0)
        MD_TRY(md_system_last_layer(&without_gas, gas_atoms, &last, error));
    for (int i = first_gas_atom; i < system->count; i++)
        system->layer[i] = ++last;
    return md_layers_count(system, &setup->layer_count, error);
}

static md_status refuse_bond_between_layers(const md_bonds *bonds, md_error *error) {
    const int *layer = bonds->system->layer;
    for (int i = 0; i < bonds->system->count; i++)
        for (md_search bond = md_search_begin(&bonds->host.bins, i); md_bonds_next(bonds, &bond);)
            if (layer[i] != layer[bond.atom])
                return MD_REFUSE(error,
                                 "atoms %d and %d are bonded, %.3g angstrom apart, but are in "
                                 "layers %d and %d, so a force between layers would act across "
                                 "their bond. Give bonded atoms the same layer id",
                                 i, bond.atom, md_norm(bond.d), layer[i], layer[bond.atom]);
    return MD_OK;
}

static md_status refuse_undefined_normal(const md_system *system, const md_interlayer *interlayer,
                                         const md_bins *bins, md_error *error) {
    for (int i = 0; i < system->count; i++) {
        double v[MD_NORMAL_NEIGHBORS][3], product[3];
        int count = 0;
        for (md_search search = md_search_begin(bins, i); md_search_next(bins, &search);)
            if (md_interlayer_defines_normal(interlayer, system, i, search.atom, search.d) &&
                count++ < MD_NORMAL_NEIGHBORS)
                memcpy(v[count - 1], search.d, sizeof search.d);
        if (!md_interlayer_find_normal(v, count, product)) {
            md_interlayer_explain_normal(i, count, error);
            return MD_BAD_INPUT;
        }
    }
    return MD_OK;
}

static md_status check_normals(const md_system *system, const md_interlayer *interlayer,
                               md_error *error) {
    md_host_bins host;
    md_status status =
        md_host_bins_within(&host, system, fmax(interlayer->normal_cutoff, MD_MIN_DISTANCE), error);
    if (status == MD_OK)
        status = refuse_undefined_normal(system, interlayer, &host.bins, error);
    md_host_bins_destroy(&host);
    return status;
}

md_status md_layers_check(const md_setup *setup, const md_options *options, md_error *error) {
    const md_system *system = &setup->system;
    md_bonds bonds;
    md_status status = md_bonds_create(&bonds, system, &setup->potential.bonded, 0, error);
    if (status == MD_OK)
        status = refuse_bond_between_layers(&bonds, error);
    md_bonds_destroy(&bonds);
    MD_TRY(status);
    if (md_potential_has_interlayer(&setup->potential))
        MD_TRY(check_normals(system, &setup->potential.interlayer, error));

    if (setup->layer_count == 1)
        md_warn(options, "the structure has only one layer, so the forces between layers have no "
                         "effect");
    md_overlap image;
    MD_TRY(md_layer_images_find(system, &setup->potential, &image, error));
    if (image.found)
        md_warn(options,
                "layer %d lies %.3g angstrom from its own periodic image, within the cutoff of a "
                "force between layers, which leaves that image out. Repeat the cell with "
                "structure.repeat",
                system->layer[image.atom[0]], image.distance);
    return MD_OK;
}
