// The price of a repair: a kernel's registers and instructions, before and after a finding's value is widened.
#ifndef CUWIDTH_OPT_COST_PRICE_H
#define CUWIDTH_OPT_COST_PRICE_H

#include "check/check.h"
#include "opt/variant.h"

typedef struct {
    bool is_known; // false for a finding that widening within the kernel does not repair
    uint32_t registers, widened_registers;
    uint32_t instructions, widened_instructions;
} Price;

// Fills in one price for each finding of a kernel.
bool price_findings(Arena *arena, const LoadedModule *module, const CheckRequest *request, Arch gpu,
                    const KernelResult *result, Price *prices, Error *error);

#endif
