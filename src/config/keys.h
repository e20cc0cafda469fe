/* The table of config keys. It drives reading, checking and printing, and a test holds
 * docs/config.md to it. A new key is a field in model/settings.h and a line in config_keys.c. */
#ifndef MD_CONFIG_KEYS_H
#define MD_CONFIG_KEYS_H

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    MD_KEY_REAL,     /* double */
    MD_KEY_INTEGER,  /* int64_t */
    MD_KEY_BOOL,     /* int */
    MD_KEY_STRING,   /* char *, owned */
    MD_KEY_CHOICE,   /* int: an index into `choices` */
    MD_KEY_SET,      /* unsigned: a bit for each of `choices` */
    MD_KEY_ELEMENT,  /* int: the atomic number of a chemical symbol */
    MD_KEY_ELEMENTS, /* md_type_elements: a list of chemical symbols */
    MD_KEY_GROUP,    /* `members`, with offsets from the same base */
    MD_KEY_ANY,      /* left in the tree, for whoever knows what it must be */
    MD_KEY_INTEGERS, /* int64_t *, owned, and its count */
    MD_KEY_LIST,     /* owned items, each a group of `members`, and their count */
} md_key_type;

typedef struct md_key {
    const char *name; /* NULL ends a table */
    md_key_type type;
    int length; /* of an array; 0 for a single value */
    size_t offset;
    size_t count_offset, item_size; /* of a list; the count is an int */
    double low, high;               /* the range of a number */
    bool above_low;                 /* `low` itself is out of range */
    const char *const *choices;
    const struct md_key *members;
} md_key;

/* Offsets are in an md_settings. */
extern const md_key md_config_keys[];

/* The bytes of one value of a key that is no group or list. */
size_t md_key_value_size(const md_key *key);

/* The number of a list's items. Sets *items. */
size_t md_key_items(const md_key *key, const char *field, const char **items);

/* Makes every member of a list's new item unset. The item starts as zeros. */
void md_keys_unset(const md_key *keys, void *item);

#endif
