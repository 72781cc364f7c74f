// Words for the faults that end a launch.
#include <inttypes.h>

#include "run/watch.h"

// An address that is farther from any allocation than this was hardly meant for one. An index that wraps gets this far.
#define NEAR_BYTES (UINT64_C(1) << 37)

static const char *access_text(Arena *arena, const GridFault *fault)
{
    return arena_format(arena, "a %s of %u byte%s", fault->writes ? "write" : "read", fault->bytes,
                        fault->bytes == 1 ? "" : "s");
}

static const Allocation *meant_allocation(const GridFault *fault)
{
    const Allocation *nearest = fault->allocation;
    if (!nearest) return NULL;
    Wide offset = (Wide)fault->address - nearest->address;
    return offset > -(Wide)NEAR_BYTES && offset < (Wide)nearest->bytes + NEAR_BYTES ? nearest : NULL;
}

static const char *stray_text(Arena *arena, const GridFault *fault)
{
    static const char *const SPACES[] = {
        [SPACE_SHARED] = "shared memory", [SPACE_LOCAL] = "local memory", [SPACE_KERNEL] = "parameters"};
    const char *access = access_text(arena, fault);
    if (SPACES[fault->space])
        return arena_format(arena, "%s at byte %" PRId64 " of the %" PRIu64 " bytes of %s", access,
                            fault->address >> 32 ? (int64_t)fault->address : sign_extend(fault->address, 32),
                            fault->space_bytes, SPACES[fault->space]);
    const Allocation *meant = meant_allocation(fault);
    if (!meant)
        return arena_format(arena, "%s at address 0x%" PRIx64 ", which is not device memory", access, fault->address);
    int64_t offset = (int64_t)(fault->address - meant->address);
    return arena_format(arena, "%s at byte %" PRId64 " of an allocation, %s", access, offset,
                        offset < 0 ? "before its start" : "past its end");
}

static DiagnosticKind describe(Arena *arena, const GridFault *fault, const char **message)
{
    switch (fault->kind) {
    case FAULT_OUT_OF_BOUNDS: *message = stray_text(arena, fault); return DIAGNOSTIC_OUT_OF_BOUNDS;
    case FAULT_FREED:
        *message = arena_format(arena, "%s in an allocation that has been freed", access_text(arena, fault));
        return DIAGNOSTIC_FREED;
    case FAULT_MISALIGNED:
        *message = arena_format(arena, "%s at address 0x%" PRIx64 ", which is not a multiple of its size",
                                access_text(arena, fault), fault->address);
        return DIAGNOSTIC_MISALIGNED;
    case FAULT_BAD_JUMP:
        *message = arena_format(arena, "a jump to 0x%" PRIx64 ", where there is no code", fault->address);
        return DIAGNOSTIC_BAD_ADDRESS;
    case FAULT_BAD_FREE:
        *message = arena_format(arena, "0x%" PRIx64 " is freed twice, or is not from malloc", fault->address);
        return DIAGNOSTIC_BAD_ADDRESS;
    case FAULT_BAD_TEXTURE: *message = "the texture or surface does not exist"; return DIAGNOSTIC_BAD_ADDRESS;
    case FAULT_OFF_SURFACE: *message = "an access outside the surface"; return DIAGNOSTIC_OUT_OF_BOUNDS;
    case FAULT_STACK_OVERFLOW: *message = "calls are nested too deeply"; return DIAGNOSTIC_STACK_OVERFLOW;
    case FAULT_TRAP: *message = "the kernel aborts"; return DIAGNOSTIC_TRAP;
    case FAULT_ASSERTION: *message = "an assertion fails"; return DIAGNOSTIC_TRAP;
    case FAULT_DEADLOCK: *message = "threads wait for something that cannot happen"; return DIAGNOSTIC_DEADLOCK;
    case FAULT_STOPPED: *message = "the time ran out in a kernel"; return DIAGNOSTIC_TIMEOUT;
    case FAULT_UNSUPPORTED:
        *message = arena_format(arena, "the emulator does not have `%s`", fault->unsupported);
        return DIAGNOSTIC_UNSUPPORTED;
    default: *message = "the emulator ran out of memory"; return DIAGNOSTIC_UNSUPPORTED;
    }
}

void fault_report(Watch *watch, const GridFault *fault)
{
    const char *message;
    DiagnosticKind kind = describe(watch->arena, fault, &message);
    watch_report(watch, kind, fault->instruction, fault->instruction ? &fault->place : NULL, meant_allocation(fault),
                 message, NULL);
}
