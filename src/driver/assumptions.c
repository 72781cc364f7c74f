#include "driver/assumptions.h"

#include "base/counter.h"
#include "check/assume/names.h"
#include "front/load/triton_ranges.h"
#include "front/source/python_def.h"

// A parameter of a Triton kernel that its build does not have: a constexpr, or an argument that was 1 or None.
typedef struct {
    const char *name;
    uint32_t value;      // 0 if the cache does not tell it
    bool is_specialised; // it is no constexpr, so it was 1, unless it was None
} FoldedParameter;

typedef LIST(FoldedParameter) FoldedParameters;

// Whether a mention that is not inside brackets may give the name another value, as `BLOCK //= 2` and `A, B = B, A` do.
static bool may_be_assigned(const SourceFile *file, Span body, const char *name)
{
    int depth = 0;
    for (Lexeme at = source_first_lexeme(file, body); at.length; at = lexeme_next(at)) {
        if ((depth += lexeme_nesting(at)) || !lexeme_is(at, name)) continue;
        const char *equals = at.text + strcspn(at.text, "=(\n");
        if ((*equals == '=' && equals[1] != '=') || lexeme_is(lexeme_next_joined(at), "in")) return true;
    }
    return false;
}

// From a line whose only range is `tl.arange(0, NAME)`.
static uint32_t value_from_range(Arena *arena, const char *ir, const SourceFile *file, Span body, const char *name)
{
    if (may_be_assigned(file, body, name)) return 0;
    const char *call = arena_format(arena, "arange(0,%s)", name);
    for (uint32_t line = source_line_at(file, body.start); line <= source_line_at(file, body.end - 1); line++) {
        const char *code = source_squeezed(arena, file, source_line(file, line));
        const char *range = strstr(strings_join(arena, string_split(arena, code, " "), ""), "arange(");
        uint32_t end = range && string_after(range, call) && !strstr(range + 1, "arange(")
                           ? triton_range_end(arena, ir, file->path, line)
                           : 0;
        if (end) return end;
    }
    return 0;
}

static bool has_parameter(Signature signature, const char *name)
{
    for (uint32_t i = 0; i < signature.parameter_count; i++)
        if (signature.parameters[i].name && string_equals(signature.parameters[i].name, name)) return true;
    return false;
}

static FoldedParameters folded_parameters(Arena *arena, const char *ir, const SourceFile *file, Span function,
                                          Signature signature)
{
    FoldedParameters absent = {0}, folded = {0};
    PythonDef def = python_def_read(arena, file, function);
    uint32_t unnamed = 0;
    for (uint32_t i = 0; i < signature.parameter_count; i++) unnamed += !signature.parameters[i].is_scratch;
    FOR_EACH (declared, def.parameters) {
        if (has_parameter(signature, declared->name))
            unnamed--;
        else
            LIST_PUSH(arena, absent, (FoldedParameter){declared->name, .is_specialised = !declared->annotation});
    }
    for (uint32_t i = 0; i < absent.count; i++) {
        FoldedParameter parameter = absent.items[i];
        // Older versions name no parameter in the IR, so any of these may be an argument still.
        if (parameter.is_specialised && (unnamed || !signature.parameter_count)) continue;
        parameter.value = value_from_range(arena, ir, file, def.body, parameter.name);
        parameter.is_specialised &= !parameter.value;
        if (parameter.is_specialised) parameter.value = 1;
        LIST_PUSH(arena, folded, parameter);
    }
    return folded;
}

typedef struct {
    Arena *arena;
    const AssumedKernel *kernel;
    FoldedParameters folded;
    Expression expression;
    NameCounter remarks; // each once
    const char *lacking;
} Fitter;

// NULL for a name that is the kernel's own, or that is plainly wrong.
static const FoldedParameter *find_folded(Fitter *fitter, const char *name)
{
    static const FoldedParameter UNKNOWN = {0};
    const AssumedKernel *kernel = fitter->kernel;
    size_t length = strcspn(name, ".[");
    FOR_EACH (folded, fitter->folded)
        if (strlen(folded->name) == length && string_after(name, folded->name)) return name[length] ? &UNKNOWN : folded;
    // Without the source of a Triton kernel, any name that it lacks may be that of a folded parameter.
    Error error;
    if (!kernel->triton_ir || kernel->extent.end ||
        name_meaning(fitter->arena, kernel->function, kernel->signature, name, &(NameMeaning){0}, &error))
        return NULL;
    if (!fitter->lacking) fitter->lacking = arena_format(fitter->arena, "%s", error.message);
    return &UNKNOWN;
}

