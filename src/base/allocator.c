#include "base/allocator.h"

#include <malloc.h>

enum { LARGEST_IN_HEAP = 32 << 20, MOST_KEPT_FREE = 64 << 20 };

// A fresh page costs a fault, which takes far longer than filling it, so the heap keeps what is freed.
void allocator_prepare(void)
{
    mallopt(M_MMAP_THRESHOLD, LARGEST_IN_HEAP);
    mallopt(M_TRIM_THRESHOLD, MOST_KEPT_FREE);
}
