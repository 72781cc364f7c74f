// The emulator, on small kernels that each leave a result for every thread in %r0.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/strings.h"
#include "decoded_kernel.h"
#include "emu/thread/thread.h"

#define DATA UINT64_C(0x7f0000000000)

enum { STEPS = 1 << 20, ROOM = 16 << 20 };

static EmulatedBlock *prepare(Arena *arena, uint32_t threads, const char *before, const char *body)
{
    const char *ending = "mul.wide.u32 %rd15, %t, 4; add.s64 %rd15, %data, %rd15; st.global.u32 [%rd15], %r0;";
    BlockSetup setup = {.program = decode_kernel(arena, before, arena_format(arena, "%s\n%s", body, ending)),
                        .grid = {1, 1, 1},
                        .block = {threads, 1, 1},
                        .global = ARENA_NEW(arena, Memory, 1),
                        .steps = STEPS,
                        .room = ROOM};
    setup.layouts = layout_program(arena, setup.program);
    *setup.global = (Memory){.arena = arena, .room = ROOM};
    assert_true(memory_write(setup.global, KERNEL_WINDOW, 8, DATA, NULL));
    return block_create(arena, &setup);
}

static const EmulatedBlock *run(Arena *arena, uint32_t threads, const char *before, const char *body)
{
    EmulatedBlock *block = prepare(arena, threads, before, body);
    assert_int_equal(block_run(block), RUN_FINISHED);
    return block;
}

static uint64_t result(const EmulatedBlock *block, uint64_t thread)
{
    return memory_read(block->setup.global, DATA + 4 * thread, 4);
}

static FaultKind fault_of(Arena *arena, const char *before, const char *body)
{
    EmulatedBlock *block = prepare(arena, 1, before, body);
    assert_int_equal(block_run(block), RUN_FAULTED);
    return block->fault.kind;
}

static Scalar own_address(const void *context, uint64_t address)
{
    (void)context;
    return (Scalar){shadowed_number(address / 4 * 4, 32), address / 4 * 4, 4};
}

static void memory_lays_writes_over_its_background(void **state)
{
    Memory memory = {.arena = *state, .room = 4096, .background = own_address};
    Scalar scalar;
    assert_int_equal(memory_read(&memory, 28, 8), UINT64_C(32) << 32 | 28);
    assert_true(memory_write(&memory, 31, 2, 0xbbaa, NULL));
    assert_int_equal(memory_read(&memory, 28, 8), 0xbbaa00001c);
    assert_true(memory_scalar(&memory, 24, &scalar));
    assert_false(memory_scalar(&memory, 28, &scalar));

    Shadowed shadow = shadowed_number(wide_power(70), 64);
    assert_true(memory_write(&memory, 64, 8, 0, &shadow));
    assert_true(memory_scalar(&memory, 64, &scalar) && scalar.value.exact == shadow.exact);
    assert_true(memory_write(&memory, 71, 1, 0, NULL));
    assert_false(memory_scalar(&memory, 64, &scalar));
}

static void memory_keeps_every_write_until_it_is_full(void **state)
{
    Memory memory = {.arena = *state, .room = 1 << 20};
    uint64_t count = 0;
    while (memory_write(&memory, count << 33, 8, ~count, NULL)) count++;
    assert_in_range(count, 1 << 12, 1 << 15);
    while (count--) assert_int_equal(memory_read(&memory, count << 33, 8), ~count);
}

// %r2 is last mentioned before %r3 is first, but must keep its value for the next trip.
static void registers_share_slots_only_when_they_can(void **state)
{
    const EmulatedBlock *block =
        run(*state, 1, "",
            "mov.b32 %r0, 0; mov.b32 %r2, 3; L: add.s32 %r0, %r0, %r2;"
            "add.s32 %r3, %r0, 1; add.s32 %r4, %r3, 1; add.s32 %r5, %r4, 1; add.s32 %r6, %r5, 1;"
            "setp.lt.s32 %p1, %r6, 30; @%p1 bra L;");
    assert_int_equal(result(block, 0), 27);
    assert_in_range(block->setup.layouts->slot_count, 1, 6);
}

