// Turns slots of local memory into values: call arguments, and the variables that a -G build keeps in its frame.
// A slot qualifies once every access that could reach it is at a known offset.
#include "check/lower/lower.h"

#include <stdlib.h>

enum { MAX_ROUNDS = 12 };

#define MANY_OBJECTS (NO_INDEX - 1)

typedef struct {
    uint32_t object, value; // a load or a store
    int64_t offset;
    unsigned bytes;
} SlotUse;

typedef struct {
    bool escapes; // its address is somewhere that is not followed
    bool is_indexed_by_store, is_indexed_by_load;
} ObjectState;

typedef struct {
    Ssa *ssa;
    uint32_t *root; // for each value, the local object that it points into, NO_INDEX or MANY_OBJECTS
    ObjectState *objects;
    LIST(SlotUse) uses; // at known offsets, in order of object and offset
    // Slots that were promoted while their object escaped, on the bet that no hidden store changes them.
    LIST(SlotUse) bets;
} Frames;

static void let_escape(Frames *frames, uint32_t root)
{
    if (root < MANY_OBJECTS) frames->objects[root].escapes = true;
}

static bool passes_address_on(const Value *value)
{
    return value->kind == VALUE_PHI || value_is(value, OP_ADD) || value_is(value, OP_SUB) || value_is(value, OP_OR) ||
           value_is(value, OP_AND) || value_is(value, OP_SELECT) || value_is(value, OP_WIDEN) ||
           value_is(value, OP_NARROW);
}

static uint32_t root_of(Frames *frames, const Value *value)
{
    const Ssa *ssa = frames->ssa;
    if (value->kind == VALUE_ADDRESS)
        return ssa->objects.items[value->index].variable->space == SPACE_LOCAL ? value->index : NO_INDEX;
    if (value->kind == VALUE_ACCESS || value->kind == VALUE_STORE || value->kind == VALUE_OBSERVED ||
        value_is(value, OP_COMPARE))
        return NO_INDEX;
    uint32_t root = NO_INDEX;
    for (uint32_t i = 0; i < value->argument_count; i++) {
        uint32_t other = frames->root[value->arguments[i]];
        if (other == NO_INDEX || other == root) continue;
        if (root != NO_INDEX || !passes_address_on(value)) {
            let_escape(frames, root);
            let_escape(frames, other);
            other = MANY_OBJECTS;
        }
        root = other;
    }
    return root;
}

static void find_roots(Frames *frames)
{
    const Ssa *ssa = frames->ssa;
    frames->root = ARENA_NEW(ssa->scratch, uint32_t, ssa->values.count);
    for (uint32_t v = 0; v < ssa->values.count; v++) frames->root[v] = NO_INDEX;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t v = 0; v < ssa->values.count; v++) {
            uint32_t root = root_of(frames, ssa_value(ssa, v));
            changed |= root != frames->root[v];
            frames->root[v] = root;
        }
    }
}

static int compare_uses(const void *left, const void *right)
{
    const SlotUse *a = left, *b = right;
    if (a->object != b->object) return a->object < b->object ? -1 : 1;
    if (a->offset != b->offset) return a->offset < b->offset ? -1 : 1;
    return (a->value > b->value) - (a->value < b->value);
}

static void find_uses(Frames *frames)
{
    const Ssa *ssa = frames->ssa;
    for (uint32_t v = 0; v < ssa->values.count; v++) {
        const Value *value = ssa_value(ssa, v);
        if (value->kind != VALUE_LOAD && value->kind != VALUE_STORE) continue;
        const Value *access = ssa_argument(ssa, value, 0), *address = ssa_argument(ssa, access, 0);
        uint32_t object = frames->root[access->arguments[0]];
        bool is_sure = value->kind == VALUE_LOAD || value_is_constant(ssa_argument(ssa, access, 1), 1);
        if (object < MANY_OBJECTS && address->kind == VALUE_ADDRESS && is_sure) {
            SlotUse use = {object, v, (int64_t)(address->constant + value->constant), value->bits / 8U};
            LIST_PUSH(ssa->scratch, frames->uses, use);
            continue;
        }
        if (value->kind == VALUE_STORE) let_escape(frames, frames->root[value->arguments[1]]);
        if (object >= MANY_OBJECTS) continue;
        frames->objects[object].is_indexed_by_store |= value->kind == VALUE_STORE;
        frames->objects[object].is_indexed_by_load |= value->kind == VALUE_LOAD;
    }
    if (frames->uses.count) qsort(frames->uses.items, frames->uses.count, sizeof(SlotUse), compare_uses);
}

// Uses that overlap, and what they have in common.
typedef struct {
    const SlotUse *first, *end;
    const SlotUse *store; // any one
    uint32_t stores, loads;
    bool is_regular; // the stores all cover the same bytes, and each load reads an aligned part of those
} Slot;

