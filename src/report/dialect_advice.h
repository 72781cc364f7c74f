// Advice for Numba's and Warp's kernels, where what widens a value differs from C++ and Triton.
#ifndef CUWIDTH_REPORT_DIALECT_ADVICE_H
#define CUWIDTH_REPORT_DIALECT_ADVICE_H

#include "check/result/result.h"
#include "front/load/dialect.h"

// NULL where the general advice serves. The statement is empty where the source is not at hand.
const char *dialect_advice(Arena *arena, Dialect dialect, const Finding *finding, const SourceFile *file,
                           Span statement);

#endif
