// The checker's first step away from the faithful form. From here on a value means what the programmer meant by it,
// which is not always the bits that the machine has, so no rewrite may be based on the result.
#ifndef CUWIDTH_CHECK_LOWER_ABSTRACT_H
#define CUWIDTH_CHECK_LOWER_ABSTRACT_H

#include "ir/ssa/ssa.h"

// It must come before ssa_promote_variables, while each constant still has a single user, and leaves tidying to that.
void ssa_abstract(Ssa *ssa);

#endif
