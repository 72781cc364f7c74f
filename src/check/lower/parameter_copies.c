// A struct that is passed by value and indexed at run time is first copied into the frame. If nothing else writes to
// the copy, its loads read the parameter, where each member has a name and a range of its own.
#include "check/lower/frames.h"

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

void frames_read_parameters_in_place(const Frames *frames)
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
