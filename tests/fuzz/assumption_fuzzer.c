// An assumption, from its text to the verdict that rests on it.
#include "check/check.h"
#include "driver/options.h"
#include "front/load/demangle.h"
#include "fuzzer.h"
#include "report/names.h"

void fuzz(Arena *arena, Bytes input)
{
    KernelPattern pattern;
    Error error;
    if (!assumption_parse(arena, input.data, &pattern, &error)) return;
    kernel_matches(arena, pattern.glob, "_ZN2ns6sampleIfEEvPT_", "ns::sample<float>");
    PtxModule module = sample_module(arena);
    SourceParameter parameters[] = {{.name = "x", .type = type_pointer_to(arena, type_named(arena, "char"))},
                                    {.name = "cols", .type = type_named(arena, "int")},
                                    {.name = "n", .type = type_named(arena, "unsigned long")},
                                    {.name = "shape", .type = type_named(arena, "int4")}};
    CheckRequest request = {.module = &module,
                            .signature = {.parameters = parameters, .parameter_count = COUNT_OF(parameters)},
                            .assumptions = &(Assumption){pattern.expression, "--assume"},
                            .assumption_count = 1,
                            .max_buffer = DEFAULT_MAX_BUFFER};
    KernelResult result;
    if (!check_kernel(arena, &request, &result, &error)) require(strstr(error.message, "--assume"), error.message);
}
