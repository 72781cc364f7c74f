#include "target/multiprocessor.h"

#include "target/limits.h"

enum { KIB = 1024 };

// Oldest first.
static const Multiprocessor MULTIPROCESSORS[] = {
    {75, 32, 16, 64 * KIB, 0, 256},
    {80, 64, 32, 164 * KIB, RESERVED_SHARED_BYTES, 128},
    {86, 48, 16, 100 * KIB, RESERVED_SHARED_BYTES, 128},
    {87, 48, 16, 164 * KIB, RESERVED_SHARED_BYTES, 128},
    {88, 48, 16, 100 * KIB, RESERVED_SHARED_BYTES, 128},
    {89, 48, 24, 100 * KIB, RESERVED_SHARED_BYTES, 128},
    {90, 64, 32, 228 * KIB, RESERVED_SHARED_BYTES, 128},
    {100, 64, 32, 228 * KIB, RESERVED_SHARED_BYTES, 128},
    {103, 64, 32, 228 * KIB, RESERVED_SHARED_BYTES, 128},
    {110, 48, 24, 228 * KIB, RESERVED_SHARED_BYTES, 128},
    {120, 48, 24, 100 * KIB, RESERVED_SHARED_BYTES, 128},
    {121, 48, 24, 100 * KIB, RESERVED_SHARED_BYTES, 128},
};

const Multiprocessor *multiprocessor_of(Arch gpu)
{
    size_t row = COUNT_OF(MULTIPROCESSORS) - 1;
    while (row > 0 && MULTIPROCESSORS[row].arch > gpu.number) row--;
    return &MULTIPROCESSORS[row];
}
