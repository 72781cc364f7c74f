// A libcupti.so.13 for the tests of `watch`, which passes on what the mock driver reports. MOCK_CUPTI makes it:
//
//     taken       refuse, as if another tool had subscribed
//     finalized   fall silent after the first launch, as if another tool had shut it down
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "mock.h"

enum { DRIVER_DOMAIN = 1, INVALID_PARAMETER = 1, NOT_INITIALIZED = 15, MULTIPLE_SUBSCRIBERS = 39 };

// By their numbers, which are not those of the real one.
static const char *const FUNCTIONS[] = {
    NULL,
    "cuLaunchKernel",
    "cuLaunchKernel_ptsz",
    "cuLaunchKernelEx",
    "cuLaunchKernelEx_ptsz",
    "cuLaunchCooperativeKernel",
    "cuLaunchCooperativeKernel_ptsz",
    "cuModuleLoad",
    "cuModuleLoadData",
    "cuModuleUnload",
    "cuModuleGetFunction",
    "cuLibraryLoadData",
    "cuGraphInstantiateWithFlags",
    "cuMemFree_v2",
    "cuGraphLaunch",
    "cuGraphLaunch_ptsz",
    "cuGraphExecDestroy",
    "cuGraphExecUpdate_v2",
    "cuGraphExecKernelNodeSetParams_v2",
    "cuGraphExecChildGraphNodeSetParams",
    "cuGraphExecNodeSetParams",
    "cuGraphNodeSetEnabled",
};
enum { FUNCTION_COUNT = sizeof FUNCTIONS / sizeof *FUNCTIONS };

typedef void Callback(void *context, int domain, uint32_t id, const void *data);

static Callback *callback;
static bool is_enabled[FUNCTION_COUNT], finalizes;

static bool behaves(const char *way)
{
    const char *setting = getenv("MOCK_CUPTI");
    return setting && strcmp(setting, way) == 0;
}

static void report(const char *function, const void *parameters, const int *result)
{
    uint32_t id = 1;
    while (strcmp(FUNCTIONS[id], function) != 0) id++;
    const struct {
        int site;
        const char *function;
        const void *parameters;
        const int *result;
    } data = {result != NULL, function, parameters, result};
    if (is_enabled[id]) callback(NULL, DRIVER_DOMAIN, id, &data);
    if (finalizes && result && strstr(function, "Launch")) mock_report = NULL;
}

int cuptiSubscribe(void **subscriber, Callback *function, void *context)
{
    if (behaves("taken")) return MULTIPLE_SUBSCRIBERS;
    finalizes = behaves("finalized");
    *subscriber = &callback;
    callback = function;
    mock_report = report;
    return 0;
}

int cuptiGetResultString(int result, const char **text)
{
    *text = "CUPTI_ERROR";
    return 0;
}

int cuptiGetCallbackName(int domain, uint32_t id, const char **name)
{
    if (domain != DRIVER_DOMAIN || id >= FUNCTION_COUNT) return INVALID_PARAMETER;
    *name = FUNCTIONS[id];
    return 0;
}

int cuptiEnableCallback(uint32_t enables, void *subscriber, int domain, uint32_t id)
{
    if (domain == DRIVER_DOMAIN) is_enabled[id] = enables;
    return 0;
}

int cuptiGetCallbackState(uint32_t *state, void *subscriber, int domain, uint32_t id)
{
    *state = true;
    return mock_report ? 0 : NOT_INITIALIZED;
}
