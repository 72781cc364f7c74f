// Keeps the rest of the launch out of the witness's way: its faults, and its additions to a preset counter.
#include <string.h>

#include "confirm/instrumenter.h"

// No GPU has more shared memory.
enum { SHARED_LIMIT = 1 << 18 };
// The driver keeps the barrier of `grid.sync()` in memory of its own, whose address is in %envreg1 and %envreg2.
enum { GRID_BARRIER_BYTES = 8 };

// Sets #safe if the access would not fault.
static void find_safe(Instrumenter *it, AddressOperand side, unsigned alignment)
{
    const Buffers *buffers = it->buffers;
    find_address(it, side);
    if (side.space == SPACE_SHARED) {
        add_ptx(it, "setp.lt.u64 #safe, #address, %d;", SHARED_LIMIT);
    } else {
        add_ptx(it, "sub.s64 #a, #address, %" PRIu64 "; shr.u64 #a, #a, %u; min.u64 #a, #a, %u;", buffers->first_slot,
                buffers->slot_bits, buffers->witness->launch.buffer_count);
        add_ptx(it, "mad.lo.s64 #a, #a, %zu, %" PRIu64 "; ld.global.nc.v2.u64 {#a, #b}, [#a];", sizeof(Stretch),
                buffers->table);
        add_ptx(it, "sub.s64 #a, #address, #a; setp.lt.u64 #safe, #a, #b;");
    }
    if (side.space != SPACE_SHARED && it->syncs_grid) {
        add_ptx(it, "mov.u32 #word, %%envreg1; cvt.u64.u32 #a, #word; shl.b64 #a, #a, 32;");
        add_ptx(it, "mov.u32 #word, %%envreg2; cvt.u64.u32 #b, #word; or.b64 #a, #a, #b;");
        add_ptx(it, "sub.s64 #a, #address, #a; setp.lt.or.u64 #safe, #a, %d, #safe;", GRID_BARRIER_BYTES);
    }
    if (side.space == SPACE_GENERIC)
        add_ptx(it, "isspacep.global #test, #address; not.pred #test, #test; or.pred #safe, #safe, #test;");
    add_ptx(it, "and.b64 #a, #address, %u; setp.eq.and.u64 #safe, #a, 0, #safe;", alignment - 1);
}

// Like replay, the witness's thread gets past the faults of other findings, which may be at its own instruction in an
// earlier trip. It is let through to its own, and to any that ends it in place of an access that it skips; but not
// while the others may still be adding to a counter.
static void skip_faults(Instrumenter *it, const PtxInstruction *statement, const Instruction *access,
                        AddressOperand side)
{
    find_safe(it, side, access->access_bytes);
    if (access->operation.op == OP_COPY_ASYNC) {
        find_reading(it, statement, access);
        add_ptx(it, "not.pred #test, #test; or.pred #safe, #safe, #test;");
    }
    add_ptx(it, "not.pred #test, #safe; and.pred #test, #test, #own; and.pred #test, #test, #runs;");
    bool is_skipped = it->effect->kind == EFFECT_SKIPPED_ACCESS;
    if (is_skipped || is_probed(it, access)) {
        const char *expected = is_skipped ? "#own" : "#awaited";
        add_ptx(it, "and.pred #due, #test, %s; xor.pred #test, #test, #due;", expected);
        report_if(it, "#due", offsetof(Sighting, strayed));
        if (!it->playback->counter.total || it->effect->kind == EFFECT_MISALIGNED)
            add_ptx(it, "or.pred #safe, #safe, %s;", expected);
    }
    if (!is_skipped) report_if(it, "#test", offsetof(Sighting, was_shielded));
    add_ptx(it, "and.pred #runs, #runs, #safe;");
}

// Sets #b to how far the statement takes the counter in the counter's own direction. Clears #due if it does not count.
static void find_step(Instrumenter *it, const char *operand, AtomicMode mode)
{
    PresetCounter counter = it->playback->counter;
    add_ptx(it, "mov.b32 #word, %s;", operand);
    if (mode != ATOMIC_ADD)
        add_ptx(it, "setp.eq.and.u32 #due, #word, 0xffffffff, #due; mov.b32 #word, %d;",
                mode == ATOMIC_INCREMENT ? 1 : -1);
    if (counter.counts_down) add_ptx(it, "neg.s32 #word, #word;");
    add_ptx(it, "%s #b, #word;", counter.has_long_steps ? "cvt.u64.u32" : "cvt.s64.s32");
}

// The witness's thread must find the counter as it was set. So the others step a 64-bit tally that starts at 0, get
// from it what they would from the counter, and so show whether they really take that as far as the witness says.
static void divert_additions(Instrumenter *it, const PtxInstruction *statement, const Instruction *access,
                             AddressOperand side)
{
    PresetCounter counter = it->playback->counter;
    uint32_t address = first_address(statement);
    find_address(it, side);
    find_place(it, counter.buffer, counter.offset, side.space);
    add_ptx(it, "setp.eq.and.u64 #due, #address, #a, #runs; not.pred #test, #own; and.pred #due, #due, #test;");
    find_step(it, operand_text(it, &statement->operands[address + 1]), access->operation.mode);
    add_ptx(it, "mov.u64 #a, 0; @#due atom.global.add.u64 #a, [#notes+%zu], #b;", offsetof(Notes, tally));
    if (address && !is_sink(statement->operands))
        add_ptx(it, "cvt.u32.u64 #word, #a; @#due %s %s, #word;", counter.counts_down ? "neg.s32" : "mov.b32",
                statement->operands->name);
    add_ptx(it, "setp.lt.and.s64 #test, #a, %" PRIu64 ", #due; add.s64 #a, #a, #b;", counter.total);
    add_ptx(it, "setp.ge.and.s64 #test, #a, %" PRIu64 ", #test;", counter.total);
    report_if(it, "#test", offsetof(Sighting, counter_is_reached));
    add_ptx(it, "not.pred #test, #due; and.pred #runs, #runs, #test;");
}

// A whole warp must run an `.aligned` statement, and another block's shared memory has addresses of its own.
static bool can_be_skipped(const Instruction *access, AddressOperand side)
{
    bool is_open = side.space == SPACE_GLOBAL || side.space == SPACE_GENERIC || side.space == SPACE_SHARED;
    return is_open && side.decoded->kind == OPERAND_REGISTER &&
           !(access->traits & (TRAIT_OTHER_BLOCK | TRAIT_WHOLE_WARP));
}

void add_shielded(Instrumenter *it, const PtxInstruction *statement, const Instruction *access)
{
    AddressOperand side = side_of(it, statement, access, false);
    bool is_private = it->playback->local && is_probed(it, access);
    bool counts = it->playback->counter.total && is_counting(access) && side.space != SPACE_SHARED;
    if (!side.base || !(is_private || counts || can_be_skipped(access, side))) {
        editor_keep(&it->editor);
        return;
    }
    find_running(it, statement);
    if (counts) divert_additions(it, statement, access, side);
    if (is_private) // nothing tells where another thread's local memory ends
        add_ptx(it, "and.pred #runs, #runs, #own;");
    else if (can_be_skipped(access, side))
        skip_faults(it, statement, access, side);
    editor_add(&it->editor, statement->mnemonic, statement->operands, statement->operand_count)->guard =
        "%cuwidth_runs";
}
