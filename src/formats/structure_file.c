#include "formats/structure_file.h"

#include "formats/h5md_structure.h"
#include "formats/hdf5_handle.h"
#include "formats/lammps_data.h"
#include "formats/lammps_dump.h"
#include "formats/other_formats.h"
#include "formats/output_path.h"
#include "formats/poscar.h"
#include "formats/words.h"
#include "formats/xyz_structure.h"
#include "formats/xyz_write.h"

#include <string.h>

enum { HEADER_LINES = 50 };

/* What the first lines of a text file show. */
typedef struct {
    int lines; /* that have words */
    bool starts_with_count, starts_with_item, counts_atoms, has_frames;
    int poscar_lines; /* that fit a scale and then three cell vectors, after the title */
} opening;

static bool is_count(const char *word) {
    return !word[strspn(word, "0123456789")];
}

static void observe(const md_words *line, opening *seen) {
    int numbers = md_words_count_numbers(line, 0);
    if (seen->lines++ == 0) {
        seen->starts_with_count = line->count == 1 && numbers == 1;
        seen->starts_with_item = md_words_match(line, 0, "ITEM:");
    }
    if (line->lines.number == 1)
        return;
    seen->counts_atoms |=
        !seen->starts_with_count && is_count(line->word[0]) && md_words_match(line, 1, "atoms");
    seen->has_frames |= line->count > 1 && md_word_is_among(line->word[1], "configuration*");
    if (seen->poscar_lines >= 0 && seen->poscar_lines < 4) {
        bool fits = numbers == 3 || (numbers == 1 && seen->poscar_lines == 0);
        seen->poscar_lines = fits ? seen->poscar_lines + 1 : -1;
    }
}

static md_status read_opening(const char *path, opening *seen, md_error *error) {
    md_words line;
    md_status status = md_words_open(&line, path, error);
    while (status == MD_OK && seen->lines < HEADER_LINES) {
        status = md_words_next(&line, "#!", error);
        if (md_words_ended(&line))
            break;
        if (status == MD_OK && line.count > 0)
            observe(&line, seen);
    }
    md_words_close(&line);
    return status;
}

/* The reader that the name suggests says best what is wrong with the content. */
static md_format format_by_name(const char *path) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    if (md_xyz_is_named(path))
        return MD_FORMAT_XYZ;
    if (md_path_has_extension(path, ".data") || md_path_has_extension(path, ".lmp"))
        return MD_FORMAT_LAMMPS;
    if (md_path_has_extension(path, ".dump") || md_path_has_extension(path, ".lammpstrj"))
        return MD_FORMAT_DUMP;
    if (md_path_has_extension(path, ".vasp") || strcasestr(name, "POSCAR") ||
        strcasestr(name, "CONTCAR"))
        return MD_FORMAT_POSCAR;
    return MD_FORMAT_OTHER;
}

md_status md_structure_format(const char *path, md_format *format, md_error *error) {
    *format = MD_FORMAT_H5MD;
    if (md_h5_is_hdf5(path))
        return MD_OK;
    const md_other_format *other = md_other_format_of(path);
    *format = other && other->compressed ? MD_FORMAT_COMPRESSED : MD_FORMAT_OTHER;
    opening seen = {0};
    md_status status = read_opening(path, &seen, error);
    if (status != MD_OK || *format == MD_FORMAT_COMPRESSED)
        return other ? MD_OK : status;
    if (seen.starts_with_item)
        *format = MD_FORMAT_DUMP;
    else if (seen.counts_atoms)
        *format = MD_FORMAT_LAMMPS;
    else if (seen.poscar_lines == 4 && !md_xyz_is_named(path))
        *format = seen.has_frames ? MD_FORMAT_OTHER : MD_FORMAT_POSCAR;
    else if (seen.starts_with_count || seen.lines == 0)
        *format = MD_FORMAT_XYZ;
    else if (!other)
        *format = format_by_name(path);
    return MD_OK;
}

static md_status read_h5md(md_reading *reading, md_error *error) {
    const md_settings *settings = reading->settings;
    for (int g = 0; g < settings->group_count; g++)
        if (settings->groups[g].column)
            return MD_REFUSE(error, "the group \"%s\" needs a column, and H5MD has none",
                             settings->groups[g].name);
    return md_h5md_read_system(reading, error);
}

md_status md_structure_read(md_reading *reading, md_format format, md_error *error) {
    switch (format) {
    case MD_FORMAT_XYZ:
        return md_xyz_read(reading, error);
    case MD_FORMAT_LAMMPS:
        return md_lammps_read(reading, error);
    case MD_FORMAT_DUMP:
        return md_lammps_dump_read(reading, error);
    case MD_FORMAT_POSCAR:
        return md_poscar_read(reading, error);
    case MD_FORMAT_H5MD:
        return read_h5md(reading, error);
    default:
        return md_other_format_refuse(reading->settings->structure.file, error);
    }
}
