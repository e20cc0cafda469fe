#include "checkpoint/transfer.h"

#include "base/memory.h"
#include "checkpoint/file.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

/* A field that lies within its struct and has at most this many values is an attribute, which HDF5
 * writes several times faster than a dataset. The reader takes either. */
enum { MOST_ATTRIBUTE_VALUES = 128 };

/* What a field or a group, and a string, add to the file at most, besides their values. */
enum { FIELD_BYTES = 2048, STRING_BYTES = 64 };

/* Where a field's values lie in memory. */
typedef struct {
    char *first;
    md_h5_shape shape;
    size_t stride[MD_H5_MAX_RANK];
    bool growable[MD_H5_MAX_RANK];
} layout;

/* A value in the form that it has in the file. Only heap arrays keep their own types there. */
typedef union {
    int64_t integer;
    double real;
    const char *text;
} value;

_Static_assert(sizeof(const char *) == sizeof(value), "HDF5 takes values as an array of strings");

static void refuse(md_transfer_group *group, const char *name, const char *why) {
    md_transfer *t = group->transfer;
    if (md_transfer_ok(t))
        t->status =
            md_checkpoint_refuse(t->path, &t->error, "its field %s%s %s", group->path, name, why);
}

void md_transfer_require(md_transfer_group *group, bool valid, const char *name) {
    if (!valid)
        refuse(group, name, "is out of range");
}

static void refuse_unknown(md_transfer_group *group, const char *name, const char *choice) {
    md_transfer *t = group->transfer;
    if (md_transfer_ok(t))
        t->status =
            MD_REFUSE(&t->error,
                      "the checkpoint %s has the field %s%s%s%s, which this md-run does "
                      "not know. Use a newer one",
                      t->path, group->path, name, choice ? " = " : "", choice ? choice : "");
}

/* ---- Values in memory ---- */

static bool is_string(const md_stored_field *field) {
    return field->type == MD_STORED_CHOICE || field->type == MD_STORED_TEXT;
}

static bool in_range(const md_stored_field *field, int64_t integer) {
    static const int64_t LIMITS[][2] = {[MD_STORED_BOOL] = {0, 1},
                                        [MD_STORED_INT] = {INT_MIN, INT_MAX},
                                        [MD_STORED_UINT32] = {0, UINT32_MAX},
                                        [MD_STORED_INT64] = {INT64_MIN, INT64_MAX},
                                        [MD_STORED_UINT64] = {0, INT64_MAX}};
    return integer >= LIMITS[field->type][0] && integer <= LIMITS[field->type][1] &&
           (!field->bounded || (integer >= field->least && integer <= field->most));
}

static value get(const md_stored_field *field, const void *at) {
    switch (field->type) {
    case MD_STORED_BOOL:
        return (value){.integer = *(const bool *)at};
    case MD_STORED_INT:
        return (value){.integer = *(const int *)at};
    case MD_STORED_UINT32:
        return (value){.integer = *(const uint32_t *)at};
    case MD_STORED_DOUBLE:
        return (value){.real = *(const double *)at};
    case MD_STORED_CHOICE:
        return (value){.text = field->choices[*(const int *)at]};
    case MD_STORED_TEXT:
        return (value){.text = *(char *const *)at ? *(char *const *)at : ""};
    default:
        return (value){.integer = *(const int64_t *)at};
    }
}

/* A choice is given as its number. */
static void set_number(const md_stored_field *field, void *at, value v) {
    if (field->type == MD_STORED_BOOL)
        *(bool *)at = v.integer;
    else if (field->type == MD_STORED_INT || field->type == MD_STORED_CHOICE)
        *(int *)at = (int)v.integer;
    else if (field->type == MD_STORED_UINT32)
        *(uint32_t *)at = (uint32_t)v.integer;
    else
        memcpy(at, &v, sizeof v);
}

static void set(md_transfer_group *group, const md_stored_field *field, void *at, value v) {
    md_transfer *t = group->transfer;
    const char *text = is_string(field) && v.text ? v.text : "";
    if (field->type == MD_STORED_TEXT) {
        t->status = md_string_set(at, &t->error, "%s", text);
        return;
    }
    if (field->type == MD_STORED_CHOICE) {
        v.integer = 0;
        while (v.integer < field->choice_count && strcmp(field->choices[v.integer], text) != 0)
            v.integer++;
        if (v.integer == field->choice_count)
            refuse_unknown(group, field->name, text);
    } else if (field->type != MD_STORED_DOUBLE) {
        md_transfer_require(group, in_range(field, v.integer), field->name);
    }
    if (md_transfer_ok(t))
        set_number(field, at, v);
}

