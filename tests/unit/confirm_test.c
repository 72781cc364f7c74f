// Witnesses that are written out, so that they can also be wrong. The program is linked with the mock driver.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "confirm/confirm.h"
#include "decoded_kernel.h"

#define POWER(exponent) (INT64_C(1) << (exponent))
#define DATA POWER(44)

// A 32-bit counter, in steps of 2^28, up to n. The loop's branch is on line 5 and the access before it on line 4.
static const char KERNEL[] = ".version 8.0 .target sm_80 .address_size 64\n"
                             ".visible .entry k(.param .u64 data, .param .u64 n) { .reg .pred %p; .reg .b32 %i;\n"
                             ".reg .b64 %a, %d, %n; ld.param.b64 %d, [data]; ld.param.b64 %n, [n]; mov.b32 %i, 0;\n"
                             "L: cvt.u64.u32 %a, %i; add.s64 %a, %a, %d; st.global.u8 [%a], 1;\n"
                             "add.s32 %i, %i, 0x10000000; cvt.u64.u32 %a, %i; setp.lt.u64 %p, %a, %n; @%p bra L;\n"
                             "ret; }\n";

// Counts to n in 64 bits, and then stores on line 4.
static const char SLOW[] =
    ".version 8.0 .target sm_80 .address_size 64\n"
    ".visible .entry k(.param .u64 data, .param .u64 n) { .reg .pred %p; .reg .b64 %i, %d, %n;\n"
    "ld.param.b64 %n, [n]; mov.b64 %i, 0; L: add.s64 %i, %i, 1; setp.lt.u64 %p, %i, %n; @%p bra L;\n"
    "ld.param.b64 %d, [data]; st.global.u8 [%d+1], 1;\n"
    "ret; }\n";

static void expect(Arena *arena, const char *text, int64_t n, Effect effect, ConfirmStatus status, const char *reason)
{
    PtxModule module;
    Error error;
    assert_true(ptx_parse(arena, "test.ptx", text, strlen(text), &module, &error));
    LaunchField arguments[] = {{.parameter = 0, .bytes = 8, .kind = SOURCE_POINTER, .value = DATA},
                               {.parameter = 1, .bytes = 8, .value = n, .buffer = NO_INDEX}};
    LaunchBuffer buffer = {.address = DATA, .bytes = POWER(38)};
    Launch launch = {.grid = {1, 1, 1},
                     .block = {2, 1, 1},
                     .thread_index = {1},
                     .arguments = arguments,
                     .argument_count = 2,
                     .buffers = &buffer,
                     .buffer_count = 1};
    Confirmation confirmation;
    confirm_witness(&(Witness){&module, 0, launch, effect, "the right place", "the wrong place", NULL}, 2,
                    &confirmation);
    assert_string_equal(confirmation.reason.message, reason);
    assert_int_equal(confirmation.status, status);
}

static void a_loop_is_endless_only_if_the_thread_stays(void **state)
{
    Effect effect = {.kind = EFFECT_ENDLESS_LOOP, .access.ptx_line = 5, .buffer = NO_INDEX, .earlier_arrivals = 40};
    expect(*state, KERNEL, POWER(32), effect, CONFIRM_CONFIRMED, "the thread stayed in the loop");
    expect(*state, KERNEL, POWER(31), effect, CONFIRM_NOT_CONFIRMED, "the thread left the loop");
}

static void an_earlier_trip_to_the_same_address_confirms_nothing(void **state)
{
    Effect effect = {.kind = EFFECT_OTHER_ADDRESS,
                     .access.ptx_line = 4,
                     .writes = true,
                     .access_bytes = 1,
                     .exact_offset = POWER(32),
                     .earlier_arrivals = 16};
    expect(*state, KERNEL, POWER(33), effect, CONFIRM_CONFIRMED, "the thread wrote the wrong place");
    expect(*state, KERNEL, POWER(31), effect, CONFIRM_NOT_CONFIRMED, "the thread never wrote the wrong place");
}

// Stores on line 4 at n, and then at 0.
static const char TWICE[] =
    ".version 8.0 .target sm_80 .address_size 64\n"
    ".visible .entry k(.param .u64 data, .param .u64 n) { .reg .pred %p; .reg .b64 %a, %d, %n;\n"
    "ld.param.b64 %d, [data]; ld.param.b64 %n, [n];\n"
    "L: add.s64 %a, %d, %n; st.global.u8 [%a], 1;\n"
    "setp.ne.u64 %p, %n, 0; mov.b64 %n, 0; @%p bra L; ret; }\n";

