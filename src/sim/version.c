#include "mdrun.h"

const char *md_version(void) {
    return MD_VERSION;
}
