// Runs one entry, with an input for each of its parameters.
#include "host/read/models.h"
#include "host/read/shape.h"

enum { ENTRY_STEPS = 400000, UNIT_STEPS = 6000000 };

static void begin_run(HostReader *reader, Callee *callee)
{
    arena_release(&reader->run);
    HostEntry entry = {arena_format(reader->arena, "%s", callee->function->name),
                       arena_format(reader->arena, "%s", callee->symbol),
                       .place = callees_place(&reader->callees, callee->unit, callee->function->place),
                       .is_main = string_equals(callee->symbol, "main")};
    // All that follows `entry` is about one run.
    memset(&reader->entry, 0, sizeof *reader - offsetof(HostReader, entry));
    reader->entry = reader->code->entries.count;
    LIST_PUSH(reader->arena, reader->code->entries, entry);
    reader->paths = paths_create(&reader->run, reader->terms);
    reader->first_tensor = reader->code->tensors.count;
    reader->place = entry.place;
    reader->step_limit = reader->total_steps < UNIT_STEPS ? ENTRY_STEPS : 0;
}

static Call call_with_inputs(HostReader *reader, Callee *callee)
{
    const GimpleBody *body = callee->shape->body;
    Call call = {callee, .arguments = ARENA_NEW(&reader->run, Term, body->parameter_count),
                 .argument_count = body->parameter_count};
    for (uint32_t i = 0; i < body->parameter_count; i++) {
        const GimpleVariable *parameter = &body->variables.items[i];
        const char *name = *parameter->name ? arena_format(reader->arena, "%s", parameter->name)
                                            : arena_format(reader->arena, "arg%u", i);
        STRINGS_ADD(reader->arena, reader->code->entries.items[reader->entry].parameters, name);
        call.arguments[i] = cell_read(reader, cell_new(reader, ORIGIN_CALLER, name), parameter->type);
    }
    return call;
}

// The functions that it would have called stand in for it. Only its own launches are lost.
static void give_up(HostReader *reader, Callee *callee, const char *reason)
{
    const HostEntry *entry = &reader->code->entries.items[reader->entry];
    reader->place = entry->place;
    gap_add(reader, arena_format(&reader->run, "host function %s", entry->name), reason);
    FOR_EACH_POINTER (symbol, callee->function->callees)
        callee_escapes(reader, callee_find(&reader->callees, callee->unit, symbol), reason);
    FOR_EACH_POINTER (symbol, callee->function->references)
        callee_escapes(reader, callee_find(&reader->callees, callee->unit, symbol), reason);
}

void entry_run(HostReader *reader, Callee *callee)
{
    static const GimpleType ANY_RESULT = {.name = ""};
    begin_run(reader, callee);
    if (!shape_of(&reader->callees, callee)) {
        give_up(reader, callee, "the host function's control flow could not be read");
        return;
    }
    Call call = call_with_inputs(reader, callee);
    call.result_type = &ANY_RESULT;
    value_escapes(reader, function_run(reader, &call));
    reader->total_steps += reader_steps(reader);
    if (reader_is_exhausted(reader)) give_up(reader, callee, "following the host code took too many steps");
}

HostReader *reader_create(Arena *arena, const HostRequest *request)
{
    HostReader *reader = ARENA_NEW(arena, HostReader, 1);
    HostCode *code = ARENA_NEW(arena, HostCode, 1);
    *code = (HostCode){terms_create(arena), .incomplete = ARENA_NEW(arena, const char *, request->kernel_count),
                       .reader = reader};
    *reader = (HostReader){arena,
                           .run = {.out_of_memory = arena->out_of_memory},
                           .callees = callees_create(arena, arena_copy(arena, request, 1, sizeof *request), model_find),
                           .run_call = call_run,
                           .model_of_cell = model_of_cell,
                           .code = code,
                           .terms = &code->terms};
    return reader;
}
