// A kernel in static single assignment form, in which each value points back to its instruction. As it is built, it is
// faithful: a value is what the machine computes, or is unknown. `tune` and `cost` read it so. `check` goes on with the
// passes of check/lower, and fills in the marks of each value.
#ifndef CUWIDTH_IR_SSA_SSA_H
#define CUWIDTH_IR_SSA_SSA_H

#include <stdio.h>

#include "ir/code/code.h"
#include "ir/code/exact.h"

typedef enum {
    // Leaves, which are the same throughout a thread.
    VALUE_CONSTANT,
    VALUE_UNDEFINED,
    VALUE_INPUT,   // a special register or a parameter: number `index` of the kernel's inputs
    VALUE_ADDRESS, // of object `index`, plus `constant`

    VALUE_PURE,
    VALUE_PHI,    // one argument for each predecessor
    VALUE_ACCESS, // address and predicate; covers `constant` bytes, and has no result
    // What an access reads at offset `constant`; `index` is its input, once it has one. That of an atomic addition has
    // the addend as a second argument.
    VALUE_LOAD,
    VALUE_STORE,   // what an access writes at offset `constant`: the access, the value
    VALUE_SHUFFLE, // its argument, as some thread of the warp has it
    // Not modelled; `constant` is a fair guess. A ballot has its predicate as an argument, and arithmetic its sources.
    VALUE_UNKNOWN,
    VALUE_ASSUME,   // a predicate that holds; `index` is the assumption's number
    VALUE_OBSERVED, // a value that must be right whenever a predicate holds; `constant` is an Observer
    VALUE_OPERANDS, // its instruction's sources, then its results; only ssa_build_for_rewriting makes these

    // These last only until the next pass or two.
    VALUE_GET, // reads variable `index`
    VALUE_SET, // writes it. So does a store that has an `index`.
    VALUE_COPY,
    VALUE_REMOVED,
} ValueKind;

typedef enum {
    OBSERVER_RESULT,     // the value, or what is made of it, is stored or decides a branch
    OBSERVER_USE,        // an instruction takes it, so what is wrong on the way to it counts
    OBSERVER_OPERAND,    // an instruction keeps it as a number, as an atomic addition does
    OBSERVER_COORDINATE, // it says where an access goes or how much is taken, so it counts like an address
} Observer;

// Why an operation's wrap can be neither reported nor set aside.
typedef enum {
    AMBIGUOUS_NOT,
    AMBIGUOUS_MASK,
    AMBIGUOUS_FIELD,
    AMBIGUOUS_HALVES,
    AMBIGUOUS_RING,
    AMBIGUOUS_SIGN,
    AMBIGUOUS_BITS
} Ambiguity;

// The inputs that every kernel has come first, numbered as in Special.
enum { SPECIAL_INPUTS = SPECIAL_LANEID + 1 };

typedef struct {
    uint8_t kind; // ValueKind
    uint8_t bits;
    bool wraps; // on purpose, or to no effect: exact arithmetic does here what the machine does
    bool is_deliberate;
    uint8_t ambiguity;      // Ambiguity
    bool may_defy_premises; // a test of inputs that no assumption speaks of
    bool is_counter;        // what an atomic addition returns, where that must not wrap
    bool is_hidden_number;  // a number made by an operation that has no exact meaning
    uint8_t hidden_sources; // a bit for each argument that is a number, and whose wrap would get lost in the result
    uint16_t words_read;    // of an access: a bit for each four bytes whose value is used, in the slice or not
    uint32_t block;
    Operation operation; // of a pure value, a load or an access
    uint32_t index;
    uint32_t region; // that a pointer or an access is in, once the analysis has found it
    uint32_t argument_count;
    uint32_t *arguments;
    uint64_t constant;
    const Instruction *instruction; // NULL for a leaf, a phi or an assumption
    const Instruction *shown_at;    // the same, or the user's call that leads to it in a toolkit header
} Value;

typedef enum { END_JUMP, END_BRANCH, END_EXIT, END_TRAP } BlockEnd;

