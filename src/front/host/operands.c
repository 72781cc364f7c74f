#include "front/host/operands.h"

#include <locale.h>
#include <stdlib.h>

enum { DEEPEST = 8 };

static const GimpleOperand OPAQUE = {.kind = GIMPLE_OPAQUE};

static GimpleOperand take_operand(DumpScope *scope, const char **at, unsigned depth);

bool dump_take_number(const char **at, Wide *number)
{
    static const char DIGITS[] = "0123456789abcdef";
    if (!isdigit((unsigned char)(*at)[**at == '-'])) return false;
    bool is_negative = dump_take(at, "-");
    size_t base = dump_take(at, "0x") ? 16 : 10;
    UnsignedWide value = 0;
    for (const char *digit; (digit = memchr(DIGITS, **at, base)); ++*at)
        value = value * base + (size_t)(digit - DIGITS);
    *number = (Wide)(is_negative ? -value : value);
    dump_take(at, "B");
    dump_take(at, "(OVF)");
    return true;
}

// `1.5e+0`, ` Inf`, `-Inf` or ` Nan`. A program that embeds the library may have set a locale with a decimal comma.
static bool take_real(const char **at, double *real)
{
    const char *body = *at + strspn(*at, " +-"), *after = body;
    size_t digits = strspn(body, "0123456789");
    Bytes word = dump_take_word(&after).whole;
    if (digits ? body[digits] != '.' : !dump_is(word, "Inf") && !dump_is(word, "Nan")) return false;
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain) return false;
    char *end;
    *real = strtod_l(*at, &end, plain);
    freelocale(plain);
    *at = end;
    return true;
}

static void add_step(DumpScope *scope, GimpleOperand *operand, GimpleStep step)
{
    if (operand->kind != GIMPLE_OPAQUE) LIST_PUSH(scope->arena, operand->steps, step);
}

// Whether `MEM[(T *)&x]` means all of `x`, or a base class of it, and not some of its bytes as another type.
static bool is_whole(const DumpScope *scope, const GimpleOperand *object, const GimpleType *accessed)
{
    if (accessed->kind == GIMPLE_AGGREGATE && !accessed->target) return true;
    if (object->kind != GIMPLE_VARIABLE) return false;
    const GimpleType *own = scope->body->variables.items[object->variable].type;
    if (own->kind == GIMPLE_AGGREGATE && accessed->kind == GIMPLE_AGGREGATE)
        return dump_type_of(own)->length == dump_type_of(accessed)->length &&
               dump_type_of(own->target) == dump_type_of(accessed->target);
    return dump_type_of(own) == dump_type_of(accessed) ||
           (own->kind == GIMPLE_POINTER && accessed->kind == GIMPLE_POINTER);
}

const GimpleType *dump_take_bracketed_type(DumpScope *scope, const char **at)
{
    const char *start = *at;
    dump_skip_brackets(at);
    size_t length = *at - start < 2 ? 0 : (size_t)(*at - start - 2);
    return &dump_type_read(&scope->types, arena_text(scope->scratch, start + 1, length))->type;
}

// `MEM` [ `<type>` ] `[(pointer type)` pointer [ `+` bytes ] `]`
static GimpleOperand take_memory(DumpScope *scope, const char **at, unsigned depth)
{
    GimpleStep step = {.kind = GIMPLE_DEREFERENCE};
    if (dump_take(at, " ") && **at == '<') step.type = dump_take_bracketed_type(scope, at);
    *at = skip_blanks(*at);
    if (!dump_take(at, "[") || **at != '(') return OPAQUE;
    const GimpleType *pointer = dump_take_bracketed_type(scope, at);
    if (!step.type) step.type = pointer->target;
    GimpleOperand operand = take_operand(scope, at, depth);
    Wide bytes = 0;
    if (dump_take(at, " + ") && !dump_take_number(at, &bytes)) return OPAQUE;
    if (!dump_take(at, "]")) return OPAQUE;
    step.bytes = (int64_t)bytes;
    if (operand.is_address) {
        operand.is_address = false;
        if (!bytes && step.type && is_whole(scope, &operand, step.type)) return operand;
        step.kind = GIMPLE_PART;
    }
    add_step(scope, &operand, step);
    return operand;
}

// `BIT_FIELD_REF <x, 8, 0>`, `REALPART_EXPR <x>` or `VIEW_CONVERT_EXPR<type>(x)`, from after the name.
static GimpleOperand take_part(DumpScope *scope, const char **at, unsigned depth)
{
    GimpleStep step = {.kind = GIMPLE_PART};
    if (**at == '<') step.type = dump_take_bracketed_type(scope, at);
    *at = skip_blanks(*at);
    if (**at != '<' && **at != '(') return OPAQUE;
    const char *inside = *at + 1;
    dump_skip_brackets(at);
    GimpleOperand operand = take_operand(scope, &inside, depth);
    add_step(scope, &operand, step);
    return operand;
}

static GimpleOperand variable_operand(uint32_t variable)
{
    return (GimpleOperand){.kind = GIMPLE_VARIABLE, .variable = variable};
}

