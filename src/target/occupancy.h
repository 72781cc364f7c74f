// How much of a multiprocessor a kernel can fill, by the limits in the CUDA Programming Guide.
#ifndef CUWIDTH_TARGET_OCCUPANCY_H
#define CUWIDTH_TARGET_OCCUPANCY_H

#include "front/toolkit/assemble.h"

// The share of the most warps that can be resident, without dynamic shared memory. Negative for an unknown GPU.
double occupancy_of(Arch arch, const KernelResources *resources, uint32_t block_threads);

#endif
