#include <string.h>

#include "ir/ssa/builder.h"

// The runtime's functions, which touch no memory on the kernel's behalf.
static const char *const HARMLESS_EXTERNS[] = {"vprintf", "malloc", "free"};

static uint32_t add_block(Ssa *ssa, const Instruction *first)
{
    LIST_PUSH(ssa->arena, ssa->blocks, (Block){.ending = END_EXIT, .first_instruction = first});
    return ssa->blocks.count - 1;
}

static void jump_from_here(Builder *builder, uint32_t target)
{
    ssa_block(builder->ssa, builder->here.block)->last_instruction = builder->here.instruction;
    ssa_jump(builder->ssa, builder->here.block, target);
}

// Ends the current block with a branch, and goes on in `otherwise`.
static void branch_from_here(Builder *builder, uint32_t condition, uint32_t taken, uint32_t otherwise)
{
    Ssa *ssa = builder->ssa;
    jump_from_here(builder, taken);
    if (taken != otherwise) {
        Block *block = ssa_block(ssa, builder->here.block);
        block->ending = END_BRANCH;
        block->condition = condition;
        block->successors[1] = otherwise;
        LIST_PUSH(ssa->arena, ssa_block(ssa, otherwise)->predecessors, builder->here.block);
    }
    builder->here.block = otherwise;
}

static bool is_control(const Builder *builder, const Instruction *instruction)
{
    Op op = instruction->operation.op;
    return OP_FACTS[op].role == ROLE_CONTROL && op != OP_NOP && !(op == OP_CALL && builder->is_for_rewriting);
}

// Returns the block that starts at each instruction, or 0 where none does.
static uint32_t *lay_out_blocks(Builder *builder, const Function *function)
{
    Ssa *ssa = builder->ssa;
    uint32_t *starts = ARENA_NEW(ssa->scratch, uint32_t, function->instruction_count + 1);
    starts[0] = 1;
    for (uint32_t i = 0; i < function->instruction_count; i++) {
        const Instruction *instruction = &function->instructions[i];
        if (is_control(builder, instruction)) starts[i + 1] = 1;
        if (instruction->operation.op == OP_BRANCH) starts[instruction->target] = 1;
        for (unsigned k = 1; instruction->operation.op == OP_BRANCH_TABLE && k < instruction->source_count; k++)
            starts[instruction->sources[k].value] = 1;
    }
    for (uint32_t i = 0; i <= function->instruction_count; i++)
        if (starts[i]) starts[i] = add_block(ssa, i < function->instruction_count ? &function->instructions[i] : NULL);
    return starts;
}

static void lower_branch_table(Builder *builder, const uint32_t *starts)
{
    Ssa *ssa = builder->ssa;
    const Instruction *instruction = builder->here.instruction;
    uint32_t index = builder_read(builder, instruction->sources[0], 32);
    for (unsigned k = 1; k < instruction->source_count; k++) {
        uint32_t arguments[] = {index, ssa_add_constant(ssa, k - 1, 32)};
        uint32_t chosen = ssa_add_pure(ssa, &builder->here, comparing_operation(COMPARE_EQ, TYPE_U32), arguments);
        branch_from_here(builder, chosen, starts[instruction->sources[k].value], add_block(ssa, instruction));
    }
    ssa_block(ssa, builder->here.block)->ending = END_TRAP;
}

static const char *reason_not_to_inline(const Builder *builder, const Instruction *call)
{
    if (call->sources[0].kind != OPERAND_FUNCTION) return "it calls through a function pointer";
    const Function *callee = &builder->ssa->program->functions[call->sources[0].index];
    if (!callee->is_defined)
        return arena_format(builder->ssa->arena, "it calls `%s`, which is not in this module", callee->name);
    if (callee->parameter_count + 1 != call->source_count || callee->result_count != call->result_count)
        return "a call does not match its callee";
    for (uint32_t i = builder->instance; i != NO_INDEX; i = builder->instances.items[i].caller)
        if (builder->instances.items[i].function == call->sources[0].index) return "it is recursive";
    return NULL;
}

