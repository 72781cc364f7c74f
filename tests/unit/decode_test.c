#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "base/strings.h"
#include "ir/code/place.h"
#include "ir/code/print.h"

// The statements under test start on line 5. Registers are numbered in this order, from r0.
#define KERNEL                                                                                                         \
    ".version 8.0\n.target sm_90\n"                                                                                    \
    ".entry k(.param .u8 small, .param .u64 large) {\n"                                                                \
    ".reg .b32 a, b; .reg .b64 x, y; .reg .pred p, q; .reg .b16 h, g;\n%s\n}\n%s"

static Arena arena;
static Error error;

static bool try_decode(const char *text, const char *kernel, Program *program)
{
    PtxModule *module = ARENA_NEW(&arena, PtxModule, 1);
    return ptx_parse(&arena, "t.ptx", text, strlen(text), module, &error) &&
           code_decode(&arena, module, ptx_find_function(module, kernel), program, &error);
}

static Program decode(const char *statements, const char *rest)
{
    Program program = {0};
    if (!try_decode(arena_format(&arena, KERNEL, statements, rest), "k", &program)) fail_msg("%s", error.message);
    return program;
}

// All of the kernel's instructions but the closing return, parted by semicolons.
static const char *listing(const Program *program)
{
    enum { ROOM = 1024 };
    char *text = arena_allocate(&arena, ROOM, 1);
    FILE *stream = fmemopen(text, ROOM, "w");
    for (uint32_t i = 0; i + 1 < program->functions[0].instruction_count; i++) {
        if (i) fputs("; ", stream);
        code_print_instruction(stream, program, &program->functions[0].instructions[i]);
    }
    fclose(stream);
    return text;
}

static void assert_listings(const char *const cases[][2], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        Program program = decode(cases[i][0], "");
        assert_string_equal(listing(&program), cases[i][1]);
    }
}

static void lowers_each_statement(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"@!p ld.global.nc.s32 x, [y+-4];", "@!r4 r8 = load.global.s32 r3 (4 bytes at -4); @!r4 r2 = widen.s64.s32 r8"},
        {"st.shared.u32 [a], x;", "r8 = narrow.u32.u64 r2; store.shared.u32 r0, r8 (4 bytes at +0)"},
        {"cvt.s64.s32 x, y;", "r8 = narrow.u32.u64 r3; r2 = widen.s64.s32 r8"},
        {"add.u32 a, a.b0, b;", "r0 = unknown.u32 r0, r1 (add.u32)"}, // a selector is never ignored
        {"cvt.u32.s32 a, b;", "r0 = mov.u32 r1"},
        {"cvt.sat.u32.s32 a, b;", "r0 = convert.sat.u32.s32 r1"},
        {"mad.wide.s32 x, a, -1, y;", "r2 = mad_wide.s64.s32 r0, 0xffffffff, r3"},
        {"mov.b64 {_, a}, x;", "r0 = unpack.b32.b64 r2, 1"},
        {"ld.param.u64 x, [large];", "r2 = load.kernel.u64 &large (8 bytes at +0)"},
        {".param .b32 t; st.param.b32 [t], 1;", "store.local.b32 &t, 1 (4 bytes at +0)"},
        {".reg .b128 w; ld.b128 w, [x];", "r8, r9 = load.b64 r2 (16 bytes at +0)"},
        {"ld.global.L2::cache_hint.b32 {a}, [x], y;", "r0 = load.global.b32 r2 (4 bytes at +0)"},
        {"atom.cas.b32 a, [x], b, 2;", "r0 = atomic.mode9.b32 r2, r1, 2 (4 bytes at +0)"},
        {"cp.async.cg.shared.global [a], [x+16], 16, p;",
         "r8 = add.s64 r2, 16; r9 = select.u32 0, 16, r4; copy_async.global.b32 r0, r8, r9 (16 bytes at +0)"},
        {"cp.async.ca.shared.global.L2::cache_hint [a], [x], 4, y;", "copy_async.global.b32 r0, r2, 4 (4 bytes at +0)"},
        {"bar.red.popc.u32 a, 1, p;", "r0 = barrier.mode2.u32 1, 0, r4"},
        {"shfl.sync.up.b32 a|p, b, 1, 0, -1;", "r0, r4 = shuffle.mode1.b32 r1, 1, 0, 0xffffffff"},
        {"nanosleep.u32 a; fence.sc.gpu;", "nop; nop"},
        {"bra l; { bra l; l: } exit; l: trap;", "branch 3; branch 2; exit"},
        {"{ .reg .b32 a, t1<2>; mov.b32 a, t11; } mov.b32 a, 0;", "r8 = mov.b32 r9; r0 = mov.b32 0"},
    };
    assert_listings(CASES, COUNT_OF(CASES));
}

