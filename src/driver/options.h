// What to check and how. All of it can change the entries, so all of it is part of a cache's key.
// What only changes how they are shown is in the Policy of report/report.h.
#ifndef CUWIDTH_DRIVER_OPTIONS_H
#define CUWIDTH_DRIVER_OPTIONS_H

#include <stdio.h>

#include "front/load/load.h"
#include "launches/launches.h"
#include "report/report.h"

// Picks kernels by name, to check them or to assume something of them.
typedef struct {
    const char *glob;
    const char *expression; // of an assumption
    const char *origin;     // such as "--kernel 'copy*'"
    bool must_match;
} KernelPattern;

typedef LIST(KernelPattern) KernelPatternList;

typedef struct {
    const char *root; // the real path of the folder that the glob starts from
    const char *glob;
} Exclusion;

typedef struct {
    LoadOptions load;
    Arch gpu; // that the code must run on; its number is 0 if there is none
    KernelPatternList kernels, assumptions;
    const Recordings *recordings; // or NULL
    LIST(Exclusion) exclusions;
    uint64_t max_buffer, memory;
    bool wants_notes, wants_prices, skips_host;
    uint32_t shard, shard_count; // the shard counts from 0; the count is 0 for a whole run
    const char *dump_after;      // a pass, or NULL
    FILE *dump;
    const char *source_name, *source; // a source that is in no file, or NULL
} CheckOptions;

bool pattern_matches(Arena *arena, const KernelPattern *pattern, const LoadedKernel *kernel);
// The origins of those that match.
StringList patterns_matching(Arena *arena, KernelPatternList patterns, const LoadedKernel *kernel);
// Reads "KERNEL: EXPRESSION" into the glob and the expression.
bool assumption_parse(Arena *arena, const char *text, KernelPattern *pattern, Error *error);
bool options_exclude(Arena *arena, const CheckOptions *options, const char *path);
ExpectedPatternList options_patterns(Arena *arena, const CheckOptions *options);

#endif
