// A call whose body is not followed. Its result is an input, the same for the same arguments, and what it may write
// through them becomes inputs too.
#include "host/read/models.h"

enum { MOST_ARGUMENTS = 16 };

const GimpleType *call_argument_type(const HostReader *reader, const Call *call, uint32_t position)
{
    return call->statement ? operand_type(reader, &call->statement->operands.items[position + 1]) : NULL;
}

Term argument_number(HostReader *reader, const Call *call, uint32_t position)
{
    return value_resolve(reader, call->arguments[position], &INT64_GIMPLE_TYPE);
}

Term argument_pointer(HostReader *reader, const Call *call, uint32_t position)
{
    return value_resolve(reader, call->arguments[position], &POINTER_GIMPLE_TYPE);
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

static bool may_write_through(const HostReader *reader, const Call *call, uint32_t position)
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
void call_forget_outputs(HostReader *reader, const Call *call)
{
    for (uint32_t i = 0; i < call->argument_count; i++) {
        Pointees choices =
            may_write_through(reader, call, i) ? pointer_choices(reader, call->arguments[i]) : (Pointees){0};
        FOR_EACH (choice, choices) {
            const CellNode node = *cell_node(reader, choice->cell), root = *cell_root(reader, choice->cell);
            if (root.function || root.origin == ORIGIN_UNKNOWN || root.tensor != NO_INDEX ||
                (root.origin != ORIGIN_LOCAL && call->result_type && !(call->callee && call->callee->model)))
                continue;
            HostCell cell = node.index == NO_TERM || root.type ? choice->cell : node.parent;
            const char *name = arena_format(&reader->run, "%s from %s() at line %u", cell_name(reader, cell),
                                            call_name(call), reader->place.line);
            cell_forget(reader, cell, call->callee ? ORIGIN_RESULT : ORIGIN_UNKNOWN, skip_blanks(name),
                        choice->condition);
        }
    }
}

// An iterator, a span or a closure can be written through, though it is passed by value.
static void forget_through_struct(HostReader *reader, const Call *call, uint32_t position)
{
    static const char *const READ_ONLY[] = {"ArrayRef", "initializer_list", "string_view", "const_iterator"};
    const GimpleType *type = call_argument_type(reader, call, position);
    if (!type || type->kind != GIMPLE_AGGREGATE) return;
    for (size_t i = 0; i < COUNT_OF(READ_ONLY); i++)
        if (strstr(type->name, READ_ONLY[i])) return;
    IndexList pointers = held_pointers(reader, call->arguments[position], false);
    FOR_EACH (pointer, pointers) {
        HostCell cell = reader_term(reader, *pointer)->index;
        const CellNode node = *cell_node(reader, cell), *root = cell_root(reader, cell);
        if (root->origin == ORIGIN_LOCAL && !root->function && root->tensor == NO_INDEX)
            cell_forget(reader, node.index == NO_TERM ? cell : node.parent, ORIGIN_UNKNOWN, "", TERM_TRUE);
    }
}

static const char *argument_text(HostReader *reader, Term argument)
{
    const TermNode *node = reader_term(reader, argument);
    bool is_named = node->op == TERM_POINTER && cell_root(reader, node->index)->origin == ORIGIN_CALLER;
    if (!is_named) return "...";
    const CellNode *cell = cell_node(reader, node->index);
    return cell_name(reader, cell->index == TERM_FALSE ? cell->parent : node->index);
}

// A number is left out, so that the name is the same in a replay.
static const char *result_name(HostReader *reader, const Call *call)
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
static bool is_repeatable(HostReader *reader, const Call *call)
{
    for (uint32_t i = 0; i < call->argument_count; i++) {
        const TermNode *node = reader_term(reader, call->arguments[i]);
        if (node->op == TERM_POINTER && cell_root(reader, node->index)->origin == ORIGIN_LOCAL) return false;
    }
    return call->argument_count <= MOST_ARGUMENTS;
}

Term call_purely(HostReader *reader, const Call *call)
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

Term call_opaquely(HostReader *reader, const Call *call)
{
    if (call->callee) callee_escapes(reader, call->callee, "a call that leads to it was not followed");
    for (uint32_t i = 0; i < call->argument_count; i++) value_escapes(reader, call->arguments[i]);
    Term result = call_purely(reader, call);
    call_forget_outputs(reader, call);
    for (uint32_t i = 0; i < call->argument_count; i++) forget_through_struct(reader, call, i);
    return result;
}

Term call_status(HostReader *reader, const Call *call)
{
    const GimpleType *type = call->result_type;
    if (!type || type->kind != GIMPLE_INTEGER ||
        !(type->is_enum || string_after(call->callee->name, "aoti_") || string_after(call->callee->name, "torch_")))
        return call_purely(reader, call);
    const char *name =
        arena_format(&reader->run, STATUS_NAME "%s at line %u", callee_bare_name(call->callee), reader->place.line);
    return input_add(reader, (HostInput){name, .kind = HOST_SETTING}, term_type_of(type));
}
