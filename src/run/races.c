// Finds accesses to the same bytes by different threads, one of them a write, with nothing to order them.
// Wherever it is unsure it takes two accesses as ordered: any barrier orders a whole block, and a fence followed by
// anyone's atomic or volatile read counts as a handshake.
#include "run/page_map.h"
#include "run/watch.h"
#include "target/limits.h"

enum { WORD = 4, MOST_PAGES = 1 << 15 };

typedef struct {
    uint64_t time : 49; // 0 if there was no access
    uint64_t thread : 10;
    uint64_t bytes : WORD; // a mask
    uint64_t is_synchronising : 1;
    uint32_t block; // among Races.blocks
    uint32_t ptx_line;
} Visit;

// Two readers are enough: a writer can be only one of them.
typedef struct {
    Visit write, first_read, last_read;
} Word;

// What only a running block needs. A later block takes it over as it is: all its times are then before `started`.
typedef struct {
    uint64_t number;
    uint32_t block; // NO_INDEX while it is spare
    uint64_t started, barrier, acquired;
    uint64_t met[MAX_BLOCK_THREADS]; // when each thread last met others of its warp
    Word *shared;
} RunningBlock;

typedef struct {
    uint64_t number, released;
} PastBlock;

typedef struct Races {
    uint64_t now;
    LIST(PastBlock) blocks;
    LIST(RunningBlock *) running;
    RunningBlock *current;
    PageMap global;
} Races;

static Races *races_of(Watch *watch)
{
    if (!watch->races) {
        watch->races = ARENA_NEW(watch->arena, Races, 1);
        watch->races->global = (PageMap){.arena = watch->arena, .record_bytes = PAGE_BYTES / WORD * sizeof(Word)};
    }
    return watch->races;
}

static RunningBlock *running_block(Watch *watch, uint64_t number)
{
    Races *races = races_of(watch);
    if (races->current && races->current->number == number) return races->current;
    RunningBlock *block = NULL;
    for (uint32_t i = 0; i < races->running.count; i++) {
        RunningBlock *other = races->running.items[i];
        if (other->block == NO_INDEX) block = other;
        if (other->block != NO_INDEX && other->number == number) return races->current = other;
    }
    if (!block) {
        block = ARENA_NEW(watch->arena, RunningBlock, 1);
        block->shared = ARENA_NEW(watch->arena, Word, watch_shared_bytes(watch) / WORD + 1);
        LIST_PUSH(watch->arena, races->running, block);
    }
    block->number = number;
    block->block = races->blocks.count;
    block->started = races->now;
    LIST_PUSH(watch->arena, races->blocks, (PastBlock){number, 0});
    return races->current = block;
}

void races_sync(Watch *watch, const WatchedSync *sync)
{
    RunningBlock *block = running_block(watch, sync->block_number);
    Races *races = watch->races;
    uint64_t now = ++races->now;
    switch (sync->kind) {
    case SYNC_BLOCK_START: break;
    case SYNC_BLOCK_END:
        block->block = NO_INDEX;
        races->current = NULL;
        break;
    case SYNC_BARRIER: block->barrier = now; break;
    case SYNC_FENCE: races->blocks.items[block->block].released = now; break;
    case SYNC_WARP:
        for (unsigned warp = 0; warp < MAX_BLOCK_WARPS; warp++)
            for (uint32_t lanes = sync->lanes[warp]; lanes; lanes &= lanes - 1)
                block->met[warp * WARP_THREADS + (unsigned)__builtin_ctz(lanes)] = now;
    }
}

static bool is_ordered(const Races *races, const Visit *earlier, const Visit *later)
{
    const RunningBlock *block = races->current;
    uint64_t then = earlier->time;
    if (!then || (races->blocks.items[earlier->block].released > then && block->acquired > then)) return true;
    if (earlier->block != later->block) return false;
    if (earlier->thread == later->thread || block->barrier > then) return true;
    return earlier->thread / WARP_THREADS == later->thread / WARP_THREADS && block->met[earlier->thread] > then &&
           block->met[later->thread] > then;
}

static void check(Watch *watch, const WatchedAccess *access, const Visit *earlier, const Visit *later, bool wrote)
{
    const Races *races = watch->races;
    if (!(earlier->bytes & later->bytes) || (earlier->is_synchronising && later->is_synchronising)) return;
    if (is_ordered(races, earlier, later) || !watch_is_new(watch, DIAGNOSTIC_RACE, access->instruction)) return;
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
                     watch_thread_text(watch, races->blocks.items[earlier->block].number, earlier->thread),
                     source_place_text(arena, first->place, earlier->ptx_line));
    watch_report(watch, DIAGNOSTIC_RACE, access->instruction, access->place, access->allocation, message, other);
}

static Word *word_at(Watch *watch, const WatchedAccess *access, uint64_t address)
{
    Races *races = watch->races;
    if (access->space == SPACE_SHARED) {
        Word *word = &races->current->shared[address / WORD];
        uint64_t started = races->current->started;
        if (word->write.time <= started && word->first_read.time <= started) *word = (Word){0};
        return word;
    }
    bool has_room = races->global.pages.count < MOST_PAGES;
    Word *page = (has_room ? page_map_get : page_map_find)(&races->global, address);
    if (!page && watch_is_new(watch, DIAGNOSTIC_NOTE, watch->program->functions[0].instructions))
        watch_report(watch, DIAGNOSTIC_NOTE, NULL, NULL, NULL,
                     "races are looked for in only the first 128 MiB of global memory that a launch touches", NULL);
    return page ? &page[address % PAGE_BYTES / WORD] : NULL;
}

static void visit_word(Watch *watch, const WatchedAccess *access, Word *word, const Visit *visit)
{
    check(watch, access, &word->write, visit, true);
    if (access->writes) {
        check(watch, access, &word->first_read, visit, false);
        check(watch, access, &word->last_read, visit, false);
        word->write = *visit;
    } else if (is_ordered(watch->races, &word->first_read, visit)) {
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
    RunningBlock *block = running_block(watch, access->place->block_number);
    Races *races = watch->races;
    Visit visit = {.time = ++races->now & ((UINT64_C(1) << 49) - 1),
                   .thread = access->place->thread_number % MAX_BLOCK_THREADS,
                   .is_synchronising = access->is_synchronising,
                   .block = block->block,
                   .ptx_line = access->instruction->ptx_line};
    if (access->is_synchronising && access->reads) block->acquired = races->now;
    for (uint64_t at = access->address, end = at + access->bytes; at < end; at += WORD - at % WORD) {
        visit.bytes = low_mask((unsigned)(end - at)) << at % WORD & ((1 << WORD) - 1);
        Word *word = word_at(watch, access, at);
        if (word) visit_word(watch, access, word, &visit);
    }
    if (access->is_synchronising && access->instruction->traits & (TRAIT_RELEASES | TRAIT_MBARRIER))
        races->blocks.items[block->block].released = ++races->now;
}
