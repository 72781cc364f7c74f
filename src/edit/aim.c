// Marks what a fault asks for. The compiler's line information names a statement, but not the operation in it, so all
// of the statement's index arithmetic that could be the culprit is marked.
#include "edit/widening.h"

// How many definitions, calls and macros lie between a statement and the furthest that is searched.
enum { DEEPEST_SEARCH = 4, INT_BITS = 31 };

typedef struct {
    Widening *widening;
    const Fault *fault;
    uint32_t depth;
} Aim;

typedef bool Attempt(const Aim *aim, const Node *node);

static bool aim_at_nodes(Aim aim, NodeList nodes);

static bool want(const Aim *aim, const Node *operation)
{
    want_wide(aim->widening, operation);
    NodeMarks *marks = node_marks(aim->widening, operation);
    marks->is_aimed = marks->is_wanted;
    marks->wants_sign |= aim->fault->cause == CAUSE_SIGN;
    return marks->is_wanted;
}

static bool widen(const Aim *aim, const Symbol *symbol)
{
    if (!symbol || !widen_symbol(aim->widening, symbol, true)) return false;
    symbol_marks(aim->widening, symbol)->wants_sign |= aim->fault->cause == CAUSE_SIGN;
    return true;
}

// The arrays of a block or a thread are too small for a 32-bit subscript to wrap.
static bool is_wide_index(const Node *node)
{
    const Node *parent = arithmetic_top(node)->parent;
    return is_index(node) && !(parent && parent->kind == NODE_SUBSCRIPT && node_variable(parent));
}

static bool is_integer_product(const Node *node)
{
    return is_large_product(node) && !is_mixed(node) && (type_is_integer(node->type) || is_index(node));
}

static bool at_index_product(const Aim *aim, const Node *node)
{
    return is_integer_product(node) && is_wide_index(node) && want(aim, node);
}

static bool at_product_of_variables(const Aim *aim, const Node *node)
{
    return is_large_product(node) && !node->first->is_constant && !node_second(node)->is_constant &&
           at_index_product(aim, node);
}

static bool at_any_product(const Aim *aim, const Node *node)
{
    return is_integer_product(node) && want(aim, node);
}

static bool at_arithmetic(const Aim *aim, const Node *node)
{
    return is_narrow_arithmetic(node) && !node->is_constant && !is_mixed(node) && is_index(node) && want(aim, node);
}

static bool at_large_arithmetic(const Aim *aim, const Node *node)
{
    return node->magnitude > INT_BITS && is_wide_index(node) && at_arithmetic(aim, node);
}

static bool at_step(const Aim *aim, const Node *node)
{
    bool steps = node_is(node, NODE_ASSIGNMENT, "+= -= *=") || node_is(node, NODE_UNARY, "++ --");
    const Symbol *symbol = steps ? node_variable(node->first) : NULL;
    return symbol && holds_index(symbol) && widen(aim, symbol);
}

static bool at_lost_sign(const Aim *aim, const Node *node)
{
    const Symbol *receiver = node_receiver(node);
    if (receiver && receiver->type.is_unsigned && may_be_negative(node) && holds_index(receiver)) widen(aim, receiver);
    return may_lose_sign(node) && (may_be_negative(node) || !aim->depth) && is_index(node) && want(aim, node);
}

static bool at_difference(const Aim *aim, const Node *node)
{
    return may_be_negative(node) && at_lost_sign(aim, node);
}

static bool at_mask(const Aim *aim, const Node *node)
{
    if (!node_is(node, NODE_UNARY, "~ -") || type_is_wide(node->type)) return false;
    const Node *top = node;
    while (top->parent && top->parent->kind == NODE_GROUP) top = top->parent;
    const Symbol *receiver = node_receiver(top);
    if (!receiver && !node_is(top->parent, NODE_BINARY, "&")) return false;
    if (!is_editable(aim->widening, node->routine)) return false;
    node_marks(aim->widening, node->first)->cast = CAST_UNSIGNED;
    if (top->parent->kind == NODE_INITIALISE) widen(aim, receiver);
    return true;
}

// Where a value that has 64 bits, or may have, is put into fewer.
static bool narrows(const Aim *aim, const Node *node, bool is_wide)
{
    const Node *parent = node->parent;
    if (!is_wide || !parent || node->is_constant || is_mixed(node)) return false;
    if (parent->kind == NODE_CAST && type_may_be_narrow(parent->type) && parent->type.bits != 1) {
        if (!type_is_integer(parent->type) && !is_index(parent)) return false;
        retype_cast(aim->widening, parent);
        return node_marks(aim->widening, parent)->is_retyped;
    }
    const Symbol *receiver = node_receiver(node);
    return receiver && (receiver->type.kind == TYPE_INTEGER || holds_index(receiver)) && widen(aim, receiver);
}

static bool at_narrowing(const Aim *aim, const Node *node)
{
    bool is_address = node->type.pointers && node->parent && node->parent->kind == NODE_CAST;
    return narrows(aim, node, type_is_wide(node->type) || is_address);
}

static bool at_possible_narrowing(const Aim *aim, const Node *node)
{
    return narrows(aim, node, node->type.kind == TYPE_UNKNOWN && !node->type.pointers && is_index(node));
}

// A `short` counter, or a byte that takes an int.
static bool at_short_variable(const Aim *aim, const Node *node)
{
    const Symbol *receiver = node_receiver(node);
    CType target = receiver                                          ? receiver->type
                   : node->parent && node->parent->kind == NODE_CAST ? node->parent->type
                                                                     : node->type;
    return narrows(aim, node, type_is_integer(target) && type_is_integer(node->type) && target.bits < node->type.bits);
}

