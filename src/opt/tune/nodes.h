// The values that a kernel computes, as a graph in single-assignment form. Each is exactly what the machine computes:
// unlike the checker's form, it takes nothing about the launch for granted. Equal values share a node where they can.
#ifndef CUWIDTH_OPT_TUNE_NODES_H
#define CUWIDTH_OPT_TUNE_NODES_H

#include "base/wide.h"
#include "ir/code/code.h"
#include "opt/tune/flow.h"
#include "opt/tune/sums.h"

typedef enum {
    NODE_CONSTANT,
    NODE_SPECIAL,   // `index` is a Special
    NODE_PARAMETER, // `bits` of parameter `index`, from byte `constant` on
    NODE_PARAMETER_ADDRESS,
    NODE_PURE,
    NODE_PHI,
    NODE_UNKNOWN,
} NodeKind;

// The `mode` of a quotient or a remainder. They differ only in what a divisor of zero gives.
typedef enum {
    DIVISION_PLAIN,
    DIVISION_IMPLIED,  // a remainder that is the dividend less the divisor times a third argument, the quotient
    DIVISION_BYPASSED, // done in 32 bits whenever both arguments fit
} DivisionMode;

// Negations, complements, multiply-adds and shifts to the left by a constant are sums and products here.
typedef struct {
    uint8_t kind; // NodeKind
    uint8_t bits;
    bool is_uniform; // throughout a launch, and cheap to compute again from its parameters and sizes
    uint8_t steps;   // that this takes
    Operation operation;
    uint32_t arguments[3]; // NO_INDEX past the last; they come before the node
    uint32_t index;
    uint64_t constant;
    uint32_t *inputs;   // of a phi: one for each predecessor of its block
    uint32_t block;     // dominates all its uses
    uint32_t statement; // that first computes it
    Sum sum;            // over other nodes of its width; just itself if it is no sum
} Node;

typedef struct {
    Arena *arena;
    const Flow *flow;
    LIST(Node) all;
    Sums sums;
    NameTable *known;
    uint32_t block, statement; // where new nodes are computed
} Nodes;

// These return a node's number. Pointers to nodes do not survive them.
uint32_t node_of_constant(Nodes *nodes, uint64_t constant, unsigned bits);
// For a special register, a parameter or its address.
uint32_t node_of_leaf(Nodes *nodes, NodeKind kind, unsigned bits, uint32_t index, uint64_t offset);
// For a phi or an unknown value, which equals no other.
uint32_t node_fresh(Nodes *nodes, NodeKind kind, unsigned bits);
uint32_t node_of_operation(Nodes *nodes, Operation operation, uint32_t a, uint32_t b, uint32_t c);
// An operation whose result is as wide as its first argument.
uint32_t node_of_pair(Nodes *nodes, Op op, bool is_signed, uint32_t a, uint32_t b);
uint32_t node_of_comparison(Nodes *nodes, Comparison comparison, bool is_signed, uint32_t a, uint32_t b);
uint32_t node_resized(Nodes *nodes, uint32_t node, unsigned bits, bool is_signed);

static inline Node *node_at(const Nodes *nodes, uint32_t node)
{
    return &nodes->all.items[node];
}

static inline const Node *node_argument(const Nodes *nodes, const Node *node, unsigned index)
{
    return node_at(nodes, node->arguments[index]);
}

static inline bool node_is(const Node *node, Op op)
{
    return node->kind == NODE_PURE && node->operation.op == op;
}

static inline bool node_is_signed(const Node *node)
{
    return type_is_signed(node->operation.from);
}

// Whether it is this operation with a constant as its second argument, which is then stored.
static inline bool node_is_with_constant(const Nodes *nodes, const Node *node, Op op, uint64_t *constant)
{
    if (!node_is(node, op) || node_argument(nodes, node, 1)->kind != NODE_CONSTANT) return false;
    *constant = node_argument(nodes, node, 1)->constant;
    return true;
}

static inline uint32_t node_without_resizing(const Nodes *nodes, uint32_t node)
{
    while (node_is(node_at(nodes, node), OP_WIDEN) || node_is(node_at(nodes, node), OP_NARROW))
        node = node_at(nodes, node)->arguments[0];
    return node;
}

#endif