/* It is a double so that a shape from a file cannot overflow it. */
static double length_of(md_h5_shape shape) {
    double length = 1;
    for (int d = 0; d < shape.rank; d++)
        length *= (double)shape.size[d];
    return length;
}

static char *address_of(const layout *place, size_t index) {
    char *at = place->first;
    for (int d = place->shape.rank - 1; d >= 0 && place->shape.size[d] > 0; d--) {
        at += index % place->shape.size[d] * place->stride[d];
        index /= place->shape.size[d];
    }
    return at;
}

/* `owner` is the struct that has the field, or an array of such structs. */
static layout layout_of(const md_transfer *t, const md_stored_field *field, layout owner) {
    md_stored_shape shape =
        field->heap_shape ? field->heap_shape(owner.first, (size_t)*t->atoms) : field->shape;
    size_t stride = field->element_bytes;
    for (int d = shape.rank - 1; d >= 0; d--) {
        owner.shape.size[owner.shape.rank + d] = shape.size[d];
        owner.stride[owner.shape.rank + d] = stride;
        owner.growable[owner.shape.rank + d] = field->growable;
        stride *= shape.size[d];
    }
    owner.shape.rank += shape.rank;
    owner.first += field->offset;
    return owner;
}

static void set_defaults(const md_stored_field *field, const layout *place) {
    value v = field->type == MD_STORED_DOUBLE ? (value){.real = field->default_value}
                                              : (value){.integer = (int64_t)field->default_value};
    size_t length = field->type == MD_STORED_TEXT ? 0 : (size_t)length_of(place->shape);
    for (size_t k = 0; k < length; k++)
        set_number(field, address_of(place, k), v);
}

static void check_values(md_transfer_group *group, const md_stored_field *field,
                         const layout *place) {
    for (size_t k = 0; k < (size_t)length_of(place->shape); k++) {
        value v = get(field, address_of(place, k));
        group->transfer->bytes += is_string(field) ? 2 * (STRING_BYTES + strlen(v.text)) : sizeof v;
        if (!is_string(field) && field->type != MD_STORED_DOUBLE)
            md_transfer_require(group, in_range(field, v.integer), field->name);
    }
}

/* ---- Values in the file ---- */

static hid_t type_of(md_h5 *h5, const md_stored_field *field) {
    if (is_string(field))
        return md_h5_string_type(h5);
    if (field->type == MD_STORED_DOUBLE)
        return H5T_NATIVE_DOUBLE;
    if (!field->heap_shape)
        return H5T_NATIVE_INT64;
    return field->type == MD_STORED_BYTE     ? H5T_NATIVE_UINT8
           : field->type == MD_STORED_FLOAT  ? H5T_NATIVE_FLOAT
           : field->type == MD_STORED_INT    ? H5T_NATIVE_INT
           : field->type == MD_STORED_UINT32 ? H5T_NATIVE_UINT32
                                             : H5T_NATIVE_INT64;
}

static void write_values(md_transfer_group *group, const md_stored_field *field,
                         const layout *place) {
    md_transfer *t = group->transfer;
    size_t length = (size_t)length_of(place->shape);
    value *values = NULL;
    if ((t->status = MD_ALLOCATE(values, length, &t->error)) != MD_OK)
        return;
    for (size_t k = 0; k < length; k++)
        values[k] = get(field, address_of(place, k));
    hid_t type = type_of(&t->h5, field);
    if (length > MOST_ATTRIBUTE_VALUES)
        md_h5_array(&t->h5, group->id, field->name, type, place->shape, values, NULL);
    else
        md_h5_shaped_attribute(&t->h5, group->id, field->name, type, place->shape, values);
    free(values);
}

static bool has_link(const md_transfer_group *group, const char *name) {
    return group->id >= 0 && H5Lexists(group->id, name, H5P_DEFAULT) > 0;
}

/* Opens the field's attribute or dataset, and shrinks `place` to its shape. The result is negative
 * if the file lacks the field, or if the field is refused. */