// mode1 marks an address that is written.
static void describes_each_address_and_number(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"mbarrier.arrive.expect_tx.shared.b64 x, [a+8], b;",
         "unknown.mode1.shared r0 (8 bytes at +8); "
         "r2 = unknown.shared.b64.s32 r1 (mbarrier.arrive.expect_tx.shared.b64, numbers 0x1)"},
        {"mbarrier.try_wait.phase_type::primary.b64 p|q, h, [x], y;",
         "unknown r2 (8 bytes at +0); r4, r5, r6 = unknown.b64 r3 (mbarrier.try_wait.phase_type::primary.b64)"},
        {"cp.async.mbarrier.arrive.b64 [a];",
         "unknown.mode1.shared r0 (8 bytes at +0); unknown.b64 (cp.async.mbarrier.arrive.b64)"},
        {"tcgen05.ld.red.32x32b.x2.max.u32 {a, h}, b, [g];",
         "r0, r6, r1 = unknown.u32 r7 (tcgen05.ld.red.32x32b.x2.max.u32)"},
        {"st.async.v4.b32 [x], {a, a, 0, 0}, [y];",
         "unknown.mode1 r2 (16 bytes at +0); unknown.mode1 r3 (8 bytes at +0); "
         "unknown.b32 r0, r0 (st.async.v4.b32, writes shared)"},
        {"red.async.global.add.u64 [x], y;",
         "unknown.mode1.global r2 (8 bytes at +0); unknown.global.u64 r3 (red.async.global.add.u64, writes global)"},
        {"cp.async.bulk.shared::cta.global [a], [x], b, [a+64];",
         "unknown.mode1.shared r0 (16 bytes at +0); unknown.global r2 (16 bytes at +0); "
         "unknown.mode1.shared r0 (8 bytes at +64); "
         "unknown.global.s32 r1 (cp.async.bulk.shared::cta.global, numbers 0x1, writes shared)"},
        {"cp.async.bulk.prefetch.L2.global [x], b;",
         "unknown.global r2 (16 bytes at +0); unknown.global.s32 r1 (cp.async.bulk.prefetch.L2.global, numbers 0x1)"},
        {"cp.reduce.async.bulk.tensor.2d.add.bulk_group [x, {a, b}], [a], y;",
         "unknown r2 (64 bytes at +0); unknown.shared r0 (16 bytes at +0); "
         "unknown.s32 r0, r1, r3 (cp.reduce.async.bulk.tensor.2d.add.bulk_group, numbers 0x3, writes global)"},
        {"@!p stmatrix.m8n8.x2.b16 [x], {a, b};",
         "r8 = compare.lt.pred.u32 %laneid, 16; r9 = not.pred r4; r10 = and.pred r8, r9; "
         "@r10 unknown.mode1 r2 (16 bytes at +0); @!r4 unknown.b16 r0, r1 (stmatrix.m8n8.x2.b16, writes shared)"},
        {"wmma.load.a.m16n16k16.shared.s8 {a, b}, [x], b;",
         "unknown.shared r2 (8 bytes at +0); "
         "r0, r1 = unknown.shared.s8.s32 r1 (wmma.load.a.m16n16k16.shared.s8, numbers 0x1)"},
        {"sust.b.2d.b16.trap [x, {a, b}], {h};",
         "unknown.b16.s32 r0, r1, r2, r6 (sust.b.2d.b16.trap, numbers 0x3, writes global)"},
        {"tex.a1d.v2.f16.f32 {h, g}, [x, {a, b}];",
         "r6, r7 = unknown.f16.s32 r0, r2, r1 (tex.a1d.v2.f16.f32, numbers 0x1)"},
        {"tex.1d.v2.f16.f32 {h, g}, [x, {a}];", "r6, r7 = unknown.f16 r2, r0 (tex.1d.v2.f16.f32)"},
    };
    assert_listings(CASES, COUNT_OF(CASES));
}

