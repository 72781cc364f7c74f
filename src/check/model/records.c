// The `memory` pass. It gives each load from global memory an input. A buffer is taken as an array of records, whose
// size and fields follow from its type and from the strides and offsets at which the kernel reads it. So loads of
// `p[2 * i]` and `p[2 * i + 1]` make two inputs.
#include "check/model/passes.h"

enum { MAX_POINTER_DEPTH = 3, MAX_RECORD_BYTES = 1 << 20 };

// The values offset + k * step. For a pointer, these are distances from its region's start. It is a heuristic: `|` is
// taken as `+`, and wraps are ignored.
typedef struct {
    int64_t offset, step;
    bool is_set;
} Congruence;

static Congruence congruence(Wide offset, Wide step)
{
    step = wide_abs(step);
    if (wide_abs(offset) > INT64_MAX || step > INT64_MAX) return (Congruence){0, 1, true};
    return (Congruence){(int64_t)offset, (int64_t)step, true};
}

static Congruence join(Congruence a, Congruence b)
{
    if (!a.is_set || !b.is_set) return a.is_set ? a : b;
    return congruence(a.offset, wide_gcd(wide_gcd(a.step, b.step), (Wide)a.offset - b.offset));
}

static Congruence multiply(Congruence a, Congruence b)
{
    Wide step = wide_gcd(wide_gcd((Wide)a.offset * b.step, (Wide)b.offset * a.step), (Wide)a.step * b.step);
    return congruence((Wide)a.offset * b.offset, step);
}

static Congruence congruence_of_pure(const Value *value, const Congruence *known)
{
    Congruence a = known[value->arguments[0]], b = value->argument_count > 1 ? known[value->arguments[1]] : a;
    bool is_count = !b.step && b.offset >= 0 && b.offset < 63;
    switch (value_integer_op(value)) {
    case OP_WIDEN:
    case OP_NARROW:
    case OP_FROM_GENERIC: return a;
    case OP_SELECT: return join(a, b);
    case OP_OR:
    case OP_ADD: return congruence((Wide)a.offset + b.offset, wide_gcd(a.step, b.step));
    case OP_SUB: return congruence((Wide)a.offset - b.offset, wide_gcd(a.step, b.step));
    case OP_MUL: return multiply(a, b);
    case OP_SHL: return is_count ? multiply(a, congruence(wide_power((unsigned)b.offset), 0)) : congruence(0, 1);
    case OP_SHR:
        if (is_count && !((uint64_t)a.step & low_mask((unsigned)b.offset)))
            return congruence(a.offset >> b.offset, a.step >> b.offset);
        break;
    case OP_AND:
        if (!b.step && b.offset) return congruence(0, wide_power((unsigned)__builtin_ctzll((uint64_t)b.offset)));
        break;
    default: break;
    }
    return congruence(0, 1);
}

static Congruence congruence_of(const Value *value, const Congruence *known)
{
    Congruence all = {0};
    switch (value->kind) {
    case VALUE_CONSTANT: return congruence(sign_extend(value->constant, value->bits), 0);
    case VALUE_ADDRESS: return congruence((int64_t)value->constant, 0);
    case VALUE_PURE: return congruence_of_pure(value, known);
    case VALUE_SHUFFLE:
    case VALUE_PHI:
        for (uint32_t i = 0; i < value->argument_count; i++) all = join(all, known[value->arguments[i]]);
        return all;
    default: return congruence(0, value->region == NO_REGION);
    }
}

static Congruence *find_congruences(const Ssa *ssa)
{
    Congruence *known = ARENA_NEW(ssa->scratch, Congruence, ssa->values.count);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t v = 0; v < ssa->values.count; v++) {
            Congruence next = join(known[v], congruence_of(ssa_value(ssa, v), known));
            changed |= next.is_set != known[v].is_set || next.step != known[v].step;
            known[v] = next;
        }
    }
    return known;
}

