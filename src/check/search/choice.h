// A launch as the search holds it: a number for each input, always within what the model and the hardware allow.
#ifndef CUWIDTH_CHECK_SEARCH_CHOICE_H
#define CUWIDTH_CHECK_SEARCH_CHOICE_H

#include "check/model/model.h"

// Each input has two dials: its value, and for a sorted table how much each entry adds to the one before.
// A pointer's value is 1, or 0 for null. A float's is its place in a short list of usual ones.
enum { MODEST_FLOATS = 5 }; // a float's dial picks from a list, which starts with so many of them

// Data can change in a loop's later trips, so that a maximum or a first match lies at the far end of a buffer.
typedef enum { LATE_SAME, LATE_HIGHER, LATE_LOWER } LateData;

typedef struct {
    const Model *model;
    Wide *dials;
    bool with_edges;     // inputs may come close to the ends of their types
    bool with_negatives; // where the model allows them
    Wide multiple_of;    // of every integer that the kernel is passed or loads
    LateData late_data;
    const Range *limits; // for each dial, where they leave it any value; or NULL
} Choice;

static inline uint32_t choice_dial_count(const Choice *choice)
{
    return 2 * choice->model->inputs.count;
}

static inline uint32_t choice_step_dial(const Choice *choice, uint32_t input)
{
    return choice->model->inputs.count + input;
}

static inline uint32_t choice_input_of(const Choice *choice, uint32_t dial)
{
    return dial < choice->model->inputs.count ? dial : dial - choice->model->inputs.count;
}

Choice choice_create(Arena *arena, const Model *model);
void choice_copy(Choice *to, const Choice *from);
// Whether turning the dial can change anything.
bool choice_is_free(const Choice *choice, uint32_t dial);
Range choice_range(const Choice *choice, uint32_t dial);
// Sets the nearest allowed value, and moves what depends on it: an index and its size stay in order, and a block
// that was the last stays the last. Returns whether the dial moved.
bool choice_set(Choice *choice, uint32_t dial, Wide value);
// The value that the kernel sees: a pointer's buffer aside, and a float's bits.
Wide choice_value(const Choice *choice, uint32_t number);
uint64_t choice_float_bits(const Input *input, double value);
// The value of loaded data in late trips.
Wide choice_late_value(const Choice *choice, uint32_t number);
bool choice_grid_is_allowed(const Choice *choice);

#endif
