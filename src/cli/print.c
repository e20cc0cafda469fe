#include "cli/print.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { NAME_WIDTH = 22, COLUMN_WIDTH = 27 };

static void print_span(FILE *out, const char *text, size_t length) {
    const unsigned char *first = (const unsigned char *)text, *end = first + length;
    for (const unsigned char *c = first; c < end; c++) {
        bool wide_control = c[0] == 0xC2 && c + 1 < end && c[1] >= 0x80 && c[1] < 0xA0;
        c += wide_control;
        fprintf(out, wide_control || *c < ' ' || *c == 0x7f ? "\\x%02x" : "%c", *c);
    }
}

void print_text(FILE *out, const char *text) {
    print_span(out, text, strlen(text));
}

static void print_padded(const char *text, size_t length, int width) {
    print_span(stdout, text, length);
    printf("%*s", (int)fmax(0, width - (double)length), "");
}

/* The <name>_error that follows a result, or NULL. */
static const md_result *error_of(const md_result *result, const md_result *end) {
    size_t length = strlen(result->name);
    const md_result *next = result + 1;
    bool follows = next < end && strncmp(next->name, result->name, length) == 0 &&
                   strcmp(next->name + length, "_error") == 0;
    return follows ? next : NULL;
}

void print_results(const md_result *results, size_t count) {
    const char *stage = NULL;
    for (const md_result *result = results; result < results + count; result++) {
        if (!result->headline)
            continue;
        if (!stage || strcmp(result->stage, stage) != 0) {
            fputs("results of ", stdout);
            print_text(stdout, stage = result->stage);
            putchar('\n');
        }
        const md_result *error = error_of(result, results + count);
        fputs("  ", stdout);
        print_padded(result->name, strlen(result->name), NAME_WIDTH);
        for (size_t k = 0; k < (result->rank ? result->shape[0] : 1); k++)
            printf(result->rank ? " %.4f" : error ? " %.7g" : " %.9g", result->values[k]);
        if (error && isfinite(*error->values))
            printf(" +- %.2g", *error->values);
        printf("%s%s\n", *result->unit ? " " : "", result->unit);
        result += error != NULL;
    }
}

/* Row -1 is the heading. */
static void print_cells(const md_result *results, size_t count, int row) {
    for (const md_result *column = results; column < results + count; column++) {
        if (!column->headline)
            continue;
        const md_result *error = error_of(column, results + count);
        char cell[128];
        if (row < 0)
            snprintf(cell, sizeof cell, "%s%s%s", column->name, *column->unit ? ", " : "",
                     column->unit);
        else if (!isfinite(column->values[row]))
            snprintf(cell, sizeof cell, "-");
        else if (error && isfinite(error->values[row]))
            snprintf(cell, sizeof cell, "%.7g +- %.2g", column->values[row], error->values[row]);
        else
            snprintf(cell, sizeof cell, "%.7g", column->values[row]);
        printf(" %*s", COLUMN_WIDTH, cell);
    }
    putchar('\n');
}

/* The first two results are the key and its values. */
void print_sweep(const md_result *results, size_t count, size_t values) {
    if (count < 2)
        return;
    const char *key = results[0].text, *line = results[1].text;
    int width = (int)fmax(NAME_WIDTH, (double)strlen(key));
    print_padded(key, strlen(key), width);
    print_cells(results, count, -1);
    for (size_t v = 0; v < values; v++) {
        if (line) {
            size_t length = strcspn(line, "\n");
            print_padded(line, length, width);
            line += length + (line[length] != '\0');
        } else {
            printf("%-*.9g", width, results[1].values[v]);
        }
        print_cells(results, count, (int)v);
    }
}

static void print_size(const char *what, double bytes) {
    printf("# %-14s about %.3g %s\n", what, bytes / (bytes < 1e9 ? 1e6 : 1e9),
           bytes < 1e9 ? "MB" : "GB");
}

void print_needs(const md_needs *needs) {
    for (const char *line = needs->config; *line; line++) {
        size_t length = strcspn(line, "\n");
        print_span(stdout, line, length);
        putchar('\n');
        line += length;
    }
    printf("\n# %" PRId64 " atoms and up to %" PRId64 " steps, on %s\n", needs->atoms, needs->steps,
           needs->backend);
    if (needs->resumed_at >= 0)
        printf("# resumes at step %" PRId64 "\n", needs->resumed_at);
    print_size("host memory", needs->host_bytes);
    if (needs->device_bytes > 0)
        print_size("device memory", needs->device_bytes);
    print_size("disk", needs->disk_bytes);
}
