#include "fuzz/fuzz.h"

#define MD_DOUBLE 0
#include "forces/nep/fill_table.h"

/* Filling the table reads every number that the model points to. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    md_bonded bonded = {.force = md_bonded_forces[MD_BONDED_nep], .elements = {3, {6, 1, 7}}};
    if (bonded.force->load(&bonded, file_of(data, size), NULL, 7, &(md_error){0}) == MD_OK) {
        require(bonded.range >= bonded.cutoff && bonded.range <= MD_MAX_CUTOFF);
        md_nep_table *table = calloc(1, md_nep_table_bytes(&bonded));
        require(table != NULL);
        md_nep_table_fill(table, &bonded);
        free(table);
    }
    bonded.force->destroy(&bonded);
    return 0;
}
