// Ties calls to functions and values to variables, and works out each node's type and likely magnitude.
#include <stdlib.h>
#include <sys/param.h>

#include "front/source/reader.h"

// In bits. A named constant is most often a tile's size.
enum { CONSTANT_MAGNITUDE = 9, INT_MAGNITUDE = 31, MOST_MAGNITUDE = 63 };
// A macro's types come from its callers, and theirs from it.
enum { INFERENCE_PASSES = 3 };

static const CType INT = {TYPE_INTEGER, 32, 0, false, NULL}, UNSIGNED = {TYPE_INTEGER, 32, 0, true, NULL};
static const CType SIZE = {TYPE_INTEGER, 64, 0, true, NULL}, FLOAT = {.kind = TYPE_FLOAT};

static void link_call(Reader *reader, Node *node)
{
    uint32_t latest = names_find(reader->callables, node->text, strlen(node->text));
    Routine *callee = latest == NO_INDEX ? NULL : call_target(node, reader->syntax.routines.items[latest]);
    if (!callee || callee->has_parentheses != (node->kind == NODE_CALL)) return;
    node->kind = NODE_CALL; // the name of a macro without parameters becomes a call too
    for (node->callee = callee; callee; callee = call_target(node, callee->overload)) {
        LIST_PUSH(reader->arena, callee->result->uses, node);
        for (Node *argument = node->first; argument; argument = argument->next) {
            CSymbol *parameter = argument_parameter(argument, callee);
            LIST_PUSH(reader->arena, parameter->values, argument);
        }
    }
}

static void link_node(Reader *reader, Node *node)
{
    if ((node->kind == NODE_CALL || node->kind == NODE_NAME) && !node->symbol) link_call(reader, node);
    if (node_is(node, NODE_BINARY, "< <= >= >") && node->first->kind == NODE_NAME && node->first->symbol)
        LIST_PUSH(reader->arena, node->first->symbol->tests, node);
    bool steps = node_is(node, NODE_UNARY, "++ --") || (node->kind == NODE_ASSIGNMENT && *node->text != '=');
    CSymbol *symbol = steps ? node_variable(node->first) : NULL;
    if (symbol) symbol->is_stepped = true;
    symbol = node->parent && node->parent->kind != NODE_CALL ? node_receiver(node) : NULL;
    if (symbol) LIST_PUSH(reader->arena, symbol->values, node);
}

static unsigned magnitude_of_type(CType type)
{
    if (type_is_wide(type)) return MOST_MAGNITUDE;
    return ctype_is_integer(type) ? MIN(type.bits, INT_MAGNITUDE) : INT_MAGNITUDE;
}

// C's usual arithmetic conversions.
static CType common_type(CType a, CType b)
{
    if (a.pointers && b.pointers) return (CType){TYPE_INTEGER, 64, 0, false, NULL};
    if (a.pointers || b.pointers) return a.pointers ? a : b;
    if (a.kind == TYPE_FLOAT || b.kind == TYPE_FLOAT) return FLOAT;
    if (type_is_wide(a) != type_is_wide(b)) return type_is_wide(a) ? a : b;
    if (a.kind == TYPE_UNKNOWN || b.kind == TYPE_UNKNOWN) return (CType){0};
    bool is_unsigned = (a.is_unsigned && a.bits >= 32) || (b.is_unsigned && b.bits >= 32);
    return (CType){TYPE_INTEGER, MAX(32, a.bits), 0, is_unsigned, NULL};
}

static void infer_number(Node *node)
{
    char *suffix;
    unsigned long long value = strtoull(node->text, &suffix, 0);
    node->is_constant = true;
    node->magnitude = *suffix == '\'' ? INT_MAGNITUDE : value > 1 ? 64 - (unsigned)__builtin_clzll(value - 1) : 0;
    node->type = (CType){TYPE_INTEGER, strpbrk(suffix, "lL") || value >> 32 ? 64 : 32, 0, strpbrk(suffix, "uU"), NULL};
    if (strpbrk(suffix, ".eEpP")) node->type = FLOAT;
}

