// The order in which matrix products walk their tiles, as in Triton's tutorial: GROUP rows at a time, column by column.
//     first = block / (GROUP * columns) * GROUP;  height = min(rows - first, GROUP);  place = block % (GROUP * columns)
//     row = first + place % height;  column = place / height
// With tensor copies, no mask tests the row or the column, and `rows - first` is all that declares the grid's limit.
#ifndef CUWIDTH_CHECK_PROVE_GROUPED_TILES_H
#define CUWIDTH_CHECK_PROVE_GROUPED_TILES_H

#include "check/prove/symbolic.h"

// Whether the divisor is such a height, which is at least 1 in a plausible launch. If so, also bounds the column.
bool symbolic_bound_grouped_tiles(Symbolic *symbolic, Polynomial divisor);

#endif
