/* Runs a config that has replicas or a sweep, for the command line. */
#ifndef MD_CLI_CAMPAIGN_H
#define MD_CLI_CAMPAIGN_H

#include "cli/progress.h"

/* Runs this process's replicas and sweep values. The first process then averages over the replicas
 * and prints the results. The campaign's options must have `display` as their context. This
 * function prints its own errors. */
md_status campaign_run(md_campaign *campaign, const md_placement *place, progress *display);

#endif
