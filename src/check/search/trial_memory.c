// A trial's memory. A load from a buffer gives an input's value, and stores to buffers are not kept. Shared and local
// memory hold what this one thread has stored.
#include "check/model/plausible.h"
#include "check/search/trial.h"

enum { MAX_CELLS = 512, PRIVATE_SPACING_BITS = 16 };

#define FIRST_BUFFER ((Wide)1 << 44)
#define BUFFER_SPACE ((Wide)MODULE_VARIABLES - 2 * FIRST_BUFFER)
#define FIRST_FRAME ((Wide)1 << 24)

void trial_place_regions(Trial *trial)
{
    const Model *model = trial->model;
    Wide buffers = model->regions.count - trial->ssa->objects.count, next = FIRST_BUFFER;
    Wide spacing =
        wide_min(wide_max(wide_power(42), 4 * (Wide)model->max_buffer), BUFFER_SPACE / wide_max(buffers, 1)) >>
        32 << 32;
    trial->region_starts = ARENA_NEW(trial->ssa->arena, Wide, model->regions.count);
    for (uint32_t r = 0; r < model->regions.count; r++) {
        const Region *region = &model->regions.items[r];
        if (region->kind == REGION_SHARED || region_is_global(region->kind))
            LIST_PUSH(trial->ssa->arena, trial->outside_frames, r);
        if (region->kind == REGION_BUFFER)
            trial->region_starts[r] = next, next += spacing;
        else if (region->kind == REGION_SHARED || region->kind == REGION_VARIABLE)
            trial->region_starts[r] = region->variable->address;
        else
            trial->region_starts[r] = FIRST_FRAME + ((Wide)r << PRIVATE_SPACING_BITS);
    }
}

void trial_misalign_buffers(Trial *trial)
{
    if (!trial->choice->is_recorded && !trial->has_misaligned_buffer) return;
    trial->has_misaligned_buffer = false;
    for (uint32_t i = SPECIAL_INPUTS; i < trial->model->inputs.count; i++) {
        const Input *input = model_input(trial->model, i);
        if (input->kind != SOURCE_POINTER || input->pointee == NO_INDEX) continue;
        Wide *start = &trial->region_starts[input->pointee], bytes = wide_max(trial->choice->values[i] - 1, 0);
        *start = (*start & -(Wide)POINTER_ALIGNMENT) + bytes;
        trial->has_misaligned_buffer |= bytes != 0;
    }
}

// An access whose region the analysis could not tell is in the nearest one of its kind.
static uint32_t region_at(const Trial *trial, const Value *access, Wide address)
{
    if (access->region < MANY_REGIONS) return access->region;
    uint32_t best = NO_REGION;
    Wide nearest = RANGE_INFINITY, frame = (address - FIRST_FRAME) >> PRIVATE_SPACING_BITS;
    // Inlining makes thousands of frames, but only one can hold the address.
    uint32_t count = trial->outside_frames.count;
    for (uint32_t i = 0; i < count + (frame >= 0 && frame < trial->model->regions.count); i++) {
        uint32_t r = i < count ? trial->outside_frames.items[i] : (uint32_t)frame;
        RegionKind kind = trial->model->regions.items[r].kind;
        Wide distance = address - trial->region_starts[r];
        if (access->operation.space != SPACE_GENERIC &&
            region_is_global(kind) != region_is_global(model_access_kind(trial->model, access)))
            continue;
        if (kind != REGION_BUFFER && (distance < 0 || distance >> PRIVATE_SPACING_BITS > 3)) continue;
        if (wide_abs(distance) < nearest) best = r, nearest = wide_abs(distance);
    }
    return best;
}

static Range allowed_offsets(const Trial *trial, const Region *region)
{
    if (region->kind == REGION_BUFFER) return (Range){-MAX_BYTES_BEFORE, model_buffer_limit(trial->model, region)};
    if (region->variable->bytes) return (Range){0, region->variable->bytes};
    return (Range){0, region->kind == REGION_SHARED ? MAX_SHARED_BYTES - trial->ssa->program->static_shared_bytes
                                                    : (Wide)trial->model->max_buffer};
}

static void touch(Trial *trial, uint32_t r, const Shadowed *address, Wide bytes)
{
    const Region *region = &trial->model->regions.items[r];
    Range touched = {address->exact - trial->region_starts[r], address->exact - trial->region_starts[r] + bytes};
    bool fits = range_contains(allowed_offsets(trial, region), touched);
    trial->is_plausible &= fits;
    trial->overruns_shared |= !fits && region->kind == REGION_SHARED;
    if (trial->extents) trial->extents[r] = range_join(trial->extents[r], touched);
}

