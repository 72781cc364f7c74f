// A short cut past exact_evaluate. Most of a search is arithmetic on numbers with nothing odd about them, for which
// the machine and exact arithmetic plainly agree.
#ifndef CUWIDTH_IR_CODE_ORDINARY_H
#define CUWIDTH_IR_CODE_ORDINARY_H

#include "ir/code/exact.h"
#include "ir/code/integer.h"

static ALWAYS_INLINE bool evaluate_ordinary_logic(Op op, const Shadowed *a, const Shadowed *b, Shadowed *result)
{
    uint32_t flags = a->flags | b->flags;
    if (a->cause | b->cause | (flags & ~(uint32_t)(SHADOW_RAW | SHADOW_BLOCK)) ||
        (op != OP_NOT && op != OP_AND && op != OP_OR))
        return false;
    result->exact = result->bits = op == OP_NOT ? !a->bits : op == OP_AND ? a->bits & b->bits : a->bits | b->bits;
    result->cause = 0;
    result->flags = flags | SHADOW_RAW;
    return true;
}

// Returns false unless it gives what exact_evaluate would for an operation that does not wrap on purpose. `b` is `a`
// again if there is one source.
static ALWAYS_INLINE bool evaluate_ordinary(Operation operation, const Shadowed *a, const Shadowed *b, Shadowed *result)
{
    if (operation.from == TYPE_PRED) return evaluate_ordinary_logic(operation.op, a, b, result);
    uint32_t flags = a->flags | b->flags;
    int64_t x = (int64_t)a->exact, y = (int64_t)b->exact;
    if (a->cause | b->cause | (a->flags & SHADOW_RAW) |
            (flags & ~(uint32_t)(SHADOW_RAW | SHADOW_CONSTANT | SHADOW_BLOCK)) ||
        x != a->exact || y != b->exact || !type_is_integer(operation.from) || operation.flags ||
        (operation.mode && operation.op != OP_COMPARE) ||
        (operation.mark && operation.mark != CUT_MAY_NARROW && operation.mark != CUT_WRITTEN))
        return false;
    unsigned bits = type_bits(operation.from);
    bool both_fit = !((uint64_t)(x | y) >> (bits - 1)); // whichever way they are read
    Wide exact;
    if (operation.op == OP_ADD) {
        exact = (Wide)x + y;
    } else if ((operation.op == OP_WIDEN && both_fit) || operation.op == OP_NARROW) {
        exact = x;
    } else if (operation.op == OP_COMPARE && both_fit) {
        exact = integer_compare(operation.mode, (uint64_t)x, (uint64_t)y, 64, false);
    } else if (operation.op == OP_MUL && (uint32_t)y) {
        exact = (Wide)x * y;
    } else if (operation.op == OP_SHL && !(y >> 5)) {
        exact = (Wide)x * (INT64_C(1) << y);
    } else if (operation.op == OP_SUB) {
        exact = (Wide)x - y;
    } else if (operation.op == OP_AND && (bits < 64 || operation.mark)) {
        exact = x & y;
    } else if (operation.op == OP_OR) {
        exact = x | y;
    } else if (operation.op == OP_SHR && both_fit && y < 64) {
        exact = x >> y;
    } else if ((operation.op == OP_DIV || operation.op == OP_REM) && both_fit && y) {
        exact = operation.op == OP_DIV ? x / y : x % y;
    } else if (operation.op == OP_CONVERT && both_fit && type_is_integer(operation.type) &&
               type_bits(operation.type) == 64) {
        exact = x;
    } else {
        return false;
    }
    // Field by field: a struct that is first put together on the stack stalls the processor when it is copied.
    result->exact = exact;
    result->bits = (uint64_t)exact & low_mask(type_bits(operation.type));
    result->cause = 0;
    result->flags = flags & SHADOW_BLOCK;
    return true;
}

#endif
