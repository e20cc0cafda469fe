#include "output/final_structure.h"

#include "base/memory.h"
#include "base/units.h"
#include "forces/ilp/ilp.h"
#include "formats/lammps_data.h"
#include "formats/output_path.h"
#include "formats/xyz_write.h"
#include "neighbors/list.h"

static bool wants(unsigned columns, int column) {
    return columns & 1U << column;
}

static md_status check_path(const md_setup *setup, md_error *error) {
    const char *path = setup->settings.output.structure;
    md_lammps_types types;
    if (md_path_has_extension(path, ".data") || md_path_has_extension(path, ".lmp"))
        return md_lammps_types_of(&setup->system, &types, error);
    return md_xyz_is_named(path) ? MD_OK
                                 : MD_REFUSE(error, "must end in .xyz, .extxyz, .data or .lmp");
}

static md_status check_columns(const md_setup *setup, md_error *error) {
    const md_output_settings *output = &setup->settings.output;
    if (output->structure_columns && !(output->structure && md_xyz_is_named(output->structure)))
        return MD_REFUSE(error, "applies only with an output.structure in extended XYZ");
    if (wants(output->structure_columns, MD_COLUMN_STRESS) && isnan(setup->volume_per_size))
        return MD_REFUSE(error, "stress needs structure.volume, with fewer than two periodic axes");
    return MD_OK;
}

md_status md_final_structure_check(const md_setup *setup, const md_config *config,
                                   md_error *error) {
    if (setup->settings.output.structure)
        MD_TRY(md_config_locate_error(config, "output.structure", check_path(setup, error), error));
    return md_config_locate_error(config, "output.structure_columns", check_columns(setup, error),
                                  error);
}

unsigned md_final_structure_fields(unsigned columns) {
    return MD_FIELD_BIT(MD_FIELD_POSITION) | MD_FIELD_BIT(MD_FIELD_VELOCITY) |
           (wants(columns, MD_COLUMN_FORCE) ? MD_FIELD_BIT(MD_FIELD_FORCE) : 0) |
           (wants(columns, MD_COLUMN_ENERGY) ? MD_FIELD_BIT(MD_FIELD_ENERGY) : 0) |
           (wants(columns, MD_COLUMN_STRESS) ? MD_FIELD_BIT(MD_FIELD_VIRIAL) : 0);
}

/* Each atom has an equal share of the volume, so the mean over the atoms is the system's stress. */
static void virial_to_stress(const md_setup *setup, double *virial) {
    const md_system *system = &setup->system;
    double scale =
        -MD_GPA_PER_EV_PER_CUBIC_ANGSTROM * system->count / md_setup_volume(setup, &system->cell);
    for (int i = 0; i < system->count; i++)
        for (int k = 0; k < 9; k++, virial++)
            *virial = scale * (*virial + system->mass[i] * system->velocity[k / 3][i] *
                                             system->velocity[k % 3][i] / MD_ACCELERATION_UNIT);
}

/* A neighbour counts up to the middle of its pair's switching region. */
static md_status count_bonds(const md_setup *setup, double *coordination, md_error *error) {
    const md_system *system = &setup->system;
    const md_bonded *bonded = &setup->potential.bonded;
    md_list list;
    md_status status = md_list_within(&list, system, bonded->cutoff, error);
    for (int i = 0; i < system->count && status == MD_OK; i++)
        for (size_t entry = list.first[i]; entry < list.first[i + 1]; entry++) {
            double d[3];
            int other = system->species[list.neighbors[entry].atom];
            md_neighbor_vector(system, i, &list.neighbors[entry], d);
            coordination[i] +=
                md_norm(d) < md_bonded_switching_region(bonded, system->species[i], other).middle;
        }
    md_list_destroy(&list);
    return status;
}

/* `scratch` has five zeros for each atom. ASE looks for its own names for masses and velocities, so
 * they are written twice. */
static md_status write_xyz(const md_setup *setup, const char *path, unsigned columns,
                           md_frame *frame, double *scratch, double energy, md_error *error) {
    const md_system *system = &setup->system;
    size_t count = (size_t)system->count;
    double *momenta = scratch, *coordination = NULL;
    for (size_t k = 0; k < 3 * count; k++)
        momenta[k] =
            system->mass[k / 3] * system->velocity[k % 3][k / 3] / sqrt(MD_ACCELERATION_UNIT);
    if (frame->field[MD_FIELD_VIRIAL])
        virial_to_stress(setup, frame->field[MD_FIELD_VIRIAL]);
    if (wants(columns, MD_COLUMN_COORDINATION)) {
        coordination = scratch + 3 * count;
        MD_TRY(count_bonds(setup, coordination, error));
    }
    double *moves = setup->has_frozen_atoms ? scratch + 4 * count : NULL;
    for (size_t i = 0; moves && i < count; i++)
        moves[i] = !(system->groups[i] & MD_FROZEN_BY_INPUT);
    const md_xyz_extra extras[] = {
        {"masses", 'R', 1, system->mass},
        {"momenta", 'R', 3, momenta},
        {"move_mask", 'L', 1, moves},
        {"forces", 'R', 3, frame->field[MD_FIELD_FORCE]},
        {"site_energy", 'R', 1, frame->field[MD_FIELD_ENERGY]},
        {"site_stress", 'R', 9, frame->field[MD_FIELD_VIRIAL]},
        {"coordination", 'I', 1, coordination},
    };
    return md_xyz_write_system(path, system, extras, MD_COUNT_OF(extras), energy, error);
}

/* LAMMPS's interlayer pair styles need molecule ids, and its coul/shield needs the charges. */
static md_status write_lammps(const md_setup *setup, const char *path, md_error *error) {
    const md_interlayer *interlayer = &setup->potential.interlayer;
    double charge[MD_MAX_ELEMENTS] = {0};
    for (int s = 0; s < setup->system.elements.count; s++)
        if (interlayer->force == md_interlayer_forces[MD_INTERLAYER_ilp] &&
            md_interlayer_sees(interlayer, s))
            charge[s] = md_ilp_charge(setup->system.elements.number[s]);
    return md_lammps_write(path, &setup->system, interlayer->force ? charge : NULL, error);
}

static md_status write_temporary(md_setup *setup, md_backend *backend, const md_output *output,
                                 unsigned columns, md_frame *frame, md_error *error) {
    md_system *system = &setup->system;
    MD_TRY(md_frame_create(frame, system->count, md_final_structure_fields(columns), error));
    MD_TRY(md_backend_fetch(backend, frame, error));
    md_system_take_frame(system, frame);
    if (!md_xyz_is_named(output->path))
        return write_lammps(setup, output->temporary, error);
    double *scratch = NULL;
    MD_TRY(MD_ALLOCATE(scratch, 5 * (size_t)system->count, error));
    md_status status = write_xyz(setup, output->temporary, columns, frame, scratch,
                                 backend->totals.potential_energy, error);
    free(scratch);
    return status;
}

md_status md_final_structure_write(md_setup *setup, md_backend *backend, const char *path,
                                   unsigned columns, bool overwrite, md_error *error) {
    md_output output;
    md_frame frame = {0};
    char *backup = NULL;
    md_status status = md_output_claim(&output, path, error);
    if (status == MD_OK)
        status = write_temporary(setup, backend, &output, columns, &frame, error);
    if (status == MD_OK)
        status = md_output_make_way(&output, overwrite, &backup, error);
    if (status == MD_OK)
        status = md_output_publish(&output, error);
    md_output_release(&output);
    md_frame_destroy(&frame);
    free(backup);
    return status == MD_OK ? MD_OK : MD_FAILED;
}
