// A call whose body is not followed. Its result is an input, the same for the same arguments, and what it may write
// through them becomes inputs too.
#include "host/read/models.h"

enum { MOST_ARGUMENTS = 16, MOST_SEARCHED_CELLS = 512 };

const GimpleType *call_argument_type(const Reader *reader, const Call *call, uint32_t position)
{
    return call->statement ? operand_type(reader, &call->statement->operands.items[position + 1]) : NULL;
}

// Whether a C++ function's parameter, counted from the last, is declared to lead to something constant. A method's
// object comes before the first.
static bool is_declared_constant(const char *demangled, uint32_t from_last)
{
    const char *end = strrchr(demangled, ')'), *close = end;
    int depth = 0;
    for (const char *c = end; end && c-- > demangled;) {
        depth += (*c == ')' || *c == '>') - (*c == '(' || *c == '<');
        if (depth > 0 || (!depth && *c != ',')) continue;
        if (c + 1 < end && !from_last--) return end - c > 6 && !strncmp(end - 6, "const", 5);
        if (depth < 0) return strstr(close, " const");
        end = c;
    }
    return false;
}

static bool may_write_through(const Reader *reader, const Call *call, uint32_t position)
{
    const GimpleType *type = call_argument_type(reader, call, position);
    if (!type || type->kind != GIMPLE_POINTER || type->target->is_const) return false;
    return !call->callee || !is_declared_constant(call->callee->demangled, call->argument_count - 1 - position);
}

static const char *call_name(const Call *call)
{
    return call->callee ? callee_bare_name(call->callee) : "a function";
}

// The caller's memory is taken to stay as it is through a call for a result, as `count_of(tensor)` is.
void call_forget_outputs(Reader *reader, const Call *call)
{
    for (uint32_t i = 0; i < call->argument_count; i++) {
        Pointees choices =
            may_write_through(reader, call, i) ? pointer_choices(reader, call->arguments[i]) : (Pointees){0};
        FOR_EACH (choice, choices) {
            const CellNode node = *cell_node(reader, choice->cell), root = *cell_root(reader, choice->cell);
            if (root.function || root.origin == ORIGIN_UNKNOWN || root.tensor != NO_INDEX ||
                (root.origin != ORIGIN_LOCAL && call->result_type && !(call->callee && call->callee->model)))
                continue;
            Cell cell = node.index == NO_TERM || root.type ? choice->cell : node.parent;
            const char *name = arena_format(&reader->run, "%s from %s() at line %u", cell_name(reader, cell),
                                            call_name(call), reader->place.line);
            cell_forget(reader, cell, call->callee ? ORIGIN_RESULT : ORIGIN_UNKNOWN, skip_blanks(name),
                        choice->condition);
        }
    }
}

static void add_written_values(Reader *reader, Cell top, IndexList *work)
{
    IndexList cells = {0};
    for (Cell around = cell_node(reader, top)->parent; around != NO_CELL; around = cell_node(reader, around)->parent)
        if (cell_node(reader, around)->last_write != NO_INDEX)
            LIST_PUSH(&reader->run, *work, reader->writes.items[cell_node(reader, around)->last_write].value);
    LIST_PUSH(&reader->run, cells, top);
    for (uint32_t i = 0; i < cells.count && i < MOST_SEARCHED_CELLS; i++) {
        const CellNode *node = cell_node(reader, cells.items[i]);
        for (uint32_t w = node->last_write; w != NO_INDEX && work->count < MOST_SEARCHED_CELLS;) {
            LIST_PUSH(&reader->run, *work, reader->writes.items[w].value);
            w = reader->writes.items[w].previous;
        }
        for (Cell child = node->first_child; child != NO_CELL; child = cell_node(reader, child)->next_sibling)
            LIST_PUSH(&reader->run, cells, child);
    }
}

// The pointers that a value holds, or once held, and if `is_deep` those in the local objects that they lead to.
static IndexList held_pointers(Reader *reader, Term value, bool is_deep)
{
    IndexList work = {0}, pointers = {0};
    NameTable *seen = NULL;
    LIST_PUSH(&reader->run, work, value);
    for (uint32_t i = 0; i < work.count; i++) {
        const TermNode node = *reader_term(reader, work.items[i]);
        if (node.op != TERM_SELECT && node.op < TERM_POINTER) continue;
        uint32_t *mark = names_slot(&reader->run, &seen, &work.items[i], sizeof(Term));
        if (*mark != NO_INDEX) continue;
        *mark = 0;
        reader->steps++;
        if (node.op == TERM_POINTER) LIST_PUSH(&reader->run, pointers, work.items[i]);
        if (node.op == TERM_SELECT)
            for (unsigned side = 1; side < 3; side++) LIST_PUSH(&reader->run, work, node.operands[side]);
        else if ((is_deep || node.op == TERM_AGGREGATE) && cell_root(reader, node.index)->origin == ORIGIN_LOCAL)
            add_written_values(reader, node.index, &work);
    }
    return pointers;
}

