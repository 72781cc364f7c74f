// Dividers that the host prepares, such as PyTorch's IntDivider: the kernel computes `(umulhi(x, m) + x) >> s`, where
// the inputs m and s stand for a divisor (Granlund and Montgomery). As free inputs they would give quotients that no
// real launch has, so they are tied to an input for that divisor.
#ifndef CUWIDTH_CHECK_MODEL_DIVIDERS_H
#define CUWIDTH_CHECK_MODEL_DIVIDERS_H

#include "check/model/model.h"

typedef struct {
    uint32_t dividend, product; // values; the product is the OP_MUL_HIGH or OP_MUL of the dividend and the multiplier
    uint32_t multiplier, shift; // inputs
    bool adds;                  // the dividend, before the shift
} Divider;

bool model_match_divider(const Model *model, const Value *shift, Divider *divider);
// Sets `magic` and `divisor` for the parts of each divider.
void model_link_dividers(Model *model);
// What the host passes as this part for the divisor.
Wide model_magic_value(const Input *part, Wide divisor);

#endif
