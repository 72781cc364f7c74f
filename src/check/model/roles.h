// What each input is to the kernel: in `if (row < rows) p[row * pitch + first]`, `rows` is a size, `pitch` a stride and
// `first` a setting. Grading builds an ordinary workload from these roles.
#ifndef CUWIDTH_CHECK_MODEL_ROLES_H
#define CUWIDTH_CHECK_MODEL_ROLES_H

#include "check/model/induction.h"
#include "check/model/influence.h"

typedef enum {
    INPUT_SETTING,  // a flag, a padding, a first index: small in any workload
    INPUT_SIZE,     // bounds or divides an index
    INPUT_STRIDE,   // only scales indices on their way to an address
    INPUT_FACTOR,   // scales an index on its way to something else, as in `i * k % n`
    INPUT_EXPONENT, // the count of a shift
    INPUT_ENTRY,    // loaded, and none of the above
} InputRole;

// What a value varies with. One that has none of these is uniform: the same throughout the launch.
enum { WITH_THREAD = 1, WITH_BLOCK = 2, WITH_TRIP = 4, WITH_DATA = 8 };

// An index, and the uniform value that it is compared with or divided by.
typedef struct {
    uint32_t index;
    uint32_t bound;     // NO_INDEX where a multiplication stands for the division
    uint32_t divisor;   // the input that such a multiplication divides by
    bool divides_whole; // the bound divides an index that is no quotient or remainder itself
} IndexBound;

typedef struct {
    InputRole role;
    // If loaded, it bounds a loop or is compared with a 64-bit input. Otherwise it bounds an index that grows with the
    // grid, a loop or loaded data, unlike the `n` of `threadIdx.x < n`.
    bool may_be_large;
    bool is_divided;      // of a stride: its product with an index is divided, as in `i * bits / 8`
    uint8_t index_varies; // of a stride: what the indices that it scales vary with
    uint8_t index_axes;   // and the axes of blockIdx in them
    BufferSet buffers;    // that a stride leads into
} InputUse;

typedef struct {
    InputUse *of_input;
    uint8_t *varies; // for each value
    // For each value: it depends on the grid, a loop or a load, or is compared with or multiplied by a value that does.
    bool *scales_with_work;
    LIST(IndexBound) index_bounds;
    uint8_t strided_axes; // those of the grid that a loop strides by
} Roles;

Roles roles_find(const Model *model, const Loops *loops, const Influences *influences);
// Whether it grows in proportion to each of its arguments, so that a stride in one of them is still a stride.
bool roles_value_is_linear(const Ssa *ssa, const Value *value);

#endif
