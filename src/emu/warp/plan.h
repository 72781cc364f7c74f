// A kernel in the form that a warp runs: steps, each with the function that runs it and the places of its operands.
// prepare.c rewrites the decoded program for that, and plan.c turns it into steps. Private to emu/warp.
#ifndef CUWIDTH_EMU_WARP_PLAN_H
#define CUWIDTH_EMU_WARP_PLAN_H

#include "emu/hardware.h"
#include "emu/layout.h"
#include "emu/warp/grid.h"

// The program with its arithmetic as the GPU does it, its blocks in the order in which they should run, and no guard
// on anything but a branch, an access or a pure operation.
typedef struct {
    Program program;
    const Instruction ***origins; // by function and instruction: the decoded one that it stands for
} Prepared;

Prepared prepare_program(Arena *arena, const Program *program, const KernelOptions *options);

// Where values are kept, by how long they last.
typedef enum {
    BANK_FRAME,    // one call of a function by a warp
    BANK_WARP,     // the same for that warp of every block
    BANK_BLOCK,    // the same for all threads of a block
    BANK_CONSTANT, // always the same
    BANKS,
} Bank;

// A value for each lane: a mask for a predicate, 32 uint64_t for 64 bits, and otherwise 32 uint32_t.
typedef struct {
    uint32_t offset;
    uint8_t bank; // Bank
    uint8_t bits;
    bool has_shadows; // then 32 Shadowed follow at SHADOW_OFFSET
} Place;

enum { PLACE_ALIGNMENT = 64, SHADOW_OFFSET = WARP_THREADS * sizeof(uint64_t), HINTS = 128, INLINE_SOURCES = 3 };

typedef struct Warp Warp;
typedef struct Step Step;

// Runs a step for the warp's active lanes. Returns their next step, or NULL if they have stopped or been parked.
typedef const Step *StepFunction(Warp *warp, const Step *step);

// Warps of one block that are at the same step.
typedef struct {
    uint32_t count;
    const Step *limit; // where they must let others catch up or join them
    Warp *warps[MAX_BLOCK_WARPS];
} Gang;

// Runs a step for each warp. Returns their next step; or NULL after a fault, or if each has been given its own.
typedef const Step *GangFunction(Gang *gang, const Step *step);

struct Step {
    GangFunction *run;
    Place result, source[INLINE_SOURCES]; // copies of the first ones; a branch's source is its guard
    union {
        int64_t offset;     // of an access
        const Step *target; // of a branch
    };
    uint32_t flip;  // all ones if the guard is negated
    uint8_t weight; // the number of PTX instructions that it accounts for
    uint8_t hint;   // which of a worker's `hints` caches the allocation that it last accessed
    uint8_t space;  // Space
    bool synchronises;

    Place guard;
    GangFunction *body; // what `run` calls if it only tests the guard
    StepFunction *each; // what that calls for a warp, unless it has a quicker way
    const Place *results, *sources;
    const Instruction *instruction, *origin; // as prepared, and as decoded
};

// A place that is filled when its bank is set up.
typedef struct {
    Place place;
    Operand operand; // a special register; or, in a frame, an offset from its base in local memory
} Preset;

typedef LIST(Preset) PresetList;

typedef struct {
    const Function *function; // as decoded
    Step *steps, *end;
    uint32_t register_bytes;
    uint64_t local_bytes;
    const Place *parameters, *results; // for those that are registers
    PresetList presets;
    StepFunction *builtin; // runs a call of it, if it is not defined
} PlannedFunction;

// A value's uniformity, as a set of what it depends on: `n * 4` never varies, `threadIdx.x * n` varies by thread, and
// `blockIdx.x * n` by block. One that depends on both, or on memory, varies freely.
typedef enum {
    VARIES_NEVER = 0,
    VARIES_BY_THREAD = 1,
    VARIES_BY_BLOCK = 2,
    VARIES_FREELY = VARIES_BY_THREAD | VARIES_BY_BLOCK,
} Variance;

// Computes the values of one variance ahead of time, so that each warp need not.
typedef struct {
    PresetList presets;
    LIST(Step) steps;
} Prologue;

typedef enum { PLAN_FAST, PLAN_WATCHED, PLAN_SHADOWED, PLAN_KINDS } PlanKind;

typedef struct {
    const Program *program;    // as decoded
    PlannedFunction *routines; // one for each function
    Prologue prologues[VARIES_FREELY];
    uint32_t bank_bytes[BANKS];
    uint8_t *constants;
    uint64_t stack_bytes; // enough for any calls that are not recursive
    bool may_recurse, may_wait, uses_heap;
} Plan;

const Plan *plan_program(Arena *arena, const Program *decoded, const Prepared *prepared, PlanKind kind);

// hoist.c: the variance of each of the kernel's registers. One that does not vary freely is set by one instruction.
Variance operand_variance(const Operand *operand);
uint8_t *find_variances(Arena *arena, const Program *program, const Layout *layout);

// stack.c
void measure_stack(Arena *arena, Plan *plan);

// choose.c: sets the step's functions, once its places are known.
void choose_functions(Step *step, PlanKind kind);

static inline void *allocate_bank(Arena *arena, size_t bytes)
{
    uint8_t *memory = arena_allocate(arena, bytes + PLACE_ALIGNMENT, 1);
    return memory + -(uintptr_t)memory % PLACE_ALIGNMENT;
}

static inline uint32_t place_bytes(unsigned bits)
{
    return bits == 1 ? sizeof(uint32_t) : WARP_THREADS * (bits == 64 ? sizeof(uint64_t) : sizeof(uint32_t));
}

#endif
