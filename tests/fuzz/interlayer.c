#define MD_DOUBLE 0
#include "fuzz/fuzz.h"

#include "forces/interlayer_table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const md_elements ELEMENTS[] = {{1, {6}}, {2, {1, 6}}, {3, {5, 7, 6}}};
    static md_interlayer_table table;
    char *path = (char *)file_of(data, size);
    for (int k = 0; k < 3 * MD_INTERLAYER_FORCE_COUNT; k++) {
        md_error error;
        md_interlayer interlayer;
        md_interlayer_settings keys = {.force = k / 3, .cutoff = 16, .every = 1};
        keys.source[keys.force] = path;
        const md_elements *elements = &ELEMENTS[k % 3];
        if (md_interlayer_load(&interlayer, &keys, elements, (1U << elements->count) - 1, 1,
                               &error) == MD_OK) {
            md_interlayer_table_fill(&table, &interlayer);
            require(interlayer.normal_cutoff <= MD_MAX_NORMAL_CUTOFF && table.common.near <= 16);
        }
        md_interlayer_destroy(&interlayer);
    }
    return 0;
}
