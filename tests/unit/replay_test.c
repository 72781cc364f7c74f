// Replay, on launches built by hand: each kind of effect, and launches that it must turn down.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "check/replay/replay.h"
#include "decoded_kernel.h"

#define DATA UINT64_C(0x600000000000)
#define POWER(exponent) (INT64_C(1) << (exponent))

// In the block that is replayed this wraps: %r1 should be 2^32 plus the thread's index.
#define INDEX "mov.b32 %r1, %ctaid.x; mad.lo.s32 %r1, %r1, 1024, %t;"
#define WRITE_AT_RD1 "add.s64 %rd2, %data, %rd1; st.global.u8 [%rd2], 0;"

// Instructions are named by their mnemonics, and the first with that mnemonic is meant.
typedef struct {
    const char *before, *body, *site, *wrapping;
    int64_t n;
    bool misaligned, in_first_block;
    const LaunchField *field; // in each 8 bytes of the buffer
    const char *header, *latch;
    uint64_t trip;
} Trial;

static const Instruction *find(const Program *program, const char *mnemonic)
{
    for (const Function *function = program->functions;
         mnemonic && function < program->functions + program->function_count; function++)
        for (uint32_t i = 0; i < function->instruction_count; i++)
            if (strcmp(function->instructions[i].mnemonic, mnemonic) == 0) return &function->instructions[i];
    assert_null(mnemonic);
    return NULL;
}

// Replays thread 5 of 64.
static bool run(Arena *arena, Trial trial, Effect *effect)
{
    const Program *program = decode_kernel(arena, trial.before ? trial.before : "", trial.body);
    LaunchField arguments[] = {{.parameter = 0, .bytes = 8, .kind = SOURCE_POINTER, .value = DATA},
                               {.parameter = 1, .bytes = 8, .kind = SOURCE_SIGNED, .value = trial.n}};
    LaunchField field = trial.field ? *trial.field : (LaunchField){0};
    LaunchBuffer buffer = {
        .address = DATA, .bytes = POWER(36), .record_bytes = 8, .fields = &field, .field_count = trial.field != NULL};
    Launch launch = {.grid = {POWER(22) + 1, 1, 1},
                     .block = {64, 1, 1},
                     .block_index = {trial.in_first_block ? 0 : POWER(22)},
                     .thread_index = {5},
                     .arguments = arguments,
                     .argument_count = 2,
                     .buffers = &buffer,
                     .buffer_count = 1};
    const Instruction *wrapping = find(program, trial.wrapping), *latch = find(program, trial.latch);
    LoopSkip skip = {find(program, trial.header), {&latch, 1, 1}, trial.trip};
    ReplayRequest request = {.program = program,
                             .launch = &launch,
                             .site = find(program, trial.site),
                             .misaligned = trial.misaligned,
                             .wrapping = &wrapping,
                             .wrapping_count = wrapping != NULL,
                             .skips = {&skip, latch != NULL, 1}};
    return replay(arena, &request, effect);
}

static Effect accepted(Arena *arena, Trial trial, EffectKind kind, int64_t exact_offset, int64_t actual_offset)
{
    Effect effect;
    assert_true(run(arena, trial, &effect));
    assert_int_equal(effect.kind, kind);
    assert_int_equal(effect.exact_offset, exact_offset);
    assert_int_equal(effect.actual_offset, actual_offset);
    return effect;
}

static bool refused(Arena *arena, Trial trial)
{
    Effect effect;
    return !run(arena, trial, &effect);
}

static void a_wrapped_index_gives_another_address(void **state)
{
    Trial trial = {.body = INDEX "cvt.u64.u32 %rd1, %r1;" WRITE_AT_RD1, .site = "cvt.u64.u32"};
    Effect effect = accepted(*state, trial, EFFECT_OTHER_ADDRESS, POWER(32) + 5, 5);
    assert_true(effect.writes && effect.access_bytes == 1 && effect.buffer == 0 && effect.entered_at_trip == 0);
    assert_true(effect.exact == POWER(32) + 5 && effect.actual == 5);

    assert_true(refused(*state, (Trial){.body = trial.body, .site = trial.site, .in_first_block = true}));
    assert_true(refused(*state, (Trial){.body = trial.body, .site = trial.site, .wrapping = trial.site}));
    assert_true(refused(*state, (Trial){.body = trial.body, .site = "mad.lo.s32"}));
}