static void what_is_not_known_may_do_anything(void **state)
{
    (void)state;
    // The statement, what follows the kernel, the part of the reason that names it, and the registers that it writes.
    static const struct {
        const char *statement, *rest, *name;
        unsigned results;
    } CASES[] = {
        {"future.b32 {a, b}, [x], 1, h;", "", "instruction `future.b32`", 4},
        {"add.future.s32 a, a, b;", "", "`add.future.s32`", 3},
        {"ld.global.future.b32 a, [x];", "", "`ld.global.future.b32`", 2},
        {"tcgen05.ld.sp::2:4 a, [b];", "", "`tcgen05.ld.sp::2:4`", 2},
        {"fence.future;", "", "`fence.future`", 0},
        {"mbarrier.init.future.b64 [x], a;", "", "`mbarrier.init.future.b64`", 2},
        {"neg.s16 h, a, b;", "", "`neg.s16` with 3 operands", 3},
        {"cp.async.bulk.prefetch.tensor.1d [x, y, {a}];", "", "`cp.async.bulk.prefetch.tensor.1d`", 3},
        {".future 1, two\nexit;", "", "directive `.future`", 0},
        {"", ".future 1 { 2 }\n", "directive `.future`", 0},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Program program = decode(CASES[i].statement, CASES[i].rest);
        const Instruction *first = program.functions->instructions;
        if (!first->not_known || !strstr(first->not_known, CASES[i].name)) fail_msg("%s is not named", CASES[i].name);
        assert_true(first->touches_memory && first->writes_shared && first->writes_global);
        assert_int_equal(first->result_count, CASES[i].results);
        assert_int_equal(first[1].operation.op, strstr(CASES[i].statement, "exit") ? OP_EXIT : OP_RETURN);
    }
}

static void a_newer_version_may_have_other_names(void **state)
{
    (void)state;
    static const char TEXT[] = ".version %s\n.target sm_90\n.entry k() %s { .reg .b32 a; mov.b32 a, %s; }";
    Program program;
    assert_false(try_decode(arena_format(&arena, TEXT, "9.0", "", "%future"), "k", &program));
    assert_true(try_decode(arena_format(&arena, TEXT, "10.0", "", "%future"), "k", &program));
    assert_string_equal(program.functions->instructions->not_known, "the special register `%future` is not known");
    assert_true(try_decode(arena_format(&arena, TEXT, "9.0", ".future a, 1 .maxntid 8", "0"), "k", &program));
    assert_string_equal(program.functions->instructions->not_known, "the directive `.future` is not known");
    assert_int_equal(program.max_block_threads, 8);
}

// Runs straight-line code in lane 5, and returns what it leaves in `a`.
static uint64_t run(const char *statements)
{
    const Function *function = decode(statements, "").functions;
    uint64_t *registers = ARENA_NEW(&arena, uint64_t, function->register_count);
    for (const Instruction *at = function->instructions; at->operation.op != OP_RETURN; at++) {
        assert_int_equal(OP_FACTS[at->operation.op].role, ROLE_PURE);
        if (at->guard != NO_INDEX && registers[at->guard] == at->guard_negated) continue;
        uint64_t sources[MAX_PURE_SOURCES] = {0};
        for (uint32_t i = 0; i < at->source_count; i++) {
            Operand source = at->sources[i];
            sources[i] = source.kind == OPERAND_REGISTER  ? registers[source.index]
                         : source.kind == OPERAND_SPECIAL ? 5
                                                          : source.value;
        }
        registers[at->results[0].index] = operation_evaluate(at->operation, sources);
    }
    return registers[0];
}

#define BOTH "selp.b32 a, 2, 0, p; @q or.b32 a, a, 1;"

