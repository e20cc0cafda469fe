/* Inputs get their checksum mended, or none would pass it. */
#include "fuzz/fuzz.h"

#include "base/checksum.h"
#include "checkpoint/checkpoint.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t *mended = malloc(size + 1);
    memcpy(mended, data, size);
    if (size >= sizeof(uint32_t)) {
        uint32_t sum = md_checksum(0, data, size - sizeof sum);
        memcpy(mended + size - sizeof sum, &sum, sizeof sum);
    }
    md_error error;
    md_checkpoint checkpoint;
    md_checkpoint_read(file_of(mended, size), &checkpoint, &error);
    md_checkpoint_destroy(&checkpoint);
    free(mended);
    return 0;
}
