// Keeps a call that reaches the GPU, with its conditions and values.
#include "host/read/reader.h"

static bool is_stated(const PathNode *node)
{
    return !node->is_split && !node->is_long;
}

HostCall *record_call(HostReader *reader, HostCallKind kind, const char *callee)
{
    reader->calls_made++;
    if (reader->muted || reader->path == NO_PATH) return NULL;
    HostCall call = {kind, arena_format(reader->arena, "%s", callee), .kernel = NO_INDEX, .entry = reader->entry,
                     .place = reader->place};
    const PathNode *nodes = reader->paths.nodes.items;
    for (HostPath at = reader->path; at != ROOT_PATH; at = nodes[at].parent)
        call.conditions.count += is_stated(&nodes[at]);
    uint32_t left = call.conditions.capacity = call.conditions.count;
    call.conditions.items = ARENA_NEW(reader->arena, Term, call.conditions.count);
    for (HostPath at = reader->path; at != ROOT_PATH; at = nodes[at].parent)
        if (is_stated(&nodes[at])) call.conditions.items[--left] = nodes[at].truth;
    LIST_PUSH(reader->arena, reader->code->calls, call);
    return &reader->code->calls.items[reader->code->calls.count - 1];
}

void record_value(HostReader *reader, HostCall *call, HostValue value)
{
    value.name = arena_format(reader->arena, "%s", value.name);
    if (value.use != USE_POINTER) {
        value.term = path_refine(&reader->paths, reader->path, value.term);
        value.is_null = TERM_FALSE, value.tensor = NO_INDEX, value.allocated_bytes = NO_TERM;
    }
    LIST_PUSH(reader->arena, call->values, value);
}

void record_pointer(HostReader *reader, HostCall *call, HostValue value, Term pointer)
{
    Pointees choices = pointer_choices(reader, pointer);
    value.use = USE_POINTER;
    value.term = TERM_FALSE, value.tensor = NO_INDEX, value.allocated_bytes = NO_TERM;
    value.is_null = path_decide(&reader->paths, reader->path, pointer_is_null(reader, pointer));
    for (uint32_t i = choices.count; i-- > 0;) {
        const Pointee *choice = &choices.items[i];
        const CellNode *root = cell_root(reader, choice->cell);
        if (root->tensor != NO_INDEX) value.tensor = root->tensor;
        if (choices.count == 1) value.allocated_bytes = root->allocated_bytes;
        value.term = i + 1 == choices.count ? choice->offset
                                            : term_select(reader->terms, choice->condition, choice->offset, value.term);
    }
    record_value(reader, call, value);
}

void record_arguments(HostReader *reader, HostCallKind kind, const Call *call, HostUse use)
{
    HostCall *recorded = record_call(reader, kind, call->callee ? call->callee->name : "a kernel");
    if (recorded) record_scalars(reader, recorded, call, use);
}

void record_scalars(HostReader *reader, HostCall *recorded, const Call *call, HostUse use)
{
    for (uint32_t i = 0; i < call->argument_count; i++) {
        const GimpleType *type = call_argument_type(reader, call, i);
        HostValue value = {use, i, .name = arena_format(&reader->run, "argument %u", i + 1),
                           .term = call->arguments[i]};
        if (type && type->kind == GIMPLE_POINTER && !type->is_reference) {
            value.element_bytes = type->target->bytes;
            record_pointer(reader, recorded, value, value.term);
        } else if (type ? type->kind == GIMPLE_INTEGER && !type->is_enum && type->bits > 1
                        : reader_term(reader, value.term)->op == TERM_CONSTANT &&
                              !reader_term(reader, value.term)->type.is_float) {
            value.bytes = type ? type->bits / 8U : 0;
            record_value(reader, recorded, value);
        }
    }
}
