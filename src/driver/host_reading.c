#include "driver/host_reading.h"

#include "base/digest.h"
#include "front/load/demangle.h"
#include "front/ptx/module.h"
#include "report/names.h"

static void compile_own(void *context)
{
    HostReading *reading = context;
    reading->own = host_pool_take(reading->links.pool, reading->links.unit, COMPILE_IF_IT_USES_CUDA);
}

void host_reading_begin(HostReading *reading, HostPool *pool, const Unit *unit, SideJobs *helpers)
{
    host_links_begin(&reading->links, pool, unit);
    side_job_offer(helpers, &reading->compile, compile_own, reading);
}

void host_reading_end(HostReading *reading)
{
    side_job_withdraw(&reading->compile);
    if (reading->own) host_pool_give_back(reading->links.pool, reading->own);
    host_links_end(&reading->links);
    arena_release(&reading->arena);
}

static HostKernel *list_kernels(HostReading *reading, const LoadedModule *module)
{
    Arena *arena = &reading->arena;
    HostKernel *kernels = ARENA_NEW(arena, HostKernel, module->kernel_count);
    for (uint32_t i = 0; i < module->kernel_count; i++) {
        const char *symbol = arena_format(arena, "%s", module->kernels[i].symbol), *name = demangle(arena, symbol);
        kernels[i] = (HostKernel){symbol, module_signature(arena, module, i, SIGNATURE_FULL)};
        *names_slot(arena, &reading->kernels, name, strlen(name)) = i;
    }
    return kernels;
}

// Each unit that launches a template's instance has its own copy, which is checked there.
static bool is_private(const LoadedModule *module, uint32_t index)
{
    const LoadedKernel *kernel = &module->kernels[index];
    return module->ptx->functions.items[kernel->function].linkage == PTX_INTERNAL ||
           string_ends_with(kernel->name, ">");
}

// A kernel with no launch here, such as an explicit instantiation, is there for code that was not read.
static void find_fully_known(HostReading *reading, const HostCode *code, const LoadedModule *module)
{
    const UnitGroup *group = reading->links.unit->group;
    bool *is_known = reading->has_all_launches = ARENA_NEW(&reading->arena, bool, module->kernel_count);
    FOR_EACH (call, code->calls)
        if (call->kind == CALL_LAUNCH && call->kernel != NO_INDEX)
            is_known[call->kernel] = !code->incomplete[call->kernel];
    for (uint32_t i = 0; i < module->kernel_count; i++) {
        if (!is_known[i] || is_private(module, i)) continue;
        const char *name = kernel_bare_name(&reading->arena, module->kernels[i].name);
        is_known[i] = group && group->is_whole && !host_links_may_be_used(&reading->links, name);
    }
}

static void add_place(HostReading *reading, SourcePlace place)
{
    if (!place.file || place.in_toolkit) return;
    uint32_t file = counter_add(&reading->arena, &reading->files, place.file);
    if (file == reading->lines.count) LIST_PUSH(&reading->arena, reading->lines, (IndexList){0});
    LIST_PUSH(&reading->arena, reading->lines.items[file], place.line);
}

static void list_places(HostReading *reading, const HostCode *code)
{
    FOR_EACH (entry, code->entries) add_place(reading, entry->place);
    FOR_EACH (call, code->calls) add_place(reading, call->place);
    FOR_EACH (gap, code->gaps) add_place(reading, gap->place);
    FOR_EACH (node, code->terms.nodes) add_place(reading, node->place);
}

void host_reading_run(HostReading *reading, const LoadedModule *module, jmp_buf *out_of_memory)
{
    reading->has_run = true;
    side_job_finish(&reading->compile);
    if (!reading->own->gimple) return;
    reading->arena.out_of_memory = out_of_memory;
    reading->request = (HostRequest){.own = {reading->own->gimple, reading->links.unit->directory},
                                     .kernels = list_kernels(reading, module),
                                     .kernel_count = module->kernel_count,
                                     .linker = host_links_linker(&reading->links)};
    const HostCode *code = host_read(&reading->arena, &reading->request);
    find_fully_known(reading, code, module);
    reading->links.is_frozen = true;
    list_places(reading, code);
    reading->code = code;
    reading->arena.out_of_memory = NULL;
}

bool host_reading_has_failed(const HostReading *reading)
{
    return reading->own && reading->own->problem;
}

void host_reading_fill(Arena *arena, const HostReading *reading, const LoadedKernel *kernel, CheckRequest *request)
{
    const char *name = demangle(arena, kernel->symbol);
    uint32_t index = names_find(reading->kernels, name, strlen(name));
    if (!reading->code || index == NO_INDEX) return;
    request->host = reading->code;
    request->host_kernel = index;
    request->has_all_launches = reading->has_all_launches[index];
}

const char *host_reading_problem(const HostReading *reading, const CheckRequest *request)
{
    if (request->host) return request->host->incomplete[request->host_kernel];
    return host_reading_has_failed(reading) ? "its host code was not read" : NULL;
}

static void add_unread(Arena *arena, const char *path, const char *problem, Entry *entry)
{
    const char *origin = arena_format(arena, "host code of %s", digest_of_text(arena, path_for_user(arena, path)));
    LIST_PUSH(arena, entry->unchecked, (PendingUnchecked){origin, {path, "its host code", problem, 0}});
}

void host_reading_add_unread(Arena *arena, const HostReading *reading, Entry *entry)
{
    const HostLinks *links = &reading->links;
    if (host_reading_has_failed(reading)) add_unread(arena, links->unit->path, reading->own->problem, entry);
    FOR_EACH (member, links->unread)
        add_unread(arena, links->unit->group->members.items[*member].path, host_links_problem(links, *member), entry);
}

static bool add_origins(Arena *arena, const CompiledHost *host, NameCounter *files, Dependencies *dependencies)
{
    counter_add_all(arena, files, host->files);
    dependencies_merge(dependencies, &host->dependencies);
    return !host->may_pass;
}

bool host_reading_origins(Arena *arena, const HostReading *reading, NameCounter *files, Dependencies *dependencies)
{
    if (!reading->has_run) return true;
    bool is_repeatable = add_origins(arena, reading->own, files, dependencies);
    FOR_EACH_POINTER (host, reading->links.taken) is_repeatable &= add_origins(arena, host, files, dependencies);
    return is_repeatable;
}
