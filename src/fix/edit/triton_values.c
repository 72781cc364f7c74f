#include "fix/edit/triton_values.h"

#define ACCESSES "load store atomic_add atomic_max atomic_min atomic_and atomic_or atomic_xor atomic_xchg atomic_cas"
#define FACTORING "* // % << >>"

bool triton_passes_width_on(const Node *operand)
{
    const Node *node = operand->parent;
    if (!node) return false;
    if (node_is(node, NODE_CALL, "where")) return operand != node->first && operand != node_second(node);
    return node->kind == NODE_GROUP || node->kind == NODE_UNARY || node_is(node, NODE_BINARY, "+ - " FACTORING) ||
           node_is(node, NODE_ASSIGNMENT, "+= -= *=") || (node->kind == NODE_SUBSCRIPT && operand == node->first) ||
           (node_is(node, NODE_CALL, "minimum maximum min max cdiv range multiple_of max_contiguous") &&
            operand != python_call_object(node) && operand->kind != NODE_ASSIGNMENT);
}

static const Node *type_argument(const Node *node, const char *names)
{
    for (const Node *argument = node_is(node, NODE_CALL, "to cast zeros full") ? node->first : NULL; argument;
         argument = argument->next) {
        const Node *value = argument->kind == NODE_ASSIGNMENT ? node_second(argument) : argument;
        if (node_is(value, NODE_MEMBER, names)) return value;
    }
    return NULL;
}

const Node *triton_narrow_type(const Node *call)
{
    return type_argument(call, "int32 uint32 int16 uint16");
}

static void add_role(const TritonValues *values, const Node *node, TritonRole role)
{
    if (!node) return;
    TritonRole *own = &values->roles[node->index];
    own->is_in_address |= role.is_in_address;
    own->is_factor |= role.is_factor;
    own->is_block_offset |= role.is_block_offset;
}

static void add_argument_roles(const TritonValues *values, const Node *call)
{
    const TritonRole address = {.is_in_address = true}, offsets = {.is_block_offset = true};
    const Node *first = python_call_argument(call, 0, "pointer");
    if (node_is(call, NODE_CALL, ACCESSES))
        add_role(values, first, first && first->kind == NODE_LIST ? offsets : address);
    if (node_is(call, NODE_CALL, "make_block_ptr make_tensor_descriptor"))
        add_role(values, python_call_argument(call, 0, "base"), address);
    if (node_is(call, NODE_CALL, "make_block_ptr")) add_role(values, python_call_argument(call, 3, "offsets"), offsets);
    if (node_is(call, NODE_CALL, "advance")) {
        const Node *steps = python_call_argument(call, 1, "offsets");
        add_role(values, steps ? steps : first, offsets);
    }
}

// Uses come after their sources, so one pass backward is enough.
static void find_roles(const TritonValues *values)
{
    for (uint32_t i = values->flow.nodes.count; i--;) {
        const Node *node = values->flow.nodes.items[i];
        if (node->kind == NODE_CALL) add_argument_roles(values, node);
        TritonRole role = values->roles[i];
        role.is_factor |= role.is_in_address && node_is(node, NODE_BINARY, FACTORING);
        values->roles[i] = role;
        bool is_tuple_of_offsets = role.is_block_offset && (node->kind == NODE_LIST || node->kind == NODE_OTHER);
        for (const Node *operand = node->first; operand; operand = operand->next)
            if (is_tuple_of_offsets || triton_passes_width_on(operand)) add_role(values, operand, role);
        FOR_EACH_POINTER (binding, values->flow.reaching[i]) add_role(values, binding->value, role);
    }
}

// What holds of a value whether the source is its operand or its assignment.
static void inherit(TritonValue *value, const TritonValue *source)
{
    value->is_widened |= source->is_widened;
    value->is_float |= source->is_float;
    value->is_tensor |= source->is_tensor;
    value->has_program_id |= source->has_program_id;
    value->is_integer &= source->is_integer;
    if (!value->narrowing) value->narrowing = source->narrowing;
    if (source->root_kind <= value->root_kind) return;
    value->root_kind = source->root_kind;
    value->root = source->root;
}

