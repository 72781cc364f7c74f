// The expressions of a Python function, and the assignments that each name in it may have its value from.
// The flow of control is read from indentation alone, and a value that comes round a loop is not followed.
#ifndef CUWIDTH_FRONT_SOURCE_PYTHON_FLOW_H
#define CUWIDTH_FRONT_SOURCE_PYTHON_FLOW_H

#include "front/source/tree.h"

typedef enum { BINDING_ARGUMENT, BINDING_CONSTEXPR, BINDING_COUNTER, BINDING_ASSIGNMENT } NameBindingKind;

// A place where a name gets a value.
typedef struct {
    NameBindingKind kind;
    const Node *name;
    // The right side, the whole of `a += b`, or a counter's `range(...)`. NULL for a parameter, or a part of a result.
    const Node *value;
    uint32_t statement; // counted through the function
} NameBinding;

typedef LIST(const NameBinding *) NameBindingList;

// Two values of one name that meet after a branch or at the head of a loop.
typedef struct {
    const Node *earlier, *later;
} Meeting;

typedef struct {
    const char *code;
    NodeList nodes;            // each after its operands, and after the values that reach it
    NameBindingList *reaching; // for each node that is a name, the latest first; empty for a global
    LIST(Meeting) meetings;
} PythonFlow;

// The span starts at the function's `def`.
PythonFlow python_flow_read(Arena *arena, const char *code, Span function);

// What a method is called on, such as `tl` or a tensor; or NULL.
const Node *python_call_object(const Node *call);
// The argument in that place, or with that keyword; or NULL.
const Node *python_call_argument(const Node *call, uint32_t place, const char *keyword);

#endif
