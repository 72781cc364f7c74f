// Accesses of a whole warp, checked at once and made as one where the lanes' addresses allow it. Any that is not
// plainly within one region and aligned goes to the steps of access.c, which find the fault.
#ifndef CUWIDTH_EMU_WARP_VECTOR_ACCESS_H
#define CUWIDTH_EMU_WARP_VECTOR_ACCESS_H

#include "emu/warp/vector_lanes.h"

enum { WORD_BYTES = 4, WORDS_BYTES = WARP_THREADS * WORD_BYTES, MOST_RUN_ELEMENTS = 4 };

typedef uint16_t __attribute__((may_alias)) Alias16;
typedef uint32_t __attribute__((may_alias)) Alias32;
typedef uint64_t __attribute__((may_alias)) Alias64;

// The vectoriser does not see through memcpy.
static ALWAYS_INLINE uint64_t read_element(const uint8_t *array, uint32_t bytes, size_t index)
{
    switch (bytes) {
    case 1: return array[index];
    case 2: return ((const Alias16 *)array)[index];
    case 4: return ((const Alias32 *)array)[index];
    default: return ((const Alias64 *)array)[index];
    }
}

static ALWAYS_INLINE void write_element(uint8_t *array, uint32_t bytes, size_t index, uint64_t bits)
{
    switch (bytes) {
    case 1: array[index] = (uint8_t)bits; break;
    case 2: ((Alias16 *)array)[index] = (uint16_t)bits; break;
    case 4: ((Alias32 *)array)[index] = (uint32_t)bits; break;
    default: ((Alias64 *)array)[index] = bits; break;
    }
}

// The region that the first active lane's access is in.
typedef struct {
    const Lanes *addresses; // 64 bits wide or 32, as the instance of the step says
    uint32_t first;
    uint64_t bias;  // added to an address, it gives the offset in the region
    uint64_t start; // the first lane's offset
    uint64_t bytes;
    uint8_t *host;
    uint64_t lane_bytes; // from one lane's copy of the region to the next, in local memory
} AccessRegion;

static ALWAYS_INLINE uint64_t offset_in(const AccessRegion *region, bool is_wide, uint32_t lane)
{
    return is_wide ? region->addresses->wide[lane] + region->bias
                   : region->addresses->narrow[lane] + (uint32_t)region->bias;
}

// Returns false unless the first lane's access of `size` bytes is in bounds and aligned.
static ALWAYS_INLINE bool find_access_region(Warp *warp, const Step *step, bool is_wide, uint64_t size,
                                             AccessRegion *region)
{
    *region = (AccessRegion){.addresses = place_at(warp, step->source[0]),
                             .first = first_lane(warp->active),
                             .bias = (uint64_t)step->offset};
    uint64_t address = offset_in(region, is_wide, region->first), origin = 0;
    Space space = step->space;
    if (is_wide && space == SPACE_GENERIC) {
        origin = address & ~(WINDOW_BYTES - 1);
        space = origin == SHARED_WINDOW ? SPACE_SHARED : origin == LOCAL_WINDOW ? SPACE_LOCAL : SPACE_GLOBAL;
    }
    if (space == SPACE_SHARED) {
        region->bytes = warp->shared_bytes;
        region->host = warp->shared;
    } else if (space == SPACE_LOCAL) {
        region->bytes = local_top(warp);
        region->host = warp->local;
        region->lane_bytes = warp->worker->grid->local_bytes;
    } else {
        const MappedRange *mapped = &warp->worker->hints[step->hint];
        if (address - mapped->address >= mapped->bytes) mapped = find_region(warp->worker, step->hint, address);
        origin = mapped->address;
        region->bytes = mapped->bytes;
        region->host = mapped->host;
    }
    region->bias -= origin;
    region->start = address - origin;
    return region->start < region->bytes && size <= region->bytes - region->start && !(address & (size - 1));
}

// Where lane 0's element would be, if the active lanes' elements follow each other within the region; or NULL.
static ALWAYS_INLINE uint8_t *find_run(const Warp *warp, const AccessRegion *region, bool is_wide, uint32_t bytes)
{
    uint32_t differs[WARP_THREADS], last = WARP_THREADS - 1 - (uint32_t)__builtin_clz(warp->active);
    uint64_t base = region->start - region->bias - (uint64_t)region->first * bytes;
    EACH_LANE (lane)
        differs[lane] = is_wide ? region->addresses->wide[lane] != base + (uint64_t)lane * bytes
                                : region->addresses->narrow[lane] != (uint32_t)base + lane * bytes;
    if (lanes_where(differs) & warp->active || region->lane_bytes) return NULL;
    if (region->start + (uint64_t)(last - region->first + 1) * bytes > region->bytes) return NULL;
    return region->host + region->start - (size_t)region->first * bytes;
}

