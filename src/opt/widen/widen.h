// Computes faulty values in 64 bits, with the arithmetic around them, as a repair in the source would. It changes
// results. Parameters, calls and all memory but a function's own shared arrays keep their widths.
#ifndef CUWIDTH_OPT_WIDEN_WIDEN_H
#define CUWIDTH_OPT_WIDEN_WIDEN_H

#include "base/strings.h"
#include "front/ptx/body.h"

// What PTX does not say about a statement, and the checker knows.
typedef struct {
    bool is_faulty;    // a value first leaves its range here
    bool is_signed;    // how that value is read, and so how one of unknown type is extended
    bool is_negative;  // that value is a small negative, which gets zero-extended
    bool matters;      // to an address or a guard
    bool wraps;        // on purpose, or to no effect
    bool keeps_top;    // a mask that leaves out only upper bits that nothing reads
    bool loads_half;   // of a 64-bit integer
    bool is_in_bypass; // of a division, which narrows its operands only if they fit
    // Of the shift that ends a division by a multiplier from the host, `(high(x * m) + x) >> s` or `high(x * m) >> s`:
    // the statement of the product, or else 0, and whether x is added.
    uint32_t divider_product;
    bool divider_adds;
    uint8_t signed_lanes, unsigned_lanes; // a bit for each result of a load whose type is known
    const char *array;                    // the shared array that it accesses, if all that do are known
} StatementFacts;

typedef struct {
    PtxBody body;
    uint32_t statements; // that are now computed in 64 bits; if 0, there is no body
    StringList arrays;   // that now have twice their size
} Widened;

// `facts` has an entry for each statement. A faulty one stands for its copies from the same place in the source too.
Widened widen_faults(Arena *arena, PtxBody body, const StatementFacts *facts);

#endif