static bool next_slot(const Frames *frames, Slot *slot)
{
    const SlotUse *last = frames->uses.items + frames->uses.count;
    *slot = (Slot){.first = slot->end ? slot->end : frames->uses.items, .is_regular = true};
    if (!frames->uses.count || slot->first == last) return false;
    int64_t reach = slot->first->offset + 1;
    const SlotUse *use = slot->first;
    for (; use < last && use->object == slot->first->object && use->offset < reach; use++) {
        if (use->offset + use->bytes > reach) reach = use->offset + use->bytes;
        bool is_store = ssa_value(frames->ssa, use->value)->kind == VALUE_STORE;
        if (is_store) slot->store = use;
        slot->stores += is_store;
        slot->loads += !is_store;
    }
    slot->end = use;
    for (use = slot->first; use < slot->end; use++) {
        bool is_store = ssa_value(frames->ssa, use->value)->kind == VALUE_STORE;
        slot->is_regular &= is_store ? use->offset == slot->first->offset && use->offset + use->bytes == reach
                                     : (use->offset - slot->first->offset) % use->bytes == 0;
    }
    return true;
}

static bool may_be_read(const Frames *frames, const Slot *slot)
{
    const ObjectState *object = &frames->objects[slot->first->object];
    return slot->loads || object->escapes || object->is_indexed_by_load;
}

// An address that is stored escapes only while something may load it.
static void find_stored_addresses(Frames *frames)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (Slot slot = {0}; next_slot(frames, &slot);)
            for (const SlotUse *use = slot.first; use < slot.end && may_be_read(frames, &slot); use++) {
                const Value *store = ssa_value(frames->ssa, use->value);
                uint32_t root = store->kind == VALUE_STORE ? frames->root[store->arguments[1]] : NO_INDEX;
                changed |= root < MANY_OBJECTS && !frames->objects[root].escapes;
                let_escape(frames, root);
            }
    }
}

static void promote_slot(Ssa *ssa, const Slot *slot)
{
    uint32_t variable = ssa->variable_count++;
    unsigned bits = slot->store->bytes * 8;
    for (const SlotUse *use = slot->first; use < slot->end; use++) {
        Value *value = ssa_value(ssa, use->value);
        value->index = variable;
        if (value->kind == VALUE_STORE) continue;
        Value get = *value;
        get.kind = VALUE_GET;
        get.bits = (uint8_t)bits;
        get.argument_count = 0;
        if (value->bits == bits) {
            *value = get;
            continue;
        }
        uint64_t part = (uint64_t)(use->offset - slot->first->offset) / use->bytes;
        uint32_t whole = ssa_add(ssa, get, NULL), arguments[] = {whole, ssa_add_constant(ssa, part, 32)};
        // The load keeps its place, and so its order among the stores.
        value = ssa_value(ssa, use->value);
        value->kind = VALUE_PURE;
        value->operation = converting_operation(OP_UNPACK, type_of_width(value->bits), type_of_width(bits));
        value->argument_count = 2;
        value->arguments = arena_copy(ssa->arena, arguments, 2, sizeof *arguments);
    }
}

// A union is written in several shapes. If one store comes after all the others, the loads of its shape read that.
static bool forward_last_store(Ssa *ssa, const Slot *slot)
{
    const SlotUse *last = slot->store;
    for (const SlotUse *use = slot->first; use < slot->end; use++)
        if (ssa_value(ssa, use->value)->kind == VALUE_STORE && use->value > last->value) last = use;
    const Value *store = ssa_value(ssa, last->value);
    bool has_any = false;
    for (const SlotUse *use = slot->first; use < slot->end; use++) {
        if (use->value <= last->value || use->offset != last->offset || use->bytes != last->bytes ||
            !ssa_dominates(ssa, store->block, ssa_value(ssa, use->value)->block))
            continue;
        ssa_replace(ssa, use->value, store->arguments[1]);
        has_any = true;
    }
    return has_any;
}

static void check_bets(Frames *frames, const Slot *slot)
{
    for (uint32_t i = 0; slot->stores > 1 && i < frames->bets.count; i++)
        if (frames->bets.items[i].object == slot->first->object && frames->bets.items[i].offset == slot->first->offset)
            ssa_note_unmodelled(frames->ssa, ssa_value(frames->ssa, slot->store->value)->shown_at,
                                "a local pointer is changed through another pointer");
}

// With `bet`, promotes the slots that are written once with a local address, such as a struct's reference to its
// neighbour. Nothing else can be followed until those are.
static bool promote_slots(Frames *frames, bool bet)
{
    Ssa *ssa = frames->ssa;
    bool has_forwarded = false;
    for (Slot slot = {0}; next_slot(frames, &slot);) {
        const ObjectState *object = &frames->objects[slot.first->object];
        check_bets(frames, &slot);
        if (!slot.loads || !slot.stores || object->is_indexed_by_store) continue;
        if (!slot.is_regular) {
            has_forwarded |= !object->escapes && forward_last_store(ssa, &slot);
            continue;
        }
        if (bet) {
            uint32_t stored = ssa_value(ssa, slot.store->value)->arguments[1];
            if (slot.stores > 1 || frames->root[stored] == NO_INDEX) continue;
            LIST_PUSH(ssa->arena, frames->bets, *slot.store);
        }
        if (bet || !object->escapes) promote_slot(ssa, &slot);
    }
    return has_forwarded || ssa->variable_count > 0;
}

