// Divisions that multiply by a reciprocal (Granlund and Montgomery). A 32-bit reciprocal is exact only for a 32-bit
// dividend, so such a division cannot be widened step by step.
#ifndef CUWIDTH_OPT_RECIPROCAL_H
#define CUWIDTH_OPT_RECIPROCAL_H

#include "opt/editor.h"

// If the constant is the low 32 bits of 2^k / d rounded up, gives those of 2^(k + 32) / d with 32 more. Otherwise 0.
uint64_t reciprocal_refine(uint32_t multiplier);

// A quotient as `(high(x * m) + x) >> s` or `high(x * m) >> s`, where m and s are variables.
typedef struct {
    const PtxOperand *factors; // x and m, in either order
    bool adds;
} HostDivider;

// `definitions` has for each register the only instruction that writes it, or NULL.
bool divider_match(const Registers *registers, const PtxInstruction *const *definitions, const PtxInstruction *shift,
                   HostDivider *divider);

// Emits `quotient = dividend / d` for the d that the multiplier and the shift stand for, if the dividend has passed
// 2^31. Below that, the quotient stays what it is. Both are 64-bit registers.
void divider_emit(Editor *editor, PtxOperand quotient, PtxOperand dividend, PtxOperand multiplier, PtxOperand shift,
                  bool adds);

#endif
