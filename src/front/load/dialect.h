// Numba and Warp compile Python to kernels whose symbols and parameters are their own making. This recognises such a
// kernel by its symbol, and describes it as its author wrote it.
#ifndef CUWIDTH_FRONT_LOAD_DIALECT_H
#define CUWIDTH_FRONT_LOAD_DIALECT_H

#include "front/ptx/module.h"
#include "front/ptx/signature.h"
#include "front/source/python_def.h"

// Triton's kernels are plain in this sense: they keep their names, and triton.h reads their types from its IR.
typedef enum { DIALECT_PLAIN, DIALECT_NUMBA, DIALECT_WARP } Dialect;

Dialect dialect_of(const char *symbol);
// What the source calls a kernel of any dialect: "ns::scale<float>", "gather" or "integrate<backward>".
const char *dialect_kernel_name(Arena *arena, const char *symbol);

// In numba.c. The first gives the mangled argument types, or NULL for another's symbol.
const char *numba_argument_types(const char *symbol, Bytes *name);
const char *numba_unescaped(Arena *arena, Bytes name);
// The parameters have no names unless the `def` has as many as the symbol.
Signature numba_signature(Arena *arena, const PtxFunction *kernel, PythonDef def);

// In warp.c. The first gives the length of the Python function's name, or 0 for another's symbol.
size_t warp_name_length(const char *symbol, bool *is_backward);
// Without the `def`, only the first parameter is known. That is Warp's own, and describes the launch.
Signature warp_signature(Arena *arena, const PtxModule *module, const PtxFunction *kernel, PythonDef def);
// What `wp.launch` guarantees of that parameter, as an assumption; or NULL.
const char *warp_launch_premise(Arena *arena, const PtxModule *module, const PtxFunction *kernel);

#endif
