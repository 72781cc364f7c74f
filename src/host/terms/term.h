// What host code computes, as expressions over named inputs. A term is a number in a table of shared nodes, and comes
// after its operands. It means what C means: the operation on its operands' values, wrapped into its type.
// Those values are numbers, so an operand may have another type than the operation.
#ifndef CUWIDTH_HOST_TERMS_TERM_H
#define CUWIDTH_HOST_TERMS_TERM_H

#include <string.h>

#include "base/names.h"
#include "domain/range.h"
#include "ir/code/code.h"

typedef uint32_t Term;

// The first terms of any table.
enum { TERM_FALSE, TERM_TRUE };
#define NO_TERM NO_INDEX

// A truth is an unsigned integer of one bit.
typedef struct {
    uint8_t bits;
    bool is_signed, is_float;
} TermType;

#define TRUTH_TYPE ((TermType){.bits = 1})
#define INT64_TYPE ((TermType){.bits = 64, .is_signed = true})

typedef enum {
    TERM_CONSTANT, // an integer one fits wherever it is used, whatever its own type
    TERM_INPUT,
    TERM_CAST,
    TERM_ADD,
    TERM_SUBTRACT,
    TERM_MULTIPLY,
    TERM_DIVIDE,
    TERM_REMAINDER,
    TERM_SHIFT_LEFT,
    TERM_SHIFT_RIGHT,
    TERM_AND, // of truths too, where the second counts only if the first leaves the result open
    TERM_OR,
    TERM_XOR,
    TERM_MIN,
    TERM_MAX,
    TERM_EQUAL,
    TERM_LESS,
    TERM_NOT,     // of a truth
    TERM_SELECT,  // the test, then the value if it holds, then the other
    TERM_CEILING, // this and the next three take a float
    TERM_FLOOR,
    TERM_ROOT,
    TERM_LOG2,
    TERM_LEADING_ZEROS, // in its own type
    // These two exist only while host code is read, and no HostCall has them.
    TERM_POINTER,   // `index` is a place in memory, and the operand an offset from it in bytes
    TERM_AGGREGATE, // what the place `index` held at the time `value`
} TermOp;

typedef struct {
    TermOp op;
    TermType type;
    uint8_t operand_count;
    // It depends on no input. An operation on constants is kept, and not folded, if it wraps.
    bool is_constant;
    Term operands[3];
    uint32_t index; // of an input
    Wide value;     // if it is constant; a float's is the bits of a double
    // Of an operation that can wrap, or the first place where a comparison was made. In a library's header, it is the
    // user's call that leads there. It has no file if a model made the term, which then cannot wrap.
    SourcePlace place;
} TermNode;

typedef enum {
    HOST_ARGUMENT, // an entry's parameter, what that leads to in the caller's memory, or a global variable
    HOST_SIDE,     // of a tensor
    HOST_RANK,     // of a tensor
    HOST_DERIVED,  // a tensor's stride, number of elements or side from the end
    HOST_SETTING,  // a bool, an enum, a float, an element's size, or whether a pointer is null
    HOST_DEVICE,   // a property of the GPU, such as its number of multiprocessors
    HOST_RESULT,   // of a function whose body was not read, taken as a pure function of its arguments
    HOST_TRIP,     // how often a loop has run before; the condition of a call in the loop bounds it
    HOST_UNKNOWN,  // what could not be followed: a proof must allow any value, and no witness may rest on it
} HostInputKind;

typedef struct {
    const char *name; // in the entry's terms: "rows", "p.shape[1]", "input.size(0)" or "count_of(x)"
    HostInputKind kind;
    Term term;
    Range range;     // all that it can be: its type's range, unless more is known
    Wide usual;      // for a setting or a property of the device, the value to try first
    Term derivation; // of HOST_DERIVED, its value if the tensor is dense; it is made of earlier terms
    uint32_t tensor; // or NO_INDEX
} HostInput;

typedef struct {
    Arena *arena;
    LIST(TermNode) nodes;
    LIST(HostInput) inputs;
    NameTable *shared;
} Terms;

Terms terms_create(Arena *arena);

// Adds the node as it is, unless an equal one is there.
Term term_add(Terms *terms, TermNode node);
// These fold constants and apply simple identities.
Term term_constant(Terms *terms, Wide value);
Term term_real(Terms *terms, double value);
// Sets the input's `term`.
Term term_input(Terms *terms, HostInput input, TermType type);
// `b` is NO_TERM for an operation with one operand.
Term term_apply(Terms *terms, TermOp op, TermType type, Term a, Term b, SourcePlace place);
Term term_select(Terms *terms, Term test, Term then, Term otherwise);
Term term_not(Terms *terms, Term truth);
Term term_both(Terms *terms, Term a, Term b);
Term term_either(Terms *terms, Term a, Term b);

// False too if the truth has more than a few parts.
bool term_is_tautology(const Terms *terms, Term truth);
bool term_are_opposite(const Terms *terms, Term a, Term b);
// Without the casts around it that keep every value.
Term term_unwidened(const Terms *terms, Term term);
// Of an integer, from its own node alone.
Range term_evident_range(const Terms *terms, Term term);

// "(rows * cols + 255) / 256", cut short with "..." if it is long.
const char *term_text(Arena *arena, const Terms *terms, Term term);

static inline const TermNode *term_node(const Terms *terms, Term term)
{
    return &terms->nodes.items[term];
}

static inline Range term_type_range(TermType type)
{
    return range_of_type(type.bits, type.is_signed);
}

#endif
