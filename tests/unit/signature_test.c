#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "front/load/demangle.h"
#include "front/load/load.h"
#include "front/load/triton.h"
#include "front/source/declarations.h"
#include "front/toolkit/steps.h"

// Such as "const int * x:p8", where the letter is the kind and the number the size.
static const char *describe(Arena *arena, Signature signature)
{
    StringList parts = {0};
    for (uint32_t i = 0; i < signature.parameter_count; i++) {
        const SourceParameter *parameter = &signature.parameters[i];
        const char *text =
            arena_format(arena, "%s %s:%c%u", parameter->type->spelling, parameter->name ? parameter->name : "",
                         "?biufpas"[parameter->type->kind], (unsigned)parameter -> type -> bytes);
        if (parameter->multiple_of) text = arena_format(arena, "%s%%%u", text, parameter->multiple_of);
        LIST_PUSH(arena, parts, parameter->is_scratch ? "scratch" : text);
    }
    return strings_join(arena, parts, ", ");
}

// `sizes` has a letter for each parameter: 'a' for 1 byte, 'h' for 8.
static PtxFunction kernel_with(Arena *arena, const char *symbol, const char *sizes)
{
    PtxFunction kernel = {.name = symbol};
    for (; *sizes; sizes++) LIST_PUSH(arena, kernel.parameters, (PtxVariable){.bytes = (uint64_t)(*sizes - 'a' + 1)});
    return kernel;
}

static void reads_mangled_names(void **state)
{
    (void)state;
    static const char *const CASES[][4] = {
        {"plain", "h", "plain", ""},
        {"_Z4copyPKfPPvmb", "hhha", "copy", "const float * :p8, void ** :p8, unsigned long :u8, bool :b1"},
        {"_Z4copyPKf", "hh", "copy", ""},
        {"_Z1k5uint36__halfPA4_i", "lbh", "k", "uint3 :s12, __half :f2, int (*) [4] :p8"},
        {"_ZN2ns1kIfLi2EEEvNS_1VIT_iEEl", "xh", "ns::k<float, 2>", "ns::V<float, int> :?24, long :i8"},
        {"__nv_static_18__3017572a_4_t_cu_c__Z2stPi", "h", "st", "int * :p8"},
        {"_ZN29_GLOBAL__N__3017572a_4_t_cu_c2anEi", "d", "(anonymous namespace)::an", "int :i4"},
        {"_ZN27_INTERNAL_3017572a_4_t_cu_c1fEj", "d", "f", "unsigned int :u4"},
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        PtxFunction kernel = kernel_with(&arena, CASES[i][0], CASES[i][1]);
        assert_string_equal(demangle_name(&arena, kernel.name), CASES[i][2]);
        assert_string_equal(describe(&arena, demangle_signature(&arena, &kernel, false)), CASES[i][3]);
    }
    arena_release(&arena);
}

static void reads_triton_ir(void **state)
{
    (void)state;
    const char *ir = "tt.func public @add(%x_0: !tt.ptr<bf16> {tt.divisibility = 16 : i32} loc(\"x\"(#loc)), "
                     "%n: i64 {tt.divisibility = 8 : i32}, %arg2: i1 loc(\"a, b.py\":3:0)) attributes {} {\r\n";
    Arena arena = {0};
    PtxFunction kernel = kernel_with(&arena, "add", "hhahh");
    assert_string_equal(describe(&arena, triton_signature(&arena, ir, &kernel)),
                        "bf16 * x:p8%16, i64 n:i8%8, i1 arg2:b1, scratch, scratch");
    for (size_t length = 0; length < (size_t)(strstr(ir, ") attributes") - ir); length++)
        assert_int_equal(triton_signature(&arena, arena_text(&arena, ir, length), &kernel).parameter_count, 0);
    kernel = kernel_with(&arena, "add", "hdahh");
    assert_int_equal(triton_signature(&arena, ir, &kernel).parameter_count, 0);
    arena_release(&arena);
}

static const char *path_at(Arena *arena, const SourceType *type, uint64_t offset)
{
    SourceScalar scalar;
    if (!source_scalar_at(arena, type, offset, &scalar)) return "none";
    return arena_format(arena, "%s@%u %u/%u", scalar.path, (unsigned)scalar.offset, (unsigned)scalar.element,
                        (unsigned)scalar.elements);
}

