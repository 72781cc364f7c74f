// The transfer function of each pure operation: its polynomial and known bits from those of its arguments, and a
// RangeCheck for each argument whose bits it interprets. An operation that is not listed gives any value of its type.
#ifndef CUWIDTH_CHECK_PROVE_TRANSFER_H
#define CUWIDTH_CHECK_PROVE_TRANSFER_H

#include "check/prove/symbolic.h"

void symbolic_transfer(Symbolic *symbolic, uint32_t value);

#endif