static void a_wrap_that_is_stored_is_a_wrong_value(void **state)
{
    Effect effect = accepted(
        *state, (Trial){.body = INDEX "cvt.u64.u32 %rd1, %r1; st.global.u64 [%data], %rd1;", .site = "cvt.u64.u32"},
        EFFECT_WRONG_VALUE, 0, 0);
    assert_true(effect.exact_kept - effect.actual_kept == (Wide)1 << 32);
}

static void only_the_sites_own_difference_counts(void **state)
{
    const char *two_accesses = INDEX "cvt.u64.u32 %rd1, %r1;" WRITE_AT_RD1 "mul.wide.u32 %rd1, %r1, 2;" WRITE_AT_RD1;
    accepted(*state, (Trial){.body = two_accesses, .site = "mul.wide.u32"}, EFFECT_OTHER_ADDRESS, POWER(33) + 10, 10);
    const char *branches_first = INDEX "setp.lt.u32 %p1, %r1, 99; @%p1 ret; cvt.u64.u32 %rd1, %r1;" WRITE_AT_RD1;
    assert_true(refused(*state, (Trial){.body = branches_first, .site = "cvt.u64.u32"}));
}

static void a_guard_that_differs_skips_or_adds_an_access(void **state)
{
    const char *skips = INDEX "setp.lt.u32 %p1, %r1, 99; @%p1 bra END; ld.global.u32 %r2, [%data+8];"
                              "END: st.global.u32 [%data], 0;";
    assert_false(accepted(*state, (Trial){.body = skips, .site = "setp.lt.u32"}, EFFECT_SKIPPED_ACCESS, 8, 8).writes);
    const char *adds = INDEX "setp.lt.u32 %p1, %r1, 99; @%p1 st.global.u32 [%data+8], 0; st.global.u32 [%data], 0;";
    accepted(*state, (Trial){.body = adds, .site = "setp.lt.u32"}, EFFECT_EXTRA_ACCESS, 8, 8);
    const char *chooses = INDEX "setp.lt.u32 %p1, %r1, 99; mov.b64 %rd1, 3; @%p1 mov.b64 %rd1, 7;" WRITE_AT_RD1;
    accepted(*state, (Trial){.body = chooses, .site = "setp.lt.u32"}, EFFECT_OTHER_ADDRESS, 3, 7);
    const char *copies = INDEX ".shared .align 16 .b8 tile[16]; setp.lt.u32 %p1, %r1, 99; selp.b32 %r2, 0, 16, %p1;"
                               "cp.async.cg.shared.global [tile], [%data+16], 16, %r2;";
    accepted(*state, (Trial){.body = copies, .site = "setp.lt.u32"}, EFFECT_SKIPPED_ACCESS, 16, 16);
}

static void two_ways_that_make_the_same_accesses_are_no_witness(void **state)
{
    const char *body = INDEX ".local .u32 own; setp.lt.u32 %p1, %r1, 99; @%p1 bra OTHER;"
                             "ld.global.u32 %r2, [%data]; ld.global.u32 %r3, [%data+4]; ret;"
                             "OTHER: st.local.u32 [own], 0; ld.global.u32 %r3, [%data+4]; ld.global.u32 %r2, [%data];";
    assert_true(refused(*state, (Trial){.body = body, .site = "setp.lt.u32"}));
}

static void shared_addresses_have_32_bits_and_come_second(void **state)
{
    const char *wraps = INDEX "cvt.u64.u32 %rd1, %r1; st.shared.u8 [%rd1], 0;";
    assert_true(refused(*state, (Trial){.body = wraps, .site = "cvt.u64.u32"}));
    Trial trial = {.body = INDEX "shr.u32 %r2, %r1, 28; st.shared.u8 [%r2], 0;", .site = "shr.u32"};
    assert_int_equal(accepted(*state, trial, EFFECT_OTHER_ADDRESS, 16, 0).buffer, NO_INDEX);

    trial = (Trial){.body = INDEX "setp.lt.u32 %p1, %r1, 99; @%p1 st.shared.u8 [%t], 0;", .site = "setp.lt.u32"};
    assert_int_equal(accepted(*state, trial, EFFECT_EXTRA_ACCESS, 5, 5).buffer, NO_INDEX);
    trial.body = arena_format(*state, "%s %s", trial.body, "@!%p1 st.global.u8 [%data], 0;");
    assert_int_equal(accepted(*state, trial, EFFECT_SKIPPED_ACCESS, 0, 0).buffer, 0);
}