// Finds every active lane's offset, unless one is out of bounds or misaligned.
static ALWAYS_INLINE bool find_offsets(const Warp *warp, const AccessRegion *region, bool is_wide, uint64_t size,
                                       Lanes *offsets)
{
    uint32_t is_bad[WARP_THREADS];
    uint64_t last = region->bytes - size;
    EACH_LANE (lane) {
        if (is_wide) {
            uint64_t offset = offsets->wide[lane] = offset_in(region, true, lane);
            is_bad[lane] = (offset > last) | (((offset ^ region->start) & (size - 1)) != 0);
        } else {
            uint32_t offset = offsets->narrow[lane] = (uint32_t)offset_in(region, false, lane);
            is_bad[lane] = (offset > (uint32_t)last) | (offset & ((uint32_t)size - 1));
        }
    }
    return !(lanes_where(is_bad) & warp->active);
}

static ALWAYS_INLINE uint8_t *host_of(const AccessRegion *region, const Lanes *offsets, bool is_wide, uint32_t lane)
{
    return region->host + lane * region->lane_bytes + (is_wide ? offsets->wide[lane] : offsets->narrow[lane]);
}

// Shared memory, which alone has narrow addresses here, is padded so that it can be read past its end.
static ALWAYS_INLINE bool can_pick(const AccessRegion *region, bool is_wide, uint64_t start)
{
    return start < region->bytes && (!is_wide || region->bytes - start >= WORDS_BYTES) && !region->lane_bytes;
}

// Reads the 32 words from the one at `start` on, for the lanes whose words are among them. Returns those lanes.
static ALWAYS_INLINE uint32_t pick_nearby(const AccessRegion *region, bool is_wide, uint64_t start, Lanes *values)
{
    uint64_t room = region->bytes - start, base = start - region->bias;
    uint32_t is_near[WARP_THREADS], indices[WARP_THREADS];
    uint32_t words = (uint32_t)(room < WORDS_BYTES ? room : WORDS_BYTES) / WORD_BYTES;
    EACH_LANE (lane) {
        // Rotating makes a misaligned distance a long one.
        if (is_wide) {
            uint64_t distance = region->addresses->wide[lane] - base, index = distance >> 2 | distance << 62;
            is_near[lane] = index < words;
            indices[lane] = (uint32_t)index;
        } else {
            uint32_t distance = region->addresses->narrow[lane] - (uint32_t)base;
            indices[lane] = distance >> 2 | distance << 30;
            is_near[lane] = indices[lane] < words;
        }
    }
    pick_lanes(values->narrow, region->host + start, indices);
    return lanes_where(is_near);
}

// Loads words that lie in one or two short stretches, as when a warp covers two rows of a tile.
static ALWAYS_INLINE bool load_nearby(Warp *warp, const Step *step, const AccessRegion *region, bool is_wide)
{
    if (!can_pick(region, is_wide, region->start)) return false;
    Lanes values, more;
    uint32_t left = warp->active & ~pick_nearby(region, is_wide, region->start, &values);
    if (left) {
        uint64_t start = offset_in(region, is_wide, first_lane(left));
        if (!can_pick(region, is_wide, start) || (start ^ region->start) % WORD_BYTES) return false;
        if (left & ~pick_nearby(region, is_wide, start, &more)) return false;
        blend_lanes(&values, &more, WORD_BYTES, left);
    }
    commit_lanes(warp, step->result, 32, &values);
    return true;
}

static ALWAYS_INLINE const Step *load_scattered(Warp *warp, const Step *step, bool is_wide, uint32_t bytes)
{
    AccessRegion region;
    Lanes offsets;
    uint32_t size = step->instruction->access_bytes;
    if (!find_access_region(warp, step, is_wide, size, &region) ||
        !find_offsets(warp, &region, is_wide, size, &offsets))
        return run_load(warp, step);
    warp->polled |= step->synchronises;
    for (uint32_t at = 0; at < size; at += bytes) {
        Lanes *values = place_at(warp, step->results[at / bytes]);
        FOR_EACH_LANE (lane, warp->active)
            set_lane(values, bytes, lane, read_element(host_of(&region, &offsets, is_wide, lane) + at, bytes, 0));
    }
    return step + 1;
}

