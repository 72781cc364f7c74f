// Works out the cost of every kernel of some units, several units at a time.
#ifndef CUWIDTH_DRIVER_COST_H
#define CUWIDTH_DRIVER_COST_H

#include "driver/options.h"
#include "report/cost.h"

// Of the options it takes the target and the kernels' patterns. Returns the report, which holds any errors.
CostReport cost_units(Arena *arena, UnitList units, const CheckOptions *options, uint32_t block_threads, uint32_t jobs);

#endif
