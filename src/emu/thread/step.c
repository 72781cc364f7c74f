// Runs one instruction of one thread: the pure ones and control flow here, the others in access.c and collective.c.
#include <string.h>

#include "emu/thread/thread.h"
#include "ir/code/unread_bits.h"

enum { FRAME_ALIGNMENT = 256, MAX_STACK_BYTES = 4 << 20 };

static ThreadFrame *make_frame(Thread *thread, const Function *function, ThreadFrame *spare)
{
    EmulatedBlock *block = thread->block;
    const Layout *layout = &block->setup.layouts[function - block->setup.program->functions];
    uint32_t count = layout->slot_count;
    ThreadFrame *frame = spare;
    if (!frame || frame->capacity < count) {
        uint64_t bytes =
            sizeof(ThreadFrame) + count * (sizeof(uint64_t) + (block->setup.evaluate ? sizeof(Shadowed) : 0));
        if (bytes > block->setup.room) {
            thread_fault(thread, FAULT_NO_ROOM);
            return NULL;
        }
        block->setup.room -= bytes;
        frame = ARENA_NEW(block->arena, ThreadFrame, 1);
        frame->capacity = count;
        frame->registers = ARENA_NEW(block->arena, uint64_t, count);
        frame->shadows = block->setup.evaluate ? ARENA_NEW(block->arena, Shadowed, count) : NULL;
        frame->spare = spare ? spare->spare : NULL;
    }
    frame->function = function;
    frame->next = function->instructions;
    frame->slots = layout->slots;
    frame->slot_count = count;
    return frame;
}

Thread *thread_start(EmulatedBlock *block, uint32_t index)
{
    Thread *thread = ARENA_NEW(block->arena, Thread, 1);
    *thread = (Thread){.block = block, .index = index, .barrier = NO_INDEX};
    thread->frame = make_frame(thread, &block->setup.program->functions[0], NULL);
    return thread->frame ? thread : NULL;
}

static void end_thread(Thread *thread)
{
    thread_warp(thread)->live &= ~thread_lane_bit(thread);
    thread_warp(thread)->ready &= ~thread_lane_bit(thread);
    thread->block->live_count--;
    thread_leave(thread);
}

static void trap(Thread *thread)
{
    thread->block->trapped = true;
    if (!thread->block->setup.forgiving) thread_fault(thread, FAULT_TRAP);
    end_thread(thread);
}

static void run_unknown(Thread *thread)
{
    const Instruction *instruction = thread->instruction;
    if (!thread->block->setup.forgiving) thread_fault(thread, FAULT_UNSUPPORTED);
    thread->block->watch.looked_outside = true;
    for (unsigned i = 0; i < instruction->result_count; i++) {
        const Operand *result = &instruction->results[i];
        // A test is most often whether a wait is over, or whether this thread was elected.
        bool is_test = result->kind == OPERAND_REGISTER && thread->frame->function->register_bits[result->index] == 1;
        thread_write(thread, result, shadowed_raw(is_test));
        if (result->kind != OPERAND_VARIABLE) continue;
        for (uint64_t at = 0; at < variable_of(thread, result)->bytes && !thread->block->fault.kind; at++)
            thread_store(thread, SPACE_LOCAL, thread_read_fixed(thread, result) + at, 1, shadowed_raw(0));
    }
}

static uint64_t operand_bytes(const Thread *thread, const ThreadFrame *frame, const Operand *operand)
{
    if (operand->kind == OPERAND_VARIABLE) return variable_of(thread, operand)->bytes;
    return operand->kind == OPERAND_REGISTER ? (frame->function->register_bits[operand->index] + 7u) / 8 : 8;
}

