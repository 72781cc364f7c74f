// Turns a workload of host code into the launch that it makes, in the form that a recording has.
#ifndef CUWIDTH_CHECK_JOIN_CONCRETE_H
#define CUWIDTH_CHECK_JOIN_CONCRETE_H

#include "check/model/model.h"
#include "check/result/host_launch.h"
#include "host/search/search.h"

// What the host's code does not tell is unknown there. A pointer is null or aligned, and has no buffer.
HostLaunch concrete_launch(Arena *arena, const Model *model, const HostWorkload *workload);

#endif
