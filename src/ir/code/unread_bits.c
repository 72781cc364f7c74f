#include "ir/code/unread_bits.h"

#include "ir/code/exact.h"

// A constant counts as negative if this many of its highest bits that are read are all ones.
enum { SIGN_BITS = 8, ALL_BITS = 64 };

static bool is_ring_arithmetic(Operation operation)
{
    Op op = operation.op;
    return type_is_integer(operation.type) && !operation.flags &&
           (op == OP_ADD || op == OP_SUB || op == OP_MUL || op == OP_MAD || op == OP_NEG || op == OP_NOT ||
            op == OP_XOR || op == OP_OR || op == OP_MOV || op == OP_SELECT);
}

static unsigned bits_read_of_result(const Instruction *instruction, const uint8_t *bits_read)
{
    bool has_register = instruction->result_count == 1 && instruction->results[0].kind == OPERAND_REGISTER;
    if (!has_register) return ALL_BITS;
    return (unsigned)wide_min(bits_read[instruction->results[0].index], type_bits(instruction->operation.type));
}

static unsigned bits_read_of_source(const Instruction *instruction, unsigned source, const uint8_t *bits_read)
{
    Operation operation = instruction->operation;
    unsigned own = bits_read_of_result(instruction, bits_read);
    if (operation.op == OP_NARROW) return type_bits(operation.type);
    if (is_ring_arithmetic(operation)) return own;
    if (source || instruction->source_count != 2 || instruction->sources[1].kind != OPERAND_CONSTANT) return ALL_BITS;
    uint64_t constant = instruction->sources[1].value;
    if (operation.op == OP_AND) return (unsigned)wide_min(own, wide_bit_length(constant));
    if (operation.op == OP_SHR && constant < ALL_BITS - own) return own + (unsigned)constant;
    return operation.op == OP_SHL && constant < own ? own - (unsigned)constant : ALL_BITS;
}

// For each register, how many of its low bits any instruction depends on.
static uint8_t *find_bits_read(Arena *scratch, const Function *function)
{
    uint8_t *bits_read = ARENA_NEW(scratch, uint8_t, function->register_count);
    for (uint32_t i = 0; i < function->result_count; i++)
        if (function->results[i].kind == OPERAND_REGISTER) bits_read[function->results[i].index] = ALL_BITS;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t at = function->instruction_count; at-- > 0;) {
            const Instruction *instruction = &function->instructions[at];
            for (unsigned i = 0; i < instruction->source_count; i++) {
                if (instruction->sources[i].kind != OPERAND_REGISTER) continue;
                uint8_t *known = &bits_read[instruction->sources[i].index];
                unsigned more = bits_read_of_source(instruction, i, bits_read);
                changed |= more > *known;
                if (more > *known) *known = (uint8_t)more;
            }
        }
    }
    return bits_read;
}

uint64_t code_meant_constant(const Instruction *instruction, uint64_t constant)
{
    unsigned bits = instruction->sign_bits;
    if (!bits || constant >> (bits - SIGN_BITS) != low_mask(SIGN_BITS)) return constant;
    // An optimiser would have dropped a mask that clears nothing.
    if (instruction->operation.op == OP_AND && constant == low_mask(bits)) return constant;
    return (uint64_t)sign_extend(constant, bits) & low_mask(type_bits(instruction->operation.type));
}

void code_disregard_unread_bits(Arena *scratch, Program *program, bool is_optimised)
{
    for (uint32_t f = 0; f < program->function_count; f++) {
        Function *function = &program->functions[f];
        const uint8_t *bits_read = find_bits_read(scratch, function);
        for (uint32_t at = 0; at < function->instruction_count; at++) {
            Instruction *instruction = &function->instructions[at];
            Operation *operation = &instruction->operation;
            unsigned bits = bits_read_of_result(instruction, bits_read);
            bool is_half_read = type_bits(operation->type) == ALL_BITS && bits >= 32 && bits < ALL_BITS;
            // Bytes live in 16-bit registers, so any build widens one twice and then reads only the byte.
            if (operation->op == OP_WIDEN && bits && bits <= type_bits(operation->from) && (is_half_read || bits < 32))
                operation->mark = WIDEN_ANYHOW;
            if (operation->op == OP_AND ? bits >= WIDEST_FIELD : is_half_read && is_ring_arithmetic(*operation))
                instruction->sign_bits = is_optimised ? (uint8_t)bits : 0;
        }
    }
}
