/* The struct behind mdrun.h's md_campaign, which campaign.c and workers.c share. */
#ifndef MD_JOBS_CAMPAIGN_H
#define MD_JOBS_CAMPAIGN_H

#include "model/results.h"
#include "sim/jobs.h"
#include "sim/old_files.h"

struct md_campaign {
    md_options options;
    const int *layers; /* of the options' atoms, or NULL */
    md_config *config;
    md_jobs jobs;

    /* Only with more than one job. */
    md_settings settings; /* of the first */
    char *notes;          /* likewise */
    md_needs needs;
    md_old_files old_files;
    bool cleared;      /* by md_campaign_clear */
    char **structures; /* [value] its output.structure before a job's number is put in, or NULL */
    md_results pooled, sweep;
};

/* The work of md_campaign_clear. */
md_status md_campaign_clear_files(const md_campaign *campaign, const md_placement *place,
                                  md_error *error);

#endif