static void a_wrong_pointer_is_stored(void **state)
{
    const char *body = INDEX "cvt.u64.u32 %rd1, %r1; add.s64 %rd2, %data, %rd1; st.global.u64 [%data], %rd2;";
    accepted(*state, (Trial){.body = body, .site = "cvt.u64.u32"}, EFFECT_WRONG_POINTER, POWER(32) + 5, 5);
}

static void a_loop_whose_counter_cannot_reach_its_bound_never_ends(void **state)
{
    Trial trial = {.body = "mov.b32 %r1, 0; L: add.s32 %r1, %r1, 0x1000000; cvt.u64.u32 %rd1, %r1;"
                           "setp.lt.u64 %p1, %rd1, %n; @%p1 bra L; st.global.u32 [%data], %r1;",
                   .site = "cvt.u64.u32",
                   .n = POWER(32)};
    Effect effect = accepted(*state, trial, EFFECT_ENDLESS_LOOP, 0, 0);
    assert_true(effect.exact == POWER(32) && effect.actual == 0);
    trial.n = POWER(31);
    assert_true(refused(*state, trial));
}

static void a_vector_access_is_misaligned(void **state)
{
    Trial trial = {.body = "add.s64 %rd1, %data, %n; ld.global.v2.u32 {%r1, %r2}, [%rd1];",
                   .site = "ld.global.v2.u32",
                   .misaligned = true,
                   .n = 12};
    assert_int_equal(accepted(*state, trial, EFFECT_MISALIGNED, 12, 12).access_bytes, 8);
    trial.n = 16;
    assert_true(refused(*state, trial));
}

static void a_narrow_load_of_a_wide_value_is_a_narrowing(void **state)
{
    Trial trial = {.body = "ld.param.u32 %r1, [k_n]; cvt.u64.u32 %rd1, %r1;" WRITE_AT_RD1,
                   .site = "cvt.u64.u32",
                   .n = POWER(32) + 1};
    accepted(*state, trial, EFFECT_OTHER_ADDRESS, POWER(32) + 1, 1);
    trial.wrapping = "ld.param.u32";
    assert_true(refused(*state, trial));

    LaunchField table = {.bytes = 8, .kind = SOURCE_SIGNED, .value = 1, .step = POWER(31), .limit = POWER(33)};
    trial = (Trial){.body = "ld.global.u32 %r1, [%data+16]; cvt.u64.u32 %rd1, %r1;" WRITE_AT_RD1,
                    .site = "cvt.u64.u32",
                    .field = &table};
    accepted(*state, trial, EFFECT_OTHER_ADDRESS, POWER(32) + 1, 1);
    trial.body = "ld.global.v2.u32 {%r1, %r2}, [%data+16]; cvt.u64.u32 %rd1, %r1;" WRITE_AT_RD1;
    assert_true(refused(*state, trial));
    trial.body = "st.global.u32 [%data+16], 1; ld.global.u32 %r1, [%data+16]; cvt.u64.u32 %rd1, %r1;" WRITE_AT_RD1;
    assert_true(refused(*state, trial));
}

static void the_exact_value_passes_between_threads(void **state)
{
    const char *shuffled = INDEX "shfl.sync.bfly.b32 %r2, %r1, 8, 31, -1; cvt.u64.u32 %rd1, %r2;" WRITE_AT_RD1;
    accepted(*state, (Trial){.body = shuffled, .site = "cvt.u64.u32"}, EFFECT_OTHER_ADDRESS, POWER(32) + 13, 13);
    const char *shared = INDEX ".shared .u64 box; cvt.u64.u32 %rd3, %r1; setp.eq.u32 %p1, %t, 63;"
                               "@%p1 st.shared.u64 [box], %rd3; bar.sync 0; ld.shared.u64 %rd1, [box];" WRITE_AT_RD1;
    Effect effect =
        accepted(*state, (Trial){.body = shared, .site = "cvt.u64.u32"}, EFFECT_OTHER_ADDRESS, POWER(32) + 63, 63);
    assert_int_equal(effect.actual, 63);
}

static void the_site_may_be_in_a_callee(void **state)
{
    Trial trial = {.before = ".func (.param .b64 out) widen(.param .b32 in) { .reg .b32 %r; .reg .b64 %rd;"
                             "ld.param.b32 %r, [in]; cvt.u64.u32 %rd, %r; st.param.b64 [out], %rd; ret; }",
                   .body = INDEX ".param .b32 a; .param .b64 b; st.param.b32 [a], %r1; call (b), widen, (a);"
                                 "ld.param.b64 %rd1, [b];" WRITE_AT_RD1,
                   .site = "cvt.u64.u32"};
    accepted(*state, trial, EFFECT_OTHER_ADDRESS, POWER(32) + 5, 5);
}

