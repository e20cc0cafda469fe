/* A text file whose lines are rows of words and numbers. */
#ifndef MD_FORMATS_WORDS_H
#define MD_FORMATS_WORDS_H

#include "base/lines.h"

typedef struct {
    md_lines lines;
    char **word; /* of the present line */
    int count;
    const char *comment; /* from its first word on, or "" */
    size_t capacity;
} md_words;

/* Close it after a failure too. */
md_status md_words_open(md_words *words, const char *path, md_error *error);
void md_words_close(md_words *words);

/* Reads a line, in which any of the `comment_marks` starts a comment. */
md_status md_words_next(md_words *words, const char *comment_marks, md_error *error);

/* The same for the next line that has words. */
md_status md_words_next_filled(md_words *words, const char *comment_marks, md_error *error);

static inline bool md_words_ended(const md_words *words) {
    return !words->lines.line;
}

/* Puts "path:line: " before the message, and returns `status`, unless that is MD_OK. */
md_status md_words_locate(const md_words *words, md_status status, md_error *error);

/* Whether the words from `first` on begin with those of the phrase, in any case. */
bool md_words_match(const md_words *words, int first, const char *phrase);

/* How many words in a row are numbers, from `first` on. */
int md_words_count_numbers(const md_words *words, int first);

md_status md_words_numbers(const md_words *words, int first, int count, double *numbers,
                           md_error *error);

/* `what` names the number in a message. */
md_status md_words_whole(const md_words *words, int word, const char *what, double least,
                         double most, int64_t *whole, md_error *error);

/* The start of the line, for a message. */
typedef struct {
    char text[96];
} md_quotation;

md_quotation md_words_quote(const md_words *words);

/* Whether a word is among those of a list, which spaces separate, in any case. An entry that ends
 * in '*' stands for every word that begins so. */
bool md_word_is_among(const char *word, const char *list);

#endif
