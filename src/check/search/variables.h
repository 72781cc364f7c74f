// The variables of the search, by number. Variable i is the model's input i, so CUDA's built-in variables come first.
// After the last input come the steps of sorted tables; see choice.h.
#ifndef CUWIDTH_CHECK_SEARCH_VARIABLES_H
#define CUWIDTH_CHECK_SEARCH_VARIABLES_H

#include "check/model/model.h"

typedef enum {
    VARIABLE_THREAD_INDEX, // threadIdx
    VARIABLE_BLOCK_SIZE,   // blockDim
    VARIABLE_BLOCK_INDEX,  // blockIdx
    VARIABLE_GRID_SIZE,    // gridDim
    VARIABLE_LANE,         // follows from the thread's index, so the search never sets it
    VARIABLE_ARGUMENT,     // a parameter, a loaded value or a table's step
} VariableKind;

static const struct {
    uint8_t kind, axis;
} BUILTIN_VARIABLES[SPECIAL_INPUTS] = {
    [SPECIAL_TID_X] = {VARIABLE_THREAD_INDEX, 0},  [SPECIAL_NTID_X] = {VARIABLE_BLOCK_SIZE, 0},
    [SPECIAL_TID_Y] = {VARIABLE_THREAD_INDEX, 1},  [SPECIAL_NTID_Y] = {VARIABLE_BLOCK_SIZE, 1},
    [SPECIAL_TID_Z] = {VARIABLE_THREAD_INDEX, 2},  [SPECIAL_NTID_Z] = {VARIABLE_BLOCK_SIZE, 2},
    [SPECIAL_CTAID_X] = {VARIABLE_BLOCK_INDEX, 0}, [SPECIAL_NCTAID_X] = {VARIABLE_GRID_SIZE, 0},
    [SPECIAL_CTAID_Y] = {VARIABLE_BLOCK_INDEX, 1}, [SPECIAL_NCTAID_Y] = {VARIABLE_GRID_SIZE, 1},
    [SPECIAL_CTAID_Z] = {VARIABLE_BLOCK_INDEX, 2}, [SPECIAL_NCTAID_Z] = {VARIABLE_GRID_SIZE, 2},
    [SPECIAL_LANEID] = {VARIABLE_LANE, 0},
};

static inline bool variable_is_builtin(uint32_t variable)
{
    return variable < SPECIAL_INPUTS;
}

// NO_INDEX counts as an argument.
static inline VariableKind variable_kind(uint32_t variable)
{
    return variable_is_builtin(variable) ? BUILTIN_VARIABLES[variable].kind : VARIABLE_ARGUMENT;
}

// Of a built-in variable: 0 for x, 1 for y and 2 for z.
static inline uint32_t variable_axis(uint32_t variable)
{
    return BUILTIN_VARIABLES[variable].axis;
}

// An index counts from 0 and a size from 1, so doubling index i makes it 2 * i + 1.
static inline bool variable_is_index(uint32_t variable)
{
    return variable_kind(variable) == VARIABLE_THREAD_INDEX || variable_kind(variable) == VARIABLE_BLOCK_INDEX;
}

static inline uint32_t thread_index_variable(uint32_t axis)
{
    static const uint8_t OF_AXIS[] = {SPECIAL_TID_X, SPECIAL_TID_Y, SPECIAL_TID_Z};
    return OF_AXIS[axis];
}

static inline uint32_t block_size_variable(uint32_t axis)
{
    static const uint8_t OF_AXIS[] = {SPECIAL_NTID_X, SPECIAL_NTID_Y, SPECIAL_NTID_Z};
    return OF_AXIS[axis];
}

static inline uint32_t block_index_variable(uint32_t axis)
{
    static const uint8_t OF_AXIS[] = {SPECIAL_CTAID_X, SPECIAL_CTAID_Y, SPECIAL_CTAID_Z};
    return OF_AXIS[axis];
}

static inline uint32_t grid_size_variable(uint32_t axis)
{
    static const uint8_t OF_AXIS[] = {SPECIAL_NCTAID_X, SPECIAL_NCTAID_Y, SPECIAL_NCTAID_Z};
    return OF_AXIS[axis];
}

#endif
