// Finds indices that wrap, by computing each integer in exact arithmetic too. Hashes and generators wrap on purpose,
// so a wrap is reported only if it moves an access away from a place that would have been valid.
#include <inttypes.h>

#include "ir/code/ordinary.h"
#include "run/watch.h"

// The upper flags of a shadow hold the line of PTX at which its value left its range.
enum { ORIGIN_SHIFT = 12, MOST_NEGATIVE_INDEX = 1 << 24 };
_Static_assert(SHADOW_ROUNDED < 1 << ORIGIN_SHIFT, "a line must not overlap the flags");

static uint32_t origin_of(const Shadowed *value)
{
    return value->flags >> ORIGIN_SHIFT;
}

// 0 if the value fits as signed, 1 if only as unsigned, and otherwise 2.
static int excess(Wide value, unsigned bits)
{
    Wide half = wide_power(bits - 1);
    return value < -half || value >= 2 * half ? 2 : value >= half;
}

// Arithmetic needs a number, and what was loaded is only bits.
static Shadowed as_number(Shadowed value, unsigned bits, bool is_signed)
{
    if (!(value.flags & SHADOW_RAW) || value.flags & SHADOW_CONSTANT || value.cause) return value;
    int64_t extended = sign_extend(value.bits, bits);
    bool is_negative = is_signed || bits == 64 || (bits == 32 && extended >= -MOST_NEGATIVE_INDEX);
    return shadowed_number(is_negative ? (Wide)extended : (Wide)value.bits, bits);
}

static bool does_arithmetic(Op op)
{
    return op == OP_ADD || op == OP_SUB || op == OP_MUL || op == OP_MAD || op == OP_NEG || op == OP_SHL ||
           op == OP_NARROW;
}

// Whether it may be reducing a hash or a random number, as `h % n` and `h >> 20` do. The wrap was then meant.
static bool takes_machine_value(Operation operation, const Shadowed *sources)
{
    switch (operation.op) {
    case OP_SHR:
    case OP_DIV: return type_bits(operation.type) < 64 && !sources[0].cause;
    case OP_REM:
    case OP_XOR:
    case OP_MUL_HIGH:
    case OP_COMPARE:
    case OP_MIN:
    case OP_MAX:
    case OP_ABS:
    case OP_CONVERT: return true;
    default: return false;
    }
}

static const Instruction *origin_instruction(const Watch *watch, const Shadowed *value, const Instruction *otherwise)
{
    const Instruction *origin = watch_instruction_at(watch, origin_of(value));
    return origin ? origin : otherwise;
}

static void watch_focus(Watch *watch, const ThreadPlace *place, const Instruction *instruction, const Shadowed *sources)
{
    Operation operation = instruction->operation;
    Divergence divergence;
    if (watch->has_focus_wrapped || !exact_divergence(operation, sources, &divergence)) return;
    if (watch->launch->focus->only_undefined && exact_reading(operation, divergence.source) != READ_SIGNED) return;
    watch->has_focus_wrapped = true;
    const Instruction *origin = origin_instruction(watch, &sources[divergence.source], instruction);
    if (!watch_is_new(watch, DIAGNOSTIC_WRAP, origin)) return;
    watch_report(watch, DIAGNOSTIC_WRAP, origin, place, NULL,
                 arena_format(watch->arena, "a value is %s, and should be %s", wide_text(divergence.actual).text,
                              wide_text(divergence.exact).text),
                 NULL);
}

static uint32_t choose_origin(const Instruction *instruction, const Shadowed *sources, const Shadowed *result)
{
    Operation operation = instruction->operation;
    int worst = 0, own = excess(result->exact, type_bits(operation.type));
    uint32_t inherited = 0;
    for (unsigned i = 0; i < (unsigned)OP_FACTS[operation.op].sources; i++) {
        if (!origin_of(&sources[i])) continue;
        int level = sources[i].cause ? 2 : excess(sources[i].exact, type_bits(operation_source_type(operation, i)));
        if (level <= worst) continue;
        worst = level;
        inherited = origin_of(&sources[i]);
    }
    if (!own && !result->cause) return 0;
    return inherited && own <= worst ? inherited : instruction->ptx_line;
}

Shadowed wraps_evaluate(Watch *watch, const ThreadPlace *place, const Instruction *instruction, const Shadowed *sources)
{
    Operation operation = instruction->operation;
    if (operation.op == OP_MOV) return sources[0];
    if (operation.op == OP_SELECT) return sources[sources[2].bits ? 0 : 1];
    bool is_focus = watch_is_focus(watch, place), is_signed = is_focus && watch->launch->focus->only_undefined;
    bool is_integer = type_is_integer(operation.from);
    Shadowed numbers[MAX_PURE_SOURCES] = {0};
    uint64_t bits[MAX_PURE_SOURCES] = {0};
    for (unsigned i = 0; i < (unsigned)OP_FACTS[operation.op].sources; i++) {
        bits[i] = sources[i].bits;
        numbers[i] = sources[i];
        if (is_integer && does_arithmetic(operation.op))
            numbers[i] = as_number(sources[i], type_bits(operation_source_type(operation, i)), is_signed);
    }
    if (is_focus) watch_focus(watch, place, instruction, numbers);
    if (!is_integer || takes_machine_value(operation, sources))
        return shadowed_raw(operation_evaluate(operation, bits));
    Shadowed result;
    if (!evaluate_ordinary(operation, numbers, &numbers[OP_FACTS[operation.op].sources - 1], &result))
        result = exact_evaluate(operation, numbers, false, 1);
    if (!(result.flags & SHADOW_RAW) || result.cause)
        result.flags |= choose_origin(instruction, numbers, &result) << ORIGIN_SHIFT;
    return result;
}

void wraps_access(Watch *watch, const WatchedAccess *access)
{
    const Shadowed *pointer = &access->pointer;
    if (access->space != SPACE_GLOBAL || !pointer->cause || pointer->flags & SHADOW_HUGE) return;
    Wide exact = pointer->exact - pointer->bits + access->address;
    const Allocation *meant = exact == (uint64_t)exact ? device_find(watch->session->device, (uint64_t)exact) : NULL;
    if (!meant || !meant->host || exact == access->address || (access->before && access->allocation != meant)) return;
    if (watch->last_wrap == pointer->flags) return;
    watch->last_wrap = pointer->flags;
    const Instruction *origin = origin_instruction(watch, pointer, access->instruction);
    if (!watch_is_new(watch, DIAGNOSTIC_WRAP, origin)) return;
    const char *message = arena_format(
        watch->arena, "an index wraps, so a %s goes to byte %" PRId64 " of an allocation instead of byte %s",
        access->writes ? "write" : "read", (int64_t)(access->address - meant->address),
        wide_text(exact - meant->address).text);
    const char *use = source_place_text(watch->arena, access->instruction->place, access->instruction->ptx_line);
    watch_report(watch, DIAGNOSTIC_WRAP, origin, access->place, meant, message,
                 arena_format(watch->arena, "the access: %s", use));
}
