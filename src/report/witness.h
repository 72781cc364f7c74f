// A finding's witness: all that it takes to launch it again, as `run --witness` and `--confirm` do, and the
// sentences that describe it to people.
#ifndef CUWIDTH_REPORT_WITNESS_H
#define CUWIDTH_REPORT_WITNESS_H

#include "check/result/result.h"
#include "report/schema.h"

typedef struct {
    Launch launch;
    Effect effect;
    NamedTextList params; // the arguments that are not pointers, as they would be written in a call
    const char *buffer;   // the memory that the access is in, and its size
    uint64_t buffer_bytes;
    const char *exact_place, *actual_place; // in words, such as "data[0]"; "" if the witness describes no access
    bool is_replayed;
} ReportedWitness;

extern const Schema WITNESS_SCHEMA;

ReportedWitness witness_describe(Arena *arena, const Finding *finding);

// "data[5]", or "byte 3 of data"
const char *buffer_place_text(Arena *arena, const LaunchBuffer *buffer, Wide offset);
// A wrong value, or the one that was meant: a float's bits are shown as the float.
const char *effect_value_text(Arena *arena, const Effect *effect, Wide value);
// "writes data[0] instead of data[4294967296]", given the words for the two places.
const char *effect_action_text(Arena *arena, const Effect *effect, const char *exact, const char *actual);
// "<<<4194305, 1024>>> with n = 4294967297 (data holds 4 GiB)"
const char *witness_launch_text(Arena *arena, const Finding *finding);
// "block 4194304, thread 0 writes data[0] instead of data[4294967296]"
const char *witness_effect_text(Arena *arena, const Finding *finding, const ReportedWitness *witness);

#endif
