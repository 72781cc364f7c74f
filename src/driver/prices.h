// `check --price`: what widening each finding of a kernel would cost, in registers and instructions.
// opt/cost/price.h does the assembling; this puts its figures in the report's entry.
#ifndef CUWIDTH_DRIVER_PRICES_H
#define CUWIDTH_DRIVER_PRICES_H

#include "check/check.h"
#include "driver/subject.h"

// The entry has the findings of `result`, in the same order. It gets an error if they cannot be priced.
void prices_add(Arena *arena, const Subject *subject, const CheckRequest *request, const KernelResult *result,
                Entry *entry);

#endif
