// The model of fusing against the assembler itself: an addition is fused if its line has become a multiply-add.
// Given PTX files, this prints how often the two agree on those instead.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>

#include "front/ptx/module.h"
#include "front/toolkit/assemble.h"
#include "front/toolkit/disassemble.h"
#include "ir/code/fusion.h"

typedef struct {
    unsigned fused, apart, wrong;
} Tally;

static void tally_kernel(Arena *arena, const Function *kernel, const MachineFunction *machine, Tally *tally)
{
    const Fusion *fusions = fusion_find(arena, kernel);
    for (uint32_t i = 0; i < kernel->instruction_count; i++) {
        const Instruction *sum = &kernel->instructions[i];
        bool is_real = sum->operation.type == TYPE_F32 || sum->operation.type == TYPE_F64;
        if (!is_real || fusions[i].product == NO_INDEX || sum->operation.rounding) continue;
        bool fuses = false, adds = false;
        for (uint32_t j = 0; j < machine->instructions.count; j++) {
            const MachineInstruction *made = &machine->instructions.items[j];
            if (made->ptx_line != sum->ptx_line) continue;
            fuses |= machine_is(made, "FFMA") || machine_is(made, "DFMA");
            adds |= machine_is(made, "FADD") || machine_is(made, "DADD");
        }
        if (!fuses && !adds) continue;
        *(fuses != fusions[i].is_fused ? &tally->wrong : fuses ? &tally->fused : &tally->apart) += 1;
        if (fuses != fusions[i].is_fused) print_error("line %u is %s\n", sum->ptx_line, fuses ? "fused" : "not fused");
    }
}

static void tally_module(Arena *arena, Bytes text, Tally *tally)
{
    PtxModule module;
    Assembly assembly = {0};
    MachineCode code = {0};
    Arch arch;
    Error error;
    if (!ptx_parse(arena, "fusion.ptx", text.data, text.length, &module, &error) ||
        !assembler_target_named(arena, module.target, &arch, &error) ||
        !assemble(arena, text, arch, (StringList){0}, &assembly, &error) ||
        !disassemble(arena, assembly.cubin, &code, &error))
        fail_msg("%s", error.message);
    for (uint32_t i = 0; i < module.functions.count; i++) {
        const MachineFunction *machine = machine_code_find(&code, module.functions.items[i].name);
        Program program;
        if (!module.functions.items[i].is_kernel || !machine) continue;
        if (!code_decode(arena, &module, i, &program, &error)) fail_msg("%s", error.message);
        tally_kernel(arena, program.functions, machine, tally);
    }
}

#define P "mul.f32 p, a, b;"
#define Q "mul.f32 q, c, d;"
#define SCALED "mul.f32 p, a, 0f3f317218;"
#define KEEP(value) "st.global.b32 [m+16], " #value ";"
#define WAIT "L: ld.volatile.global.f32 s, [m+64]; setp.lt.f32 g, s, d; @g bra L;"

