/* The checksum by which a checkpoint recognises its inputs and its own contents. */
#ifndef MD_BASE_CHECKSUM_H
#define MD_BASE_CHECKSUM_H

#include <stdint.h>
#include <zlib.h>

/* CRC-32, continued from `sum`, which starts at 0. */
static inline uint32_t md_checksum(uint32_t sum, const void *data, size_t bytes) {
    return bytes > 0 ? (uint32_t)crc32_z(sum, data, bytes) : sum;
}

#endif
