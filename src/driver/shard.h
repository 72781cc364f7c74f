// Splits a check over several machines. A shard's JSON report carries its entries and its policy, so that merging
// builds the very report of a whole run.
#ifndef CUWIDTH_DRIVER_SHARD_H
#define CUWIDTH_DRIVER_SHARD_H

#include "driver/options.h"

// `policy` is that of the whole run.
Shard shard_describe(Arena *arena, UnitList units, const CheckOptions *options, const Policy *policy,
                     EntryList entries);

// Gives the entries of all, as one shard. Fails unless the files are all the shards of one run, each once.
bool shards_merge(Arena *arena, StringList paths, Shard *merged, Error *error);

#endif
