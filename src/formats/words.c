#include "formats/words.h"

#include "base/memory.h"
#include "formats/reading.h"

#include <math.h>
#include <string.h>
#include <strings.h>

md_status md_words_open(md_words *words, const char *path, md_error *error) {
    *words = (md_words){0};
    return md_lines_open(&words->lines, path, error);
}

void md_words_close(md_words *words) {
    md_lines_close(&words->lines);
    free(words->word);
    *words = (md_words){0};
}

md_status md_words_next(md_words *words, const char *comment_marks, md_error *error) {
    words->count = 0;
    MD_TRY(md_lines_next(&words->lines, error));
    char *rest = words->lines.line, *text = strsep(&rest, comment_marks);
    words->comment = rest ? rest + md_span_blanks(rest) : "";
    for (char *word = NULL; text && (word = md_next_word(&text));) {
        MD_TRY(MD_RESERVE(words->word, words->capacity, (size_t)words->count + 1, error));
        words->word[words->count++] = word;
    }
    return MD_OK;
}

md_status md_words_next_filled(md_words *words, const char *comment_marks, md_error *error) {
    do
        MD_TRY(md_words_next(words, comment_marks, error));
    while (words->count == 0 && !md_words_ended(words));
    return MD_OK;
}

md_status md_words_locate(const md_words *words, md_status status, md_error *error) {
    return md_locate_line(words->lines.path, words->lines.number, status, error);
}

bool md_words_match(const md_words *words, int first, const char *phrase) {
    for (int k = first; *phrase; k++) {
        size_t length = strcspn(phrase, " ");
        if (k >= words->count || strncasecmp(words->word[k], phrase, length) != 0 ||
            words->word[k][length])
            return false;
        phrase += length + (phrase[length] == ' ');
    }
    return true;
}

int md_words_count_numbers(const md_words *words, int first) {
    md_error ignored;
    int k = first;
    while (k < words->count && md_parse_number(words->word[k], &(double){0}, &ignored) == MD_OK)
        k++;
    return k - first;
}

md_status md_words_numbers(const md_words *words, int first, int count, double *numbers,
                           md_error *error) {
    for (int k = 0; k < count; k++) {
        if (first + k >= words->count)
            return MD_REFUSE(error, "the line has too few numbers");
        MD_TRY(md_parse_number(words->word[first + k], &numbers[k], error));
    }
    return MD_OK;
}

md_status md_words_whole(const md_words *words, int word, const char *what, double least,
                         double most, int64_t *whole, md_error *error) {
    double number = 0;
    MD_TRY(md_words_numbers(words, word, 1, &number, error));
    if (!(number >= least && number <= most) || number != floor(number))
        return MD_REFUSE(error, "%s must be a whole number from %.0f to a limit of %.0f, not %s",
                         what, least, most, words->word[word]);
    *whole = (int64_t)number;
    return MD_OK;
}

md_quotation md_words_quote(const md_words *words) {
    md_quotation quotation = {""};
    for (int k = 0; k < words->count; k++) {
        size_t length = strlen(quotation.text);
        snprintf(quotation.text + length, sizeof quotation.text - length, "%s%s", k ? " " : "",
                 words->word[k]);
    }
    return quotation;
}

bool md_word_is_among(const char *word, const char *list) {
    while (*list) {
        size_t length = strcspn(list, " *");
        if (strncasecmp(word, list, length) == 0 && (list[length] == '*' || !word[length]))
            return true;
        list += length + strspn(list + length, " *");
    }
    return false;
}
