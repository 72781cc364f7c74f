// Whole launches: memory, faults, waiting threads and blocks, calls, built-in functions, adjusting and watching.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fenv.h>
#include <stdlib.h>

#include "base/strings.h"
#include "emu/warp/grid.h"
#include "front/ptx/module.h"

enum { WORDS = 4096 };

typedef struct {
    Arena arena;
    Device *device;
    GridModule *module;
    PtxModule ptx;
    Allocation *data;
    uint32_t *words; // of `data`
    KernelOptions options;
    GridSetup setup;
    uint64_t parameters[2];
    const char *printed;
} Bench;

static void keep_text(void *context, bool is_assertion, const char *text, size_t length)
{
    Bench *bench = context;
    bench->printed =
        arena_format(&bench->arena, "%s%s%.*s", bench->printed, is_assertion ? "!" : "", (int)length, text);
}

static int open_bench(void **state)
{
    Bench *bench = *state = test_calloc(1, sizeof(Bench));
    bench->device = device_create();
    bench->data = device_allocate(bench->device, ALLOCATION_DEVICE, sizeof(uint32_t) * WORDS);
    bench->words = (uint32_t *)bench->data->host;
    bench->parameters[0] = bench->data->address;
    bench->setup = (GridSetup){.parameters = bench->parameters, .workers = 2, .print = keep_text, .context = bench};
    bench->printed = "";
    return 0;
}

static int close_bench(void **state)
{
    Bench *bench = *state;
    device_destroy(bench->device);
    arena_release(&bench->arena);
    test_free(bench);
    return 0;
}

// It starts with its parameters in %data and %n, its indices in %t and %b, and the address of its own word in %own.
#define KERNEL(name, body)                                                                                             \
    ".visible .entry " #name "(.param .u64 data, .param .u64 n) {\n"                                                   \
    ".reg .pred %p<4>; .reg .b32 %r<8>, %t, %b, %i; .reg .b64 %rd<4>, %data, %n, %own;\n"                              \
    "ld.param.b64 %data, [data]; ld.param.b64 %n, [n]; mov.b32 %t, %tid.x; mov.b32 %b, %ctaid.x;\n"                    \
    "mov.b32 %i, %ntid.x; mad.lo.u32 %i, %b, %i, %t; mad.wide.u32 %own, %i, 4, %data;\n" body "\nret;\n}\n"

static void load(Bench *bench, const char *text)
{
    Error error;
    text = arena_format(&bench->arena, ".version 8.5\n.target sm_90\n.address_size 64\n%s", text);
    if (!ptx_parse(&bench->arena, "test.ptx", text, strlen(text), &bench->ptx, &error) ||
        !(bench->module = grid_load_module(bench->device, &bench->ptx, &error)))
        fail_msg("%s", error.message);
}

static GridFault launch(Bench *bench, const char *name, uint32_t blocks, uint32_t threads)
{
    Error error;
    GridKernel *kernel = grid_load_kernel(bench->module, ptx_find_function(&bench->ptx, name), &bench->options, &error);
    if (!kernel) fail_msg("%s", error.message);
    GridSetup setup = bench->setup;
    memcpy(setup.grid, (uint32_t[]){blocks, 1, 1}, sizeof setup.grid);
    memcpy(setup.block, (uint32_t[]){threads, 1, 1}, sizeof setup.block);
    return grid_run(kernel, &setup).fault;
}

static GridFault run(Bench *bench, const char *text, uint32_t blocks, uint32_t threads)
{
    load(bench, text);
    return launch(bench, "k", blocks, threads);
}

#define RUNS(...) assert_int_equal(run(*state, __VA_ARGS__).kind, FAULT_NONE)
#define WORD(index) (((Bench *)*state)->words[index])
#define SET(member) (((Bench *)*state)->member)