// In the order of their nodes.
static NodeList nodes_within(const Aim *aim, const Routine *routine, Extent extent)
{
    NodeList nodes = {0};
    for (uint32_t i = 0; i < routine->nodes.count; i++)
        if (extents_overlap(node_extent(node_root(routine->nodes.items[i])), extent))
            LIST_PUSH(aim->widening->arena, nodes, routine->nodes.items[i]);
    return nodes;
}

static void list_tree(Arena *arena, Node *node, NodeList *nodes)
{
    for (Node *operand = node->first; operand; operand = operand->next) list_tree(arena, operand, nodes);
    LIST_PUSH(arena, *nodes, node);
}

static bool at_values_of(const Aim *aim, const Symbol *symbol)
{
    SymbolMarks *marks = symbol_marks(aim->widening, symbol);
    if (marks->is_searched || aim->depth == DEEPEST_SEARCH) return false;
    marks->is_searched = true;
    NodeList nodes = {0};
    for (uint32_t i = 0; i < symbol->values.count; i++)
        if (!symbol->values.items[i]->routine->is_host)
            list_tree(aim->widening->arena, symbol->values.items[i], &nodes);
    bool is_found = aim_at_nodes((Aim){aim->widening, aim->fault, aim->depth + 1}, nodes);
    if (symbol->is_stepped && aim->fault->cause != CAUSE_NARROWING && symbol->uses.count &&
        symbol->uses.items[0]->magnitude >= INT_BITS && aim->fault->cause != CAUSE_PRODUCT)
        is_found |= widen(aim, symbol);
    marks->is_searched = false;
    return is_found;
}

// The compiler often does an operation where its result is used.
static bool at_definition(const Aim *aim, const Node *node)
{
    const Symbol *symbol = node->kind == NODE_CALL && node->callee ? node->callee->result : node_variable(node);
    return symbol && !node->is_constant && node->type.kind != TYPE_FLOAT && is_index(node) && at_values_of(aim, symbol);
}

// A macro's code has the line of its use.
static bool at_macro(const Aim *aim, const Node *node)
{
    return node->callee && node->callee->is_macro && aim->depth < DEEPEST_SEARCH &&
           aim_at_nodes((Aim){aim->widening, aim->fault, aim->depth + 1}, node->callee->nodes);
}

// For each cause, groups of attempts, each ended by NULL. The first group that marks anything is the last to be tried.
#define OTHERWISE NULL
static Attempt *const *const ATTEMPTS[] = {
    [CAUSE_PRODUCT] = (Attempt *const[]){at_index_product, at_macro, OTHERWISE, at_any_product, OTHERWISE,
                                         at_definition, OTHERWISE, NULL},
    [CAUSE_SUM] = (Attempt *const[]){at_large_arithmetic, at_step, at_macro, OTHERWISE, at_definition, OTHERWISE, NULL},
    [CAUSE_SIGN] =
        (Attempt *const[]){at_difference, at_macro, OTHERWISE, at_lost_sign, OTHERWISE, at_definition, OTHERWISE, NULL},
    [CAUSE_COUNTER] = (Attempt *const[]){at_step, at_index_product, at_macro, OTHERWISE, at_large_arithmetic, OTHERWISE,
                                         at_definition, OTHERWISE, NULL},
    [CAUSE_NARROWING] = (Attempt *const[]){at_narrowing, at_macro, OTHERWISE, at_possible_narrowing, at_short_variable,
                                           OTHERWISE, at_definition, OTHERWISE, NULL},
    [CAUSE_MASK] = (Attempt *const[]){at_mask, at_macro, OTHERWISE, at_definition, OTHERWISE, NULL},
};

static bool try_on_all(const Aim *aim, NodeList nodes, Attempt *attempt)
{
    bool is_found = false;
    for (uint32_t i = 0; i < nodes.count; i++) is_found |= attempt(aim, nodes.items[i]);
    return is_found;
}

static bool aim_at_nodes(Aim aim, NodeList nodes)
{
    bool is_found = false, is_thorough = aim.fault->is_thorough;
    for (Attempt *const *attempt = ATTEMPTS[aim.fault->cause]; *attempt && (!is_found || is_thorough); attempt++)
        for (; *attempt; attempt++) is_found |= try_on_all(&aim, nodes, *attempt);
    if (is_thorough) {
        is_found |= try_on_all(&aim, nodes, aim.depth ? at_large_arithmetic : at_arithmetic);
        is_found |= try_on_all(&aim, nodes, at_narrowing);
        is_found |= try_on_all(&aim, nodes, at_step);
    }
    return is_found;
}

void aim_at_fault(Widening *widening, const Fault *fault)
{
    Aim aim = {widening, fault, 0};
    for (uint32_t i = 0; i < widening->proposer->syntax.routines.count; i++) {
        const Routine *routine = widening->proposer->syntax.routines.items[i];
        if (!extents_overlap((Extent){routine->file, routine->start, routine->end}, fault->statement)) continue;
        routine_marks(widening, routine)->is_cautious |= fault->is_cautious;
        aim_at_nodes(aim, nodes_within(&aim, routine, fault->statement));
        if (fault->is_sweeping) try_on_all(&aim, routine->nodes, at_product_of_variables);
    }
}
