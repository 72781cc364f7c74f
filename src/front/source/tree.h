// The functions and macros of some C++ files as trees of expressions, with the variables that they name and a guess at
// each one's type. The text is read as it was written, with no preprocessor and no template instantiated, since that
// is where edits go. What cannot be read is left out, and what cannot be known has TYPE_UNKNOWN.
#ifndef CUWIDTH_FRONT_SOURCE_TREE_H
#define CUWIDTH_FRONT_SOURCE_TREE_H

#include "front/source/tokens.h"
#include "target/limits.h"

// The magnitudes of threadIdx.x and blockIdx.y: how many bits their largest values have.
enum {
    THREAD_MAGNITUDE = 32 - __builtin_clz(MAX_BLOCK_THREADS - 1),
    GRID_YZ_MAGNITUDE = 32 - __builtin_clz(MAX_GRID_YZ)
};

typedef enum { TYPE_UNKNOWN, TYPE_INTEGER, TYPE_FLOAT } TypeKind;

typedef struct {
    TypeKind kind; // of what is left when all pointers are followed
    uint8_t bits, pointers;
    bool is_unsigned;
    const char *name; // of a struct, a vector or a template's parameter, or NULL
} CType;

typedef struct Node Node;
typedef struct Routine Routine;
typedef LIST(Node *) NodeList;

// A local variable, a parameter, or a function's result.
typedef struct CSymbol {
    const char *name;
    CType type;
    Routine *routine;
    uint32_t index; // among the routine's symbols
    uint32_t place; // of a parameter in its list
    Span spelling;  // where its type is written, without qualifiers
    // In `const int a, b;` both have the prefix `const int`, and `b` has a comma and `a` before it.
    Span prefix;
    uint32_t comma;
    struct CSymbol *previous, *next;
    bool is_parameter, is_reference, is_array, is_auto, is_constant, is_extern, is_in_loop_head;
    NodeList uses;   // for a result, the calls
    NodeList values; // all that is assigned, added, passed or returned to it
    NodeList tests;  // the comparisons of order that it is the left side of
    bool may_be_negative;
    bool is_stepped; // by `++`, `+=` or the like
} CSymbol;

typedef enum {
    NODE_NAME,
    NODE_NUMBER,
    NODE_GROUP, // parentheses
    NODE_UNARY,
    NODE_BINARY,
    NODE_ASSIGNMENT,
    NODE_CHOICE, // a ? b : c
    NODE_CAST,
    NODE_CALL, // its operands are the arguments
    NODE_SUBSCRIPT,
    NODE_MEMBER,
    NODE_LIST,       // braces
    NODE_INITIALISE, // a declarator, or a `return`, whose symbol takes its operand
    NODE_OTHER,
} NodeKind;

struct Node {
    NodeKind kind;
    const char *text; // the operator, number or name; for a call, the last part of the name
    uint32_t start, end;
    Routine *routine;
    uint32_t index; // among the routine's nodes
    Node *parent, *first, *next;
    CSymbol *symbol; // that it names, initialises or calls; or NULL
    Routine *callee; // the first of those that a call may reach, or NULL
    Span spelling;   // of a cast
    CType type;
    unsigned magnitude; // how many bits the value is likely to need
    bool is_constant;
    bool may_be_negative; // a subtraction leads to it
};

typedef struct {
    const char *code;   // with comments and strings blanked
    Span part;          // to read
    bool is_read_only;  // no edit may be proposed for it
    bool lacks_headers; // as in SourceFile
} SyntaxFile;

struct Routine {
    const char *name, *owner; // the struct that it is a member of, or NULL
    const SyntaxFile *source;
    uint32_t file, start, end, index;
    bool is_kernel, is_macro, is_host, has_parentheses;
    Routine *overload; // the next with this name
    CSymbol *result;
    LIST(CSymbol *) parameters, symbols;
    NodeList nodes; // each after its operands
};

typedef struct Syntax {
    LIST(Routine *) routines;
} Syntax;

// The files must outlive the result.
Syntax syntax_read(Arena *arena, const SyntaxFile *files, uint32_t count);
// The expressions in a part of some Python, which have no types and no symbols.
NodeList syntax_read_python(Arena *arena, const char *code, Span span);

static inline Node *node_second(const Node *node)
{
    return node->first ? node->first->next : NULL;
}

// Whether it has that kind, and one of the operators or names in a list that is separated by spaces.
bool node_is(const Node *node, NodeKind kind, const char *texts);
Node *node_without_parentheses(Node *node);
// The statement's whole expression.
const Node *node_root(const Node *node);
// The other operand of its binary parent.
Node *node_sibling(const Node *node);
// The variable that `x`, or `x[i]` of a local array, stands for; or NULL.
CSymbol *node_variable(const Node *node);
// The next function, from `candidate` on, that a call may reach; or NULL.
Routine *call_target(const Node *call, Routine *candidate);
uint32_t argument_place(const Node *argument);
// The parameter of such a function that takes an argument, or NULL.
CSymbol *argument_parameter(const Node *argument, const Routine *callee);
// The variable, parameter or result that takes the node's value, or NULL.
CSymbol *node_receiver(const Node *node);

static inline bool ctype_is_integer(CType type)
{
    return type.kind == TYPE_INTEGER && !type.pointers;
}

static inline bool type_is_wide(CType type)
{
    return ctype_is_integer(type) && type.bits == 64;
}

static inline bool type_may_be_narrow(CType type)
{
    return !type.pointers && (type.kind == TYPE_UNKNOWN || (type.kind == TYPE_INTEGER && type.bits < 64));
}

#endif