static void every_thread_of_a_grid_runs_once(void **state)
{
    load(*state,
         KERNEL(k,
                "mov.b32 %r1, %ctaid.z; mov.b32 %r2, %ctaid.y; mad.lo.u32 %r1, %r1, 5, %r2; mad.lo.u32 %r1, %r1, 7, %b;"
                "mov.b32 %r2, %tid.z; mad.lo.u32 %r1, %r1, 2, %r2; mov.b32 %r2, %tid.y; mad.lo.u32 %r1, %r1, 3, %r2;"
                "mad.lo.u32 %r1, %r1, 6, %t; mad.wide.u32 %own, %r1, 4, %data;"
                "red.global.add.u32 [%own], 1; atom.global.add.u32 %r2, [%data+16380], 1;"));
    Error error;
    GridSetup setup = SET(setup);
    memcpy(setup.grid, (uint32_t[]){7, 5, 3}, sizeof setup.grid);
    memcpy(setup.block, (uint32_t[]){6, 3, 2}, sizeof setup.block);
    fesetround(FE_UPWARD);
    GridResult result = grid_run(grid_load_kernel(SET(module), 0, NULL, &error), &setup);
    assert_int_equal(fegetround(), FE_UPWARD);
    fesetround(FE_TONEAREST);
    for (uint32_t i = 0; i < WORDS - 1; i++) assert_int_equal(WORD(i), i < 105 * 36);
    assert_int_equal(WORD(WORDS - 1), 105 * 36);
    assert_int_equal(result.warp_instructions, 105 * 2 * 20);
}

static void a_buffer_of_100_gibibytes_costs_only_its_written_pages(void **state)
{
    Allocation *huge = device_allocate(SET(device), ALLOCATION_MANAGED, UINT64_C(100) << 30);
    assert_int_equal(huge->address, (uintptr_t)huge->host);
    SET(parameters)[0] = huge->address;
    RUNS(KERNEL(k, "cvt.u64.u32 %rd1, %t; shl.b64 %rd1, %rd1, 30; add.u64 %rd1, %rd1, %data; st.global.b8 [%rd1], %t;"),
         1, 100);
    assert_int_equal(huge->host[UINT64_C(99) << 30], 99);
}

// Each pattern of addresses has a fast path of its own, and each must stop at the same byte.
static void accesses_stop_at_the_end_of_their_memory(void **state)
{
    static const char *const VECTORS[] = {"portable", "avx2", "avx512"};
    static const char *const ACCESSES[] = {"ld%s.b32 %%r2, [%s];", "st%s.b32 [%s], %%t;",
                                           "atom%s.add.u32 %%r2, [%s], 1;", "ld%s.u8 %%r2, [%s];"};
    static const char *const SPACES[][2] = {
        {".global", "%rd1"}, {"", "%rd1"}, {".shared", "%r1"}, {"", "%rd2"}, {".local", "%r3"}};
    static const int STRIDES[] = {4, 8, 256, -4};
    for (size_t way = 0; way < COUNT_OF(VECTORS) * COUNT_OF(ACCESSES) * COUNT_OF(SPACES) * COUNT_OF(STRIDES); way++) {
        const char *const *space = SPACES[way / 12 % 5];
        int stride = STRIDES[way / 60];
        setenv("CUWIDTH_VECTORS", VECTORS[way % 3], 1);
        load(*state,
             arena_format(
                 &SET(arena),
                 "%s mad.lo.s32 %%r4, %%t, %d, %%r4;"
                 "mad.wide.s32 %%rd1, %%r4, 1, %%data; mov.b32 %%r1, box; add.s32 %%r1, %%r1, %%r4; mov.b32 %%r3, own; "
                 "add.s32 %%r3, %%r3, %%r4;"
                 "cvta.shared.u64 %%rd2, box; mad.wide.s32 %%rd2, %%r4, 1, %%rd2; %s ret; }",
                 ".visible .entry k(.param .u64 data, .param .u64 n) { .reg .b32 %r<5>, %t; .reg .b64 %rd<3>, %data;"
                 ".shared .align 4 .b8 box[16384]; .local .align 4 .b8 own[16384];"
                 "ld.param.b64 %data, [data]; ld.param.b32 %r4, [n]; mov.b32 %t, %tid.x;",
                 stride, arena_format(&SET(arena), ACCESSES[way / 3 % 4], space[0], space[1])));
        SET(parameters)[1] = (uint64_t)((stride > 0 ? 4 * WORDS - 4 : 0) - 31 * stride);
        assert_int_equal(launch(*state, "k", 1, 32).kind, FAULT_NONE);
        SET(parameters)[1] += (uint64_t)(stride > 0 ? 4 : -4);
        GridFault fault = launch(*state, "k", 1, 32);
        assert_int_equal(fault.kind, FAULT_OUT_OF_BOUNDS);
        assert_int_equal(fault.place.thread[0], 31);
        assert_int_equal(launch(*state, "k", 1, 31).kind, FAULT_NONE);
    }
}

typedef struct {
    const char *type, *loaded, *stored;
    uint32_t element, count;
} Shape;

