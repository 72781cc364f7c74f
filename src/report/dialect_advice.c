#include "report/dialect_advice.h"

// The name in the statement's first call such as `int32(i)` or `np.uint16(i)` of that width, or NULL.
static const char *narrowing_call(Arena *arena, const SourceFile *file, Span statement, unsigned bits)
{
    if (statement.start >= statement.end) return NULL;
    const char *name = arena_format(arena, "uint%u", bits);
    for (Lexeme at = source_first_lexeme(file, statement); at.length; at = lexeme_next(at))
        if ((lexeme_is(at, name) || lexeme_is(at, name + 1)) && lexeme_is(lexeme_next(at), "("))
            return arena_text(arena, at.text, at.length);
    return NULL;
}

// Numba gives integer arithmetic 64 bits whatever the operands have, so a narrow value comes from a cast or an array.
// LLVM then moves the cast inwards, and the culprit looks like a 32-bit product.
static const char *numba_advice(Arena *arena, const Finding *finding, const SourceFile *file, Span statement)
{
    if (finding->culprit == CULPRIT_ATOMIC) return "give the counter's array the dtype int64";
    const char *call = narrowing_call(arena, file, statement, finding->bits);
    if (call) return arena_format(arena, "drop the cast `%s(...)`: without it, Numba computes in 64 bits", call);
    return arena_format(arena,
                        "Numba computes in 64 bits, so look for what narrows the value: a cast such as `int%u(...)`, "
                        "an array of that dtype, or a device function's signature",
                        finding->bits);
}

// Warp's operators take two operands of one type, and an array narrows any index to an int.
static const char *warp_advice(Arena *arena, const Finding *finding)
{
    if (finding->bits < 32)
        return arena_format(arena, "keep the value in an `int`: look for a cast or an array of %u bits", finding->bits);
    if (finding->effect.kind == EFFECT_OTHER_ADDRESS)
        return "a Warp array has fewer than 2^31 entries along each dimension, whatever the index's type: give it "
               "more dimensions, and index it as `a[i, j]`";
    if (finding->culprit == CULPRIT_ATOMIC) return "give the counter's array the dtype wp.int64";
    if (finding->culprit == CULPRIT_NARROWING)
        return "keep the value a wp.int64: look for an `int(...)`, or an array or a parameter of `int`, on its way";
    return "Warp's `int` has 32 bits: convert every operand first, as in `wp.int64(a) * wp.int64(b)`";
}

const char *dialect_advice(Arena *arena, Dialect dialect, const Finding *finding, const SourceFile *file,
                           Span statement)
{
    bool is_about_width = finding->culprit != CULPRIT_ACCESS && finding->culprit != CULPRIT_ROUNDING &&
                          finding->culprit != CULPRIT_FLOAT && finding->culprit != CULPRIT_BORROW &&
                          finding->culprit != CULPRIT_HALVES;
    if (dialect == DIALECT_PLAIN || finding->fix || !is_about_width) return NULL;
    return dialect == DIALECT_NUMBA ? numba_advice(arena, finding, file, statement) : warp_advice(arena, finding);
}