// The counter of `for (int k = 0; k < 4; k++)` is as large as its bound.
static unsigned magnitude_of_variable(const CSymbol *symbol)
{
    unsigned most = magnitude_of_type(symbol->type);
    if (symbol->is_parameter || symbol->values.count != 1) return most;
    const Node *first = symbol->values.items[0], *test = symbol->uses.count ? symbol->uses.items[0]->parent : NULL;
    if (!symbol->is_stepped) return MIN(most, first->magnitude);
    bool is_bounded = symbol->is_in_loop_head && node_is(test, NODE_BINARY, "< <=") && test->first->symbol == symbol;
    return is_bounded ? MIN(most, node_second(test)->magnitude) : most;
}

static const CType *member_type(const Reader *reader, const char *owner, const char *name)
{
    return owner ? type_table_find(&reader->outer, arena_format(reader->arena, "%s.%s", owner, name)) : NULL;
}

static void infer_name(const Reader *reader, Node *node)
{
    const CSymbol *symbol = node->symbol;
    if (symbol) {
        node->type = symbol->type;
        node->magnitude = magnitude_of_variable(symbol);
        node->is_constant = symbol->is_constant || (!symbol->is_parameter && !symbol->is_stepped &&
                                                    symbol->values.count == 1 && symbol->values.items[0]->is_constant);
        return;
    }
    const CType *member = member_type(reader, node->routine->owner, node->text);
    const CType *known = member ? member : type_table_find(&reader->outer, node->text);
    node->type = known ? *known : (CType){0};
    if (node_is(node, NODE_NAME, "threadIdx blockIdx blockDim gridDim")) node->type.name = "uint3";
    if (node_is(node, NODE_NAME, "warpSize")) node->type = INT;
    // In a function, a name that is no local and no member is a template's parameter or an outer constant.
    node->is_constant = !member && (!node->routine->is_macro || isupper((unsigned char)*node->text));
    node->magnitude = node->is_constant ? CONSTANT_MAGNITUDE : magnitude_of_type(node->type);
}

// Of CUDA's vectors, such as `uint3`.
static CType lane_type(const Reader *reader, const char *vector)
{
    if (string_equals(vector, "dim3")) return UNSIGNED;
    size_t length = strlen(vector);
    CType type = {0};
    if (length > 1 && strchr("1234", vector[length - 1]))
        type_of_name(reader, arena_text(reader->arena, vector, length - 1), &type);
    return type;
}

static void infer_member(const Reader *reader, Node *node)
{
    const Node *object = node->first;
    const char *owner = node_is(object, NODE_NAME, "this") ? node->routine->owner : object->type.name;
    const CType *known = member_type(reader, owner, node->text);
    node->type = known ? *known : owner ? lane_type(reader, owner) : (CType){0};
    node->magnitude = magnitude_of_type(node->type);
    if (node_is(object, NODE_NAME, "threadIdx blockDim")) node->magnitude = THREAD_MAGNITUDE;
    if (node_is(object, NODE_NAME, "blockIdx gridDim") && *node->text != 'x') node->magnitude = GRID_YZ_MAGNITUDE;
}

static void infer_binary(Node *node)
{
    const Node *left = node->first, *right = left->next;
    unsigned a = left->magnitude, b = right->magnitude;
    node->type = common_type(left->type, node_is(node, NODE_BINARY, "<< >>") ? INT : right->type);
    node->is_constant = left->is_constant && right->is_constant;
    if (node_is(node, NODE_BINARY, "< > <= >= == != && ||")) {
        node->type = INT;
        node->magnitude = 1;
    } else if (node_is(node, NODE_BINARY, "* <<")) {
        unsigned shift = right->kind == NODE_NUMBER ? (unsigned)strtoul(right->text, NULL, 0) : 1U << MIN(b, 5);
        node->magnitude = MIN(MOST_MAGNITUDE, a + (*node->text == '*' ? b : shift));
    } else if (node_is(node, NODE_BINARY, "% &")) {
        node->magnitude = MIN(a, b);
    } else {
        node->magnitude = node_is(node, NODE_BINARY, "/ >>") ? a : MIN(MOST_MAGNITUDE, MAX(a, b) + 1);
    }
}

static CType pointee(CType pointer)
{
    if (!pointer.pointers) return (CType){0};
    pointer.pointers--;
    return pointer;
}