static void keeps_the_meaning(void **state)
{
    (void)state;
    static const struct {
        const char *statements;
        uint64_t value;
    } CASES[] = {
        {"mov.b32 b, 0x180; cvt.s8.s32 a, b;", 0xffffff80},
        {"mov.b32 b, 0x180; cvt.u8.s32 a, b;", 0x80},
        {"mov.b32 b, 0x180; cvt.s32.s8 a, b;", 0xffffff80},
        {"mov.b64 x, {1, 2, 3, 4}; mov.b64 {b, a}, x;", 0x40003},
        {"mov.b32 b, 7; mov.v2.b32 {b, a}, {a, b};", 7},
        {"mov.f32 a, 0.1;", 0x3dcccccd},
        {"cvt.rn.f16x2.f32 a, 1.0, 2.0;", 0x3c004000},
        {"setp.lo.u32 p|q, 1, -1;" BOTH, 2},
        {"setp.lt.s32 p|q, 1, -1;" BOTH, 1},
        {"mov.pred p, -1; @p setp.eq.and.s32 p|q, 1, 2, p;" BOTH, 1},
        {"setp.eq.or.s32 p|q, 1, 2, !p;" BOTH, 3},
        {"mov.b32 a, 0x3c004000; mov.b32 b, 0x40003c00; setp.lt.f16x2 p|q, a, b;" BOTH, 1},
        {"mov.b32 a, 0x3c004000; mov.b32 b, 0x40003c00; set.lt.f16x2.f16x2 a, a, b;", 0x3c000000},
        {"set.ge.u32.f32 a, 2.0, 1.0;", 0xffffffff},
        {"set.ne.f32.s32 a, 2, 1;", 0x3f800000},
        {"slct.b32.s32 a, 1, 2, -1;", 2},
        {"cnot.b32 a, 0;", 1},
        {"lop3.b32 a, 0xf0, 0xcc, 0xaa, 0x96;", 0x96},
        {"lop3.or.b32 b|p, 1, 2, 4, 0xfe, q;" BOTH, 2},
        {"mad.hi.u32 a, 0x80000000, 6, 1;", 4},
        {"mul24.lo.s32 a, 0x7fffffff, 3;", 0xfffffffd},
        {"mad24.hi.u32 a, 0xffffffff, 0x100, 1;", 0x10000},
        {"szext.clamp.s32 a, 0x18, 4;", 0xfffffff8},
        {"szext.clamp.u32 a, 0x18, 256;", 0x18},
        {"max.f32 a, 1.0, -4.0, 2.0;", 0x40000000},
        {"max.abs.f32 a, 1.0, -4.0, 2.0;", 0x40800000},
        {"dp4a.s32.u32 a, 0xff, 0xff, 1;", 0xffffff02},
        {"add.cc.u32 b, -1, 1; addc.cc.u32 b, -1, 0; addc.u32 a, 5, 0;", 6},
        {"sub.cc.u32 b, 0, 1; subc.cc.u32 b, 0, 0; subc.u32 a, 5, 0;", 4},
        {"sub.cc.u32 b, 2, 1; addc.u32 a, 0x70, 0;", 0x71},
        {"add.cc.u32 b, 2, 1; subc.u32 a, 0x70, 0;", 0x6f},
        {"mad.lo.cc.u32 b, -1, -1, -1; madc.hi.u32 a, -1, -1, 0;", 0xffffffff},
        {"mov.u32 a, %lanemask_lt;", 0x1f},
        {"mov.u32 a, %lanemask_gt;", 0xffffffc0},
        {"mov.u16 h, %tid.x; cvt.u32.u16 a, h;", 5},
        {"cvta.shared.u64 x, 8; isspacep.shared p, x; isspacep.global q, x;" BOTH, 2},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        uint64_t value = run(CASES[i].statements);
        if (value != CASES[i].value) fail_msg("%s gives %#lx", CASES[i].statements, value);
    }
}

static const Variable *variable(const Program *program, const char *name)
{
    uint32_t i = 0;
    while (!string_equals(program->variables[i].name, name)) assert_in_range(++i, 0, program->variable_count - 1);
    return &program->variables[i];
}

static void lays_out_variables(void **state)
{
    (void)state;
    Program program = decode(".local .b8 one; .local .align 8 .b8 two[9]; mov.u32 a, rest; .shared .b8 tile[5];"
                             "mov.u64 x, links;",
                             ".extern .shared .align 16 .b8 rest[]; .func f() { ret; }"
                             ".const .s16 rows[][2] = {{-2}, {3, 4}}; .global .b8 unused[9];"
                             ".global .u64 links[3] = {generic(rows) + 2, f, 0xFF00(0x1234)};");
    assert_int_equal(variable(&program, "large")->address, 8);
    assert_int_equal(program.parameter_bytes, 16);
    assert_int_equal(variable(&program, "two")->address, 8);
    assert_int_equal(program.functions[0].frame_bytes, 32);
    assert_int_equal(variable(&program, "rest")->address, 16);
    assert_int_equal(program.static_shared_bytes, 16);

    const Variable *rows = variable(&program, "rows"), *links = variable(&program, "links");
    assert_true(rows->address >= MODULE_VARIABLES);
    assert_true(links->address > rows->address + 4096);
    assert_memory_equal(rows->initializer, ((int16_t[]){-2, 0, 3, 4}), 8);
    assert_memory_equal(links->initializer, ((uint64_t[]){rows->address + 2, FUNCTION_ADDRESSES + 1, 0x12}), 24);
    assert_true(program.function_count == 2 && program.functions[1].is_defined);
    assert_int_equal(program.variable_count, 8);
}

