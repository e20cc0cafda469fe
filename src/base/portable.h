/* For headers that are compiled both as C11 and as CUDA. */
#ifndef MD_BASE_PORTABLE_H
#define MD_BASE_PORTABLE_H

#ifdef __CUDACC__
#define MD_INLINE static __host__ __device__ __forceinline__
#define MD_UNROLL _Pragma("unroll")
#elif defined(MD_COMPILE_QUICKLY) /* for large formulas under the sanitizers */
#define MD_INLINE static inline
#define MD_UNROLL
#else
#define MD_INLINE static inline __attribute__((always_inline))
#define MD_UNROLL _Pragma("GCC unroll 16")
#endif

#endif
