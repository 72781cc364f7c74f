// Finds reads of memory that nothing has written. A read counts only if none of its bytes were, since a struct is
// copied with its padding.
#include "run/watch.h"

enum { LARGE_WRITE = 1 << 20 };

static void set_bits(uint8_t *bits, uint64_t first, uint64_t count)
{
    uint64_t end = first + count;
    for (; first < end && (first % 8 || end - first < 8); first++) bits[first / 8] |= (uint8_t)(1 << first % 8);
    memset(bits + first / 8, UINT8_MAX, (end - first) / 8);
    for (first += (end - first) / 8 * 8; first < end; first++) bits[first / 8] |= (uint8_t)(1 << first % 8);
}

static bool has_any_bit(const uint8_t *bits, uint64_t first, uint64_t count)
{
    for (uint64_t i = first; i < first + count; i++)
        if (bits[i / 8] >> i % 8 & 1) return true;
    return false;
}

static uint8_t *page_bits(Arena *arena, PageMap *map, uint64_t address)
{
    return page_map_get(arena, map, address, PAGE_BYTES / 8);
}

static void mark_written(Session *session, uint64_t start, uint64_t end)
{
    for (uint64_t at = start; at < end; at = page_start(at) + PAGE_BYTES)
        set_bits(page_bits(&session->arena, &session->written, at), at % PAGE_BYTES,
                 (uint64_t)wide_min(end, page_start(at) + PAGE_BYTES) - at);
}

void session_note_written(Session *session, uint64_t address, uint64_t bytes)
{
    if (bytes < LARGE_WRITE) {
        mark_written(session, address, address + bytes);
        return;
    }
    FOR_EACH (large, session->large_writes)
        if (large->start <= address && address + bytes <= large->end) return;
    LIST_PUSH(&session->arena, session->large_writes, (ByteRange){address, address + bytes});
}

static uint8_t *global_bits(Session *session, const WatchedAccess *access)
{
    uint8_t *bits = page_bits(&session->arena, &session->written, access->address);
    if (!access->reads || has_any_bit(bits, access->address % PAGE_BYTES, access->bytes)) return bits;
    uint64_t start = page_start(access->address);
    FOR_EACH (large, session->large_writes)
        mark_written(session, (uint64_t)wide_max(start, large->start),
                     (uint64_t)wide_min(start + PAGE_BYTES, large->end));
    return bits;
}

void uninitialised_sync(Watch *watch, const WatchedSync *sync)
{
    if (sync->kind != SYNC_BLOCK_START) return;
    WatchedBlock *block = watch->block;
    size_t bytes = watch_shared_bytes(watch) / 8 + 1;
    block->written = block->written ? memset(block->written, 0, bytes) : ARENA_NEW(watch->arena, uint8_t, bytes);
}

// The host writes pinned and managed memory unseen, and -G builds copy unset local structs all the time.
static uint8_t *bits_of(Watch *watch, const WatchedAccess *access)
{
    if (access->space == SPACE_SHARED) return watch->block->written;
    if (access->space == SPACE_LOCAL)
        return watch_is_focus(watch, access->place) ? page_bits(watch->arena, &watch->written_locals, access->address)
                                                    : NULL;
    return access->allocation->kind == ALLOCATION_DEVICE ? global_bits(watch->session, access) : NULL;
}

void uninitialised_access(Watch *watch, const WatchedAccess *access)
{
    uint8_t *bits = bits_of(watch, access);
    if (!bits) return;
    uint64_t first = access->space == SPACE_SHARED ? access->address : access->address % PAGE_BYTES;
    bool is_unset = access->reads && !has_any_bit(bits, first, access->bytes);
    if (access->writes) set_bits(bits, first, access->bytes);
    if (!is_unset || !watch_is_new(watch, DIAGNOSTIC_UNINITIALISED, access->instruction)) return;
    watch_report(
        watch, DIAGNOSTIC_UNINITIALISED, access->instruction, access->place, access->allocation,
        arena_format(watch->arena, "a read of %s, which nothing has written", watch_address_text(watch, access)), NULL);
}
