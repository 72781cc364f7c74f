// A launch as the search holds it: a value for each variable, always within what the model and the hardware allow.
// Variable i is the model's input i, so CUDA's built-in variables come first, numbered as in ir/code/special.h. After
// the last input, each has a second variable: for a sorted table, the step from each entry to the next.
#ifndef CUWIDTH_CHECK_SEARCH_CHOICE_H
#define CUWIDTH_CHECK_SEARCH_CHOICE_H

#include "check/model/model.h"

// A float's variable is an index into a short list of floats, of which the first so many lie between -1 and 2.
enum { MODEST_FLOATS = 5 };

// Data can change in a loop's later trips, so that a maximum or a first match lies at the far end of a buffer.
typedef enum { LATE_SAME, LATE_HIGHER, LATE_LOWER } LateData;

typedef struct {
    const Model *model;
    Wide *values;        // by variable; a pointer's is 0 for null, or 1 more than the bytes by which it is misaligned
    bool with_edges;     // inputs may come close to the ends of their types, as n = INT_MAX - 5 does
    bool with_negatives; // inputs may be negative, where the model allows it
    bool is_recorded;    // a host made this launch or a smaller one like it, so its grid may well be too large
    Wide multiple_of;    // every integer that the kernel is passed or loads is a multiple of this
    LateData late_data;
    const Range *limits; // by variable, or NULL; the model's range wins where the two do not overlap
} Choice;

static inline bool variable_is_builtin(uint32_t variable)
{
    return variable < SPECIAL_INPUTS;
}

// An index counts from 0 and a size from 1, so doubling index i makes it 2 * i + 1.
static inline bool variable_is_index(uint32_t variable)
{
    return special_family(variable) == FAMILY_THREAD_INDEX || special_family(variable) == FAMILY_BLOCK_INDEX;
}

static inline uint32_t choice_variable_count(const Choice *choice)
{
    return 2 * choice->model->inputs.count;
}

static inline uint32_t choice_step_variable(const Choice *choice, uint32_t input)
{
    return choice->model->inputs.count + input;
}

static inline bool choice_is_step(const Choice *choice, uint32_t variable)
{
    return variable >= choice->model->inputs.count;
}

// The number of the input that a variable is the value or the step of.
static inline uint32_t choice_input_of(const Choice *choice, uint32_t variable)
{
    return choice_is_step(choice, variable) ? variable - choice->model->inputs.count : variable;
}

static inline const Input *choice_input(const Choice *choice, uint32_t variable)
{
    return model_input(choice->model, choice_input_of(choice, variable));
}

// Each of these four gives x, y and z, which are neighbours among the variables.
static inline Wide *choice_thread_index(const Choice *choice)
{
    return &choice->values[SPECIAL_TID_X];
}

static inline Wide *choice_block_size(const Choice *choice)
{
    return &choice->values[SPECIAL_NTID_X];
}

static inline Wide *choice_block_index(const Choice *choice)
{
    return &choice->values[SPECIAL_CTAID_X];
}

static inline Wide *choice_grid_size(const Choice *choice)
{
    return &choice->values[SPECIAL_NCTAID_X];
}

Choice choice_create(Arena *arena, const Model *model);
void choice_copy(Choice *to, const Choice *from);
// Whether the variable has more than one allowed value, and a bearing on the kernel.
bool choice_is_free(const Choice *choice, uint32_t variable);
Range choice_range(const Choice *choice, uint32_t variable);
// Sets the nearest allowed value, and moves what depends on it: an index stays below its size, and a block that was
// the last stays the last. Returns whether the variable changed.
bool choice_set(Choice *choice, uint32_t variable, Wide value);
// The value that the kernel sees for an input: a float's bits, or a divider's multiplier. A pointer stays as it is.
Wide choice_value(const Choice *choice, uint32_t number);
// The same for loaded data in a loop's late trips.
Wide choice_late_value(const Choice *choice, uint32_t number);
uint64_t choice_float_bits(const Input *input, double value);
// False if the kernel's bounds on the block's sides leave no block with few enough threads.
bool choice_block_is_allowed(const Choice *choice);

#endif
