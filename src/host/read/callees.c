#include "host/read/callees.h"

#include "front/load/demangle.h"
#include "host/read/models.h"
#include "ir/code/place.h"

Callees callees_create(Arena *arena, const HostRequest *request, ModelFinder *find_model)
{
    Callees callees = {.arena = arena, .request = request, .find_model = find_model};
    for (uint32_t i = 0; i < request->kernel_count; i++) {
        const char *name = demangle(arena, request->kernels[i].symbol);
        *names_slot(arena, &callees.kernels, name, strlen(name)) = i;
    }
    return callees;
}

static UnitNames *names_of(Callees *callees, HostUnit unit)
{
    FOR_EACH (names, callees->units)
        if (names->unit.unit == unit.unit) return names;
    LIST_PUSH(callees->arena, callees->units, (UnitNames){.unit = unit});
    return &callees->units.items[callees->units.count - 1];
}

// "long ns::Shape<3>::size[abi:x]<int>(int) const" gives "ns::Shape::size".
static const char *plain_name(Arena *arena, const char *demangled)
{
    char *name = arena_text(arena, demangled, strlen(demangled)), *end = name;
    int depth = 0;
    for (const char *c = demangled; *c; c++) {
        bool starts_part = end == name || end[-1] == ':';
        if (!depth && starts_part && string_after(c, "operator") && !is_in_name(c[strlen("operator")])) {
            size_t length = string_after(c, "operator()") ? strlen("operator()") : strcspn(c, "(");
            end = (char *)memcpy(end, c, length) + length;
            break;
        }
        if (*c == '(' && !depth && !starts_part) break;
        if (strchr("<([", *c))
            depth++;
        else if (strchr(">)]", *c))
            depth -= depth > 0;
        else if (!depth && *c == ' ')
            end = name;
        else if (!depth)
            *end++ = *c;
    }
    *end = '\0';
    return name;
}

// The host's side of a kernel template only calls this.
static bool is_kernel_stub(const GimpleFunction *function)
{
    FOR_EACH_POINTER (symbol, function->callees)
        if (strstr(symbol, "__wrapper__device_stub_")) return true;
    return false;
}

static Callee *describe(Callees *callees, HostUnit unit, const char *symbol, uint32_t index)
{
    Callee *callee = ARENA_NEW(callees->arena, Callee, 1);
    *callee = (Callee){symbol, demangle(callees->arena, symbol), .unit = unit, .index = index, .kernel = NO_INDEX};
    callee->name = plain_name(callees->arena, callee->demangled);
    callee->function = index == NO_INDEX ? NULL : gimple_function(unit.unit, index);
    if (unit.unit == callees->request->own.unit || !callee->function)
        callee->kernel = names_find(callees->kernels, callee->demangled, strlen(callee->demangled));
    callee->is_kernel = callee->kernel != NO_INDEX || (callee->function && is_kernel_stub(callee->function));
    // A lambda has the name of the function around it.
    if (!callee->is_kernel && !string_after(symbol, "_ZZ"))
        callee->model = callees->find_model(callee->name, callee_is_users(callees, callee));
    return callee;
}

static uint32_t shared_definition(HostUnit unit, const char *symbol)
{
    uint32_t index = gimple_find(unit.unit, symbol);
    return index != NO_INDEX && gimple_function(unit.unit, index)->linkage == GIMPLE_INTERNAL ? NO_INDEX : index;
}

static uint32_t callee_number(Callees *callees, HostUnit unit, const char *symbol, uint32_t index)
{
    if (index != NO_INDEX) symbol = gimple_function(unit.unit, index)->symbol;
    uint32_t *slot = names_slot(callees->arena, &names_of(callees, unit)->symbols, symbol, strlen(symbol));
    if (*slot == NO_INDEX) {
        Callee *callee = describe(callees, unit, symbol, index);
        *slot = callees->all.count;
        LIST_PUSH(callees->arena, callees->all, callee);
    }
    return *slot;
}

Callee *callee_find(Callees *callees, HostUnit unit, const char *symbol)
{
    uint32_t found = names_find(names_of(callees, unit)->symbols, symbol, strlen(symbol));
    if (found != NO_INDEX) return callees->all.items[found];
    HostUnit own = callees->request->own;
    uint32_t index = gimple_find(unit.unit, symbol);
    uint32_t own_index = index == NO_INDEX ? shared_definition(own, symbol) : NO_INDEX;
    found = own_index == NO_INDEX ? callee_number(callees, unit, symbol, index)
                                  : callee_number(callees, own, symbol, own_index);
    *names_slot(callees->arena, &names_of(callees, unit)->symbols, symbol, strlen(symbol)) = found;
    return callees->all.items[found];
}