static bool is_named_number(const Fitter *fitter, const char *name)
{
    NameMeaning meaning;
    return name_meaning(fitter->arena, fitter->kernel->function, fitter->kernel->signature, name, &meaning,
                        &(Error){0}) &&
           meaning.kind == MEANS_NUMBER;
}

// Elsewhere, as in `!bias || n < 1000`, a specialised argument may as well be a pointer that was None.
static bool is_plain_comparison(const ExpressionNode *nodes, uint32_t condition)
{
    for (uint32_t i = nodes[condition].first; i < condition; i++)
        if (nodes[i].kind == EXPRESSION_OPERATION &&
            (nodes[i].is_logical || nodes[i].op == OP_SELECT || nodes[i].op == OP_COMPARE))
            return false;
    return nodes[condition].kind == EXPRESSION_OPERATION && nodes[condition].op == OP_COMPARE;
}

// The condition with values in place of folded parameters, or NULL. To leave one out is sound: the kernel is then
// checked for more launches than there are.
static const char *fit_condition(Fitter *fitter, uint32_t condition)
{
    Arena *arena = fitter->arena;
    const ExpressionNode *nodes = fitter->expression.nodes.items;
    const char *copied = nodes[condition].start, *end = nodes[condition].end;
    StringList parts = {0}, values = {0};
    bool has_input = false;
    for (const ExpressionNode *node = &nodes[nodes[condition].first]; node <= &nodes[condition]; node++) {
        const FoldedParameter *folded = node->kind == EXPRESSION_NAME ? find_folded(fitter, node->name) : NULL;
        has_input |= node->kind == EXPRESSION_NAME && !folded && !is_named_number(fitter, node->name);
        if (!folded) continue;
        if (!folded->value || (folded->is_specialised && !is_plain_comparison(nodes, condition))) {
            counter_add(arena, &fitter->remarks,
                        arena_format(arena, "without `%.*s`, as Triton's cache does not hold the value of %s",
                                     (int)(end - nodes[condition].start), nodes[condition].start, node->name));
            return NULL;
        }
        STRINGS_ADD(arena, parts, arena_format(arena, "%.*s%u", (int)(node->start - copied), copied, folded->value));
        STRINGS_ADD(arena, values, arena_format(arena, "built with %s = %u", node->name, folded->value));
        copied = node->end;
    }
    // Such as `BLOCK <= 1024`, which says nothing about a launch.
    if (values.count && !has_input) return NULL;
    counter_add_all(arena, &fitter->remarks, values);
    return arena_format(arena, "(%s%.*s)", strings_join(arena, parts, ""), (int)(end - copied), copied);
}

FittedAssumption assumption_fit(Arena *arena, const AssumedKernel *kernel, const char *text)
{
    Fitter fitter = {.arena = arena, .kernel = kernel};
    Error error;
    if (!expression_parse(arena, text, &fitter.expression, &error)) return (FittedAssumption){.expression = text};
    if (kernel->triton_ir && kernel->extent.end)
        fitter.folded = folded_parameters(arena, kernel->triton_ir, kernel->file, kernel->extent, kernel->signature);
    StringList conditions = {0};
    FOR_EACH (stated, fitter.expression.conditions) {
        const char *condition = fit_condition(&fitter, *stated);
        if (condition) LIST_PUSH(arena, conditions, condition);
    }
    FittedAssumption fitted = {.expression = text, .lacking = fitter.lacking};
    if (fitter.remarks.names.count) fitted.remark = strings_join(arena, fitter.remarks.names, "; ");
    if (fitted.remark || conditions.count < fitter.expression.conditions.count)
        fitted.expression = conditions.count ? strings_join(arena, conditions, " && ") : NULL;
    if (fitted.expression && !(expression_parse(arena, fitted.expression, &fitter.expression, &error) &&
                               expression_fits(arena, &fitter.expression, kernel->function, kernel->signature, &error)))
        return (FittedAssumption){.lacking = arena_format(arena, "%s", error.message)};
    return fitted;
}
