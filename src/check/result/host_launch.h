// A launch that a host made, whoever saw it: its call site, its shape, and what is known of its arguments.
// Unlike a witness, it says little about memory. docs/recordings.md describes the file that holds such launches.
#ifndef CUWIDTH_CHECK_RESULT_HOST_LAUNCH_H
#define CUWIDTH_CHECK_RESULT_HOST_LAUNCH_H

#include "base/strings.h"
#include "check/result/launch.h"

typedef struct {
    const char *file; // "" if it is not known
    uint32_t line;
    StringList entries; // the outermost functions that lead to it
} CallSite;

typedef struct {
    uint64_t offset; // of its pointer, within the argument
    uint64_t bytes;
    LIST(uint64_t) shape; // empty unless it is a tensor
    const char *dtype;
    const Wide *min, *max;    // of its entries, or NULL
    uint64_t companion_bytes; // of the largest tensor with as many rows that the same caller passes to any kernel
} HostBuffer;

enum { UNKNOWN_DIGIT = '?' };

typedef struct {
    const char *name;
    uint64_t bytes;
    const Wide *value; // of up to 8 bytes, or NULL
    const char *data;  // two hexadecimal digits for each byte, or two UNKNOWN_DIGITs; or ""
    LIST(HostBuffer) buffers;
} HostArgument;

typedef struct {
    const char *kernel;      // its symbol
    const char *ptx, *cubin; // what tells its build from others: a real path and a hash, each "" if not known
    CallSite site;
    uint32_t grid[3], block[3];
    LIST(HostArgument) arguments; // one for each parameter
    uint64_t count;               // of the launches that it stands for
    bool is_widened;              // it repeats a real one, for the build that Triton compiles at larger sizes
} HostLaunch;

typedef LIST(const HostLaunch *) HostLaunchRefs;

// Reads up to 8 bytes of an argument. Returns false if they are not known.
bool host_argument_bits(const HostArgument *argument, uint64_t offset, uint32_t bytes, uint64_t *bits);
// What the pointer at that offset points to, or NULL.
const HostBuffer *host_argument_buffer(const HostArgument *argument, uint64_t offset);

// The same for one of a witness's buffers, whose index may be NO_INDEX.
const HostBuffer *host_buffer_of(const HostLaunch *host, const Launch *witness, uint32_t buffer);

#endif
