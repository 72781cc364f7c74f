#include "target/occupancy.h"
#include "target/limits.h"

enum {
    SCHEDULERS = 4, // each has a quarter of the registers
    SCHEDULER_REGISTERS = 16384,
    REGISTER_UNIT = 256,
};

typedef struct {
    uint32_t arch, warps, blocks, shared_kibibytes;
} Limits;

static const Limits LIMITS[] = {
    {75, 32, 16, 64},   {80, 64, 32, 164},  {86, 48, 16, 100},  {87, 48, 16, 164},
    {88, 48, 16, 100},  {89, 48, 24, 100},  {90, 64, 32, 228},  {100, 64, 32, 228},
    {103, 64, 32, 228}, {110, 48, 24, 228}, {120, 48, 24, 100}, {121, 48, 24, 100},
};

static uint32_t round_up(uint32_t number, uint32_t unit)
{
    return (number + unit - 1) / unit * unit;
}

static uint32_t blocks_that_fit(const Limits *limits, const KernelResources *resources, uint32_t block_warps)
{
    uint32_t warp_registers = round_up(resources->registers * WARP_THREADS, REGISTER_UNIT);
    // Since sm_80 the system takes 1 KiB of each block's shared memory.
    uint32_t shared =
        limits->arch < 80 ? round_up(resources->shared_bytes, 256) : round_up(resources->shared_bytes + 1024, 128);
    uint32_t bounds[] = {limits->warps / block_warps,
                         warp_registers ? SCHEDULERS * (SCHEDULER_REGISTERS / warp_registers) / block_warps
                                        : UINT32_MAX,
                         shared ? limits->shared_kibibytes * 1024 / shared : UINT32_MAX};
    uint32_t blocks = limits->blocks;
    for (size_t i = 0; i < COUNT_OF(bounds); i++)
        if (bounds[i] < blocks) blocks = bounds[i];
    return blocks;
}

double occupancy_of(Arch arch, const KernelResources *resources, uint32_t block_threads)
{
    uint32_t block_warps = round_up(block_threads, WARP_THREADS) / WARP_THREADS;
    for (const Limits *limits = LIMITS; limits < LIMITS + COUNT_OF(LIMITS); limits++)
        if (limits->arch == arch.number)
            return (double)(blocks_that_fit(limits, resources, block_warps) * block_warps) / limits->warps;
    return -1;
}
