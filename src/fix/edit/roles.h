// What a value is used for, and what is safe to do to it.
// An index may be widened. A hash may not, since it is meant to wrap.
#ifndef CUWIDTH_FIX_EDIT_ROLES_H
#define CUWIDTH_FIX_EDIT_ROLES_H

#include "front/source/tree.h"

enum { INT_BITS = 31 };

#define COMPARISONS "< > <= >= == !="
// Each takes arguments of one type, and returns that type.
#define SELECTING_CALLS "min max abs clamp"

// `+`, `-`, `*`, `<<` or a negation, whose result may be a 32-bit integer.
bool is_narrow_arithmetic(const Node *node);
// Such a product or shift, of values that may be large.
bool is_large_product(const Node *node);
// Such an operation that may be unsigned and have a negative result, which is right only modulo 2^32.
bool may_lose_sign(const Node *node);

// The integer operation or parentheses whose value is computed from this node's, and so has its width; or NULL.
Node *arithmetic_parent(const Node *node);
const Node *arithmetic_top(const Node *node);
// The outermost parentheses that hold only this node, or else the node.
const Node *outside_parentheses(const Node *node);
// Whether the preprocessor replaces the start of this operand: it is a macro, or a macro's parameter.
bool may_expand(const Node *node);
// Whether it is known to become several operands with no parentheses around them. A cast before it would take only the
// first, and new parentheses would group them anew.
bool expands_loosely(const Node *node);
// Whether its type or its place shows the value to be an integer.
bool is_surely_integer(const Node *node);
// Whether the value reaches an address or a comparison, as opposed to being data.
bool is_index(const Node *node);
bool holds_index(const CSymbol *symbol);
// Whether the value goes into a hash or other work on bits, which depends on its width.
bool depends_on_wrapping(const Node *node);
// Whether the variable, parameter or result can be given another type with no change outside these files.
bool can_be_widened(const CSymbol *symbol);
// Neither a parameter nor a result, so no other function sees its type.
bool is_local(const CSymbol *symbol);

#endif
