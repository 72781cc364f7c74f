// Finds accesses to the same bytes by different threads, one of them a write, with nothing to order them.
// Wherever it is unsure it takes two accesses as ordered: any barrier orders a whole block, and a fence followed by
// anyone's atomic or volatile read counts as a handshake.
#include "run/watch.h"

enum { WORD = 4, MOST_PAGES = 1 << 15 };

typedef struct {
    uint64_t time : 49; // 0 if there was no access
    uint64_t thread : 10;
    uint64_t bytes : WORD; // a mask
    uint64_t is_synchronising : 1;
    uint32_t block; // among Watch.started_blocks
    uint32_t ptx_line;
} Visit;

// Two readers are enough: a writer can be only one of them.
typedef struct WordVisits {
    Visit write, first_read, last_read;
} WordVisits;

static void start_block(Watch *watch, WatchedBlock *block)
{
    if (!block->visits) block->visits = ARENA_NEW(watch->arena, WordVisits, watch_shared_bytes(watch) / WORD + 1);
    block->index = watch->started_blocks.count;
    block->started = watch->now;
    LIST_PUSH(watch->arena, watch->started_blocks, (StartedBlock){block->number, 0});
}

void races_sync(Watch *watch, const WatchedSync *sync)
{
    WatchedBlock *block = watch->block;
    uint64_t now = ++watch->now;
    switch (sync->kind) {
    case SYNC_BLOCK_START: start_block(watch, block); break;
    case SYNC_BLOCK_END: break;
    case SYNC_BARRIER: block->barrier = now; break;
    case SYNC_FENCE: watch->started_blocks.items[block->index].released = now; break;
    case SYNC_WARP:
        for (unsigned warp = 0; warp < MAX_BLOCK_WARPS; warp++)
            for (uint32_t lanes = sync->lanes[warp]; lanes; lanes &= lanes - 1)
                block->met[warp * WARP_THREADS + (unsigned)__builtin_ctz(lanes)] = now;
    }
}

static bool is_ordered(const Watch *watch, const Visit *earlier, const Visit *later)
{
    const WatchedBlock *block = watch->block;
    uint64_t then = earlier->time;
    if (!then || (watch->started_blocks.items[earlier->block].released > then && block->acquired > then)) return true;
    if (earlier->block != later->block) return false;
    if (earlier->thread == later->thread || block->barrier > then) return true;
    return earlier->thread / WARP_THREADS == later->thread / WARP_THREADS && block->met[earlier->thread] > then &&
           block->met[later->thread] > then;
}

static void check(Watch *watch, const WatchedAccess *access, const Visit *earlier, const Visit *later, bool wrote)
{
    if (!(earlier->bytes & later->bytes) || (earlier->is_synchronising && later->is_synchronising)) return;
    if (is_ordered(watch, earlier, later) || !watch_is_new(watch, DIAGNOSTIC_RACE, access->instruction)) return;
    // The same two lines will meet again the other way round.
    const Instruction *first = watch_instruction_at(watch, earlier->ptx_line);
    watch_is_new(watch, DIAGNOSTIC_RACE, first);
    Arena *arena = watch->arena;
    const char *between = earlier->block != later->block                                   ? "fence and flag"
                          : earlier->thread / WARP_THREADS == later->thread / WARP_THREADS ? "__syncwarp()"
                                                                                           : "__syncthreads()";
    const char *message = arena_format(arena, "a %s of %s, which another thread %s with no %s in between",
                                       access->writes ? "write" : "read", watch_address_text(watch, access),
                                       wrote ? "wrote" : "read", between);
    const char *other =
        arena_format(arena, "the other: %s, at %s",
                     watch_thread_text(watch, watch->started_blocks.items[earlier->block].number, earlier->thread),
                     source_place_text(arena, first->place, earlier->ptx_line));
    watch_report(watch, DIAGNOSTIC_RACE, access->instruction, access->place, access->allocation, message, other);
}

static WordVisits *word_at(Watch *watch, const WatchedAccess *access, uint64_t address)
{
    if (access->space == SPACE_SHARED) {
        WordVisits *word = &watch->block->visits[address / WORD];
        uint64_t started = watch->block->started;
        if (word->write.time <= started && word->first_read.time <= started) *word = (WordVisits){0};
        return word;
    }
    WordVisits *page = watch->visits.pages.count < MOST_PAGES
                           ? page_map_get(watch->arena, &watch->visits, address, PAGE_BYTES / WORD * sizeof(WordVisits))
                           : page_map_find(&watch->visits, address);
    if (!page && watch_is_new(watch, DIAGNOSTIC_NOTE, watch->program->functions[0].instructions))
        watch_report(watch, DIAGNOSTIC_NOTE, NULL, NULL, NULL,
                     "races are looked for in only the first 128 MiB of global memory that a launch touches", NULL);
    return page ? &page[address % PAGE_BYTES / WORD] : NULL;
}

static void visit_word(Watch *watch, const WatchedAccess *access, WordVisits *word, const Visit *visit)
{
    check(watch, access, &word->write, visit, true);
    if (access->writes) {
        check(watch, access, &word->first_read, visit, false);
        check(watch, access, &word->last_read, visit, false);
        word->write = *visit;
    } else if (is_ordered(watch, &word->first_read, visit)) {
        word->first_read = *visit;
    } else {
        word->last_read = *visit;
    }
}

void races_access(Watch *watch, const WatchedAccess *access)
{
    // A store of what is there already, such as every thread's `found = 1`, can change nothing.
    if (access->space == SPACE_LOCAL || (access->stored && memcmp(access->stored, access->before, access->bytes) == 0))
        return;
    WatchedBlock *block = watch->block;
    Visit visit = {.time = ++watch->now & ((UINT64_C(1) << 49) - 1),
                   .thread = access->place->thread_number % MAX_BLOCK_THREADS,
                   .is_synchronising = access->is_synchronising,
                   .block = block->index,
                   .ptx_line = access->instruction->ptx_line};
    if (access->is_synchronising && access->reads) block->acquired = watch->now;
    for (uint64_t at = access->address, end = at + access->bytes; at < end; at += WORD - at % WORD) {
        visit.bytes = low_mask((unsigned)(end - at)) << at % WORD & ((1 << WORD) - 1);
        WordVisits *word = word_at(watch, access, at);
        if (word) visit_word(watch, access, word, &visit);
    }
    if (access->is_synchronising && access->instruction->traits & (TRAIT_RELEASES | TRAIT_MBARRIER))
        watch->started_blocks.items[block->index].released = ++watch->now;
}
