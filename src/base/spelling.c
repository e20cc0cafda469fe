#include "base/spelling.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST = 63 };

int md_edit_distance(const char *a, const char *b) {
    int length = (int)strnlen(b, LONGEST);
    int row[LONGEST + 1] = {0}; /* from the part of `a` read so far to each prefix of `b` */
    for (int j = 0; j <= length; j++)
        row[j] = j;
    for (int i = 0; i < LONGEST && a[i]; i++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= length; j++) {
            int best =
                diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j - 1]));
            best = row[j] + 1 < best ? row[j] + 1 : best;
            best = row[j - 1] + 1 < best ? row[j - 1] + 1 : best;
            diagonal = row[j];
            row[j] = best;
        }
    }
    return row[length];
}
