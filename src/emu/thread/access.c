// Loads, stores, atomics and asynchronous copies, in every state space.
#include "emu/thread/thread.h"
#include "ir/code/grid_barrier.h"

enum { WORD_BYTES = 4 };

static Memory *memory_of(const Thread *thread, Space space)
{
    return space == SPACE_SHARED || space == SPACE_LOCAL ? &thread->block->scratch : thread->block->setup.global;
}

// Shared memory is the first 4 GiB of the block's scratch, and each thread's local memory is one of the next.
static uint64_t place_of(const Thread *thread, Space space, uint64_t address)
{
    if (space == SPACE_LOCAL) return address + ((uint64_t)(thread->index + 1) << 32);
    return space == SPACE_KERNEL ? address + KERNEL_WINDOW : address;
}

// `reach` is how many bytes from `address` the access takes in all. Reading only the low part of a scalar narrows it.
static Shadowed load(Thread *thread, Space space, uint64_t address, unsigned bytes, uint64_t reach)
{
    const Memory *memory = memory_of(thread, space);
    uint64_t place = place_of(thread, space, address);
    Scalar scalar;
    if (thread->frame->shadows && memory_scalar(memory, place, &scalar)) {
        if (scalar.bytes == bytes) return scalar.value;
        if (scalar.bytes > reach) {
            Operation narrow = {.op = OP_NARROW,
                                .type = (uint8_t)integer_type(8 * bytes, false),
                                .from = (uint8_t)integer_type(8 * scalar.bytes, false)};
            return thread_evaluate(thread, narrow, &scalar.value);
        }
    }
    return shadowed_raw(memory_read(memory, place, bytes));
}

Shadowed thread_load(Thread *thread, Space space, uint64_t address, unsigned bytes)
{
    return load(thread, space, address, bytes, bytes);
}

void thread_store(Thread *thread, Space space, uint64_t address, unsigned bytes, Shadowed value)
{
    Memory *memory = memory_of(thread, space);
    // Bits that are the same in both runs load as they are, and need no shadow.
    bool is_data = value.flags & SHADOW_RAW && !value.cause && value.exact == value.bits;
    bool shadowed = thread->frame->shadows && memory == &thread->block->scratch && !is_data;
    value.flags &= ~(uint32_t)SHADOW_CONSTANT;
    if (!memory_write(memory, place_of(thread, space, address), bytes, (uint64_t)value.exact, shadowed ? &value : NULL))
        thread_fault(thread, FAULT_NO_ROOM);
}

void thread_copy_local(Thread *thread, uint64_t to, uint64_t from, uint64_t bytes)
{
    for (uint64_t done = 0, size; done < bytes && !thread->block->fault.kind; done += size) {
        Scalar scalar;
        bool is_scalar = memory_scalar(&thread->block->scratch, place_of(thread, SPACE_LOCAL, from + done), &scalar);
        size = is_scalar ? scalar.bytes : WORD_BYTES;
        while (size > bytes - done || (!is_scalar && done % size)) size /= 2;
        Shadowed value = thread_load(thread, SPACE_LOCAL, from + done, (unsigned)size);
        thread_store(thread, SPACE_LOCAL, to + done, (unsigned)size, value);
    }
}

static uint64_t space_bytes(const Thread *thread, Space space)
{
    const BlockSetup *setup = &thread->block->setup;
    switch (space) {
    case SPACE_SHARED: return setup->program->static_shared_bytes + setup->dynamic_shared_bytes;
    case SPACE_LOCAL: return thread->frame->base + thread->frame->function->frame_bytes;
    case SPACE_KERNEL: return setup->program->parameter_bytes;
    default: return UINT64_C(1) << POINTER_BITS;
    }
}

// Records an access through one of the instruction's sources. Returns NULL if it faults.
static const ThreadAccess *begin_access(Thread *thread, unsigned source, Space space, uint32_t bytes, bool writes)
{
    const Instruction *instruction = thread->instruction;
    ThreadAccess *access = &thread->accesses[thread->access_count++];
    *access =
        (ThreadAccess){.address = thread_read(thread, &instruction->sources[source]) + (uint64_t)instruction->offset,
                       .bytes = bytes,
                       .cause = thread_cause(thread, &instruction->sources[source]),
                       .space = space,
                       .writes = writes};
    access->space = resolve_space(access->space, &access->address);
    if (access->space == SPACE_GLOBAL || access->space == SPACE_SHARED) thread->block->watch.looked_outside = true;
    if (thread->block->setup.forgiving) return access;
    if ((UnsignedWide)access->address + bytes > space_bytes(thread, access->space))
        thread_fault(thread, FAULT_OUT_OF_BOUNDS);
    if (access->address & (instruction->access_bytes - 1u)) thread_fault(thread, FAULT_MISALIGNED);
    return thread->block->fault.kind ? NULL : access;
}

