#include "fuzz/fuzz.h"

#include "forces/tersoff/file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const md_elements ELEMENTS[] = {{1, {6}}, {2, {14, 6}}, {3, {5, 7, 6}}};
    const char *path = file_of(data, size);
    for (int k = 0; k < 3; k++) {
        md_error error;
        md_tersoff potential;
        if (md_tersoff_load(&potential, path, &ELEMENTS[k], 0, &error) == MD_OK)
            require(potential.cutoff > 0 && potential.cutoff <= MD_MAX_CUTOFF);
        md_tersoff_destroy(&potential);
    }
    return 0;
}
