// A file of launches, from its text to the findings that they grade.
#include "fuzzer.h"
#include "launches/launches.h"
#include "report/host.h"

void fuzz(Arena *arena, Bytes input)
{
    const char *path = path_holding(input);
    Recordings recordings = {0};
    Error error;
    if (!recordings_read(arena, &recordings, path, &error)) {
        require(string_after(error.message, path), error.message);
        return;
    }
    CheckRequest request = sample_request(arena);
    LaunchedBuild build = {"", "", &request.module->functions.items[request.kernel], request.signature};
    FOR_EACH (kernel, recordings.kernels)
        FOR_EACH_POINTER (launch, kernel->launches)
            if (!launch_misfit(arena, launch, &build)) LIST_PUSH(arena, request.launches, launch);
    KernelResult result;
    require(check_kernel(arena, &request, &result, &error), error.message);
    for (uint32_t i = 0; i < result.finding_count; i++) host_describe(arena, &result.findings[i]);
}
