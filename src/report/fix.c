#include "report/fix.h"

#include <stdlib.h>

#include "fix/edit/suggest.h"
#include "report/dialect_advice.h"

static const char *const SUMMARIES[CAUSE_NONE] = {
    [CAUSE_PRODUCT] = "widen before multiplying",  [CAUSE_SUM] = "compute it in 64 bits",
    [CAUSE_SIGN] = "compute it as a signed value", [CAUSE_COUNTER] = "count in 64 bits",
    [CAUSE_NARROWING] = "keep all 64 bits",        [CAUSE_HALVES] = "take the low half as unsigned",
    [CAUSE_CONVERSION] = "convert it to 64 bits",  [CAUSE_MASK] = "make the mask as wide as the value",
};

// The faulty value of a call, if even the right one would not fit what the callee takes; else NULL.
static const HostPassed *narrow_destination(const Finding *finding)
{
    const HostWitness *witness = finding->host.witness;
    if (!IS_LAUNCH_RULE(finding->rule) || finding->rule == RULE_LAUNCH_LIMIT) return NULL;
    FOR_EACH (value, witness->values) {
        if (!string_equals(value->name, witness->faulty)) continue;
        unsigned bits = (unsigned)strtoul(value->type + strcspn(value->type, "123456789"), NULL, 10);
        return bits && wide_bit_length(wide_abs(value->exact)) + (*value->type != 'u') > bits ? value : NULL;
    }
    return NULL;
}

// No edit helps a limit or a float, and what a callee takes is not the caller's to change.
static Cause host_cause_of(const Finding *finding)
{
    if (finding->rule == RULE_LAUNCH_LIMIT || narrow_destination(finding)) return CAUSE_NONE;
    return finding->culprit == CULPRIT_PRODUCT || finding->culprit == CULPRIT_SHIFT ? CAUSE_PRODUCT
           : finding->culprit == CULPRIT_SUM                                        ? CAUSE_SUM
           : finding->culprit == CULPRIT_NARROWING                                  ? CAUSE_NARROWING
                                                                                    : CAUSE_NONE;
}

static Cause cause_of(const Finding *finding)
{
    if (IS_LAUNCH_RULE(finding->rule)) return host_cause_of(finding);
    if (finding->fix) return CAUSE_NONE;
    bool is_negative = finding->rule == RULE_NEGATIVE_OFFSET;
    switch (finding->culprit) {
    case CULPRIT_PRODUCT:
    case CULPRIT_SHIFT: return is_negative ? CAUSE_SIGN : CAUSE_PRODUCT;
    case CULPRIT_SUM:
    case CULPRIT_SIGN:
    case CULPRIT_ARGUMENT: return is_negative ? CAUSE_SIGN : CAUSE_SUM;
    case CULPRIT_DIFFERENCE: return CAUSE_SIGN;
    case CULPRIT_COUNTER: return CAUSE_COUNTER;
    case CULPRIT_NARROWING: return finding->bits == 24 ? CAUSE_NONE : CAUSE_NARROWING;
    case CULPRIT_MASK: return CAUSE_MASK;
    case CULPRIT_HALVES: return CAUSE_HALVES;
    case CULPRIT_FLOAT: return CAUSE_CONVERSION;
    case CULPRIT_BORROW:
    case CULPRIT_ROUNDING:
    case CULPRIT_ATOMIC:
    case CULPRIT_ACCESS: break;
    }
    return CAUSE_NONE;
}

// An operand that the source can spell: not a member known by its offset, nor CUDA's name for Triton's program id.
static const char *operand_name(const Finding *finding, bool is_python)
{
    for (size_t i = 0; i < COUNT_OF(finding->operands); i++)
        if (finding->operands[i] && !strpbrk(finding->operands[i], is_python ? "+." : "+")) return finding->operands[i];
    return NULL;
}

