// Writes the search's choice out as a Launch, with every argument and buffer, and has replay confirm it.
// All that replay learns from the analysis passes through here, in the launch and the ReplayRequest.
#include <math.h>
#include <stdlib.h>

#include "check/model/plausible.h"
#include "check/replay/replay.h"
#include "check/witness/falsify.h"

// A nest of loops is too long to run if the threads that replay needs would make more trips than this between them.
// Those of its loops are then skipped that have more trips than a skip itself takes.
enum { MAX_REPLAYED_TRIPS = 1 << 14, SHORTEST_SKIPPED = 16 };

typedef LIST(LaunchField) Fields;

typedef struct {
    Arena *arena;
    Search *search;
    const Model *model;
    uint32_t *buffer_of_region; // in the launch
    bool fills_data;
} Writer;

static LaunchField field_of(const Writer *writer, uint32_t number)
{
    const Input *input = model_input(writer->model, number);
    const Choice *choice = &writer->search->choice;
    bool has_buffer = input->kind == SOURCE_POINTER && input->pointee != NO_INDEX && choice->values[number];
    LaunchField field = {.name = arena_format(writer->arena, "%s", input->name),
                         .offset = input->offset,
                         .bytes = input->bytes,
                         .kind = input->kind == SOURCE_BOOL ? SOURCE_UNSIGNED : input->kind,
                         .value = trial_input(&writer->search->trial, number, 0).exact,
                         .step = choice->values[choice_step_variable(choice, number)],
                         .buffer = has_buffer ? writer->buffer_of_region[input->pointee] : NO_INDEX,
                         .input = number,
                         .matters = input->matters};
    field.limit = field.step ? choice_range(choice, number).high : field.value;
    field.late_from = choice->late_data ? writer->search->trial.late_from[number] : 0;
    field.late_value = field.late_from ? choice_late_value(choice, number) : 0;
    if (field.kind == SOURCE_POINTER && field.buffer == NO_INDEX) field.value = field.limit = 0;
    return field;
}

static bool overlaps_any(const Fields *fields, uint32_t first, uint64_t offset, uint64_t bytes)
{
    for (uint32_t i = first; i < fields->count; i++)
        if (offset < fields->items[i].offset + fields->items[i].bytes && fields->items[i].offset < offset + bytes)
            return true;
    return false;
}

