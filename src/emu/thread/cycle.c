// Detects a loop that returns to the same registers and memory, as `while (!*flag);` does. If the loop reads memory
// that others can write, the thread sleeps until that changes; otherwise it never ends.
#include <string.h>

#include "emu/thread/thread.h"

// Most loops end, or change memory, before this many trips, and so never pay for a snapshot.
enum { FIRST_SNAPSHOT = 16 };

static const char *state_of(const ThreadFrame *frame, size_t *words)
{
    *words = frame->slot_count * (frame->shadows ? sizeof(Shadowed) / sizeof(uint64_t) : 1);
    return frame->shadows ? (const char *)frame->shadows : (const char *)frame->registers;
}

static bool word_differs(const CycleWatch *watch, const char *state, size_t word)
{
    return memcmp(&watch->snapshot[word], state + word * sizeof(uint64_t), sizeof(uint64_t)) != 0;
}

static bool matches_snapshot(CycleWatch *watch, const ThreadFrame *frame)
{
    size_t words;
    const char *state = state_of(frame, &words);
    // What differed last time is most likely the loop's counter.
    if (watch->last_difference < words && word_differs(watch, state, watch->last_difference)) return false;
    for (watch->last_difference = 0; watch->last_difference < words; watch->last_difference++)
        if (word_differs(watch, state, watch->last_difference)) return false;
    return true;
}

static void take_snapshot(CycleWatch *watch, const Thread *thread)
{
    size_t words;
    const char *state = state_of(thread->frame, &words);
    if (words > watch->capacity) {
        watch->snapshot = ARENA_NEW(thread->block->arena, uint64_t, words);
        watch->capacity = words;
    }
    if (words) memcpy(watch->snapshot, state, words * sizeof(uint64_t));
    watch->frame = thread->frame;
    watch->branch = thread->instruction;
    watch->next_snapshot *= 2;
    watch->looked_outside = false;
}

bool thread_repeats(Thread *thread)
{
    CycleWatch *watch = &thread->block->watch;
    uint64_t version = block_version(thread->block);
    if (watch->thread != thread || watch->version != version) {
        watch->thread = thread;
        watch->version = version;
        watch->frame = NULL;
        watch->branches = 0;
        watch->next_snapshot = FIRST_SNAPSHOT;
    }
    bool at_snapshot = watch->frame && watch->frame == thread->frame && watch->branch == thread->instruction;
    if (at_snapshot && matches_snapshot(watch, watch->frame)) return true;
    if (++watch->branches == watch->next_snapshot) take_snapshot(watch, thread);
    return false;
}
