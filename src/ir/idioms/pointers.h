// Tells pointers from integers, which PTX does not. First each value gets a likelihood, from what it is made of. Then
// marks go backwards from the addresses, at each sum to the likelier operand.
#ifndef CUWIDTH_IR_IDIOMS_POINTERS_H
#define CUWIDTH_IR_IDIOMS_POINTERS_H

#include "ir/ssa/ssa.h"

// A scale, from 0: more is likelier.
typedef uint8_t Likelihood;
enum { NOT_POINTER = 0, DECLARED_INTEGER = 1, UNTYPED = 2, SURE_POINTER = 3 };

// What the source's types say of a 64-bit input, load or unknown value.
typedef Likelihood DeclaredLikelihood(const void *context, const Value *value);

typedef struct {
    Arena *arena;
    const Ssa *ssa;
    Likelihood *likelihood; // for each value
    bool *is_pointer;       // likewise, as far as the marks have been followed
    IndexList pending;
} Pointers;

// Marks nothing yet. Without `declared`, all those values are UNTYPED.
Pointers pointers_estimate(Arena *arena, const Ssa *ssa, DeclaredLikelihood *declared, const void *context);
void pointers_mark(Pointers *pointers, uint32_t value);
// Marks the address of each access, and what `cvta` converts.
void pointers_mark_addresses(Pointers *pointers);
// Follows the marks back to the next input or load that must be a pointer, and returns it; or NULL at the end.
const Value *pointers_next_source(Pointers *pointers);

// The number of leading arguments from which a value can get its pointer.
uint32_t pointer_arguments(const Ssa *ssa, const Value *value);

#endif