static bool calls(const Builder *builder, const Instruction *call, const char *name)
{
    return call->sources[0].kind == OPERAND_FUNCTION &&
           strcmp(builder->ssa->program->functions[call->sources[0].index].name, name) == 0;
}

static Instance new_instance(Builder *builder, uint32_t function)
{
    Ssa *ssa = builder->ssa;
    const Function *callee = &ssa->program->functions[function];
    Instance instance = {.function = function,
                         .caller = builder->instances.count ? builder->instance : NO_INDEX,
                         .entry = add_block(ssa, NULL),
                         .after = NO_INDEX,
                         .first_register = ssa->variable_count,
                         .shown_at = builder->here.shown_at};
    instance.objects = ARENA_NEW(ssa->scratch, uint32_t, callee->parameter_count + callee->result_count);
    ssa->variable_count += callee->register_count;
    return instance;
}

// A parameter or result in memory is the caller's own object, so only registers are copied.
static void inline_call(Builder *builder, uint32_t next)
{
    const Instruction *call = builder->here.instruction;
    const Function *callee = &builder->ssa->program->functions[call->sources[0].index];
    Instance instance = new_instance(builder, call->sources[0].index);
    instance.after = add_block(builder->ssa, call);
    uint32_t caller_registers = builder->instances.items[builder->instance].first_register;
    for (uint32_t i = 0; i < callee->parameter_count + callee->result_count; i++) {
        bool is_result = i >= callee->parameter_count;
        Operand formal = is_result ? callee->results[i - callee->parameter_count] : callee->parameters[i];
        Operand actual = is_result ? call->results[i - callee->parameter_count] : call->sources[i + 1];
        instance.objects[i] = NO_INDEX;
        if (formal.kind == OPERAND_VARIABLE) {
            if (actual.kind == OPERAND_VARIABLE) instance.objects[i] = builder_object(builder, actual.index);
        } else if (!is_result) {
            builder_set(builder, instance.first_register + formal.index,
                        builder_read(builder, actual, callee->register_bits[formal.index]));
        }
    }
    jump_from_here(builder, instance.entry);
    builder->here.block = instance.after;
    for (uint32_t i = 0; i < callee->result_count; i++) {
        Operand formal = callee->results[i];
        if (formal.kind != OPERAND_REGISTER || call->results[i].kind != OPERAND_REGISTER) continue;
        builder_set(builder, caller_registers + call->results[i].index,
                    builder_get(builder, instance.first_register + formal.index, callee->register_bits[formal.index]));
    }
    jump_from_here(builder, next);
    LIST_PUSH(builder->ssa->scratch, builder->instances, instance);
}

static void lower_call(Builder *builder, uint32_t next)
{
    const Instruction *call = builder->here.instruction;
    if (calls(builder, call, "__assertfail")) {
        ssa_block(builder->ssa, builder->here.block)->ending = END_TRAP;
        return;
    }
    const char *reason = reason_not_to_inline(builder, call);
    if (!reason) {
        inline_call(builder, next);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(HARMLESS_EXTERNS); i++)
        if (calls(builder, call, HARMLESS_EXTERNS[i])) reason = NULL;
    if (reason) ssa_note_unmodelled(builder->ssa, builder->here.shown_at, reason);
    if (calls(builder, call, "malloc") && call->source_count == 2)
        builder_observe(builder, builder_argument(builder, call->sources[1], 64), OBSERVER_COORDINATE);
    builder_write_unknown(builder, 0);
    jump_from_here(builder, next);
}

