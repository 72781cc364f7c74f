#include "check/search/strategy.h"

// Thread 0 of block 1, with no factor that is zero. Most faults need no more.
static const Strategy PLAIN = {
    .integers = INTEGERS_PLAIN,
    .thread = THREAD_FIRST,
    .has_uneven_block = true,
    .targets_inner_access = true,
};

// For vectorised paths, and for kernels that walk the grid backwards.
static const Strategy ROUND_SIZES = {
    .integers = INTEGERS_POWERS,
    .thread = THREAD_FIRST,
    .is_random = true,
    .reverses_blocks = true,
};

// For ragged ends, and for code that runs only when the data matches a constant.
static const Strategy LAST_THREAD = {
    .integers = INTEGERS_ANY,
    .thread = THREAD_LAST,
    .is_random = true,
    .tries_negatives = true,
    .loads_sought_value = true,
    .has_uneven_block = true,
    .targets_inner_access = true,
};

// For an argmax, whose index is large only if the maximum comes late.
static const Strategy LATE_MAXIMUM = {
    .integers = INTEGERS_POWERS,
    .thread = THREAD_EARLY,
    .late_data = LATE_HIGHER,
    .is_random = true,
    .tries_negatives = true,
};

// For an argmin, or a scan for the first zero.
static const Strategy LATE_MINIMUM = {
    .integers = INTEGERS_ANY,
    .thread = THREAD_FIRST,
    .late_data = LATE_LOWER,
    .is_random = true,
    .has_uneven_block = true,
    .targets_inner_access = true,
};

// For a loop over tiles, whose step reaches no access before its second trip.
static const Strategy SEVERAL_TILES = {.integers = INTEGERS_LONG, .thread = THREAD_FIRST};

const Attempt ATTEMPTS[SEARCH_ATTEMPTS] = {
    {.strategy = &PLAIN, .sets_all_pointers = true, .negates_all = true},
    {.strategy = &ROUND_SIZES, .sets_all_pointers = true, .negates_all = true},
    {.strategy = &LAST_THREAD, .negates_all = true},
    {.strategy = &LATE_MAXIMUM, .negates_all = true},
    {.strategy = &LATE_MINIMUM, .starts_large = true},
    {.strategy = &ROUND_SIZES, .targets_no_access = true},
    {.strategy = &LAST_THREAD},
    {.strategy = &LATE_MAXIMUM, .starts_large = true},
    {.strategy = &LATE_MINIMUM},
    {.strategy = &SEVERAL_TILES, .sets_all_pointers = true},
    {.strategy = &LAST_THREAD, .starts_large = true},
    {.strategy = &LATE_MAXIMUM},
    {.strategy = &LATE_MINIMUM},
    {.strategy = &ROUND_SIZES, .starts_large = true, .targets_no_access = true},
    {.strategy = &LAST_THREAD},
    {.strategy = &LATE_MAXIMUM},
    {.strategy = &LATE_MINIMUM, .starts_large = true},
    {.strategy = &ROUND_SIZES},
    {.strategy = &LAST_THREAD},
    {.strategy = &LATE_MAXIMUM, .starts_large = true},
    {.strategy = &LATE_MINIMUM},
    {.strategy = &ROUND_SIZES, .targets_no_access = true},
    {.strategy = &LAST_THREAD, .starts_large = true},
    {.strategy = &LATE_MAXIMUM},
};
