// Has the GPU confirm the witnesses that a report will show. It comes after the check and its cache, and opens again
// only the units that have such a witness.
#ifndef CUWIDTH_DRIVER_CONFIRM_H
#define CUWIDTH_DRIVER_CONFIRM_H

#include "driver/driver.h"
#include "report/report.h"

// Gives those findings of the entries their `confirmation` and `gpu`. Witnesses run one at a time, each for at most
// `seconds`; of the schedule, only the progress is used, and it counts them as kernels.
void confirm_entries(Arena *arena, UnitList units, EntryList entries, const Policy *policy, uint32_t seconds,
                     const Schedule *schedule);

#endif
