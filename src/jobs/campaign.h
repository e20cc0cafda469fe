/* The struct behind mdrun.h's md_campaign, which campaign.c and workers.c share. */
#ifndef MD_JOBS_CAMPAIGN_H
#define MD_JOBS_CAMPAIGN_H

#include "model/results.h"
#include "sim/jobs.h"

struct md_campaign {
    md_options options;
    md_config *config;
    md_jobs jobs;

    /* Only with more than one job. */
    md_settings settings; /* of the first */
    md_needs needs;
    md_results pooled, sweep;
};

#endif