// The first `threads` move their elements from the buffer's first half to its second, in reverse and by way of shared
// memory.
static void check_moves(Bench *bench, Shape shape, uint32_t stride, uint32_t threads)
{
    enum { HALF = 2 * WORDS };
    uint8_t *bytes = bench->data->host, expected[HALF] = {0};
    for (uint32_t i = 0; i < 2 * HALF; i++) bytes[i] = i < HALF ? (uint8_t)(i * 2654435761U >> 24) : 0;
    for (size_t at = 0; at < (size_t)threads * stride; at += stride)
        for (size_t i = 0; i < shape.count; i++)
            memcpy(expected + at + i * shape.element, bytes + at + (shape.count - 1 - i) * shape.element,
                   shape.element);
    const char *text =
        arena_format(&bench->arena,
                     "%s .reg .b%u a, b, c, d; setp.lt.u32 %%p1, %%t, %u; mad.wide.u32 %%own, %%t, %u, %%data;"
                     "mov.b32 %%r1, box; mad.lo.u32 %%r1, %%t, %u, %%r1;"
                     "@%%p1 ld.global%s %s, [%%own]; @%%p1 st.shared%s [%%r1], %s; @%%p1 ld.shared%s %s, [%%r1]; @%%p1 "
                     "st.global%s [%%own+%d], %s; ret; }",
                     ".visible .entry k(.param .u64 data) { .reg .pred %p1; .reg .b32 %r1, %t; .reg .b64 %own, %data;"
                     ".shared .align 16 .b8 box[8192]; ld.param.b64 %data, [data]; mov.b32 %t, %tid.x;",
                     shape.element > 1 ? 8 * shape.element : 16, threads, stride, stride, shape.type, shape.loaded,
                     shape.type, shape.stored, shape.type, shape.loaded, shape.type, HALF, shape.loaded);
    assert_int_equal(run(bench, text, 1, 96).kind, FAULT_NONE);
    assert_memory_equal(bytes + HALF, expected, HALF);
    bench->parameters[0] += HALF - (threads - 1) * stride;
    assert_int_equal(launch(bench, "k", 1, 96).place.thread_number, threads - 1);
    bench->parameters[0] = bench->data->address;
}

static void accesses_of_each_shape_move_their_own_elements(void **state)
{
    static const char *const VECTORS[] = {"portable", "avx2", "avx512"};
    static const char *const LISTS[][3] = {
        {"", "a", "a"}, {".v2", "{a, b}", "{b, a}"}, {".v4", "{a, b, c, d}", "{d, c, b, a}"}};
    for (uint32_t way = 0; way < 3 * 3 * 4; way++) {
        const char *const *list = LISTS[way / 3 % 3];
        uint32_t count = 1U << way / 3 % 3, element = 1U << way / 9, size = count * element;
        if (size > 16) continue;
        setenv("CUWIDTH_VECTORS", VECTORS[way % 3], 1);
        Shape shape = {arena_format(&SET(arena), "%s.b%u", list[0], 8 * element), list[1], list[2], element, count};
        check_moves(*state, shape, size, 96);
        check_moves(*state, shape, size, 45);
        check_moves(*state, shape, 3 * size, 96);
    }
    unsetenv("CUWIDTH_VECTORS");
}

static void a_fault_gives_the_thread_the_address_and_the_allocation(void **state)
{
    GridFault fault =
        run(*state, KERNEL(k, "setp.eq.u32 %p1, %i, 77; @%p1 add.u64 %own, %own, 2; st.global.b32 [%own], 1;"), 3, 64);
    assert_int_equal(fault.kind, FAULT_MISALIGNED);
    assert_true(fault.place.block[0] == 1 && fault.place.thread[0] == 13 && fault.writes &&
                fault.allocation == SET(data));
    assert_int_equal(fault.address, SET(data)->address + 310);
    assert_string_equal(fault.instruction->mnemonic, "st.global.b32");

    // The host's own memory is out of reach, until it is registered.
    uint32_t host = 0;
    SET(parameters)[0] = (uintptr_t)&host;
    assert_int_equal(launch(*state, "k", 1, 1).kind, FAULT_OUT_OF_BOUNDS);
    assert_int_equal(host, 0);
    Allocation *registered = device_register(SET(device), &host, sizeof host);
    assert_null(device_register(SET(device), &host, 1));
    assert_int_equal(launch(*state, "k", 1, 1).kind, FAULT_NONE);
    assert_int_equal(host, 1);
    device_free(SET(device), registered);
    assert_int_equal(launch(*state, "k", 1, 1).kind, FAULT_OUT_OF_BOUNDS);

    SET(parameters)[0] = SET(data)->address;
    device_free(SET(device), SET(data));
    assert_int_equal(launch(*state, "k", 1, 1).kind, FAULT_FREED);
}