static void tells_a_calls_parameters_from_the_kernels(void **state)
{
    (void)state;
    Program program = decode("ld.param.b64 x, [y]; call f;",
                             ".func f() { .reg .b64 x; ld.param.b64 x, [x]; ld.param::entry.b64 x, [x]; }");
    assert_int_equal(program.functions[0].instructions[0].operation.space, SPACE_KERNEL);
    assert_int_equal(program.functions[1].instructions[0].operation.space, SPACE_LOCAL);
    assert_int_equal(program.functions[1].instructions[1].operation.space, SPACE_KERNEL);
}

static void reads_the_limits_of_a_block(void **state)
{
    (void)state;
    Program program = {0};
    assert_true(try_decode(".version 8.0 .target sm_90 .entry k .maxntid 16, 4 .reqntid 8, 2 {}", "k", &program));
    assert_int_equal(program.max_block_threads, 64);
    assert_memory_equal(program.required_block, ((uint32_t[]){8, 2, 1}), sizeof program.required_block);
}

static void finds_the_users_line(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {".loc 1 7 3, function_name f, inlined_at 1 9 1", "src/cuda/include/mine.cu:7"},
        {".loc 2 5 1, function_name f, inlined_at 1 9 1\n.loc 2 6 1, function_name f, inlined_at 2 5 1",
         "src/cuda/include/mine.cu:9"},
        {".loc 2 5 1\n.loc 2 6 1, function_name f, inlined_at 2 5 1", "/usr/local/cuda/include/x.h:6 (toolkit)"},
        {".loc 3 2 1 // standard.py:2:1 @[ core.py:4:1 @[ my kernel.py:16:3 ] ]", "/work dir/my kernel.py:16"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Program program = decode(arena_format(&arena, "%s\nexit;", CASES[i][0]),
                                 ".file 1 \"src/cuda/include/mine.cu\" .file 2 \"/usr/local/cuda/include/x.h\""
                                 ".file 3 \"/lib/triton/language/standard.py\" .file 4 \"/work dir\" \"my kernel.py\"");
        SourcePlace place = program.functions[0].instructions[0].place;
        assert_string_equal(
            arena_format(&arena, "%s:%u%s", place.file, place.line, place.in_toolkit ? " (toolkit)" : ""), CASES[i][1]);
    }
}

static void refuses_what_makes_no_sense(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {".reg .b32 %r<4>; mov.b32 a, %r4;", "'%r4' is not declared"},
        {"{ .reg .b32 t; } mov.b32 t, 0;", "'t' is not declared"},
        {"{ l: } bra l;", "there is no label 'l'"},
        {"@a ret;", "the guard 'a' is not a declared predicate"},
        {"add.s32 a, b;", "'add.s32' has too few operands"},
        {"add.s64 a, x, y;", "'add.s64' needs a register of its own width"},
        {"add.s32 a, p, b;", "'add.s32' mixes up a predicate and a number"},
        {"ld.v4.b32 {a, b}, [x];", "'ld.v4.b32' needs a vector of its own length"},
        {"st.b32 x, a;", "'st.b32' needs an address"},
        {"l: bra.future l;", "this form of 'bra.future' is not known"},
        {".reg .b32 r<4000000000>;", "a function may declare at most"},
        {".local .b8 t[1 << 40];", "'t' does not fit"},
        {".const .b8 t[1] = {1, 2};", "'t' has more values than room"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Program program;
        assert_false(try_decode(arena_format(&arena, KERNEL, CASES[i][0], ""), "k", &program));
        if (!string_after(error.message, arena_format(&arena, "t.ptx:5: %s", CASES[i][1])))
            fail_msg("%s", error.message);
    }
}

static int release(void **state)
{
    (void)state;
    arena_release(&arena);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lowers_each_statement),
        cmocka_unit_test(describes_each_address_and_number),
        cmocka_unit_test(what_is_not_known_may_do_anything),
        cmocka_unit_test(a_newer_version_may_have_other_names),
        cmocka_unit_test(keeps_the_meaning),
        cmocka_unit_test(lays_out_variables),
        cmocka_unit_test(tells_a_calls_parameters_from_the_kernels),
        cmocka_unit_test(reads_the_limits_of_a_block),
        cmocka_unit_test(finds_the_users_line),
        cmocka_unit_test(refuses_what_makes_no_sense),
    };
    return cmocka_run_group_tests(tests, NULL, release);
}
