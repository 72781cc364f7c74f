// PTX that parses but need not make sense, through the whole check.
#include "check/check.h"
#include "front/load/demangle.h"
#include "fuzzer.h"

void fuzz(Arena *arena, Bytes input)
{
    PtxModule module;
    Error error;
    if (!ptx_parse(arena, "in.ptx", input.data, input.length, &module, &error)) return;
    for (uint32_t i = 0; i < module.functions.count; i++) {
        const PtxFunction *function = &module.functions.items[i];
        if (!function->is_kernel || !function->is_defined) continue;
        CheckRequest request = {.module = &module,
                                .kernel = i,
                                .signature = demangle_signature(arena, function, false),
                                .max_buffer = DEFAULT_MAX_BUFFER};
        KernelResult result;
        if (check_kernel(arena, &request, &result, &error) && result.verdict == VERDICT_PROVED)
            require(!result.finding_count, "a proved kernel has no finding");
    }
}
