#include "structure/input.h"

#include "formats/structure_file.h"
#include "structure/boundaries.h"
#include "structure/close_atoms.h"
#include "structure/lattice.h"

md_status md_structure_check_keys(const md_structure_settings *keys, const md_config *config,
                                  md_error *error) {
    bool built = keys->lattice != MD_UNSET, read = keys->file != NULL;
    MD_TRY(md_config_refuse_if(keys->from_arrays && (built || read), config, "structure",
                               "takes no 'lattice' or 'file' when the atoms are given", error));
    MD_TRY(md_config_refuse_if(!keys->from_arrays && built == read, config, "structure",
                               "needs either 'lattice' or 'file', and not both", error));
    MD_TRY(md_lattice_check_keys(keys, config, error));
    MD_TRY(md_config_refuse_if(!read && keys->elements.count > 0, config, "structure.elements",
                               "applies to structure.file alone", error));
    return md_config_refuse_if(!read && keys->frame != MD_UNSET, config, "structure.frame",
                               "applies to structure.file alone", error);
}

static md_status check_file(md_setup *setup, const md_config *config, const md_options *options,
                            md_reading *reading, md_error *error) {
    setup->system = reading->system;
    reading->system = (md_system){0};
    if (reading->unused[0])
        md_warn(options, "%s: md-run does not use %s", setup->settings.structure.file,
                reading->unused);
    MD_TRY(md_structure_set_boundaries(setup, config, error));
    return md_config_locate_error(config, "structure.file",
                                  md_refuse_close_atoms(setup, reading->lines, error), error);
}

static md_status read_file(md_setup *setup, const md_config *config, const md_options *options,
                           md_error *error) {
    md_structure_settings *keys = &setup->settings.structure;
    md_format format = MD_FORMAT_XYZ;
    MD_TRY(md_config_resolve_path(config, &keys->file, error));
    MD_TRY(md_config_locate_error(config, "structure.file",
                                  md_structure_format(keys->file, &format, error), error));
    MD_TRY(md_config_refuse_if(format == MD_FORMAT_H5MD && keys->elements.count > 0, config,
                               "structure.elements", "an H5MD file has no atom types to name",
                               error));
    MD_TRY(md_config_refuse_if(md_format_has_one_frame(format) && keys->frame > 0, config,
                               "structure.frame", "a LAMMPS data file or a POSCAR has only frame 0",
                               error));
    md_reading reading = {.settings = &setup->settings};
    md_status status = md_config_locate_error(config, "structure.file",
                                              md_structure_read(&reading, format, error), error);
    if (status == MD_OK)
        status = check_file(setup, config, options, &reading, error);
    md_reading_destroy(&reading);
    return status;
}

static md_status take_arrays(md_setup *setup, const md_config *config, const md_atoms *atoms,
                             md_error *error) {
    MD_TRY(md_system_from_arrays(&setup->system, atoms, error));
    MD_TRY(md_structure_set_boundaries(setup, config, error));
    return md_refuse_close_atoms(setup, NULL, error);
}

md_status md_structure_input(md_setup *setup, const md_config *config, const md_options *options,
                             md_error *error) {
    return options->atoms ? take_arrays(setup, config, options->atoms, error)
                          : read_file(setup, config, options, error);
}
