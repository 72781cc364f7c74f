// launch-overflow: host arithmetic wraps on its way to the GPU. host/rules finds these.
#include "check/rules/definition.h"

const RuleDefinition LAUNCH_OVERFLOW = {
    .name = "launch-overflow",
    .summary = "Host arithmetic wraps on its way to the GPU",
    .cause = "A product or a sum of sizes is computed in 32 bits, and then becomes a kernel's\n"
             "argument, a side of the grid, an offset of a pointer, the size of an allocation\n"
             "or a copy, or a library's count. A 64-bit variable or cast afterwards is too\n"
             "late: the value has already wrapped.\n",
    .example = "    cudaMalloc(&data, rows * cols * sizeof(float)); // int rows, cols\n",
    .repair = "    cudaMalloc(&data, (size_t)rows * cols * sizeof(float));\n",
};
