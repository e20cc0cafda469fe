#ifndef MD_BASE_SPELLING_H
#define MD_BASE_SPELLING_H

/* The Levenshtein distance between the first 63 bytes of two words, ignoring case. */
int md_edit_distance(const char *a, const char *b);

#endif
