// Each rewrite is printed, parsed again and run beside the original in the emulator.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>

#include "check/advice/neighbours.h"
#include "decoded_kernel.h"
#include "emu/thread/thread.h"
#include "front/ptx/print.h"
#include "front/toolkit/assemble.h"
#include "opt/tune/merge.h"
#include "opt/tune/narrow.h"
#include "opt/widen/widen.h"

#define FIRST UINT64_C(0x7f0000000000)
#define SECOND (FIRST + BUFFER_BYTES)

enum { BUFFER_BYTES = 512, THREADS = 4, ROOM = 16 << 20, PROGRAMS = 400, ASSEMBLED_PROGRAMS = 12, FIRST_BODY_LINE = 9 };

typedef struct {
    Arena *arena;
    PtxModule module;
    PtxBody body;
} Kernel;

typedef struct {
    uint64_t words[2 * BUFFER_BYTES / 8];
} Contents;

static PtxModule parse(Arena *arena, const char *text)
{
    PtxModule module;
    Error error;
    if (!ptx_parse(arena, "test.ptx", text, strlen(text), &module, &error)) fail_msg("%s\n%s", error.message, text);
    return module;
}

// k(char *a, char *b, int64_t n), with the thread's index in %t.
static Kernel kernel_of(Arena *arena, const char *body)
{
    const char *text = arena_format(
        arena,
        ".version 8.0\n.target sm_90\n.address_size 64\n.entry k(.param .u64 a, .param .u64 b, .param .u64 n) {\n"
        ".reg .pred %%p<4>; .reg .b16 %%h<8>; .reg .b32 %%r<8>, %%t; .reg .f32 %%f<8>;\n"
        ".reg .b64 %%d<8>, %%a, %%b, %%n, %%at, %%out;\n"
        "ld.param.u64 %%a, [a]; ld.param.u64 %%b, [b]; ld.param.u64 %%n, [n]; mov.u32 %%t, %%tid.x;\n"
        "cvta.to.global.u64 %%a, %%a; cvta.to.global.u64 %%b, %%b;\n%s\nret;\n}\n",
        body);
    Kernel kernel = {arena, parse(arena, text), {0}};
    Error error;
    if (!ptx_parse_body(arena, &kernel.module, kernel.module.functions.items, &kernel.body, &error))
        fail_msg("%s", error.message);
    return kernel;
}

static const char *printed(const Kernel *kernel)
{
    char *text;
    size_t length;
    Error error;
    FILE *stream = open_memstream(&text, &length);
    assert_true(ptx_print(stream, kernel->arena, &kernel->module, (const PtxBody *[]){&kernel->body}, &error));
    assert_int_equal(fclose(stream), 0);
    const char *copy = arena_text(kernel->arena, text, length);
    free(text);
    return copy;
}

static Contents run(const Kernel *kernel, uint64_t n)
{
    Arena *arena = kernel->arena;
    PtxModule module = parse(arena, printed(kernel));
    Program program;
    Error error;
    if (!code_decode(arena, &module, 0, &program, &error)) fail_msg("%s\n%s", error.message, printed(kernel));
    Memory memory = {.arena = arena, .room = ROOM};
    const uint64_t arguments[] = {FIRST, SECOND, n};
    Contents contents;
    for (size_t i = 0; i < COUNT_OF(arguments); i++)
        memory_write(&memory, KERNEL_WINDOW + 8 * i, 8, arguments[i], NULL);
    for (size_t i = 0; i < COUNT_OF(contents.words); i++)
        memory_write(&memory, FIRST + 8 * i, 8, (i + 1) * UINT64_C(0x9e3779b97f4a7c15), NULL);
    BlockSetup setup = {.program = &program,
                        .layouts = layout_program(arena, &program),
                        .grid = {1, 1, 1},
                        .block = {THREADS, 1, 1},
                        .global = &memory,
                        .steps = 1 << 20,
                        .room = ROOM};
    if (block_run(block_create(arena, &setup)) != RUN_FINISHED) fail_msg("it did not finish:\n%s", printed(kernel));
    for (size_t i = 0; i < COUNT_OF(contents.words); i++) contents.words[i] = memory_read(&memory, FIRST + 8 * i, 8);
    return contents;
}

