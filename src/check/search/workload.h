// An ordinary workload is a launch as a host would make it. Its sizes are chosen, and the rest follows from them: the
// grid just covers them, and each stride is the extent of what lies inside it. docs/levels.md gives the rules.
#ifndef CUWIDTH_CHECK_SEARCH_WORKLOAD_H
#define CUWIDTH_CHECK_SEARCH_WORKLOAD_H

#include "check/search/search.h"

// Why no ordinary workload was found to fail.
typedef enum { ODD_SHAPE, ODD_SIZES_ALONE, ODD_ENTRY, ODD_MEMORY, ODD_TRIPS } Oddity;

// A number that a workload is free to choose: a size, a table's entries, or a side of the grid that nothing bounds.
typedef struct {
    uint32_t dial;
    Wide least, value;
} FreeSize;

typedef struct {
    FreeSize items[MAX_DIALS];
    uint32_t count;
} FreeSizes;

typedef struct {
    Wide reach;    // how far the value in question has gone towards wrapping
    Wide bytes;    // of all buffers, each up to the furthest byte that is touched
    uint32_t site; // at which it fails: the one in question, or another on its line
    bool fails;
    bool fails_clearly; // and not just at the edge of the type
} WorkloadOutcome;

// What stays the same while the workloads for one site are tried.
typedef struct {
    Search *search;
    const Obligation *obligation;
    uint32_t site;
    Choice smallest; // the workload that the others grow from
    Oddity obstacle; // what the latest one that could not be built ran into
    // The rest is private to the files that build one.
    Range *limits;
    uint8_t free_axes;
    Wide blocks_after[3];                  // how far from the grid's end the chosen block must stay
    Wide latest_grid[3];                   // a guess at the next
    BufferSet covered[3];                  // of which a block along each side must touch one, to have work
    InputSet grid_bounds[3];               // what keeps each side from being longer
    Wide *least_bounds, *furthest_indices; // for each of the roles' boundings
    uint32_t idle_shift;                   // how often the block is halved until its last thread has work, or NO_INDEX
    TouchedBytes *extents;
    uint32_t *strides; // innermost first
    uint32_t stride_count;
    double *slopes;
} Workloads;

// workload_start.c. Allocates what any site of the kernel needs.
Workloads workloads_create(Search *search);
// Finds the smallest ordinary workload that reaches the site, and lists the sizes that may move its value.
// It starts from the plainest launch, or from a witness if one is given; the search must then have that one's aims.
bool workloads_begin(Workloads *all, const Obligation *obligation, uint32_t site, const Choice *witness,
                     FreeSizes *sizes, WorkloadOutcome *outcome);

// workload.c. Leaves the workload in the search. Fails if these sizes make none that is ordinary, apart from its total
// memory.
bool workload_build(Workloads *all, const FreeSizes *sizes, WorkloadOutcome *outcome);

// workload_growth.c
typedef struct {
    Choice smallest;
    Choice overshooting; // clearly too large, which shows the operation that is to blame
    FreeSizes sizes;     // of the smallest that fails, the leading one first
    Wide bytes;
    uint32_t site;
    bool is_witness; // unless it is too long to replay, and another launch shows the fault
    bool has_grown;  // if none fails: the value got far and met a limit, so another start is of no use
} FailingWorkload;

// Leaves the smallest one that it finds in the search, or sets the obstacle.
bool workload_find_failing(Workloads *all, const Obligation *obligation, uint32_t site, const Choice *witness,
                           FailingWorkload *found);

#endif
