// Bounds a float that becomes an index, by interval arithmetic: through its operations, its clamps and the tests before
// its use. So `(int)fminf(x, 255.0f)` is at most 255.
#ifndef CUWIDTH_CHECK_PROVE_FLOATS_H
#define CUWIDTH_CHECK_PROVE_FLOATS_H

#include "check/prove/symbolic.h"

// The integer that the conversion gives.
Polynomial symbolic_convert_float(Symbolic *symbolic, const Value *conversion);

#endif
