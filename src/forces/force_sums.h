/* How a many-body force that is not fused into the step hands over its results, on the cpu and cuda
 * backends. An atom's force, energy and virial are the sum of:
 *
 *   parts      Each part of an atom is written by one thread, so the common terms need no atomics.
 *   scattered  Any thread may add to these. They are integers, so the order changes no bit. */
#ifndef MD_FORCES_FORCE_SUMS_H
#define MD_FORCES_FORCE_SUMS_H

#include "base/real.h"
#include "forces/force.h"

#define MD_SCATTERED_UNITS 0x1p36   /* in one eV, or one eV/angstrom */
#define MD_LARGEST_SCATTERED 0x1p22 /* so that an atom's sum fits 64 bits */

/* A step that needs neither energies nor virials computes only the first values of MD_ADDED_*. */
enum { MD_FORCE_VALUES = MD_ADDED_FORCE + 3 };

typedef struct {
    size_t atoms;
    int parts;
    int values;           /* MD_FORCE_VALUES or MD_ADDED_VALUES */
    md_real *part;        /* [part][MD_ADDED_VALUES][atom] */
    long long *scattered; /* [MD_ADDED_VALUES][atom] */
    bool one_thread;      /* on the CPU, so that scattering needs no atomics */
} md_force_sums;

MD_INLINE md_real *md_force_sums_part(const md_force_sums *sums, int part, int value, int atom) {
    return &sums->part[(size_t)(part * MD_ADDED_VALUES + value) * sums->atoms + (size_t)atom];
}

MD_INLINE long long *md_force_sums_scattered(const md_force_sums *sums, int value, int atom) {
    return &sums->scattered[(size_t)value * sums->atoms + (size_t)atom];
}

/* Adds to an atom's values what a term of the energy gives it. `gradient` is dE/dr of the atom, and
 * `offset` is the atom's position less the mean position of the atoms that own the term. */
MD_INLINE void md_values_add_gradient(md_real value[MD_ADDED_VALUES], const md_real offset[3],
                                      const md_real gradient[3]) {
    MD_UNROLL
    for (int b = 0; b < 3; b++) {
        value[MD_ADDED_FORCE + b] -= gradient[b];
        MD_UNROLL
        for (int a = 0; a < 3; a++) {
            md_real *virial = &value[MD_ADDED_VIRIAL + 3 * a + b];
            *virial = md_fma(-offset[a], gradient[b], *virial);
        }
    }
}

/* Call this only when all parts are written. An addend that is too large makes the atom's force
 * NaN, which stops the run. */
MD_INLINE void md_force_sums_scatter(const md_force_sums *sums, int atom, const md_real offset[3],
                                     const md_real gradient[3], md_real energy) {
    md_real value[MD_ADDED_VALUES] = {0};
    bool in_range = true;
    value[MD_ADDED_ENERGY] = energy;
    md_values_add_gradient(value, offset, gradient);
    MD_UNROLL
    for (int v = 0; v < MD_ADDED_VALUES; v++) {
        if (v >= sums->values)
            break;
        in_range &= MD_LIBM(fabs)(value[v]) < MD_REAL(MD_LARGEST_SCATTERED);
        long long *sum = md_force_sums_scattered(sums, v, atom);
        long long units = MD_LIBM(llrint)(value[v] * MD_REAL(MD_SCATTERED_UNITS));
#ifdef __CUDA_ARCH__
        atomicAdd((unsigned long long *)sum, (unsigned long long)units);
#else
        if (sums->one_thread)
            *sum = (long long)((unsigned long long)*sum + (unsigned long long)units);
        else
            __atomic_fetch_add(sum, units, __ATOMIC_RELAXED);
#endif
    }
    if (!in_range)
        *md_force_sums_part(sums, 0, MD_ADDED_FORCE, atom) = NAN;
}

MD_INLINE md_real md_force_sums_total(const md_force_sums *sums, int value, int atom) {
    md_real total =
        MD_REAL(*md_force_sums_scattered(sums, value, atom)) * MD_REAL(1 / MD_SCATTERED_UNITS);
    for (int part = 0; part < sums->parts; part++)
        total += *md_force_sums_part(sums, part, value, atom);
    return total;
}

#endif