static void check_view(Arena *arena, const SourceType *view)
{
    assert_string_equal(path_at(arena, view, 1), ".rank@0 0/0");
    assert_string_equal(path_at(arena, view, 2), "none");
    assert_string_equal(path_at(arena, view, 60), ".stride[1][2]@56 2/3");
    assert_string_equal(path_at(arena, view, 72), "none");
    assert_string_equal(path_at(arena, view, 80), "none");
    assert_int_equal(view->members[1].type->target->kind, SOURCE_FLOAT);
    assert_ptr_equal(view->members[3].type->target, view);
}

static void reads_dwarf(void **state)
{
    (void)state;
    Arena arena = {0};
    Error error;
    Unit unit = {.kind = UNIT_SOURCE, .path = "tests/data/inputs/types.cu"};
    OpenUnit *open = unit_open(&unit, &error);
    if (!open) fail_msg("%s", error.message);
    LoadedModule module;
    assert_int_equal(unit_next_module(open, &arena, &module, &error), NEXT_MODULE);
    assert_int_equal(module.kernel_count, 2);
    uint32_t scale = string_equals(module.kernels[0].name, "unlisted");
    Signature signature = module_signature(&arena, &module, scale, SIGNATURE_FULL);
    assert_string_equal(describe(&arena, signature), "View<__half> view:s80, const size_t n:u8, const float4 * by:p8, "
                                                     "int extra_0:i4, bool extra_1:b1");
    check_view(&arena, signature.parameters[0].type);
    assert_string_equal(describe(&arena, module_signature(&arena, &module, !scale, SIGNATURE_FULL)),
                        "int first:i4, ? :?2, char ** last:p8");
    assert_int_equal(module_signature(&arena, &module, scale, SIGNATURE_HOST).parameter_count, 0);
    assert_int_equal(unit_next_module(open, &arena, &module, &error), NEXT_END);
    unit_close(open);
    arena_release(&arena);
}

static void follows_tritons_values_to_their_signs(void **state)
{
    (void)state;
    static const char BODY[] = ") {\n"
                               "  %0 = tt.splat %looped : !tt.ptr<i8> -> tensor<4x!tt.ptr<i8>>\n"
                               "  %1:2 = scf.for %i = %c0 to %c4 step %c1 iter_args(%a = %0, %b = %c0) -> (i32) {\n"
                               "    %2 = tt.addptr %a, %offset : tensor<4x!tt.ptr<i8>>, tensor<4xi32>\n"
                               "    %3 = tt.load %2, %unused : tensor<4x!tt.ptr<i8>>\n"
                               "    %4 = arith.extui %3 : tensor<4xi8> to tensor<4xi32> loc(\"%unused \":1:1)\n"
                               "  }\n"
                               "  %2 = arith.muli %c4, %compared : i32\n"
                               "  %3 = arith.cmpi ult, %2, %both : i32\n"
                               "  %4 = arith.extsi %both : i32 to i64\n"
                               "  %5 = arith.shrui %c4, %offset : i32\n"
                               "}\n"
                               "tt.func private @other(%unused: i32) {\n"
                               "  %0 = arith.extui %unused : i32 to i64\n";
    Arena arena = {0};
    StringList parameters = string_split(&arena, "%looped: %compared: %both: %offset: %unused:", " ");
    static const bool EXPECTED[] = {true, true, false, false, false};
    assert_memory_equal(triton_find_unsigned(&arena, BODY, parameters), EXPECTED, sizeof EXPECTED);
    arena_release(&arena);
}

typedef struct {
    Arena arena;
    Unit unit;
    OpenUnit *open;
    LoadedModule module;
} Loaded;

static void load_both_builds(Loaded *loaded, const char *compiler, const char *flags)
{
    Error error;
    *loaded = (Loaded){.unit = {.kind = UNIT_SOURCE, .path = "tests/data/inputs/both_builds.cu", .compiler = compiler}};
    loaded->unit.flags = string_split(&loaded->arena, flags, " ");
    loaded->open = unit_open(&loaded->unit, &error);
    if (!loaded->open) fail_msg("%s", error.message);
    assert_int_equal(unit_next_module(loaded->open, &loaded->arena, &loaded->module, &error), NEXT_MODULE);
}

static void unload(Loaded *loaded)
{
    unit_close(loaded->open);
    arena_release(&loaded->arena);
}

static void both_builds_have_the_same_kernels(void **state)
{
    (void)state;
    static const char *const FLAGS[] = {"", "-rdc=true -arch=lto_90"};
    for (size_t i = 0; i < COUNT_OF(FLAGS); i++) {
        Loaded loaded;
        load_both_builds(&loaded, NULL, FLAGS[i]);
        const PtxModule *unoptimised = module_unoptimised(&loaded.module);
        assert_null(module_unoptimised_problem(&loaded.module));
        assert_true(unoptimised && unoptimised->is_debug);
        assert_int_equal(loaded.module.kernel_count, 2);
        for (uint32_t k = 0; k < loaded.module.kernel_count; k++)
            assert_int_not_equal(ptx_find_function(unoptimised, loaded.module.kernels[k].symbol), NO_INDEX);
        unload(&loaded);
    }
}

