#include "formats/reading.h"

#include "base/memory.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

void md_reading_destroy(md_reading *reading) {
    md_system_destroy(&reading->system);
    free(reading->lines);
    reading->lines = NULL;
}

md_status md_reading_check_count(const md_reading *reading, int64_t count, md_error *error) {
    if (reading->check_count && !reading->skipping && count <= MD_MAX_ATOMS)
        MD_TRY(reading->check_count(count, reading->context, error));
    return md_system_check_count(count, error);
}

md_status md_reading_create_system(md_reading *reading, int64_t count, md_error *error) {
    md_reading_destroy(reading);
    MD_TRY(md_system_create(&reading->system, count, error));
    return MD_ALLOCATE(reading->lines, count, error);
}

void md_reading_leave_out(md_reading *reading, const char *format, ...) {
    static const char MORE[] = ", and more";
    char phrase[128], *list = reading->unused;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(phrase, sizeof phrase, format, arguments);
    va_end(arguments);
    if (strstr(list, phrase) || strstr(list, MORE))
        return;
    size_t length = strlen(list), room = sizeof reading->unused - length;
    if (strlen(phrase) + 2 + sizeof MORE > room)
        snprintf(list + length, room, "%s", MORE);
    else
        snprintf(list + length, room, "%s%s", length ? ", " : "", phrase);
}

md_status md_reading_find_frame(md_reading *reading, md_frame_reader reader, void *file,
                                md_error *error) {
    const char *path = reading->settings->structure.file;
    int64_t wanted = reading->settings->structure.frame, frames = 0;
    for (; wanted < 0 || frames <= wanted; frames++) {
        bool found = false;
        reading->skipping = frames < wanted;
        MD_TRY(reader.next(file, &found, error));
        if (!found)
            break;
        if (reading->skipping)
            continue;
        MD_TRY(reader.convert(file, reading, error));
        if (reading->take_frame)
            MD_TRY(reading->take_frame(&reading->system, reading->context, error));
    }
    if (frames == 0)
        return MD_REFUSE(error, "%s is empty", path);
    if (frames <= wanted)
        return MD_REFUSE(error, "%s has no frame %" PRId64 ": its frames are 0 to %" PRId64, path,
                         wanted, frames - 1);
    return MD_OK;
}

md_status md_reading_element_of(const md_reading *reading, double type, int *number,
                                md_error *error) {
    const md_type_elements *elements = &reading->settings->structure.elements;
    if (elements->count == 0)
        return MD_REFUSE(error,
                         "the file does not show the element of type %g: name each type's, as in "
                         "structure.elements = [\"C\"];",
                         type);
    if (!(type >= 1 && type <= elements->count) || type != floor(type))
        return MD_REFUSE(error, "the atom has type %g, and structure.elements names types 1 to %d",
                         type, elements->count);
    *number = elements->number[(int)type - 1];
    return MD_OK;
}

md_status md_reading_groups_of(const md_reading *reading, int type, uint32_t *groups,
                               md_error *error) {
    for (int g = 0; g < reading->settings->group_count; g++) {
        const md_group_settings *group = &reading->settings->groups[g];
        if (group->column && (strcmp(group->column, "type") != 0 || group->column_index > 0))
            return MD_REFUSE(
                error, "the group \"%s\" needs the column \"%s\", and the file has only \"type\"",
                group->name, group->column);
        if (group->column && type == group->value)
            *groups |= 1U << g;
    }
    return MD_OK;
}

md_status md_locate_line(const char *path, int64_t line, md_status status, md_error *error) {
    if (status != MD_OK)
        md_error_prefix(error, "%s:%" PRId64, path, line);
    return status;
}