static void assert_same(const Kernel *original, const Kernel *rewritten, uint64_t n)
{
    Contents before = run(original, n), after = run(rewritten, n);
    if (memcmp(&before, &after, sizeof before) != 0)
        fail_msg("%s\ndiffers from\n%s", printed(rewritten), printed(original));
}

static void assert_assembles(const Kernel *kernel)
{
    const char *text = printed(kernel);
    Assembly assembly;
    Error error;
    if (!assemble(kernel->arena, (Bytes){text, strlen(text)}, (Arch){90, 0}, (StringList){0}, &assembly, &error))
        fail_msg("%s\n%s", error.message, text);
}

static unsigned below(uint64_t *seed, size_t bound)
{
    *seed = *seed * UINT64_C(6364136223846793005) + 1442695040888963407;
    return (unsigned)((*seed >> 33) % bound);
}

#define ADD(arena, lines, ...) LIST_PUSH(arena, lines, arena_format(arena, __VA_ARGS__))

// The operands stay below 2^15, so that every result fits.
static const char *random_arithmetic(Arena *arena, uint64_t *seed)
{
    static const char *const STEPS[] = {
        "add.s64 %d6, %d0, %d1;",
        "sub.s64 %d6, %d0, %d1;",
        "mul.lo.s64 %d6, %d0, %d1;",
        "mad.lo.s64 %d6, %d0, %d1, %d0;",
        "or.b64 %d7, %d1, 1; div.s64 %d6, %d0, %d7;",
        "or.b64 %d7, %d1, 1; rem.s64 %d6, %d0, %d7;",
        "min.s64 %d6, %d0, %d1;",
        "max.u64 %d6, %d0, %d1;",
        "xor.b64 %d6, %d0, %d1;",
        "not.b64 %d6, %d0;",
        "abs.s64 %d6, %d0;",
        "shl.b64 %d6, %d0, 7;",
        "shr.s64 %d6, %d0, 40;",
        "shr.u64 %d6, %d0, 63;",
        "shr.u64 %d6, %d0, 50;",
        "mul.hi.s64 %d6, %d0, 6148914691236517206;",
        "setp.lt.u64 %p0, %d0, %d1; selp.b64 %d6, %d0, -5, %p0;",
        "mov.b64 %d6, %d0; setp.gt.s64 %p0, %d0, 3; @!%p0 neg.s64 %d6, %d1;",
        "cvt.u32.u64 %r0, %d0; mul.wide.s32 %d6, %r0, -9;",
        "cvt.u16.u64 %h0, %d0; cvt.u64.u16 %d6, %h0;",
        "cvt.s64.s32 %d6, %d1;",
        "mov.b64 {%r0, %r1}, %d0; mov.b64 %d6, {%r0, %r1};",
        "{ .reg .b64 inner; add.s64 inner, %d0, 1; sub.s64 %d6, inner, %d1; }",
        "add.s64 %d5, %d0, %n; setp.ne.s64 %p0, %d5, 0; selp.b64 %d6, 1, 2, %p0;",
    };
    StringList lines = {0};
    ADD(arena, lines, "cvt.u64.u32 %%d0, %%t; neg.s64 %%d1, %%n; mad.wide.u32 %%out, %%t, 64, %%a;");
    for (int i = 0; i < 8; i++) {
        unsigned kept = below(seed, 2);
        ADD(arena, lines, "%s st.global.u64 [%%out+%d], %%d6;", STEPS[below(seed, COUNT_OF(STEPS))], 8 * i);
        ADD(arena, lines, "add.s64 %%d6, %%d6, %u; rem.s64 %%d%u, %%d6, 32749;", below(seed, 3), kept);
    }
    return strings_join(arena, lines, "\n");
}

