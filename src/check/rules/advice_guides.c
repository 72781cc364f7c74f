// The definitions of the advice rules.
#include "check/rules/definition.h"

const RuleDefinition EMULATED_INT64 = {
    .name = "emulated-int64",
    .summary = "An index comes from a 64-bit division",
    .cause = "No GPU divides integers in one instruction, and for 64 bits it calls a routine.\n"
             "The compiler adds a short cut for small operands, but the test and the routine's\n"
             "registers remain. `cuwidth cost` says what the kernel stands to gain.\n",
    .example = "    int64_t row = i / cols, col = i % cols;\n",
    .repair = "    // the host has checked that rows * cols <= UINT32_MAX\n"
              "    uint32_t row = (uint32_t)i / (uint32_t)cols, col = (uint32_t)i % (uint32_t)cols;\n",
    .advice_order = 3,
};

const RuleDefinition ACCIDENTAL_FP64 = {
    .name = "accidental-fp64",
    .summary = "A double constant makes float arithmetic double",
    .cause = "0.1 is a double, so the float that meets it is converted, computed with as a\n"
             "double, and converted back. Most GPUs do each of these many times slower than\n"
             "float arithmetic. The repair changes the result's last bits.\n",
    .example = "    x[i] = x[i] * 0.1 + 0.3;\n",
    .repair = "    x[i] = x[i] * 0.1f + 0.3f;\n",
    .advice_order = 2,
};

const RuleDefinition UNMERGED_ACCESS = {
    .name = "unmerged-access",
    .summary = "Neighbouring accesses are made one by one",
    .cause = "One instruction moves up to 16 bytes, but only at a multiple of its size. The\n"
             "compiler merges neighbours when their type promises that alignment, and when no\n"
             "access between them may touch the same bytes.\n",
    .example = "    struct Pair { float x, y; };\n",
    .repair = "    struct __align__(8) Pair { float x, y; };\n",
    .advice_order = 4,
};

const RuleDefinition FMA_CONTRACTION = {
    .name = "fma-contraction",
    .summary = "A difference of equal products is not zero",
    .cause = "An optimised build fuses one product of a * b - c * d into the subtraction, and\n"
             "rounds only the other. Equal products leave that rounding error, of either sign.\n"
             "A -G build fuses nothing, so it behaves differently.\n",
    .example = "    float other = sqrtf(h * h - s * s);\n",
    .repair = "    float other = sqrtf(__fmul_rn(h, h) - __fmul_rn(s, s));\n",
    .advice_order = 1,
};
