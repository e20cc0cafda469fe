/* What the readers of structure files share. */
#ifndef MD_FORMATS_READING_H
#define MD_FORMATS_READING_H

#include "base/lines.h"
#include "model/settings.h"
#include "model/system.h"

/* May refuse the number of atoms that a header gives, before they are read. */
typedef md_status md_count_check(int64_t count, void *context, md_error *error);

/* One reading of a file. The caller sets the first group of members, and destroys the reading after
 * a failure too. */
typedef struct {
    const md_settings *settings; /* for structure.file, .frame and .elements, and the groups */
    /* NULL, or it gets every frame of an XYZ file or a dump. */
    md_status (*take_frame)(const md_system *system, void *context, md_error *error);
    md_count_check *check_count; /* or NULL */
    void *context;

    md_system system;
    bool skipping;    /* a frame before the chosen one */
    int64_t *lines;   /* of each atom in a text file, for messages */
    char unused[400]; /* a list of what the file holds that may matter, and was left out */
} md_reading;

void md_reading_destroy(md_reading *reading);

/* Every reader calls this as soon as it knows the number of atoms. */
md_status md_reading_check_count(const md_reading *reading, int64_t count, md_error *error);

/* Replaces the system by `count` atoms, each with a place for its line. */
md_status md_reading_create_system(md_reading *reading, int64_t count, md_error *error);

/* Adds a phrase such as "the column 'spin'" to `unused`, unless it is there already. */
void md_reading_leave_out(md_reading *reading, const char *format, ...) MD_PRINTF(2);

/* A file of frames. `next` parses one, and `convert` makes it the reading's system. */
typedef struct {
    md_status (*next)(void *file, bool *found, md_error *error);
    md_status (*convert)(void *file, md_reading *reading, md_error *error);
} md_frame_reader;

/* Reads up to structure.frame, or to the last frame. */
md_status md_reading_find_frame(md_reading *reading, md_frame_reader reader, void *file,
                                md_error *error);

/* The atomic number that structure.elements gives a type, which is counted from 1. */
md_status md_reading_element_of(const md_reading *reading, double type, int *number,
                                md_error *error);

/* Sets the bits of the groups that choose atoms by their type, and refuses any other column. */
md_status md_reading_groups_of(const md_reading *reading, int type, uint32_t *groups,
                               md_error *error);

/* Puts "path:line: " before the message, and returns `status`, unless that is MD_OK. */
md_status md_locate_line(const char *path, int64_t line, md_status status, md_error *error);

#endif
