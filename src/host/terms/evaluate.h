// The values of terms for some inputs, as the machine computes them and as they would be with unbounded integers.
#ifndef CUWIDTH_HOST_TERMS_EVALUATE_H
#define CUWIDTH_HOST_TERMS_EVALUATE_H

#include "host/terms/term.h"

typedef struct {
    Wide machine, exact; // a float's are the bits of a double
    Term culprit;        // if they differ, the operation at which they first did; else NO_TERM
    bool is_undefined;   // it rests on a division by zero, or on a shift or a conversion that C leaves open
    bool is_unknown;     // it rests on a HOST_UNKNOWN
} TermValue;

// The part of a table that some terms need, in order. Threads may share one.
typedef struct {
    const Terms *terms;
    IndexList order;  // the terms, each after its operands
    IndexList inputs; // that they depend on, those that derived ones are made of included
    NameTable *positions;
    struct SliceStep *steps;
} TermSlice;

TermSlice term_slice(Arena *arena, const Terms *terms, const Term *roots, uint32_t root_count);
// A term's place in `order`, or NO_INDEX.
uint32_t slice_position(const TermSlice *slice, Term term);
// `inputs` has an item for each input of the table, and gets those of the derived ones. `values` gets one for each
// position. A select follows the machine's test in both arithmetics.
void slice_evaluate(const TermSlice *slice, Wide *inputs, TermValue *values);
// The same, where `values` are those of other inputs: it computes only what has changed, and marks that by position.
void slice_update(const TermSlice *slice, Wide *inputs, TermValue *values, bool *has_changed);

// The exact value, unless the wrap happens at any size and so is meant, as when a seed is cut in two.
static inline Wide term_meant(const Terms *terms, const TermValue *value)
{
    return value->culprit == NO_TERM || term_node(terms, value->culprit)->is_constant ? value->machine : value->exact;
}

// One operation on the machine's values, before the result is wrapped. Returns false if C leaves it undefined.
bool term_compute(const Terms *terms, const TermNode *node, Wide a, Wide b, Wide *result);
Wide term_wrap(TermType type, Wide value);
double term_double(Wide bits);
Wide term_bits(double value);

#endif
