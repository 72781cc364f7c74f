// Prints what was read, for `--dump host`.
#include "host/read/read.h"

// For each term, whether any of its inputs is a HOST_UNKNOWN.
static const bool *find_unknown(Arena *arena, const Terms *terms)
{
    bool *is_unknown = ARENA_NEW(arena, bool, terms->nodes.count);
    for (Term term = 0; term < terms->nodes.count; term++) {
        const TermNode *node = term_node(terms, term);
        is_unknown[term] = node->op == TERM_INPUT && terms->inputs.items[node->index].kind == HOST_UNKNOWN;
        for (unsigned i = 0; i < node->operand_count; i++) is_unknown[term] |= is_unknown[node->operands[i]];
    }
    return is_unknown;
}

static void print_call(FILE *out, const HostCode *code, const HostCall *call, const bool *is_unknown)
{
    static const char *const KINDS[] = {"launch", "allocation", "copy", "library"};
    Arena arena = {0};
    fprintf(out, "%s %s at %s:%u under %s\n", KINDS[call->kind], call->callee, call->place.file, call->place.line,
            code->entries.items[call->entry].name);
    FOR_EACH (condition, call->conditions) fprintf(out, "    if %s\n", term_text(&arena, &code->terms, *condition));
    FOR_EACH (value, call->values)
        fprintf(out, "    %s %s %s%s\n", value->name, value->use == USE_POINTER ? "+=" : "=",
                term_text(&arena, &code->terms, value->term), is_unknown[value->term] ? " (not followed)" : "");
    arena_release(&arena);
}

void host_print(FILE *out, const HostCode *code)
{
    Arena arena = {0};
    const bool *is_unknown = find_unknown(&arena, &code->terms);
    FOR_EACH (call, code->calls) print_call(out, code, call, is_unknown);
    arena_release(&arena);
    FOR_EACH (gap, code->gaps)
        fprintf(out, "gap %s at %s:%u: %s\n", gap->what, gap->place.file, gap->place.line, gap->reason);
}
