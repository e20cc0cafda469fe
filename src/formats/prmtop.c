#include "formats/prmtop.h"

#include "base/memory.h"
#include "model/elements.h"

enum { MOST_ATOMS = 99999999, POINTERS = 31, RESIDUES_POINTER = 11 };

static void begin_section(FILE *file, const char *flag, const char *format) {
    fprintf(file, "%%FLAG %s\n%%FORMAT(%s)\n", flag, format);
}

static void end_field(FILE *file, int k, int count, int per_line) {
    if (k + 1 == count || (k + 1) % per_line == 0)
        fputc('\n', file);
}

static void write_symbols(FILE *file, const char *flag, const md_system *system) {
    begin_section(file, flag, "20a4");
    for (int i = 0; i < system->count; i++) {
        fprintf(file, "%-4s", md_element_symbol(system->elements.number[system->species[i]]));
        end_field(file, i, system->count, 20);
    }
}

md_status md_prmtop_write(FILE *file, const md_system *system, md_error *error) {
    static const char *const EMPTY[] = {"BONDS_INC_HYDROGEN",     "BONDS_WITHOUT_HYDROGEN",
                                        "ANGLES_INC_HYDROGEN",    "ANGLES_WITHOUT_HYDROGEN",
                                        "DIHEDRALS_INC_HYDROGEN", "DIHEDRALS_WITHOUT_HYDROGEN"};
    if (system->count > MOST_ATOMS)
        return MD_REFUSE(error, "%d atoms are over the limit of %d in an Amber topology",
                         system->count, MOST_ATOMS);
    fputs("%VERSION  VERSION_STAMP = V0001.000\n", file);
    begin_section(file, "TITLE", "20a4");
    fputs("From md-run\n", file);
    begin_section(file, "POINTERS", "10I8");
    for (int k = 0; k < POINTERS; k++) {
        fprintf(file, "%8d", k == 0 ? system->count : k == RESIDUES_POINTER);
        end_field(file, k, POINTERS, 10);
    }
    write_symbols(file, "ATOM_NAME", system);
    write_symbols(file, "AMBER_ATOM_TYPE", system);
    begin_section(file, "ATOMIC_NUMBER", "10I8");
    for (int i = 0; i < system->count; i++) {
        fprintf(file, "%8d", system->elements.number[system->species[i]]);
        end_field(file, i, system->count, 10);
    }
    begin_section(file, "MASS", "5E16.8");
    for (int i = 0; i < system->count; i++) {
        fprintf(file, "%16.8E", system->mass[i]);
        end_field(file, i, system->count, 5);
    }
    begin_section(file, "RESIDUE_LABEL", "20a4");
    fputs("SYS \n", file);
    begin_section(file, "RESIDUE_POINTER", "10I8");
    fprintf(file, "%8d\n", 1);
    for (int k = 0; k < MD_COUNT_OF(EMPTY); k++) {
        begin_section(file, EMPTY[k], "10I8");
        fputc('\n', file);
    }
    return MD_OK;
}
