#include "opt/reciprocal.h"

#include "base/strings.h"
#include "base/wide.h"
#include "opt/integer.h"

// Any constant is the reciprocal of some divisor near 2^32, and few are that of one below this.
enum { DIVISOR_BITS = 24, LONGEST_CHAIN = 4 };

uint64_t reciprocal_refine(uint32_t multiplier)
{
    for (unsigned power = 32; multiplier && power <= 32 + DIVISOR_BITS; power++)
        for (Wide whole = multiplier; whole < wide_power(33); whole += wide_power(32)) {
            Wide divisor = wide_ceiling_divide(wide_power(power), whole);
            if (divisor < wide_power(DIVISOR_BITS) && divisor & (divisor - 1) &&
                wide_ceiling_divide(wide_power(power), divisor) == whole)
                return (uint64_t)wide_ceiling_divide(wide_power(power + 32), divisor);
        }
    return 0;
}

// Looks through changes of width.
static const PtxInstruction *origin_of(const Registers *registers, const PtxInstruction *const *definitions,
                                       const PtxOperand *operand)
{
    for (int i = 0; i < LONGEST_CHAIN; i++) {
        uint32_t number = register_number(registers, operand);
        const PtxInstruction *origin = number == NO_INDEX ? NULL : definitions[number];
        if (!origin || integer_statement(origin).op != OP_CONVERT) return origin;
        operand = &origin->operands[1];
    }
    return NULL;
}

static const PtxOperand *factors_of_high_half(const Registers *registers, const PtxInstruction *const *definitions,
                                              const PtxOperand *operand)
{
    const PtxInstruction *product = origin_of(registers, definitions, operand);
    uint64_t count;
    bool shifts =
        product && integer_statement(product).op == OP_SHR && has_constant_source(product, &count) && count == 32;
    if (shifts) product = origin_of(registers, definitions, &product->operands[1]);
    if (!product || !string_equals(product->mnemonic, shifts ? "mul.wide.u32" : "mul.hi.u32")) return NULL;
    return has_constant_source(product, &count) ? NULL : &product->operands[1];
}

bool divider_match(const Registers *registers, const PtxInstruction *const *definitions, const PtxInstruction *shift,
                   HostDivider *divider)
{
    if (!register_at(registers, &shift->operands[2])) return false;
    const PtxInstruction *sum = origin_of(registers, definitions, &shift->operands[1]);
    *divider = (HostDivider){.adds = sum && integer_statement(sum).op == OP_ADD};
    for (unsigned i = 1; !divider->factors && i <= 1U + divider->adds; i++)
        divider->factors = factors_of_high_half(registers, definitions, &(divider->adds ? sum : shift)->operands[i]);
    return divider->factors;
}

// The divisor is the least dividend whose quotient is 1: 2^(32 + shift) over the whole multiplier, rounded up.
void divider_emit(Editor *editor, PtxOperand quotient, PtxOperand dividend, PtxOperand multiplier, PtxOperand shift,
                  bool adds)
{
    PtxOperand whole = editor_temporary(editor, 64), divisor = editor_temporary(editor, 64);
    PtxOperand is_large = editor_temporary(editor, 1);
    EMIT(editor, "setp.gt.s64", is_large, dividend, integer_operand(INT32_MAX));
    EMIT(editor, "cvt.u64.u32", whole, multiplier);
    if (adds) EMIT(editor, "add.s64", whole, whole, integer_operand(UINT64_C(1) << 32));
    EMIT(editor, "shl.b64", divisor, integer_operand(UINT64_C(1) << 32), shift);
    EMIT(editor, "add.s64", divisor, divisor, integer_operand(UINT64_MAX));
    EMIT(editor, "div.u64", divisor, divisor, whole)->guard = is_large.name;
    EMIT(editor, "add.s64", divisor, divisor, integer_operand(1));
    EMIT(editor, "div.u64", quotient, dividend, divisor)->guard = is_large.name;
}
