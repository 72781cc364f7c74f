// The numbers that say which launches are plausible and how grave a fault is.
// docs/launches.md and docs/levels.md state them for users.
#ifndef CUWIDTH_CHECK_MODEL_PLAUSIBLE_H
#define CUWIDTH_CHECK_MODEL_PLAUSIBLE_H

#include "base/wide.h"
#include "target/limits.h"

// A fault is only a note if it needs a 32-bit input this close to its maximum...
#define EDGE_MARGIN ((Wide)1 << 27)
// ...or if no value passes its type's range by this much.
#define EDGE_OVERSHOOT ((Wide)1 << 20)
// In an ordinary workload each size is at least this...
#define ORDINARY_SIZE 32
// ...unless the smallest such workload would take more memory than this, as with six dimensions.
#define LARGEST_FIRST_WORKLOAD ((Wide)1 << 30)
// Its loaded indices are below this, its factors that are no strides at most this, and so are the trips of its loops.
#define ORDINARY_ENTRY ((Wide)1 << 24)
#define ORDINARY_FACTOR ((Wide)1 << 20)
#define ORDINARY_TRIPS ((Wide)1 << 18)
// A recorded size that has another outside it, as a sequence has its batch, grows no further than this.
#define LONGEST_SEQUENCE ((Wide)1 << 23)
// One of at most this many, each of which has its own blocks, is taken as a number of heads, and does not grow at all.
#define MOST_HEADS 256
// A row that is longer than any block, for kernels that do part of their work only on such rows.
#define WIDE_ROW 8192
// Misalignment is an error if it happens though every input is a multiple of this. Sizes of packed 4-bit and 1-bit data
// are divided before they become offsets, so 16 would be too little.
#define ROUND_INPUT 128
// A witness reads no further than this before a pointer, as into a halo.
#define MAX_BYTES_BEFORE ((Wide)1 << 24)
// A table of sizes or strides that all threads walk alike is no larger than this.
#define MAX_SHAPE_TABLE_BYTES ((Wide)1 << 24)
// An offset further below zero than this is taken as an overflow, not as a negative offset.
#define SMALL_NEGATIVE ((Wide)1 << 30)

#endif