static void remove_unread_stores(Frames *frames)
{
    for (Slot slot = {0}; next_slot(frames, &slot);)
        for (const SlotUse *use = slot.first; use < slot.end && !may_be_read(frames, &slot); use++)
            ssa_value(frames->ssa, use->value)->kind = VALUE_REMOVED;
}

// A struct that is passed by value and indexed at run time is first copied into the frame. If nothing else writes to
// the copy, its loads read the parameter, where each member has a name and a range of its own.
typedef struct {
    uint32_t parameter; // an object, or NO_INDEX
    int64_t start;      // of the copy in the frame
} Copy;

static Copy copy_made_by(const Ssa *ssa, const SlotUse *use)
{
    const Value *store = ssa_value(ssa, use->value);
    const Value *load = store->kind == VALUE_STORE ? ssa_unresized(ssa, ssa_argument(ssa, store, 1)) : store;
    if (load == store || load->kind != VALUE_LOAD || load->bits != store->bits) return (Copy){NO_INDEX, 0};
    const Value *address = ssa_argument(ssa, ssa_argument(ssa, load, 0), 0);
    if (address->kind != VALUE_ADDRESS || ssa->objects.items[address->index].variable->space != SPACE_KERNEL)
        return (Copy){NO_INDEX, 0};
    return (Copy){address->index, use->offset - (int64_t)(address->constant + load->constant)};
}

// The variables that follow the copy in the frame may be stored to, since none of their loads is left.
static bool holds_only(const Ssa *ssa, const SlotUse *first, const SlotUse *end, Copy copy)
{
    int64_t limit = copy.start + (int64_t)ssa->objects.items[copy.parameter].variable->bytes;
    for (const SlotUse *use = first; use < end; use++) {
        Copy own = copy_made_by(ssa, use);
        bool is_store = ssa_value(ssa, use->value)->kind == VALUE_STORE;
        bool is_copy = own.parameter == copy.parameter && own.start == copy.start;
        if (use->offset < limit ? is_store && !is_copy : !is_store) return false;
    }
    return true;
}

static void redirect(const Frames *frames, uint32_t object, Copy copy)
{
    Ssa *ssa = frames->ssa;
    for (uint32_t v = 0; v < ssa->values.count; v++) {
        Value *value = ssa_value(ssa, v);
        const Value *access = value->kind == VALUE_STORE ? ssa_argument(ssa, value, 0) : value;
        if (value->kind == VALUE_ADDRESS && value->index == object) {
            value->index = copy.parameter;
            value->constant -= (uint64_t)copy.start;
        } else if ((value->kind == VALUE_ACCESS || value->kind == VALUE_STORE) &&
                   frames->root[access->arguments[0]] == object && access->operation.op == OP_STORE) {
            value->kind = VALUE_REMOVED;
        }
    }
}

static void read_parameters_in_place(const Frames *frames)
{
    const SlotUse *last = frames->uses.items + frames->uses.count;
    for (const SlotUse *first = frames->uses.items, *end = first; first < last; first = end) {
        while (end < last && end->object == first->object) end++;
        const ObjectState *object = &frames->objects[first->object];
        Copy copy = copy_made_by(frames->ssa, first);
        if (copy.parameter != NO_INDEX && object->is_indexed_by_load && !object->is_indexed_by_store &&
            !object->escapes && holds_only(frames->ssa, first, end, copy))
            redirect(frames, first->object, copy);
    }
}

void ssa_promote_frames(Ssa *ssa)
{
    Frames frames = {.ssa = ssa};
    bool has_frame = false;
    for (uint32_t i = 0; i < ssa->objects.count; i++) has_frame |= ssa->objects.items[i].variable->space == SPACE_LOCAL;
    for (int round = 0; has_frame; round++) {
        frames = (Frames){.ssa = ssa, .bets = frames.bets};
        frames.objects = ARENA_NEW(ssa->scratch, ObjectState, ssa->objects.count);
        find_roots(&frames);
        find_uses(&frames);
        find_stored_addresses(&frames);
        if (round == MAX_ROUNDS || (!promote_slots(&frames, false) && !promote_slots(&frames, true))) {
            read_parameters_in_place(&frames);
            remove_unread_stores(&frames);
            ssa_tidy(ssa);
            return;
        }
        ssa_tidy(ssa);
        ssa_promote_variables(ssa);
        ssa_simplify(ssa);
    }
}