typedef struct {
    Model *model;
    uint32_t number; // of the region
    Region *region;
    const Congruence *known;
    IndexList loads, accesses; // in the region
    bool is_typed;             // its type agrees with how it is read
} Binder;

static Congruence place_of_access(const Binder *binder, const Value *access)
{
    return binder->known[access->arguments[0]];
}

// The offset within its record. A period of 0 means that there is only one.
static uint64_t within(Wide offset, uint64_t period)
{
    return (uint64_t)(period ? offset - wide_floor_divide(offset, period) * period : offset);
}

static void choose_record_size(Binder *binder)
{
    const Ssa *ssa = binder->model->ssa;
    Region *region = binder->region;
    Wide period = 0, widest = 1;
    for (uint32_t i = 0; i < binder->loads.count; i++) {
        const Value *load = ssa_value(ssa, binder->loads.items[i]);
        period = wide_gcd(period, place_of_access(binder, ssa_argument(ssa, load, 0)).step);
        widest = wide_max(widest, load->bits / 8);
    }
    uint64_t element = region->type ? region->type->bytes : 0;
    // A pointer to bytes that is read in words has been cast.
    binder->is_typed = element >= widest || region->kind == REGION_PARAMETER;
    // An array of words may hold the two halves of 64-bit offsets. Each needs an input, as only the low one is large.
    bool holds_halves = period == 8 && element == 4 && binder->model->joins_halves;
    if (period && binder->is_typed && element && !holds_halves)
        period = wide_gcd(period, element) < widest ? element : wide_gcd(period, element);
    if (period % widest || period > MAX_RECORD_BYTES) period = widest;
    region->record_bytes = region->kind == REGION_PARAMETER ? 0 : (uint64_t)period;
}

// Whether the kernel uses the word at this offset of a record, in the slice or outside it.
static bool is_read(const Binder *binder, uint64_t offset)
{
    uint64_t period = binder->region->record_bytes;
    for (uint32_t i = 0; i < binder->accesses.count; i++) {
        const Value *access = ssa_value(binder->model->ssa, binder->accesses.items[i]);
        for (unsigned word = 0; access->words_read >> word; word++)
            if (access->words_read >> word & 1 &&
                within(place_of_access(binder, access).offset + (Wide)4 * word, period) == offset)
                return true;
    }
    return false;
}

static bool reads_past_start(const Binder *binder)
{
    uint64_t period = binder->region->record_bytes;
    for (uint32_t i = 0; i < binder->accesses.count; i++)
        if (within(place_of_access(binder, ssa_value(binder->model->ssa, binder->accesses.items[i])).offset, period))
            return true;
    return false;
}

static bool find_scalar(const Binder *binder, uint64_t offset, SourceScalar *scalar)
{
    const Region *region = binder->region;
    if (!binder->is_typed || !region->type) return false;
    uint64_t in_element = region->kind == REGION_PARAMETER ? offset : within((int64_t)offset, region->type->bytes);
    return source_scalar_at(binder->model->ssa->arena, region->type, in_element, scalar) &&
           scalar->offset == in_element;
}

