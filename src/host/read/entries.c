// Chooses the entries: the functions that code which was not read can call, and that lead to the GPU.
#include "host/read/models.h"

// What the unit's own functions do with each other.
typedef struct {
    NameTable *called, *referenced;
    CalleeList launchers; // the user's functions that lead to the GPU
} Uses;

static Uses find_uses(HostReader *reader)
{
    Callees *callees = &reader->callees;
    HostUnit own = callees->request->own;
    Uses uses = {0};
    for (uint32_t i = 0; i < gimple_function_count(own.unit); i++) {
        const GimpleFunction *function = gimple_function(own.unit, i);
        if (callees_place(callees, own, function->place).in_toolkit) continue;
        Callee *callee = callee_find(callees, own, function->symbol);
        if (callee->is_kernel || !callee_reach(callees, callee)) continue;
        LIST_PUSH(reader->arena, uses.launchers, callee);
    }
    FOR_EACH_POINTER (launcher, uses.launchers) {
        CalleeList closure = callee_closure(callees, &reader->run, launcher);
        for (uint32_t i = 1; i < closure.count; i++) names_add(reader->arena, &uses.called, closure.items[i]->symbol);
    }
    for (uint32_t i = 0; i < gimple_function_count(own.unit); i++)
        FOR_EACH_POINTER (symbol, gimple_function(own.unit, i)->references)
            names_add(reader->arena, &uses.referenced, symbol);
    return uses;
}

static bool has_address_taken(const Uses *uses, const Callee *callee)
{
    return callee->function->is_in_data || names_has(uses->referenced, callee->symbol);
}

// An inline function that nothing here calls is a template's explicit instance, or a virtual method.
static bool is_offered(const Uses *uses, const Callee *callee)
{
    GimpleLinkage linkage = callee->function->linkage;
    return linkage == GIMPLE_EXPORTED || (linkage == GIMPLE_INLINE && !names_has(uses->called, callee->symbol));
}

// Queues a unit's nearest callers, or for a lambda or a template the named function around it. Returns false if the
// unit may call it in some other way.
static bool queue_callers_in(HostReader *reader, HostUnit unit, const char *symbol)
{
    StringList wanted = {0};
    NameTable *seen = NULL;
    bool is_only_called = true;
    STRINGS_ADD(&reader->run, wanted, symbol);
    for (uint32_t w = 0; w < wanted.count; w++) {
        bool has_caller = false;
        for (uint32_t i = 0; i < gimple_function_count(unit.unit); i++) {
            const GimpleFunction *function = gimple_function(unit.unit, i);
            is_only_called &= !strings_contain(function->references, wanted.items[w]);
            if (!strings_contain(function->callees, wanted.items[w])) continue;
            has_caller = true;
            if (!names_add(&reader->run, &seen, function->symbol)) continue;
            if (function->linkage == GIMPLE_INLINE || string_after(function->symbol, "_ZZ"))
                STRINGS_ADD(&reader->run, wanted, function->symbol);
            else
                entry_queue(reader, callee_find(&reader->callees, unit, function->symbol));
        }
        if (w && !has_caller) entry_queue(reader, callee_find(&reader->callees, unit, wanted.items[w]));
    }
    return is_only_called;
}

// An operator of ggml's checks its own tensors, and its only caller is a dispatcher that knows nothing about them.
static bool is_graph_operator(const Callee *callee)
{
    return strstr(callee->demangled, "ggml_tensor");
}

// Returns whether the callers that were queued are all that the build has.
static bool queue_foreign_callers(HostReader *reader, Callee *callee)
{
    const HostLinker *linker = &reader->callees.request->linker;
    HostUnitList units = {0};
    if (!linker->callers || is_graph_operator(callee) || string_equals(callee->symbol, "main")) return false;
    bool is_complete = linker->callers(linker->context, reader->arena, callee->symbol, callee->function->name, &units);
    FOR_EACH (unit, units) is_complete &= queue_callers_in(reader, *unit, callee->symbol);
    return is_complete;
}

static void run_queue(HostReader *reader)
{
    while (reader->code->entries.count < reader->entries.count)
        entry_run(reader, reader->entries.items[reader->code->entries.count]);
}

// What `main` passes is only an example, so the functions that it calls are read for any arguments too.
static void queue_callees_of_main(HostReader *reader, const Callee *callee)
{
    if (!string_equals(callee->symbol, "main")) return;
    FOR_EACH_POINTER (symbol, callee->function->callees) {
        Callee *called = callee_find(&reader->callees, callee->unit, symbol);
        if (!called->is_kernel && callee_is_users(&reader->callees, called) && callee_reach(&reader->callees, called))
            entry_queue(reader, called);
    }
}

static void spoil_kernels_with_addresses(HostReader *reader, const Uses *uses)
{
    Callees *callees = &reader->callees;
    FOR_EACH_POINTER (callee, callees->all)
        if (callee->kernel != NO_INDEX && reader->has_unknown_launch && names_has(uses->referenced, callee->symbol))
            reader->code->incomplete[callee->kernel] = "a launch through a pointer was not followed";
}

// Any code may call what a table holds. The tables of virtual methods count, by which std::thread calls its lambda.
static void let_tables_escape(HostReader *reader)
{
    HostUnit own = reader->callees.request->own;
    StringList symbols = gimple_addresses_in_data(own.unit);
    FOR_EACH_POINTER (symbol, symbols)
        if (symbol) callee_escapes(reader, callee_find(&reader->callees, own, symbol), "its address is in a table");
}

HostCode *host_read(Arena *arena, const HostRequest *request)
{
    HostReader *reader = reader_create(arena, request);
    Uses uses = find_uses(reader);
    bool *has_only_known_callers = ARENA_NEW(arena, bool, uses.launchers.count);
    for (uint32_t i = 0; i < uses.launchers.count; i++) {
        Callee *callee = uses.launchers.items[i];
        has_only_known_callers[i] =
            is_offered(&uses, callee) && queue_foreign_callers(reader, callee) && !has_address_taken(&uses, callee);
    }
    run_queue(reader);
    for (uint32_t i = 0; i < uses.launchers.count; i++) {
        Callee *callee = uses.launchers.items[i];
        bool is_covered = has_only_known_callers[i] && callee->was_given_inputs;
        if (is_offered(&uses, callee) && !is_covered) entry_queue(reader, callee);
        queue_callees_of_main(reader, callee);
    }
    let_tables_escape(reader);
    run_queue(reader);
    // A function that is only registered somewhere, as with pybind11, is called by code that was not read.
    FOR_EACH_POINTER (callee, uses.launchers)
        if ((!callee->was_entered || reader->has_unknown_call) && has_address_taken(&uses, callee))
            entry_queue(reader, callee);
    run_queue(reader);
    spoil_kernels_with_addresses(reader, &uses);
    arena_release(&reader->run);
    return reader->code;
}
