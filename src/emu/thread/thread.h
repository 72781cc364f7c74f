// One thread of the thread emulator (block.h): its call stack and registers, and how to read and write its operands.
// The declarations at the end are what the emulator's files need from each other.
#ifndef CUWIDTH_EMU_THREAD_THREAD_H
#define CUWIDTH_EMU_THREAD_THREAD_H

#include "emu/thread/block.h"

typedef struct ThreadFrame {
    const Function *function;
    const Instruction *next;
    const uint32_t *slots; // where each register is in the next two
    uint32_t slot_count;
    uint64_t *registers;
    Shadowed *shadows;                  // NULL unless the block runs in exact arithmetic
    uint32_t capacity;                  // of those two
    uint64_t base;                      // of its variables, in local memory
    struct ThreadFrame *caller, *spare; // `spare` served its last callee, and will serve the next
} ThreadFrame;

typedef struct {
    uint64_t address; // in its space
    uint32_t bytes;
    uint32_t cause; // of the address, in exact arithmetic
    Space space;    // never generic or constant
    bool writes;
} ThreadAccess;

struct Thread {
    EmulatedBlock *block;
    uint32_t index; // in the block, with x varying fastest
    ThreadFrame *frame;
    // The instruction that it is running or waits at, or else ran last. After a return, that is the call.
    const Instruction *instruction;
    ThreadAccess accesses[2]; // that it made
    uint32_t access_count;
    uint32_t barrier; // that it waits at, or NO_INDEX
    uint32_t members; // of the warp's collective that it waits at
};

static inline LaneMasks *thread_warp(const Thread *thread)
{
    return &thread->block->warps[thread->index / WARP_THREADS];
}

static inline uint32_t thread_lane_bit(const Thread *thread)
{
    return UINT32_C(1) << thread->index % WARP_THREADS;
}

static inline bool thread_is_ready(const Thread *thread)
{
    return thread_warp(thread)->ready & thread_lane_bit(thread);
}

// Goes up whenever something happens that another thread could notice.
static inline uint64_t block_version(const EmulatedBlock *block)
{
    return block->setup.global->changes + block->scratch.changes + block->meetings;
}

static inline Shadowed *frame_shadow(const ThreadFrame *frame, uint32_t reg)
{
    return &frame->shadows[frame->slots[reg]];
}

static inline const Variable *variable_of(const Thread *thread, const Operand *operand)
{
    return &thread->block->setup.program->variables[operand->index];
}

static inline uint64_t variable_address(const Thread *thread, const ThreadFrame *frame, const Operand *operand)
{
    const Variable *variable = variable_of(thread, operand);
    return variable->address + operand->value + (variable->space == SPACE_LOCAL ? frame->base : 0);
}

// thread.c
// Reads an operand that is neither a register nor a constant: a special register, or an address.
uint64_t thread_read_fixed(const Thread *thread, const Operand *operand);
Shadowed thread_evaluate(const Thread *thread, Operation operation, const Shadowed *sources);
void thread_fault(const Thread *thread, FaultKind kind);

static inline uint64_t thread_read(const Thread *thread, const Operand *operand)
{
    if (operand->kind == OPERAND_REGISTER) return thread->frame->registers[thread->frame->slots[operand->index]];
    return operand->kind == OPERAND_CONSTANT ? operand->value : thread_read_fixed(thread, operand);
}

// `bits` is the operand's width. On the machine, a register is raw bits.
static inline Shadowed thread_read_shadowed(const Thread *thread, const Operand *operand, unsigned bits)
{
    const ThreadFrame *frame = thread->frame;
    if (operand->kind == OPERAND_REGISTER)
        return frame->shadows ? *frame_shadow(frame, operand->index) : shadowed_raw(thread_read(thread, operand));
    if (operand->kind == OPERAND_CONSTANT) return shadowed_constant(operand->value, bits);
    return shadowed_number((int64_t)thread_read_fixed(thread, operand), bits);
}

// The cause of an operand, which is 0 on the machine.
static inline uint32_t thread_cause(const Thread *thread, const Operand *operand)
{
    const ThreadFrame *frame = thread->frame;
    return frame->shadows && operand->kind == OPERAND_REGISTER ? frame_shadow(frame, operand->index)->cause : 0;
}

static inline void thread_write(Thread *thread, const Operand *result, Shadowed value)
{
    if (result->kind != OPERAND_REGISTER) return;
    ThreadFrame *frame = thread->frame;
    uint32_t slot = frame->slots[result->index];
    frame->registers[slot] = (uint64_t)value.exact & low_mask(frame->function->register_bits[result->index]);
    // Field by field, so that a value that was just built need not pass through the stack.
    if (frame->shadows) frame->shadows[slot] = (Shadowed){value.exact, value.bits, value.cause, value.flags};
}

// step.c
Thread *thread_start(EmulatedBlock *block, uint32_t index);
void thread_step(Thread *thread);

// access.c
void thread_access(Thread *thread);
Shadowed thread_load(Thread *thread, Space space, uint64_t address, unsigned bytes);
void thread_store(Thread *thread, Space space, uint64_t address, unsigned bytes, Shadowed value);
void thread_copy_local(Thread *thread, uint64_t to, uint64_t from, uint64_t bytes);

// collective.c
void thread_meet(Thread *thread);
// Completes whatever waited only for this thread, which has just stopped running.
void thread_leave(Thread *thread);

// cycle.c: call after a branch backwards. Returns true if the thread has been in this very state before.
bool thread_repeats(Thread *thread);

#endif
