// Asynchronous copies, and the barriers in shared memory that they report to.
#include "emu/warp/warp.h"
#include "ir/code/forms.h"

enum { LARGEST_COPY = 16, BULK_ALIGNMENT = 16, COUNT_BITS = 20 };

// The copy is made at once, which is one of the orders that PTX allows. Bytes that are not read become zeros.
const Step *run_copy(Warp *warp, const Step *step)
{
    FOR_EACH_LANE (lane, warp->active) {
        uint8_t stored[LARGEST_COPY] = {0};
        LaneAccess from = access_through(warp, step, lane, 1, SPACE_GLOBAL),
                   to = access_through(warp, step, lane, 0, SPACE_SHARED);
        from.bytes = (uint32_t)wide_min(read_lane(warp, step->source[2], lane), from.bytes);
        from.reads = to.writes = true;
        to.stored = stored;
        const uint8_t *source = from.bytes ? locate(warp, step, lane, &from) : stored;
        if (!source) return NULL;
        memmove(stored, source, from.bytes);
        uint8_t *target = locate(warp, step, lane, &to);
        if (!target) return NULL;
        memcpy(target, stored, to.bytes);
    }
    return step + 1;
}

// It goes in pieces, since a watcher takes an access to lie within one page.
const Step *run_bulk_copy(Warp *warp, const Step *step)
{
    Space target_space = step->space, source_space = target_space == SPACE_SHARED ? SPACE_GLOBAL : SPACE_SHARED;
    FOR_EACH_LANE (lane, warp->active) {
        for (uint64_t at = 0, bytes = read_lane(warp, step->source[2], lane); at < bytes; at += BULK_ALIGNMENT) {
            LaneAccess from = access_through(warp, step, lane, 1, source_space),
                       to = access_through(warp, step, lane, 0, target_space);
            from.address += at;
            to.address += at;
            from.bytes = to.bytes = from.alignment = to.alignment = BULK_ALIGNMENT;
            from.reads = to.writes = true;
            to.stored = locate(warp, step, lane, &from);
            uint8_t *target = to.stored ? locate(warp, step, lane, &to) : NULL;
            if (!target) return NULL;
            memcpy(target, to.stored, to.bytes);
        }
    }
    return step + 1;
}

// PTX leaves the 64 bits of a barrier opaque. The counts wrap, so that bytes may come before they are expected.
typedef struct {
    uint64_t expected, pending, bytes, phase;
} MemoryBarrier;

static MemoryBarrier unpack_barrier(uint64_t bits)
{
    uint64_t mask = low_mask(COUNT_BITS);
    return (MemoryBarrier){bits & mask, bits >> COUNT_BITS & mask, bits >> 2 * COUNT_BITS & mask, bits >> 63};
}

static uint64_t pack_barrier(MemoryBarrier barrier)
{
    uint64_t mask = low_mask(COUNT_BITS);
    if (!(barrier.pending & mask) && !(barrier.bytes & mask)) {
        barrier.pending = barrier.expected;
        barrier.phase ^= 1;
    }
    return (barrier.expected & mask) | (barrier.pending & mask) << COUNT_BITS |
           (barrier.bytes & mask) << 2 * COUNT_BITS | barrier.phase << 63;
}

static uint64_t changed_barrier(MemoryBarrierMode mode, uint64_t bits, uint64_t amount)
{
    MemoryBarrier barrier = unpack_barrier(bits);
    switch (mode) {
    case MBARRIER_INITIALIZE: barrier = (MemoryBarrier){.expected = amount, .pending = amount}; break;
    case MBARRIER_ARRIVE: barrier.pending -= amount; break;
    case MBARRIER_DROP: barrier.expected -= amount; break;
    case MBARRIER_EXPECT_BYTES: barrier.bytes += amount; break;
    case MBARRIER_COMPLETE_BYTES: barrier.bytes -= amount; break;
    default: return bits;
    }
    return pack_barrier(barrier);
}

const Step *run_memory_barrier(Warp *warp, const Step *step)
{
    MemoryBarrierMode mode = step->instruction->operation.mode;
    bool tests = mode == MBARRIER_TEST || mode == MBARRIER_TEST_PARITY;
    FOR_EACH_LANE (lane, warp->active) {
        LaneAccess access = access_through(warp, step, lane, 0, step->space);
        access.reads = mode != MBARRIER_INITIALIZE;
        access.writes = !tests;
        uint8_t *host = locate(warp, step, lane, &access);
        if (!host) return NULL;
        uint64_t bits, amount = read_lane(warp, step->source[1], lane);
        memcpy(&bits, host, sizeof bits);
        uint64_t awaited = mode == MBARRIER_TEST ? unpack_barrier(amount).phase : amount & 1;
        if (step->result.bits)
            write_lane(warp, step->result, lane, tests ? unpack_barrier(bits).phase != awaited : bits);
        if (!tests) memcpy(host, &(uint64_t){changed_barrier(mode, bits, amount)}, sizeof bits);
    }
    warp->changed |= !tests;
    return step + 1;
}