static uint32_t add_field(Binder *binder, const Value *load, uint64_t offset, uint64_t stride)
{
    Model *model = binder->model;
    const Region *region = binder->region;
    uint32_t bytes = load->bits / 8U;
    SourceScalar scalar;
    bool is_typed = find_scalar(binder, offset, &scalar) && scalar.type->bytes >= bytes && scalar.type->bytes <= 8;
    if (is_typed && scalar.type->bytes > bytes) {
        // Reading the low part alone narrows the scalar. With the rest read too, the parts are fields.
        is_typed = scalar.type->kind != SOURCE_FLOAT && !(bytes == 4 && is_read(binder, offset + 4)) &&
                   !(scalar.type->bytes & (scalar.type->bytes - 1)) &&
                   !(region->record_bytes && offset + scalar.type->bytes > region->record_bytes);
        if (is_typed) bytes = (uint32_t)scalar.type->bytes;
    } else if (!is_typed && bytes == 4 && stride && stride % 8 == 0 && offset % 8 == 0 &&
               (!region->type || region->kind == REGION_PARAMETER) && !is_read(binder, offset + 4) &&
               !type_is_float(load->operation.type)) {
        ssa_note_unmodelled(model->ssa, load->shown_at,
                            "without types, a 32-bit load cannot be told from half of a 64-bit one");
    } else if (!is_typed && !region->type && bytes < 4 && (stride == 4 || stride == 8) && !offset &&
               !reads_past_start(binder) && !type_is_float(load->operation.type)) {
        ssa_note_unmodelled(model->ssa, load->shown_at,
                            "without types, a short load cannot be told from part of a longer one");
    }
    if (is_typed && region->kind == REGION_BUFFER && offset >= region->type->bytes)
        scalar.path = arena_format(model->ssa->arena, "+%u", (unsigned)offset);
    uint32_t added = model_add_input(model, binder->number, offset, bytes, is_typed ? &scalar : NULL);
    Input *input = model_input(model, added);
    if (!is_typed && type_is_float(load->operation.type)) input->kind = SOURCE_FLOAT;
    if (region->kind == REGION_PARAMETER) {
        input->stride = stride ? stride : bytes;
        input->count = offset < region->variable->bytes
                           ? (region->variable->bytes - offset + input->stride - bytes) / input->stride
                           : 0;
        if (is_typed && scalar.elements && scalar.element_bytes == stride)
            input->count = scalar.elements - scalar.element;
    }
    return added;
}

// The input that a load reads, or NO_INDEX if it overlaps one only in part.
static uint32_t field_for(Binder *binder, const Value *load)
{
    Model *model = binder->model;
    const Region *region = binder->region;
    Congruence place = place_of_access(binder, ssa_argument(model->ssa, load, 0));
    uint64_t bytes = load->bits / 8U, offset = within((Wide)place.offset + load->constant, region->record_bytes);
    if (region->record_bytes) offset -= offset % bytes;
    // A loop may walk a parameter's array from its end.
    SourceScalar scalar;
    if (region->kind == REGION_PARAMETER && place.step && find_scalar(binder, offset, &scalar) && scalar.elements &&
        scalar.element_bytes == (uint64_t)place.step)
        offset -= scalar.element * scalar.element_bytes;
    for (uint32_t i = 0; i < region->inputs.count; i++) {
        const Input *field = model_input(model, region->inputs.items[i]);
        if (!field->is_loaded || (offset - field->offset >= field->bytes && field->offset - offset >= bytes)) continue;
        bool is_same = field->offset == offset && (field->bytes == bytes || (field->type && field->bytes > bytes));
        return is_same ? region->inputs.items[i] : NO_INDEX;
    }
    return (int64_t)offset < 0 ? NO_INDEX : add_field(binder, load, offset, (uint64_t)place.step);
}

// With NO_INDEX the load gets an input of its own. A load of part of an input becomes a truncation of the whole.
static void give_input(Model *model, uint32_t v, uint32_t input)
{
    Ssa *ssa = model->ssa;
    Value load = *ssa_value(ssa, v);
    if (input == NO_INDEX) input = model_add_input(model, NO_REGION, 0, load.bits / 8U, NULL);
    model_input(model, input)->is_loaded = true;
    ssa_value(ssa, v)->index = load.index = input;
    unsigned narrow_bits = load.bits;
    load.bits = (uint8_t)(model_input(model, input)->bytes * 8);
    if (load.bits == narrow_bits) return;
    uint32_t whole = ssa_add(ssa, load, load.arguments);
    Value *narrowed = ssa_value(ssa, v);
    narrowed->kind = VALUE_PURE;
    narrowed->operation = converting_operation(OP_NARROW, type_of_width(narrow_bits), type_of_width(load.bits));
    narrowed->argument_count = 1;
    narrowed->arguments[0] = whole;
}

