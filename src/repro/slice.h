// Cuts one kernel out of its project: its definition, and those of the names that it uses, and so on.
#ifndef CUWIDTH_REPRO_SLICE_H
#define CUWIDTH_REPRO_SLICE_H

#include "repro/own_text.h"

typedef struct {
    const char *code;    // in the order of the source; NULL if the kernel's definition was not found
    StringList includes; // that it seems to need
    bool is_overloaded;  // it has several kernels of that name
} SourceSlice;

// `kernel` is how host code names it: "ns::scale<float, Relu>".
SourceSlice slice_kernel(Arena *arena, const OwnText *text, const char *kernel);

#endif
