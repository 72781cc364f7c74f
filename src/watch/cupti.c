#include "watch/cupti.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>

#include "base/process.h"

// CUpti_CallbackDomain, CUpti_CallbackIdResource, CUpti_ApiCallbackSite and CUptiResult
enum { DOMAIN_DRIVER = 1, DOMAIN_RESOURCE = 3 };
enum { CONTEXT_DESTROY_STARTING = 2, MODULE_UNLOAD_STARTING = 7 };
enum { CALL_EXIT = 1 };
enum { MULTIPLE_SUBSCRIBERS = 39 };

// CUDA 13.0's driver has about 800.
enum { MOST_CALLBACKS = 2048 };

// How CUpti_CallbackData starts.
typedef struct {
    int site;
    const char *function;
    const void *parameters;
    const int *result;
} CallbackData;

typedef void Callback(void *context, int domain, uint32_t id, const void *data);

// X(name, parameters). Each returns 0 for success.
#define CUPTI_FUNCTIONS(X)                                                                                             \
    X(cuptiGetResultString, int, const char **)                                                                        \
    X(cuptiSubscribe, void **, Callback *, void *)                                                                     \
    X(cuptiGetCallbackName, int, uint32_t, const char **)                                                              \
    X(cuptiEnableCallback, uint32_t, void *, int, uint32_t)                                                            \
    X(cuptiGetCallbackState, uint32_t *, void *, int, uint32_t)

static struct {
#define X(name, ...) int (*name)(__VA_ARGS__); // NOLINT(bugprone-macro-parentheses): a declarator
    CUPTI_FUNCTIONS(X)
#undef X
    void *subscriber;
    const CuptiClient *client;
    uint8_t chosen[MOST_CALLBACKS]; // the client's number for each of the driver's callbacks that is enabled
} cupti;

typedef struct {
    Arena *arena;
    StringList loaded, roots;
    int failure; // of the last library that was tried
    Error *error;
} CuptiSearch;

static void on_callback(void *context, int domain, uint32_t id, const void *data)
{
    (void)context;
    const CallbackData *call = data;
    if (domain == DOMAIN_RESOURCE)
        cupti.client->on_unload();
    else if (domain == DOMAIN_DRIVER && call->site == CALL_EXIT && *call->result == 0)
        cupti.client->on_call(cupti.chosen[id], call->parameters);
}

static int enable_callbacks(void)
{
    int failure = cupti.cuptiEnableCallback(true, cupti.subscriber, DOMAIN_RESOURCE, CONTEXT_DESTROY_STARTING);
    if (!failure) failure = cupti.cuptiEnableCallback(true, cupti.subscriber, DOMAIN_RESOURCE, MODULE_UNLOAD_STARTING);
    for (uint32_t id = 1; id < MOST_CALLBACKS && !failure; id++) {
        const char *name = NULL;
        uint32_t chosen =
            cupti.cuptiGetCallbackName(DOMAIN_DRIVER, id, &name) == 0 && name ? cupti.client->choose(name) : NO_INDEX;
        if (chosen == NO_INDEX) continue;
        cupti.chosen[id] = (uint8_t)chosen;
        failure = cupti.cuptiEnableCallback(true, cupti.subscriber, DOMAIN_DRIVER, id);
    }
    return failure;
}