static void what_is_not_supported_stops_a_run_only_if_it_is_reached(void **state)
{
    load(*state, ".extern .func missing();" KERNEL(k, "setp.eq.u32 %p1, %t, 40; @%p1 alloca.u64 %rd1, 8;")
                     KERNEL(calls, "call missing;") KERNEL(jumps, "p: .callprototype _ (); call %n, (), p;"));
    assert_int_equal(launch(*state, "k", 1, 40).kind, FAULT_NONE);
    GridFault fault = launch(*state, "k", 1, 41);
    assert_int_equal(fault.kind, FAULT_UNSUPPORTED);
    assert_string_equal(fault.unsupported, "alloca.u64");
    assert_int_equal(fault.instruction->ptx_line, 8);
    assert_string_equal(launch(*state, "calls", 1, 1).unsupported, "missing");
    assert_int_equal(launch(*state, "jumps", 1, 1).kind, FAULT_BAD_JUMP);
}

// The rare block lies after the join in the text.
static void lanes_join_again_after_a_branch_and_after_a_loop(void **state)
{
    RUNS(KERNEL(k, "and.b32 %r1, %t, 3; setp.eq.u32 %p1, %r1, 0; @%p1 bra RARE;"
                   "JOIN: activemask.b32 %r2; mul.lo.u32 %r1, %t, 100;"
                   "LOOP: add.s32 %r1, %r1, -1; setp.gt.s32 %p1, %r1, 0; @%p1 bra LOOP;"
                   "activemask.b32 %r3; and.b32 %r2, %r2, %r3; st.global.b32 [%own], %r2; ret;"
                   "RARE: activemask.b32 %r2; st.global.b32 [%own+256], %r2; bra JOIN;"),
         1, 40);
    assert_true(WORD(0) == UINT32_MAX && WORD(31) == UINT32_MAX && WORD(39) == 0xff && WORD(64) == 0x11111111);
}

static void lanes_meet_at_different_instructions_and_do_not_wait_for_those_that_exit(void **state)
{
    RUNS(KERNEL(k, "setp.ge.u32 %p1, %t, 30; @%p1 bra LATE; and.b32 %r1, %t, 1; setp.eq.u32 %p1, %r1, 0; @%p1 bra EVEN;"
                   "shfl.sync.bfly.b32 %r2, %t, 1, 31, -1; bra DONE;"
                   "EVEN: add.u32 %r1, %t, 100; shfl.sync.bfly.b32 %r2, %r1, 1, 31, -1;"
                   "DONE: st.global.b32 [%own], %r2; setp.lt.u32 %p1, %t, 5; bar.red.popc.u32 %r2, 0, %p1;"
                   "st.global.b32 [%own+512], %r2; LATE:"),
         1, 96);
    assert_true(WORD(6) == 7 && WORD(7) == 106 && WORD(128) == 5);
}

static void a_lock_passes_between_the_threads_of_a_warp(void **state)
{
    RUNS(KERNEL(k, "L: atom.global.cas.b32 %r1, [%data], 0, 1; setp.ne.u32 %p1, %r1, 0; @%p1 bra L;"
                   "ld.volatile.global.b32 %r1, [%data+4]; add.u32 %r1, %r1, 1; st.volatile.global.b32 [%data+4], %r1;"
                   "membar.gl; atom.global.exch.b32 %r1, [%data], 0;"),
         6, 70);
    assert_int_equal(WORD(1), 420);
}

#define AWAIT_ALL_BLOCKS                                                                                               \
    "setp.ne.u32 %p1, %t, 0; @%p1 bra DONE; red.global.add.u32 [%data], 1; cvt.u32.u64 %r2, %n;"                       \
    "L: ld.acquire.gpu.global.b32 %r1, [%data]; setp.ne.u32 %p1, %r1, %r2; @%p1 bra L; DONE: bar.sync 0;"