static int compare_fields(const void *left, const void *right)
{
    const LaunchField *a = left, *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static const char *name_at(const Writer *writer, const Region *region, uint64_t offset, SourceScalar *scalar)
{
    if (region->type && source_scalar_at(writer->model->ssa->arena, region->type, offset, scalar))
        return arena_format(writer->arena, "%s%s", region->name, scalar->path);
    *scalar = (SourceScalar){0};
    return region->variable->is_array ? arena_format(writer->arena, "%s+%llu", region->name, (unsigned long long)offset)
                                      : arena_format(writer->arena, "%s", region->name);
}

// Of two arrays that may hold an element, the one that starts later does.
static void add_array_elements(const Writer *writer, const Region *region, Fields *fields, uint32_t first)
{
    for (uint64_t start = region->variable->bytes; start-- > 0;)
        for (uint32_t i = 0; i < region->inputs.count; i++) {
            const Input *input = model_input(writer->model, region->inputs.items[i]);
            for (uint64_t k = 0; input->offset == start && k < input->count; k++) {
                LaunchField element = field_of(writer, region->inputs.items[i]);
                SourceScalar scalar;
                element.offset += k * input->stride;
                element.name = name_at(writer, region, element.offset, &scalar);
                if (!overlaps_any(fields, first, element.offset, element.bytes))
                    LIST_PUSH(writer->arena, *fields, element);
            }
        }
}

// What the kernel never reads is zero.
static void add_unread_scalars(const Writer *writer, const Region *region, Fields *fields, uint32_t first)
{
    for (uint64_t offset = 0; offset < region->variable->bytes; offset++) {
        if (overlaps_any(fields, first, offset, 1)) continue;
        SourceScalar scalar;
        LaunchField field = {.name = name_at(writer, region, offset, &scalar), .offset = offset, .buffer = NO_INDEX};
        if (!scalar.type && region->variable->is_array) continue;
        field.bytes = (uint32_t)(scalar.type ? scalar.type->bytes : region->variable->bytes);
        field.kind = scalar.type ? scalar.type->kind : region->variable->is_pointer ? SOURCE_POINTER : SOURCE_UNSIGNED;
        if (field.kind == SOURCE_BOOL) field.kind = SOURCE_UNSIGNED;
        if (field.bytes && field.bytes <= 8 && !overlaps_any(fields, first, offset, field.bytes))
            LIST_PUSH(writer->arena, *fields, field);
    }
}

static void add_fields(const Writer *writer, const Region *region, Fields *fields)
{
    uint32_t first = fields->count;
    for (uint32_t i = 0; i < region->inputs.count; i++) {
        const Input *input = model_input(writer->model, region->inputs.items[i]);
        if (!input->count && !overlaps_any(fields, first, input->offset, input->bytes) &&
            (region->kind != REGION_PARAMETER || input->offset + input->bytes <= region->variable->bytes))
            LIST_PUSH(writer->arena, *fields, field_of(writer, region->inputs.items[i]));
    }
    if (region->kind == REGION_PARAMETER) {
        add_array_elements(writer, region, fields, first);
        add_unread_scalars(writer, region, fields, first);
    }
    for (uint32_t i = first; i < fields->count; i++) fields->items[i].parameter = region->parameter;
    if (fields->count > first) qsort(fields->items + first, fields->count - first, sizeof(LaunchField), compare_fields);
}

static uint64_t element_bytes(const Writer *writer, uint32_t r)
{
    const Region *region = &writer->model->regions.items[r];
    const Ssa *ssa = writer->model->ssa;
    uint64_t smallest = 0;
    if (region->type) return region->type->bytes;
    for (uint32_t i = 0; i < writer->search->accesses.count; i++) {
        const Value *access = ssa_value(ssa, writer->search->accesses.items[i]);
        uint64_t bytes = type_bits(access->operation.type) / 8;
        if (access->region == r && bytes && (!smallest || bytes < smallest)) smallest = bytes;
    }
    return smallest ? smallest : 1;
}

// Data that the slice leaves out is all ones, since a wrong value that is multiplied by zero would not show.
static void add_ones(const Writer *writer, const Region *region, LaunchBuffer *buffer)
{
    const SourceType *type = region->type;
    bool is_number =
        type && (type->kind == SOURCE_FLOAT || type->kind == SOURCE_SIGNED || type->kind == SOURCE_UNSIGNED);
    if (!writer->fills_data || !is_number || region->kind != REGION_BUFFER || buffer->field_count || type->bytes > 8)
        return;
    LaunchField one = {.name = "", .bytes = (uint32_t)type->bytes, .kind = type->kind, .value = 1, .buffer = NO_INDEX};
    if (type->kind == SOURCE_FLOAT) one.value = choice_float_bits(&(Input){.bytes = one.bytes}, 1);
    buffer->fields = arena_copy(writer->arena, &one, 1, sizeof one);
    buffer->field_count = 1;
    buffer->record_bytes = type->bytes;
}

static LaunchBuffer describe_buffer(const Writer *writer, uint32_t r, Range extent)
{
    const Region *region = &writer->model->regions.items[r];
    Fields fields = {0};
    add_fields(writer, region, &fields);
    Wide before = wide_ceiling_divide(-extent.low, POINTER_ALIGNMENT) * POINTER_ALIGNMENT;
    if (region->kind == REGION_BUFFER) before += writer->search->trial.region_starts[r] % POINTER_ALIGNMENT;
    LaunchBuffer buffer = {.name = arena_format(writer->arena, "%s", region->name),
                           .address = (uint64_t)writer->search->trial.region_starts[r],
                           .bytes = region->variable && region->variable->bytes ? region->variable->bytes
                                                                                : (uint64_t)(before + extent.high),
                           .bytes_before = (uint64_t)before,
                           .element_bytes = element_bytes(writer, r),
                           .record_bytes = region->record_bytes,
                           .fields = fields.items,
                           .field_count = fields.count,
                           .is_variable = region->kind == REGION_VARIABLE};
    add_ones(writer, region, &buffer);
    return buffer;
}

static Launch describe_launch(const Writer *writer)
{
    const Model *model = writer->model;
    const Choice *choice = &writer->search->choice;
    const Range *extents = launch_extents(writer->search);
    Launch launch = {0};
    for (uint32_t axis = 0; axis < 3; axis++) {
        launch.thread_index[axis] = (uint32_t)choice_thread_index(choice)[axis];
        launch.block[axis] = (uint32_t)choice_block_size(choice)[axis];
        launch.block_index[axis] = (uint32_t)choice_block_index(choice)[axis];
        launch.grid[axis] = (uint32_t)choice_grid_size(choice)[axis];
    }
    for (uint32_t r = 0; r < model->regions.count; r++) {
        const Region *region = &model->regions.items[r];
        bool is_used = extents[r].high > extents[r].low;
        bool is_listed =
            region->kind == REGION_BUFFER ? is_used || !region->is_scratch : region->kind == REGION_VARIABLE && is_used;
        writer->buffer_of_region[r] = is_listed ? launch.buffer_count++ : NO_INDEX;
        if (region->kind == REGION_SHARED && !region->variable->bytes)
            launch.dynamic_shared_bytes = (uint64_t)wide_max(launch.dynamic_shared_bytes, extents[r].high);
    }
    launch.buffers = ARENA_NEW(writer->arena, LaunchBuffer, launch.buffer_count);
    Fields arguments = {0};
    for (uint32_t r = 0; r < model->regions.count; r++) {
        if (writer->buffer_of_region[r] != NO_INDEX)
            launch.buffers[writer->buffer_of_region[r]] = describe_buffer(writer, r, extents[r]);
        if (model->regions.items[r].kind == REGION_PARAMETER) add_fields(writer, &model->regions.items[r], &arguments);
    }
    launch.arguments = arguments.items;
    launch.argument_count = arguments.count;
    return launch;
}

// For each header, the trips of the longest nest that its loop is part of.
static const double *find_nests(const Trial *trial)
{
    const Ssa *ssa = trial->ssa;
    double *nests = ARENA_NEW(ssa->scratch, double, ssa->blocks.count);
    for (uint32_t b = 0; b < ssa->blocks.count; b++) {
        if (!trial_trips(trial, b)) continue;
        double trips = 1;
        for (uint32_t loop = b; loop != NO_INDEX; loop = ssa_block(ssa, loop)->outer_loop)
            trips *= (double)trial_trips(trial, loop);
        for (uint32_t loop = b; loop != NO_INDEX; loop = ssa_block(ssa, loop)->outer_loop)
            nests[loop] = fmax(nests[loop], trips);
    }
    return nests;
}

static void find_long_loops(Arena *arena, const Search *search, Launch *launch)
{
    const Trial *trial = &search->trial;
    const Ssa *ssa = trial->ssa;
    uint64_t threads = ssa->has_collective ? (uint64_t)launch->block[0] * launch->block[1] * launch->block[2] : 1;
    const double *nests = find_nests(trial);
    LIST(LongLoop) loops = {0};
    for (uint32_t b = 0; b < ssa->blocks.count; b++) {
        const LoopState *state = &trial->loop_states[b];
        if (trial_trips(trial, b) <= SHORTEST_SKIPPED || nests[b] * (double)threads <= MAX_REPLAYED_TRIPS ||
            !ssa_block(ssa, b)->first_instruction)
            continue;
        const IndexList *latches = &trial->loops->of_header[b].latches;
        LongLoop loop = {.header = statement_place(ssa->program, ssa_block(ssa, b)->first_instruction),
                         .latches = ARENA_NEW(arena, StatementPlace, latches->count),
                         .trip = state->longest - trial->loops->of_header[b].draining_trips};
        for (uint32_t i = 0; i < latches->count; i++) {
            const Instruction *last = ssa_block(ssa, latches->items[i])->last_instruction;
            if (last) loop.latches[loop.latch_count++] = statement_place(ssa->program, last);
        }
        LIST_PUSH(arena, loops, loop);
    }
    launch->long_loops = loops.items;
    launch->long_loop_count = loops.count;
}

// The runs may differ first in a buffer whose end the grid goes past. No host launches so, and that is no fault.
static bool effect_is_covered(const Writer *writer, const Effect *effect, BufferSet covered)
{
    const Influences *influences = writer->search->influences;
    for (uint32_t r = 0; effect->buffer != NO_INDEX && r < writer->model->regions.count; r++) {
        uint32_t buffer = influences->buffer_of_region[r];
        if (writer->buffer_of_region[r] == effect->buffer && influences->block_axes[buffer])
            return covered >> buffer & 1 || covered >> OTHER_BUFFER;
    }
    return true;
}

bool witness_confirm(Falsifier *falsifier, uint32_t site, Launch *launch, Effect *effect)
{
    Arena *arena = falsifier->arena;
    Search *search = &falsifier->search;
    const Ssa *ssa = search->model->ssa;
    const Value *value = ssa_value(ssa, site);
    Writer writer = {arena, search, search->model, ARENA_NEW(ssa->arena, uint32_t, search->model->regions.count),
                     !search_influence(search, site)->affected};
    BufferSet covered;
    if (!value->instruction || !launch_is_plausible(search, site, &covered)) return false;
    *launch = describe_launch(&writer);
    for (uint32_t i = 0; i < launch->buffer_count; i++)
        if (launch->buffers[i].bytes > search->model->max_buffer) return false;
    ReplayRequest request = {.program = ssa->program,
                             .launch = launch,
                             .site = value->instruction,
                             .site_operation = value->operation,
                             .keeps_number = value_keeps_number(value),
                             .reaches_no_access = writer.fills_data,
                             .misaligned = value->kind == VALUE_ACCESS,
                             .unfinished = &falsifier->unfinished_replays};
    const Instruction **wrapping = ARENA_NEW(ssa->arena, const Instruction *, ssa->wrapping.count);
    for (uint32_t i = 0; i < ssa->wrapping.count; i++)
        if (ssa->wrapping.items[i] != request.site) wrapping[request.wrapping_count++] = ssa->wrapping.items[i];
    request.wrapping = wrapping;
    // If the site went wrong first in the trial, the first difference in replay counts as its own.
    request.any_site = search->trial.events.count && search->trial.events.items[0].site == site;
    find_long_loops(arena, search, launch);
    request_long_loops(ssa->scratch, &request);
    bool is_confirmed = replay(ssa->scratch, &request, effect) && effect_is_covered(&writer, effect, covered);
    if (is_confirmed && effect->access.source.file)
        effect->access.source.file = arena_format(arena, "%s", effect->access.source.file);
    arena_release(ssa->scratch);
    return is_confirmed;
}
