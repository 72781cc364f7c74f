// A launch as a running program makes it: sizes, and the bytes of its parameters. Both `cuwidth watch` and
// `cuwidth run --record` describe launches in these terms.
#ifndef CUWIDTH_RECORD_SEEN_H
#define CUWIDTH_RECORD_SEEN_H

#include <stdint.h>

enum { ADDRESS_BYTES = 8 };

typedef struct {
    uint32_t offset, bytes;
} ParameterSpan;

typedef struct {
    const char *symbol;
    uint64_t cubin;                  // the hash of its machine code, or 0 if that is not known
    const ParameterSpan *parameters; // by rising offset
    uint32_t parameter_count;
} SeenKernel;

static inline uint32_t seen_parameter_bytes(const SeenKernel *build)
{
    if (!build->parameter_count) return 0;
    ParameterSpan last = build->parameters[build->parameter_count - 1];
    return last.offset + last.bytes;
}

typedef struct {
    uint32_t grid[3], block[3], shared_bytes;
    const uint8_t *parameters;
    // For each ADDRESS_BYTES of the parameters, the bytes from there to the end of an allocation, or 0 if they are no
    // pointer. The journal fills this in, in the launches that it keeps.
    const uint64_t *extents;
} SeenLaunch;

#endif
