// Decides what a call is: a launch, a model, a body to follow, or something opaque.
#include "host/read/models.h"
#include "host/read/shape.h"

enum {
    DEEPEST_CALL = 64,
    MOST_RECURSION = 8,
    HELPER_STEPS = 20000, // for a function that does not reach the GPU, with all that it calls
};

static bool is_too_deep(const HostReader *reader, const Callee *callee)
{
    uint32_t copies = 0;
    for (const Frame *frame = reader->frame; frame; frame = frame->caller) copies += frame->callee == callee;
    return copies >= MOST_RECURSION || (reader->frame && reader->frame->depth >= DEEPEST_CALL);
}

// A helper that takes too long, such as a reference computation on the CPU, is undone and taken as opaque.
// NOLINTNEXTLINE(misc-no-recursion): DEEPEST_CALL bounds it
static Term follow_helper(HostReader *reader, const Call *call)
{
    uint64_t limit = reader->step_limit;
    uint32_t time = reader->writes.count, calls = reader->calls_made;
    HostPath path = reader->path;
    bool has_own_limit = !reader->is_in_helper && reader_steps(reader) + HELPER_STEPS < limit;
    if (!has_own_limit) return function_run(reader, call);
    reader->step_limit = reader_steps(reader) + HELPER_STEPS;
    reader->is_in_helper = true;
    Term result = function_run(reader, call);
    bool is_cut_short = reader_is_exhausted(reader);
    reader->is_in_helper = false;
    reader->step_limit = limit;
    if (!is_cut_short) return result;
    // One that was handed a launcher to call is not just a helper.
    call->callee->is_too_dear = reader->calls_made == calls;
    memory_roll_back(reader, time);
    reader->path = path;
    return call_opaquely(reader, call);
}

static bool is_own(const HostReader *reader, const Callee *callee)
{
    return callee->unit.unit == reader->callees.request->own.unit;
}

static bool has_inputs(HostReader *reader, const Call *call)
{
    for (uint32_t i = 0; i < call->argument_count; i++) {
        const TermNode *node = reader_term(reader, call->arguments[i]);
        if (!node->is_constant && (node->op != TERM_POINTER || cell_root(reader, node->index)->origin != ORIGIN_LOCAL))
            return true;
    }
    return false;
}

// NOLINTNEXTLINE(misc-no-recursion): likewise
Term call_body(HostReader *reader, const Call *call)
{
    Call found = *call;
    // What another unit launches is for its own check, as is all else that a caller there does.
    bool is_wanted = call->result_type || !reader->frame || is_own(reader, reader->frame->callee);
    if (is_wanted) found.callee = callee_seek(&reader->callees, call->callee);
    Callee *callee = found.callee;
    unsigned reach = callee_reach(&reader->callees, callee);
    bool is_elsewhere =
        reader->frame && !is_own(reader, callee) && callee->unit.unit != reader->frame->callee->unit.unit;
    if (is_elsewhere && reach & REACHES_LAUNCH) {
        call_forget_outputs(reader, call);
        return call_purely(reader, call);
    }
    if (callee->is_too_dear || is_too_deep(reader, callee) || !shape_of(&reader->callees, callee))
        return call_opaquely(reader, &found);
    if (reader->frame && !is_own(reader, reader->frame->callee) && !reader->code->entries.items[reader->entry].is_main)
        callee->was_given_inputs |= has_inputs(reader, call);
    return reach ? function_run(reader, &found) : follow_helper(reader, &found);
}

// NOLINTNEXTLINE(misc-no-recursion): likewise
Term call_function(HostReader *reader, const Call *call)
{
    if (launch_is_awaited(reader, call)) {
        launch_configured(reader, call);
        return NO_TERM;
    }
    if (!call->callee || call->callee->is_kernel) return call_opaquely(reader, call);
    const FunctionModel *model = call->callee->model;
    return model && call->argument_count >= model->arguments ? model->run(reader, call) : call_body(reader, call);
}

// Calls each function that the pointer may be, on the path where it is.
// NOLINTNEXTLINE(misc-no-recursion): likewise
static Term call_pointer(HostReader *reader, Call *call, Term pointer)
{
    Pointees choices = pointer_choices(reader, pointer);
    const GimpleStatement *push = reader->frame->push;
    HostCell result = cell_new(reader, ORIGIN_LOCAL, "");
    HostPath start = reader->path;
    IndexList ends = {0};
    FOR_EACH (choice, choices) {
        reader->path = choices.count == 1 ? start : path_assume(&reader->paths, start, choice->condition);
        if (reader->path == NO_PATH) continue;
        reader->frame->push = push;
        call->callee = cell_node(reader, choice->cell)->function;
        reader->has_unknown_call |= !call->callee;
        Term value = call_function(reader, call);
        if (reader->path == NO_PATH) continue;
        if (value != NO_TERM) cell_write(reader, result, value, TERM_TRUE);
        LIST_PUSH(&reader->run, ends, reader->path);
    }
    reader->path = paths_merge(&reader->paths, &ends);
    return call->result_type ? cell_read(reader, result, call->result_type) : NO_TERM;
}

// NOLINTNEXTLINE(misc-no-recursion): likewise
Term call_run(HostReader *reader, const GimpleStatement *statement)
{
    static const GimpleType SOME_STRUCT = {GIMPLE_AGGREGATE, .name = ""};
    const GimpleOperand *target = statement->operands.items;
    Call call = {.statement = statement,
                 .arguments = ARENA_NEW(&reader->run, Term, statement->operands.count),
                 .argument_count = statement->operands.count - 1,
                 .result_type = operand_type(reader, &statement->result)};
    if (!call.result_type && statement->result.kind != GIMPLE_NOTHING) call.result_type = &SOME_STRUCT;
    for (uint32_t i = 0; i < call.argument_count; i++) call.arguments[i] = operand_value(reader, &target[i + 1]);
    if (target->kind == GIMPLE_VARIABLE)
        return call_pointer(reader, &call, value_resolve(reader, operand_value(reader, target), &POINTER_GIMPLE_TYPE));
    if (target->kind == GIMPLE_SYMBOL)
        call.callee = callee_find(&reader->callees, reader->frame->callee->unit, target->symbol);
    return call_function(reader, &call);
}