static void infer_call(Node *node)
{
    const Node *first = node->first, *second = node_second(node);
    node->type = node->callee ? node->callee->result->type : (CType){0};
    if (node_is(node, NODE_CALL, "sizeof")) node->type = SIZE;
    if (first && node_is(node, NODE_CALL, "__ldg __ldcs __ldca __ldcg")) node->type = pointee(first->type);
    if (first && node_is(node, NODE_CALL, "min max abs"))
        node->type = common_type(first->type, second ? second->type : INT);
    if (second && string_after(node->text, "__shfl")) node->type = second->type;
    node->magnitude = magnitude_of_type(node->type);
    node->is_constant = node_is(node, NODE_CALL, "sizeof");
    if (node->callee && !node->callee->has_parentheses && node->callee->result->values.count) {
        const Node *value = node->callee->result->values.items[0];
        node->is_constant = value->is_constant;
        node->magnitude = value->magnitude;
    }
}

static void infer_node(const Reader *reader, Node *node)
{
    const Node *first = node->first;
    switch (node->kind) {
    case NODE_NUMBER: infer_number(node); return;
    case NODE_NAME: infer_name(reader, node); return;
    case NODE_MEMBER: infer_member(reader, node); return;
    case NODE_BINARY: infer_binary(node); return;
    case NODE_CALL: infer_call(node); return;
    case NODE_GROUP:
    case NODE_ASSIGNMENT: node->type = first->type; break;
    case NODE_UNARY:
        node->type = *node->text == '*' ? pointee(first->type) : *node->text == '!' ? INT : first->type;
        if (*node->text == '&') node->type.pointers++;
        break;
    case NODE_SUBSCRIPT: node->type = pointee(first->type); break;
    case NODE_CHOICE:
        node->type =
            first->next->type.pointers ? first->next->type : common_type(first->next->type, first->next->next->type);
        break;
    case NODE_INITIALISE:
        if (node->symbol && node->symbol->is_auto && (first->type.pointers || !node->symbol->type.pointers))
            node->symbol->type = first->type;
        break;
    case NODE_CAST:
    case NODE_LIST:
    case NODE_OTHER: break;
    }
    bool keeps_value = node->kind == NODE_GROUP || node->kind == NODE_CAST || node_is(node, NODE_UNARY, "- + ~");
    node->is_constant = keeps_value && first->is_constant;
    node->magnitude = keeps_value ? first->magnitude : magnitude_of_type(node->type);
    if (node->kind == NODE_CAST) node->magnitude = MIN(node->magnitude, magnitude_of_type(node->type));
}

static bool may_be_negative(const Node *node)
{
    if (node_is(node, NODE_BINARY, "-") || node_is(node, NODE_UNARY, "-")) return true;
    if (node->kind == NODE_NAME && node->symbol) return node->symbol->may_be_negative;
    bool follows = node->kind == NODE_GROUP || node->kind == NODE_CHOICE ||
                   node_is(node, NODE_BINARY, "+ * / % << >>") || node_is(node, NODE_CALL, "min max");
    for (const Node *operand = node->first; follows && operand; operand = operand->next)
        if (operand->may_be_negative) return true;
    return false;
}

static void infer_sign(Node *node)
{
    node->may_be_negative = may_be_negative(node);
    CSymbol *receiver = node_receiver(node);
    if (receiver) receiver->may_be_negative |= node->may_be_negative || node_is(node->parent, NODE_ASSIGNMENT, "-=");
}

// A macro's parameter is an integer if each of its arguments is.
static void infer_macro_parameter(CSymbol *parameter)
{
    parameter->type = parameter->values.count ? parameter->values.items[0]->type : (CType){0};
    for (uint32_t i = 1; i < parameter->values.count; i++) {
        CType other = parameter->values.items[i]->type;
        if (!ctype_is_integer(other) || !ctype_is_integer(parameter->type))
            parameter->type = (CType){.pointers = MIN(other.pointers, parameter->type.pointers)};
        else if (other.bits < parameter->type.bits)
            parameter->type = other;
    }
}

void infer_types(Reader *reader)
{
    FOR_EACH_POINTER (routine, reader->syntax.routines)
        FOR_EACH_POINTER (node, routine->nodes) link_node(reader, node);
    for (int pass = 0; pass < INFERENCE_PASSES; pass++) {
        FOR_EACH_POINTER (routine, reader->syntax.routines) {
            if (routine->is_macro)
                FOR_EACH_POINTER (parameter, routine->parameters) infer_macro_parameter(parameter);
            FOR_EACH_POINTER (node, routine->nodes) {
                infer_node(reader, node);
                infer_sign(node);
            }
        }
    }
}
