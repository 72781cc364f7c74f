// The compiler wraps a 64-bit division in a short cut for small operands, and loses its line in doing so.
// This finds it again, from where the result is first used and from the source's text.
#ifndef CUWIDTH_CHECK_ADVICE_DIVISIONS_H
#define CUWIDTH_CHECK_ADVICE_DIVISIONS_H

#include "check/advice/view.h"

typedef struct {
    // The line, at or above `use`, that divides by a variable; or 0. `divisor` is that variable's name, or NULL.
    uint32_t (*find_line)(const void *context, SourcePlace use, const char *divisor);
    const void *context;
} DivisionFinder;

typedef struct {
    uint32_t value;
    SourcePlace place;
    bool is_at_use; // the source does not tell, so the place is where the result is first used
} Division;

typedef LIST(Division) DivisionList;

// Every 64-bit division or remainder by a variable.
DivisionList divisions_find(Arena *arena, const KernelView *view, DivisionFinder finder);

#endif
