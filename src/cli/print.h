/* Results and users' text, for the terminal. */
#ifndef MD_CLI_PRINT_H
#define MD_CLI_PRINT_H

#include "mdrun.h"

#include <stdio.h>

/* With control characters escaped. */
void print_text(FILE *out, const char *text);

/* The headlines, by stage. */
void print_results(const md_result *results, size_t count);

/* A row for each of the sweep's values. */
void print_sweep(const md_result *results, size_t count, size_t values);

/* The resolved config, and then as comments what it needs. */
void print_needs(const md_needs *needs);

#endif
