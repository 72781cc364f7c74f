#include "run/session.h"

#include <inttypes.h>

#include "front/load/demangle.h"
#include "run/watch.h"

void session_end(Session *session)
{
    device_destroy(session->device);
    arena_release(&session->arena);
}

const char *session_allocation_text(const Session *session, Arena *arena, const Allocation *allocation)
{
    const char *origin = session->describe ? session->describe(arena, allocation) : NULL;
    if (allocation->name) origin = arena_format(arena, "the variable %s", demangle(arena, allocation->name));
    if (allocation->kind == ALLOCATION_HEAP) origin = "from a kernel's malloc";
    return arena_format(arena, "%" PRIu64 " bytes at %#" PRIx64 "%s%s", allocation->bytes, allocation->address,
                        origin ? ", " : "", origin ? origin : "");
}

uint64_t own_shared_bytes(const Program *program)
{
    return program->static_shared_bytes - program->reserved_shared_bytes;
}

const char *launch_refusal(Arena *arena, const Program *program, const GridSetup *setup, uint64_t shared_limit)
{
    static const uint32_t MOST_BLOCKS[] = {INT32_MAX, 65535, 65535}, MOST_THREADS[] = {1024, 1024, 64};
    uint32_t threads = 1, most_threads = program->max_block_threads ? program->max_block_threads : MOST_THREADS[0];
    for (int i = 0; i < 3; i++) {
        if (!setup->grid[i] || setup->grid[i] > MOST_BLOCKS[i])
            return arena_format(arena, "gridDim.%c is %u, and must be from 1 to %u", "xyz"[i], setup -> grid[i],
                                MOST_BLOCKS[i]);
        if (!setup->block[i] || setup->block[i] > MOST_THREADS[i])
            return arena_format(arena, "blockDim.%c is %u, and must be from 1 to %u", "xyz"[i], setup -> block[i],
                                MOST_THREADS[i]);
        if (program->required_block[i] && setup->block[i] != program->required_block[i])
            return arena_format(arena, "the kernel needs a block of %s",
                                triple_text(arena, program->required_block, 1));
        threads *= setup->block[i];
    }
    if (threads > most_threads || threads > MOST_THREADS[0])
        return arena_format(arena, "a block has %u threads, and this kernel can have %u", threads,
                            most_threads < MOST_THREADS[0] ? most_threads : MOST_THREADS[0]);
    if ((Wide)own_shared_bytes(program) + setup->dynamic_shared_bytes > shared_limit)
        return arena_format(
            arena, "%" PRIu64 " static and %" PRIu64 " dynamic bytes of shared memory pass the limit of %" PRIu64,
            own_shared_bytes(program), setup->dynamic_shared_bytes, shared_limit);
    return NULL;
}

bool watch_is_new(Watch *watch, DiagnosticKind kind, const Instruction *instruction)
{
    if (watch->last_reported[kind] == instruction->ptx_line) return false;
    watch->last_reported[kind] = instruction->ptx_line;
    char key[512];
    (void)snprintf(key, sizeof key, "%d %u %s", kind,
                   instruction->place.line ? instruction->place.line : instruction->ptx_line, watch->launch->name);
    return names_add(&watch->session->arena, &watch->session->reported, key);
}

const Instruction *watch_instruction_at(const Watch *watch, uint32_t ptx_line)
{
    for (uint32_t f = 0; f < watch->program->function_count; f++) {
        const Function *function = &watch->program->functions[f];
        for (uint32_t i = 0; i < function->instruction_count; i++)
            if (function->instructions[i].ptx_line == ptx_line) return &function->instructions[i];
    }
    return NULL;
}

static const char *index_text(Arena *arena, uint64_t number, const uint32_t sizes[3])
{
    uint32_t index[] = {(uint32_t)(number % sizes[0]), (uint32_t)(number / sizes[0] % sizes[1]),
                        (uint32_t)(number / sizes[0] / sizes[1])};
    return triple_text(arena, index, sizes[1] == 1 && sizes[2] == 1 ? 0 : NO_INDEX);
}

