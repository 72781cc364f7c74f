// launch-truncation: host code narrows a size on its way to the GPU. host/rules finds these.
#include "check/rules/definition.h"

const RuleDefinition LAUNCH_TRUNCATION = {
    .name = "launch-truncation",
    .summary = "Host code cuts a size to 32 bits on its way to the GPU",
    .cause = "A 64-bit size passes through a narrower variable, parameter or cast, or through\n"
             "a float, before it becomes a kernel's argument, a side of the grid, the size of\n"
             "an allocation or a copy, or a library's count. The kernel may be right for every\n"
             "value that it can get, and still do only a part of the work.\n",
    .example = "    int n = x.numel();\n"
               "    fill<<<(n + 255) / 256, 256>>>(data, n);\n",
    .repair = "    int64_t n = x.numel(); // and the kernel takes an int64_t\n"
              "    fill<<<(n + 255) / 256, 256>>>(data, n);\n",
};
