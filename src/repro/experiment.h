// Makes a witness into an experiment on the unchanged kernel: what to put in its buffers, and where to look afterwards.
// The witness's block runs on the emulator in exact arithmetic and as the machine does. The places that the two leave
// different are the ones to look at, and the exact run says what they should hold.
#ifndef CUWIDTH_REPRO_EXPERIMENT_H
#define CUWIDTH_REPRO_EXPERIMENT_H

#include "report/entry.h"

// Bytes from a buffer's pointer.
typedef struct {
    int64_t first, end;
} Stretch;

typedef struct {
    Stretch allocated; // the witness's size, or more if the block rightly reaches further
    Stretch used;      // by the block
    // Reading the wrong zero, or writing a zero to the wrong place, would not show. So these bytes are not zeros.
    Stretch marked;
    uint8_t mark;
} BufferPlan;

typedef struct {
    uint32_t buffer;
    int64_t offset;
    Type type;
    Wide right;       // a float's bits, or an integer, which may be too large for the place
    double tolerance; // of a float
    bool must_change; // all that is known is that it should not stay as it was, which `right` then holds
    uint32_t pointee; // the buffer that `right` is an address in, or NO_INDEX
} ExpectedValue;

typedef struct {
    BufferPlan *buffers;
    uint64_t dynamic_shared_bytes; // likewise the witness's, or more
    LIST(ExpectedValue) expectations;
    bool may_fault, may_hang;
    bool presets_counter; // to what the other blocks would add to it
    bool is_complete;     // the emulator ran every step of the block
} Experiment;

// `program` is the build that has the witness. Fails if the fault changes nothing that the host could see.
bool experiment_design(Arena *arena, const Program *program, const ReportedFinding *finding,
                       const ReportedKernel *kernel, Experiment *experiment, Error *error);
// Whether another build of the kernel is known to pass. Signed overflow is undefined, so an optimiser may hide it.
bool experiment_is_passed_by(Arena *arena, const Experiment *experiment, const Program *program, const Launch *launch);

#endif