typedef struct {
    uint32_t first, end; // its values, phis first
    BlockEnd ending;
    uint32_t condition;     // of a branch, which takes the first successor if it holds
    uint32_t successors[2]; // different from each other
    IndexList predecessors;
    uint32_t dominator;    // the immediate one; NO_INDEX for the entry
    uint32_t enter, leave; // its span in a walk of the dominator tree
    uint32_t loop;         // the header of the innermost loop that holds it, or NO_INDEX
    uint32_t outer_loop;   // of a header: the loop around its own
    bool has_barrier;
    bool is_bypassed; // it divides in 64 bits, and runs only if the operands need them; see ir/idioms/bypass.h
    const Instruction *first_instruction, *last_instruction;
} Block;

// A variable in memory. Each inlined call has its own frame variables.
typedef struct {
    const Variable *variable;
    uint32_t parameter; // its number, for one of the kernel's
} Object;

typedef struct {
    const Instruction *first, *last; // of one function, and both included
} InstructionSpan;

// After ssa_tidy, blocks are in reverse postorder and each value follows its arguments, but for a phi's from a loop.
typedef struct {
    Arena *arena;
    Arena *scratch; // emptied at the end of each pass
    const Program *program;
    LIST(Value) values;
    LIST(Block) blocks;
    LIST(Object) objects;
    uint32_t variable_count;
    uint32_t first_computed;            // values before it are leaves
    uint32_t specials_read;             // a bit for each special input that the kernel reads anywhere
    LIST(const Instruction *) wrapping; // of every value that was marked so, whether or not it is still here
    LIST(InstructionSpan) bypasses;     // of divisions, once ssa_undo_idioms has looked
    bool is_in_order_of_creation;       // its values are not sorted by block, though each follows its arguments
    bool is_unoptimised;                // it was built with -G
    bool has_collective;                // so that no thread can be run without others
    bool has_signals;                   // by which some threads can wait for others without a barrier of them all
    bool has_unseen_store;              // to shared memory, by an instruction that is not modelled

    // Why no proof about this form would hold for the kernel, or NULL.
    const char *unmodelled;
    const Instruction *unmodelled_at;
} Ssa;

// Building leaves registers as variables, which promoting turns into values. Both leave the form tidy.
// Building inlines every call that it can, and fails if that makes the kernel too large.
enum { SSA_MAX_VALUES = 1 << 21 };
bool ssa_build(Ssa *ssa, uint32_t max_values);
// Leaves calls as they are, and keeps every operand of every instruction, so that each statement can be looked up.
bool ssa_build_for_rewriting(Ssa *ssa, uint32_t max_values);
void ssa_promote_variables(Ssa *ssa);

// Drops what is unreachable or unused, puts the rest in order, and finds dominators and loops.
void ssa_tidy(Ssa *ssa);
// A block that a loop enters other than through its header, or NO_INDEX. Such a loop is not among those found.
uint32_t ssa_find_irreducible_entry(const Ssa *ssa);
// Returns what is wrong with a tidy form, or NULL.
const char *ssa_validate(const Ssa *ssa);
void ssa_print(FILE *out, const Ssa *ssa);

// These add a value, to which earlier pointers do not survive. Tidying puts it in its place within its block.
uint32_t ssa_add(Ssa *ssa, Value value, const uint32_t *arguments);
uint32_t ssa_add_constant(Ssa *ssa, uint64_t constant, unsigned bits);
// `like` gives the block and the instruction.
uint32_t ssa_add_pure(Ssa *ssa, const Value *like, Operation operation, const uint32_t *arguments);
void ssa_replace(Ssa *ssa, uint32_t value, uint32_t replacement);
void ssa_let_wrap(Ssa *ssa, Value *value);
void ssa_leave_ambiguous(Ssa *ssa, Value *value, Ambiguity ambiguity);
void ssa_note_unmodelled(Ssa *ssa, const Instruction *at, const char *reason);
void ssa_jump(Ssa *ssa, uint32_t block, uint32_t target);
// Whether the same expression gives both, which unoptimised code computes and loads anew wherever it stands.
bool ssa_computed_alike(const Ssa *ssa, uint32_t a, uint32_t b);

static inline Value *ssa_value(const Ssa *ssa, uint32_t value)
{
    return &ssa->values.items[value];
}

static inline Value *ssa_argument(const Ssa *ssa, const Value *value, unsigned index)
{
    return ssa_value(ssa, value->arguments[index]);
}