static ALWAYS_INLINE const Step *store_scattered(Warp *warp, const Step *step, bool is_wide, uint32_t bytes)
{
    AccessRegion region;
    Lanes offsets;
    uint32_t size = step->instruction->access_bytes;
    if (!find_access_region(warp, step, is_wide, size, &region) ||
        !find_offsets(warp, &region, is_wide, size, &offsets))
        return run_store(warp, step);
    warp->changed |= !region.lane_bytes;
    for (uint32_t at = 0; at < size; at += bytes) {
        const Lanes *values = place_at(warp, step->sources[1 + at / bytes]);
        FOR_EACH_LANE (lane, warp->active)
            write_element(host_of(&region, &offsets, is_wide, lane) + at, bytes, 0, lane_of(values, 8 * bytes, lane));
    }
    return step + 1;
}

// Whether a run in which each lane has `count` elements is laid out as a register is. Only then can it be moved for
// just some of the lanes.
static ALWAYS_INLINE bool is_like_register(uint32_t bytes, uint32_t count)
{
    return count == 1 && bytes >= WORD_BYTES;
}

static ALWAYS_INLINE bool can_move_run(const Warp *warp, uint32_t bytes, uint32_t count)
{
    return is_like_register(bytes, count) || warp->active == ALL_LANES;
}

static ALWAYS_INLINE void load_run(const Warp *warp, const Step *step, const uint8_t *run, uint32_t bytes,
                                   uint32_t count)
{
    if (is_like_register(bytes, count)) {
        copy_lanes(place_at(warp, step->result), run, bytes, warp->active);
        return;
    }
    Lanes values[MOST_RUN_ELEMENTS];
    EACH_LANE (lane)
        for (uint32_t i = 0; i < count; i++)
            set_lane(&values[i], bytes, lane, read_element(run, bytes, lane * count + i));
    for (uint32_t i = 0; i < count; i++) memcpy(place_at(warp, step->results[i]), &values[i], place_bytes(8 * bytes));
}

static ALWAYS_INLINE void store_run(const Warp *warp, const Step *step, uint8_t *run, uint32_t bytes, uint32_t count)
{
    if (is_like_register(bytes, count)) {
        copy_lanes(run, place_at(warp, step->source[1]), bytes, warp->active);
        return;
    }
    Lanes values[MOST_RUN_ELEMENTS];
    for (uint32_t i = 0; i < count; i++)
        memcpy(&values[i], place_at(warp, step->sources[1 + i]), place_bytes(8 * bytes));
    EACH_LANE (lane)
        for (uint32_t i = 0; i < count; i++)
            write_element(run, bytes, lane * count + i, lane_of(&values[i], 8 * bytes, lane));
}

static ALWAYS_INLINE bool load_together(Warp *warp, const Step *step, bool is_wide, uint32_t bytes, uint32_t count)
{
    AccessRegion region;
    bool is_word = bytes == WORD_BYTES && count == 1;
    if (!can_move_run(warp, bytes, count) || !find_access_region(warp, step, is_wide, (uint64_t)bytes * count, &region))
        return false;
    warp->polled |= step->synchronises;
    const uint8_t *run = is_wide || !is_word ? find_run(warp, &region, is_wide, bytes * count) : NULL;
    if (!run) return is_word && load_nearby(warp, step, &region, is_wide);
    load_run(warp, step, run, bytes, count);
    return true;
}

static ALWAYS_INLINE bool store_together(Warp *warp, const Step *step, bool is_wide, uint32_t bytes, uint32_t count)
{
    AccessRegion region;
    if (!can_move_run(warp, bytes, count) || !find_access_region(warp, step, is_wide, (uint64_t)bytes * count, &region))
        return false;
    uint8_t *run = find_run(warp, &region, is_wide, bytes * count);
    if (!run) return false;
    store_run(warp, step, run, bytes, count);
    return warp->changed = true;
}

// The atomic addition of a word, which is by far the commonest.
static ALWAYS_INLINE const Step *add_words(Warp *warp, const Step *step, bool is_wide)
{
    AccessRegion region;
    Lanes offsets, old;
    if (!find_access_region(warp, step, is_wide, WORD_BYTES, &region) ||
        !find_offsets(warp, &region, is_wide, WORD_BYTES, &offsets))
        return run_atomic(warp, step);
    const uint32_t *amounts = place_at(warp, step->source[1]);
    uint32_t *results = step->result.bits ? place_at(warp, step->result) : old.narrow, any = 0;
    bool is_private = region.host == warp->shared;
    FOR_EACH_LANE (lane, warp->active) {
        uint32_t *word = (uint32_t *)host_of(&region, &offsets, is_wide, lane), amount = amounts[lane];
        results[lane] = is_private ? (*word += amount) - amount : __atomic_fetch_add(word, amount, __ATOMIC_SEQ_CST);
        any |= amount;
    }
    warp->polled = true;
    warp->changed |= any != 0;
    return step + 1;
}

