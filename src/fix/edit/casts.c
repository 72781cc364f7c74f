// Chooses the operand that makes each operation 64-bit, and adds the casts that the code around a wider value needs.
#include "fix/edit/widening.h"

// A variable as small as `threadIdx.x + 1` is not widened: it is in most of a kernel's sums, which would all slow down.
enum { SMALL_MAGNITUDE = THREAD_MAGNITUDE + 1 };

static bool is_wide_now(Widening *widening, const Node *node)
{
    return type_is_wide(node->type) || node_marks(widening, node)->is_widened;
}

// The operand whose cast makes an operation wide, or NULL. The first that varies is best, since a reader looks there,
// but a division is left to be done in 32 bits.
static const Node *operand_to_cast(const Node *node, bool takes_any)
{
    if (!is_narrow_arithmetic(node) && node->kind != NODE_GROUP) {
        if (!is_surely_integer(node) || (!takes_any && (node->is_constant || node->kind == NODE_BINARY))) return NULL;
        if (may_expand(node) && node->parent->kind == NODE_GROUP) return node->parent;
        return expands_loosely(node) ? NULL : node;
    }
    for (const Node *operand = node->first; operand; operand = operand->next) {
        const Node *found = arithmetic_parent(operand) ? operand_to_cast(operand, takes_any) : NULL;
        if (found) return found;
    }
    return NULL;
}

// NULL unless the operation must be wide and no operand is wide yet.
static const Node *operand_to_widen(Widening *widening, const Node *operation)
{
    if (!node_marks(widening, operation)->must_be_wide) return NULL;
    for (const Node *operand = operation->first; operand; operand = operand->next)
        if (arithmetic_parent(operand) && is_wide_now(widening, operand)) return NULL;
    const Node *varying = operand_to_cast(operation, false);
    return varying ? varying : operand_to_cast(operation, true);
}

// Whether a 64-bit type does no harm here, and costs no division.
static bool is_plain_use(const Node *use)
{
    for (; arithmetic_parent(use); use = use->parent)
        if (use->parent->kind != NODE_GROUP && !node_is(use->parent, NODE_BINARY, "+ - *")) return false;
    const Node *parent = use->parent;
    if (!parent) return false;
    if (node_is(parent, NODE_BINARY, COMPARISONS)) return !use->may_be_negative;
    const CSymbol *receiver = parent->kind == NODE_CALL ? NULL : node_receiver(use);
    return parent->kind == NODE_SUBSCRIPT || parent->type.pointers || (receiver && !receiver->is_auto);
}

static bool is_computed_in_place(const Node *node)
{
    if (node->kind == NODE_MEMBER) return node_is(node->first, NODE_NAME, "threadIdx blockIdx blockDim gridDim");
    if (node->type.kind == TYPE_FLOAT || node->kind == NODE_SUBSCRIPT || node->kind == NODE_CALL ||
        node->kind == NODE_CAST || node_is(node, NODE_UNARY, "*") || is_large_product(node) ||
        node_is(node, NODE_BINARY, "-"))
        return false;
    for (const Node *operand = node->first; operand; operand = operand->next)
        if (!is_computed_in_place(operand)) return false;
    return true;
}

// A variable such as `int row = blockIdx.x` is widened once, in place of a cast at each use. One that is loaded keeps
// the type of its element.
static bool widen_definition(Widening *widening, const Node *operand)
{
    const CSymbol *symbol = operand->kind == NODE_NAME ? operand->symbol : NULL;
    if (!symbol || symbol->is_parameter || symbol->is_stepped || symbol->values.count != 1 || symbol->previous ||
        symbol->next || operand->is_constant || operand->magnitude <= SMALL_MAGNITUDE || symbol->routine->is_macro ||
        routine_marks(widening, symbol->routine)->has_host_fault ||
        routine_marks(widening, symbol->routine)->is_cautious || symbol_marks(widening, symbol)->is_widened ||
        symbol->type.is_unsigned || !is_computed_in_place(symbol->values.items[0]))
        return false;
    FOR_EACH_POINTER (use, symbol->uses)
        if (!is_plain_use(use) || depends_on_wrapping(use)) return false;
    return widen_symbol(widening, symbol, false);
}

static void cast_operand(Widening *widening, const Node *operand)
{
    NodeMarks *marks = node_marks(widening, operand);
    marks->is_widened = true;
    // `(int)blockIdx.x` needs no second cast.
    if (operand->kind == NODE_CAST && ctype_is_integer(operand->type) && operand->type.bits == 32 &&
        !operand->type.is_unsigned && operand->first->kind == NODE_MEMBER && is_computed_in_place(operand->first))
        marks->is_retyped = true;
    else
        marks->cast = takes_unsigned_cast(widening, operand) ? CAST_UNSIGNED : CAST_SIGNED;
    while ((operand = arithmetic_parent(operand)) && !is_wide_now(widening, operand))
        node_marks(widening, operand)->is_widened = true;
}

