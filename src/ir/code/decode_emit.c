// Appends instructions and registers to the function that is being decoded, or gives up on it.
#include "ir/code/decoder.h"

#include <stdarg.h>
#include <stdio.h>

void decoder_fail(Decoder *decoder, const char *format, ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    error_set(decoder->error, "%s:%u: %s", decoder->module->path, decoder->common.ptx_line, message);
    longjmp(decoder->failure, 1);
}

Operand decoder_new_register(Decoder *decoder, unsigned bits)
{
    LIST_PUSH(decoder->arena, decoder->register_bits, (uint8_t)bits);
    return (Operand){.kind = OPERAND_REGISTER, .index = decoder->register_bits.count - 1};
}

Instruction *decoder_emit(Decoder *decoder, Operation operation, const Operand *results, uint32_t result_count,
                          const Operand *sources, uint32_t source_count)
{
    if (result_count > UINT16_MAX || source_count > UINT16_MAX)
        decoder_fail(decoder, "an instruction may have at most %d operands", UINT16_MAX);
    LIST_PUSH(decoder->arena, decoder->instructions, decoder->common);
    Instruction *instruction = &decoder->instructions.items[decoder->instructions.count - 1];
    instruction->operation = operation;
    instruction->result_count = (uint16_t)result_count;
    instruction->source_count = (uint16_t)source_count;
    instruction->results = ARENA_NEW(decoder->arena, Operand, result_count + source_count);
    instruction->sources = instruction->results + result_count;
    for (uint32_t i = 0; i < result_count; i++) instruction->results[i] = results[i];
    for (uint32_t i = 0; i < source_count; i++) instruction->sources[i] = sources[i];
    return instruction;
}

Operand decoder_emit_pure(Decoder *decoder, Operand result, Operation operation, const Operand *sources)
{
    if (result.kind == OPERAND_NONE) result = decoder_new_register(decoder, type_bits(operation.type));
    decoder_emit(decoder, operation, &result, 1, sources, (uint32_t)OP_FACTS[operation.op].sources);
    return result;
}

Instruction *decoder_emit_anything(Decoder *decoder, OperandList registers, const char *reason)
{
    Instruction *instruction = decoder_emit(decoder, plain_operation(OP_UNKNOWN, TYPE_NONE), registers.items,
                                            registers.count, registers.items, registers.count);
    instruction->touches_memory = instruction->writes_shared = instruction->writes_global = true;
    instruction->not_known = reason;
    return instruction;
}

void decoder_emit_not_known(Decoder *decoder, const char *kind, const char *name)
{
    const char *reason = arena_format(decoder->arena, "the %s `%.200s` is not known", kind, name);
    decoder_emit_anything(decoder, (OperandList){0}, reason)->mnemonic = name;
}
