// The search makes a fixed list of attempts on an obligation, each from another small launch. A strategy says what
// kind of launch that is, and so which faults the attempt is good at finding.
#ifndef CUWIDTH_CHECK_SEARCH_STRATEGY_H
#define CUWIDTH_CHECK_SEARCH_STRATEGY_H

#include "check/search/choice.h"

typedef enum {
    INTEGERS_PLAIN,  // 2 for a parameter, 1 for a loaded value
    INTEGERS_POWERS, // powers of two up to 32, which pass guards such as `n % 4 == 0`
    INTEGERS_ANY,    // 0 to 12, which leave remainders
    INTEGERS_LONG,   // LONG_PARAMETER for a parameter, 1 for a loaded value
} StartIntegers;

typedef enum { THREAD_FIRST, THREAD_LAST, THREAD_EARLY /* one of the first four */ } StartThread;

typedef struct {
    StartIntegers integers;
    StartThread thread;
    LateData late_data;        // used only if a loop tests what it loads
    bool is_random;            // otherwise every choice is the plainest, and the block keeps its usual size
    bool tries_negatives;      // against an obligation that a value is not too small
    bool loads_sought_value;   // data is the constant that the kernel compares it with
    bool reverses_blocks;      // starts in the first block where the kernel has `gridDim.x - 1 - blockIdx.x`
    bool has_uneven_block;     // of 192 threads, say, if edges are looked for: a power of two divides 2^31
    bool targets_inner_access; // the access that the thread must make lies under the guard of the value's use
} Strategy;

typedef struct {
    const Strategy *strategy;
    bool sets_all_pointers; // and makes all rows wide, if the kernel needs any; otherwise some at random
    bool negates_all;       // the arguments, if it tries negatives; otherwise half of them at random
    bool starts_large;      // beyond a plateau, such as `min(n, 4096)` makes, which growing cannot cross
    bool targets_no_access; // the thread need only compute the value
} Attempt;

enum { SEARCH_ATTEMPTS = 24 };

// In the order in which they are made. An attempt's number also seeds its random choices.
extern const Attempt ATTEMPTS[SEARCH_ATTEMPTS];

#endif
