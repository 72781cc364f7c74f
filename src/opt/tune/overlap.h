// Tests at the launch that two buffers do not overlap, as far as the kernel's own guards let it reach into them.
#ifndef CUWIDTH_OPT_TUNE_OVERLAP_H
#define CUWIDTH_OPT_TUNE_OVERLAP_H

#include "opt/tune/accesses.h"
#include "opt/tune/conditions.h"

// Appends conditions under which the two accesses never touch the same byte, or returns false.
bool overlap_exclude(const Ranges *ranges, const Access *first, const Access *second, Conditions *conditions);

#endif
