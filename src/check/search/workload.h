// An ordinary workload is a launch as a host would make it. Its sizes are chosen, and the rest follows from them: the
// grid just covers them, and each stride is the extent of what lies inside it. docs/levels.md gives the rules.
#ifndef CUWIDTH_CHECK_SEARCH_WORKLOAD_H
#define CUWIDTH_CHECK_SEARCH_WORKLOAD_H

#include "check/search/search.h"

// Why no ordinary workload was found to fail.
typedef enum {
    OBSTACLE_SHAPE,       // only an odd one fails, or nothing more is known
    OBSTACLE_SIZES_ALONE, // the value is made of sizes, and does not grow with the work
    OBSTACLE_ENTRY,       // a loaded index would pass ORDINARY_ENTRY
    OBSTACLE_MEMORY,      // a buffer would pass --max-buffer
    OBSTACLE_TRIPS,       // a loop would pass ORDINARY_TRIPS
} Obstacle;

// Of two that were met, the one to report.
static inline Obstacle obstacle_to_report(Obstacle a, Obstacle b)
{
    static const int PRIORITY[] = {[OBSTACLE_SHAPE] = 0,
                                   [OBSTACLE_SIZES_ALONE] = 1,
                                   [OBSTACLE_ENTRY] = 2,
                                   [OBSTACLE_MEMORY] = 3,
                                   [OBSTACLE_TRIPS] = 4};
    return PRIORITY[b] > PRIORITY[a] ? b : a;
}

// A number that a workload is free to choose: a size, a table's entries, or a side of the grid that nothing bounds.
typedef struct {
    uint32_t variable;
    Wide least, value;
} FreeSize;

typedef struct {
    FreeSize items[MAX_VARIABLES];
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
    Choice smallest;   // the workload that the others grow from
    Obstacle obstacle; // what the latest one that could not be built ran into
    // The rest is private to the files that build one.
    Range *limits;
    uint8_t free_axes;                     // a bit for each side of the grid that no guard bounds
    Wide blocks_after[3];                  // how far from the grid's end the chosen block must stay
    Wide latest_grid[3];                   // a guess at the next
    BufferSet covered[3];                  // a block has work if its index along that side leads into one of these
    InputSet grid_bounds[3];               // what keeps each side from being longer
    Wide *least_bounds, *furthest_indices; // for each of the roles' boundings
    uint32_t idle_shift;                   // how often the block is halved until its last thread has work, or NO_INDEX
    TouchedBytes *extents;
    uint32_t *strides; // innermost first
    uint32_t stride_count;
    double *slopes; // by value; see find_slopes
} Workloads;

// workload_start.c. Allocates what any site of the kernel needs.
Workloads workloads_create(Search *search);
// Finds the smallest ordinary workload that reaches the site, and lists the sizes that may move its value.
// It starts from the plainest launch, or from a witness if one is given; the search must then have that one's targets.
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
    bool is_witness; // false if it is too long to replay, so that another launch shows the fault
    bool has_grown;  // none fails, but the value got far and met a limit: another start is of no use
} FailingWorkload;

// Leaves the smallest one that it finds in the search, or sets the obstacle.
bool workload_find_failing(Workloads *all, const Obligation *obligation, uint32_t site, const Choice *witness,
                           FailingWorkload *found);

#endif
