#include "run/watch.h"

#include <inttypes.h>

#include "front/load/demangle.h"

const char *session_allocation_text(const Session *session, Arena *arena, const Allocation *allocation)
{
    const char *origin = session->describe ? session->describe(arena, allocation) : allocation->tag;
    if (allocation->name) origin = arena_format(arena, "the variable %s", demangle(arena, allocation->name));
    if (allocation->kind == ALLOCATION_HEAP) origin = "from a kernel's malloc";
    return arena_format(arena, "%" PRIu64 " bytes at %#" PRIx64 "%s%s", allocation->bytes, allocation->address,
                        origin ? ", " : "", origin ? origin : "");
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
    launch->report(launch->setup.context, &diagnostic);
}