static void blocks_wait_for_blocks_that_have_not_started(void **state)
{
    for (SET(setup).workers = 1; SET(setup).workers <= 3; SET(setup).workers++) {
        SET(parameters)[1] = 200;
        WORD(0) = 0;
        RUNS(KERNEL(k, AWAIT_ALL_BLOCKS), 200, 64);
        WORD(0) = 0;
        GridFault fault = launch(*state, "k", 199, 64);
        assert_int_equal(fault.kind, FAULT_DEADLOCK);
        assert_int_equal(fault.place.thread[0], 0);
    }
}

// They take the same steps, and so run side by side for as long as they can.
static void warps_wait_for_later_warps_and_part_at_barriers_of_their_own(void **state)
{
    RUNS(".shared .b32 turns;" KERNEL(
             k, "shr.u32 %r1, %t, 5; sub.u32 %r1, 7, %r1;"
                "wait: ld.volatile.shared.b32 %r2, [turns]; setp.ne.u32 %p1, %r2, %r1; @%p1 bra wait;"
                "add.u32 %r2, %r2, 1; st.volatile.shared.b32 [turns], %r2; bar.sync 0;"
                "ld.shared.b32 %r3, [turns]; mad.lo.u32 %r3, %r3, 10, %r2; st.global.b32 [%own], %r3;"),
         2, 256);
    for (uint32_t i = 0; i < 512; i++) assert_int_equal(WORD(i), 88 - i % 256 / 32);
    assert_int_equal(run(*state, KERNEL(k, "shr.u32 %r1, %t, 5; bar.sync %r1;"), 1, 64).kind, FAULT_DEADLOCK);
    assert_int_equal(run(*state,
                         KERNEL(k, "again: bar.sync 0; ld.volatile.global.b32 %r1, [%data+4096];"
                                   "setp.eq.u32 %p1, %r1, 0; @%p1 bra again;"),
                         1, 64)
                         .kind,
                     FAULT_DEADLOCK);
}

static void waiting_at_different_barriers_is_a_deadlock(void **state)
{
    assert_int_equal(run(*state, KERNEL(k, "shr.u32 %r1, %t, 5; bar.sync %r1;"), 1, 64).kind, FAULT_DEADLOCK);
    assert_int_equal(launch(*state, "k", 1, 32).kind, FAULT_NONE);
    assert_int_equal(run(*state, KERNEL(k, "setp.eq.u32 %p1, %t, 0; @%p1 bar.warp.sync -1; bar.sync 0;"), 1, 32).kind,
                     FAULT_DEADLOCK);
    RUNS(KERNEL(k, "setp.lt.u32 %p1, %t, 32; @%p1 bra TAKE; st.global.b32 [%data], 7; bar.arrive 1, 64; ret;"
                   "TAKE: bar.sync 1, 64; ld.global.b32 %r1, [%data]; st.global.b32 [%data+4], %r1;"),
         1, 64);
    assert_int_equal(WORD(1), 7);
}

static void stop_at_once(void *context, const WatchedAccess *access)
{
    (void)access;
    atomic_store((atomic_bool *)context, true);
}

static void the_stop_flag_ends_a_loop_and_says_where(void **state)
{
    atomic_bool stop = false;
    SET(setup).stop = &stop;
    SET(setup).watcher = &(Watcher){.access = stop_at_once, .context = &stop};
    GridFault fault =
        run(*state, KERNEL(k, "mov.b32 %r1, 0; L: add.u32 %r1, %r1, 1; st.global.b32 [%own], %r1; bra L;"), 9, 32);
    assert_int_equal(fault.kind, FAULT_STOPPED);
    assert_string_equal(fault.instruction->mnemonic, "bra");
}

#define TRIANGLE                                                                                                       \
    ".func (.param .b32 out) triangle(.param .b32 in) { .reg .b32 %r<3>; .reg .pred %p; .local .b32 kept;"             \
    "ld.param.b32 %r1, [in]; st.local.b32 [kept], %r1; mov.b32 %r2, 0; setp.eq.u32 %p, %r1, 0; @%p bra END;"           \
    "{ .param .b32 a, b; sub.u32 %r1, %r1, 1; st.param.b32 [a], %r1; call (b), triangle, (a); ld.param.b32 %r2, [b]; " \
    "}"                                                                                                                \
    "END: ld.local.b32 %r1, [kept]; add.u32 %r2, %r2, %r1; st.param.b32 [out], %r2; ret; }"