static void bind_region(Binder *binder)
{
    const Ssa *ssa = binder->model->ssa;
    choose_record_size(binder);
    // Narrow loads go first, so that a wide load of several fields does not make them one.
    for (unsigned bits = 8; bits <= 64; bits *= 2)
        for (uint32_t i = 0; i < binder->loads.count; i++) {
            const Value *load = ssa_value(ssa, binder->loads.items[i]);
            if (load->kind == VALUE_LOAD && load->bits == bits)
                give_input(binder->model, binder->loads.items[i], field_for(binder, load));
        }
}

static bool needs_binding(const Region *region)
{
    bool is_fixed = region && region->variable && region->variable->initializer && !region->is_written;
    return region && !region->is_bound && !region_is_private(region->kind) && !is_fixed &&
           region->depth < MAX_POINTER_DEPTH;
}

// Binds the loads from each region known so far. Those that are pointers lead to new regions.
static bool bind_known_regions(Model *model)
{
    Ssa *ssa = model->ssa;
    Binder *binders = ARENA_NEW(ssa->scratch, Binder, model->regions.count);
    for (uint32_t v = 0; v < ssa->values.count; v++) {
        const Value *value = ssa_value(ssa, v);
        Region *region = model_region_of(model, value);
        if (value->kind != VALUE_ACCESS || !region) continue;
        region->is_written |= value->operation.op != OP_LOAD;
        LIST_PUSH(ssa->scratch, binders[value->region].accesses, v);
    }
    bool any = false;
    for (uint32_t v = 0; v < ssa->values.count; v++) {
        const Value *load = ssa_value(ssa, v);
        if (load->kind != VALUE_LOAD || load->index != NO_INDEX) continue;
        if (!needs_binding(model_region_of(model, ssa_argument(ssa, load, 0)))) continue;
        LIST_PUSH(ssa->scratch, binders[ssa_argument(ssa, load, 0)->region].loads, v);
        any = true;
    }
    if (!any) return false;
    const Congruence *known = find_congruences(ssa);
    for (uint32_t r = 0; r < model->regions.count; r++) {
        if (!binders[r].loads.count) continue;
        bind_region(&(Binder){model, r, &model->regions.items[r], known, binders[r].loads, binders[r].accesses, false});
        model->regions.items[r].is_bound = true;
    }
    ssa_tidy(ssa);
    return true;
}

static void bind_remaining_loads(Model *model)
{
    Ssa *ssa = model->ssa;
    for (uint32_t v = 0; v < ssa->values.count; v++) {
        const Value *load = ssa_value(ssa, v);
        if (load->kind != VALUE_LOAD || load->index != NO_INDEX) continue;
        const Value *access = ssa_argument(ssa, load, 0);
        bool may_be_private =
            region_is_private(model_access_kind(model, access)) ||
            (model->has_stray_access && access->region >= MANY_REGIONS && access->operation.space == SPACE_GENERIC);
        const Region *region = model_region_of(model, access);
        if (!may_be_private && !(region && region->variable && region->variable->initializer))
            give_input(model, v, NO_INDEX);
    }
}

void model_bind_memory(Model *model)
{
    Ssa *ssa = model->ssa;
    for (uint32_t v = 0; v < ssa->values.count; v++)
        model->joins_halves |=
            value_is(ssa_value(ssa, v), OP_WIDEN) && ssa_value(ssa, v)->operation.mark == WIDEN_LOW_HALF;
    do model_find_pointers(model);
    while (bind_known_regions(model));
    bind_remaining_loads(model);
    model_find_pointers(model);
    for (uint32_t v = 0; v < ssa->values.count; v++)
        if (value_is(ssa_value(ssa, v), OP_FROM_GENERIC)) ssa_replace(ssa, v, ssa_value(ssa, v)->arguments[0]);
    ssa_tidy(ssa);
}
