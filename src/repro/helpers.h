// The few C++ functions that a reproducer's `main` calls. A file gets only those that it uses.
#ifndef CUWIDTH_REPRO_HELPERS_H
#define CUWIDTH_REPRO_HELPERS_H

#include "repro/listing.h"

enum {
    HELPER_MUST = 1 << 0,
    HELPER_ZEROS = 1 << 1,
    HELPER_FILL = 1 << 2,
    HELPER_PUT = 1 << 3,
    HELPER_DEADLINE = 1 << 4,
    HELPER_FINISH = 1 << 5,
    HELPER_EXPECT = 1 << 6,
    HELPER_EXPECT_NEAR = 1 << 7,
    HELPER_EXPECT_CHANGE = 1 << 8,
    HELPER_COMPARE = 1 << 9,
    HELPER_ACCEPTED = 1 << 10,
    HELPER_EMPTY_KERNEL = 1 << 11,
    HELPER_RECEIVED = 1 << 12,
    HELPER_MATHS = 1 << 13, // only a header
};

typedef unsigned HelperSet;

// Adds their headers, the helpers, and a `main` that has that body and then gives the verdict.
void helpers_write_program(Listing *listing, HelperSet helpers, const Listing *body);

#endif
