// Takes the search to a launch that was recorded, and to larger ones that the same host would make.
//
// A recording has only numbers, and does not say that `stride` is `rows * cols`. So the kernel is asked: a *direction*
// grows one size, and with it the sides of the grid that then have more work, and the strides whose rows would overlap.
#ifndef CUWIDTH_CHECK_SEARCH_RECORDED_H
#define CUWIDTH_CHECK_SEARCH_RECORDED_H

#include "check/result/host_launch.h"
#include "check/search/workload.h"

typedef struct {
    const HostLaunch *host;
    Choice choice;
    InputSet guessed; // the recording does not give these, or the search cannot hold their values
    Wide bytes;       // that it touches, as far as a sample of its threads shows
} RecordedLaunch;

// recorded.c
// Fails if the GPU would refuse the launch, or run no thread of it.
bool recorded_launch_read(Search *search, const HostLaunch *host, RecordedLaunch *recorded);
// What the recording says of a buffer, or NULL.
const HostBuffer *recorded_buffer(const Model *model, const HostLaunch *host, uint32_t region);

// A launch is judged by the threads at its corners, where indices are largest and smallest.
enum { QUICK_SAMPLES = 8, ALL_SAMPLES = 20 };

// Chooses that thread of the search's launch and runs it. Returns false if it repeats one with a lower number.
bool launch_run_sample(Search *search, unsigned number);

// directions.c
typedef struct {
    uint32_t variable;
    unsigned power; // it grows with the leading size, or with its square
    double rate;    // its value over that power of the leading size
} GrowingStride;

typedef struct {
    uint32_t lead;        // the variable that grows
    Wide longest;         // that it may become
    uint8_t scaled_axes;  // the sides of the grid that grow in proportion
    uint8_t covered_axes; // those that grow only as far as they have work
    LIST(GrowingStride) strides;
    bool is_inner; // something lies outside it, as a batch does outside a sequence
    bool is_width; // it is the length of rows or a number of heads, which the model fixes and not its input
} Direction;

typedef struct {
    Workloads *workloads;
    const RecordedLaunch *recorded;
    const Range *extents; // of each region, in that launch
    // For each side of the grid, the buffers that a block touches only if it has work. None if no guard bounds it.
    BufferSet working[3];
    uint8_t tight_axes; // those on which one more block would have no work
    uint32_t shares[3]; // where the host keeps a side as it is, the argument that grows in its place; else NO_INDEX
    LIST(Direction) directions; // the outermost first
} Directions;

Directions directions_find(Workloads *workloads, const RecordedLaunch *recorded);
// Leaves the search with the launch in which the leading size has about that value. Fails if there is no such launch,
// for the hardware's limits or a parameter's type.
bool direction_follow(const Directions *all, const Direction *direction, Wide size);
// The size from which a direction starts.
static inline Wide direction_start(const Directions *all, const Direction *direction)
{
    return wide_max(all->recorded->choice.values[direction->lead], 1);
}

// widths.c
// Says what kind of direction it is, and how far it goes. The latest measurement must be of a far larger launch in it.
void direction_classify(const Directions *all, Direction *direction);
// Once all are classified: limits the inner ones, provided that there is an outer one.
void directions_settle_lengths(Directions *all);
// From now on, ordinary workloads keep the recorded launch's widths, layout, settings and block.
void directions_restrict_workloads(const Directions *all);

#endif
