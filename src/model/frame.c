#include "model/frame.h"

#include "base/memory.h"

const char *const md_field_names[] = {"position", "velocity", "force", "energy", "virial", NULL};
const int md_field_widths[] = {3, 3, 3, 1, 9};

md_status md_frame_create(md_frame *frame, int count, unsigned fields, md_error *error) {
    *frame = (md_frame){.count = count};
    for (int f = 0; f < MD_FIELD_COUNT; f++)
        if (fields & MD_FIELD_BIT(f))
            MD_TRY(MD_ALLOCATE(frame->field[f], md_frame_length(frame, f), error));
    return MD_OK;
}

void md_frame_destroy(md_frame *frame) {
    for (int f = 0; f < MD_FIELD_COUNT; f++)
        free(frame->field[f]);
    *frame = (md_frame){0};
}
