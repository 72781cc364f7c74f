// What follows from the premise that a grid just covers its work: the block at hand and the last block each access one
// of the given buffers. So `if (i < n) p[i] = 0` bounds `i` by `n + blockDim.x` even where the test fails.
#ifndef CUWIDTH_CHECK_PROVE_COVER_H
#define CUWIDTH_CHECK_PROVE_COVER_H

#include "check/model/influence.h"
#include "check/prove/symbolic.h"

// At least one of these lists of facts holds. With none listed, nothing is known.
typedef LIST(Facts) Alternatives;

typedef enum { COVER_OWN_BLOCK, COVER_LAST_BLOCK, COVER_KINDS } CoverKind;

typedef struct {
    BufferSet buffers;
    Alternatives of_kind[COVER_KINDS];
} Cover;

Cover cover_find(Symbolic *symbolic, const Influences *influences, BufferSet buffers);

#endif
