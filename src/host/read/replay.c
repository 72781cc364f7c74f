// Confirms the host's part of a witness. With numbers for the inputs, each statement is computed as it is reached and
// each test decided, so the result owes nothing to the merged terms and conditions that the search worked on.
#include "host/read/reader.h"
#include "host/terms/evaluate.h"

typedef struct {
    const HostCall *call;
    const Wide *values;
    bool *has_culprit, *is_unknown; // for each value
} Expectation;

static TermSlice slice_of_call(Arena *arena, const HostCode *code, const HostCall *call)
{
    IndexList roots = {0};
    FOR_EACH (condition, call->conditions) LIST_PUSH(arena, roots, *condition);
    FOR_EACH (value, call->values) LIST_PUSH(arena, roots, value->term);
    return term_slice(arena, &code->terms, roots.items, roots.count);
}

// An input is known by its name. Two of one name, as when a call is made twice, stay symbols unless they agree.
static NameTable *bind_inputs(Arena *arena, const TermSlice *slice, const Wide *inputs)
{
    NameTable *bound = NULL, *conflicting = NULL;
    FOR_EACH (input, slice->inputs) {
        const char *name = slice->terms->inputs.items[*input].name;
        uint32_t *slot = names_slot(arena, &bound, name, strlen(name));
        if (*slot != NO_INDEX && inputs[*slot] != inputs[*input]) names_add(arena, &conflicting, name);
        *slot = names_has(conflicting, name) ? NO_INDEX : *input;
    }
    return bound;
}

// A value that is still a symbol rests on what was not followed, and so may have no part in the fault.
static bool is_expected(const Terms *terms, const HostCall *made, const Expectation *expected)
{
    const HostCall *call = expected->call;
    if (made->kind != call->kind || made->kernel != call->kernel || made->place.line != call->place.line ||
        made->values.count != call->values.count || !string_equals(made->callee, call->callee))
        return false;
    for (uint32_t i = 0; i < made->values.count; i++) {
        const TermNode *node = term_node(terms, made->values.items[i].term);
        if (node->is_constant ? !expected->is_unknown[i] && node->value != expected->values[i]
                              : expected->has_culprit[i])
            return false;
    }
    return true;
}

static bool replay_in(Arena *arena, const HostCode *code, const Wide *given, Expectation expected)
{
    const HostCall *call = expected.call;
    TermSlice slice = slice_of_call(arena, code, call);
    Wide *inputs = arena_copy(arena, given, code->terms.inputs.count, sizeof *given);
    TermValue *values = ARENA_NEW(arena, TermValue, slice.order.count);
    slice_evaluate(&slice, inputs, values);
    expected.has_culprit = ARENA_NEW(arena, bool, call->values.count);
    expected.is_unknown = ARENA_NEW(arena, bool, call->values.count);
    for (uint32_t i = 0; i < call->values.count; i++) {
        const TermValue *value = &values[slice_position(&slice, call->values.items[i].term)];
        expected.is_unknown[i] = value->is_unknown || value->is_undefined;
        expected.has_culprit[i] = value->culprit != NO_TERM && !expected.is_unknown[i];
    }
    const Callee *entry = code->reader->entries.items[call->entry];
    HostReader *reader = reader_create(arena, code->reader->callees.request);
    reader->bound_names = bind_inputs(arena, &slice, inputs);
    reader->bound_values = inputs;
    entry_run(reader, callee_find(&reader->callees, entry->unit, entry->symbol));
    arena_release(&reader->run);
    FOR_EACH (made, reader->code->calls)
        if (is_expected(reader->terms, made, &expected)) return true;
    return false;
}

bool host_replay(const HostCode *code, const HostCall *call, const Wide *inputs, const Wide *values)
{
    Arena arena = {0};
    bool is_confirmed = replay_in(&arena, code, inputs, (Expectation){call, .values = values});
    arena_release(&arena);
    return is_confirmed;
}
