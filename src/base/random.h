/* Counter-based random numbers: Philox4x32-10 of Salmon, Moraes, Dror and Shaw (SC11).
 * A draw is a function of (seed, purpose, step, index) alone, so threads and tiles cannot change
 * it. */
#ifndef MD_BASE_RANDOM_H
#define MD_BASE_RANDOM_H

#include "base/portable.h"

#include <math.h>
#include <stdint.h>

/* Each use of randomness has a stream of its own. */
typedef enum {
    MD_RANDOM_VELOCITIES,
    MD_RANDOM_VACANCIES,
    MD_RANDOM_GRAINS,
    MD_RANDOM_HOLES,
    MD_RANDOM_STONE_WALES,
    MD_RANDOM_SUBSTITUTION,
    MD_RANDOM_ISOTOPES,
    MD_RANDOM_LANGEVIN,
    MD_RANDOM_BATHS,
    MD_RANDOM_CHI_SQUARED,
    MD_RANDOM_BAROSTAT,
    MD_RANDOM_REPLICAS,
    MD_RANDOM_GAS,
    MD_RANDOM_BUCKLING,
    MD_RANDOM_PARTS,
} md_random_purpose;

typedef struct {
    uint32_t word[4];
} md_random_bits;

MD_INLINE md_random_bits md_philox(uint64_t key, md_random_bits counter) {
    uint32_t key0 = (uint32_t)key, key1 = (uint32_t)(key >> 32);
    for (int round = 0; round < 10; round++) {
        uint64_t a = (uint64_t)0xD2511F53U * counter.word[0];
        uint64_t b = (uint64_t)0xCD9E8D57U * counter.word[2];
        md_random_bits next = {{(uint32_t)(b >> 32) ^ counter.word[1] ^ key0, (uint32_t)b,
                                (uint32_t)(a >> 32) ^ counter.word[3] ^ key1, (uint32_t)a}};
        counter = next;
        key0 += 0x9E3779B9U;
        key1 += 0xBB67AE85U;
    }
    return counter;
}

MD_INLINE md_random_bits md_random(uint64_t seed, md_random_purpose purpose, uint64_t step,
                                   uint32_t index) {
    md_random_bits counter = {{index, (uint32_t)purpose, (uint32_t)step, (uint32_t)(step >> 32)}};
    return md_philox(seed, counter);
}

/* Uniform in the open interval (0, 1). */
MD_INLINE double md_random_uniform(uint32_t word) {
    return ((double)word + 0.5) / 4294967296.0;
}

/* Four standard normal deviates, by Box and Muller. */
MD_INLINE void md_random_normals(md_random_bits bits, double normal[4]) {
    for (int k = 0; k < 4; k += 2) {
        double radius = sqrt(-2 * log(md_random_uniform(bits.word[k])));
        double angle = 2 * M_PI * md_random_uniform(bits.word[k + 1]);
        normal[k] = radius * cos(angle);
        normal[k + 1] = radius * sin(angle);
    }
}

/* The sum of `count` squared normal deviates, for one of up to 256 streams. It is twice a gamma
 * deviate, drawn as by Marsaglia and Tsang, ACM Trans. Math. Softw. 26, 363 (2000). */
MD_INLINE double md_random_chi_squared(uint64_t seed, uint64_t step, uint32_t stream,
                                       double count) {
    double shape = count / 2, d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
    for (uint32_t attempt = 0; count > 0; attempt++) {
        md_random_bits bits = md_random(seed, MD_RANDOM_CHI_SQUARED, step, attempt << 8 | stream);
        double normal[4];
        md_random_normals(bits, normal); /* the first takes words 0 and 1 */
        double x = normal[0], root = 1 + x / sqrt(9 * d), v = root * root * root;
        if (v > 0 && log(md_random_uniform(bits.word[2])) < x * x / 2 + d * (1 - v + log(v)))
            return 2 * d * v * (shape < 1 ? pow(md_random_uniform(bits.word[3]), 1 / shape) : 1);
    }
    return 0;
}

#endif
