// Gives the model's inputs the values that a recording has for them.
#include "check/search/recorded.h"

static const HostArgument *argument_of(const Model *model, const HostLaunch *host, const Input *input)
{
    const Region *holder = model_holder(model, input);
    return holder && holder->kind == REGION_PARAMETER ? &host->arguments.items[holder->parameter] : NULL;
}

const HostBuffer *recorded_buffer(const Model *model, const HostLaunch *host, uint32_t region)
{
    FOR_EACH (input, model->inputs)
        if (input->kind == SOURCE_POINTER && input->pointee == region && argument_of(model, host, input))
            return host_argument_buffer(argument_of(model, host, input), input->offset);
    return NULL;
}

// These return whether the choice now holds what was recorded. They do not go through choice_set, since a real launch
// need not be a plausible one.
static bool take_float(Choice *choice, uint32_t number, uint64_t bits)
{
    for (choice->values[number] = MODEST_FLOATS - 1; choice->values[number]; choice->values[number]--)
        if (choice_value(choice, number) == bits) return true;
    return choice_value(choice, number) == bits;
}

static bool take_argument(Choice *choice, uint32_t number, const HostArgument *argument)
{
    const Input *input = model_input(choice->model, number);
    uint64_t bits;
    bool is_known = host_argument_bits(argument, input->offset, input->bytes, &bits);
    if (input->kind == SOURCE_POINTER) {
        choice->values[number] = (!is_known || bits || !input->may_be_null) + (is_known ? bits % POINTER_ALIGNMENT : 0);
        return true;
    }
    if (!is_known) return false;
    if (input->kind == SOURCE_FLOAT) return take_float(choice, number, bits);
    choice->values[number] = input->kind == SOURCE_SIGNED ? (Wide)sign_extend(bits, 8 * input->bytes) : bits;
    return !input->count; // the model takes an array's elements to be equal
}

static bool take_entries(Choice *choice, uint32_t number, const HostBuffer *buffer)
{
    const Input *input = model_input(choice->model, number);
    if (!buffer || !buffer->min || !buffer->max || !input_is_integer(input)) return false;
    // Entries that the kernel tells apart, as those of a table of offsets, rise evenly to the greatest.
    Wide steps = wide_max((Wide)buffer->bytes / input->bytes - 1, 1);
    Wide step = input->entries_may_differ ? wide_max(*buffer->max - *buffer->min, 0) / steps : 0;
    choice->values[number] = *buffer->max - step * steps;
    choice->values[choice_step_variable(choice, number)] = step;
    return *buffer->min == *buffer->max;
}

static bool take_shape(Choice *choice, const HostLaunch *host)
{
    bool is_allowed = true;
    for (uint32_t axis = 0; axis < 3; axis++) {
        choice_grid_size(choice)[axis] = host->grid[axis];
        choice_block_size(choice)[axis] = host->block[axis];
        is_allowed &= host->grid[axis] && host->grid[axis] <= max_grid_size(axis) && host->block[axis] &&
                      host->block[axis] <= max_block_size(axis);
    }
    return is_allowed && choice_block_is_allowed(choice);
}

bool recorded_launch_read(Search *search, const HostLaunch *host, RecordedLaunch *recorded)
{
    const Model *model = search->model;
    *recorded = (RecordedLaunch){host, .choice = choice_create(model->ssa->arena, model)};
    Choice *choice = &recorded->choice;
    choice->is_recorded = true;
    for (uint32_t i = SPECIAL_INPUTS; i < model->inputs.count; i++) {
        const Input *input = model_input(model, i);
        const HostArgument *argument = argument_of(model, host, input);
        // What is not known is as small as it can be with any work left to do, so that it causes no wrap.
        choice_set(choice, i, input->kind != SOURCE_FLOAT && !input->entries_may_differ);
        choice_set(choice, choice_step_variable(choice, i), input->entries_may_differ);
        if (!(argument ? take_argument(choice, i, argument)
                       : take_entries(choice, i, recorded_buffer(model, host, input->region))))
            recorded->guessed |= search->influences->of_input[i];
    }
    return take_shape(choice, host);
}

// A bit for each axis on which the block is the last, and not the first; or the block before the last on all.
enum { ALL_LAST = 7, BEFORE_LAST = 8 };

// The last block may be nearly idle, and where the kernel has `n - 1 - blockIdx.x` the first reaches furthest.
static void sample_block(const Search *search, unsigned number, Wide *block)
{
    const unsigned corners[ALL_SAMPLES / 2] = {
        ALL_LAST, BEFORE_LAST, 0, ALL_LAST & ~(unsigned)search->reversed_axes, 1, 2, 3, 4, 5, 6};
    for (unsigned axis = 0; axis < 3; axis++) {
        Wide last = choice_grid_size(&search->choice)[axis] - 1;
        block[axis] = corners[number] == BEFORE_LAST ? wide_max(last - 1, 0) : corners[number] >> axis & 1 ? last : 0;
    }
}

bool launch_run_sample(Search *search, unsigned number)
{
    Choice *choice = &search->choice;
    Wide *block = choice_block_index(choice), earlier[3];
    sample_block(search, number / 2, block);
    for (unsigned i = 0; i < number / 2; i++) {
        sample_block(search, i, earlier);
        if (!memcmp(earlier, block, sizeof earlier)) return false;
    }
    for (unsigned axis = 0; axis < 3; axis++)
        choice_thread_index(choice)[axis] = number % 2 ? choice_block_size(choice)[axis] - 1 : 0;
    search_run(search);
    return true;
}
