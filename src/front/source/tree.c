#include "front/source/tree.h"

bool node_is(const Node *node, NodeKind kind, const char *texts)
{
    if (!node || node->kind != kind) return false;
    for (size_t length; *texts; texts += length + (texts[length] == ' ')) {
        length = strcspn(texts, " ");
        if (strncmp(texts, node->text, length) == 0 && !node->text[length]) return true;
    }
    return false;
}

Node *node_without_parentheses(Node *node)
{
    while (node->kind == NODE_GROUP) node = node->first;
    return node;
}

const Node *node_root(const Node *node)
{
    while (node->parent) node = node->parent;
    return node;
}

Node *node_sibling(const Node *node)
{
    return node->next ? node->next : node->parent->first;
}

CSymbol *node_variable(const Node *node)
{
    uint32_t subscripts = 0;
    for (; node->kind == NODE_SUBSCRIPT; node = node->first) subscripts++;
    CSymbol *symbol = node->kind == NODE_NAME ? node->symbol : NULL;
    return symbol && subscripts == (symbol->is_array ? symbol->type.pointers : 0U) ? symbol : NULL;
}

Routine *call_target(const Node *call, Routine *candidate)
{
    uint32_t arguments = 0;
    for (const Node *argument = call->first; argument; argument = argument->next) arguments++;
    while (candidate && (candidate->parameters.count < arguments || candidate->is_kernel))
        candidate = candidate->overload;
    return candidate;
}

uint32_t argument_place(const Node *argument)
{
    uint32_t place = 0;
    for (const Node *earlier = argument->parent->first; earlier != argument; earlier = earlier->next) place++;
    return place;
}

CSymbol *argument_parameter(const Node *argument, const Routine *callee)
{
    uint32_t place = argument_place(argument);
    return callee && place < callee->parameters.count ? callee->parameters.items[place] : NULL;
}

CSymbol *node_receiver(const Node *node)
{
    const Node *parent = node->parent;
    if (!parent) return NULL;
    if (parent->kind == NODE_INITIALISE) return parent->symbol;
    if (parent->kind == NODE_ASSIGNMENT && node != parent->first) return node_variable(parent->first);
    return parent->kind == NODE_CALL ? argument_parameter(node, parent->callee) : NULL;
}