// Each leaves its result in r.
static const char *const BODIES[] = {
    P "add.f32 r, p, c;",
    P "sub.f32 r, c, p;",
    P "add.sat.f32 r, p, c;",
    P "neg.f32 q, p; add.f32 r, q, c;",
    P "mov.b32 q, p; add.f32 r, q, c;",
    P "add.f32 s, p, c; add.f32 q, p, s; add.f32 r, q, p;",
    P "bar.sync 0; add.f32 r, p, c;",
    P "mov.b32 r, d; @g add.f32 r, p, c;",
    P "add.f32 r, p, c; mul.f32 s, p, d;",
    P "div.full.f32 s, c, d; add.f32 r, p, s;",
    SCALED WAIT "add.f32 r, p, c;",
    SCALED "@g bra L;" KEEP(d) "L: add.f32 r, p, c;",
    SCALED "div.rn.f32 s, c, d; add.f32 r, p, s;",
    SCALED "add.f32 r, p, d;" WAIT "add.f32 r, r, p;",
    SCALED "add.f32 r, p, d;" WAIT KEEP(p),
    "mul.f32 a, a, b; add.f32 r, a, c;",
    "mul.ftz.f32 p, a, b; add.ftz.f32 r, p, c;",
    "ld.global.v2.f64 {x, y}, [m+32]; mul.f64 x, x, y; sub.f64 y, x, y; cvt.rn.f32.f64 r, y;",

    P "add.f32 r, p, p;",
    P "add.f32 r, p, c;" KEEP(p),
    P "add.f32 r, p, c; fma.rn.f32 s, c, d, p;" KEEP(s),
    P "add.f32 r, p, c; abs.f32 q, p; add.f32 s, q, d;" KEEP(s),
    P "add.ftz.f32 r, p, c;",
    P "div.rn.f32 s, c, d; add.f32 r, p, s;",
    P "sqrt.rn.f32 s, c; add.f32 r, p, s;",
    P "@g bra L;" KEEP(d) "L: add.f32 r, p, c;",
    P WAIT "add.f32 r, p, c;",
    P "add.f32 r, p, d;" WAIT KEEP(p),
    "mul.rn.f32 p, a, b; add.f32 r, p, c;",

    // Of two products, only one can be taken in. The other addition shows which.
    P Q "sub.f32 r, p, q; add.f32 s, p, d;" KEEP(s),
    P Q "sub.f32 r, p, q; add.f32 s, q, a;" KEEP(s),
    P Q "add.f32 s, p, d; sub.f32 r, p, q;" KEEP(s),
    P Q "add.f32 s, q, d; add.f32 s, s, q; sub.f32 r, q, p; add.f32 s, s, p;" KEEP(s),
    P Q "sub.f32 r, p, q; add.f32 s, p, d; add.f32 s, s, q;" KEEP(s),
    P Q "sub.f32 r, q, p; add.f32 s, p, d; add.f32 s, s, q;" KEEP(s),
    P Q "add.f32 s, q, a; sub.f32 r, p, q; add.f32 s, s, p;" KEEP(s),
    P Q "add.f32 r, p, q; add.f32 s, p, d; add.f32 s, s, p; add.f32 s, s, q;" KEEP(s),
};

static void the_model_agrees_with_the_assembler(void **state)
{
    (void)state;
    Arena arena = {0};
    const char *text = ".version 8.5\n.target sm_90\n.address_size 64\n";
    for (size_t i = 0; i < COUNT_OF(BODIES); i++)
        text = arena_format(&arena,
                            "%s.visible .entry k%zu(.param .u64 data) {\n"
                            ".reg .b32 a, b, c, d, p, q, r, s; .reg .b64 m, x, y; .reg .pred g;\n"
                            "ld.param.b64 m, [data]; ld.global.v4.b32 {a, b, c, d}, [m]; setp.gt.s32 g, d, 5;\n"
                            "%s;\nst.global.b32 [m], r;\n}\n",
                            text, i, strings_join(&arena, string_split(&arena, BODIES[i], ";"), ";\n"));
    Tally tally = {0};
    tally_module(&arena, (Bytes){text, strlen(text)}, &tally);
    if (tally.wrong) (void)fputs(text, stderr);
    assert_int_equal(tally.wrong, 0);
    assert_true(tally.fused >= 20 && tally.apart >= 12);
    arena_release(&arena);
}

int main(int count, char **paths)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_model_agrees_with_the_assembler)};
    if (count == 1) return cmocka_run_group_tests(tests, NULL, NULL);
    Tally tally = {0};
    for (int i = 1; i < count; i++) {
        Arena arena = {0};
        Bytes text;
        Error error;
        if (!file_read(&arena, paths[i], &text, &error)) fail_msg("%s", error.message);
        tally_module(&arena, text, &tally);
        arena_release(&arena);
    }
    printf("rightly fused %u, rightly apart %u, wrong %u\n", tally.fused, tally.apart, tally.wrong);
    return 0;
}
