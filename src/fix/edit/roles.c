#include "fix/edit/roles.h"

#include <stdlib.h>

// An odd constant factor of at least this many bits, such as 2654435761u, is taken for a hash's.
enum { HASH_FACTOR_BITS = 17 };
// How many variables and macros a question is followed through.
enum { MOST_FOLLOWED = 200, MOST_MACROS = 3 };

typedef struct {
    const CSymbol *items[MOST_FOLLOWED];
    uint32_t count;
} Followed;

bool is_narrow_arithmetic(const Node *node)
{
    return (node_is(node, NODE_BINARY, "+ - * <<") || node_is(node, NODE_UNARY, "-")) && type_may_be_narrow(node->type);
}

bool is_large_product(const Node *node)
{
    return node_is(node, NODE_BINARY, "* <<") && type_may_be_narrow(node->type) && node->magnitude > INT_BITS;
}

bool may_lose_sign(const Node *node)
{
    if (!is_narrow_arithmetic(node) || (ctype_is_integer(node->type) && !node->type.is_unsigned)) return false;
    if (*node->text == '-') return !node->is_constant;
    for (const Node *operand = node->first; operand; operand = operand->next)
        if (!operand->type.is_unsigned && !operand->is_constant) return true;
    return false;
}

Node *arithmetic_parent(const Node *node)
{
    Node *parent = node->parent;
    if (!parent || parent->type.pointers || parent->type.kind == TYPE_FLOAT) return NULL;
    bool is_first = node == parent->first;
    bool follows = parent->kind == NODE_GROUP || node_is(parent, NODE_UNARY, "- + ~") ||
                   node_is(parent, NODE_BINARY, is_first ? "+ - * / % & | ^ << >>" : "+ - * / % & | ^") ||
                   (parent->kind == NODE_CHOICE && !is_first) || node_is(parent, NODE_CALL, SELECTING_CALLS);
    return follows ? parent : NULL;
}

const Node *arithmetic_top(const Node *node)
{
    while (arithmetic_parent(node)) node = node->parent;
    return node;
}

// What a cast before the operand would directly precede: `A` in `(long)A.x[i]`.
static const Node *exposed_part(const Node *node)
{
    while (node->first && (node->kind == NODE_MEMBER || node->kind == NODE_SUBSCRIPT || node->kind == NODE_UNARY ||
                           (node->kind == NODE_CAST && node->end == node->first->end)))
        node = node->first;
    return node;
}

// The macro's result or parameter whose values take the node's place, or NULL.
static const CSymbol *replaced_by(const Node *node)
{
    node = exposed_part(node);
    if (node->callee && node->callee->is_macro) return node->callee->result;
    return node->kind == NODE_NAME && node->routine->is_macro && node->symbol && node->symbol->is_parameter
               ? node->symbol
               : NULL;
}

bool may_expand(const Node *node)
{
    return replaced_by(node) != NULL;
}

static bool has_loose_value(const CSymbol *symbol, int macros)
{
    if (!macros) return true;
    FOR_EACH_POINTER (value, symbol->values)
        if (value->kind == NODE_BINARY || value->kind == NODE_CHOICE || value->kind == NODE_ASSIGNMENT ||
            (may_expand(value) && has_loose_value(replaced_by(value), macros - 1)))
            return true;
    return false;
}

bool expands_loosely(const Node *node)
{
    return may_expand(node) && has_loose_value(replaced_by(node), MOST_MACROS);
}

static bool is_offset(const Node *node)
{
    const Node *parent = node->parent;
    if (!parent) return false;
    if (parent->kind == NODE_SUBSCRIPT) return node != parent->first;
    return (node_is(parent, NODE_BINARY, "+ -") || node_is(parent, NODE_ASSIGNMENT, "+= -=")) && parent->type.pointers;
}

static bool is_integer_place(const Node *node, int macros)
{
    for (; arithmetic_parent(node); node = node->parent)
        if (node_is(node->parent, NODE_BINARY, "% & | ^ << >>")) return true;
    const CSymbol *receiver = node_receiver(node);
    if (is_offset(node) || (receiver && receiver->type.pointers && node->kind == NODE_BINARY)) return true;
    if (!receiver || !node->routine->is_macro || receiver != node->routine->result || !macros) return false;
    for (uint32_t i = 0; i < receiver->uses.count; i++)
        if (!is_integer_place(receiver->uses.items[i], macros - 1)) return false;
    return receiver->uses.count;
}