static void variables_and_function_pointers_last_from_kernel_to_kernel(void **state)
{
    load(
        *state,
        TRIANGLE ".global .u64 chosen; .global .u32 start = 5;" KERNEL(
            choose, "mov.b64 %rd1, triangle; st.global.b64 [chosen], %rd1; red.global.add.u32 [start], 1;")
            KERNEL(k,
                   "ld.global.b64 %rd1, [chosen]; ld.global.b32 %r1, [start]; add.u32 %r1, %r1, %t;"
                   ".param .b32 a, b; p: .callprototype (.param .b32 _) _ (.param .b32 _);"
                   "st.param.b32 [a], %r1; call (b), %rd1, (a), p; ld.param.b32 %r1, [b]; st.global.b32 [%own], %r1;"));
    assert_int_equal(launch(*state, "choose", 1, 2).kind, FAULT_NONE);
    assert_int_equal(launch(*state, "k", 1, 50).kind, FAULT_NONE);
    for (uint32_t i = 0; i < 50; i++) assert_int_equal(WORD(i), (i + 7) * (i + 8) / 2);
    memset(grid_variable(SET(module), "start")->host, 0x7f, 4);
    assert_int_equal(launch(*state, "k", 1, 1).kind, FAULT_STACK_OVERFLOW);
}

static void put_string(void *memory, const char *text)
{
    memcpy(memory, text, strlen(text) + 1);
}

static void printf_comes_in_order_of_block_and_cannot_write_memory(void **state)
{
    load(*state, ".extern .func vprintf(.reg .b64 format, .reg .b64 arguments); .global .b8 format[64];" KERNEL(
                     k, ".local .align 8 .b8 list[24]; st.local.b32 [list], %b; st.local.f64 [list+8], 2.5; "
                        "st.local.b64 [list+16], %data;"
                        "cvta.local.u64 %rd1, list; mov.b64 %rd2, format; call vprintf, (%rd2, %rd1);"));
    put_string(grid_variable(SET(module), "format")->host, "%02d %.2f %-4.2s%n%%|");
    put_string(SET(words), "text");
    assert_int_equal(launch(*state, "k", 3, 1).kind, FAULT_NONE);
    assert_string_equal(SET(printed), "00 2.50 te  %n%|01 2.50 te  %n%|02 2.50 te  %n%|");
    SET(parameters)[0] = 8;
    assert_int_equal(launch(*state, "k", 1, 1).kind, FAULT_OUT_OF_BOUNDS);
}

static void a_failed_assertion_has_a_line_for_its_thread(void **state)
{
    put_string(SET(words), "x");
    GridFault fault = run(*state,
                          ".extern .func __assertfail(.reg .b64 a, .reg .b64 b, .reg .b32 c, .reg .b64 d);" KERNEL(
                              k, "setp.eq.u32 %p1, %t, 3; @%p1 call __assertfail, (%data, %data, 9, %data);"),
                          1, 8);
    assert_int_equal(fault.kind, FAULT_ASSERTION);
    assert_string_equal(SET(printed), "!x:9: x: block: [0,0,0], thread: [3,0,0] Assertion `x` failed.\n");
}

static void the_heap_runs_out_is_used_again_and_notices_a_second_free(void **state)
{
    assert_true(device_set_heap_bytes(SET(device), 4096));
    load(*state,
         ".extern .func (.reg .b64 p) malloc(.reg .b64 n); .extern .func free(.reg .b64 p);" KERNEL(
             k,
             "call (%rd1), malloc, (1000); setp.ne.u64 %p1, %rd1, 0; @%p1 st.b32 [%rd1+996], %t;"
             "@%p1 red.global.add.u32 [%data], 1; call free, (%rd1); setp.ne.u64 %p1, %n, 0; @%p1 call free, (%rd1);"));
    for (uint32_t round = 1; round <= 3; round++) {
        assert_int_equal(launch(*state, "k", 1, 10).kind, FAULT_NONE);
        assert_int_equal(WORD(0), 4 * round);
    }
    assert_false(device_set_heap_bytes(SET(device), 8192));
    SET(parameters)[1] = 1;
    assert_int_equal(launch(*state, "k", 1, 1).kind, FAULT_BAD_FREE);
}

static void flip_arithmetic(void *context, const Instruction *instruction, bool has_product, Arithmetic *arithmetic)
{
    (void)context, (void)has_product;
    *arithmetic = (Arithmetic){!arithmetic->fuses, instruction->operation.op == OP_MAX, !arithmetic->approximates};
}

