// The search for why one launch differs, while both sides are paused before it. Each cause_* function tries one
// explanation, by trials of that launch.
#ifndef CUWIDTH_COMPARE_INQUIRY_H
#define CUWIDTH_COMPARE_INQUIRY_H

#include "compare/recorder.h"
#include "compare/report.h"
#include "compare/side.h"

typedef struct {
    Arena *arena;
    Side *sides;                  // two of them
    Difference difference;        // what is known so far
    const LaunchRecord *plain[2]; // the answers to a trial that changes nothing
    unsigned seconds;             // for a trial that might never end
    bool inputs_differ;
    // The first value that differs; its position is 0 if memory is the same.
    uint64_t position, values[2];
    uint32_t bytes;
    bool is_float;
    const TracedWriter *writers[2]; // either may be NULL
    bool has_watched;
    DiagnosticList seen[2]; // the diagnostics of a watched trial
} Inquiry;

static inline bool side_is_gpu(const Side *side)
{
    return side->program.options.uses_gpu;
}

const LaunchRecord *inquiry_trial(Inquiry *inquiry, int side, TrialRequest request);
// With its path as the user would write it.
SourcePlace shown_place(Arena *arena, SourcePlace place);
// The place and the fix may be NULL. Without a place, the difference stays at the host's launch.
void inquiry_conclude(Inquiry *inquiry, const char *cause, const SourcePlace *place, const char *message,
                      const char *fix);

// Each returns true if it has found the cause.
bool cause_by_intervention(Inquiry *inquiry);
bool cause_by_approximation(Inquiry *inquiry);
bool cause_by_intrinsic(Inquiry *inquiry);
// Uninitialised reads and wraps are often harmless, so a first look may be for races alone.
bool cause_by_watching(Inquiry *inquiry, bool only_races);
bool cause_in_host(Inquiry *inquiry);
// It is certain if the builds' other flags are the same.
bool cause_in_demotion(Inquiry *inquiry, const SourcePlace *place, bool only_if_certain);

// If one side demotes its doubles, gives the difference an `error`, over the allocation of the first value that
// differs.
void measure_demotion(Inquiry *inquiry, const PageImages images[2]);

#endif
