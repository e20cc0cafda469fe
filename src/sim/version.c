/* The version that the build gives the library. */
#include "mdrun.h"

const char *md_version(void) {
    return MD_VERSION;
}