static void an_approximation_can_be_made_to_err_unless_it_is_exact(void **state)
{
    SET(options).errs_most = true;
    RUNS(KERNEL(k, "sqrt.approx.f32 %r1, 0f40000000; sqrt.approx.f32 %r2, 0f41100000; rcp.approx.f32 %r3, 0f00000001;"
                   "div.full.f32 %r4, 0f3f800000, 0f40400000; st.global.v4.b32 [%data], {%r1, %r2, %r3, %r4};"),
         1, 1);
    assert_memory_equal(SET(words), ((uint32_t[]){0x3fb504f4, 0x40400000, 0x7f800000, 0x3eaaaaaa}), 16);
}

// One block stores pairs of equal numbers, and the others count the pairs that they see torn.
static void a_synchronising_vector_is_never_seen_in_part(void **state)
{
    RUNS(KERNEL(k, "mov.b64 %rd1, 0; setp.eq.u32 %p1, %b, 0; again: add.u64 %rd1, %rd1, 1;"
                   "@%p1 st.relaxed.gpu.global.v2.u64 [%data], {%rd1, %rd1};"
                   "ld.relaxed.gpu.global.v2.u64 {%rd2, %rd3}, [%data]; setp.ne.u64 %p2, %rd2, %rd3;"
                   "@%p2 red.global.add.u32 [%data+16], 1; setp.lt.u64 %p3, %rd1, 200000; @%p3 bra again;"),
         4, 1);
    assert_int_equal(WORD(0), 200000);
    assert_int_equal(WORD(4), 0);
}

static void reserved_shared_memory_lies_between_the_static_and_the_dynamic(void **state)
{
    RUNS(".extern .shared .align 16 .b8 dynamic[];" KERNEL(
             k,
             ".shared .b32 own[3]; mov.b32 %r1, %reserved_smem_offset_1; mov.b32 %r2, own; mov.b32 %r3, dynamic;"
             "mov.b32 %r4, %reserved_smem_offset_end; st.global.v4.b32 [%data], {%r2, %r1, %r4, %r3};"
             "mov.b32 %r1, %total_smem_size; mov.b32 %r2, %aggr_smem_size; st.global.v2.b32 [%data+16], {%r1, %r2};"),
         1, 1);
    assert_memory_equal(SET(words), ((uint32_t[]){0, 16, 1040, 1040, 16, 1040}), 24);
}

static void a_parameter_can_be_read_as_global_memory(void **state)
{
    SET(parameters)[1] = 7;
    RUNS(
        KERNEL(k,
               "cvta.param.u64 %rd1, n; cvta.to.global.u64 %rd1, %rd1; ld.global.b32 %r1, [%rd1]; st.b32 [%own], %r1;"),
        1, 1);
    assert_int_equal(WORD(0), 7);
}

static void a_kernel_that_needs_clusters_is_refused(void **state)
{
    Error error;
    load(*state, ".entry one() .reqnctapercluster 1, 1, 1 { ret; } .entry two() .reqnctapercluster 1, 2, 1 { ret; }");
    assert_non_null(grid_load_kernel(SET(module), 0, NULL, &error));
    assert_null(grid_load_kernel(SET(module), 1, NULL, &error));
    assert_non_null(strstr(error.message, "'two' needs clusters"));
}

static void fusing_flushing_and_approximating_can_be_switched(void **state)
{
    // (1 + 2^-12)^2 - (1 + 2^-11) is 2^-24 unless the square is rounded. A factor's register is used again in between.
    const char *text =
        KERNEL(k, "mov.b32 %r1, 0x3f800800; mul.f32 %r2, %r1, %r1; mov.b32 %r1, 0x3f801000; sub.f32 %r2, %r1, %r2;"
                  "fma.rn.f32 %r3, 0f3f800800, 0f3f800800, 0fbf801000; max.f32 %r4, 0f00000001, 0f00000000;"
                  "div.rn.f32 %r5, 0f40a00000, 0f40400000; st.global.v4.b32 [%data], {%r2, %r3, %r4, %r5};");
    RUNS(text, 1, 1);
    assert_memory_equal(SET(words), ((uint32_t[]){0xb3800000, 0x33800000, 1, 0x3fd55555}), 16);
    SET(options).adjust = flip_arithmetic;
    RUNS(text, 1, 1);
    assert_memory_equal(SET(words), ((uint32_t[]){0, 0, 0, 0x3fd55556}), 16);
    SET(options) = (KernelOptions){.never_fuses = true};
    RUNS(text, 1, 1);
    assert_true(WORD(0) == 0 && WORD(1) == 0x33800000);
}

