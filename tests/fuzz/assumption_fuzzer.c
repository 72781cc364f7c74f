// An assumption, from its text to the verdict that rests on it.
#include "check/check.h"
#include "driver/options.h"
#include "fuzzer.h"
#include "report/names.h"

void fuzz(Arena *arena, Bytes input)
{
    KernelPattern pattern;
    Error error;
    if (!assumption_parse(arena, input.data, &pattern, &error)) return;
    kernel_matches(arena, pattern.glob, "_ZN2ns6sampleIfEEvPT_", "ns::sample<float>");
    CheckRequest request = sample_request(arena);
    request.assumptions = &(Assumption){pattern.expression, "--assume"};
    request.assumption_count = 1;
    KernelResult result;
    if (!check_kernel(arena, &request, &result, &error)) require(strstr(error.message, "--assume"), error.message);
}
