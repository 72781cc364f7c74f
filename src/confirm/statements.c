// The pieces of PTX that the probe and the shield are made of.
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/strings.h"
#include "confirm/instrumenter.h"

// An address this close to zero has lost its upper half, and so does not move with its buffer.
enum { CUT_ADDRESS_BITS = 40 };

void emit_ptx(Instrumenter *it, const char *format, ...)
{
    Arena *arena = it->editor.arena;
    va_list arguments;
    va_start(arguments, format);
    char *formatted;
    int length = vasprintf(&formatted, format, arguments);
    va_end(arguments);
    if (length < 0) longjmp(*arena->out_of_memory, 1);
    const char *marked = arena_format(arena, "{ %s }", formatted);
    free(formatted);
    const char *text = strings_join(arena, string_split(arena, marked, "#"), "%cuwidth_");
    PtxBody body;
    PtxFunction holder = {.body = {text, strlen(text), 1}};
    it->has_failed |= !ptx_parse_body(arena, it->buffers->witness->module, &holder, &body, it->error);
    for (uint32_t i = 1; i + 1 < body.count; i++) LIST_PUSH(arena, it->editor.edited, body.items[i]);
}

// The fence brings it to the host before a fault can end the launch.
void emit_report(Instrumenter *it, const char *predicate, size_t field)
{
    emit_ptx(it, "@%s st.volatile.global.u32 [#seen+%zu], 1; @%s membar.sys;", predicate, field, predicate);
}

const char *operand_text(Instrumenter *it, const PtxOperand *operand)
{
    return operand->name ? operand->name : arena_format(it->editor.arena, "%" PRId64, (int64_t)operand->value);
}

bool is_sink(const PtxOperand *operand)
{
    return operand->name && string_equals(operand->name, "_");
}

uint32_t first_address(const PtxInstruction *statement)
{
    uint32_t position = 0;
    while (position < statement->operand_count && statement->operands[position].kind != PTX_ADDRESS) position++;
    return position;
}

void emit_runs(Instrumenter *it, const PtxInstruction *statement)
{
    if (statement->guard)
        emit_ptx(it, "%s.pred #runs, %s;", statement->guard_negated ? "not" : "mov", statement->guard);
    else
        emit_ptx(it, "setp.ne.u64 #runs, #seen, 0;");
}

// A statement that is not modelled has an instruction for each of its addresses, in order.
static uint32_t addresses_before(const Instrumenter *it, const Instruction *access)
{
    uint32_t count = 0;
    for (const Instruction *at = access; at > it->function->instructions && at[-1].statement == access->statement; at--)
        count += at[-1].operation.op == OP_UNKNOWN && at[-1].access_bytes;
    return count;
}

AddressOperand address_operand(const Instrumenter *it, const PtxInstruction *statement, const Instruction *access,
                               bool is_target)
{
    unsigned source = access->operation.op == OP_COPY_ASYNC && !is_target;
    bool is_copy_target = access->operation.op == OP_COPY_ASYNC && is_target;
    AddressOperand address = {is_copy_target ? SPACE_SHARED : access->operation.space, &access->sources[source], NULL};
    uint32_t earlier = source + addresses_before(it, access);
    for (uint32_t i = 0; !address.base && i < statement->operand_count; i++)
        if (statement->operands[i].kind == PTX_ADDRESS && !earlier--) address.base = statement->operands[i].parts;
    return address;
}

// The hardware has 32 bits for an address in the spaces that are not global.
static void cut_to_space(Instrumenter *it, const char *address, Space space)
{
    if (space != SPACE_GLOBAL && space != SPACE_GENERIC) emit_ptx(it, "and.b64 %s, %s, 0xffffffff;", address, address);
}

void emit_address(Instrumenter *it, AddressOperand address)
{
    bool is_narrow =
        address.decoded->kind == OPERAND_REGISTER && it->function->register_bits[address.decoded->index] <= 32;
    emit_ptx(it, "%s #address, %s;", is_narrow ? "cvt.u64.u32" : "mov.u64",
             address.base->name ? address.base->name : "0");
    emit_ptx(it, "add.s64 #address, #address, %" PRId64 ";", (int64_t)address.base->value);
    cut_to_space(it, "#address", address.space);
}

// Only its own function can name the anchor, so that has left its address in the DeviceState.
static void emit_place_by_anchor(Instrumenter *it, Wide offset, Space space)
{
    Wide distance =
        it->playback->local ? offset - it->playback->local_address : offset - (it->anchor ? it->anchor->address : 0);
    emit_ptx(it, "ld.global.u64 #a, [#state+%zu]; add.s64 #a, #a, %" PRId64 ";",
             space == SPACE_GENERIC ? offsetof(DeviceState, generic_anchor) : offsetof(DeviceState, anchor),
             (int64_t)distance);
}

static void emit_place_in_buffer(Instrumenter *it, uint32_t index, Wide offset, Space space)
{
    const LaunchBuffer *buffer = &it->buffers->witness->launch.buffers[index];
    const Variable *variable = buffer_variable(it->buffers->program, buffer);
    if (variable) {
        emit_ptx(it, "mov.u64 #a, %s;", variable->name);
        if (space == SPACE_GENERIC)
            emit_ptx(it, "cvta.%s.u64 #a, #a;", variable->space == SPACE_CONSTANT ? "const" : "global");
        emit_ptx(it, "add.s64 #a, #a, %" PRId64 ";", (int64_t)offset);
        return;
    }
    uint64_t address = buffer->address + (uint64_t)offset;
    if (wide_abs((int64_t)address) >> CUT_ADDRESS_BITS) address = it->buffers->pointers[index] + (uint64_t)offset;
    emit_ptx(it, "mov.u64 #a, %" PRId64 ";", (int64_t)address);
}

void emit_place(Instrumenter *it, uint32_t buffer, Wide offset, Space space)
{
    if (buffer == NO_INDEX)
        emit_place_by_anchor(it, offset, space);
    else
        emit_place_in_buffer(it, buffer, offset, space);
    cut_to_space(it, "#a", space);
}

void emit_reads(Instrumenter *it, const PtxInstruction *statement, const Instruction *access)
{
    enum { AMOUNT_OPERAND = 3 };
    const Operand *amount = access->operation.op == OP_COPY_ASYNC ? &access->sources[2] : NULL;
    if (!amount || amount->kind == OPERAND_CONSTANT) {
        emit_ptx(it, "setp.%s.u64 #test, #seen, 0;", amount && !amount->value ? "eq" : "ne");
        return;
    }
    const PtxOperand *operand = &statement->operands[AMOUNT_OPERAND];
    const Register *held = register_at(&it->registers, operand);
    emit_ptx(it, held && held->bits < 32 ? "not.pred #test, %s;" : "setp.ne.u32 #test, %s, 0;", operand->name);
}
