// A shard's JSON report carries its entries and its policy, so that merging builds the very report of a whole run.
#ifndef CUWIDTH_DRIVER_SHARD_H
#define CUWIDTH_DRIVER_SHARD_H

#include "driver/options.h"
#include "report/report.h"

// `policy` is that of the whole run.
void shard_attach(json_t *report, UnitList units, const CheckOptions *options, const Policy *policy, json_t *entries);

typedef struct {
    json_t *entries;
    json_t *run; // holds what the policy points to
    Policy policy;
    bool has_notes;
} Merged;

// Fails unless the files are all the shards of one run, each once.
bool shards_merge(StringList paths, Merged *merged, Error *error);
void merged_free(Merged *merged);

#endif
