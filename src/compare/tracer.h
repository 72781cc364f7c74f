// The half of compare that runs inside each build of the program: it records each launch, and runs trials of one.
// compare/trace.h describes what it reads and writes.
#ifndef CUWIDTH_COMPARE_TRACER_H
#define CUWIDTH_COMPARE_TRACER_H

#include "base/file.h"
#include "run/channel.h"
#include "run/session.h"

typedef struct {
    const RuntimeOptions *options;
    Session *session;
    KernelLaunch launch;
    const char *symbol;
    GridModule *module;
    uint32_t function;
    bool is_debug, never_fuses;
    Bytes fatbin;
    struct Mirror **mirror; // kept from launch to launch; NULL at first
    SourcePlace place;      // of the launch, in the host's code
} TracedLaunch;

// Runs the launch, unless there is a reason why it is refused.
FaultKind trace_launch(const TracedLaunch *traced, const char *refusal);
// Ends the trace with a line that has only `stopped`, the status with which the runtime ends the program.
void trace_stop(const RuntimeOptions *options, int status);

#endif
