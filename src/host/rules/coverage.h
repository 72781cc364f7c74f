// Names the lines whose calls the launch rules could not judge, so that their silence is not read as safety.
#ifndef CUWIDTH_HOST_RULES_COVERAGE_H
#define CUWIDTH_HOST_RULES_COVERAGE_H

#include "host/terms/calls.h"

// In rising order. A line has the highest of its calls, since an entry further in often sees what an outer one lost.
typedef enum { COVERAGE_UNWANTED, COVERAGE_UNREACHED, COVERAGE_UNKNOWN_SHAPE, COVERAGE_JUDGED } Coverage;

// `coverage` has an item for each call.
HostGapList coverage_gaps(Arena *arena, const HostCode *code, const Coverage *coverage);

#endif
