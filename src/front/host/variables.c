#include "front/host/variables.h"

static uint32_t add_variable(DumpScope *scope, const char *name, const DumpType *type, bool is_register)
{
    LIST_PUSH(scope->arena, scope->body->variables, (GimpleVariable){name, &type->type, is_register});
    return scope->body->variables.count - 1;
}

// gcc's own variables have a dot in their names, as in `iftmp.3`.
static const char *source_name(DumpScope *scope, Bytes name)
{
    return memchr(name.data, '.', name.length) ? "" : arena_text(scope->arena, name.data, name.length);
}

// `const intD.9 * nD.41[3]` or `intD.9 _7(D)`, which it cuts up.
static DumpDeclaration *declare(DumpScope *scope, char *text)
{
    char *space = strrchr(text, ' ');
    if (!space) return NULL;
    *space = 0;
    const char *at = space + 1;
    DumpWord word = dump_take_word(&at);
    DumpDeclaration declaration = {
        .name = word.is_numbered ? source_name(scope, word.name) : "",
        .spelling = text,
        .type = dump_type_take_dimensions(&scope->types, dump_type_read(&scope->types, text), &at),
        .variable = NO_INDEX,
        .namesake = NO_INDEX};
    *names_slot(scope->scratch, &scope->by_word, word.whole.data, word.whole.length) = scope->declarations.count;
    if (word.is_numbered) {
        uint32_t *last = names_slot(scope->scratch, &scope->by_name, word.name.data, word.name.length);
        declaration.namesake = *last;
        *last = scope->declarations.count;
    }
    LIST_PUSH(scope->scratch, scope->declarations, declaration);
    return &scope->declarations.items[scope->declarations.count - 1];
}

// Returns what follows the list, or NULL.
static char *declare_parameters(DumpScope *scope, char *list)
{
    for (const char *at = list; *at;) {
        if (*at == '(' || *at == '{') {
            dump_skip_brackets(&at);
        } else if (*at == ',' || *at == ')') {
            bool is_last = *at == ')';
            char *end = list + (at++ - list);
            *end = 0;
            DumpDeclaration *parameter = declare(scope, list + (*list == ' '));
            if (parameter)
                parameter->variable = add_variable(scope, parameter->name, parameter->type,
                                                   parameter->type->type.kind != GIMPLE_AGGREGATE);
            list = end + 1;
            if (is_last) return list;
        } else {
            at++;
        }
    }
    return NULL;
}

// A variable with a value-expr, such as a lambda's capture, is replaced by that wherever it is used.
static void declare_local(DumpScope *scope, char *line)
{
    line += strspn(line, " ");
    if (!string_ends_with(line, ";") || string_after(line, "static ") || string_after(line, "extern ")) return;
    if (string_after(line, "typedef ") || strstr(line, " [value-expr: ")) return;
    char *initial = strstr(line, " = ");
    *(initial ? initial : line + strlen(line) - 1) = 0;
    declare(scope, string_after(line, "register ") ? line + strlen("register ") : line);
}

bool dump_scope_declare(DumpScope *scope, const GimpleText *text)
{
    char *head = arena_text(scope->scratch, text->head.data, text->head.length);
    const char *mark = arena_format(scope->scratch, "D.%u (", text->number);
    char *name_end = strstr(head, mark);
    if (!name_end) return false;
    const char *signature = name_end;
    while (signature > head && signature[-1] != '\n') signature--;
    scope->result_type = dump_type_take(&scope->types, &signature);
    char *locals = declare_parameters(scope, name_end + strlen(mark));
    if (!locals || !(locals = strstr(locals, "\n{\n"))) return false;
    scope->body->parameter_count = scope->body->variables.count;
    while (locals) declare_local(scope, strsep(&locals, "\n"));
    return true;
}

uint32_t dump_scope_declared(DumpScope *scope, DumpWord word)
{
    uint32_t index = names_find(scope->by_word, word.whole.data, word.whole.length);
    if (index == NO_INDEX)
        return word.name.length ? NO_INDEX
                                : add_variable(scope, "", dump_type_new(&scope->types, (GimpleType){0}), false);
    DumpDeclaration *declaration = &scope->declarations.items[index];
    if (declaration->variable == NO_INDEX)
        declaration->variable = add_variable(scope, declaration->name, declaration->type, false);
    scope->body->variables.items[declaration->variable].is_register = false;
    return declaration->variable;
}

uint32_t dump_scope_result(DumpScope *scope)
{
    if (scope->body->result == NO_INDEX) scope->body->result = add_variable(scope, "", scope->result_type, false);
    return scope->body->result;
}

void dump_scope_name_result(DumpScope *scope, Bytes name)
{
    if (scope->body->result == NO_INDEX)
        scope->body->result = add_variable(scope, "", dump_type_pointer(&scope->types, scope->result_type, true), true);
    *names_slot(scope->scratch, &scope->ssa_names, name.data, name.length) = scope->body->result;
}

// The one parameter of that name, or NO_INDEX. Those without names, as in an implicit copy constructor, are told
// apart by their types.
static uint32_t find_parameter(const DumpScope *scope, uint32_t last, const DumpDeclaration *listed)
{
    uint32_t found = NO_INDEX;
    for (uint32_t i = last; i != NO_INDEX; i = scope->declarations.items[i].namesake) {
        if (i >= scope->body->parameter_count) continue;
        if (listed && !string_equals(listed->spelling, scope->declarations.items[i].spelling)) continue;
        if (found != NO_INDEX) return NO_INDEX;
        found = i;
    }
    return found;
}

static uint32_t add_version(DumpScope *scope, Bytes name, uint32_t last)
{
    const DumpDeclaration *first = NULL;
    bool is_one_type = true, has_pointer = false, has_number = false;
    for (uint32_t i = last; i != NO_INDEX; i = scope->declarations.items[i].namesake) {
        const DumpDeclaration *declaration = &scope->declarations.items[i];
        if (declaration->type->type.kind == GIMPLE_AGGREGATE) continue;
        if (!first) first = declaration;
        is_one_type &= string_equals(first->spelling, declaration->spelling);
        *(declaration->type->type.kind == GIMPLE_POINTER ? &has_pointer : &has_number) = true;
    }
    if (first && is_one_type) return add_variable(scope, first->name, first->type, true);
    DumpType *type = dump_type_new(&scope->types, (GimpleType){0});
    type->is_open = true;
    type->may_be_pointer = has_pointer || !has_number;
    uint32_t variable = add_variable(scope, source_name(scope, name), type, true);
    LIST_PUSH(scope->scratch, scope->homonyms, (DumpHomonym){variable, last});
    return variable;
}

// The dump declares the SSA names of temporaries, but not the versions of a variable.
uint32_t dump_scope_ssa_name(DumpScope *scope, Bytes name, bool is_initial)
{
    uint32_t *slot = names_slot(scope->scratch, &scope->ssa_names, name.data, name.length);
    if (*slot != NO_INDEX) return *slot;
    const char *version = memrchr(name.data, '_', name.length);
    Bytes base = {name.data, version ? (size_t)(version - name.data) : name.length};
    uint32_t own = names_find(scope->by_word, name.data, name.length);
    uint32_t last = names_find(scope->by_name, base.data, base.length);
    const DumpDeclaration *listed = own == NO_INDEX ? NULL : &scope->declarations.items[own];
    if (is_initial && (*slot = find_parameter(scope, last, listed)) != NO_INDEX) return *slot;
    return *slot = listed ? add_variable(scope, "", listed->type, true) : add_version(scope, base, last);
}