// `form` is an instruction up to the operands that give its field, which it takes from %r3 and %r4 or as constants.
static void assert_constants_change_nothing(Arena *arena, const char *form, const char *ending, unsigned a, unsigned b)
{
    const char *start =
        arena_format(arena,
                     "mad.lo.s32 %%r1, %%t, 0x9e3779b1, 0x7f4a7c15; mul.lo.s32 %%r2, %%r1, %%r1;"
                     "mov.b64 %%rd1, {%%r1, %%r2}; mov.b64 %%rd2, {%%r2, %%r1}; mov.b32 %%r3, %u; mov.b32 %%r4, %u; %s",
                     a, b, form);
    bool has_one = string_after(form, "prmt") != NULL;
    const char *constants = has_one ? arena_format(arena, "%u", a) : arena_format(arena, "%u, %u", a, b);
    const EmulatedBlock *fixed = run(arena, 8, "", arena_format(arena, "%s, %s; %s", start, constants, ending));
    const EmulatedBlock *varying =
        run(arena, 8, "", arena_format(arena, "%s, %s; %s", start, has_one ? "%r3" : "%r3, %r4", ending));
    for (uint64_t i = 0; i < 8; i++) assert_int_equal(result(fixed, i), result(varying, i));
}

// A fixed field may be decoded as shifts and masks.
static void fixed_fields_mean_what_varying_ones_do(void **state)
{
    static const char *const WIDE_FORMS[] = {"bfe.s64 %rd3, %rd1", "bfe.u64 %rd3, %rd1", "bfi.b64 %rd3, %rd1, %rd2"};
    static const unsigned PLACES[] = {0, 1, 5, 15, 16, 31, 32}, LENGTHS[] = {0, 1, 16, 17, 27, 31, 32, 37, 59, 64};
    static const unsigned SELECTORS[] = {0x2104, 0x1054, 0x0654};
    const char *fold = "mov.b64 {%r5, %r6}, %rd3; mad.lo.s32 %r0, %r6, 3, %r5;";
    for (size_t p = 0; p < COUNT_OF(PLACES); p++)
        for (size_t l = 0; l < COUNT_OF(LENGTHS); l++) {
            assert_constants_change_nothing(*state, "bfi.b32 %r0, %r1, %r2", "", PLACES[p], LENGTHS[l]);
            for (size_t f = 0; f < COUNT_OF(WIDE_FORMS); f++)
                assert_constants_change_nothing(*state, WIDE_FORMS[f], fold, PLACES[p], LENGTHS[l]);
        }
    for (size_t i = 0; i < COUNT_OF(SELECTORS); i++)
        assert_constants_change_nothing(*state, "prmt.b32 %r0, %r1, %r2", "", SELECTORS[i], 0);
}

static const char REVERSE[] = ".shared .align 4 .b8 tile[512]; mov.b32 %r1, tile;"
                              "mad.lo.s32 %r2, %t, 4, %r1; st.shared.u32 [%r2], %t;"
                              "bar.sync 0;"
                              "mad.lo.s32 %r3, %t, -4, %r1; ld.shared.u32 %r0, [%r3+396];";

static void a_barrier_orders_shared_memory(void **state)
{
    const EmulatedBlock *block = run(*state, 100, "", REVERSE);
    for (uint64_t i = 0; i < 100; i++) assert_int_equal(result(block, i), 99 - i);
}

static void a_barrier_counts_votes_and_forgets_exited_threads(void **state)
{
    const EmulatedBlock *block = run(*state, 128, "",
                                     "setp.ge.u32 %p1, %t, 70; @%p1 exit;"
                                     "setp.ge.u32 %p2, %t, 60; bar.red.popc.u32 %r0, 0, %p2;");
    assert_int_equal(result(block, 0), 10);
    assert_int_equal(result(block, 69), 10);
}

static void a_named_barrier_hands_data_from_one_warp_to_another(void **state)
{
    const EmulatedBlock *block = run(*state, 64, "",
                                     ".shared .u32 box; setp.lt.u32 %p1, %t, 32;"
                                     "@!%p1 st.shared.u32 [box], 7; @!%p1 bar.arrive 1, 64;"
                                     "@%p1 bar.sync 1, 64; ld.shared.u32 %r0, [box];");
    assert_int_equal(result(block, 0), 7);
}