static const char *advice_in_words(Arena *arena, const Finding *finding, bool is_python)
{
    const char *name = operand_name(finding, is_python);
    const char *wide = is_python ? "tl.int64" : "a 64-bit type", *signed_wide = is_python ? wide : "int64_t";
    const char *operand = name ? arena_format(arena, "`%s`", name) : "an operand";
    const char *value = name ? operand : "the value";
    if (finding->rule == RULE_NEGATIVE_OFFSET && finding->culprit != CULPRIT_BORROW)
        return arena_format(arena, "keep the offset signed: cast %s to %s before it meets an unsigned value", operand,
                            signed_wide);
    if (finding->bits == 24 && finding->culprit == CULPRIT_NARROWING)
        return "multiply with `*`: __mul24 and __umul24 read only 24 bits of each factor";
    switch (finding->culprit) {
    case CULPRIT_PRODUCT: return arena_format(arena, "cast %s to %s before multiplying", operand, wide);
    case CULPRIT_SHIFT: return arena_format(arena, "cast the shifted or scaled value to %s first", wide);
    case CULPRIT_SUM: return arena_format(arena, "cast %s to %s before adding", operand, wide);
    case CULPRIT_DIFFERENCE: return arena_format(arena, "cast %s to %s before subtracting", operand, signed_wide);
    case CULPRIT_BORROW: return "subtract only where the result is not negative, or give every operand a signed type";
    case CULPRIT_COUNTER: return arena_format(arena, "give the loop's counter %s", is_python ? "type tl.int64" : wide);
    case CULPRIT_MASK: return "give the mask a 64-bit type before inverting it, as in ~(uintptr_t)15";
    case CULPRIT_HALVES: return "cast the low half to an unsigned 32-bit type before it is widened";
    case CULPRIT_ATOMIC: return "count in a 64-bit variable, as with atomicAdd on an unsigned long long";
    case CULPRIT_ROUNDING:
    case CULPRIT_FLOAT: return arena_format(arena, "compute %s in 64-bit integers, not through a float", value);
    case CULPRIT_ACCESS:
        return arena_format(arena, "align the address to %u bytes, or test it and fall back on narrower accesses",
                            finding->effect.access_bytes);
    case CULPRIT_NARROWING:
    case CULPRIT_SIGN:
    case CULPRIT_ARGUMENT: break;
    }
    return arena_format(arena, "keep %s in %s: look for %s %u-bit variable, parameter or return type on its way", value,
                        finding->bits < 32 ? "a wider type" : wide, finding->bits == 8 ? "an" : "a", finding->bits);
}

static const char *advice_without_edits(Arena *arena, const Finding *finding, bool is_python)
{
    const HostPassed *narrow = narrow_destination(finding);
    if (!narrow) return finding->fix ? finding->fix : advice_in_words(arena, finding, is_python);
    const HostWitness *witness = finding->host.witness;
    bool is_parameter = witness->kind == CALL_LAUNCH && narrow - witness->values.items >= FIRST_ARGUMENT_VALUE;
    return arena_format(arena, "%s; no edit here is enough, since %s is %s %s", finding->fix,
                        is_parameter                   ? "the kernel's parameter"
                        : witness->kind == CALL_LAUNCH ? narrow->name
                                                       : arena_format(arena, "what %s takes", witness->callee),
                        *narrow->type == 'u' ? "a" : "an", narrow->type);
}

Fix fix_suggest(Arena *arena, const Finding *finding, Dialect dialect, const SourceFile *file, Span statement)
{
    Fix fix = {.cause = cause_of(finding), .advice = dialect_advice(arena, dialect, finding, file, statement)};
    if (fix.advice) return fix;
    if (dialect == DIALECT_PLAIN && fix.cause != CAUSE_NONE && statement.start < statement.end)
        fix.edits = suggest_edits(
            arena, file, statement,
            (Fault){.cause = fix.cause, .is_in_host = IS_LAUNCH_RULE(finding->rule), .operands = finding->operands});
    if (!fix.edits.count) {
        fix.advice = advice_without_edits(arena, finding, file && file->is_python);
        return fix;
    }
    const char *code = edited_statements(arena, file, fix.edits, statement);
    bool shifts = fix.cause == CAUSE_PRODUCT && finding->culprit == CULPRIT_SHIFT && strstr(code, "<<");
    fix.advice = arena_format(arena, "%s: %s", shifts ? "widen before shifting" : SUMMARIES[fix.cause], code);
    return fix;
}

ReportedEdit reported_edit(const SourceFile *file, TextEdit edit)
{
    uint32_t line = source_line_at(file, edit.extent.start);
    return (ReportedEdit){line, edit.extent.start - source_line(file, line).start + 1,
                          edit.extent.end - edit.extent.start, edit.text};
}