static hid_t open_field(md_transfer_group *group, const md_stored_field *field, bool required,
                        layout *place) {
    md_h5 *h5 = &group->transfer->h5;
    bool attribute = group->id >= 0 && H5Aexists(group->id, field->name) > 0;
    if (!attribute && !has_link(group, field->name)) {
        if (required)
            refuse(group, field->name, "is missing");
        return H5I_INVALID_HID;
    }
    hid_t object =
        md_h5_keep(h5, (attribute ? H5Aopen : H5Dopen2)(group->id, field->name, H5P_DEFAULT));
    hid_t type = md_h5_keep(h5, (attribute ? H5Aget_type : H5Dget_type)(object));
    if ((is_string(field) ? H5Tis_variable_str(type) : H5Tequal(type, type_of(h5, field))) <= 0)
        refuse(group, field->name, "has the wrong type");

    hid_t space = md_h5_keep(h5, (attribute ? H5Aget_space : H5Dget_space)(object));
    hsize_t size[H5S_MAX_RANK];
    bool fits = H5Sget_simple_extent_dims(space, size, NULL) == place->shape.rank &&
                H5Sget_simple_extent_type(space) != H5S_NULL;
    for (int d = 0; d < place->shape.rank && fits; d++) {
        fits =
            place->growable[d] ? size[d] <= place->shape.size[d] : size[d] == place->shape.size[d];
        place->shape.size[d] = size[d];
    }
    if (!fits || length_of(place->shape) > (double)group->transfer->bytes)
        refuse(group, field->name, "has the wrong shape");
    return md_transfer_ok(group->transfer) ? object : H5I_INVALID_HID;
}