void trial_access(Trial *trial, uint32_t v)
{
    const Value *access = ssa_value(trial->ssa, v);
    const Shadowed *address = &trial->values[access->arguments[0]], *predicate = &trial->values[access->arguments[1]];
    bool is_global = region_is_global(model_access_kind(trial->model, access));
    trial->values[v].exact = predicate->exact;
    if (predicate->cause) trial_note_divergence(trial, predicate, false);
    trial->is_plausible &= !(predicate->flags & SHADOW_POISON);
    // An address that another thread was to supply says nothing about the launch.
    if (!predicate->exact || (address->flags & SHADOW_GUESSED && access->region >= MANY_REGIONS)) return;
    uint32_t r = address->flags & (SHADOW_POISON | SHADOW_HUGE) ? NO_REGION : region_at(trial, access, address->exact);
    if (r == NO_REGION) {
        trial->is_plausible = false;
        return;
    }
    touch(trial, r, address, (Wide)access->constant);
    if (address->exact - trial->region_starts[r] < -MAX_BYTES_BEFORE) trial->underrun = v;
    if (address->cause && (is_global || (uint32_t)address->exact != (uint32_t)address->bits))
        trial_note_divergence(trial, address, is_global);
    if (!address->cause && address->bits & (access->constant - 1) && !trial->split_by &&
        trial->histories[v].event_run != trial->run) {
        trial->histories[v].event_run = trial->run;
        LIST_PUSH(trial->ssa->arena, trial->events, (Event){.site = v, .diverged_at = trial->tick});
    }
    if (!is_global) return;
    BufferSet buffer = (BufferSet)1 << influences_buffer_of(trial->influences, trial->model, access);
    trial->touched |= buffer;
    for (unsigned axis = 0; axis < 3; axis++)
        if (address->flags & flag_of_block_axis(axis)) trial->follows_block[axis] |= buffer;
}

Shadowed trial_input(const Trial *trial, uint32_t number, Wide record)
{
    const Input *input = model_input(trial->model, number);
    Wide value = choice_value(trial->choice, number),
         step = trial->choice->values[choice_step_variable(trial->choice, number)];
    if (input->kind == SOURCE_FLOAT) return shadowed_raw((uint64_t)value);
    if (input->kind == SOURCE_POINTER)
        value = value && input->pointee != NO_INDEX ? trial->region_starts[input->pointee] : 0;
    if (step) value = wide_min(value + wide_max(record, 0) * step, choice_range(trial->choice, number).high);
    return shadowed_number(value, input->bytes * 8);
}

// The input that a load reads: a member at that offset of the record, or else an array that has an element there.
static uint32_t input_at(const Trial *trial, const Value *load, const Region *region, Wide offset)
{
    unsigned bytes = load->bits / 8U;
    uint32_t best = NO_INDEX;
    if (region->record_bytes) offset -= wide_floor_divide(offset, region->record_bytes) * region->record_bytes;
    const Input *own = load->index == NO_INDEX ? NULL : model_input(trial->model, load->index);
    if (own && own->region == region - trial->model->regions.items && own->offset == offset && !own->count)
        return load->index;
    for (uint32_t i = 0; i < region->inputs.count; i++) {
        const Input *input = model_input(trial->model, region->inputs.items[i]);
        Wide distance = offset - input->offset;
        if (input->bytes != bytes || distance < 0) continue;
        if (!distance && !input->count) return region->inputs.items[i];
        if (input->count && distance % input->stride == 0 && distance / input->stride < input->count &&
            (best == NO_INDEX || input->offset > model_input(trial->model, best)->offset))
            best = region->inputs.items[i];
    }
    return best;
}

static bool is_late(const Trial *trial, const Value *load, const Input *input, Wide record)
{
    uint32_t loop = ssa_block(trial->ssa, load->block)->loop;
    return trial->choice->late_data && input->is_data && input->kind != SOURCE_POINTER && !input->entries_may_differ &&
           record > 0 && loop != NO_INDEX && trial->loop_states[loop].trip >= SAMPLED_TRIPS;
}

static Shadowed load_input(Trial *trial, const Value *load, uint32_t number, Wide record)
{
    const Input *input = model_input(trial->model, number);
    Wide *late_from = &trial->late_from[number];
    if (is_late(trial, load, input, record) && !*late_from) *late_from = record;
    if (!trial->choice->late_data || !*late_from || record < *late_from) return trial_input(trial, number, record);
    Wide late = choice_late_value(trial->choice, number);
    return input->kind == SOURCE_FLOAT ? shadowed_raw((uint64_t)late) : shadowed_number(late, input->bytes * 8);
}

