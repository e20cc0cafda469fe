#include "formats/xyz_write.h"

#include "base/lines.h"
#include "formats/output_path.h"
#include "model/elements.h"

#include <math.h>

bool md_xyz_is_named(const char *path) {
    return md_path_has_extension(path, ".xyz") || md_path_has_extension(path, ".extxyz");
}

static void write_key(FILE *file, const char *key, double value) {
    if (!isnan(value))
        fprintf(file, " %s=%.17g", key, value);
}

static bool has_layer_ids(const md_system *system) {
    for (int i = 0; i < system->count; i++)
        if (system->layer[i] != 0)
            return true;
    return false;
}

static void write_comment(FILE *file, const md_cell *cell, const md_xyz_contents *contents,
                          bool has_layers) {
    fputs("Lattice=\"", file);
    for (int k = 0; k < 9; k++)
        fprintf(file, "%s%.17g", k ? " " : "", cell->vector[k / 3][k % 3]);
    fprintf(file, "\" Properties=species:S:1:pos:R:3:mass:R:1%s",
            contents->has_velocities ? ":vel:R:3" : "");
    for (int e = 0; e < contents->extra_count; e++) {
        const md_xyz_extra *extra = &contents->extras[e];
        if (extra->values)
            fprintf(file, ":%s:%c:%d", extra->name, extra->type, extra->width);
    }
    fputs(has_layers ? ":layer:I:1" : "", file);
    fprintf(file, " pbc=\"%c %c %c\"", "FT"[cell->periodic[0]], "FT"[cell->periodic[1]],
            "FT"[cell->periodic[2]]);
    write_key(file, "energy", contents->energy);
    write_key(file, "step", contents->step);
    write_key(file, "time", contents->time);
    fputc('\n', file);
}

static void write_values(FILE *file, char type, int digits, const double *values, int count) {
    for (int k = 0; k < count; k++)
        if (type == 'L')
            fputs(values[k] != 0 ? " T" : " F", file);
        else
            fprintf(file, " %.*g", digits, values[k]);
}

void md_xyz_write_frame(FILE *file, const md_system *system, const md_xyz_contents *contents) {
    fprintf(file, "%d\n", system->count);
    bool has_layers = has_layer_ids(system);
    write_comment(file, &system->cell, contents, has_layers);
    for (int i = 0; i < system->count; i++) {
        double own[7] = {[3] = system->mass[i]};
        md_gather(system->position, i, own);
        md_gather(system->velocity, i, own + 4);
        fputs(md_element_symbol(system->elements.number[system->species[i]]), file);
        write_values(file, 'R', contents->digits, own, contents->has_velocities ? 7 : 4);
        for (int e = 0; e < contents->extra_count; e++) {
            const md_xyz_extra *extra = &contents->extras[e];
            if (extra->values)
                write_values(file, extra->type, contents->digits,
                             &extra->values[(ptrdiff_t)i * extra->width], extra->width);
        }
        if (has_layers)
            fprintf(file, " %d", system->layer[i]);
        fputc('\n', file);
    }
}

md_status md_xyz_write_system(const char *path, const md_system *system, const md_xyz_extra *extras,
                              int extra_count, double energy, md_error *error) {
    FILE *file = NULL;
    MD_TRY(md_open_for_writing(path, &file, error));
    md_xyz_write_frame(file, system,
                       &(md_xyz_contents){extras, extra_count, true, 17, energy, NAN, NAN});
    return md_close_written(file, path, error);
}