static bool is_unsigned_now(Widening *widening, const Node *node)
{
    const NodeMarks *marks = node_marks(widening, node);
    if (marks->cast == CAST_SIGNED || marks->cast == CAST_UNSIGNED) return marks->cast == CAST_UNSIGNED;
    if (marks->is_retyped) return node->type.is_unsigned && takes_unsigned_cast(widening, node);
    if (!marks->is_widened) return node->type.is_unsigned;
    const CSymbol *variable = node_variable(node);
    if (variable && variable->is_auto) return is_unsigned_now(widening, variable->values.items[0]);
    for (const Node *operand = node->first; operand; operand = operand->next)
        if (arithmetic_parent(operand) && is_wide_now(widening, operand) && is_unsigned_now(widening, operand))
            return true;
    return marks->is_unsigned;
}

// Whether two arguments need one type, as in `min(a, b)` or `template <class T> T ceil_div(T a, T b)`.
static bool must_match(const Node *argument, const Node *other)
{
    const Node *call = argument->parent;
    if (call->callee && call->callee->is_macro) return false;
    if (node_is(call, NODE_CALL, SELECTING_CALLS)) return true;
    const CSymbol *a = argument_parameter(argument, call->callee), *b = argument_parameter(other, call->callee);
    return a && b && a->type.name && b->type.name && !b->type.pointers && string_equals(a->type.name, b->type.name);
}

static void match_arguments(Widening *widening, const Node *argument)
{
    bool is_unsigned = is_unsigned_now(widening, argument);
    for (const Node *other = argument->parent->first; other; other = other->next) {
        bool is_same = is_wide_now(widening, other) && is_unsigned_now(widening, other) == is_unsigned;
        if (other != argument && must_match(argument, other) && !is_same && other->type.kind != TYPE_FLOAT)
            node_marks(widening, other)->cast = is_unsigned ? CAST_UNSIGNED : CAST_SIGNED;
    }
}

// Whether a wider argument would call another overload, other than one that takes it as an index.
static bool changes_overload(const Node *argument)
{
    bool takes[2] = {false, false};
    for (Routine *callee = argument->parent->callee; callee; callee = call_target(argument->parent, callee->overload)) {
        const CSymbol *parameter = argument_parameter(argument, callee);
        if (parameter->uses.count && holds_index(parameter)) return false;
        takes[type_is_wide(parameter->type)] = true;
    }
    return takes[false] && takes[true];
}

// `printf` would read the wrong bytes, braces allow no narrowing, and a call would go to another overload.
static bool needs_old_type(Widening *widening, const Node *node)
{
    const Node *parent = node->parent;
    if (parent->kind == NODE_LIST) return !node_marks(widening, node)->is_large;
    if (parent->kind != NODE_CALL) return false;
    const CSymbol *parameter = node_receiver(node);
    if (strcasestr(parent->text, "printf") || *parent->text == '"') return true;
    if (changes_overload(node)) return true;
    if (parameter && (type_is_wide(parameter->type) || symbol_marks(widening, parameter)->is_widened)) return false;
    if (routine_marks(widening, node->routine)->is_cautious) return true;
    if (routine_marks(widening, node->routine)->has_host_fault) return false;
    // A template would do its own arithmetic, such as a hash, in the wider type.
    return parameter && parameter->type.name && !parameter->routine->is_macro && !holds_index(parameter);
}

static void adapt_context(Widening *widening, const Node *node)
{
    NodeMarks *marks = node_marks(widening, node);
    const Node *parent = node->parent;
    if (!marks->is_widened || !parent || marks->cast != CAST_NONE) return;
    if (needs_old_type(widening, node)) {
        marks->cast = CAST_BACK;
    } else if (parent->kind == NODE_CALL) {
        match_arguments(widening, node);
    } else if (node_is(parent, NODE_BINARY, "< <= > >=")) {
        // `x < width` with an unsigned width also turns a negative x away, and would no longer.
        const Node *other = node_sibling(node);
        bool was_unsigned = !type_is_wide(other->type) && (other->type.is_unsigned || node->type.is_unsigned);
        const CSymbol *variable = node_variable(node);
        if (was_unsigned && node->may_be_negative && !is_unsigned_now(widening, node) && !marks->must_be_signed &&
            !(variable && symbol_marks(widening, variable)->must_be_signed))
            marks->cast = CAST_UNSIGNED;
    }
}

static bool widen_definitions(Widening *widening)
{
    bool is_any = false;
    for (uint32_t r = 0; r < widening->touched.count; r++) {
        FOR_EACH_POINTER (node, widening->touched.items[r]->nodes) {
            const Node *operand = operand_to_widen(widening, node);
            is_any |= operand && widen_definition(widening, operand);
        }
    }
    return is_any;
}

void choose_casts(Widening *widening)
{
    while (widen_definitions(widening)) propagate_widths(widening);
    for (uint32_t r = 0; r < widening->touched.count; r++) {
        const Routine *routine = widening->touched.items[r];
        FOR_EACH_POINTER (node, routine->nodes) {
            const Node *operand = operand_to_widen(widening, node);
            if (operand) cast_operand(widening, operand);
        }
        FOR_EACH_POINTER (node, routine->nodes) adapt_context(widening, node);
    }
}
