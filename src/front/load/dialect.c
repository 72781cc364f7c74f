#include "front/load/dialect.h"

#include "front/load/demangle.h"

Dialect dialect_of(const char *symbol)
{
    if (numba_argument_types(symbol, &(Bytes){0})) return DIALECT_NUMBA;
    return warp_name_length(symbol, &(bool){0}) ? DIALECT_WARP : DIALECT_PLAIN;
}

const char *dialect_kernel_name(Arena *arena, const char *symbol)
{
    Bytes name;
    if (numba_argument_types(symbol, &name)) return numba_unescaped(arena, name);
    bool is_backward;
    size_t length = warp_name_length(symbol, &is_backward);
    // As an instance of a template, the adjoint is grouped with its kernel, and takes the same assumptions.
    if (length) return arena_format(arena, "%.*s%s", (int)length, symbol, is_backward ? "<backward>" : "");
    return demangle_name(arena, symbol);
}
