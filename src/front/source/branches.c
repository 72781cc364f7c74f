#include "front/source/branches.h"

// Returns the branch that the directive's line belongs to.
static uint32_t follow_directive(Arena *arena, Branches *branches, uint32_t current, CppDirective directive)
{
    bool opens = directive.kind == DIRECTIVE_IF;
    uint32_t outer = branches->list.items[current].parent;
    if (!opens && directive.kind != DIRECTIVE_ELSE) return directive.kind == DIRECTIVE_ENDIF ? outer : current;
    Lexeme condition = lexeme_next(directive.name);
    bool is_disabled = lexeme_is(condition, "0") && !lexeme_next(condition).length;
    LIST_PUSH(arena, branches->list, (Branch){.parent = opens ? current : outer, .is_disabled = is_disabled});
    return branches->list.count - 1;
}

Branches branches_find(Arena *arena, const SourceFile *file)
{
    Branches branches = {0};
    LIST_PUSH(arena, branches.list, (Branch){.is_compiled = true});
    LIST_PUSH(arena, branches.of_line, 0);
    uint32_t current = 0;
    bool is_continued = false; // the line goes on with a directive
    for (uint32_t line = 1; line <= file->line_starts.count; line++) {
        Span code = source_line_code(file, line);
        bool has_code = code.start < code.end, is_directive = has_code && file->code[code.start] == '#';
        if (is_directive && !is_continued)
            current = follow_directive(arena, &branches, current, cpp_directive_at(source_first_lexeme(file, code)));
        branches.list.items[current].has_code |= has_code && !is_directive && !is_continued;
        is_continued = (is_directive || is_continued) && has_code && file->code[code.end - 1] == '\\';
        LIST_PUSH(arena, branches.of_line, current);
    }
    return branches;
}

void branches_mark(Branches *branches, IndexList compiled_lines)
{
    Branch *all = branches->list.items;
    for (uint32_t i = 0; i < compiled_lines.count; i++) {
        if (compiled_lines.items[i] >= branches->of_line.count) continue;
        for (Branch *at = &all[branches->of_line.items[compiled_lines.items[i]]]; !at->is_compiled;
             at = &all[at->parent])
            at->is_compiled = true;
    }
}

LineState branches_state(const Branches *branches, uint32_t line)
{
    const Branch *all = branches->list.items;
    LineState state = LINE_COMPILED;
    for (const Branch *at = &all[branches->of_line.items[line]]; at != all; at = &all[at->parent]) {
        // Line information is from when the file was compiled, and the `#if 0` may be newer.
        if (at->is_disabled) return LINE_DISABLED;
        if (!at->is_compiled && state != LINE_PASSED_OVER) state = at->has_code ? LINE_PASSED_OVER : LINE_UNKNOWN;
    }
    return state;
}