// Hands an argument or a result from one frame to another. Each end is a register or a variable.
static void pass(Thread *thread, ThreadFrame *to, const Operand *receiver, ThreadFrame *from, const Operand *sender)
{
    uint64_t bytes = (uint64_t)wide_min(operand_bytes(thread, to, receiver), operand_bytes(thread, from, sender));
    bool from_memory = sender->kind == OPERAND_VARIABLE, to_memory = receiver->kind == OPERAND_VARIABLE;
    if (from_memory && to_memory) {
        thread_copy_local(thread, variable_address(thread, to, receiver), variable_address(thread, from, sender),
                          bytes);
        return;
    }
    if (bytes == 0) return;
    ThreadFrame *current = thread->frame;
    thread->frame = from;
    Shadowed value = from_memory ? thread_load(thread, SPACE_LOCAL, thread_read_fixed(thread, sender), (unsigned)bytes)
                                 : thread_read_shadowed(thread, sender, 8 * (unsigned)bytes);
    thread->frame = to;
    if (to_memory) thread_store(thread, SPACE_LOCAL, thread_read_fixed(thread, receiver), (unsigned)bytes, value);
    thread_write(thread, receiver, value);
    thread->frame = current;
}

static void enter(Thread *thread, const Function *function)
{
    const Instruction *call = thread->instruction;
    ThreadFrame *caller = thread->frame;
    // A frame is never empty, so the stack's size bounds the depth of calls too.
    uint64_t base = caller->base + (caller->function->frame_bytes / FRAME_ALIGNMENT + 1) * FRAME_ALIGNMENT;
    if (base > MAX_STACK_BYTES || function->frame_bytes > MAX_STACK_BYTES) {
        thread_fault(thread, FAULT_STACK_OVERFLOW);
        return;
    }
    ThreadFrame *frame = make_frame(thread, function, caller->spare);
    if (!frame) return;
    frame->base = base;
    frame->caller = caller;
    caller->spare = frame;
    for (uint32_t i = 0; i < function->parameter_count && i + 1 < call->source_count; i++)
        pass(thread, frame, &function->parameters[i], caller, &call->sources[i + 1]);
    thread->frame = frame;
}

static void run_call(Thread *thread)
{
    const Program *program = thread->block->setup.program;
    uint64_t index = thread_read(thread, &thread->instruction->sources[0]) - FUNCTION_ADDRESSES;
    if (index >= program->function_count) {
        thread_fault(thread, FAULT_BAD_JUMP);
    } else if (program->functions[index].is_defined) {
        enter(thread, &program->functions[index]);
    } else if (strcmp(program->functions[index].name, "__assertfail") == 0) {
        trap(thread);
    } else {
        run_unknown(thread);
    }
}

static void run_return(Thread *thread)
{
    ThreadFrame *frame = thread->frame, *caller = frame->caller;
    if (!caller) {
        end_thread(thread);
        return;
    }
    // The same state in a later call of this function is not the same state of the thread.
    if (thread->block->watch.frame == frame) thread->block->watch.frame = NULL;
    const Instruction *call = thread->instruction = caller->next - 1;
    for (uint32_t i = 0; i < frame->function->result_count && i < call->result_count; i++)
        pass(thread, caller, &call->results[i], frame, &frame->function->results[i]);
    thread->frame = caller;
}

static void jump(Thread *thread, uint64_t target)
{
    EmulatedBlock *block = thread->block;
    thread->frame->next = &thread->frame->function->instructions[target];
    if (thread->frame->next > thread->instruction || !thread_repeats(thread)) return;
    thread_warp(thread)->ready &= ~thread_lane_bit(thread);
    thread_warp(thread)->spinning |= thread_lane_bit(thread);
    if (!block->has_spinning) block->spun_at = block_version(block);
    block->has_spinning = true;
    thread_leave(thread);
}

static void run_branch_table(Thread *thread)
{
    const Instruction *instruction = thread->instruction;
    uint64_t choice = thread_read(thread, &instruction->sources[0]);
    if (choice < instruction->source_count - 1u) {
        jump(thread, instruction->sources[choice + 1].value);
    } else {
        thread_fault(thread, FAULT_BAD_JUMP);
    }
}

