// The entry for a unit's host code: the findings of the launch rules, and the launches that could not be followed.
#ifndef CUWIDTH_DRIVER_HOST_FINDINGS_H
#define CUWIDTH_DRIVER_HOST_FINDINGS_H

#include "driver/subject.h"
#include "host/read/read.h"

// `subject` is any module of the unit, and `kernels` are those of the request that `code` was read for. The entry is an
// entry_copy with no kernel and no position. It lists the `ignore` comments that applied as `used`.
Entry *host_findings_entry(Arena *arena, const Subject *subject, const HostCode *code, const HostKernel *kernels);

#endif
