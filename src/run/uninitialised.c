// Finds reads of memory that nothing has written. A read counts only if none of its bytes were, since a struct is
// copied with its padding.
#include "run/page_map.h"
#include "run/watch.h"

enum { LARGE_WRITE = 1 << 20 };

typedef struct {
    uint64_t start, end;
} ByteRange;

typedef struct WrittenBytes {
    PageMap bits;
    LIST(ByteRange) large; // the host's large writes, which get bits only where they are read
} WrittenBytes;

typedef struct {
    uint64_t number;
    bool is_running;
    uint8_t *bits;
} SharedBits;

typedef struct BlockMemories {
    LIST(SharedBits) shared;
    PageMap local; // of the thread in focus
} BlockMemories;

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

static WrittenBytes *written_bytes(Session *session)
{
    if (!session->written) {
        session->written = ARENA_NEW(&session->arena, WrittenBytes, 1);
        session->written->bits = (PageMap){.arena = &session->arena, .record_bytes = PAGE_BYTES / 8};
    }
    return session->written;
}

static void mark(PageMap *bits, uint64_t start, uint64_t end)
{
    for (uint64_t at = start; at < end; at = page_start(at) + PAGE_BYTES)
        set_bits(page_map_get(bits, at), at % PAGE_BYTES, (uint64_t)wide_min(end, page_start(at) + PAGE_BYTES) - at);
}

void session_note_written(Session *session, uint64_t address, uint64_t bytes)
{
    WrittenBytes *written = written_bytes(session);
    if (bytes < LARGE_WRITE) {
        mark(&written->bits, address, address + bytes);
        return;
    }
    for (uint32_t i = 0; i < written->large.count; i++)
        if (written->large.items[i].start <= address && address + bytes <= written->large.items[i].end) return;
    LIST_PUSH(&session->arena, written->large, (ByteRange){address, address + bytes});
}

static uint8_t *global_bits(Session *session, const WatchedAccess *access)
{
    WrittenBytes *written = written_bytes(session);
    uint8_t *bits = page_map_get(&written->bits, access->address);
    if (!access->reads || has_any_bit(bits, access->address % PAGE_BYTES, access->bytes)) return bits;
    uint64_t start = page_start(access->address);
    for (uint32_t i = 0; i < written->large.count; i++)
        mark(&written->bits, (uint64_t)wide_max(start, written->large.items[i].start),
             (uint64_t)wide_min(start + PAGE_BYTES, written->large.items[i].end));
    return bits;
}

static BlockMemories *memories_of(Watch *watch)
{
    if (!watch->memories) {
        watch->memories = ARENA_NEW(watch->arena, BlockMemories, 1);
        watch->memories->local = (PageMap){.arena = watch->arena, .record_bytes = PAGE_BYTES / 8};
    }
    return watch->memories;
}

static SharedBits *shared_bits(Watch *watch, uint64_t block_number)
{
    BlockMemories *memories = memories_of(watch);
    SharedBits *spare = NULL;
    for (uint32_t i = 0; i < memories->shared.count; i++) {
        SharedBits *shared = &memories->shared.items[i];
        if (shared->is_running && shared->number == block_number) return shared;
        if (!shared->is_running) spare = shared;
    }
    size_t bytes = watch_shared_bytes(watch) / 8 + 1;
    if (!spare) {
        LIST_PUSH(watch->arena, memories->shared, (SharedBits){.bits = ARENA_NEW(watch->arena, uint8_t, bytes)});
        spare = &memories->shared.items[memories->shared.count - 1];
    }
    *spare = (SharedBits){block_number, true, memset(spare->bits, 0, bytes)};
    return spare;
}

void uninitialised_sync(Watch *watch, const WatchedSync *sync)
{
    if (sync->kind == SYNC_BLOCK_END) shared_bits(watch, sync->block_number)->is_running = false;
}

// The host writes pinned and managed memory unseen, and -G builds copy unset local structs all the time.
static uint8_t *bits_of(Watch *watch, const WatchedAccess *access)
{
    if (access->space == SPACE_SHARED) return shared_bits(watch, access->place->block_number)->bits;
    if (access->space == SPACE_LOCAL)
        return watch_is_focus(watch, access->place) ? page_map_get(&memories_of(watch)->local, access->address) : NULL;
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
