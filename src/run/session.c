#include "run/session.h"

#include <inttypes.h>

#include "run/watch.h"
#include "target/limits.h"

void session_end(Session *session)
{
    device_destroy(session->device);
    arena_release(&session->arena);
}

Allocation *session_allocate(Session *session, const char *name, uint64_t bytes, Error *error)
{
    Allocation *allocation = device_allocate(session->device, ALLOCATION_DEVICE, bytes);
    if (!allocation) {
        error_set(error, "there is no room for the %" PRIu64 " bytes of %s", bytes, name);
        return NULL;
    }
    allocation->tag = (void *)name;
    session_note_written(session, allocation->address, bytes);
    return allocation;
}

uint64_t own_shared_bytes(const Program *program)
{
    return program->static_shared_bytes - program->reserved_shared_bytes;
}

const char *launch_refusal(Arena *arena, const Program *program, const GridSetup *setup, uint64_t shared_limit)
{
    uint32_t threads = 1, most_threads = program->max_block_threads ? program->max_block_threads : MAX_BLOCK_THREADS;
    for (unsigned i = 0; i < 3; i++) {
        if (!setup->grid[i] || setup->grid[i] > max_grid_size(i))
            return arena_format(arena, "gridDim.%c is %u, and must be from 1 to %u", "xyz"[i], setup -> grid[i],
                                max_grid_size(i));
        if (!setup->block[i] || setup->block[i] > max_block_size(i))
            return arena_format(arena, "blockDim.%c is %u, and must be from 1 to %u", "xyz"[i], setup -> block[i],
                                max_block_size(i));
        if (program->required_block[i] && setup->block[i] != program->required_block[i])
            return arena_format(arena, "the kernel needs a block of %s",
                                triple_text(arena, program->required_block, 1));
        threads *= setup->block[i];
    }
    if (threads > most_threads || threads > MAX_BLOCK_THREADS)
        return arena_format(arena, "a block has %u threads, and this kernel can have %u", threads,
                            most_threads < MAX_BLOCK_THREADS ? most_threads : MAX_BLOCK_THREADS);
    if ((Wide)own_shared_bytes(program) + setup->dynamic_shared_bytes > shared_limit)
        return arena_format(
            arena, "%" PRIu64 " static and %" PRIu64 " dynamic bytes of shared memory pass the limit of %" PRIu64,
            own_shared_bytes(program), setup->dynamic_shared_bytes, shared_limit);
    return NULL;
}

// Finds the block among those that are running. One that is not there takes the room of one that has ended.
static void select_block(Watch *watch, uint64_t number)
{
    if (watch->block && watch->block->is_running && watch->block->number == number) return;
    WatchedBlock *spare = NULL;
    FOR_EACH_POINTER (block, watch->blocks) {
        if (!block->is_running) spare = block;
        if (!block->is_running || block->number != number) continue;
        watch->block = block;
        return;
    }
    if (!spare) {
        spare = ARENA_NEW(watch->arena, WatchedBlock, 1);
        LIST_PUSH(watch->arena, watch->blocks, spare);
    }
    spare->number = number;
    spare->is_running = true;
    watch->block = spare;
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
    if (launch->watches & (WATCH_RACES | WATCH_UNINITIALISED)) select_block(watch, access->place->block_number);
    if (launch->watches & WATCH_RACES) races_access(watch, access);
    if (launch->watches & WATCH_UNINITIALISED) uninitialised_access(watch, access);
}

static void on_sync(void *context, const WatchedSync *sync)
{
    Watch *watch = context;
    select_block(watch, sync->block_number);
    if (watch->launch->watches & WATCH_RACES) races_sync(watch, sync);
    if (watch->launch->watches & WATCH_UNINITIALISED) uninitialised_sync(watch, sync);
    watch->block->is_running = sync->kind != SYNC_BLOCK_END;
}

static Shadowed on_evaluate(void *context, const ThreadPlace *place, const Instruction *instruction,
                            const Shadowed *sources)
{
    unset_registers_step(context, place, instruction);
    return wraps_evaluate(context, place, instruction, sources);
}

GridFault session_launch(Session *session, const KernelLaunch *launch)
{
    Arena arena = {.out_of_memory = session->arena.out_of_memory};
    Watch watch = {.session = session, .launch = launch, .program = grid_program(launch->kernel), .arena = &arena};
    Watcher watcher = {.access = on_access, .context = &watch};
    if (launch->watches & (WATCH_RACES | WATCH_UNINITIALISED)) watcher.sync = on_sync;
    if (launch->watches & WATCH_WRAPS) watcher.evaluate = on_evaluate;
    GridSetup setup = launch->setup;
    if (launch->watches || launch->observe) setup.watcher = &watcher;
    GridFault fault = grid_run(launch->kernel, &setup).fault;
    if (fault.kind) fault_report(&watch, &fault);
    arena_release(&arena);
    return fault;
}
