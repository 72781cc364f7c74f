// How each integer statement is best computed, given its operands' ranges, and about what a whole body then costs.
#ifndef CUWIDTH_OPT_TUNE_METHODS_H
#define CUWIDTH_OPT_TUNE_METHODS_H

#include "opt/tune/ranges.h"

typedef enum {
    METHOD_KEEP,
    METHOD_FOLD,          // the result is a constant
    METHOD_NARROW,        // the same operation on the low halves gives the low half, which is all there is to it
    METHOD_MULTIPLY_WIDE, // a 64-bit product of 32-bit factors
    METHOD_MULTIPLY_HIGH, // the high half of a natural 32-bit number times a 64-bit constant
    METHOD_DIVIDE,        // by a uniform divisor from 1 to 2^31 - 1
} MethodKind;

typedef struct {
    MethodKind kind;
    bool is_signed;   // how the low halves are read
    bool is_large;    // a dividend that may be 2^31 or more
    bool factors_fit; // of a narrowed product, so that its 64 bits take only one instruction too
} Method;

Method method_for(const Ranges *ranges, uint32_t statement);

// How often a block is guessed to run in one thread.
double block_weight(const Ranges *ranges, uint32_t block);
// In machine instructions that one thread runs.
double estimate_cost(const Ranges *ranges);

#endif
