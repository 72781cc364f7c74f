// Triton's IR gives its integers no sign: a uint8 is an i8. Only the operations on them tell.
// So each parameter is followed through the IR to its uses, such as `arith.extui` or `arith.extsi`.
#ifndef CUWIDTH_FRONT_LOAD_TRITON_SIGNS_H
#define CUWIDTH_FRONT_LOAD_TRITON_SIGNS_H

#include "base/strings.h"

// For each of a function's parameters, such as "%n: i32": whether it, or what it points to, reaches an operation on
// unsigned integers and none on signed ones. `body` starts after the parameters.
const bool *triton_find_unsigned(Arena *arena, const char *body, StringList parameters);

#endif