void value_escapes(Reader *reader, Term value)
{
    IndexList pointers = reader->has_launcher_pointers ? held_pointers(reader, value, true) : (IndexList){0};
    FOR_EACH (pointer, pointers) {
        Callee *function = cell_node(reader, reader_term(reader, *pointer)->index)->function;
        if (function) callee_escapes(reader, function, "its address goes to code that was not read");
    }
}

// An iterator, a span or a closure can be written through, though it is passed by value.
static void forget_through_struct(Reader *reader, const Call *call, uint32_t position)
{
    static const char *const READ_ONLY[] = {"ArrayRef", "initializer_list", "string_view", "const_iterator"};
    const GimpleType *type = call_argument_type(reader, call, position);
    if (!type || type->kind != GIMPLE_AGGREGATE) return;
    for (size_t i = 0; i < COUNT_OF(READ_ONLY); i++)
        if (strstr(type->name, READ_ONLY[i])) return;
    IndexList pointers = held_pointers(reader, call->arguments[position], false);
    FOR_EACH (pointer, pointers) {
        Cell cell = reader_term(reader, *pointer)->index;
        const CellNode node = *cell_node(reader, cell), *root = cell_root(reader, cell);
        if (root->origin == ORIGIN_LOCAL && !root->function && root->tensor == NO_INDEX)
            cell_forget(reader, node.index == NO_TERM ? cell : node.parent, ORIGIN_UNKNOWN, "", TERM_TRUE);
    }
}

static const char *argument_text(Reader *reader, Term argument)
{
    const TermNode *node = reader_term(reader, argument);
    bool is_named = node->op == TERM_POINTER && cell_root(reader, node->index)->origin == ORIGIN_CALLER;
    if (!is_named) return "...";
    const CellNode *cell = cell_node(reader, node->index);
    return cell_name(reader, cell->index == TERM_FALSE ? cell->parent : node->index);
}

// A number is left out, so that the name is the same in a replay.
static const char *result_name(Reader *reader, const Call *call)
{
    StringList arguments = {0};
    bool is_complete = true;
    for (uint32_t i = 0; i < call->argument_count && i < MOST_ARGUMENTS; i++) {
        const char *text = argument_text(reader, call->arguments[i]);
        is_complete &= *text != '.';
        STRINGS_ADD(&reader->run, arguments, text);
    }
    const char *name =
        arena_format(&reader->run, "%s(%s)", call_name(call), strings_join(&reader->run, arguments, ", "));
    return is_complete ? name : arena_format(&reader->run, "%s@%u", name, reader->place.line);
}

// What a local object holds may have changed since the last call with it.
static bool is_repeatable(Reader *reader, const Call *call)
{
    for (uint32_t i = 0; i < call->argument_count; i++) {
        const TermNode *node = reader_term(reader, call->arguments[i]);
        if (node->op == TERM_POINTER && cell_root(reader, node->index)->origin == ORIGIN_LOCAL) return false;
    }
    return call->argument_count <= MOST_ARGUMENTS;
}

Term call_purely(Reader *reader, const Call *call)
{
    if (!call->result_type) return NO_TERM;
    if (!call->callee) return input_unknown(reader, call->result_type);
    struct {
        const Callee *callee;
        Term arguments[MOST_ARGUMENTS];
    } key = {.callee = call->callee};
    const char *name = result_name(reader, call);
    if (!is_repeatable(reader, call))
        return cell_read(reader, cell_new(reader, ORIGIN_RESULT, name), call->result_type);
    memcpy(key.arguments, call->arguments, call->argument_count * sizeof(Term));
    bool is_new;
    return cell_read(reader, cell_keyed(reader, &key, sizeof key, ORIGIN_RESULT, name, &is_new), call->result_type);
}

Term call_opaquely(Reader *reader, const Call *call)
{
    if (call->callee) callee_escapes(reader, call->callee, "a call that leads to it was not followed");
    for (uint32_t i = 0; i < call->argument_count; i++) value_escapes(reader, call->arguments[i]);
    Term result = call_purely(reader, call);
    call_forget_outputs(reader, call);
    for (uint32_t i = 0; i < call->argument_count; i++) forget_through_struct(reader, call, i);
    return result;
}