static bool is_used_as_integer(const CSymbol *symbol)
{
    FOR_EACH_POINTER (use, symbol->uses)
        if (is_offset(arithmetic_top(use)) || node_is(use->parent, NODE_BINARY, "% << >>")) return true;
    // Such as `SizeT row = blockIdx.x`.
    const Node *value = symbol->values.count ? symbol->values.items[0] : NULL;
    return value && value->kind == NODE_MEMBER && node_is(value->first, NODE_NAME, "threadIdx blockIdx");
}

bool is_surely_integer(const Node *node)
{
    if (node->type.kind != TYPE_UNKNOWN || node->type.pointers) return ctype_is_integer(node->type);
    // Either term of a sum may be a pointer.
    bool is_factor = node_is(node->parent, NODE_BINARY, "* <<");
    if ((is_factor || is_offset(arithmetic_top(node))) && is_integer_place(node, MOST_MACROS)) return true;
    if (node->kind != NODE_NAME || !node->symbol) return false;
    // One variable tells what a template's type is for all.
    const char *type = node->symbol->is_auto ? NULL : node->type.name;
    FOR_EACH_POINTER (symbol, node->routine->symbols) {
        bool is_alike = type && symbol->type.name && !symbol->type.pointers && string_equals(symbol->type.name, type);
        if ((symbol == node->symbol || is_alike) && is_used_as_integer(symbol)) return true;
    }
    return false;
}

// The whole of `x[i][j]` for a use of a local array, and otherwise the use itself.
static const Node *with_subscripts(const CSymbol *symbol, const Node *use)
{
    while (symbol->is_array && use->parent && use->parent->kind == NODE_SUBSCRIPT && use == use->parent->first)
        use = use->parent;
    return use;
}

static bool reaches_index(const Node *node, Followed *followed);

static bool variable_reaches_index(const CSymbol *symbol, Followed *followed)
{
    if ((symbol->type.pointers && !symbol->is_array) ||
        (symbol->is_reference && symbol->is_parameter && symbol->type.kind == TYPE_INTEGER))
        return true;
    for (uint32_t i = 0; i < followed->count; i++)
        if (followed->items[i] == symbol) return false;
    if (followed->count == MOST_FOLLOWED) return true;
    followed->items[followed->count++] = symbol;
    FOR_EACH_POINTER (use, symbol->uses)
        if (reaches_index(with_subscripts(symbol, use), followed)) return true;
    // A method or an operator has callers that are not known, and a macro's variable has such users.
    return !symbol->uses.count || symbol->routine->is_macro;
}

static bool reaches_index(const Node *node, Followed *followed)
{
    for (;; node = node->parent) {
        if (depends_on_wrapping(node)) return false;
        node = arithmetic_top(node);
        const Node *parent = node->parent;
        if (!parent) return false;
        if (is_offset(node) || node_is(parent, NODE_BINARY, COMPARISONS)) return true;
        if (parent->kind == NODE_CAST && parent->type.pointers) return true;
        // What is stored in 64 bits of memory is taken for a count or an offset.
        if (parent->kind == NODE_ASSIGNMENT && node != parent->first && type_is_wide(parent->type) &&
            !node_variable(parent->first))
            return true;
        const CSymbol *receiver = node_receiver(node);
        if (receiver)
            return (receiver->type.kind != TYPE_FLOAT || receiver->type.pointers) &&
                   variable_reaches_index(receiver, followed);
        if (parent->kind != NODE_CAST && !node_is(parent, NODE_UNARY, "++ --") &&
            !(parent->kind == NODE_CALL && string_after(parent->text, "__shfl")))
            return false;
    }
}

bool is_index(const Node *node)
{
    return reaches_index(node, &(Followed){.count = 0});
}

bool holds_index(const CSymbol *symbol)
{
    return variable_reaches_index(symbol, &(Followed){.count = 0});
}

static bool is_hash_constant(Node *node)
{
    node = node_without_parentheses(node);
    if (node->kind == NODE_NUMBER) return node->magnitude >= HASH_FACTOR_BITS && strtoull(node->text, NULL, 0) % 2;
    return node->is_constant && node->type.is_unsigned && node->magnitude >= HASH_FACTOR_BITS;
}

