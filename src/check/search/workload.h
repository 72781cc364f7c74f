// An ordinary workload is a launch as a host would make it. Its sizes are chosen, and the rest follows from them: the
// grid just covers them, and each stride is the extent of what lies inside it. docs/levels.md gives the rules.
#ifndef CUWIDTH_CHECK_SEARCH_WORKLOAD_H
#define CUWIDTH_CHECK_SEARCH_WORKLOAD_H

#include "check/model/plausible.h"
#include "check/search/search.h"

// Why no ordinary workload was found to fail.
typedef enum {
    OBSTACLE_SHAPE,       // only an odd one fails, or nothing more is known
    OBSTACLE_SIZES_ALONE, // the value is made of sizes, and does not grow with the work
    OBSTACLE_ENTRY,       // a loaded index would pass ORDINARY_ENTRY
    OBSTACLE_MEMORY,      // a buffer would pass --max-buffer
    OBSTACLE_TRIPS,       // a loop would pass ORDINARY_TRIPS
} Obstacle;

// Which of two obstacles explains a failure better.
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
    // Both NULL, or by variable: a recorded launch, whose strides keep their order and gaps, and limits that keep its
    // widths.
    const Wide *recorded;
    const Range *kept;
    // The other members are private.
    Range *limits;
    uint8_t free_axes;                     // a bit for each side of the grid that no guard bounds
    Wide blocks_after[3];                  // how far from the grid's end the chosen block must stay
    Wide latest_grid[3];                   // a guess at the next
    BufferSet covered[3];                  // a block has work if its index along that side leads into one of these
    InputSet grid_bounds[3];               // what keeps each side from being longer
    Wide *least_bounds, *furthest_indices; // for each of the roles' boundings
    uint32_t idle_shift;                   // how often the block is halved until its last thread has work, or NO_INDEX
    Range *extents;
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
    bool has_grown; // none fails, but the value passed 2^24 and met a limit, so no other start is tried
} FailingWorkload;

// Leaves the smallest one that it finds in the search, or sets the obstacle.
bool workload_find_failing(Workloads *all, const Obligation *obligation, uint32_t site, const Choice *witness,
                           FailingWorkload *found);

// The rest is for the files that build a workload, or grow a recorded launch.

// workload_grid.c
// Finds the sides of the grid that no guard bounds, and how close to their ends the chosen block can be.
void workload_study_grid(Workloads *all);
// Fails if the hardware allows too few blocks for the work.
bool workload_cover_with_grid(Workloads *all, uint32_t axis);

// workload_strides.c
void workload_order_strides(Workloads *all);
// Runs the threads that are likely to reach furthest, and last the chosen one.
void workload_measure(Workloads *all);
// The same for a launch whose last threads may be idle where those of the one before were not.
void workload_measure_anew(Workloads *all);
// These two read the latest measurement. The first gives the least stride that clears its buffers, or 0 if it moves
// nothing yet. The second gives the bytes by which each unit of an input moves an address in a region, or 0.
Wide workload_dense_stride(Workloads *all, uint32_t stride);
double workload_slope(Workloads *all, uint32_t variable, uint32_t region);
// Fails if one is too large for its type.
bool workload_compute_strides(Workloads *all);

// workload.c
// Gives the chosen sizes their grid and strides. The guards that these break, such as `stride % 4 == 0`, are then met.
bool workload_complete(Workloads *all);
// These two read the latest measurement.
Wide workload_bytes_touched(const Workloads *all);
Wide workload_bound(const Workloads *all, IndexBound bounding);

static inline bool has_role(const Workloads *all, uint32_t variable, InputRole role)
{
    return !variable_is_builtin(variable) &&
           all->search->roles->of_input[choice_input_of(&all->search->choice, variable)].role == role;
}

// The size in a table of offsets is the distance between its entries.
static inline uint32_t size_variable(const Choice *choice, uint32_t input)
{
    return model_input(choice->model, input)->entries_may_differ ? choice_step_variable(choice, input) : input;
}

#endif
