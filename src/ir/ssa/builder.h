// What the two halves of building share: build.c lays out blocks and inlines calls, lower.c translates instructions.
#ifndef CUWIDTH_IR_SSA_BUILDER_H
#define CUWIDTH_IR_SSA_BUILDER_H

#include "ir/ssa/ssa.h"

// One inlined copy of a function.
typedef struct {
    uint32_t function;
    uint32_t caller;         // the instance that calls it, or NO_INDEX
    uint32_t entry, after;   // its first block, and the one that it returns to
    uint32_t first_register; // among the form's variables
    const Instruction *shown_at;
    // The caller's objects for its parameters and then its results; NO_INDEX for one that is a register.
    uint32_t *objects;
} Instance;

typedef struct {
    uint32_t object, instance;
} VariableObject;

// A -G build keeps all of a function's variables in one array. Each of those whose address is taken starts a part.
typedef struct {
    uint32_t base;         // the register that holds the array's address, or NO_INDEX
    uint32_t first_object; // one for each part
    IndexList starts;      // in order
} FrameParts;

typedef struct {
    Ssa *ssa;
    bool is_for_rewriting;
    FrameParts frame; // of the current instance
    LIST(Instance) instances;
    uint32_t instance;
    Value here;              // the block and the instruction that new values get
    VariableObject *objects; // for each of the program's variables
    uint32_t specials[SPECIAL_INPUTS];
    uint32_t always; // the predicate that is true
} Builder;

uint32_t builder_object(Builder *builder, uint32_t variable);
uint32_t builder_read(Builder *builder, Operand operand, unsigned bits);
// What a call passes, in a register or in a variable.
uint32_t builder_argument(Builder *builder, Operand operand, unsigned bits);
uint32_t builder_get(Builder *builder, uint32_t variable, unsigned bits);
void builder_set(Builder *builder, uint32_t variable, uint32_t value);
// The predicate under which the current instruction runs.
uint32_t builder_guard(Builder *builder);
// Gives every result of the current instruction an unknown value.
void builder_write_unknown(Builder *builder, uint64_t guess);
// Translates the current instruction, which does not change the flow of control.
void builder_lower(Builder *builder);

// Translates it likewise, or only notes it if it does change that, and adds its VALUE_OPERANDS.
void builder_lower_with_operands(Builder *builder, bool is_control);

// Tells that a number which the current instruction takes must be right.
void builder_observe(Builder *builder, uint32_t value, Observer observer);

void builder_split_frame(Builder *builder, const Function *function);
// The address of a place in the split frame, or NO_INDEX if the operand is not its base.
uint32_t builder_frame_address(Builder *builder, Operand base, int64_t offset);

bool builder_fits_inlined(const Ssa *ssa, uint64_t most_instructions);

#endif
