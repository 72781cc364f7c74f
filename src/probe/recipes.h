// How each probed operation is spelled in PTX for each type. What it costs is never stated here: the assembler says.
// A type that PTX lacks for an operation gets the sequence that a compiler would write.
#ifndef CUWIDTH_PROBE_RECIPES_H
#define CUWIDTH_PROBE_RECIPES_H

#include "base/strings.h"
#include "target/arch.h"

// In its text, $a, $b and $c are the operands and $d the result, all of `bits` bits; $q is a predicate that it may
// update. It may use %word for 32 bits, and the addresses %global and %shared, which are the thread's own.
typedef struct {
    const char *operation, *type; // "mul", "i64"
    unsigned bits;
    unsigned results; // two for a pair of halves
    uint64_t one;     // 1 in its type
    const char *text;
    const char *epilogue; // brings the result into $d, and is not counted; may be empty
    unsigned load_bytes;  // of a load, else 0
} Recipe;

typedef LIST(Recipe) RecipeList;

// The same operations in the same order for every architecture.
RecipeList recipes_for(Arena *arena, Arch arch);

// Fills in $a, $b, $c, $d and $q, in that order.
const char *recipe_expand(Arena *arena, const char *text, const char *const names[5]);

#endif
