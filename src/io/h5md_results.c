#include "io/h5md_results.h"

#include "base/memory.h"

#include <stdio.h>
#include <string.h>

/* Appends "/name" as one link: HDF5 would take a slash for a group, and a lone dot for none. */
static void append_link(char *path, const char *name) {
    path += strlen(path);
    *path++ = '/';
    for (const char *c = name; *c; c++)
        path +=
            sprintf(path, *c == '/' || *c == '%' || strcmp(name, ".") == 0 ? "%%%02X" : "%c", *c);
}

md_status md_h5md_put_result(md_h5 *h5, const md_result *result, md_error *error) {
    char *path = NULL;
    MD_TRY(MD_ALLOCATE(path, 3 * (strlen(result->stage) + strlen(result->name)) + 16, error));
    append_link(path, "results");
    append_link(path, result->stage);
    md_h5_require_group(h5, path);
    append_link(path, result->name);
    md_h5_shape shape = {result->rank, {result->shape[0], result->shape[1]}};
    if (result->text)
        md_h5_text(h5, h5->file, path, result->text);
    else
        md_h5_array(h5, h5->file, path, H5T_NATIVE_DOUBLE, shape, result->values,
                    *result->unit ? result->unit : "1");
    free(path);
    return MD_OK;
}
