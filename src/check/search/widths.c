// Tells the sizes that a model's input sets, such as the batch, from its widths, which stay as they were recorded.
#include "check/search/recorded.h"

// A size is the length of a row if each unit of it adds no more bytes to the row than this.
enum { WIDEST_ELEMENT = 32 };

static bool is_row_length(const Directions *all, const Direction *direction, uint32_t pitch, uint32_t region)
{
    const Search *search = all->workloads->search;
    const Wide *values = search->choice.values;
    double row_bytes = workload_slope(all->workloads, pitch, region) * (double)values[pitch];
    const HostBuffer *buffer = recorded_buffer(search->model, all->recorded->host, region);
    bool fits_shape = !buffer || !buffer->shape.count ||
                      buffer->shape.items[buffer->shape.count - 1] % direction_start(all, direction) == 0;
    return row_bytes > 0 && row_bytes <= WIDEST_ELEMENT * (double)values[direction->lead] && fits_shape;
}

static bool has_rows_of(const Directions *all, const Direction *direction, uint32_t region)
{
    FOR_EACH (stride, direction->strides)
        if (is_row_length(all, direction, stride->variable, region)) return true;
    return is_row_length(all, direction, direction->lead, region);
}

// At the probe. Small buffers say little of the layout: attention keeps one number for each token, in rows that are as
// long as the sequence.
static bool is_large(const Directions *all, uint32_t region)
{
    const Range *extents = all->workloads->extents;
    for (uint32_t r = 0; r < all->workloads->search->model->regions.count; r++)
        if (extents[r].high > 4 * extents[region].high) return false;
    return true;
}

static bool has_grown(const Directions *all, uint32_t region)
{
    return all->workloads->search->model->regions.items[region].kind == REGION_BUFFER &&
           all->workloads->extents[region].high > 2 * all->extents[region].high;
}

static bool is_inner(const Directions *all, const Direction *direction)
{
    const Search *search = all->workloads->search;
    const InputUse *uses = search->roles->of_input;
    BufferSet scaled =
        variable_is_builtin(direction->lead) ? 0 : uses[choice_input_of(&search->choice, direction->lead)].buffers;
    FOR_EACH (stride, direction->strides) scaled |= uses[stride->variable].buffers;
    for (uint32_t r = 0; r < search->model->regions.count; r++)
        if (has_grown(all, r) && is_large(all, r) && scaled >> search->influences->buffer_of_region[r] & 1) return true;
    return false;
}

// Whether the size is the length of rows in a large buffer, or in most that it makes larger.
static bool lengthens_rows(const Directions *all, const Direction *direction)
{
    int majority = 0;
    for (uint32_t r = 0; r < all->workloads->search->model->regions.count; r++) {
        if (!has_grown(all, r)) continue;
        bool has_rows = has_rows_of(all, direction, r);
        if (has_rows && is_large(all, r)) return true;
        majority += has_rows ? 1 : -1;
    }
    return majority > 0;
}

// As the heads do in [batch, tokens, heads, width].
static bool follows_longer_side(const HostBuffer *tensor, Wide size)
{
    for (uint32_t i = 2; tensor && i < tensor->shape.count; i++)
        if (tensor->shape.items[i] == size && tensor->shape.items[i - 1] > size) return true;
    return false;
}

// A sequence is cut into tiles, which a guard ends, whereas each head has whole blocks of its own.
static bool counts_heads(const Directions *all, const Direction *direction)
{
    const Model *model = all->workloads->search->model;
    Wide size = direction_start(all, direction);
    bool is_like_heads = variable_is_builtin(direction->lead) || direction->scaled_axes;
    for (uint32_t r = 0; r < model->regions.count; r++)
        is_like_heads |= follows_longer_side(recorded_buffer(model, all->recorded->host, r), size);
    return size <= MOST_HEADS && is_like_heads;
}

void direction_classify(const Directions *all, Direction *direction)
{
    const Search *search = all->workloads->search;
    uint32_t input = choice_input_of(&search->choice, direction->lead);
    direction->is_inner = direction->scaled_axes || is_inner(all, direction);
    direction->is_width = direction->is_inner && (counts_heads(all, direction) || lengthens_rows(all, direction));
    if (model_input(search->model, input)->is_loaded && !search->roles->of_input[input].may_be_large)
        direction->longest = wide_min(direction->longest, ORDINARY_ENTRY - 1);
}

// In 19 planes of n cells, n is the length of the rows, and yet it is the input's size: nothing outside it can grow.
void directions_settle_lengths(Directions *all)
{
    bool has_outermost = all->directions.count && !all->directions.items[0].is_inner;
    FOR_EACH (direction, all->directions) {
        if (!has_outermost) direction->is_inner = direction->is_width = false;
        if (direction->is_inner) direction->longest = wide_min(direction->longest, LONGEST_SEQUENCE);
    }
}

// A stride follows the sizes inside it, unless it is 0 and broadcasts.
static bool is_never_kept(const Directions *all, uint32_t variable)
{
    const Choice *recorded = &all->recorded->choice;
    if (variable_is_builtin(variable))
        return special_family(variable) != FAMILY_BLOCK_SIZE && special_family(variable) != FAMILY_GRID_SIZE;
    return choice_input(recorded, variable)->is_loaded ||
           search_is_among(all->workloads->search, variable, all->recorded->guessed) ||
           (has_role(all->workloads, variable, INPUT_STRIDE) && recorded->values[variable]);
}

void directions_restrict_workloads(const Directions *all)
{
    const Choice *recorded = &all->recorded->choice;
    Range *limits = ARENA_NEW(recorded->model->ssa->arena, Range, choice_variable_count(recorded));
    for (uint32_t variable = 0; variable < choice_variable_count(recorded); variable++)
        limits[variable] = is_never_kept(all, variable) ? RANGE_ALL : range_of_constant(recorded->values[variable]);
    FOR_EACH (direction, all->directions) {
        Wide size = recorded->values[direction->lead];
        if (direction->is_width) {
            limits[direction->lead] = range_of_constant(size);
            continue;
        }
        limits[direction->lead] = direction->is_inner ? (Range){size, wide_max(direction->longest, size)} : RANGE_ALL;
        for (uint32_t axis = 0; axis < 3; axis++)
            if ((direction->covered_axes | direction->scaled_axes) >> axis & 1 && all->shares[axis] == NO_INDEX)
                limits[special_on_axis(FAMILY_GRID_SIZE, axis)] = RANGE_ALL;
    }
    all->workloads->recorded = recorded->values;
    all->workloads->kept = limits;
}
