// Writes the marks as edits, in the style of the code around them.
#include "fix/edit/widening.h"

typedef struct {
    Arena *arena; // of the edits
    Widening *widening;
    const Routine *routine;
    const char *code;
    bool has_named_casts;
    TextEditList *edits;
} Emitter;

static void replace(const Emitter *emitter, uint32_t start, uint32_t end, const char *text)
{
    text = arena_format(emitter->arena, "%s", text);
    // `unsigned` and `int` may stand on two lines.
    for (uint32_t at = start; at < end; at++)
        if (strchr("\\\r\n", emitter->code[at])) text = arena_format(emitter->arena, "%s%c", text, emitter->code[at]);
    LIST_PUSH(emitter->arena, *emitter->edits, (TextEdit){{emitter->routine->file, start, end}, text});
}

// On one line.
static const char *code_between(const Emitter *emitter, uint32_t start, uint32_t end)
{
    Arena *arena = emitter->widening->arena;
    return strings_join(arena, string_split(arena, arena_text(arena, emitter->code + start, end - start), " \t\r\n\\"),
                        " ");
}

// `old` is where the type that it replaces is written, if it replaces one.
static const char *wide_type(const Emitter *emitter, bool is_unsigned, Span old)
{
    const char *name = code_between(emitter, old.start, old.end);
    if (emitter->routine->source->lacks_headers) return is_unsigned ? "size_t" : "long long";
    if (string_equals(name, "std::int32_t") || string_equals(name, "std::uint32_t"))
        return is_unsigned ? "std::uint64_t" : "std::int64_t";
    return !is_unsigned ? "int64_t" : string_equals(name, "uint32_t") ? "uint64_t" : "size_t";
}

// The type of the variable that takes the result, where that will do.
static const char *cast_type(const Emitter *emitter, const Node *node, bool is_unsigned)
{
    const Node *top = arithmetic_top(node);
    const CSymbol *receiver = top->parent && top->parent->kind != NODE_CALL ? node_receiver(top) : NULL;
    // The arguments of a call must match in more than their width.
    for (const Node *part = node; part != top; part = part->parent)
        if (part->parent->kind == NODE_CALL) receiver = NULL;
    if (!receiver || receiver->is_auto || receiver->type.is_unsigned != is_unsigned)
        return wide_type(emitter, is_unsigned, (Span){0});
    return type_is_wide(receiver->type) ? code_between(emitter, receiver->spelling.start, receiver->spelling.end)
                                        : wide_type(emitter, is_unsigned, receiver->spelling);
}

static const char *new_cast_type(const Emitter *emitter, const Node *node, NewCast cast)
{
    if (cast == CAST_SIGNED || cast == CAST_UNSIGNED) return cast_type(emitter, node, cast == CAST_UNSIGNED);
    return cast == CAST_LOW_HALF || node->type.is_unsigned ? "unsigned" : "int";
}

static void emit_tree(const Emitter *emitter, const Node *node)
{
    Widening *widening = emitter->widening;
    const NodeMarks *marks = node_marks(widening, node);
    bool has_parentheses = emitter->has_named_casts || node->kind == NODE_BINARY || node->kind == NODE_CHOICE ||
                           node->kind == NODE_ASSIGNMENT || may_expand(node);
    if (emitter->has_named_casts && node->kind == NODE_GROUP) has_parentheses = false;
    if (marks->cast != CAST_NONE) {
        const char *type = new_cast_type(emitter, node, marks->cast);
        replace(emitter, node->start, node->start,
                arena_format(widening->arena, emitter->has_named_casts ? "static_cast<%s>%s" : "(%s)%s", type,
                             has_parentheses ? "(" : ""));
    }
    if (marks->is_retyped)
        replace(emitter, node->spelling.start, node->spelling.end,
                wide_type(emitter, node->type.is_unsigned && takes_unsigned_cast(widening, node), node->spelling));
    for (const Node *operand = node->first; operand; operand = operand->next) emit_tree(emitter, operand);
    if (marks->cast != CAST_NONE && has_parentheses) replace(emitter, node->end, node->end, ")");
}

// Its new type, or NULL.
static const char *declared_type(const Emitter *emitter, const CSymbol *symbol)
{
    if (!symbol_marks(emitter->widening, symbol)->is_widened || symbol->is_auto) return NULL;
    return wide_type(emitter, is_unsigned_when_widened(emitter->widening, symbol), symbol->spelling);
}

// `int a = 0, b = 0;` is split in two where only one of them is widened.
static void emit_declaration(const Emitter *emitter, const CSymbol *symbol)
{
    const char *type = declared_type(emitter, symbol);
    if (!symbol->previous) {
        if (type) replace(emitter, symbol->spelling.start, symbol->spelling.end, type);
        return;
    }
    const char *previous = declared_type(emitter, symbol->previous);
    if (string_equals(type ? type : "", previous ? previous : "")) return;
    Arena *arena = emitter->widening->arena;
    StringList words = {0};
    STRINGS_ADD(arena, words, ";", code_between(emitter, symbol->prefix.start, symbol->spelling.start),
                type ? type : code_between(emitter, symbol->spelling.start, symbol->spelling.end),
                code_between(emitter, symbol->spelling.end, symbol->prefix.end));
    const char *text = strings_join(arena, string_split(arena, strings_join(arena, words, " "), " "), " ");
    bool has_space = strchr(" \t\r\n\\", emitter->code[symbol->comma + 1]);
    replace(emitter, symbol->comma, symbol->comma + 1, arena_format(arena, "%s%s", text, has_space ? "" : " "));
}

// Whether the function has more of `static_cast<int>(x)` than of `(int)x`.
static bool has_named_casts(const Routine *routine, const char *code)
{
    int balance = 0;
    FOR_EACH_POINTER (node, routine->nodes)
        if (node->kind == NODE_CAST && !node->type.pointers)
            balance += (string_after(code + node->start, "static_cast") != NULL) - (code[node->start] == '(');
    return balance > 0;
}

TextEditList emit_edits(Arena *arena, Widening *widening)
{
    TextEditList edits = {0};
    for (uint32_t r = 0; r < widening->touched.count; r++) {
        const Routine *routine = widening->touched.items[r];
        if (routine->source->is_read_only) continue;
        const char *code = routine->source->code;
        Emitter emitter = {arena, widening, routine, code, has_named_casts(routine, code), &edits};
        FOR_EACH_POINTER (symbol, routine->symbols) emit_declaration(&emitter, symbol);
        FOR_EACH_POINTER (node, routine->nodes)
            if (!node->parent) emit_tree(&emitter, node);
    }
    edits_normalise(arena, &edits);
    return edits;
}