// What `tune` knows of a kernel's values in the launches with `n` from 0 to `most`.
static Ranges ranges_of(const Kernel *kernel, uint64_t most)
{
    Arena *arena = kernel->arena, scratch = {0};
    KernelForm *form = ARENA_NEW(arena, KernelForm, 1);
    assert_null(form_decode(arena, &kernel->module, 0, kernel->body, form));
    assert_null(form_build_ssa(arena, &scratch, form));
    form_number_values(form);
    assert_null(ssa_validate(&form->ssa));
    uint32_t n = number_parameter(&form->values, 2, 0, 64);
    PathGuards *guards = ARENA_NEW(arena, PathGuards, 1);
    *guards = path_guards_find(arena, form);
    Ranges ranges = ranges_create(arena, form, guards, countdowns_find(arena, form, guards));
    ranges_assume(&ranges, n, 0, most);
    assert_true(ranges_solve(&ranges));
    return ranges;
}

static Kernel narrowed_for(const Kernel *original, uint64_t most, unsigned *operations)
{
    Ranges ranges = ranges_of(original, most);
    Narrowed narrowed = narrow_body(original->arena, &ranges, (Conditions){0});
    *operations += narrowed.narrowed;
    return (Kernel){original->arena, original->module, narrowed.body};
}

static void narrowing_keeps_the_meaning(void **state)
{
    enum { MOST = 30000 };
    unsigned operations = 0;
    for (uint64_t number = 0; number < PROGRAMS; number++) {
        uint64_t seed = number;
        Kernel original = kernel_of(*state, random_arithmetic(*state, &seed));
        Kernel narrowed = narrowed_for(&original, MOST, &operations);
        assert_same(&original, &narrowed, below(&seed, 4) ? below(&seed, MOST) : 1);
        if (number < ASSEMBLED_PROGRAMS) assert_assembles(&narrowed);
        arena_release(*state);
    }
    assert_true(operations > 10 * PROGRAMS);
}

static void indices_are_narrowed_and_data_is_not(void **state)
{
    Kernel original = kernel_of(*state, "cvt.u64.u32 %d0, %t; mov.b64 %d4, 0;\n"
                                        "L: div.s64 %d1, %d0, 3; shl.b64 %d2, %d1, 3; add.s64 %at, %a, %d2;\n"
                                        "ld.global.u64 %d3, [%at]; mul.lo.s64 %d3, %d3, 31; add.s64 %d4, %d4, %d3;\n"
                                        "add.s64 %d0, %d0, 4; setp.lt.s64 %p0, %d0, %n; @%p0 bra L;\n"
                                        "mad.wide.u32 %out, %t, 8, %b; st.global.u64 [%out], %d4;");
    Kernel narrowed = narrowed_for(&original, 1000, &(unsigned){0});
    assert_same(&original, &narrowed, 90);
    assert_null(strstr(printed(&narrowed), "div.s64"));
    assert_null(strstr(printed(&narrowed), "setp.lt.s64"));
    assert_non_null(strstr(printed(&narrowed), "mul.lo.s64 %d3"));
}

static RunList runs_of(const Kernel *kernel)
{
    KernelView *view = ARENA_NEW(kernel->arena, KernelView, 1);
    Error error;
    assert_true(view_kernel(kernel->arena, &kernel->module, 0, (Signature){0}, view, &error));
    return neighbours_find(kernel->arena, view);
}

