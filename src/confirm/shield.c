// Keeps the rest of the launch out of the witness's way: its faults, and its additions to a preset counter.
#include <string.h>

#include "confirm/instrumenter.h"

// No GPU has more shared memory.
enum { SHARED_LIMIT = 1 << 18 };
// The driver keeps the barrier of `grid.sync()` in memory of its own, whose address is in %envreg1 and %envreg2.
enum { GRID_BARRIER_BYTES = 8 };

// Sets #safe if the access would not fault.
static void emit_safe(Instrumenter *it, AddressOperand address, unsigned alignment)
{
    const Buffers *buffers = it->buffers;
    emit_address(it, address);
    if (address.space == SPACE_SHARED) {
        emit_ptx(it, "setp.lt.u64 #safe, #address, %d;", SHARED_LIMIT);
    } else {
        emit_ptx(it, "sub.s64 #a, #address, %" PRIu64 "; shr.u64 #a, #a, %u; min.u64 #a, #a, %u;", buffers->first_slot,
                 buffers->slot_bits, buffers->witness->launch.buffer_count);
        emit_ptx(it, "mad.lo.s64 #a, #a, %zu, %" PRIu64 "; ld.global.nc.v2.u64 {#a, #b}, [#a];", sizeof(AddressRange),
                 buffers->table);
        emit_ptx(it, "sub.s64 #a, #address, #a; setp.lt.u64 #safe, #a, #b;");
    }
    if (address.space != SPACE_SHARED && it->syncs_grid) {
        emit_ptx(it, "mov.u32 #word, %%envreg1; cvt.u64.u32 #a, #word; shl.b64 #a, #a, 32;");
        emit_ptx(it, "mov.u32 #word, %%envreg2; cvt.u64.u32 #b, #word; or.b64 #a, #a, #b;");
        emit_ptx(it, "sub.s64 #a, #address, #a; setp.lt.or.u64 #safe, #a, %d, #safe;", GRID_BARRIER_BYTES);
    }
    if (address.space == SPACE_GENERIC)
        emit_ptx(it, "isspacep.global #test, #address; not.pred #test, #test; or.pred #safe, #safe, #test;");
    emit_ptx(it, "and.b64 #a, #address, %u; setp.eq.and.u64 #safe, #a, 0, #safe;", alignment - 1);
}

// Skips an access that would fault. That goes for the witness's thread too, as in replay, since another finding may
// fault first. Only its predicted fault is let through, or for a skipped access any fault that comes in its place.
// With a preset counter it is only reported, unless it is a misalignment, since it would stop the others' additions.
static void skip_faults(Instrumenter *it, const PtxInstruction *statement, const Instruction *access,
                        AddressOperand address)
{
    emit_safe(it, address, access->access_bytes);
    if (access->operation.op == OP_COPY_ASYNC) {
        emit_reads(it, statement, access);
        emit_ptx(it, "not.pred #test, #test; or.pred #safe, #safe, #test;");
    }
    emit_ptx(it, "not.pred #test, #safe; and.pred #test, #test, #own; and.pred #test, #test, #runs;");
    bool is_skipped = it->effect->kind == EFFECT_SKIPPED_ACCESS;
    if (is_skipped || is_probed(it, access)) {
        const char *expected = is_skipped ? "#own" : "#awaited";
        emit_ptx(it, "and.pred #due, #test, %s; xor.pred #test, #test, #due;", expected);
        emit_report(it, "#due", offsetof(Observations, reached_fault));
        if (!it->playback->counter.total || it->effect->kind == EFFECT_MISALIGNED)
            emit_ptx(it, "or.pred #safe, #safe, %s;", expected);
    }
    if (!is_skipped) emit_report(it, "#test", offsetof(Observations, was_shielded));
    emit_ptx(it, "and.pred #runs, #runs, #safe;");
}

// Sets #b to how far the statement takes the counter in the counter's own direction. Clears #due if it does not count.
static void emit_step(Instrumenter *it, const char *operand, AtomicMode mode)
{
    PresetCounter counter = it->playback->counter;
    emit_ptx(it, "mov.b32 #word, %s;", operand);
    if (mode != ATOMIC_ADD)
        emit_ptx(it, "setp.eq.and.u32 #due, #word, 0xffffffff, #due; mov.b32 #word, %d;",
                 mode == ATOMIC_INCREMENT ? 1 : -1);
    if (counter.counts_down) emit_ptx(it, "neg.s32 #word, #word;");
    emit_ptx(it, "%s #b, #word;", counter.has_long_steps ? "cvt.u64.u32" : "cvt.s64.s32");
}

// The witness's thread must find the counter as it was preset. So the other threads add to a 64-bit tally instead,
// which starts at 0 and gives them their results. The tally shows whether they really add what the witness says.
static void divert_additions(Instrumenter *it, const PtxInstruction *statement, const Instruction *access,
                             AddressOperand address)
{
    PresetCounter counter = it->playback->counter;
    uint32_t position = first_address(statement);
    emit_address(it, address);
    emit_place(it, counter.buffer, counter.offset, address.space);
    emit_ptx(it, "setp.eq.and.u64 #due, #address, #a, #runs; not.pred #test, #own; and.pred #due, #due, #test;");
    emit_step(it, operand_text(it, &statement->operands[position + 1]), access->operation.mode);
    emit_ptx(it, "mov.u64 #a, 0; @#due atom.global.add.u64 #a, [#state+%zu], #b;", offsetof(DeviceState, tally));
    if (position && !is_sink(statement->operands))
        emit_ptx(it, "cvt.u32.u64 #word, #a; @#due %s %s, #word;", counter.counts_down ? "neg.s32" : "mov.b32",
                 statement->operands->name);
    emit_ptx(it, "setp.lt.and.s64 #test, #a, %" PRIu64 ", #due; add.s64 #a, #a, #b;", counter.total);
    emit_ptx(it, "setp.ge.and.s64 #test, #a, %" PRIu64 ", #test;", counter.total);
    emit_report(it, "#test", offsetof(Observations, counter_is_reached));
    emit_ptx(it, "not.pred #test, #due; and.pred #runs, #runs, #test;");
}

// A whole warp must run an `.aligned` statement, and another block's shared memory has addresses of its own.
static bool can_be_skipped(const Instruction *access, AddressOperand address)
{
    bool has_known_bounds =
        address.space == SPACE_GLOBAL || address.space == SPACE_GENERIC || address.space == SPACE_SHARED;
    return has_known_bounds && address.decoded->kind == OPERAND_REGISTER &&
           !(access->traits & (TRAIT_OTHER_BLOCK | TRAIT_WHOLE_WARP));
}

void add_shielded(Instrumenter *it, const PtxInstruction *statement, const Instruction *access)
{
    AddressOperand address = address_operand(it, statement, access, false);
    bool is_private = it->playback->local && is_probed(it, access);
    bool counts = it->playback->counter.total && is_counting(access) && address.space != SPACE_SHARED;
    if (!address.base || !(is_private || counts || can_be_skipped(access, address))) {
        editor_keep(&it->editor);
        return;
    }
    emit_runs(it, statement);
    if (counts) divert_additions(it, statement, access, address);
    if (is_private) // nothing tells where another thread's local memory ends
        emit_ptx(it, "and.pred #runs, #runs, #own;");
    else if (can_be_skipped(access, address))
        skip_faults(it, statement, access, address);
    editor_add(&it->editor, statement->mnemonic, statement->operands, statement->operand_count)->guard =
        "%cuwidth_runs";
}