// clang-format off
// X(verb, width of the address, bytes in an element, elements). With 0 elements, it takes any number and finds no runs.
#define SHAPES(X, verb, width) \
    X(verb, width, 1, 1) X(verb, width, 1, 4) X(verb, width, 2, 1) X(verb, width, 2, 2) X(verb, width, 2, 4) \
    X(verb, width, 4, 1) X(verb, width, 4, 2) X(verb, width, 4, 4) X(verb, width, 8, 1) X(verb, width, 8, 2)
#define SIZES(X, verb, width) X(verb, width, 1, 0) X(verb, width, 2, 0) X(verb, width, 4, 0) X(verb, width, 8, 0)
#define ACCESSES(X, LIST) LIST(X, load, 32) LIST(X, load, 64) LIST(X, store, 32) LIST(X, store, 64)
// clang-format on

#define X(verb, width, bytes, count)                                                                                   \
    static __attribute__((noinline)) const Step *verb##_scattered_##width##_##bytes(Warp *warp, const Step *step)      \
    {                                                                                                                  \
        return verb##_scattered(warp, step, (width) == 64, bytes);                                                     \
    }                                                                                                                  \
    GANG_FUNCTION(verb##_##width##_##bytes##_##count, verb##_scattered_##width##_##bytes)
ACCESSES(X, SIZES)
#undef X

#define X(verb, width, bytes, count)                                                                                   \
    static const Step *verb##_##width##_##bytes##_##count(Gang *gang, const Step *step)                                \
    {                                                                                                                  \
        const Step copy = *step;                                                                                       \
        FOR_EACH_WARP (warp, gang)                                                                                     \
            if (!verb##_together(warp, &copy, (width) == 64, bytes, count) &&                                          \
                !verb##_scattered_##width##_##bytes(warp, step))                                                       \
                return NULL;                                                                                           \
        return step + 1;                                                                                               \
    }
ACCESSES(X, SHAPES)
#undef X

enum { OP_OF_load = OP_LOAD, OP_OF_store = OP_STORE };

static const struct {
    uint8_t op, width, bytes, count;
    GangFunction *run;
} ACCESS_STEPS[] = {
#define X(verb, width, bytes, count) {OP_OF_##verb, width, bytes, count, verb##_##width##_##bytes##_##count},
    ACCESSES(X, SHAPES) ACCESSES(X, SIZES)
#undef X
};

static const Step *add_words_in_warp(Warp *warp, const Step *step)
{
    return step->source[0].bits == 64 ? add_words(warp, step, true) : add_words(warp, step, false);
}

GANG_FUNCTION(add_words_in_each, add_words_in_warp)

static GangFunction *access_step(const Step *step)
{
    const Instruction *instruction = step->instruction;
    Operation operation = instruction->operation;
    unsigned width = step->source[0].bits == 64 ? 64 : 32, bytes = type_bits(operation.type) / 8;
    if (operation.op == OP_COPY_ASYNC || step->space == SPACE_KERNEL) return NULL;
    if (width != 64 && step->space != SPACE_SHARED && step->space != SPACE_LOCAL) return NULL;
    if (operation.op == OP_ATOMIC) {
        bool adds = operation.mode == ATOMIC_ADD && type_is_integer(operation.type);
        return adds && bytes == WORD_BYTES && instruction->access_bytes == bytes ? add_words_in_each : NULL;
    }
    // Only its own worker can reach a block's shared memory.
    if (step->synchronises && step->space != SPACE_SHARED) return NULL;
    unsigned count = step->space == SPACE_LOCAL ? 0 : instruction->access_bytes / bytes;
    for (size_t i = 0; i < COUNT_OF(ACCESS_STEPS); i++)
        if (ACCESS_STEPS[i].op == operation.op && ACCESS_STEPS[i].width == width && ACCESS_STEPS[i].bytes == bytes &&
            (ACCESS_STEPS[i].count == count || !ACCESS_STEPS[i].count))
            return ACCESS_STEPS[i].run;
    return NULL;
}

#endif
