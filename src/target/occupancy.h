// How much of a multiprocessor a kernel can fill. Its registers and shared memory bound how many of its blocks are
// resident at once: on sm_90, 64 registers for each thread leave room for 32 of 64 warps.
#ifndef CUWIDTH_TARGET_OCCUPANCY_H
#define CUWIDTH_TARGET_OCCUPANCY_H

#include "target/arch.h"
#include "target/resources.h"

// The share of the most warps that can be resident, without dynamic shared memory. Negative for an unknown GPU.
double occupancy_of(Arch arch, const KernelResources *resources, uint32_t block_threads);

#endif
