// launch-limit: host code can ask for a launch that no GPU accepts. host/rules finds these.
#include "check/rules/definition.h"

const RuleDefinition LAUNCH_LIMIT = {
    .name = "launch-limit",
    .summary = "A grid, a block or shared memory can pass the hardware's limit",
    .cause = "A grid has at most 2^31 - 1 blocks along x, but only 65,535 along y and z. A\n"
             "block has at most 1024 threads, 64 of them along z, and 227 KiB of shared\n"
             "memory. A larger launch is refused, and only cudaGetLastError says so.\n",
    .example = "    scale<<<dim3(tiles, rows), 256>>>(data, rows, cols);\n",
    .repair = "    // The kernel loops: for (row = blockIdx.y; row < rows; row += gridDim.y)\n"
              "    scale<<<dim3(tiles, min(rows, 65535)), 256>>>(data, rows, cols);\n",
};
