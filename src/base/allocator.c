#include "base/allocator.h"

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { RESERVE_BYTES = 30 << 20, LARGEST_IN_HEAP = 32 << 20 };

// A fresh page costs a fault, which takes far longer than filling it. So the heap keeps what is freed, and starts with
// a reserve whose pages come 2 MiB at a time where the system allows. What is never touched costs nothing.
void allocator_prepare(void)
{
    mallopt(M_MMAP_THRESHOLD, LARGEST_IN_HEAP);
    mallopt(M_TRIM_THRESHOLD, 2 * LARGEST_IN_HEAP);
    char *reserve = malloc(RESERVE_BYTES);
    if (!reserve) return;
    size_t to_page = -(uintptr_t)reserve % (size_t)getpagesize();
    (void)madvise(reserve + to_page, RESERVE_BYTES - to_page, MADV_HUGEPAGE);
    free(reserve);
}
