#include "target/occupancy.h"

#include "target/limits.h"
#include "target/multiprocessor.h"

enum {
    SCHEDULERS = 4, // each has a quarter of the registers, and a warp's must all come from one
    SCHEDULER_REGISTERS = MULTIPROCESSOR_REGISTERS / SCHEDULERS,
    REGISTER_UNIT = 256,
};

static uint32_t round_up(uint32_t number, uint32_t unit)
{
    return (number + unit - 1) / unit * unit;
}

static uint32_t blocks_that_fit(const Multiprocessor *limits, const KernelResources *resources, uint32_t block_warps)
{
    uint32_t warp_registers = round_up(resources->registers * WARP_THREADS, REGISTER_UNIT);
    uint32_t shared = round_up(resources->shared_bytes + limits->reserved_shared_bytes, limits->shared_unit);
    uint32_t bounds[] = {limits->warps / block_warps,
                         warp_registers ? SCHEDULERS * (SCHEDULER_REGISTERS / warp_registers) / block_warps
                                        : UINT32_MAX,
                         shared ? limits->shared_bytes / shared : UINT32_MAX};
    uint32_t blocks = limits->blocks;
    for (size_t i = 0; i < COUNT_OF(bounds); i++)
        if (bounds[i] < blocks) blocks = bounds[i];
    return blocks;
}

double occupancy_of(Arch arch, const KernelResources *resources, uint32_t block_threads)
{
    const Multiprocessor *limits = multiprocessor_of(arch);
    if (limits->arch != arch.number) return -1;
    uint32_t block_warps = round_up(block_threads, WARP_THREADS) / WARP_THREADS;
    return (double)(blocks_that_fit(limits, resources, block_warps) * block_warps) / limits->warps;
}
