#include "watch/driver.h"

#include <dlfcn.h>
#include <stdatomic.h>

#include "base/arena.h"

// CUpointer_attribute
enum { RANGE_START = 11, RANGE_BYTES = 12 };

#define STREAM_PER_THREAD ((void *)2)

// Allocations are remembered by the page of the address that found them.
enum { PAGE_BITS = 21, REMEMBERED_PAGES = 256 };

typedef struct {
    uint64_t start, bytes;
    uint64_t frees; // how many there had been when it was found
} KnownAllocation;

DriverQueries cuda;
static KnownAllocation allocations[REMEMBERED_PAGES];
static atomic_uint_fast64_t frees;

bool queries_load(Error *error)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!driver) return error_set(error, "it has not loaded NVIDIA's driver as libcuda.so.1");
#define X(name, ...)                                                                                                   \
    if (!(cuda.name = dlsym(driver, #name)))                                                                           \
        return error_set(error, "NVIDIA's driver lacks " #name ". Install version 550 (CUDA 12.4) or later");
    DRIVER_QUERIES(X)
#undef X
    cuda.cuKernelGetLibrary = dlsym(driver, "cuKernelGetLibrary");
    return true;
}

// cuMemGetAddressRange needs a context, and gives only one piece of a range that is mapped piece by piece, as PyTorch's
// expandable segments are.
uint64_t query_extent(uint64_t address)
{
    static const int ATTRIBUTES[] = {RANGE_START, RANGE_BYTES};
    KnownAllocation *known = &allocations[(address >> PAGE_BITS) % REMEMBERED_PAGES], found = {.frees = frees};
    if (known->frees != found.frees || address - known->start >= known->bytes) {
        void *answers[] = {&found.start, &found.bytes};
        if (cuda.cuPointerGetAttributes(COUNT_OF(ATTRIBUTES), ATTRIBUTES, answers, address) != 0 ||
            address - found.start >= found.bytes)
            return 0;
        *known = found;
    }
    return known->start + known->bytes - address;
}

void queries_forget_allocations(void)
{
    frees++;
}

bool query_is_capturing(void *stream, bool default_is_per_thread)
{
    // The legacy stream is never captured.
    if (!stream && !default_is_per_thread) return false;
    int status = 0;
    return cuda.cuStreamIsCapturing(stream ? stream : STREAM_PER_THREAD, &status) == 0 && status != 0;
}