static inline Block *ssa_block(const Ssa *ssa, uint32_t block)
{
    return &ssa->blocks.items[block];
}

static inline uint32_t ssa_resolve(const Ssa *ssa, uint32_t value)
{
    while (ssa_value(ssa, value)->kind == VALUE_COPY) value = ssa_value(ssa, value)->index;
    return value;
}

static inline unsigned block_successor_count(const Block *block)
{
    return block->ending == END_BRANCH ? 2 : block->ending == END_JUMP;
}

static inline bool ssa_dominates(const Ssa *ssa, uint32_t a, uint32_t b)
{
    const Block *outer = ssa_block(ssa, a), *inner = ssa_block(ssa, b);
    return outer->enter <= inner->enter && inner->leave <= outer->leave;
}

static inline bool ssa_in_loop(const Ssa *ssa, uint32_t block, uint32_t header)
{
    uint32_t loop = ssa_block(ssa, block)->loop;
    while (loop != NO_INDEX && loop > header) loop = ssa_block(ssa, loop)->outer_loop;
    return loop == header;
}

static inline bool ssa_is_loop_phi(const Ssa *ssa, const Value *value)
{
    return value->kind == VALUE_PHI && ssa_block(ssa, value->block)->loop == value->block;
}

static inline bool value_is_leaf(const Value *value)
{
    return value->kind == VALUE_CONSTANT || value->kind == VALUE_UNDEFINED || value->kind == VALUE_INPUT ||
           value->kind == VALUE_ADDRESS;
}

// Whether it is this operation on integers or predicates.
static inline bool value_is(const Value *value, Op op)
{
    return value->kind == VALUE_PURE && value->operation.op == op && !type_is_float(value->operation.from) &&
           !type_is_float(value->operation.type);
}

// Whether it is this operation with a constant as its second argument, which is then stored.
static inline bool value_is_with_constant(const Ssa *ssa, const Value *value, Op op, uint64_t *constant)
{
    if (!value_is(value, op) || ssa_argument(ssa, value, 1)->kind != VALUE_CONSTANT) return false;
    *constant = ssa_argument(ssa, value, 1)->constant;
    return true;
}

static inline bool value_divides(const Value *value)
{
    return value_is(value, OP_DIV) || value_is(value, OP_REM);
}

static inline bool value_reads_signed(const Value *value)
{
    return type_is_signed(value->operation.from);
}

// Whether in exact arithmetic it is its first argument at another width.
static inline bool value_resizes(const Value *value)
{
    return value_is(value, OP_WIDEN) || value_is(value, OP_NARROW) ||
           (value->kind == VALUE_PURE && exact_cuts_short(value->operation));
}

static inline bool value_converts_float(const Value *value)
{
    return value->kind == VALUE_PURE && converts_float_to_integer(value->operation);
}

// A widening does not make it another value.
static inline const Value *ssa_unwidened(const Ssa *ssa, const Value *value)
{
    while (value_is(value, OP_WIDEN)) value = ssa_argument(ssa, value, 0);
    return value;
}

static inline const Value *ssa_unresized(const Ssa *ssa, const Value *value)
{
    while (value_resizes(value)) value = ssa_argument(ssa, value, 0);
    return value;
}

// Whether it stands for the way in which a store, or another instruction with no result, reads one of its operands.
static inline bool value_keeps_number(const Value *value)
{
    return value_is(value, OP_CONVERT) && value->instruction->operation.op != OP_CONVERT;
}

// Whether it is what an atomic addition of integers returns.
static inline bool value_is_atomic_sum(const Value *value)
{
    return value->kind == VALUE_LOAD && value->argument_count == 2;
}

static inline bool value_is_constant(const Value *value, uint64_t constant)
{
    return value->kind == VALUE_CONSTANT && value->constant == constant;
}

// Whether it passes on one of its arguments, from this thread or another.
static inline bool value_merges(const Value *value)
{
    return value->kind == VALUE_PHI || value->kind == VALUE_SHUFFLE || value_is(value, OP_SELECT);
}

static inline bool value_negates(const Ssa *ssa, const Value *value)
{
    return value_is(value, OP_NEG) || (value_is(value, OP_SUB) && value_is_constant(ssa_argument(ssa, value, 0), 0));
}

#endif
