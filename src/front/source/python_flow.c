#include "front/source/python_flow.h"

// A logical line. Keywords, commas and colons are in no expression, so they are read from the gaps between those.
typedef struct {
    NodeList parts; // its outermost expressions
    uint32_t indent;
    uint32_t least_indent; // of its own line and those since the statement before, such as `else:`
    uint32_t block_end;    // the first statement that may run without it
    bool follows_else;
} Statement;

typedef struct {
    Arena *arena;
    PythonFlow flow;
    LIST(Statement) statements;
    NameBindingList bindings;
} FlowReader;

const Node *python_call_object(const Node *call)
{
    return call->first && call->first->start == call->start ? call->first : NULL;
}

const Node *python_call_argument(const Node *call, uint32_t place, const char *keyword)
{
    for (const Node *argument = python_call_object(call) ? node_second(call) : call->first; argument;
         argument = argument->next) {
        if (argument->kind != NODE_ASSIGNMENT && !place--) return argument;
        if (argument->kind == NODE_ASSIGNMENT && string_equals(argument->first->text, keyword))
            return node_second(argument);
    }
    return NULL;
}

static bool gap_has(const char *code, Span gap, const char *text)
{
    return gap.start < gap.end && memmem(code + gap.start, gap.end - gap.start, text, strlen(text));
}

static Statement statement_after(const char *code, Span gap)
{
    Statement statement = {.least_indent = UINT32_MAX};
    statement.follows_else = gap_has(code, gap, "else") || gap_has(code, gap, "elif");
    for (uint32_t at = gap.start; at < gap.end; at++) {
        if (code[at] != '\n') continue;
        statement.indent = (uint32_t)strspn(code + at + 1, " \t");
        if (!strchr("\r\n", code[at + 1 + statement.indent]) && statement.indent < statement.least_indent)
            statement.least_indent = statement.indent;
    }
    return statement;
}

static void group_statements(FlowReader *reader, uint32_t start)
{
    const char *code = reader->flow.code;
    FOR_EACH_POINTER (node, reader->flow.nodes) {
        if (node->parent) continue;
        Span gap = {start, node->start};
        if (!reader->statements.count || (gap_has(code, gap, "\n") && !gap_has(code, gap, "\\")))
            LIST_PUSH(reader->arena, reader->statements, statement_after(code, gap));
        LIST_PUSH(reader->arena, reader->statements.items[reader->statements.count - 1].parts, node);
        start = node->end;
    }
    for (uint32_t i = reader->statements.count; i--;) {
        Statement *all = reader->statements.items;
        uint32_t end = i + 1;
        while (end < reader->statements.count && all[end].least_indent >= all[i].indent) end = all[end].block_end;
        all[i].block_end = end;
    }
}

static void add_binding(FlowReader *reader, NameBinding binding)
{
    if (binding.name->kind == NODE_NAME)
        LIST_PUSH(reader->arena, reader->bindings, arena_copy(reader->arena, &binding, 1, sizeof binding));
}

// `def f(a, b: tl.constexpr = 1)` has been read as `def`, and a call with `a`, `b` and `tl.constexpr = 1`.
static void bind_parameters(FlowReader *reader, NodeList parts)
{
    for (const Node *part = parts.count > 1 ? parts.items[1]->first : NULL; part; part = part->next) {
        const Node *type = part->next && part->next->kind == NODE_ASSIGNMENT ? part->next->first : part->next;
        bool is_constexpr = type && string_equals(type->text, "constexpr");
        add_binding(reader, (NameBinding){is_constexpr ? BINDING_CONSTEXPR : BINDING_ARGUMENT,
                                          .name = part->kind == NODE_ASSIGNMENT ? part->first : part});
    }
}

static bool follows(const FlowReader *reader, NodeList parts, uint32_t part, const char *text)
{
    return part && part < parts.count &&
           gap_has(reader->flow.code, (Span){parts.items[part - 1]->end, parts.items[part]->start}, text);
}

