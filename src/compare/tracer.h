// The half of compare that runs inside each build of the program. It writes a line of JSON for each launch:
//
//     "launch", "kernel", "name", "file", "line"   which it is, and where the host makes it
//     "digest"                                     of all that it did: equal for launches that agree
//     "refusal"                                    why it never ran
//     "diagnostics"                                each with "kind", "message", "notes", "file", "line", "ptx_line"
//
// Before the launch RuntimeOptions.pause_at, the process stops and serves as a snapshot. For each request that it reads
// it forks, runs the launch in the child, and answers. Any of a request's fields may be left out:
//
//     "changes", "lines"   a set of Change, to make at these lines or else at all
//     "images", "adopt"    a file to write the pages to, and one to take the inputs from
//     "probe", "bytes"     a position, whose "value" and "writer" the answer then has
//     "watch"              with the "block" and "thread" to focus on, if there is one
//     "seconds"            a time limit
//
// The answer has "digest", "diagnostics", and the "lines" at which the changes change something; or only "failure".
// A line has the "count" of such instructions, and how many of them are "approximate".
#ifndef CUWIDTH_COMPARE_TRACER_H
#define CUWIDTH_COMPARE_TRACER_H

#include "base/file.h"
#include "run/channel.h"
#include "run/session.h"

typedef enum {
    CHANGE_UNFUSE = 1,
    CHANGE_KEEP_SUBNORMALS = 2,
    CHANGE_ROUND_CORRECTLY = 4,
    CHANGE_UNFUSE_LATE = 8, // only what the assembler fuses
    CHANGE_FUSE_LATE = 16,  // what it could have
    CHANGE_LIST_ALL = 32,   // changes nothing, but lists every line that computes with floats
} Change;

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
// Ends the trace with a line that has only "stopped", the status with which the runtime ends the program.
void trace_stop(const RuntimeOptions *options, int status);

#endif
