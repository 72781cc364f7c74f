// A finding's witness: as JSON that is enough to launch it again, and as sentences for people.
#ifndef CUWIDTH_REPORT_WITNESS_H
#define CUWIDTH_REPORT_WITNESS_H

#include "check/result/result.h"
#include "report/fields.h"

json_t *witness_json(Arena *arena, const Finding *finding);
// The way back. Names stay in the JSON.
Launch launch_from_json(Arena *arena, const json_t *witness);
Effect effect_from_json(const json_t *witness);

// A wrong value, or the one that was meant: a float's bits are shown as the float.
const char *effect_value_text(Arena *arena, const Effect *effect, Wide value);
// "writes data[0] instead of data[4294967296]", given the words for the two places.
const char *effect_action_text(Arena *arena, const Effect *effect, const char *exact, const char *actual);
// "<<<4194305, 1024>>> with n = 4294967297 (data holds 4 GiB)"
const char *witness_launch_text(Arena *arena, const Finding *finding);
// "block 4194304, thread 0 writes data[0] instead of data[4294967296]"
const char *witness_effect_text(Arena *arena, const Finding *finding);

#endif