static bool is_ssa_name(Bytes word)
{
    const char *version = memrchr(word.data, '_', word.length);
    return version && isdigit((unsigned char)version[1]);
}

static GimpleOperand take_named(DumpScope *scope, const char **at, unsigned depth)
{
    DumpWord word = dump_take_word(at);
    if (word.is_numbered) {
        uint32_t variable = dump_scope_declared(scope, word);
        if (variable != NO_INDEX) return variable_operand(variable);
        return (GimpleOperand){.kind = GIMPLE_SYMBOL,
                               .is_address = dump_is_function(scope->index, word.name),
                               .symbol = arena_text(scope->arena, word.name.data, word.name.length)};
    }
    if (is_ssa_name(word.whole)) {
        bool is_initial = dump_take(at, "(D)");
        dump_take(at, "(ab)");
        return variable_operand(dump_scope_ssa_name(scope, word.whole, is_initial));
    }
    if (dump_is(word.whole, "MEM")) return take_memory(scope, at, depth);
    if (dump_is(word.whole, "BIT_FIELD_REF") || dump_is(word.whole, "VIEW_CONVERT_EXPR") ||
        dump_is(word.whole, "REALPART_EXPR") || dump_is(word.whole, "IMAGPART_EXPR"))
        return take_part(scope, at, depth);
    if (**at == '(') dump_skip_brackets(at); // OBJ_TYPE_REF
    return OPAQUE;
}

// A star also starts a symbol that is given with `asm`, but only an SSA name or a constant can be dereferenced.
static GimpleOperand take_dereference(DumpScope *scope, const char **at, unsigned depth)
{
    GimpleOperand operand = take_operand(scope, at, depth);
    if (operand.kind != GIMPLE_SYMBOL) add_step(scope, &operand, (GimpleStep){.kind = GIMPLE_DEREFERENCE});
    return operand;
}

static GimpleOperand take_base(DumpScope *scope, const char **at, unsigned depth)
{
    GimpleOperand operand = {0};
    if (take_real(at, &operand.real)) return (GimpleOperand){.kind = GIMPLE_REAL, .real = operand.real};
    if (dump_take_number(at, &operand.number)) return (GimpleOperand){.kind = GIMPLE_NUMBER, .number = operand.number};
    if (dump_take(at, "<retval>")) return variable_operand(dump_scope_result(scope));
    if (dump_take(at, "{}")) return (GimpleOperand){.kind = GIMPLE_ZEROS};
    if (dump_take(at, "\"\"")) return OPAQUE;
    if (dump_take(at, "*")) return take_dereference(scope, at, depth);
    if (dump_take(at, "(")) {
        operand = take_operand(scope, at, depth);
        return dump_take(at, ")") ? operand : OPAQUE;
    }
    if (**at != '{') return take_named(scope, at, depth);
    dump_skip_brackets(at);
    return OPAQUE;
}

static void take_field(DumpScope *scope, const char **at, GimpleOperand *operand)
{
    DumpWord word = dump_take_word(at);
    Bytes name = dump_is(word.name, "_M_head_impl") ? word.whole : word.name;
    if (!name.length) return;
    const char *number = word.name.data + word.name.length + strlen("D.");
    add_step(scope, operand,
             (GimpleStep){GIMPLE_FIELD, arena_text(scope->arena, name.data, name.length),
                          .number = word.is_numbered ? (uint32_t)strtoul(number, NULL, 10) : 0});
}

// An array of variable length has its bounds after the index: `[i_1]{lb: 0 sz: _2 * 4}`.
static void take_index(DumpScope *scope, const char **at, GimpleOperand *operand, unsigned depth)
{
    const char *inside = *at + 1;
    dump_skip_brackets(at);
    if (**at == '{') dump_skip_brackets(at);
    GimpleOperand index = take_operand(scope, &inside, depth);
    add_step(scope, operand, (GimpleStep){GIMPLE_INDEX, .index = arena_copy(scope->arena, &index, 1, sizeof index)});
}

// operand: [ `&` ] base { `.` field | `->` field | `[` operand `]` }
static GimpleOperand take_operand(DumpScope *scope, const char **at, unsigned depth)
{
    if (depth++ == DEEPEST) return OPAQUE;
    bool is_address = dump_take(at, "&");
    GimpleOperand operand = take_base(scope, at, depth);
    for (;;) {
        if (dump_take(at, "->")) {
            add_step(scope, &operand, (GimpleStep){.kind = GIMPLE_DEREFERENCE});
            take_field(scope, at, &operand);
        } else if (dump_take(at, ".")) {
            take_field(scope, at, &operand);
        } else if (**at == '[') {
            take_index(scope, at, &operand, depth);
        } else {
            break;
        }
    }
    if (is_address || operand.steps.count) operand.is_address = is_address && operand.kind != GIMPLE_OPAQUE;
    return operand;
}

GimpleOperand dump_take_operand(DumpScope *scope, const char **at)
{
    return take_operand(scope, at, 0);
}