static void note_access(void *context, const WatchedAccess *access)
{
    Bench *bench = context;
    if (access->place->thread_number != 1) return;
    bench->printed =
        arena_format(&bench->arena, "%s%s%+lld ", bench->printed, access->instruction->mnemonic,
                     access->pointer.cause ? (long long)(access->pointer.exact - access->pointer.bits) : 0);
}

static void note_sync(void *context, const WatchedSync *sync)
{
    Bench *bench = context;
    bench->printed = arena_format(&bench->arena, "%s%c%x ", bench->printed, "SEBWF"[sync->kind], sync -> lanes[0]);
}

static Shadowed evaluate(void *context, const ThreadPlace *place, const Instruction *instruction,
                         const Shadowed *sources)
{
    (void)context, (void)place;
    return exact_evaluate(instruction->operation, sources, false, instruction->ptx_line);
}

static void a_watcher_sees_accesses_meetings_and_a_wrap_that_passed_through_memory(void **state)
{
    SET(setup).watcher = &(Watcher){note_access, note_sync, evaluate, *state};
    RUNS(
        KERNEL(k,
               ".local .b32 kept; mul.lo.u32 %r1, %t, 65536; mul.lo.u32 %r1, %r1, 65536; st.local.b32 [kept], %r1; "
               "bar.sync 0;"
               "ld.local.b32 %r2, [kept]; bar.warp.sync 3; mad.wide.u32 %rd1, %r2, 4, %data; st.global.b32 [%rd1], 1;"),
        1, 2);
    assert_string_equal(SET(printed), "S3 st.local.b32+0 B3 ld.local.b32+0 W3 st.global.b32+17179869184 E0 ");
}

static void count_bytes_within_pages(void *context, const WatchedAccess *access)
{
    assert_true(access->address % 4096 + access->bytes <= 4096);
    *(uint32_t *)context += access->bytes;
}

static void a_watcher_sees_a_long_copy_in_pieces(void **state)
{
    uint32_t bytes = 0;
    SET(setup).watcher = &(Watcher){.access = count_bytes_within_pages, .context = &bytes};
    RUNS(KERNEL(k, ".shared .align 16 .b8 tile[12000]; st.shared.b32 [tile+11996], 7;"
                   "cp.async.bulk.global.shared::cta.bulk_group [%data], [tile], 12000;"),
         1, 1);
    assert_int_equal(WORD(2999), 7);
    assert_int_equal(bytes, 4 + 2 * 12000);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, open_bench, close_bench)
    const struct CMUnitTest tests[] = {
        TEST(every_thread_of_a_grid_runs_once),
        TEST(a_buffer_of_100_gibibytes_costs_only_its_written_pages),
        TEST(accesses_stop_at_the_end_of_their_memory),
        TEST(accesses_of_each_shape_move_their_own_elements),
        TEST(a_fault_gives_the_thread_the_address_and_the_allocation),
        TEST(what_is_not_supported_stops_a_run_only_if_it_is_reached),
        TEST(lanes_join_again_after_a_branch_and_after_a_loop),
        TEST(lanes_meet_at_different_instructions_and_do_not_wait_for_those_that_exit),
        TEST(a_lock_passes_between_the_threads_of_a_warp),
        TEST(blocks_wait_for_blocks_that_have_not_started),
        TEST(warps_wait_for_later_warps_and_part_at_barriers_of_their_own),
        TEST(waiting_at_different_barriers_is_a_deadlock),
        TEST(the_stop_flag_ends_a_loop_and_says_where),
        TEST(variables_and_function_pointers_last_from_kernel_to_kernel),
        TEST(printf_comes_in_order_of_block_and_cannot_write_memory),
        TEST(a_failed_assertion_has_a_line_for_its_thread),
        TEST(the_heap_runs_out_is_used_again_and_notices_a_second_free),
        TEST(an_approximation_can_be_made_to_err_unless_it_is_exact),
        TEST(a_synchronising_vector_is_never_seen_in_part),
        TEST(reserved_shared_memory_lies_between_the_static_and_the_dynamic),
        TEST(a_parameter_can_be_read_as_global_memory),
        TEST(a_kernel_that_needs_clusters_is_refused),
        TEST(a_watcher_sees_a_long_copy_in_pieces),
        TEST(fusing_flushing_and_approximating_can_be_switched),
        TEST(a_watcher_sees_accesses_meetings_and_a_wrap_that_passed_through_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
