#include "forces/tersoff/labels.h"

#include "model/elements.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { LABELLED = 1, PLAIN, CHOSEN };

/* The atomic number of the letters that a label begins with, or 0. */
static int element_of(const char *name) {
    char symbol[4] = "";
    for (int k = 0; k < 3 && isalpha((unsigned char)name[k]); k++)
        symbol[k] = name[k];
    return md_element_find(symbol);
}

static const char *next_label(const char *list) {
    list += strcspn(list, " ");
    return list + strspn(list, " ");
}

static bool begins_with_label(const char *list, const char *name) {
    return strcspn(list, " ") == strlen(name) && strncasecmp(list, name, strlen(name)) == 0;
}

static void list_name(char list[256], const char *name) {
    char quoted[48];
    snprintf(quoted, sizeof quoted, "\"%.40s\"", name);
    size_t used = strlen(list);
    if (!strstr(list, quoted))
        snprintf(list + used, 256 - used, "%s%s", used ? ", " : "", quoted);
}

void md_tersoff_labels_note(md_tersoff_labels *labels, const char *name) {
    int number = element_of(name), s = md_elements_find(labels->elements, number);
    if (number == 0)
        list_name(labels->others, name);
    if (s < 0)
        return;
    int rank = md_element_find(name) ? PLAIN : LABELLED;
    for (const char *label = labels->chosen; label && *label; label = next_label(label))
        rank = begins_with_label(label, name) ? CHOSEN : rank;
    list_name(labels->of[s].all, name);
    if (rank > labels->of[s].rank) {
        labels->of[s].name = name;
        labels->of[s].rank = rank;
        labels->of[s].ambiguous = false;
    } else if (rank == labels->of[s].rank) {
        labels->of[s].ambiguous |= strcasecmp(name, labels->of[s].name) != 0;
    }
}

static md_status check_choice(const md_tersoff_labels *labels, const char *label, md_error *error) {
    int length = (int)strcspn(label, " "), number = element_of(label);
    if (number == 0)
        return MD_REFUSE(error,
                         "potential.labels has \"%.*s\", but a label begins with a chemical "
                         "symbol, as \"Si(B)\" does",
                         length, label);
    int s = md_elements_find(labels->elements, number);
    if (s < 0 || (labels->of[s].name && begins_with_label(label, labels->of[s].name)))
        return MD_OK;
    if (labels->of[s].rank == CHOSEN)
        return MD_REFUSE(error, "potential.labels has both \"%s\" and \"%.*s\": give one for %s",
                         labels->of[s].name, length, label, md_element_symbol(number));
    return MD_REFUSE(error, "potential.labels has \"%.*s\", but for %s the file has %s", length,
                     label, md_element_symbol(number),
                     labels->of[s].name ? labels->of[s].all : "nothing");
}

md_status md_tersoff_labels_check(const md_tersoff_labels *labels, md_error *error) {
    for (const char *label = labels->chosen; label && *label; label = next_label(label))
        MD_TRY(check_choice(labels, label, error));
    for (int s = 0; s < labels->elements->count; s++)
        if (labels->of[s].ambiguous)
            return MD_REFUSE(error,
                             "there are several sets for %s, with the labels %s. Choose one, as in "
                             "potential.labels = [\"%s\"]",
                             md_element_symbol(labels->elements->number[s]), labels->of[s].all,
                             labels->of[s].name);
    return MD_OK;
}

int md_tersoff_labels_species(const md_tersoff_labels *labels, const char *name) {
    for (int s = 0; s < labels->elements->count; s++)
        if (labels->of[s].name && strcasecmp(name, labels->of[s].name) == 0)
            return s;
    return -1;
}
