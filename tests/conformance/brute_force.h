/* Holds a backend's lists to a search of every pair in every image. */
#ifndef MD_TESTS_CONFORMANCE_BRUTE_FORCE_H
#define MD_TESTS_CONFORMANCE_BRUTE_FORCE_H

#include "support/fixture.h"

/* For lists that were just built: they hold each pair within their range once, and no other.
 * Returns their neighbour list criterion. */
md_list_criterion assert_lists_equal_brute_force(const fixture *r);

/* At any step: they hold each pair within the cutoff once. */
void assert_lists_complete(const fixture *r);

#endif