const char *watch_thread_text(const Watch *watch, uint64_t block_number, uint32_t thread_number)
{
    const GridSetup *setup = &watch->launch->setup;
    return arena_format(watch->arena, "thread %s of block %s", index_text(watch->arena, thread_number, setup->block),
                        index_text(watch->arena, block_number, setup->grid));
}

const char *watch_address_text(const Watch *watch, const WatchedAccess *access)
{
    if (access->space == SPACE_LOCAL) return "a local variable";
    return arena_format(watch->arena, "byte %" PRIu64 " of %s",
                        access->address - (access->allocation ? access->allocation->address : 0),
                        access->allocation ? "the allocation" : "shared memory");
}

void watch_report(Watch *watch, DiagnosticKind kind, const Instruction *instruction, const ThreadPlace *thread,
                  const Allocation *allocation, const char *message, const char *note)
{
    Arena *arena = watch->arena;
    const KernelLaunch *launch = watch->launch;
    Diagnostic diagnostic = {.kind = kind, .message = message, .context = launch->name};
    if (launch->number)
        diagnostic.context = arena_format(arena, "%s (launch %" PRIu64 ")", launch->name, launch->number);
    if (instruction) {
        diagnostic.place = instruction->place;
        diagnostic.ptx_line = instruction->ptx_line;
    }
    if (thread)
        STRINGS_ADD(arena, diagnostic.notes,
                    arena_format(arena, "by: %s, in <<<%s, %s>>>",
                                 watch_thread_text(watch, thread->block_number, thread->thread_number),
                                 triple_text(arena, launch->setup.grid, 1),
                                 triple_text(arena, launch->setup.block, 1)));
    if (allocation)
        STRINGS_ADD(arena, diagnostic.notes,
                    arena_format(arena, "allocation: %s", session_allocation_text(watch->session, arena, allocation)));
    STRINGS_ADD(arena, diagnostic.notes, note);
    watch->session->report(watch->session->context, &diagnostic);
}

static void on_access(void *context, const WatchedAccess *access)
{
    Watch *watch = context;
    const KernelLaunch *launch = watch->launch;
    if (launch->watches & WATCH_WRAPS) wraps_access(watch, access);
    if (!access->before) return;
    if (launch->observe && access->space == SPACE_GLOBAL) launch->observe(launch->observer, access);
    if (launch->focus && access->stored && access->space != SPACE_LOCAL)
        unset_registers_step(watch, access->place, access->instruction);
    if (launch->watches & WATCH_RACES) races_access(watch, access);
    if (launch->watches & WATCH_UNINITIALISED) uninitialised_access(watch, access);
}

static void on_sync(void *context, const WatchedSync *sync)
{
    Watch *watch = context;
    if (watch->launch->watches & WATCH_RACES) races_sync(watch, sync);
    if (watch->launch->watches & WATCH_UNINITIALISED) uninitialised_sync(watch, sync);
}

static Dual on_evaluate(void *context, const ThreadPlace *place, const Instruction *instruction, const Dual *sources)
{
    unset_registers_step(context, place, instruction);
    return wraps_evaluate(context, place, instruction, sources);
}

GridFault session_launch(Session *session, const KernelLaunch *launch)
{
    Arena arena = {.out_of_memory = session->arena.out_of_memory};
    Watch watch = {.session = session, .launch = launch, .program = grid_program(launch->kernel), .arena = &arena};
    Watcher watcher = {.access = on_access, .sync = on_sync, .context = &watch};
    if (launch->watches & WATCH_WRAPS) watcher.evaluate = on_evaluate;
    GridSetup setup = launch->setup;
    if (launch->watches || launch->observe) setup.watcher = &watcher;
    GridFault fault = grid_run(launch->kernel, &setup).fault;
    if (fault.kind) fault_report(&watch, &fault);
    arena_release(&arena);
    return fault;
}
