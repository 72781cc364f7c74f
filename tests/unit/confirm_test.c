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

static void expect(Arena *arena, int64_t n, Effect effect, ConfirmStatus status, const char *reason)
{
    PtxModule module;
    Error error;
    assert_true(ptx_parse(arena, "test.ptx", KERNEL, strlen(KERNEL), &module, &error));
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
    expect(*state, POWER(32), effect, CONFIRM_CONFIRMED, "the thread stayed in the loop");
    expect(*state, POWER(31), effect, CONFIRM_NOT_CONFIRMED, "the thread left the loop");
}

static void an_earlier_trip_to_the_same_address_confirms_nothing(void **state)
{
    Effect effect = {.kind = EFFECT_OTHER_ADDRESS,
                     .access.ptx_line = 4,
                     .writes = true,
                     .access_bytes = 1,
                     .exact_offset = POWER(32),
                     .earlier_arrivals = 16};
    expect(*state, POWER(33), effect, CONFIRM_CONFIRMED, "the thread wrote the wrong place");
    expect(*state, POWER(31), effect, CONFIRM_NOT_CONFIRMED, "the thread never wrote the wrong place");
}

static void an_access_that_is_made_is_not_skipped(void **state)
{
    Effect effect = {.kind = EFFECT_SKIPPED_ACCESS,
                     .access.ptx_line = 4,
                     .writes = true,
                     .access_bytes = 1,
                     .exact_offset = POWER(30)};
    expect(*state, POWER(31), effect, CONFIRM_NOT_CONFIRMED, "the thread wrote the right place, as it should");
}

static void a_thread_that_shows_nothing_is_given_up(void **state)
{
    Effect effect = {
        .kind = EFFECT_SKIPPED_ACCESS, .access.ptx_line = 4, .writes = true, .access_bytes = 1, .exact_offset = 1};
    expect(*state, POWER(32), effect, CONFIRM_NOT_CONFIRMED,
           "the thread had shown nothing after 2 s (--confirm-timeout)");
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
    Launch launch = {.grid = {1, 1, 1},
                     .block = {1, 1, 1},
                     .arguments = &argument,
                     .argument_count = 1,
                     .buffers = &buffer,
                     .buffer_count = 1};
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loop_is_endless_only_if_the_thread_stays),
        cmocka_unit_test(an_earlier_trip_to_the_same_address_confirms_nothing),
        cmocka_unit_test(an_access_that_is_made_is_not_skipped),
        cmocka_unit_test(a_thread_that_shows_nothing_is_given_up),
        cmocka_unit_test(late_data_starts_at_its_record),
    };
    return cmocka_run_group_tests(tests, open_arena, close_arena);
}