static void shuffles_keep_to_their_segments(void **state)
{
    const EmulatedBlock *down = run(*state, 64, "", "shfl.sync.down.b32 %r0, %t, 3, 0x181f, -1;");
    const EmulatedBlock *up =
        run(*state, 64, "", "shfl.sync.up.b32 %r1|%p1, %t, 3, 0x1000, -1; selp.b32 %r0, %r1, 99, %p1;");
    const EmulatedBlock *across = run(*state, 64, "", "mov.b32 %r0, %t; shfl.sync.bfly.b32 %r0, %r0, 5, 31, -1;");
    const EmulatedBlock *from = run(*state, 64, "", "shfl.sync.idx.b32 %r0, %t, 10, 0x181f, -1;");
    for (uint64_t i = 0; i < 64; i++) {
        assert_int_equal(result(down, i), i % 8 < 5 ? i + 3 : i);
        assert_int_equal(result(up, i), i % 16 < 3 ? 99 : i - 3);
        assert_int_equal(result(across, i), i ^ 5);
        assert_int_equal(result(from, i), i / 8 * 8 + 2);
    }
}

static void a_warp_votes_matches_and_reduces(void **state)
{
    assert_int_equal(result(run(*state, 8, "", "setp.gt.u32 %p1, %t, 4; vote.sync.ballot.b32 %r0, %p1, 255;"), 1),
                     0xe0);
    assert_int_equal(result(run(*state, 8, "", "and.b32 %r1, %t, 1; match.any.sync.b32 %r0, %r1, 255;"), 1), 0xaa);
    assert_int_equal(result(run(*state, 32, "", "redux.sync.add.s32 %r0, %t, -1;"), 9), 31 * 32 / 2);
    assert_int_equal(result(run(*state, 32, "", "setp.lt.u32 %p1, %t, 4; @%p1 activemask.b32 %r0;"), 2), 15);
}

static void threads_of_a_warp_take_a_lock_in_turn(void **state)
{
    const EmulatedBlock *block =
        run(*state, 32, "",
            ".shared .u32 turn; sub.s32 %r1, 31, %t;"
            "WAIT: ld.volatile.shared.u32 %r2, [turn]; setp.ne.u32 %p1, %r2, %r1; @%p1 bra WAIT;"
            "atom.shared.add.u32 %r0, [turn], 1;");
    for (uint64_t i = 0; i < 32; i++) assert_int_equal(result(block, i), 31 - i);
}

static const char FACTORIAL[] = ".func (.param .b32 out) f(.param .b32 in) {"
                                ".reg .pred %p; .reg .b32 %r<3>; .local .u32 kept;"
                                "ld.param.b32 %r0, [in]; st.local.u32 [kept], %r0; mov.b32 %r1, 1;"
                                "setp.eq.s32 %p, %r0, 0; @%p bra DONE; sub.s32 %r0, %r0, 1;"
                                "{ .param .b32 a; .param .b32 b;"
                                "st.param.b32 [a], %r0; call (b), f, (a); ld.param.b32 %r1, [b]; }"
                                "ld.local.u32 %r2, [kept]; mul.lo.s32 %r1, %r1, %r2;"
                                "DONE: st.param.b32 [out], %r1; ret; }";

static void recursion_gives_each_call_its_own_frame(void **state)
{
    const EmulatedBlock *block =
        run(*state, 8, FACTORIAL,
            ".param .b32 a; .param .b32 b; st.param.b32 [a], %t; call (b), f, (a); ld.param.b32 %r0, [b];");
    assert_int_equal(result(block, 0), 1);
    assert_int_equal(result(block, 7), 5040);
}

static void generic_addresses_reach_shared_and_local_memory(void **state)
{
    const EmulatedBlock *block = run(*state, 2, "",
                                     ".shared .u32 common; .local .u32 own;"
                                     "mov.u64 %rd1, common; cvta.shared.u64 %rd1, %rd1; red.add.u32 [%rd1], 10;"
                                     "mov.u64 %rd2, own; cvta.local.u64 %rd2, %rd2; st.u32 [%rd2], %t; bar.sync 0;"
                                     "ld.shared.u32 %r1, [common]; ld.local.u32 %r2, [own]; add.s32 %r0, %r1, %r2;");
    assert_int_equal(result(block, 0), 20);
    assert_int_equal(result(block, 1), 21);
}

static void an_asynchronous_copy_fills_the_rest_with_zeros(void **state)
{
    const EmulatedBlock *block =
        run(*state, 1, "",
            ".shared .align 8 .b8 tile[8]; st.shared.u64 [tile], -1; st.global.u64 [%data], -1;"
            "cp.async.ca.shared.global [tile], [%data], 8, 5; cp.async.wait_all;"
            "ld.shared.u32 %r0, [tile+4];");
    assert_int_equal(result(block, 0), 0xff);
}