// A global must be a constexpr.
static TritonValue value_of_name(const TritonValues *values, const Node *name)
{
    NameBindingList bindings = values->flow.reaching[name->index];
    TritonValue value = {.is_wide = bindings.count, .is_integer = bindings.count, .is_constant = true};
    FOR_EACH_POINTER (binding, bindings) {
        TritonValue source = binding->value ? values->values[binding->value->index] : (TritonValue){0};
        if (binding->kind == BINDING_COUNTER) {
            source.is_integer = true;
            source.is_tensor = false;
            bool is_target = name->parent && name->parent->kind == NODE_ASSIGNMENT && name == name->parent->first;
            if (!source.is_wide && !is_target && source.root_kind <= ROOT_COUNTER) {
                source.root_kind = ROOT_COUNTER;
                source.root = name;
            }
        }
        inherit(&value, &source);
        value.is_wide &= source.is_wide;
        value.is_constant &= binding->kind == BINDING_CONSTEXPR;
    }
    return value;
}

static TritonValue value_of_leaf(const TritonValues *values, const Node *node)
{
    TritonValue value = {
        .is_wide = type_argument(node, "int64 uint64"),
        .is_float = (node->kind == NODE_NUMBER && strchr(node->text, '.')) || node_is(node, NODE_BINARY, "/") ||
                    type_argument(node, "float16 bfloat16 float32 float64"),
        .is_tensor = node_is(node, NODE_CALL, "program_id num_programs arange load to zeros full"),
        .is_constant = node->kind == NODE_NUMBER,
        .has_program_id = node_is(node, NODE_CALL, "program_id"),
        .narrowing = triton_narrow_type(node) ? node : NULL,
    };
    value.is_integer = value.is_wide || value.narrowing || (value.is_constant && !value.is_float) ||
                       node_is(node, NODE_CALL, "program_id num_programs arange");
    bool loads_index = node_is(node, NODE_CALL, "load") && values->roles[node->index].is_in_address;
    value.root_kind = value.has_program_id ? ROOT_PROGRAM_ID : loads_index ? ROOT_LOAD : ROOT_NONE;
    value.root = value.root_kind ? node : NULL;
    return value;
}

static TritonValue value_of_operation(const TritonValues *values, const Node *node)
{
    TritonValue value = {.is_integer = true, .is_constant = true};
    bool has_sources = false;
    for (const Node *operand = node->first; operand; operand = operand->next) {
        if (!triton_passes_width_on(operand)) continue;
        TritonValue source = values->values[operand->index];
        // Beside an integer, a constexpr is taken for one too.
        source.is_integer |= source.is_constant && !source.is_float;
        inherit(&value, &source);
        value.is_wide |= source.is_wide;
        value.is_constant &= source.is_constant;
        has_sources = true;
    }
    return has_sources ? value : value_of_leaf(values, node);
}

static void find_values(const TritonValues *values, uint32_t first)
{
    for (uint32_t i = first; i < values->flow.nodes.count; i++) {
        const Node *node = values->flow.nodes.items[i];
        TritonValue value = node->kind == NODE_NAME ? value_of_name(values, node) : value_of_operation(values, node);
        value.is_integer |= values->roles[i].is_factor;
        if (values->is_edited[i]) {
            value.is_wide = value.is_widened = true;
            value.narrowing = NULL;
        }
        if (value.is_wide || values->roles[i].is_block_offset) {
            value.root_kind = ROOT_NONE;
            value.root = NULL;
        }
        values->values[i] = value;
    }
}

TritonValues triton_values_read(Arena *arena, const char *code, Span function)
{
    PythonFlow flow = python_flow_read(arena, code, function);
    uint32_t count = flow.nodes.count;
    TritonValues values = {flow, ARENA_NEW(arena, TritonRole, count), ARENA_NEW(arena, TritonValue, count),
                           ARENA_NEW(arena, bool, count)};
    find_roles(&values);
    find_values(&values, 0);
    return values;
}

void triton_values_widen(TritonValues *values, const Node *node)
{
    values->is_edited[node->index] = true;
    find_values(values, node->index);
}
