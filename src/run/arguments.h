// A kernel's arguments, as they are written on the command line: 5, f32:1.5, f32[8]=1,2 and {s32:1 f32[4]}.
// Buffers are allocated on the emulated device, and printed after the launch.
#ifndef CUWIDTH_RUN_ARGUMENTS_H
#define CUWIDTH_RUN_ARGUMENTS_H

#include "run/single_launch.h"

typedef struct {
    const Allocation *allocation;
    Type type;
} Buffer;

typedef LIST(Buffer) BufferList;

// Fills in the parameters, and allocates the buffers.
bool arguments_read(SingleLaunch *single, StringList arguments, BufferList *buffers, Error *error);
// A line for each: its first and last elements.
void buffers_write(FILE *stream, BufferList buffers);

#endif