static void bad_kernels_fault(void **state)
{
    assert_int_equal(fault_of(*state, "", "mov.b64 %rd1, -8; st.global.u64 [%rd1], 0;"), FAULT_OUT_OF_BOUNDS);
    assert_int_equal(fault_of(*state, "", ".shared .u32 x; ld.shared.u32 %r0, [x+4096];"), FAULT_OUT_OF_BOUNDS);
    assert_int_equal(fault_of(*state, "", "ld.global.v2.u32 {%r0, %r1}, [%data+4];"), FAULT_MISALIGNED);
    assert_int_equal(fault_of(*state, "", "trap;"), FAULT_TRAP);
    assert_int_equal(fault_of(*state, ".extern .func g();", "call g, ();"), FAULT_UNSUPPORTED);
    assert_int_equal(fault_of(*state, "", "P: .callprototype _ (); call %data, (), P;"), FAULT_BAD_JUMP);
    assert_int_equal(fault_of(*state, ".func g() { call g, (); ret; }", "call g, ();"), FAULT_STACK_OVERFLOW);
    assert_int_equal(fault_of(*state, "", "L: st.global.u8 [%data], 0; add.s64 %data, %data, 4096; bra L;"),
                     FAULT_NO_ROOM);
}

static void a_block_that_cannot_finish_says_why(void **state)
{
    const char *cycles = "L: add.s32 %r1, %r1, 0x1000000; bra L;", *counts = "L: add.s32 %r1, %r1, 1; bra L;";
    const char *waits = "L: ld.global.u32 %r1, [%data]; setp.eq.u32 %p1, %r1, 0; @%p1 bra L;";
    const char *splits = "shr.u32 %r1, %t, 5; bar.sync %r1;";
    assert_int_equal(block_run(prepare(*state, 1, "", cycles)), RUN_ENDLESS);
    assert_int_equal(block_run(prepare(*state, 1, "", counts)), RUN_OUT_OF_STEPS);
    assert_int_equal(block_run(prepare(*state, 4, "", waits)), RUN_DEADLOCK);
    assert_int_equal(block_run(prepare(*state, 64, "", splits)), RUN_DEADLOCK);
}

static uint32_t threads_needed(Arena *arena, const char *body, uint64_t wanted)
{
    EmulatedBlock *block = prepare(arena, 100, "", body);
    Thread *thread = block_thread(block, 40);
    while (block_step(block, thread) == RUN_GOING) continue;
    assert_int_equal(result(block, 40), wanted);
    uint32_t count = 0;
    for (uint32_t i = 0; i < block->thread_count; i++) count += block->threads[i] != NULL;
    return count;
}

static void following_one_thread_starts_only_those_it_waits_for(void **state)
{
    assert_int_equal(threads_needed(*state, "mov.b32 %r0, %laneid;", 8), 1);
    assert_int_equal(threads_needed(*state, "shfl.sync.bfly.b32 %r0, %t, 1, 31, -1;", 41), 32);
    assert_int_equal(threads_needed(*state, REVERSE, 59), 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_lays_writes_over_its_background),
        cmocka_unit_test(memory_keeps_every_write_until_it_is_full),
        cmocka_unit_test(registers_share_slots_only_when_they_can),
        cmocka_unit_test(fixed_fields_mean_what_varying_ones_do),
        cmocka_unit_test(a_barrier_orders_shared_memory),
        cmocka_unit_test(a_barrier_counts_votes_and_forgets_exited_threads),
        cmocka_unit_test(a_named_barrier_hands_data_from_one_warp_to_another),
        cmocka_unit_test(shuffles_keep_to_their_segments),
        cmocka_unit_test(a_warp_votes_matches_and_reduces),
        cmocka_unit_test(threads_of_a_warp_take_a_lock_in_turn),
        cmocka_unit_test(recursion_gives_each_call_its_own_frame),
        cmocka_unit_test(generic_addresses_reach_shared_and_local_memory),
        cmocka_unit_test(an_asynchronous_copy_fills_the_rest_with_zeros),
        cmocka_unit_test(bad_kernels_fault),
        cmocka_unit_test(a_block_that_cannot_finish_says_why),
        cmocka_unit_test(following_one_thread_starts_only_those_it_waits_for),
    };
    return cmocka_run_group_tests(tests, open_arena, close_arena);
}
