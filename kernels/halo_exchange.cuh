// How the blocks of a persistent kernel pass vectors to each other. A halo message is made of
// 16-byte parts. Each part is one atomic access and carries the stamp of its step, so a reader that
// sees the stamp sees the data too, and no fence is needed.
#pragma once

#include "fixed.cuh"

namespace MD_PRECISION {

constexpr int VECTOR_PARTS = sizeof(fixed) / 4;

// A part has 32 bits each of x, y and z, and the stamp.
template <int Vectors> struct halo_message { uint4 part[Vectors][VECTOR_PARTS]; };

__device__ inline void store_atomic(uint4 *address, uint4 value) {
    asm volatile("{ .reg .b64 low, high; .reg .b128 whole;\n"
                 "  mov.b64 low, {%1, %2}; mov.b64 high, {%3, %4}; mov.b128 whole, {low, high};\n"
                 "  st.relaxed.gpu.global.b128 [%0], whole; }"
                 :
                 : "l"(address), "r"(value.x), "r"(value.y), "r"(value.z), "r"(value.w)
                 : "memory");
}

__device__ inline uint4 load_atomic(const uint4 *address) {
    uint4 value;
    asm volatile("{ .reg .b64 low, high; .reg .b128 whole;\n"
                 "  ld.relaxed.gpu.global.b128 whole, [%4];\n"
                 "  mov.b128 {low, high}, whole; mov.b64 {%0, %1}, low; mov.b64 {%2, %3}, high; }"
                 : "=r"(value.x), "=r"(value.y), "=r"(value.z), "=r"(value.w)
                 : "l"(address)
                 : "memory");
    return value;
}

template <int Vectors>
__device__ inline void send(halo_message<Vectors> *message, const fixed (*x)[3], uint32_t stamp) {
    for (int v = 0; v < Vectors; v++)
        for (int p = 0; p < VECTOR_PARTS; p++)
            store_atomic(&message->part[v][p],
                         make_uint4(uint32_t(x[v][0] >> 32 * p), uint32_t(x[v][1] >> 32 * p),
                                    uint32_t(x[v][2] >> 32 * p), stamp));
}

// Returns false if the message has not arrived after `limit` polls.
template <int Vectors>
__device__ inline bool receive(const halo_message<Vectors> *message, fixed (*x)[3], uint32_t stamp,
                               int limit) {
    bool arrived;
    do {
        arrived = true;
        for (int v = 0; v < Vectors; v++) {
            x[v][0] = x[v][1] = x[v][2] = 0;
            for (int p = 0; p < VECTOR_PARTS; p++) {
                uint4 part = load_atomic(&message->part[v][p]);
                x[v][0] |= fixed(part.x) << 32 * p;
                x[v][1] |= fixed(part.y) << 32 * p;
                x[v][2] |= fixed(part.z) << 32 * p;
                arrived &= part.w == stamp;
            }
        }
    } while (!arrived && --limit > 0);
    return arrived;
}

} // namespace MD_PRECISION