static Shadowed load_given(Trial *trial, const Value *load, const Region *region, Wide offset)
{
    unsigned bytes = load->bits / 8U;
    uint32_t input = input_at(trial, load, region, offset);
    if (input != NO_INDEX)
        return load_input(trial, load, input, region->record_bytes ? offset / region->record_bytes : 0);
    uint64_t bits = 0;
    if (region->variable && region->variable->initializer && offset >= 0 && offset + bytes <= region->variable->bytes)
        for (unsigned i = 0; i < bytes; i++) bits |= (uint64_t)region->variable->initializer[offset + i] << 8 * i;
    return shadowed_raw(bits);
}

static size_t written_word(Wide address)
{
    return (uint64_t)address / sizeof(uint64_t) % WRITTEN_WORDS;
}

// A shared cell that this thread has not written is taken to hold what the thread last stored in the same array,
// since its neighbours run the same code.
static Shadowed load_private(const Trial *trial, const Value *load, Wide address, bool is_shared)
{
    bool may_be_written = trial->written_words[written_word(address)] == trial->run;
    for (uint32_t i = may_be_written ? trial->cells.count : 0; i-- > 0;) {
        const Cell *cell = &trial->cells.items[i];
        uint64_t distance = (uint64_t)address - cell->address;
        if (distance >= sizeof(uint64_t) || distance * 8 + load->bits > cell->bits) continue;
        if (cell->bits == load->bits) return cell->value;
        Shadowed part[] = {cell->value, shadowed_constant(distance * 8 / load->bits, 32)};
        return exact_evaluate(converting_operation(OP_UNPACK, type_of_width(load->bits), type_of_width(cell->bits)),
                              part, false, 1);
    }
    uint32_t region = ssa_argument(trial->ssa, load, 0)->region;
    for (uint32_t i = is_shared ? trial->cells.count : 0; i-- > 0;)
        if (trial->cells.items[i].bits == load->bits && trial->cells.items[i].region == region)
            return trial->cells.items[i].value;
    return (Shadowed){.flags = is_shared ? SHADOW_RAW | SHADOW_GUESSED : SHADOW_RAW};
}

Shadowed trial_load(Trial *trial, const Value *load)
{
    const Value *access = ssa_argument(trial->ssa, load, 0);
    const Shadowed *address = &trial->values[access->arguments[0]];
    bool is_made = trial->values[load->arguments[0]].exact && !(address->flags & (SHADOW_POISON | SHADOW_HUGE));
    uint32_t r = is_made ? region_at(trial, access, address->exact) : NO_REGION;
    if (r == NO_REGION) return shadowed_raw(0);
    const Region *region = &trial->model->regions.items[r];
    Wide at = address->exact + load->constant;
    if (load->is_counter && trial->watched == (uint32_t)(load - trial->ssa->values.items)) {
        if (!trial->added_at) trial->added_at = at;
        Wide addend = trial->values[load->arguments[1]].exact;
        trial->counts_down = addend < 0;
        if (trial->added_at == at) trial->added += wide_min(wide_abs(addend), UINT32_MAX);
    }
    if (region_is_private(region->kind)) return load_private(trial, load, at, region->kind == REGION_SHARED);
    Shadowed loaded = load_given(trial, load, region, at - trial->region_starts[r]);
    loaded.flags |= address->flags & SHADOW_BLOCK;
    return loaded;
}

void trial_store(Trial *trial, uint32_t v)
{
    const Value *store = ssa_value(trial->ssa, v), *access = ssa_argument(trial->ssa, store, 0);
    const Shadowed *stored = &trial->values[store->arguments[1]];
    if (!trial->values[store->arguments[0]].exact) return;
    uint32_t pointee = ssa_argument(trial->ssa, store, 1)->region;
    if (region_is_global(model_access_kind(trial->model, access)) && pointee < MANY_REGIONS) {
        touch(trial, pointee, stored, 0);
        if (stored->cause) trial_note_divergence(trial, stored, true);
    } else if (trial->cells.count < MAX_CELLS) {
        Wide address = trial->values[access->arguments[0]].exact + store->constant;
        LIST_PUSH(trial->ssa->arena, trial->cells, (Cell){*stored, (uint64_t)address, v, access->region, store->bits});
        trial->written_words[written_word(address)] =
            trial->written_words[written_word(address + store->bits / 8 - 1)] = trial->run;
    }
}
