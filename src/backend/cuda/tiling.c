/* Chooses the sizes of tiles and the passes of the sort that makes them. */
#include "backend/cuda/tiling.h"

/* The first halo shell of a square tile of graphene, with ragged edges, has at most this times
 * sqrt(locals) atoms. */
static const double FIRST_SHELL = 3.4;

static const double LEVELS_PER_ANGSTROM = 8;

int md_tiling_central_atoms(int locals) {
    return locals + (int)ceil(FIRST_SHELL * sqrt(locals));
}

int md_tiling_locals(int central_atoms) {
    return (int)pow(sqrt(central_atoms + FIRST_SHELL * FIRST_SHELL / 4) - FIRST_SHELL / 2, 2);
}

static int bits_for(double values) {
    return (int)ceil(log2(fmax(values, 1)));
}

int md_tiling_key_bits(const md_gpu_sort_pass *pass) {
    return bits_for(pass->groups) + pass->coordinate_bits;
}

static md_gpu_sort_pass pass_along(const md_extent *extent, int axis, int groups) {
    md_gpu_sort_pass pass = {.axis = axis, .groups = groups, .low = 0, .width = 1};
    double length = 1 / md_norm(extent->axes.dual[axis]);
    if (!extent->cell.periodic[axis]) {
        length = pass.width = 2 * extent->length[axis] + 1;
        pass.low = -pass.width / 4;
    }
    pass.coordinate_bits = (int)fmin(bits_for(length * LEVELS_PER_ANGSTROM), 31 - bits_for(groups));
    return pass;
}

int md_tiling_passes(const md_extent *extent, int tiles, md_gpu_sort_pass passes[3]) {
    int axes[3] = {0, 1, 2}; /* longest first */
    for (int k = 1; k < 3; k++)
        for (int j = k; j > 0 && extent->length[axes[j]] > extent->length[axes[j - 1]]; j--) {
            int longer = axes[j];
            axes[j] = axes[j - 1];
            axes[j - 1] = longer;
        }

    /* Cut one more axis as long as it is much longer than the tiles would otherwise be wide. */
    int count = 1;
    double volume = fmax(extent->length[axes[0]], 1), side = volume / tiles;
    for (; count < 3 && extent->length[axes[count]] > 2 * side; count++) {
        volume *= extent->length[axes[count]];
        side = pow(volume / tiles, 1.0 / (count + 1));
    }

    double groups = 1;
    for (int p = 0; p < count; p++) {
        passes[p] = pass_along(extent, axes[p], (int)fmin(groups, tiles));
        groups *= fmax(1, round(extent->length[axes[p]] / side));
    }
    return count;
}

int md_tiling_edge_passes(const md_extent *extent, const md_gpu_tiles *tiles,
                          md_gpu_sort_pass passes[MD_TILING_PASSES], int count) {
    if (count != 2)
        return count;
    passes[2] = pass_along(extent, passes[0].axis, tiles->count);
    passes[3] = pass_along(extent, passes[1].axis, 3 * tiles->count);
    passes[3].edge = (int)ceil(FIRST_SHELL / 2 * sqrt(tiles->locals));
    return 4;
}