static void run_load(Thread *thread, const ThreadAccess *access, unsigned bytes)
{
    const Instruction *instruction = thread->instruction;
    for (unsigned i = 0, at = 0; i < instruction->result_count; i++, at += bytes) {
        Shadowed value =
            load(thread, access->space, access->address + at, bytes, instruction->result_count * bytes - at);
        if (type_is_float(instruction->operation.type) && !value.cause && !(value.flags & SHADOW_ROUNDED))
            thread_write(thread, &instruction->results[i], shadowed_raw(value.bits));
        else
            thread_write(thread, &instruction->results[i], value);
    }
}

static void run_store(Thread *thread, const ThreadAccess *access, unsigned bytes)
{
    const Instruction *instruction = thread->instruction;
    for (unsigned i = 1, at = 0; i < instruction->source_count; i++, at += bytes) {
        if (instruction->sources[i].kind == OPERAND_NONE) continue;
        Shadowed value = thread_read_shadowed(thread, &instruction->sources[i], 8 * bytes);
        thread_store(thread, access->space, access->address + at, bytes, value);
    }
}

static void run_atomic(Thread *thread, const ThreadAccess *access, unsigned bytes)
{
    enum { MAX_ELEMENTS = 8 };
    const Instruction *instruction = thread->instruction;
    Operation operation = instruction->operation;
    operation.space = (uint8_t)access->space;
    bool swaps = operation.mode == ATOMIC_COMPARE_SWAP;
    unsigned count = 0;
    Shadowed old[MAX_ELEMENTS];
    for (uint64_t address = access->address; count + 1 + swaps < instruction->source_count && count < MAX_ELEMENTS;
         count++, address += bytes) {
        const Operand *operand = &instruction->sources[count + 1];
        old[count] = thread_load(thread, access->space, address, bytes);
        uint64_t updated = operation_atomic(operation, (uint64_t)old[count].exact & low_mask(8 * bytes),
                                            thread_read(thread, operand), thread_read(thread, operand + swaps));
        // Keep the exact sum, so that the next thread sees that the counter has overflowed.
        bool counts = thread->frame->shadows && operation.mode == ATOMIC_ADD && type_is_integer(operation.type) &&
                      !(old[count].flags & SHADOW_RAW);
        Wide sum = old[count].exact + sign_extend(thread_read(thread, operand), 8 * bytes);
        thread_store(thread, access->space, address, bytes,
                     counts ? shadowed_number(sum, 8 * bytes) : shadowed_raw(updated));
    }
    for (unsigned i = 0; i < count && i < instruction->result_count; i++)
        thread_write(thread, &instruction->results[i], old[i]);
}

// The copy is made at once, which is one of the orders that PTX allows. Bytes that are not read become zeros.
static void run_copy(Thread *thread)
{
    const Instruction *instruction = thread->instruction;
    uint32_t read = (uint32_t)wide_min(thread_read(thread, &instruction->sources[2]), instruction->access_bytes);
    const ThreadAccess *from = read ? begin_access(thread, 1, SPACE_GLOBAL, read, false) : NULL;
    const ThreadAccess *to = begin_access(thread, 0, SPACE_SHARED, instruction->access_bytes, true);
    for (unsigned at = 0, size; to && at < instruction->access_bytes; at += size) {
        Scalar scalar;
        size = WORD_BYTES;
        Shadowed value = shadowed_raw(0);
        if (from && at + size <= read) {
            bool is_scalar =
                thread->frame->shadows && memory_scalar(memory_of(thread, from->space), from->address + at, &scalar);
            if (is_scalar && scalar.bytes > size && at + scalar.bytes <= read) size = scalar.bytes;
            value = load(thread, SPACE_GLOBAL, from->address + at, size, sizeof(uint64_t));
        } else if (from && at < read) {
            value = shadowed_raw(memory_read(memory_of(thread, from->space), from->address + at, read - at));
        }
        thread_store(thread, SPACE_SHARED, to->address + at, size, value);
    }
}

void thread_access(Thread *thread)
{
    const Instruction *instruction = thread->instruction;
    Operation operation = instruction->operation;
    if (operation.op == OP_COPY_ASYNC) {
        run_copy(thread);
        return;
    }
    bool writes = operation.op == OP_UNKNOWN ? operation.mode == ADDRESS_IS_WRITTEN : operation.op != OP_LOAD;
    const ThreadAccess *access = begin_access(thread, 0, operation.space, instruction->access_bytes, writes);
    unsigned bytes = (type_bits(operation.type) + 7) / 8;
    if (!access || !bytes || operation.op == OP_UNKNOWN) return;
    if (thread->block->setup.forgiving && grid_barrier_holds(access->address)) {
        if (instruction->result_count)
            thread_write(thread, instruction->results, shadowed_raw(grid_barrier_value(operation.op)));
        thread->access_count = 0;
        return;
    }
    switch (operation.op) {
    case OP_LOAD: run_load(thread, access, bytes); break;
    case OP_STORE: run_store(thread, access, bytes); break;
    default: run_atomic(thread, access, bytes); break;
    }
}
