/* A table that names the members of a struct, so that a checkpoint can both write and read them.
 *
 *   const md_stored_field md_fire_fields[] = {
 *       {"timestep", MD_SCALAR(md_fire, timestep)},
 *       {"converged_at", MD_SCALAR(md_fire, converged_at), .default_value = -1},
 *       {0},
 *   };
 *
 * The names are part of the file format, so never change one. To store a new member, add a line
 * whose `default_value` lets the files that lack the member resume as they did before. */
#ifndef MD_BASE_STORED_FIELD_H
#define MD_BASE_STORED_FIELD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    MD_STORED_BOOL,
    MD_STORED_INT,
    MD_STORED_UINT32,
    MD_STORED_INT64,
    MD_STORED_UINT64, /* up to INT64_MAX */
    MD_STORED_DOUBLE,
    MD_STORED_BYTE, /* this type and the next occur only in heap arrays */
    MD_STORED_FLOAT,
    MD_STORED_CHOICE, /* an enum, which is stored as the name of its value */
    MD_STORED_TEXT,   /* an allocated string. NULL is stored as "" */
    MD_STORED_STRUCT,
} md_stored_type;

typedef struct {
    int rank;
    size_t size[3];
} md_stored_shape;

typedef struct md_stored_field md_stored_field;

/* A table ends with {0}. The macros below fill in the members from `offset` to `type`. */
struct md_stored_field {
    const char *name;
    size_t offset, element_bytes;
    md_stored_shape shape;

    /* If this is set, the member points to a heap array, whose shape follows from the number of
     * atoms and from earlier fields of the struct. */
    md_stored_shape (*heap_shape)(const void *object, size_t atoms);
    const md_stored_field *members;
    const char *const *choices;
    int choice_count;
    md_stored_type type;

    double default_value; /* the default: what each number is if the file lacks the field */
    bool required;        /* a file that lacks the field is refused */
    bool nullable; /* a heap array may be missing. Any other must be there, unless it is empty */
    bool growable; /* the shape is a limit, such as MD_MAX_BATHS, and a file's may be smaller */
    bool bounded;
    int64_t least, most;
};

/* clang-format off */
#define MD_STORED_TYPE(value)                                                                      \
    _Generic((value), bool: MD_STORED_BOOL, int: MD_STORED_INT, uint32_t: MD_STORED_UINT32,        \
             int64_t: MD_STORED_INT64, uint64_t: MD_STORED_UINT64, double: MD_STORED_DOUBLE,       \
             uint8_t: MD_STORED_BYTE, float: MD_STORED_FLOAT, char *: MD_STORED_TEXT,              \
             const char *: MD_STORED_TEXT)
/* clang-format on */

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and member names */
#define MD_MEMBER(owner, member) (((owner *)0)->member)
#define MD_MEMBER_LENGTH(owner, member)                                                            \
    (sizeof MD_MEMBER(owner, member) / sizeof MD_MEMBER(owner, member[0]))
#define MD_STORED_AT(owner, member, element)                                                       \
    .offset = offsetof(owner, member), .element_bytes = sizeof MD_MEMBER(owner, element)
#define MD_STORED_VALUES(owner, member, element)                                                   \
    .type = MD_STORED_TYPE(MD_MEMBER(owner, element)), MD_STORED_AT(owner, member, element)

#define MD_SCALAR(owner, member) MD_STORED_VALUES(owner, member, member)
#define MD_VECTOR(owner, member)                                                                   \
    MD_STORED_VALUES(owner, member, member[0]), .shape = {1, {MD_MEMBER_LENGTH(owner, member)}}
#define MD_MATRIX(owner, member)                                                                   \
    MD_STORED_VALUES(owner, member, member[0][0]),                                                 \
        .shape = {2, {MD_MEMBER_LENGTH(owner, member), MD_MEMBER_LENGTH(owner, member[0])}}
#define MD_HEAP_ARRAY(owner, member, shape_of)                                                     \
    MD_STORED_VALUES(owner, member, member[0]), .heap_shape = (shape_of)
#define MD_CHOICE(owner, member, names)                                                            \
    .type = MD_STORED_CHOICE, MD_STORED_AT(owner, member, member), .choices = (names),             \
    .choice_count = sizeof(names) / sizeof *(names)

/* In an array of structs, each of `fields` is stored as one array over the structs. None of them
 * may be a struct or a heap array. */
#define MD_STRUCT(owner, member, fields)                                                           \
    .type = MD_STORED_STRUCT, MD_STORED_AT(owner, member, member), .members = (fields)
#define MD_STRUCT_VECTOR(owner, member, fields)                                                    \
    .type = MD_STORED_STRUCT, MD_STORED_AT(owner, member, member[0]), .members = (fields),         \
    .shape = {1, {MD_MEMBER_LENGTH(owner, member)}}
#define MD_STRUCT_HEAP_ARRAY(owner, member, fields, shape_of)                                      \
    .type = MD_STORED_STRUCT, MD_STORED_AT(owner, member, member[0]), .members = (fields),         \
    .heap_shape = (shape_of)
/* NOLINTEND(bugprone-macro-parentheses) */

/* These bound an integer that is not in a heap array. No sum of a few counts can overflow. */
#define MD_RANGE(low, high) .bounded = true, .least = (low), .most = (high)
#define MD_COUNT_RANGE MD_RANGE(0, INT64_MAX / 4)

static inline md_stored_shape md_stored_per_atom(const void *object, size_t atoms) {
    (void)object;
    return (md_stored_shape){1, {atoms}};
}

#endif