// Mostly walks through a buffer, with a jump or a change of direction now and then.
static const char *random_accesses(Arena *arena, uint64_t *seed)
{
    static const struct {
        const char *type, *registers;
        unsigned bytes;
    } KINDS[] = {{"u8", "%h", 1},  {"s8", "%r", 1},  {"s16", "%d", 2}, {"u16", "%h", 2},   {"f32", "%f", 4},
                 {"u32", "%r", 4}, {"s32", "%d", 4}, {"u64", "%d", 8}, {"v2.u16", "%h", 4}};
    StringList lines = {0};
    ADD(arena, lines, "mad.wide.u32 %%at, %%t, 64, %%a; mad.wide.u32 %%out, %%t, 64, %%b;");
    for (int i = 0; i < 4; i++)
        ADD(arena, lines, "mov.b16 %%h%d, %d; mov.b32 %%r%d, %d; mov.b32 %%f%d, %%t; mov.b64 %%d%d, -%d;", i, i, i, i,
            i, i, i);
    unsigned offset = 0, is_store = 0, is_second = 0;
    for (int i = 0; i < 24; i++) {
        if (!below(seed, 5)) offset = 4 * below(seed, 8), is_store = below(seed, 2), is_second = below(seed, 2);
        unsigned kind = below(seed, COUNT_OF(KINDS));
        while (offset % KINDS[kind].bytes) kind = below(seed, COUNT_OF(KINDS));
        const char *type = KINDS[kind].type, *base = is_second ? "%out" : "%at";
        const char *data =
            *type == 'v' ? "{%h0, %h1}" : arena_format(arena, "%s%u", KINDS[kind].registers, below(seed, 4));
        if (is_store)
            ADD(arena, lines, "st.global.%s [%s+%u], %s;", type, base, offset,
                *type == 'u' && !below(seed, 4) ? "77" : data);
        else
            ADD(arena, lines, "ld.global.%s %s, [%s+%u];", type, data, base, offset);
        offset = (offset + KINDS[kind].bytes) % 32;
    }
    for (int i = 0; i < 4; i++)
        ADD(arena, lines,
            "st.volatile.global.u64 [%%at+%d], %%d%d; st.volatile.global.u32 [%%out+%d], %%r%d;"
            "st.volatile.global.u16 [%%out+%d], %%h%d;",
            32 + 8 * i, i, 32 + 4 * i, i, 48 + 2 * i, i);
    return strings_join(arena, lines, "\n");
}

static void merging_keeps_the_meaning(void **state)
{
    unsigned merged_count = 0;
    for (uint64_t number = 0; number < PROGRAMS; number++) {
        uint64_t seed = number;
        Kernel original = kernel_of(*state, random_accesses(*state, &seed)), merged = original;
        Ranges ranges = ranges_of(&original, 0);
        Chains chains = chains_find(*state, &ranges, ASSUME_POINTERS, false);
        Narrowed narrowed = narrow_body(*state, &ranges, (Conditions){0});
        merged.body = merge_chains(*state, narrowed.body, &chains, narrowed.positions);
        merged_count += chains.all.count > 0;
        assert_same(&original, &merged, 0);
        if (number < ASSEMBLED_PROGRAMS) assert_assembles(&merged);
        arena_release(*state);
    }
    assert_in_range(merged_count, PROGRAMS * 9 / 10, PROGRAMS);
}

static RunList runs_around(Arena *arena, const char *address, const char *between)
{
    Kernel kernel = kernel_of(arena, arena_format(arena,
                                                  "%s ld.global.u32 %%r0, [%%at]; %s ld.global.u32 %%r1, [%%at+4];\n"
                                                  "add.s32 %%r0, %%r0, %%r1; st.global.u32 [%%b+64], %%r0;",
                                                  address, between));
    return runs_of(&kernel);
}

static void neighbours_need_alignment_and_a_clear_way(void **state)
{
    const char *pairs = "mad.wide.u32 %at, %t, 8, %a;";
    RunList runs = runs_around(*state, pairs, "");
    assert_true(runs.count == 1 && runs.items->bytes == 8 && !runs.items->rival);
    assert_non_null(runs_around(*state, pairs, "st.global.u32 [%b], 0;").items->rival);
    assert_int_equal(runs_around(*state, pairs, "st.global.u32 [%at+8], 0;").count, 1);
    assert_int_equal(runs_around(*state, pairs, "st.global.u32 [%at+4], 0;").count, 0);
    assert_int_equal(runs_around(*state, pairs, "st.global.u32 [%a], 0;").count, 0);
    assert_int_equal(runs_around(*state, pairs, "bar.sync 0;").count, 0);
    assert_int_equal(runs_around(*state, pairs, "membar.gl;").count, 0);
    assert_int_equal(runs_around(*state, "mad.wide.u32 %at, %t, 4, %a;", "").count, 0);
    assert_int_equal(runs_around(*state, "mad.wide.u32 %at, %t, 8, %a; add.s64 %at, %at, 4;", "").count, 0);
    assert_int_equal(runs_around(*state, "add.s64 %at, %a, %n;", "").count, 0);
}