static void run_control(Thread *thread)
{
    switch (thread->instruction->operation.op) {
    case OP_BRANCH: jump(thread, thread->instruction->target); break;
    case OP_BRANCH_TABLE: run_branch_table(thread); break;
    case OP_CALL: run_call(thread); break;
    case OP_RETURN: run_return(thread); break;
    case OP_EXIT: end_thread(thread); break;
    case OP_TRAP: trap(thread); break;
    default: break;
    }
}

// Builds the value where it is wanted: copying one that was just built stalls on store forwarding.
static __attribute__((noinline)) void read_fixed_shadowed(const Thread *thread, const Operand *operand, unsigned bits,
                                                          Shadowed *value)
{
    if (operand->kind == OPERAND_CONSTANT) {
        *value = shadowed_constant(code_meant_constant(thread->instruction, operand->value), bits);
    } else {
        *value = thread_read_shadowed(thread, operand, bits);
    }
}

static Shadowed evaluate_exactly(const Thread *thread)
{
    const BlockSetup *setup = &thread->block->setup;
    const Instruction *instruction = thread->instruction;
    Shadowed sources[MAX_PURE_SOURCES];
    for (unsigned i = 0; i < instruction->source_count; i++) {
        const Operand *source = &instruction->sources[i];
        if (source->kind == OPERAND_REGISTER) {
            sources[i] = *frame_shadow(thread->frame, source->index);
        } else {
            read_fixed_shadowed(thread, source, type_bits(operation_source_type(instruction->operation, i)),
                                &sources[i]);
        }
    }
    return setup->evaluate(setup->context, thread, instruction->operation, sources);
}

static void run_pure(Thread *thread)
{
    const Instruction *instruction = thread->instruction;
    if (thread->frame->shadows) {
        thread_write(thread, instruction->results, evaluate_exactly(thread));
    } else if (instruction->results->kind == OPERAND_REGISTER) {
        uint64_t sources[MAX_PURE_SOURCES] = {0};
        for (unsigned i = 0; i < instruction->source_count; i++)
            sources[i] = thread_read(thread, &instruction->sources[i]);
        ThreadFrame *frame = thread->frame;
        frame->registers[frame->slots[instruction->results->index]] =
            operation_evaluate(instruction->operation, sources);
    }
}

// The guard differs between machine and exact arithmetic, so one run takes the new value and the other keeps the old.
// A select gives each its own.
static void run_pure_under_diverged_guard(Thread *thread)
{
    const Instruction *instruction = thread->instruction;
    uint8_t type = instruction->operation.type;
    Shadowed sources[MAX_PURE_SOURCES] = {[2] = *frame_shadow(thread->frame, instruction->guard)};
    sources[instruction->guard_negated] = evaluate_exactly(thread);
    sources[!instruction->guard_negated] = thread_read_shadowed(thread, instruction->results, type_bits(type));
    Operation select = {.op = OP_SELECT, .type = type, .from = type};
    thread_write(thread, instruction->results, thread_evaluate(thread, select, sources));
}

void thread_step(Thread *thread)
{
    BlockSetup *setup = &thread->block->setup;
    if (setup->before_step) setup->before_step(setup->context, thread);
    setup->steps--;
    ThreadFrame *frame = thread->frame;
    const Instruction *instruction = thread->instruction = frame->next++;
    Role role = OP_FACTS[instruction->operation.op].role;
    thread->access_count = 0;
    if (instruction->guard != NO_INDEX) {
        if (role == ROLE_PURE && frame->shadows && frame_shadow(frame, instruction->guard)->cause) {
            run_pure_under_diverged_guard(thread);
            return;
        }
        if (frame->registers[frame->slots[instruction->guard]] == instruction->guard_negated) return;
    }
    switch (role) {
    case ROLE_PURE: run_pure(thread); break;
    case ROLE_MEMORY: thread_access(thread); break;
    case ROLE_CONTROL: run_control(thread); break;
    case ROLE_COLLECTIVE: thread_meet(thread); break;
    case ROLE_UNMODELLED:
        if (thread->instruction->access_bytes) thread_access(thread);
        run_unknown(thread);
        break;
    }
}