// A helper or a macro may make an index for one caller, and a hash for another.
static bool is_hash_factor(Node *node)
{
    const CSymbol *symbol = node_variable(node_without_parentheses(node));
    bool is_shared = symbol && symbol->is_parameter && symbol->values.count > 1;
    for (uint32_t i = 0; is_shared && i < symbol->values.count; i++)
        if (is_hash_constant(symbol->values.items[i])) return true;
    return is_hash_constant(node);
}

const Node *outside_parentheses(const Node *node)
{
    while (node->parent && node->parent->kind == NODE_GROUP) node = node->parent;
    return node;
}

// Either shift in `i << 24 | i >> 8`.
static bool is_half_of_rotation(const Node *shift)
{
    const Node *half = outside_parentheses(shift);
    if (!node_is(shift, NODE_BINARY, "<< >>") || !node_is(half->parent, NODE_BINARY, "| ^ +")) return false;
    const Node *other = node_without_parentheses(node_sibling(half));
    const CSymbol *variable = node_variable(node_without_parentheses(shift->first));
    return variable && node_is(other, NODE_BINARY, *shift->text == '<' ? ">>" : "<<") &&
           variable == node_variable(node_without_parentheses(other->first));
}

// A rotation, or a complement that is then divided, gives other bits in a wider type even for small values.
static bool depends_on_width(const Node *node)
{
    bool is_complemented = false;
    for (const Node *at = node; at && !type_is_wide(at->type); at = arithmetic_parent(at)) {
        if (is_half_of_rotation(at) || (is_complemented && node_is(at, NODE_BINARY, ">> / %"))) return true;
        if (node_is(at, NODE_BINARY, "&")) is_complemented = false;
        is_complemented |= at != node && node_is(at, NODE_UNARY, "~") && at->type.is_unsigned;
    }
    return false;
}

bool depends_on_wrapping(const Node *node)
{
    if (depends_on_width(node)) return true;
    if (node_is(node, NODE_BINARY, "*") && (is_hash_factor(node->first) || is_hash_factor(node_second(node))))
        return !type_is_wide(node->type);
    bool follows_large_product = false;
    for (const Node *parent; (parent = arithmetic_parent(node)) && !type_is_wide(parent->type); node = parent) {
        if (node_is(parent, NODE_BINARY, "*") && is_hash_factor(node_sibling(node))) return true;
        if (follows_large_product && node_is(parent, NODE_BINARY, "^")) return true;
        if (node_is(parent, NODE_BINARY, ">>") && node_is(node_without_parentheses(parent->first), NODE_BINARY, "<<"))
            return true;
        follows_large_product |= is_large_product(parent);
    }
    return follows_large_product && node_is(node->parent, NODE_ASSIGNMENT, "^=");
}

// Whether something takes the variable itself, and not just its value.
static bool type_matters_at(const Node *use)
{
    const CSymbol *receiver = node_receiver(use);
    const Node *parent = use->parent;
    if (!node_variable(use) || node_is(parent, NODE_UNARY, "&") || node_is(parent, NODE_CALL, "sizeof decltype swap"))
        return true;
    bool is_operand_of_assembly = parent && parent->kind == NODE_CALL && *parent->text == '"';
    return (receiver && receiver->is_reference && receiver->type.kind == TYPE_INTEGER) || is_operand_of_assembly ||
           node_is(parent, NODE_ASSIGNMENT, "^= <<=");
}

bool is_local(const CSymbol *symbol)
{
    return !symbol->is_parameter && symbol != symbol->routine->result;
}

bool can_be_widened(const CSymbol *symbol)
{
    const Routine *routine = symbol->routine;
    CType element = symbol->type;
    if (symbol->is_array) element.pointers = 0;
    if (!type_may_be_narrow(element) || element.bits == 1 || symbol->is_reference || symbol->is_extern ||
        symbol->is_auto || !symbol->spelling.end || (routine->is_kernel && symbol->index <= routine->parameters.count))
        return false;
    bool is_result = symbol == symbol->routine->result;
    for (uint32_t i = 0; !is_result && i < symbol->uses.count; i++)
        if (type_matters_at(with_subscripts(symbol, symbol->uses.items[i]))) return false;
    return true;
}