static uint32_t widen_line(Kernel *kernel, uint32_t line, bool is_signed)
{
    StatementFacts *facts = ARENA_NEW(kernel->arena, StatementFacts, kernel->body.count);
    for (uint32_t i = 0; i < kernel->body.count; i++) {
        bool is_faulty = kernel->body.items[i].line == line;
        facts[i] = (StatementFacts){is_faulty, is_signed, .matters = true, .loads_half = is_faulty};
    }
    Widened widened = widen_faults(kernel->arena, kernel->body, facts);
    if (widened.statements) kernel->body = widened.body;
    return widened.statements;
}

// `body` leaves a value in %d0, and starts to go wrong on its second line.
static void assert_widened(Arena *arena, const char *body, bool is_signed, uint64_t n, uint64_t wanted)
{
    Kernel kernel = kernel_of(arena, arena_format(arena, "%s st.global.u64 [%%a], %%d0;", body));
    assert_int_not_equal(run(&kernel, n).words[0], wanted);
    assert_true(widen_line(&kernel, FIRST_BODY_LINE + 1, is_signed));
    assert_int_equal(run(&kernel, n).words[0], wanted);
    assert_assembles(&kernel);
}

static void widening_gives_the_exact_value(void **state)
{
    const uint64_t large = UINT64_C(5) << 32 | 6;
    assert_widened(*state,
                   "cvt.u32.u64 %r0, %n;\nmul.lo.s32 %r1, %r0, %r0;\nadd.s32 %r2, %r1, -1; mul.wide.s32 %d0, %r2, 4;",
                   true, 100000, 39999999996);
    assert_widened(*state, "cvt.u32.u64 %r0, %n;\nadd.s32 %r1, %r0, -1;\ncvt.u64.u32 %d0, %r1;", true, 0, UINT64_MAX);
    assert_widened(*state, "\ncvt.u32.u64 %r0, %n;\ndiv.u32 %r1, %r0, 2; cvt.u64.u32 %d0, %r1;", false, large,
                   large / 2);
    assert_widened(*state, "\nshl.b64 %d1, %n, 32;\nshr.s64 %d0, %d1, 30;", true, large, 4 * large);
    assert_widened(*state, "\ncvt.s64.s32 %d0, %n;\n", true, large, large);
    assert_widened(*state, "\nand.b64 %d0, %n, 4294967292;\n", false, large, large - 2);
    assert_widened(*state, "\nld.param.u32 %r0, [n];\nmul.wide.s32 %d0, %r0, 2;", true, large, 2 * large);
    assert_widened(*state, "cvt.rn.f32.u64 %f0, %n;\ncvt.rzi.s32.f32 %r0, %f0;\ncvt.s64.s32 %d0, %r0;", true,
                   UINT64_C(1) << 40, UINT64_C(1) << 40);
    assert_widened(
        *state,
        "mov.b32 %r0, 0; mov.b64 %d0, 0; cvt.u32.u64 %r1, %n;\nL: add.s32 %r0, %r0, 1073741824;\n"
        "add.s64 %d0, %d0, 1; setp.eq.s64 %p1, %d0, 9; @%p1 bra E; setp.lt.s32 %p0, %r0, %r1; @%p0 bra L; E:",
        true, INT32_MAX, 2);
}

static void widening_refuses_what_it_cannot_repair(void **state)
{
    Kernel kernel = kernel_of(*state, "st.global.u32 [%a], %n;");
    assert_false(widen_line(&kernel, FIRST_BODY_LINE, true));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(narrowing_keeps_the_meaning),    cmocka_unit_test(indices_are_narrowed_and_data_is_not),
        cmocka_unit_test(merging_keeps_the_meaning),      cmocka_unit_test(neighbours_need_alignment_and_a_clear_way),
        cmocka_unit_test(widening_gives_the_exact_value), cmocka_unit_test(widening_refuses_what_it_cannot_repair),
    };
    return cmocka_run_group_tests(tests, open_arena, close_arena);
}
