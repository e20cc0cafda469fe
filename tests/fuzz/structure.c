/* Built once for each MD_FUZZ_FORMAT. It goes on to the checks that a file's atoms must pass. */
#include "fuzz/fuzz.h"

#include "formats/structure_file.h"
#include "sim/keys.h"
#include "structure/overlap.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    md_group_settings group = {.name = "g", .column = "type", .value = 1};
    md_settings settings = {0};
    md_keys_initialize(md_config_keys, &settings);
    settings.structure.file = (char *)file_of(data, size);
    settings.groups = &group;
    settings.group_count = (int)(size % 2);
    if (size % 3 == 0)
        settings.structure.elements = (md_type_elements){2, {5, 7}};

    md_error error;
    md_reading reading = {.settings = &settings};
    md_structure_format(settings.structure.file, &(md_format){0}, &error);
    if (md_structure_read(&reading, MD_FUZZ_FORMAT, &error) == MD_OK &&
        md_cell_check(&reading.system.cell, &error) == MD_OK)
        md_overlap_find(&reading.system, MD_MIN_DISTANCE, &(md_overlap){0}, &error);
    md_reading_destroy(&reading);
    return 0;
}