static void a_fault_in_an_earlier_trip_is_shielded(void **state)
{
    Effect effect = {
        .kind = EFFECT_EXTRA_ACCESS, .access.ptx_line = 4, .writes = true, .access_bytes = 1, .earlier_arrivals = 1};
    expect(*state, TWICE, -POWER(33), effect, CONFIRM_CONFIRMED,
           "the thread wrote the wrong place; another of its accesses would have faulted too, and was skipped");
}

static void an_access_that_is_made_is_not_skipped(void **state)
{
    Effect effect = {.kind = EFFECT_SKIPPED_ACCESS,
                     .access.ptx_line = 4,
                     .writes = true,
                     .access_bytes = 1,
                     .exact_offset = POWER(30)};
    expect(*state, KERNEL, POWER(31), effect, CONFIRM_NOT_CONFIRMED, "the thread wrote the right place, as it should");
}

static void an_access_is_skipped_behind_an_endless_loop_but_not_a_long_one(void **state)
{
    Effect effect = {
        .kind = EFFECT_SKIPPED_ACCESS, .access.ptx_line = 4, .writes = true, .access_bytes = 1, .exact_offset = 1};
    expect(*state, KERNEL, POWER(32), effect, CONFIRM_CONFIRMED,
           "the thread stayed in a loop, and never wrote the right place");
    expect(*state, SLOW, POWER(40), effect, CONFIRM_NOT_CONFIRMED,
           "the thread had shown nothing after 2 s (--confirm-timeout)");
}

static Launch one_block_on(LaunchField *argument, LaunchBuffer *buffer, uint32_t threads)
{
    return (Launch){.grid = {1, 1, 1},
                    .block = {threads, 1, 1},
                    .arguments = argument,
                    .argument_count = 1,
                    .buffers = buffer,
                    .buffer_count = 1};
}

// Walks a table of 32-bit words in steps of 16 MiB, and stores their sum on line 6.
static const char SUMMING[] = ".version 8.0 .target sm_80 .address_size 64\n"
                              ".visible .entry k(.param .u64 data) { .reg .pred %p; .reg .b32 %v, %sum;\n"
                              ".reg .b64 %a, %d, %i; ld.param.b64 %d, [data]; mov.b64 %i, 0; mov.b32 %sum, 0;\n"
                              "L: add.s64 %a, %d, %i; ld.global.u32 %v, [%a]; add.s32 %sum, %sum, %v;\n"
                              "add.s64 %i, %i, 0x1000000; setp.lt.u64 %p, %i, 0x40000000; @%p bra L;\n"
                              "st.global.u32 [%d], %sum;\n"
                              "ret; }\n";

static const char *integer_text(Arena *arena, const Effect *effect, Wide value)
{
    (void)effect;
    return arena_format(arena, "%s", wide_text(value).text);
}

// The thread reads more pages than get memory of their own, so most of what it sums is in the shared ones.
static void late_data_starts_at_its_record(void **state)
{
    PtxModule module;
    Error error;
    assert_true(ptx_parse(*state, "test.ptx", SUMMING, strlen(SUMMING), &module, &error));
    LaunchField argument = {.bytes = 8, .kind = SOURCE_POINTER, .value = DATA};
    LaunchField word = {.bytes = 4, .value = 1, .late_from = 40 * POWER(22) + 1, .late_value = 100, .buffer = NO_INDEX};
    LaunchBuffer buffer = {.address = DATA, .bytes = POWER(30), .record_bytes = 4, .fields = &word, .field_count = 1};
    Launch launch = one_block_on(&argument, &buffer, 1);
    Effect effect = {.kind = EFFECT_WRONG_VALUE,
                     .access.ptx_line = 6,
                     .writes = true,
                     .access_bytes = 4,
                     .kept_type = TYPE_U32,
                     .actual_kept = 41 + 23 * 100};
    Confirmation confirmation;
    confirm_witness(&(Witness){&module, 0, launch, effect, "data[0]", "data[0]", integer_text}, 2, &confirmation);
    assert_string_equal(confirmation.reason.message, "the thread wrote 2341 to data[0]");
    assert_int_equal(confirmation.status, CONFIRM_CONFIRMED);
}

