#include "formats/other_formats.h"

#include "base/memory.h"
#include "formats/output_path.h"
#include "formats/words.h"
#include "formats/xyz_write.h"

#include <string.h>

/* A start of "\n..." may be that of any line. */
static const md_other_format FORMATS[] = {
    {"compressed with gzip", "\x1F\x8B", "", "gz", true},
    {"compressed with bzip2", "BZh", "", "bz2", true},
    {"compressed with xz", "\3757zXZ", "", "xz", true},
    {"an ASE trajectory", "- of Ulm", ".traj", "traj", false},
    {"an ASE database", "SQLite format", ".db", "db", false},
    {"a CIF file", "\ndata_", ".cif", "cif", false},
    {"a PDB file", "\nCRYST1", ".pdb .ent", "proteindatabank", false},
    {"a PDB file", "\nHETATM", "", "proteindatabank", false},
    {"a PDB file", "\nATOM  ", "", "proteindatabank", false},
    {"a VASP XDATCAR", "\nDirect configuration=", "", "vasp-xdatcar", false},
    {"a VASP OUTCAR", " vasp.", "", "vasp-out", false},
    {"a GROMACS file", NULL, ".gro .g96", NULL, false},
    {"an XSF file", NULL, ".xsf .axsf", "xsf", false},
    {"a Gaussian cube file", NULL, ".cube", NULL, false},
    {"a DFTB+ gen file", NULL, ".gen", NULL, false},
    {"an MDL molfile", NULL, ".mol .sdf", NULL, false},
    {"a CASTEP file", NULL, ".cell .castep .geom", NULL, false},
    {"a Quantum ESPRESSO file", NULL, ".pwi .pwo", NULL, false},
    {"a JSON file", NULL, ".json", NULL, false},
};

const md_other_format *md_other_format_of(const char *path) {
    char head[4096] = "\n";
    FILE *file = fopen(path, "rb");
    if (!file)
        return NULL;
    head[1 + fread(head + 1, 1, sizeof head - 2, file)] = '\0';
    (void)fclose(file);
    for (int k = 0; k < MD_COUNT_OF(FORMATS); k++) {
        const char *start = FORMATS[k].start;
        if (start && (*start == '\n' ? strstr(head, start) != NULL
                                     : strncmp(head + 1, start, strlen(start)) == 0))
            return &FORMATS[k];
    }
    for (int k = 0; k < MD_COUNT_OF(FORMATS); k++)
        if (md_word_is_among(path + md_path_stem_length(path), FORMATS[k].extensions))
            return &FORMATS[k];
    return NULL;
}

typedef struct {
    char text[600];
} shell_word;

static shell_word for_shell(const char *path) {
    static const char PLAIN[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+-./_";
    const char *quote = path[strspn(path, PLAIN)] ? "'" : "";
    shell_word word = {""};
    char *end = stpcpy(stpcpy(word.text, *path == '-' ? "./" : ""), quote);
    for (; *path && end < word.text + sizeof word.text - 8; path++)
        end = stpcpy(end, *path == '\'' ? "'\\''" : (char[]){*path, '\0'});
    stpcpy(end, quote);
    return word;
}

md_status md_other_format_refuse(const char *path, md_error *error) {
    const md_other_format *format = md_other_format_of(path);
    char to[sizeof(shell_word)];
    int stem = md_xyz_is_named(path) ? (int)strlen(path) : md_path_stem_length(path);
    snprintf(to, sizeof to - sizeof ".xyz", "%.*s", stem, path);
    if (!md_xyz_is_named(to) || strcmp(to, path) == 0)
        stpcpy(to + strlen(to), ".xyz");
    return MD_REFUSE(error, "%s is %s. %s it with: md-convert %s %s", path,
                     format ? format->title
                            : "not XYZ, LAMMPS data, a LAMMPS dump, a POSCAR or H5MD",
                     format ? "Convert" : "If ASE reads its format, convert", for_shell(path).text,
                     for_shell(to).text);
}
