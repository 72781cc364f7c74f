// Division of a 32-bit number as a multiplication, for a divisor from 1 to 2^31 - 1.
#ifndef CUWIDTH_OPT_TUNE_RECIPROCAL_H
#define CUWIDTH_OPT_TUNE_RECIPROCAL_H

#include "opt/editor.h"

// Registers, or for a constant divisor only its value.
typedef struct {
    PtxOperand divisor, negated, multiplier;
} Reciprocal;

typedef struct {
    PtxOperand quotient, remainder;
} Divided;

typedef enum {
    DIVIDEND_NATURAL, // below 2^31; the only kind for a constant divisor
    DIVIDEND_SIGNED,
    DIVIDEND_UNSIGNED,
} DividendKind;

Reciprocal reciprocal_emit(Editor *editor, PtxOperand divisor);
Divided reciprocal_divide(Editor *editor, Reciprocal reciprocal, PtxOperand dividend, DividendKind kind,
                          bool wants_quotient);

#endif
