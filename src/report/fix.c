#include "report/fix.h"

#include <stdlib.h>

#include "base/strings.h"

static const char *const PRODUCT[] = {"*", NULL}, *const SUM[] = {"+", "-", NULL}, *const SHIFT[] = {"<<", NULL};

// Makes the edits, and returns what they do, or NULL if the statement follows no pattern.
static const char *make_edits(Editor *editor)
{
    const char *summary = NULL;
    switch (editor->finding->culprit) {
    case CULPRIT_PRODUCT:
    case CULPRIT_SHIFT: // the compiler turns products into shifts, and the reverse
        if (editor->finding->culprit == CULPRIT_SHIFT && edit_cast_operand(editor, SHIFT))
            summary = "widen before shifting";
        else if (edit_cast_operand(editor, PRODUCT))
            summary = "widen before multiplying";
        else if (edit_cast_operand(editor, SHIFT))
            summary = "widen before shifting";
        break;
    case CULPRIT_SUM:
    case CULPRIT_SIGN:
    case CULPRIT_DIFFERENCE:
    case CULPRIT_ARGUMENT:
        if (editor->finding->rule == RULE_NEGATIVE_OFFSET || editor->finding->culprit == CULPRIT_DIFFERENCE) {
            if (edit_cast_operand(editor, SUM)) summary = "compute it as a signed value";
        } else if (edit_cast_operand(editor, PRODUCT) || edit_cast_operand(editor, SUM)) {
            summary = "compute it in 64 bits";
        }
        break;
    case CULPRIT_COUNTER:
        if (!edit_widen_variable(editor)) return NULL;
        edit_cast_operand(editor, PRODUCT);
        return "count in 64 bits";
    case CULPRIT_NARROWING: return edit_undo_narrowing(editor) ? "keep all 64 bits" : NULL;
    case CULPRIT_MASK: return edit_widen_mask(editor) ? "make the mask as wide as the value" : NULL;
    case CULPRIT_BORROW:
    case CULPRIT_FLOAT:
    case CULPRIT_ROUNDING:
    case CULPRIT_HALVES:
    case CULPRIT_ATOMIC:
    case CULPRIT_ACCESS: return NULL;
    }
    // A wider variable is no use if it takes the result of a narrow operation.
    bool is_enough = editor->finding->culprit == CULPRIT_SIGN;
    if ((summary || is_enough) && edit_widen_variable(editor) && !summary) summary = "keep all 64 bits";
    return summary;
}

// An operand that the source can spell: not a member known by its offset, nor CUDA's name for Triton's program id.
static const char *operand_name(const Finding *finding, bool is_python)
{
    for (size_t i = 0; i < COUNT_OF(finding->operands); i++)
        if (finding->operands[i] && !strpbrk(finding->operands[i], is_python ? "+." : "+")) return finding->operands[i];
    return NULL;
}

// A statement's own type name, such as `Index`, may stand for a 32-bit type.
static const char *type_reminder(const Editor *editor)
{
    static const char *const OTHERS[] = {"auto", "float", "double", "half", "__half", "bool", "char", NULL};
    TypeName declared = editor->statement.declared;
    if (declared.breadth != BREADTH_OTHER || !declared.span.end || editor->finding->bits < 32 ||
        editor->finding->rule != RULE_INDEX_TRUNCATION)
        return "";
    const char *name = source_squeezed(editor->arena, editor->statement.file, declared.span);
    return string_is_among(name, OTHERS) ? "" : arena_format(editor->arena, " (`%s` must have 64 bits too)", name);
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

static const char *edited_code(const Editor *editor, Span span)
{
    const SourceFile *file = editor->statement.file;
    StringList pieces = {0};
    for (uint32_t i = 0; i < editor->edits.count; i++) {
        Edit edit = editor->edits.items[i];
        if (edit.span.start < span.start || edit.span.end > span.end) continue;
        STRINGS_ADD(editor->arena, pieces,
                    arena_text(editor->arena, file->code + span.start, edit.span.start - span.start), edit.text);
        span.start = edit.span.end;
    }
    STRINGS_ADD(editor->arena, pieces, arena_text(editor->arena, file->code + span.start, span.end - span.start));
    const char *code = strings_join(editor->arena, pieces, "");
    return strings_join(editor->arena, string_split(editor->arena, code, " \t\r\n"), " ");
}

static bool edits_within(const Editor *editor, Span span)
{
    for (uint32_t i = 0; i < editor->edits.count; i++)
        if (editor->edits.items[i].span.start >= span.start && editor->edits.items[i].span.end <= span.end) return true;
    return false;
}

static int compare_edits(const void *a, const void *b)
{
    uint32_t left = ((const Edit *)a)->span.start, right = ((const Edit *)b)->span.start;
    return (left > right) - (left < right);
}

Fix fix_suggest(Arena *arena, const Finding *finding, const SourceFile *file, Span statement)
{
    Editor editor = {.arena = arena, .finding = finding};
    const char *summary = NULL;
    if (statement.start < statement.end) {
        editor.statement = statement_parse(arena, file, statement);
        summary = make_edits(&editor);
    }
    if (!summary)
        return (Fix){.advice = arena_format(arena, "%s%s", advice_in_words(arena, finding, file && file->is_python),
                                            type_reminder(&editor))};
    qsort(editor.edits.items, editor.edits.count, sizeof(Edit), compare_edits);
    StringList code = {0};
    if (editor.elsewhere.end)
        STRINGS_ADD(arena, code,
                    arena_format(arena, "%s (line %u)", edited_code(&editor, editor.elsewhere),
                                 source_line_at(file, editor.elsewhere.start)));
    if (edits_within(&editor, statement)) STRINGS_ADD(arena, code, edited_code(&editor, statement));
    return (Fix){arena_format(arena, "%s: %s%s", summary, strings_join(arena, code, ", and "), type_reminder(&editor)),
                 editor.edits.items, editor.edits.count};
}

static json_t *edit_json(const SourceFile *file, Edit edit)
{
    uint32_t line = source_line_at(file, edit.span.start);
    json_t *json = json_object();
    put_number(json, "line", line);
    put_number(json, "column", edit.span.start - source_line(file, line).start + 1);
    put_number(json, "length", edit.span.end - edit.span.start);
    put_text(json, "text", edit.text);
    return json;
}

void put_fix(Arena *arena, json_t *json, const Finding *finding, const SourceFile *file, Span statement)
{
    Fix fix = finding->fix ? (Fix){.advice = finding->fix} : fix_suggest(arena, finding, file, statement);
    put_text(json, "fix", fix.advice);
    for (uint32_t i = 0; i < fix.edit_count; i++) put_item(json, "edits", edit_json(file, fix.edits[i]));
}
