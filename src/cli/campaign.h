#ifndef MD_CLI_CAMPAIGN_H
#define MD_CLI_CAMPAIGN_H

#include "cli/progress.h"

/* Runs this process's replicas and sweep values, and on the first process pools and prints them.
 * The campaign's options must have `display` as their context. Prints its own errors. */
md_status campaign_run(md_campaign *campaign, const md_placement *place, progress *display);

#endif
