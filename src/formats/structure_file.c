#include "formats/structure_file.h"

#include "base/memory.h"
#include "formats/h5md_structure.h"
#include "formats/hdf5_handle.h"
#include "formats/lammps_data.h"
#include "formats/xyz_structure.h"

#include <string.h>

enum { HEADER_LINES = 50 };

/* A data file counts its atoms, as "32 atoms", after its title. An XYZ file starts with a bare
 * count, and its comment may say anything. */
static md_status find_lammps_header(md_lines *lines, md_format *format, md_error *error) {
    *format = MD_FORMAT_XYZ;
    while (lines->number < HEADER_LINES) {
        MD_TRY(md_lines_next(lines, error));
        char *cursor = lines->line;
        if (!cursor)
            break;
        const char *count = md_next_word(&cursor), *word = md_next_word(&cursor);
        bool counts = count && count[strspn(count, "0123456789")] == '\0';
        if (counts && word && strcmp(word, "atoms") == 0 && lines->number > 1)
            *format = MD_FORMAT_LAMMPS;
        if (counts && !word)
            break;
    }
    return MD_OK;
}

md_status md_structure_format(const char *path, md_format *format, md_error *error) {
    *format = MD_FORMAT_H5MD;
    if (md_h5_is_hdf5(path))
        return MD_OK;
    md_lines lines;
    md_status status = md_lines_open(&lines, path, error);
    if (status == MD_OK)
        status = find_lammps_header(&lines, format, error);
    md_lines_close(&lines);
    return status;
}

md_status md_structure_read(const md_settings *settings, md_format format, md_system *system,
                            int64_t **lines, md_error *error) {
    const md_structure_settings *keys = &settings->structure;
    *lines = NULL;
    for (int g = 0; g < settings->group_count && format == MD_FORMAT_H5MD; g++)
        if (settings->groups[g].column)
            return MD_REFUSE(error, "the group \"%s\" needs a column, and H5MD has none",
                             settings->groups[g].name);
    if (format == MD_FORMAT_H5MD)
        return md_h5md_read_system(keys->file, keys->frame, system, error);
    if (format == MD_FORMAT_LAMMPS)
        return md_lammps_read(keys->file, settings, system, lines, error);
    int64_t first = 0;
    MD_TRY(md_xyz_read_system(keys->file, keys->frame, settings, system, &first, error));
    MD_TRY(MD_ALLOCATE(*lines, system->count, error));
    for (int i = 0; i < system->count; i++)
        (*lines)[i] = first + i;
    return MD_OK;
}
