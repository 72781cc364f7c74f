// Which way a Comparison orders its two sides, for code that treats `a < b` and `b > a` alike. Those that end in U
// compare floats, and also hold if a side is NaN.
#ifndef CUWIDTH_CHECK_MODEL_COMPARISONS_H
#define CUWIDTH_CHECK_MODEL_COMPARISONS_H

#include "ir/code/operation.h"

static inline bool comparison_is_less(Comparison comparison)
{
    return comparison == COMPARE_LT || comparison == COMPARE_LE || comparison == COMPARE_LTU ||
           comparison == COMPARE_LEU;
}

static inline bool comparison_is_greater(Comparison comparison)
{
    return comparison == COMPARE_GT || comparison == COMPARE_GE || comparison == COMPARE_GTU ||
           comparison == COMPARE_GEU;
}

// Of integers: `a < b` is `b > a`.
static inline Comparison comparison_swapped(Comparison comparison)
{
    static const Comparison SWAPPED[] = {
        [COMPARE_EQ] = COMPARE_EQ, [COMPARE_NE] = COMPARE_NE, [COMPARE_LT] = COMPARE_GT,
        [COMPARE_LE] = COMPARE_GE, [COMPARE_GT] = COMPARE_LT, [COMPARE_GE] = COMPARE_LE};
    return SWAPPED[comparison];
}

#endif