static void a_launch_that_fails_an_assertion_is_no_witness(void **state)
{
    Trial before = {.body = INDEX "setp.eq.u64 %p1, %n, 0; @%p1 trap; cvt.u64.u32 %rd1, %r1;" WRITE_AT_RD1,
                    .site = "cvt.u64.u32"};
    Trial after = {.before = ".extern .func __assertfail();",
                   .body = INDEX "cvt.u64.u32 %rd1, %r1;" WRITE_AT_RD1
                                 "setp.eq.u64 %p1, %n, 0; @%p1 call __assertfail, ();",
                   .site = "cvt.u64.u32"};
    assert_true(refused(*state, before) && refused(*state, after));
    before.n = after.n = 1;
    assert_false(refused(*state, before) || refused(*state, after));
}

// The widened counter is carried round the loop too, and looks as steady as the counter does.
static void a_long_loop_is_entered_at_the_given_trip(void **state)
{
    Trial trial = {.body = "mov.b32 %r1, 0; mov.b64 %rd1, 0; mov.b64 %rd3, 0;"
                           "L: add.u64 %rd3, %rd3, 1; bar.sync 0;" WRITE_AT_RD1
                           "add.s32 %r1, %r1, 1; cvt.s64.s32 %rd1, %r1;"
                           "setp.lt.s64 %p1, %rd3, %n; @%p1 bra L;",
                   .site = "cvt.s64.s32",
                   .n = POWER(31) + 1,
                   .header = "add.u64",
                   .latch = "bra",
                   .trip = POWER(31)};
    Effect effect = accepted(*state, trial, EFFECT_OTHER_ADDRESS, POWER(31), -POWER(31));
    assert_int_equal(effect.entered_at_trip, POWER(31));
    assert_int_equal(effect.earlier_arrivals, POWER(31));
    trial.n = POWER(31);
    assert_true(refused(*state, trial));
}

static void a_skip_past_the_loops_end_is_no_witness(void **state)
{
    Trial trial = {.body = "mov.b32 %r1, 0; mov.b64 %rd3, 0; L: cvt.s64.s32 %rd1, %r1;" WRITE_AT_RD1
                           "add.s32 %r1, %r1, 1; add.s64 %rd3, %rd3, 1; setp.lt.s64 %p1, %rd3, %n; @%p1 bra L;",
                   .site = "cvt.s64.s32",
                   .n = 100,
                   .header = "cvt.s64.s32",
                   .latch = "bra",
                   .trip = POWER(31) + 50};
    assert_true(refused(*state, trial));
    trial.n = POWER(32);
    assert_false(refused(*state, trial));
}

static void a_run_that_is_too_long_is_given_up(void **state)
{
    const char *stores = "mov.b64 %rd1, 0; L:" WRITE_AT_RD1 "add.s64 %rd1, %rd1, 64; bra L; cvt.u64.u32 %rd1, %t;";
    assert_true(refused(*state, (Trial){.body = stores, .site = "cvt.u64.u32"}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wrapped_index_gives_another_address),
        cmocka_unit_test(a_wrap_that_is_stored_is_a_wrong_value),
        cmocka_unit_test(only_the_sites_own_difference_counts),
        cmocka_unit_test(a_guard_that_differs_skips_or_adds_an_access),
        cmocka_unit_test(two_ways_that_make_the_same_accesses_are_no_witness),
        cmocka_unit_test(shared_addresses_have_32_bits_and_come_second),
        cmocka_unit_test(a_wrong_pointer_is_stored),
        cmocka_unit_test(a_loop_whose_counter_cannot_reach_its_bound_never_ends),
        cmocka_unit_test(a_vector_access_is_misaligned),
        cmocka_unit_test(a_narrow_load_of_a_wide_value_is_a_narrowing),
        cmocka_unit_test(the_exact_value_passes_between_threads),
        cmocka_unit_test(the_site_may_be_in_a_callee),
        cmocka_unit_test(a_launch_that_fails_an_assertion_is_no_witness),
        cmocka_unit_test(a_long_loop_is_entered_at_the_given_trip),
        cmocka_unit_test(a_skip_past_the_loops_end_is_no_witness),
        cmocka_unit_test(a_run_that_is_too_long_is_given_up),
    };
    return cmocka_run_group_tests(tests, open_arena, close_arena);
}
