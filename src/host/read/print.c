// Prints what was read, for `--dump host`.
#include "host/read/read.h"
#include "host/terms/evaluate.h"

static bool has_unknown(Arena *arena, const HostCode *code, Term term)
{
    TermSlice slice = term_slice(arena, &code->terms, &term, 1);
    FOR_EACH (input, slice.inputs)
        if (code->terms.inputs.items[*input].kind == HOST_UNKNOWN) return true;
    return false;
}

static void print_call(FILE *out, const HostCode *code, const HostCall *call)
{
    static const char *const KINDS[] = {"launch", "allocation", "copy", "library"};
    Arena arena = {0};
    fprintf(out, "%s %s at %s:%u under %s\n", KINDS[call->kind], call->callee, call->place.file, call->place.line,
            code->entries.items[call->entry].name);
    FOR_EACH (condition, call->conditions) fprintf(out, "    if %s\n", term_text(&arena, &code->terms, *condition));
    FOR_EACH (value, call->values)
        fprintf(out, "    %s %s %s%s\n", value->name, value->use == USE_POINTER ? "+=" : "=",
                term_text(&arena, &code->terms, value->term),
                has_unknown(&arena, code, value->term) ? " (not followed)" : "");
    arena_release(&arena);
}

void host_print(FILE *out, const HostCode *code)
{
    FOR_EACH (call, code->calls) print_call(out, code, call);
    FOR_EACH (gap, code->gaps)
        fprintf(out, "gap %s at %s:%u: %s\n", gap->what, gap->place.file, gap->place.line, gap->reason);
}
