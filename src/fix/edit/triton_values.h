// What the text of a Triton function tells of its values: what each is used for, and what it is made of.
// Python has no declarations, so this stands in for the types that the editor of C++ reads.
#ifndef CUWIDTH_FIX_EDIT_TRITON_VALUES_H
#define CUWIDTH_FIX_EDIT_TRITON_VALUES_H

#include "front/source/python_flow.h"

// Where an index starts, from the worst place for a cast to the best.
typedef enum { ROOT_NONE, ROOT_COUNTER, ROOT_LOAD, ROOT_PROGRAM_ID } RootKind;

// From its uses.
typedef struct {
    bool is_in_address;   // so it is a pointer or an integer
    bool is_factor;       // of a product in an address, so it is an integer
    bool is_block_offset; // of a block pointer or a descriptor, which must have 32 bits
} TritonRole;

// From its sources.
typedef struct {
    bool is_wide, is_widened; // the latter by an edit
    bool is_integer, is_float, is_tensor, is_constant;
    bool has_program_id;
    RootKind root_kind;
    const Node *root;      // the best source to cast, or NULL
    const Node *narrowing; // a source that is a cast to fewer than 64 bits, or NULL
} TritonValue;

typedef struct {
    PythonFlow flow;
    // One for each node.
    TritonRole *roles;
    TritonValue *values;
    bool *is_edited;
} TritonValues;

TritonValues triton_values_read(Arena *arena, const char *code, Span function);
// Notes that an edit makes the node 64 bits wide, and with it all that is computed from it.
void triton_values_widen(TritonValues *values, const Node *node);

// Whether its parent is at least as wide as it is.
bool triton_passes_width_on(const Node *operand);
// The `tl.int32`, or other narrow type, that a call casts to; or NULL.
const Node *triton_narrow_type(const Node *call);

#endif