// Steps the counter at data[0], and on line 3 stores what it found there.
static const char COUNTING[] =
    ".version 8.0 .target sm_80 .address_size 64 .visible .entry k(.param .u64 data) {\n"
    ".reg .b32 %%v; .reg .b64 %%d; ld.param.b64 %%d, [data]; atom.global.%s %%v, [%%d], %s;\n"
    "st.global.u32 [%%d+4], %%v;\n"
    "ret; }\n";

typedef struct {
    const char *operation, *operand;
    SourceKind kind;
    Wide start;
    uint32_t threads;
} Counting;

// The witness's thread is the first, which the mock runs before the others.
static void expect_counting(Arena *arena, Counting counting, ConfirmStatus status, const char *reason)
{
    const char *text = arena_format(arena, COUNTING, counting.operation, counting.operand);
    PtxModule module;
    Error error;
    assert_true(ptx_parse(arena, "test.ptx", text, strlen(text), &module, &error));
    LaunchField argument = {.bytes = 8, .kind = SOURCE_POINTER, .value = DATA};
    LaunchField counter = {.bytes = 4, .kind = counting.kind, .value = counting.start, .buffer = NO_INDEX};
    LaunchBuffer buffer = {.address = DATA, .bytes = 8, .fields = &counter, .field_count = 1};
    Launch launch = one_block_on(&argument, &buffer, counting.threads);
    Effect effect = {.kind = EFFECT_WRONG_VALUE,
                     .access.ptx_line = 3,
                     .writes = true,
                     .access_bytes = 4,
                     .exact_offset = 4,
                     .actual_offset = 4,
                     .kept_type = TYPE_U32,
                     .actual_kept = (uint32_t)counting.start};
    Confirmation confirmation;
    confirm_witness(&(Witness){&module, 0, launch, effect, "data[1]", "data[1]", integer_text}, 2, &confirmation);
    assert_string_equal(confirmation.reason.message, reason);
    assert_int_equal(confirmation.status, status);
}

static void a_counter_that_counts_down_needs_enough_other_threads(void **state)
{
    expect_counting(*state, (Counting){"add.s32", "-0x40000000", SOURCE_SIGNED, -POWER(31) - 1, 4}, CONFIRM_CONFIRMED,
                    "the thread wrote 2147483647 to data[1]; the other threads subtracted the 2147483649 that it found "
                    "gone from the counter");
    expect_counting(
        *state, (Counting){"add.s32", "-0x40000000", SOURCE_SIGNED, -POWER(31) - 1, 3}, CONFIRM_NOT_CONFIRMED,
        "the thread wrote 2147483647 to data[1]; but the other threads did not subtract 2147483649 from the counter");
}

static void an_increment_needs_enough_other_threads(void **state)
{
    expect_counting(*state, (Counting){"inc.u32", "-1", SOURCE_UNSIGNED, POWER(32), 4}, CONFIRM_NOT_CONFIRMED,
                    "the thread wrote 0 to data[1]; but the other threads did not add 4294967296 to the counter");
}

static void a_long_step_is_not_a_step_back(void **state)
{
    expect_counting(
        *state, (Counting){"add.u32", "0xc0000000", SOURCE_UNSIGNED, POWER(32), 3}, CONFIRM_CONFIRMED,
        "the thread wrote 0 to data[1]; the other threads added the 4294967296 that it found in the counter");
}

static void a_large_value_that_fits_its_type_is_only_an_input(void **state)
{
    expect_counting(*state, (Counting){"add.u32", "1", SOURCE_UNSIGNED, POWER(31), 1}, CONFIRM_CONFIRMED,
                    "the thread wrote 2147483648 to data[1]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loop_is_endless_only_if_the_thread_stays),
        cmocka_unit_test(an_earlier_trip_to_the_same_address_confirms_nothing),
        cmocka_unit_test(a_fault_in_an_earlier_trip_is_shielded),
        cmocka_unit_test(an_access_that_is_made_is_not_skipped),
        cmocka_unit_test(an_access_is_skipped_behind_an_endless_loop_but_not_a_long_one),
        cmocka_unit_test(late_data_starts_at_its_record),
        cmocka_unit_test(a_counter_that_counts_down_needs_enough_other_threads),
        cmocka_unit_test(an_increment_needs_enough_other_threads),
        cmocka_unit_test(a_long_step_is_not_a_step_back),
        cmocka_unit_test(a_large_value_that_fits_its_type_is_only_an_input),
    };
    return cmocka_run_group_tests(tests, open_arena, close_arena);
}
