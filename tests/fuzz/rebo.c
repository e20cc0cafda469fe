#include "fuzz/fuzz.h"

#include "forces/force.h"
#include "forces/rebo/parameters.h"

/* A whole file is nearly 1 MB, most of it spline tables. With tables of zeros appended to it, a
 * short input can be a good file. */
static void append_tables(const char *path) {
    FILE *file = fopen(path, "a");
    require(file != NULL);
    for (int table = 0; table < 6; table++) {
        (void)fputs(table < 2 ? "4\n0\n4\n0\n4\n" : "6\n0\n4\n0\n4\n0\n9\n", file);
        for (int k = 0; k < (table < 2 ? 256 : 9216); k++)
            (void)fputs("0\n", file);
    }
    require(fclose(file) == 0);
}

static void load(int force, const char *path) {
    md_bonded bonded = {.force = md_bonded_forces[force], .elements = {2, {6, 1}}};
    if (bonded.force->load(&bonded, path, NULL, 0, &(md_error){0}) == MD_OK) {
        const md_rebo *rebo = bonded.parameters;
        require(bonded.cutoff > 0 && bonded.cutoff <= MD_MAX_CUTOFF);
        require(bonded.range >= bonded.cutoff && bonded.range <= MD_MAX_PAIR_CUTOFF);
        for (int k = 0; k < MD_REBO_PAIRS; k++)
            require(rebo->pair[k].rcmin <= rebo->pair[k].rcmax);
    }
    bonded.force->destroy(&bonded);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *path = file_of(data, size);
    load(MD_BONDED_airebo, path);
    append_tables(path);
    load(MD_BONDED_airebo, path);
    load(MD_BONDED_rebo, path);
    return 0;
}