static void read_object(md_h5 *h5, hid_t object, const md_stored_field *field, void *values) {
    hid_t type = type_of(h5, field);
    md_h5_check(h5, H5Iget_type(object) == H5I_ATTR
                        ? H5Aread(object, type, values)
                        : H5Dread(object, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
}

static void read_values(md_transfer_group *group, const md_stored_field *field, layout place) {
    md_transfer *t = group->transfer;
    hid_t object = open_field(group, field, field->required, &place);
    value *values = NULL;
    size_t length = object < 0 ? 0 : (size_t)length_of(place.shape);
    if (length == 0 || (t->status = MD_ALLOCATE(values, length, &t->error)) != MD_OK)
        return;
    read_object(&t->h5, object, field, values);
    for (size_t k = 0; k < length; k++) {
        if (md_transfer_ok(t))
            set(group, field, address_of(&place, k), values[k]);
        if (is_string(field))
            H5free_memory((void *)values[k].text);
    }
    free(values);
}

/* ---- Fields ---- */

static void transfer_values(md_transfer_group *group, const md_stored_field *field, layout place) {
    md_transfer_pass pass = group->transfer->pass;
    if (pass == MD_PASS_DEFAULTS || pass == MD_PASS_READ)
        set_defaults(field, &place);
    if (pass == MD_PASS_READ)
        read_values(group, field, place);
    else if (pass == MD_PASS_CHECK)
        check_values(group, field, &place);
    else if (pass == MD_PASS_WRITE)
        write_values(group, field, &place);
}

static void *pointer_at(const layout *place) {
    void *pointer = NULL;
    memcpy(&pointer, place->first, sizeof pointer);
    return pointer;
}

static void *allocate(md_transfer *t, const md_stored_field *field, const layout *place) {
    char *array = NULL;
    t->status =
        MD_ALLOCATE(array, (size_t)length_of(place->shape) * field->element_bytes, &t->error);
    memcpy(place->first, &array, sizeof array);
    return array;
}

/* A heap array goes straight between its own memory and the file. */
static void transfer_heap_array(md_transfer_group *group, const md_stored_field *field,
                                layout place) {
    md_transfer *t = group->transfer;
    void *array = pointer_at(&place);
    double length = length_of(place.shape);
    bool required = length > 0 && !field->nullable;
    if (t->pass == MD_PASS_READ) {
        hid_t object = open_field(group, field, required, &place);
        if (object >= 0 && (array = allocate(t, field, &place)))
            read_object(&t->h5, object, field, array);
    } else if (t->pass == MD_PASS_CHECK && !array && required) {
        refuse(group, field->name, "is missing");
    } else if (t->pass == MD_PASS_CHECK && array) {
        t->bytes += (size_t)length * field->element_bytes;
    } else if (t->pass == MD_PASS_WRITE && array && length > 0) {
        md_h5_array(&t->h5, group->id, field->name, type_of(&t->h5, field), place.shape, array,
                    NULL);
    }
}

static void transfer_table(md_transfer_group *group, const md_stored_field *fields, layout owner);

static void transfer_struct(md_transfer_group *parent, const md_stored_field *field, layout place) {
    md_transfer *t = parent->transfer;
    if (field->heap_shape) {
        if (t->pass == MD_PASS_READ && length_of(place.shape) > (double)t->bytes)
            refuse(parent, field->name, "has the wrong shape");
        else if (t->pass == MD_PASS_READ)
            allocate(t, field, &place);
        place.first = pointer_at(&place);
        if (!place.first || length_of(place.shape) == 0)
            return;
    }
    md_transfer_group group = md_transfer_enter(parent, field->name);
    transfer_table(&group, field->members, place);
    md_transfer_leave(&group);
}

static void note_name(md_transfer_group *group, const char *name) {
    group->transfer->bytes += group->transfer->pass == MD_PASS_CHECK ? FIELD_BYTES : 0;
    if (group->name_count < MD_TRANSFER_MAX_NAMES)
        group->names[group->name_count++] = name;
    else
        md_h5_fail(&group->transfer->h5, "a group has too many fields");
}

static void transfer_table(md_transfer_group *group, const md_stored_field *fields, layout owner) {
    md_transfer *t = group->transfer;
    for (const md_stored_field *field = fields; field && field->name && md_transfer_ok(t);
         field++) {
        layout place = layout_of(t, field, owner);
        if (field->type == MD_STORED_STRUCT) {
            transfer_struct(group, field, place);
            continue;
        }
        int mark = t->h5.open_count;
        note_name(group, field->name);
        (field->heap_shape ? transfer_heap_array : transfer_values)(group, field, place);
        md_h5_release(&t->h5, mark);
    }
}

void md_transfer_fields(md_transfer_group *group, const md_stored_field *fields, void *object) {
    transfer_table(group, fields, (layout){.first = object});
}

/* ---- Groups ---- */

md_transfer_group md_transfer_root(md_transfer *transfer) {
    bool has_file = transfer->pass == MD_PASS_WRITE || transfer->pass == MD_PASS_READ;
    return (md_transfer_group){.transfer = transfer,
                               .id = has_file ? transfer->h5.file : H5I_INVALID_HID,
                               .mark = transfer->h5.open_count};
}

bool md_transfer_has(const md_transfer_group *parent, const char *name, bool in_memory) {
    const md_transfer *t = parent->transfer;
    return md_transfer_ok(t) && (t->pass == MD_PASS_READ ? has_link(parent, name) : in_memory);
}

md_transfer_group md_transfer_enter(md_transfer_group *parent, const char *name) {
    md_transfer *t = parent->transfer;
    md_transfer_group group = {.transfer = t, .id = H5I_INVALID_HID, .mark = t->h5.open_count};
    snprintf(group.path, sizeof group.path, "%.90s%.36s/", parent->path, name);
    note_name(parent, name);
    if (md_transfer_ok(t) && t->pass == MD_PASS_WRITE)
        group.id = md_h5_group(&t->h5, parent->id, name);
    else if (md_transfer_has(parent, name, false))
        group.id = md_h5_keep(&t->h5, H5Gopen2(parent->id, name, H5P_DEFAULT));
    return group;
}

static herr_t check_name(md_transfer_group *group, const char *name) {
    for (int k = 0; k < group->name_count; k++)
        if (strcmp(group->names[k], name) == 0)
            return 0;
    refuse_unknown(group, name, NULL);
    return 1;
}

static herr_t check_attribute(hid_t id, const char *name, const H5A_info_t *info, void *group) {
    (void)id, (void)info;
    return check_name(group, name);
}

static herr_t check_link(hid_t id, const char *name, const H5L_info_t *info, void *group) {
    (void)id, (void)info;
    return check_name(group, name);
}

void md_transfer_leave(md_transfer_group *group) {
    md_transfer *t = group->transfer;
    if (t->pass == MD_PASS_READ && md_transfer_ok(t) && group->id >= 0) {
        md_h5_check(&t->h5, H5Aiterate2(group->id, H5_INDEX_NAME, H5_ITER_NATIVE, NULL,
                                        check_attribute, group));
        md_h5_check(&t->h5,
                    H5Literate(group->id, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, check_link, group));
    }
    md_h5_release(&t->h5, group->mark);
}
