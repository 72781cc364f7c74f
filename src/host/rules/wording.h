// Puts a launch rule's finding in words.
#ifndef CUWIDTH_HOST_RULES_WORDING_H
#define CUWIDTH_HOST_RULES_WORDING_H

#include "host/rules/faults.h"

// The product of a launch's three sides of a block.
Wide workload_block_threads(const HostWorkload *workload);
// Fills in the finding, whose rule, level, location and witness are set.
void fault_describe(Arena *arena, HostFault *fault, const HostWorkload *workload);

#endif
