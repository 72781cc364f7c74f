// Relates the tensors of different launches: those with as many rows, under one caller, hold the same batch.
#include <xxhash.h>

#include "launches/launches.h"

typedef struct {
    Arena arena;
    NameCounter batches;
    LIST(uint64_t) largest; // for each of those, in bytes
} Companions;

// A batch of sequences, [8, 512, 4096], and its flattened form, [4096, 4096], have the same number.
static uint64_t rows_of(const HostBuffer *tensor)
{
    return tensor->shape.items[0] * (tensor->shape.count > 2 ? tensor->shape.items[1] : 1);
}

static uint64_t *largest_beside(Companions *all, const HostLaunch *launch, const HostBuffer *tensor)
{
    const char *caller = launch->site.entries.count ? launch->site.entries.items[0] : "";
    const char *batch = arena_format(&all->arena, "%s %s", wide_text(rows_of(tensor)).text, caller);
    uint32_t position = counter_add(&all->arena, &all->batches, batch);
    if (position == all->largest.count) LIST_PUSH(&all->arena, all->largest, 0);
    return &all->largest.items[position];
}

// Raises each batch's largest to the kernel's tensors, and these tensors' companions to that.
static void compare_tensors(Companions *all, KernelLaunches *kernel)
{
    FOR_EACH_POINTER (launch, kernel->launches)
        FOR_EACH (argument, launch->arguments)
            FOR_EACH (tensor, argument->buffers) {
                if (!tensor->shape.count) continue;
                uint64_t *largest = largest_beside(all, launch, tensor);
                tensor->companion_bytes = *largest = (uint64_t)wide_max(*largest, tensor->bytes);
                kernel->digest = XXH3_64bits_withSeed(largest, sizeof *largest, kernel->digest);
            }
}

void recordings_find_companions(Recordings *recordings)
{
    Companions all = {0};
    // The second round tells the earlier launches of the later ones.
    for (int round = 0; round < 2; round++)
        FOR_EACH (kernel, recordings->kernels) compare_tensors(&all, kernel);
    arena_release(&all.arena);
}
