// The steps that turn chosen sizes into a whole workload: its grid, its strides and a measurement of its buffers.
// Only the workload*.c files use them.
#ifndef CUWIDTH_CHECK_SEARCH_WORKLOAD_PARTS_H
#define CUWIDTH_CHECK_SEARCH_WORKLOAD_PARTS_H

#include "check/model/plausible.h"
#include "check/search/workload.h"

// workload_grid.c
// Finds the sides of the grid that no guard bounds, and how close to their ends the chosen block can be.
void workload_study_grid(Workloads *all);
// Fails if the hardware allows too few blocks for the work.
bool workload_cover_with_grid(Workloads *all, uint32_t axis);

// workload_strides.c
void workload_order_strides(Workloads *all);
// Runs the threads that are likely to reach furthest, and last the chosen one.
void workload_measure(Workloads *all);
// Fails if one is too large for its type.
bool workload_compute_strides(Workloads *all);

// workload.c
// Gives the chosen sizes their grid and strides. The guards that these break, such as `stride % 4 == 0`, are then met.
bool workload_complete(Workloads *all);
// These two are of the latest measurement.
Wide workload_bytes_touched(const Workloads *all);
Wide workload_bound(const Workloads *all, IndexBound bounding);

static inline bool has_role(const Workloads *all, uint32_t variable, InputRole role)
{
    return !variable_is_builtin(variable) &&
           all->search->roles->of_input[choice_input_of(&all->search->choice, variable)].role == role;
}

static inline bool is_among(const Workloads *all, uint32_t input, InputSet inputs)
{
    return (all->search->influences->of_input[input] & inputs) != 0;
}

static inline const Influence *influence_of(const Workloads *all, uint32_t value)
{
    return &all->search->influences->of_value[value];
}

// The size in a table of offsets is the distance between its entries.
static inline uint32_t size_variable(const Choice *choice, uint32_t input)
{
    return model_input(choice->model, input)->entries_may_differ ? choice_step_variable(choice, input) : input;
}

#endif
