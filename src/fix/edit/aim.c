// Marks what a fault asks for. The compiler's line information names a statement, but not the operation in it, so all
// of the statement's index arithmetic that could be the culprit is marked.
#include "fix/edit/widening.h"

// How many definitions, calls and macros lie between a statement and the furthest that is searched.
enum { DEEPEST_SEARCH = 4 };

typedef struct {
    Widening *widening;
    const Fault *fault;
    uint32_t depth;
} Aim;

typedef bool Attempt(const Aim *aim, const Node *node);

static bool aim_at_nodes(Aim aim, NodeList nodes);

// In `i - low < n` a negative difference is meant to look large. In `i < n - k` it is not.
static bool tests_range(const Node *node)
{
    if (!node_is(node, NODE_BINARY, "-")) return false;
    node = outside_parentheses(node);
    return node_is(node->parent, NODE_BINARY, "< <= >=") && node == node->parent->first;
}

static bool want(const Aim *aim, const Node *operation)
{
    if (aim->fault->cause == CAUSE_SIGN && tests_range(operation)) return false;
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
    return is_large_product(node) && !is_mixed(node) && (ctype_is_integer(node->type) || is_index(node));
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

// Such as a count that a sum is divided by.
static bool at_any_product(const Aim *aim, const Node *node)
{
    if (!is_integer_product(node) || !want(aim, node)) return false;
    const Symbol *receiver = node_receiver(arithmetic_top(node));
    if (receiver && receiver->type.bits == 32 && !node_is(arithmetic_top(node), NODE_BINARY, "/ % >> &"))
        widen(aim, receiver);
    return true;
}

static bool at_arithmetic(const Aim *aim, const Node *node)
{
    return is_narrow_arithmetic(node) && !node->is_constant && !is_mixed(node) && is_index(node) && want(aim, node);
}

// Such as a bound that is kept in a struct.
static bool at_any_arithmetic(const Aim *aim, const Node *node)
{
    return is_narrow_arithmetic(node) && ctype_is_integer(node->type) && node->magnitude > INT_BITS &&
           !is_mixed(node) && want(aim, node);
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
    if (receiver && receiver->type.is_unsigned && node->may_be_negative && holds_index(receiver)) widen(aim, receiver);
    return may_lose_sign(node) && (node->may_be_negative || !aim->depth) && is_index(node) && want(aim, node);
}

static bool at_difference(const Aim *aim, const Node *node)
{
    return node->may_be_negative && at_lost_sign(aim, node);
}

static bool at_mask(const Aim *aim, const Node *node)
{
    // A signed mask is extended with its sign, and cuts nothing.
    if (!node_is(node, NODE_UNARY, "~ -") || !type_may_be_narrow(node->type) ||
        (ctype_is_integer(node->type) && !node->type.is_unsigned))
        return false;
    const Node *top = outside_parentheses(node);
    const Symbol *receiver = node_receiver(top);
    bool masks = node_is(top->parent, NODE_BINARY, "&") || node_is(top->parent, NODE_ASSIGNMENT, "&=");
    if (masks ? ctype_is_integer(node_sibling(top)->type) && !type_is_wide(node_sibling(top)->type)
              : !receiver || *node->text == '-')
        return false;
    if (!is_editable(aim->widening, node->routine) || expands_loosely(node)) return false;
    node_marks(aim->widening, node->first)->cast = CAST_UNSIGNED;
    if (top->parent->kind == NODE_INITIALISE) widen(aim, receiver);
    return true;
}

// Where a value that has 64 bits, or may have, is put into fewer.
static bool narrows(const Aim *aim, const Node *node, bool is_wide)
{
    const Node *parent = node->parent;
    if (!is_wide || !parent || node->is_constant || is_mixed(node)) return false;
    if (node_is(node, NODE_BINARY, "& %") && node_second(node)->is_constant && node->magnitude < INT_BITS) return false;
    if (aim->depth && wraps_on_purpose(aim->widening, node)) return false;
    if (parent->kind == NODE_CAST && type_may_be_narrow(parent->type) && parent->type.bits != 1) {
        if (!ctype_is_integer(parent->type) && !is_index(parent)) return false;
        retype_cast(aim->widening, parent);
        return node_marks(aim->widening, parent)->is_retyped;
    }
    const Symbol *receiver = node_receiver(node);
    return receiver && (receiver->type.kind == TYPE_INTEGER || holds_index(receiver)) && widen(aim, receiver);
}

static CType destination_type(const Node *node)
{
    const Symbol *receiver = node_receiver(node);
    CType type = receiver                                          ? receiver->type
                 : node->parent && node->parent->kind == NODE_CAST ? node->parent->type
                                                                   : (CType){0};
    if (receiver && receiver->is_array) type.pointers = 0;
    return type;
}

static bool goes_into_short(const Node *node)
{
    return ctype_is_integer(destination_type(node)) && destination_type(node).bits < 32;
}

static bool at_narrowing(const Aim *aim, const Node *node)
{
    bool is_address = node->type.pointers && node->parent && node->parent->kind == NODE_CAST;
    return narrows(aim, node, (type_is_wide(node->type) && !goes_into_short(node) && is_index(node)) || is_address);
}

// The value's type is not known here, or what it is used for.
static bool at_possible_narrowing(const Aim *aim, const Node *node)
{
    bool is_unknown = node->type.kind == TYPE_UNKNOWN && !node->type.pointers;
    return narrows(aim, node, !goes_into_short(node) && (type_is_wide(node->type) || (is_unknown && is_index(node))));
}

static bool at_conversion(const Aim *aim, const Node *node)
{
    bool may_be_float = node->type.kind != TYPE_INTEGER && !node->type.pointers;
    return narrows(aim, node,
                   may_be_float && ctype_is_integer(destination_type(node)) && !goes_into_short(node) &&
                       is_index(node));
}

// A cast to a byte or a short is most often meant, so it comes last.
static bool at_short_index(const Aim *aim, const Node *node)
{
    return narrows(aim, node,
                   goes_into_short(node) && ctype_is_integer(node->type) &&
                       destination_type(node).bits < node->type.bits && is_index(node));
}

static bool at_lambdas_of(const Aim *aim, const Routine *routine, uint32_t place)
{
    bool is_found = false;
    for (uint32_t i = routine->parameters.count + 1; i < routine->symbols.count; i++) {
        const Symbol *symbol = routine->symbols.items[i];
        if (symbol->is_parameter && symbol->place == place && symbol->type.bits == 32 && symbol->uses.count &&
            holds_index(symbol))
            is_found |= widen(aim, symbol);
    }
    return is_found;
}

// A variable that is called holds a lambda of this function, or of one that calls it.
static bool at_lambda_argument(const Aim *aim, const Node *node)
{
    if (!node->parent || node->parent->kind != NODE_CALL || !node->parent->symbol || !type_is_wide(node->type))
        return false;
    if (!node->parent->symbol->is_parameter) return at_lambdas_of(aim, node->routine, argument_place(node));
    bool is_found = false;
    NodeList calls = node->routine->result->uses;
    for (uint32_t i = 0; i < calls.count; i++)
        is_found |= at_lambdas_of(aim, calls.items[i]->routine, argument_place(node));
    return is_found;
}

// `(int64_t)high << 32 | low`
static bool at_low_half(const Aim *aim, const Node *node)
{
    if (!node_is(node->parent, NODE_BINARY, "| +") || !is_editable(aim->widening, node->routine)) return false;
    const Node *high = node_without_parentheses(node_sibling(node));
    if (!node_is(high, NODE_BINARY, "<<") || !node_is(node_second(high), NODE_NUMBER, "32")) return false;
    while (node->kind == NODE_GROUP || (node->kind == NODE_CAST && type_is_wide(node->type))) node = node->first;
    if (expands_loosely(node) && node->parent->kind != NODE_GROUP) return false;
    node_marks(aim->widening, node)->cast = CAST_LOW_HALF;
    return true;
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

// Searches the nodes that make a symbol's value, once for each fault.
static bool search_behind(const Aim *aim, const Symbol *symbol, NodeList nodes)
{
    SymbolMarks *marks = symbol_marks(aim->widening, symbol);
    if (marks->searched_for != aim->fault && aim->depth < DEEPEST_SEARCH) {
        marks->searched_for = aim->fault;
        marks->holds_culprit = false;
        marks->holds_culprit = aim_at_nodes((Aim){aim->widening, aim->fault, aim->depth + 1}, nodes);
    }
    return marks->searched_for == aim->fault && marks->holds_culprit;
}

static bool at_values_of(const Aim *aim, const Symbol *symbol)
{
    NodeList nodes = {0};
    for (uint32_t i = 0; i < symbol->values.count && symbol_marks(aim->widening, symbol)->searched_for != aim->fault;
         i++)
        if (!symbol->values.items[i]->routine->is_host)
            list_tree(aim->widening->arena, symbol->values.items[i], &nodes);
    bool is_found = search_behind(aim, symbol, nodes);
    bool may_count_far = symbol->is_stepped && symbol->uses.items[0]->magnitude >= INT_BITS;
    if (may_count_far &&
        (aim->fault->cause == CAUSE_SUM || aim->fault->cause == CAUSE_COUNTER || aim->fault->cause == CAUSE_SIGN))
        is_found |= widen(aim, symbol);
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
    return node->callee && node->callee->is_macro && search_behind(aim, node->callee->result, node->callee->nodes);
}

// For each cause, groups of attempts, each ended by NULL. The first group that marks anything is the last to be tried.
#define OTHERWISE NULL
static Attempt *const *const ATTEMPTS[] = {
    [CAUSE_PRODUCT] = (Attempt *const[]){at_index_product, at_macro, OTHERWISE, at_any_product, OTHERWISE,
                                         at_definition, OTHERWISE, NULL},
    [CAUSE_SUM] = (Attempt *const[]){at_large_arithmetic, at_step, at_macro, OTHERWISE, at_definition, OTHERWISE,
                                     at_any_arithmetic, OTHERWISE, NULL},
    [CAUSE_SIGN] =
        (Attempt *const[]){at_difference, at_macro, OTHERWISE, at_lost_sign, OTHERWISE, at_definition, OTHERWISE, NULL},
    [CAUSE_COUNTER] = (Attempt *const[]){at_step, at_index_product, at_macro, OTHERWISE, at_large_arithmetic, OTHERWISE,
                                         at_definition, OTHERWISE, NULL},
    [CAUSE_NARROWING] =
        (Attempt *const[]){at_narrowing, at_lambda_argument, at_mask, at_macro, OTHERWISE, at_possible_narrowing,
                           OTHERWISE, at_short_index, OTHERWISE, at_definition, OTHERWISE, NULL},
    [CAUSE_CONVERSION] = (Attempt *const[]){at_conversion, at_macro, OTHERWISE, at_definition, OTHERWISE, NULL},
    [CAUSE_HALVES] = (Attempt *const[]){at_low_half, at_macro, OTHERWISE, NULL},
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
        if (fault->is_sweeping)
            try_on_all(&aim, routine->nodes,
                       fault->cause == CAUSE_CONVERSION ? at_conversion : at_product_of_variables);
    }
}
