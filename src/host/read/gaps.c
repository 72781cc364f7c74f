// Keeps account of what was not followed, so that no launch is taken as safe for lack of being seen.
#include "host/read/models.h"

void gap_add(HostReader *reader, const char *what, const char *reason)
{
    SourcePlace place = reader->place;
    if (names_add(reader->arena, &reader->gaps, arena_format(&reader->run, "%s:%u %s", place.file, place.line, what)))
        LIST_PUSH(reader->arena, reader->code->gaps, (HostGap){place, arena_format(reader->arena, "%s", what), reason});
}

void entry_queue(HostReader *reader, Callee *callee)
{
    if (!callee->is_queued) LIST_PUSH(reader->arena, reader->entries, callee);
    callee->is_queued = true;
}

// A function of the user's becomes an entry, which stands for any call of it. A library's function is passed over for
// those of the user's that it leads to, such as the lambda that it was given.
void callee_escapes(HostReader *reader, Callee *callee, const char *reason)
{
    Callees *callees = &reader->callees;
    CalleeList work = {0};
    LIST_PUSH(&reader->run, work, callee);
    while (work.count) {
        Callee *next = work.items[--work.count];
        if (next->has_escaped || !callee_reach(callees, next)) continue;
        next->has_escaped = true;
        if (next->kernel != NO_INDEX) reader->code->incomplete[next->kernel] = reason;
        if (!next->function || next->is_kernel || (next->model && next->model->reach)) continue;
        if (callee_is_users(callees, next)) {
            entry_queue(reader, next);
            continue;
        }
        FOR_EACH_POINTER (symbol, next->function->callees)
            LIST_PUSH(&reader->run, work, callee_find(callees, next->unit, symbol));
        FOR_EACH_POINTER (symbol, next->function->references)
            LIST_PUSH(&reader->run, work, callee_find(callees, next->unit, symbol));
    }
}
