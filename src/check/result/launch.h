// A launch, described in full: its shape, every argument, and every byte of every buffer.
// The search proposes one, replay runs it, and a report shows it.
#ifndef CUWIDTH_CHECK_RESULT_LAUNCH_H
#define CUWIDTH_CHECK_RESULT_LAUNCH_H

#include "base/arena.h"
#include "base/wide.h"
#include "front/ptx/signature.h"

// A scalar inside a parameter, or inside each record of a buffer. Bytes that no field covers are zero.
typedef struct {
    const char *name;   // "n" or "view.stride[2]"; in a buffer, the member's path or ""
    uint32_t parameter; // unused in a buffer
    uint64_t offset;    // within the parameter or the record
    uint32_t bytes;
    SourceKind kind; // SIGNED, UNSIGNED, FLOAT or POINTER
    // Record k holds min(value + k * step, limit), where k counts from the pointer and is 0 before it.
    // A float's value is its bits; a pointer's is its buffer's address.
    Wide value, step, limit;
    Wide late_from, late_value; // if `late_from` is not 0, the records from that one on hold `late_value` instead
    uint32_t buffer;            // that a pointer points to
    uint32_t input;             // the model's number for it, while the kernel is checked
    bool matters;               // it has a part in the fault
    bool is_filler;             // but any small value would do
} LaunchField;

typedef struct {
    const char *name;       // "x", "list.data[0]", or "*table" for one that a loaded pointer reaches
    uint64_t address;       // the pointer's value
    uint64_t bytes;         // of the allocation, `bytes_before` included
    uint64_t bytes_before;  // the pointer is this far into the allocation
    uint64_t element_bytes; // what an index counts in reports
    uint64_t record_bytes;  // the fields repeat with this period; 0 if they do not repeat
    LaunchField *fields;
    uint32_t field_count;
    bool is_variable; // a __device__ or __constant__ variable; one with an initializer has no fields
} LaunchBuffer;

typedef struct {
    uint32_t ptx_line;
    uint32_t earlier_statements; // on that line: inline assembly may put a whole loop on one
} StatementPlace;

// A loop that is too long to run on the CPU, and that a thread there enters late; see LoopSkip.
typedef struct {
    StatementPlace header, *latches;
    uint32_t latch_count;
    uint64_t trip;
} LongLoop;

typedef struct {
    uint32_t grid[3], block[3];
    uint32_t block_index[3], thread_index[3]; // of the thread that goes wrong
    uint64_t dynamic_shared_bytes;
    LaunchField *arguments; // in order of parameter and offset
    uint32_t argument_count;
    LaunchBuffer *buffers;
    uint32_t buffer_count;
    LongLoop *long_loops;
    uint32_t long_loop_count;
} Launch;

static inline Wide launch_field_value(const LaunchField *field, Wide record)
{
    if (field->late_from && record >= field->late_from) return field->late_value;
    return field->step ? wide_min(field->value + wide_max(record, 0) * field->step, field->limit) : field->value;
}

#endif