// Returns true if the search is over. One that is too new for the driver fails, and another may do.
static bool try_library(CuptiSearch *search, const char *path)
{
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    if (!library) return false;
#define X(name, ...)                                                                                                   \
    if (!(cupti.name = dlsym(library, #name))) return false;
    CUPTI_FUNCTIONS(X)
#undef X
    int refusal = cupti.cuptiSubscribe(&cupti.subscriber, on_callback, NULL);
    search->failure = refusal ? refusal : enable_callbacks();
    const char *reason = "an unknown error";
    cupti.cuptiGetResultString(search->failure, &reason);
    if (search->failure == MULTIPLE_SUBSCRIBERS)
        error_set(search->error,
                  "another tool, such as torch.profiler or Nsight, is using CUPTI, which serves one at a "
                  "time. Turn that tool off");
    else if (search->failure)
        error_set(search->error, "%s failed with %s. Set CUWIDTH_CUPTI to a libcupti.so that suits the driver", path,
                  reason);
    return !refusal || refusal == MULTIPLE_SUBSCRIBERS;
}

// Notes a CUPTI that is loaded, and the Python environments from which anything is.
static int note_library(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size;
    CuptiSearch *search = context;
    const char *path = library->dlpi_name, *packages = strstr(path, "-packages/");
    if (string_after(path_name(path), "libcupti"))
        STRINGS_ADD(search->arena, search->loaded, arena_text(search->arena, path, strlen(path)));
    if (!packages) return 0;
    const char *root = arena_text(search->arena, path, (size_t)(packages - path) + strlen("-packages"));
    FOR_EACH_POINTER (known, search->roots)
        if (string_equals(known, root)) return 0;
    STRINGS_ADD(search->arena, search->roots, root);
    return 0;
}

static void add_toolkits(Arena *arena, StringList *roots)
{
    const char *nvcc = process_find_program(arena, "nvcc");
    STRINGS_ADD(arena, *roots, getenv("CUDA_HOME"));
    STRINGS_ADD(arena, *roots, getenv("CUDA_PATH"));
    STRINGS_ADD(arena, *roots, nvcc ? path_folder(arena, path_folder(arena, nvcc)) : NULL);
    STRINGS_ADD(arena, *roots, "/usr/local/cuda");
}

static bool try_all(CuptiSearch *search)
{
    static const char *const NAMES[] = {"libcupti.so.13", "libcupti.so.12"};
    // In pip's packages, and in a toolkit.
    static const char *const FOLDERS[] = {"nvidia/cu13/lib",
                                          "nvidia/cuda_cupti/lib",
                                          "triton/backends/nvidia/lib/cupti",
                                          "extras/CUPTI/lib64",
                                          "lib64",
                                          "lib"};
    Arena *arena = search->arena;
    dl_iterate_phdr(note_library, search);
    add_toolkits(arena, &search->roots);
    StringList paths = search->loaded;
    FOR_EACH_POINTER (root, search->roots)
        for (size_t i = 0; *root && i < COUNT_OF(FOLDERS); i++)
            for (size_t j = 0; j < COUNT_OF(NAMES); j++)
                STRINGS_ADD(arena, paths, arena_format(arena, "%s/%s/%s", root, FOLDERS[i], NAMES[j]));
    for (size_t j = 0; j < COUNT_OF(NAMES); j++) STRINGS_ADD(arena, paths, NAMES[j]);
    FOR_EACH_POINTER (path, paths)
        if (try_library(search, path)) return true;
    return false;
}

bool cupti_subscribe(Arena *arena, const CuptiClient *client, Error *error)
{
    cupti.client = client;
    const char *chosen = getenv("CUWIDTH_CUPTI");
    bool is_chosen = chosen && *chosen;
    error_set(error,
              "%s. It comes with the CUDA toolkit, and with `pip install nvidia-cuda-cupti` (for CUDA 12, "
              "nvidia-cuda-cupti-cu12). Set CUWIDTH_CUPTI to the path of its libcupti.so",
              is_chosen ? "CUWIDTH_CUPTI does not name NVIDIA's library CUPTI"
                        : "NVIDIA's library CUPTI was not found");
    CuptiSearch search = {.arena = arena, .error = error};
    return (is_chosen ? try_library(&search, chosen) : try_all(&search)) && !search.failure;
}

bool cupti_is_subscribed(void)
{
    uint32_t is_enabled = false;
    return cupti.cuptiGetCallbackState(&is_enabled, cupti.subscriber, DOMAIN_RESOURCE, MODULE_UNLOAD_STARTING) == 0 &&
           is_enabled;
}
