// Divides one device buffer into the arrays of a force.
#pragma once

#include "launchers.cuh"

namespace MD_PRECISION {

struct workspace {
    void *start; // NULL to find only the size
    size_t used;

    template <typename T> void take(T *&array, size_t length) {
        array = reinterpret_cast<T *>(reinterpret_cast<uintptr_t>(start) + used);
        used += (length * sizeof(T) + 255) / 256 * 256;
    }
};

} // namespace MD_PRECISION