static void says_why_the_unoptimised_build_failed(void **state)
{
    (void)state;
    Loaded loaded;
    load_both_builds(&loaded, "tests/data/inputs/nvcc_without_debug", "");
    assert_null(module_unoptimised(&loaded.module));
    assert_string_equal(module_unoptimised_problem(&loaded.module), "fatal error: out of registers");
    assert_false(unit_is_repeatable(loaded.open));
    unload(&loaded);
}

static void reads_the_module_id_from_a_symbol(void **state)
{
    (void)state;
    static const char *const SYMBOLS[] = {"_ZN43_GLOBAL__N__d34491ab_5_an_cu_489ccc4c_194021kEPi(",
                                          "_ZN3ns243_GLOBAL__N__d34491ab_5_an_cu_489ccc4c_194021kEPi(",
                                          "_Z1kIXadL_ZN41_INTERNAL_d34491ab_5_an_cu_489ccc4c_194021fEvEEEvv(",
                                          "__nv_static_32__d34491ab_5_an_cu_489ccc4c_19402__Z1kPi("};
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(SYMBOLS); i++)
        assert_string_equal(steps_module_id(&arena, SYMBOLS[i]), "_d34491ab_5_an_cu_489ccc4c_19402");
    assert_null(steps_module_id(&arena, "_ZN12_GLOBAL__N_11kEPi(")); // as clang has it
    arena_release(&arena);
}

static void finds_the_declarations_that_differ(void **state)
{
    (void)state;
    // The first text, the second, the names that differ, and some that do not.
    static const char *const CASES[][4] = {
        {"typedef int I; namespace n { struct A { I i; }; } struct B { n::A *a; }; struct C { int c; };",
         "typedef long I; namespace n { struct A { I i; }; } struct B { n::A *a; }; struct C { int c; };", "I A B",
         "C"},
        {"int f() { return '}'; } struct A { int g() const { return 1; } A() : x{1} {} int x; };",
         "int f() { return 2; } struct A { int g() const { return 2; } A() : x{1} {} int x; };", "", "f A"},
        {"constexpr int w() { return 1; } template <class T = int> struct A { T a[w()]; }; using B = A<>;",
         "constexpr int w() { return 2; } template <class T = int> struct A { T a[w()]; }; using B = A<>;", "A B", "T"},
        {"enum { N = 1 }; typedef struct { char c[N]; } A; extern \"C\" { __attribute__((global)) void k(A a) {} }",
         "enum { N = 2 }; typedef struct { char c[N]; } A; extern \"C\" { __attribute__((global)) void k(A a) {} }",
         "A k", "a"},
        {"__attribute((global)) void __attribute((launch_bounds(f(1)))) k(A a) {} typedef int B;",
         "__attribute((global)) void __attribute((launch_bounds(f(2)))) k(A a) {} typedef char B;", "B", "k"},
        {"struct A {};\n#pragma pack(1)\nstruct B {};", "struct A {};\nstruct B {};", "B", "A"},
        {"struct __attribute__((aligned(8))) A { int a; };", "struct A { int a; };", "A", ""},
        {"# 1 \"/usr/lib/../include/stdio.h\"\nstruct A { int a; };\n# 2 \"b.h\"\nstruct B { int b; };", "struct B {};",
         "B", "A"},
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        NameTable *differing = NULL;
        assert_true(declarations_compare(&arena, CASES[i][0], CASES[i][1], "/usr/include", &differing));
        for (int column = 2; column < 4; column++) {
            StringList names = string_split(&arena, CASES[i][column], " ");
            for (uint32_t j = 0; j < names.count; j++)
                if ((names_find(differing, names.items[j], strlen(names.items[j])) != NO_INDEX) != (column == 2))
                    fail_msg("%s in %s", names.items[j], CASES[i][0]);
        }
    }
    arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_mangled_names),
        cmocka_unit_test(reads_triton_ir),
        cmocka_unit_test(reads_dwarf),
        cmocka_unit_test(follows_tritons_values_to_their_signs),
        cmocka_unit_test(both_builds_have_the_same_kernels),
        cmocka_unit_test(says_why_the_unoptimised_build_failed),
        cmocka_unit_test(reads_the_module_id_from_a_symbol),
        cmocka_unit_test(finds_the_declarations_that_differ),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