const char *callee_bare_name(const Callee *callee)
{
    const char *colon = strrchr(callee->name, ':');
    return colon ? colon + 1 : callee->name;
}

Callee *callee_seek(Callees *callees, Callee *callee)
{
    const HostLinker *linker = &callees->request->linker;
    if (callee->function || callee->is_sought || !linker->definer) return callee;
    bool is_reserved = string_after(callee->name, "__") || string_after(callee->name, "std::") ||
                       string_after(callee->name, "operator") || *callee->name == '.';
    HostUnit unit = {0};
    if (!is_reserved) unit = linker->definer(linker->context, callee->symbol, callee_bare_name(callee));
    uint32_t index = unit.unit ? shared_definition(unit, callee->symbol) : NO_INDEX;
    callee->is_sought = index == NO_INDEX;
    if (callee->is_sought) return callee;
    uint32_t found = callee_number(callees, unit, callee->symbol, index);
    *names_slot(callees->arena, &names_of(callees, callee->unit)->symbols, callee->symbol, strlen(callee->symbol)) =
        found;
    return callees->all.items[found];
}

static bool is_followed(const Callee *callee)
{
    return callee->function && !callee->is_kernel && !(callee->model && callee->model->reach) &&
           !(callee->has_reach && !callee->reach);
}

CalleeList callee_closure(Callees *callees, Arena *arena, Callee *callee)
{
    CalleeList closure = {0};
    callee->visit = ++callees->visits;
    LIST_PUSH(arena, closure, callee);
    for (uint32_t i = 0; i < closure.count; i++) {
        const Callee *caller = closure.items[i];
        for (unsigned kind = 0; kind < 2 && is_followed(caller); kind++) {
            StringList symbols = kind ? caller->function->references : caller->function->callees;
            FOR_EACH_POINTER (symbol, symbols) {
                Callee *next = callee_find(callees, caller->unit, symbol);
                if (next->visit != callees->visits) LIST_PUSH(arena, closure, next);
                next->visit = callees->visits;
            }
        }
    }
    return closure;
}

unsigned callee_reach(Callees *callees, Callee *callee)
{
    if (callee->has_reach) return callee->reach;
    Arena scratch = {.out_of_memory = callees->arena->out_of_memory};
    CalleeList closure = callee_closure(callees, &scratch, callee);
    unsigned reach = 0;
    FOR_EACH_POINTER (next, closure)
        reach |= next->is_kernel ? REACHES_CALL | REACHES_LAUNCH : next->model ? next->model->reach : 0U;
    FOR_EACH_POINTER (next, closure) next->has_reach |= !reach;
    arena_release(&scratch);
    callee->has_reach = true;
    return callee->reach = (uint8_t)reach;
}

static bool is_library_file(const char *path)
{
    static const char *const FOLDERS[] = {"/torch/include/", "/include/ATen/",     "/include/c10/",
                                          "/include/torch/", "/include/pybind11/", "/lib/gcc/"};
    for (size_t i = 0; i < COUNT_OF(FOLDERS); i++)
        if (strstr(path, FOLDERS[i])) return true;
    return place_is_in_toolkit(path);
}

SourcePlace callees_place(Callees *callees, HostUnit unit, GimplePlace place)
{
    if (!place.file) return (SourcePlace){.in_toolkit = true};
    uint32_t *slot = names_slot(callees->arena, &names_of(callees, unit)->files, &place.file, sizeof place.file);
    if (*slot == NO_INDEX) {
        const char *path = arena_format(callees->arena, "%s", path_join(callees->arena, unit.directory, place.file));
        *slot = callees->files.count;
        LIST_PUSH(callees->arena, callees->files, (SourcePlace){.file = path, .in_toolkit = is_library_file(path)});
    }
    SourcePlace found = callees->files.items[*slot];
    found.line = place.line, found.column = place.column;
    return found;
}

bool callee_is_users(Callees *callees, const Callee *callee)
{
    return callee->function && !callees_place(callees, callee->unit, callee->function->place).in_toolkit;
}
