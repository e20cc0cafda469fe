#include "model/tersoff.h"

#include <stdlib.h>

void md_tersoff_destroy(md_tersoff *potential) {
    free(potential->entries);
    free(potential->text);
    *potential = (md_tersoff){0};
}
