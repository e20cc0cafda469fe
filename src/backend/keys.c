#include "backend/keys.h"

#define AT(field) MD_IN(md_engine_settings, field)

static const md_key DIAGNOSTICS[] = {
    {"simd", MD_KEY_CHOICE, AT(diagnostics.simd), .choices = md_simd_names,
     MD_BY_DEFAULT(MD_SIMD_AUTO)},
    {"tile_atoms", MD_KEY_INTEGER, AT(diagnostics.tile_atoms), MD_FROM(0, 512), MD_BY_DEFAULT(0)},
    {"tiles", MD_KEY_BOOL, AT(diagnostics.tiles)},
    {"many_steps", MD_KEY_BOOL, AT(diagnostics.many_steps), MD_BY_DEFAULT(true)},
    {"delay_warps", MD_KEY_BOOL, AT(diagnostics.delay_warps), MD_BY_DEFAULT(false)},
    {"poll_limit", MD_KEY_INTEGER, AT(diagnostics.poll_limit), MD_FROM(1, 1e9),
     MD_BY_DEFAULT(1 << 22)},
    {"fail_cooperative_launch", MD_KEY_BOOL, AT(diagnostics.fail_cooperative_launch),
     MD_BY_DEFAULT(false)},
    {"fail_child_launch", MD_KEY_BOOL, AT(diagnostics.fail_child_launch), MD_BY_DEFAULT(false)},
    {0},
};

const md_key md_engine_keys[] = {
    {"backend", MD_KEY_CHOICE, AT(backend), .choices = md_backend_names,
     MD_BY_DEFAULT(MD_BACKEND_AUTO)},
    {"kernel", MD_KEY_CHOICE, AT(kernel), .choices = md_kernel_names,
     MD_BY_DEFAULT(MD_KERNEL_FLAT)},
    {"precision", MD_KEY_CHOICE, AT(precision), .choices = md_precision_names,
     MD_BY_DEFAULT(MD_PRECISION_MIXED)},
    {"diagnostics", MD_KEY_GROUP, .members = DIAGNOSTICS},
    {0},
};
