/* Prints results and users' text on the terminal. */
#ifndef MD_CLI_PRINT_H
#define MD_CLI_PRINT_H

#include "mdrun.h"

#include <stdio.h>

/* Prints text with its control characters escaped. */
void print_text(FILE *out, const char *text);

/* Prints the headline results, by stage. */
void print_results(const md_result *results, size_t count);

/* Prints a row for each of the sweep's values. */
void print_sweep(const md_result *results, size_t count, size_t values);

/* Prints the resolved config, and then what the run needs, as comments. */
void print_needs(const md_needs *needs);

#endif