static void lower_control(Builder *builder, const uint32_t *starts, uint32_t next)
{
    Ssa *ssa = builder->ssa;
    const Instruction *instruction = builder->here.instruction;
    if (instruction->operation.op == OP_BRANCH) {
        uint32_t target = starts[instruction->target];
        branch_from_here(builder, builder_guard(builder), target, instruction->guard == NO_INDEX ? target : next);
        return;
    }
    if (instruction->guard != NO_INDEX) {
        uint32_t taken = add_block(ssa, instruction);
        branch_from_here(builder, builder_guard(builder), taken, next);
        builder->here.block = taken;
    }
    uint32_t after = builder->instances.items[builder->instance].after;
    ssa_block(ssa, builder->here.block)->last_instruction = instruction;
    switch (instruction->operation.op) {
    case OP_BRANCH_TABLE: lower_branch_table(builder, starts); break;
    case OP_CALL: lower_call(builder, next); break;
    case OP_TRAP: ssa_block(ssa, builder->here.block)->ending = END_TRAP; break;
    case OP_RETURN:
        if (after != NO_INDEX) jump_from_here(builder, after);
        break;
    default: break;
    }
}

static void bind_frame(Builder *builder, const Instance *instance, const Function *function)
{
    for (uint32_t i = 0; i < function->parameter_count + function->result_count; i++) {
        Operand formal =
            i < function->parameter_count ? function->parameters[i] : function->results[i - function->parameter_count];
        if (formal.kind != OPERAND_VARIABLE) continue;
        if (instance->caller == NO_INDEX) {
            uint32_t object = builder_object(builder, formal.index);
            builder->ssa->objects.items[object].parameter = i;
        } else {
            builder->objects[formal.index] = (VariableObject){instance->objects[i], builder->instance};
        }
    }
}

static void build_instance(Builder *builder)
{
    Instance instance = builder->instances.items[builder->instance];
    const Function *function = &builder->ssa->program->functions[instance.function];
    bind_frame(builder, &instance, function);
    builder_split_frame(builder, function);
    const uint32_t *starts = lay_out_blocks(builder, function);
    builder->here = (Value){.block = instance.entry};
    bool falls_through = true;
    for (uint32_t i = 0; i < function->instruction_count; i++) {
        const Instruction *instruction = &function->instructions[i];
        if (starts[i]) {
            if (falls_through) jump_from_here(builder, starts[i]);
            builder->here.block = starts[i];
        }
        bool is_hidden = instruction->place.in_toolkit || !instruction->place.file;
        builder->here.instruction = instruction;
        builder->here.shown_at = is_hidden && instance.shown_at ? instance.shown_at : instruction;
        falls_through = !is_control(builder, instruction);
        if (builder->is_for_rewriting)
            builder_lower_with_operands(builder, !falls_through);
        else if (falls_through)
            builder_lower(builder);
        if (!falls_through) lower_control(builder, starts, starts[i + 1]);
    }
}

static bool build(Ssa *ssa, uint32_t max_values, bool is_for_rewriting)
{
    Builder builder = {.ssa = ssa,
                       .is_for_rewriting = is_for_rewriting,
                       .objects = ARENA_NEW(ssa->scratch, VariableObject, ssa->program->variable_count)};
    for (uint32_t i = 0; i < ssa->program->variable_count; i++) builder.objects[i].object = NO_INDEX;
    for (uint32_t i = 0; i < SPECIAL_INPUTS; i++)
        builder.specials[i] = ssa_add(ssa, (Value){.kind = VALUE_INPUT, .bits = 32, .index = i}, NULL);
    builder.always = ssa_add_constant(ssa, 1, 1);
    Instance kernel = new_instance(&builder, 0);
    LIST_PUSH(ssa->scratch, builder.instances, kernel);
    for (; builder.instance < builder.instances.count; builder.instance++) {
        if (ssa->values.count > max_values || ssa->blocks.count > max_values || ssa->variable_count > 8 * max_values)
            return false;
        build_instance(&builder);
    }
    ssa_tidy(ssa);
    return true;
}

bool ssa_build(Ssa *ssa, uint32_t max_values)
{
    return builder_fits_inlined(ssa, max_values) && build(ssa, max_values, false);
}

bool ssa_build_for_rewriting(Ssa *ssa, uint32_t max_values)
{
    return build(ssa, max_values, true);
}
