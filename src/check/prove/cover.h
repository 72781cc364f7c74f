// What follows from a grid that just covers its work: the block in question and the last block each access the
// buffer in question. So `i < n` bounds even the threads for which it is false, to within a block of `n`.
#ifndef CUWIDTH_CHECK_PROVE_COVER_H
#define CUWIDTH_CHECK_PROVE_COVER_H

#include "check/model/influence.h"
#include "check/prove/prover.h"

// At least one of these lists of facts holds. With none listed, nothing is known.
typedef LIST(Facts) Alternatives;

enum { COVER_OWN_BLOCK, COVER_LAST_BLOCK, COVER_KINDS };

typedef struct {
    BufferSet buffers;
    Alternatives of_kind[COVER_KINDS];
} Cover;

Cover cover_find(Symbolic *symbolic, const Influences *influences, BufferSet buffers);

#endif