// `a, b = x, y` has been read as `a`, `b = x` and `y`, and `a = x if c else y` as `a = x`, `c` and `y`.
static void bind_targets(FlowReader *reader, uint32_t statement, uint32_t own)
{
    NodeList parts = reader->statements.items[statement].parts;
    const Node *assignment = parts.items[own];
    uint32_t first = own;
    while (follows(reader, parts, first, ",")) first--;
    bool is_unpacked = first < own && !follows(reader, parts, own + 1, ",");
    for (uint32_t target = first, value = own; target <= own; target++, value++) {
        NameBinding binding = {BINDING_ASSIGNMENT, target == own ? assignment->first : parts.items[target],
                               .statement = statement};
        if (!string_equals(assignment->text, "="))
            binding.value = assignment;
        else if (!is_unpacked && value < parts.count)
            binding.value = value == own ? node_second(assignment) : parts.items[value];
        add_binding(reader, binding);
    }
    for (uint32_t other = own + 1; first == own && other < parts.count; other++) {
        if (!follows(reader, parts, other, "else")) continue;
        add_binding(reader, (NameBinding){BINDING_ASSIGNMENT, assignment->first, parts.items[other], statement});
        LIST_PUSH(reader->arena, reader->flow.meetings, (Meeting){node_second(assignment), parts.items[other]});
    }
}

static void bind_names(FlowReader *reader, uint32_t statement)
{
    NodeList parts = reader->statements.items[statement].parts;
    if (!statement) bind_parameters(reader, parts);
    for (uint32_t i = 0; i < parts.count; i++) {
        if (parts.items[i]->kind == NODE_ASSIGNMENT) bind_targets(reader, statement, i);
        if (node_is(parts.items[i], NODE_CALL, "range static_range") && follows(reader, parts, i, " in "))
            add_binding(reader, (NameBinding){BINDING_COUNTER, parts.items[i - 1], parts.items[i], statement});
    }
}

static bool always_precedes(const FlowReader *reader, const NameBinding *binding, uint32_t statement)
{
    return statement < reader->statements.items[binding->statement].block_end;
}

// Among the bindings so far.
static NameBindingList find_reaching(const FlowReader *reader, const char *name, uint32_t statement)
{
    NameBindingList found = {0};
    uint32_t earliest = 0;
    for (uint32_t i = reader->bindings.count; i-- && reader->bindings.items[i]->statement >= earliest;) {
        const NameBinding *binding = reader->bindings.items[i];
        if (!string_equals(binding->name->text, name)) continue;
        LIST_PUSH(reader->arena, found, binding);
        if (always_precedes(reader, binding, statement)) earliest = binding->statement;
    }
    return found;
}

// They do not meet if the later simply replaces the earlier, or if each is local to a block of its own.
static bool do_meet(const FlowReader *reader, const NameBinding *earlier, const NameBinding *later)
{
    if (earlier->kind != BINDING_ASSIGNMENT || later->kind != BINDING_ASSIGNMENT || !earlier->value || !later->value)
        return false;
    const Statement *all = reader->statements.items, *first = &all[earlier->statement];
    if (!always_precedes(reader, earlier, later->statement)) return all[first->block_end].follows_else;
    return all[later->statement].indent > first->indent;
}

static void add_meetings(FlowReader *reader, const NameBinding *later)
{
    FOR_EACH_POINTER (earlier, reader->flow.reaching[later->name->index])
        if (do_meet(reader, earlier, later))
            LIST_PUSH(reader->arena, reader->flow.meetings, (Meeting){earlier->value, later->value});
}

PythonFlow python_flow_read(Arena *arena, const char *code, Span function)
{
    FlowReader reader = {arena, .flow = {code, .nodes = syntax_read_python(arena, code, function)}};
    PythonFlow *flow = &reader.flow;
    flow->reaching = ARENA_NEW(arena, NameBindingList, flow->nodes.count);
    group_statements(&reader, function.start);
    for (uint32_t s = 0, next = 0; s < reader.statements.count; s++) {
        NodeList parts = reader.statements.items[s].parts;
        for (; next <= parts.items[parts.count - 1]->index; next++)
            if (flow->nodes.items[next]->kind == NODE_NAME)
                flow->reaching[next] = find_reaching(&reader, flow->nodes.items[next]->text, s);
        uint32_t known = reader.bindings.count;
        bind_names(&reader, s);
        for (; known < reader.bindings.count; known++) add_meetings(&reader, reader.bindings.items[known]);
    }
    return *flow;
}
