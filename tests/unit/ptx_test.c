#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/file.h"
#include "base/strings.h"
#include "front/ptx/print.h"
#include "ir/code/code.h"

#define HEADER ".version 8.0\n.target sm_90a\n.address_size 64\n"

static Arena arena;
static Error error;

static PtxModule parse(const char *text)
{
    PtxModule module;
    if (!ptx_parse(&arena, "t.ptx", text, strlen(text), &module, &error)) fail_msg("%s", error.message);
    return module;
}

// Returns NULL after an error. The text is copied to the heap, where a sanitizer sees any read past its end.
static const char *reprint(const char *text, size_t length)
{
    char *exact = memcpy(malloc(length ? length : 1), text, length), *printed;
    size_t printed_length;
    FILE *stream = open_memstream(&printed, &printed_length);
    PtxModule module;
    bool ok =
        ptx_parse(&arena, "t.ptx", exact, length, &module, &error) && ptx_print(stream, &arena, &module, NULL, &error);
    fclose(stream);
    const char *result = ok ? arena_text(&arena, printed, printed_length) : NULL;
    free(printed);
    free(exact);
    return result;
}

static Bytes grammar(void)
{
    Bytes text;
    assert_true(file_read(&arena, "tests/data/grammar.ptx", &text, &error));
    return text;
}

static void describes_the_module(void **state)
{
    (void)state;
    PtxModule module = parse(grammar().data);
    assert_int_equal(module.version_major, 8);
    assert_string_equal(module.target, "sm_90a");
    assert_int_equal(module.architecture, 90);
    assert_string_equal(ptx_file_path(&module, 1), "/home/josé/a \"b\".cu");
    assert_null(ptx_file_path(&module, 3));

    const PtxFunction *kernel = &module.functions.items[ptx_find_function(&module, "corners")];
    assert_true(kernel->is_kernel && kernel->is_defined);
    assert_int_equal(kernel->parameters.count, 2);
    assert_true(kernel->parameters.items[0].is_pointer);
    assert_int_equal(kernel->parameters.items[1].bytes, 16);
    assert_false(module.functions.items[ptx_find_function(&module, "vprintf")].is_defined);
    assert_true(module.functions.items[ptx_find_function(&module, "twice")].is_defined);
    assert_int_equal(ptx_find_function(&module, "twice_again"), ptx_find_function(&module, "twice"));
    assert_int_equal(module.variables.items[ptx_find_variable(&module, "rows")].bytes, 12);
    assert_int_equal(ptx_find_variable(&module, "corners"), NO_INDEX);
}

static void prints_statements_in_one_form(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"@ ! p ld.global .v2.b32 { a,b } , [ c + 0 ] ;", "@!p ld.global.v2.b32 {a, b}, [c+0];"},
        {"st.shared::cluster.u8 [a+-4], 0x10;", "st.shared::cluster.u8 [a+-4], 16;"},
        {"l:setp.eq.and.s32 p|q,a,010,!r;;", "l:\n\tsetp.eq.and.s32 p|q, a, 8, !r;"},
        {"add.s32 a, 1 + 2 * 3 - (8 >> 1), -7 / 2;", "add.s32 a, 3, -3;"},
        {"add.s32 a, -1 < 0U, -8 >> 1;", "add.s32 a, 0, -4;"},
        {"add.s32 a, 0 ? 1 : WARP_SZ, !0 && ~0b1 != 0;", "add.s32 a, 32, 1;"},
        {"add.f64 a, -1.5e0 * 2.0, -0f3f800000;", "add.f64 a, 0dC008000000000000, 0fBF800000;"},
        {"call.uni (r),\n f, /* none */ ( );", "call.uni (r), f, ();"},
        {".reg.b32 a<2>, b;", ".reg .b32 a<2>;\n\t.reg .b32 b;"},
        {"future.2d.e9m9 {a}, [b, {c, d}], -e.h1;", "future.2d.e9m9 {a}, [b, {c, d}], -e.h1;"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const char *text = arena_format(&arena, HEADER ".entry k {%s}", CASES[i][0]);
        const char *printed = reprint(text, strlen(text));
        if (!printed || !strstr(printed, CASES[i][1]))
            fail_msg("%s: %s", CASES[i][0], printed ? printed : error.message);
    }
}

static void prints_an_edited_body(void **state)
{
    (void)state;
    PtxModule module = parse(HEADER ".entry k { mul.lo.s32 a, b, 4; }");
    PtxBody body;
    assert_true(ptx_parse_body(&arena, &module, &module.functions.items[0], &body, &error));
    body.items[1].instruction.mnemonic = "mul.wide.s32";
    char printed[256] = "";
    FILE *stream = fmemopen(printed, sizeof printed, "w");
    assert_true(ptx_print(stream, &arena, &module, (const PtxBody *[]){&body}, &error));
    fclose(stream);
    assert_non_null(strstr(printed, "mul.wide.s32 a, b, 4;"));
}

static void ignores_how_the_file_was_saved(void **state)
{
    (void)state;
    Bytes text = grammar();
    const char *expected = reprint(text.data, text.length);
    assert_non_null(expected);
    assert_string_equal(reprint(expected, strlen(expected)), expected);
    assert_string_equal(reprint(text.data, text.length + 1), expected);
    const char *lines = strings_join(&arena, string_split(&arena, text.data, "\n"), "\r\n");
    const char *windows = arena_format(&arena, "\xef\xbb\xbf%s", lines);
    assert_string_equal(reprint(windows, strlen(windows)), expected);
}

static void expect_message(const char *input, bool ok, const char *message)
{
    if (ok || !string_after(error.message, message)) fail_msg("%.100s: %s", input, ok ? "accepted" : error.message);
}

static void refuses_a_damaged_file_at_once(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"", "t.ptx:1: the file is empty"},
        {"// nothing\n", "t.ptx:1: the file is empty"},
        {"\177ELF", "t.ptx:1: this is not PTX text: it holds the binary byte 0x7f"},
        {"\xff\xfe.", "t.ptx:1: the file is UTF-16"},
        {"\nint main() {}", "t.ptx:2: this is not PTX"},
        {".version 8.0\n", "t.ptx:1: the file is cut off"},
        {HEADER ".entry k(.param .u32", "t.ptx:4: the file is cut off"},
        {HEADER ".entry k\n{\n ret; // }\n", "t.ptx:6: the file is cut off: the '{' on line 5"},
        {HEADER ".entry k {\n.loc 1 2 3\n}\n", "t.ptx:6: the file is cut off: it has .loc lines"},
        {HEADER ".entry k {\n.loc\n1 2 3\n}\n", "t.ptx:7: the file is cut off: it has .loc lines"},
        {HEADER ".entry k {\n\x01 }", "t.ptx:5: this is not PTX text"},
        {HEADER "/* open\n\n", "t.ptx:4: the file is cut off"},
        {HEADER ".file 1 \"a\n", "t.ptx:4: this string is never closed"},
        {HEADER ".entry k {}\n.entry k {}", "t.ptx:5: 'k' is already defined on line 4"},
        {HEADER ".global .align 3 .b8 a;", "t.ptx:4: an alignment must be a power of two"},
        {HEADER ".global .b8 a[1 << 40][1 << 40];", "t.ptx:4: the size of 'a'"},
        {HEADER ".global .b99 a;", "t.ptx:4: expected a type, found '.b99'"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        PtxModule module;
        bool ok = ptx_parse(&arena, "t.ptx", CASES[i][0], strlen(CASES[i][0]), &module, &error);
        expect_message(CASES[i][0], ok, CASES[i][1]);
    }
}

static const char *repeated(char c, size_t count)
{
    return memset(arena_allocate(&arena, count + 1, 1), c, count);
}

static void names_the_line_of_a_bad_statement(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"add.s32 a, b c;", "t.ptx:6: expected ';', found 'c'"},
        {"add.s32 a, , c;", "t.ptx:6: expected an operand, found ','"},
        {"mov.f32 a, 0f3F80;", "t.ptx:6: this number is malformed"},
        {"mov.u64 a, 18446744073709551616;", "t.ptx:6: this number does not fit"},
        {"mov.u32 a, 1 / 0;", "t.ptx:6: this constant divides by zero"},
        {arena_format(&arena, "mov.u32 a, %s;", repeated('(', 1000000)), "t.ptx:6: this operand is nested"},
        {arena_format(&arena, "mov.u32 a, %s;", repeated('[', 1000000)), "t.ptx:6: this operand is nested"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *text = arena_format(&arena, HEADER ".entry k\n{\n%s\n}", cases[i][0]);
        expect_message(cases[i][0], reprint(text, strlen(text)), cases[i][1]);
    }
}

static void takes_scopes_of_any_depth(void **state)
{
    (void)state;
    PtxModule module =
        parse(arena_format(&arena, HEADER ".entry k %s trap; %s", repeated('{', 200000), repeated('}', 200000)));
    Program program;
    assert_true(code_decode(&arena, &module, 0, &program, &error));
    assert_int_equal(program.functions[0].instruction_count, 1);
}

static bool is_accepted(const char *text, size_t length)
{
    PtxModule module;
    Program program;
    bool ok = reprint(text, length) && ptx_parse(&arena, "t.ptx", text, length, &module, &error);
    for (uint32_t i = 0; ok && i < module.functions.count; i++)
        if (module.functions.items[i].is_kernel) ok = code_decode(&arena, &module, i, &program, &error);
    if (!ok) assert_non_null(string_after(error.message, "t.ptx:"));
    arena_release(&arena);
    return ok;
}

static void reads_the_newest_directives(void **state)
{
    (void)state;
    Bytes text;
    assert_true(file_read(&arena, "tests/data/newer.ptx", &text, &error));
    const char *printed = reprint(text.data, text.length);
    assert_non_null(printed);
    assert_non_null(strstr(printed, ".language \"cuda c++\"\n"));
    assert_non_null(strstr(printed, ".loc_intermediate 2 7 1\n"));
    assert_non_null(strstr(printed, strstr(text.data, ".nv_intermediate_source_section")));
    PtxModule module = parse(text.data);
    Program program;
    assert_true(code_decode(&arena, &module, 0, &program, &error));
    static const Op OPS[] = {OP_LOAD, OP_MOV, OP_STORE, OP_RETURN};
    assert_int_equal(program.functions->instruction_count, COUNT_OF(OPS));
    for (size_t i = 0; i < COUNT_OF(OPS); i++)
        assert_int_equal(program.functions->instructions[i].operation.op, OPS[i]);
}

static void survives_any_cut_or_changed_byte(void **state)
{
    (void)state;
    Bytes original = grammar();
    char *text = strdup(original.data);
    size_t kernel = (size_t)(strstr(text, ".visible .entry") - text), files = (size_t)(strstr(text, ".file") - text);
    for (size_t at = 0; at < original.length; at++) {
        if (is_accepted(text, at)) assert_true(at <= kernel || at > files);
        char kept = text[at];
        for (const char *byte = " {};,.9x"; *byte; byte++) {
            text[at] = *byte;
            is_accepted(text, original.length);
        }
        text[at] = kept;
    }
    free(text);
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
        cmocka_unit_test(describes_the_module),
        cmocka_unit_test(prints_statements_in_one_form),
        cmocka_unit_test(prints_an_edited_body),
        cmocka_unit_test(ignores_how_the_file_was_saved),
        cmocka_unit_test(refuses_a_damaged_file_at_once),
        cmocka_unit_test(names_the_line_of_a_bad_statement),
        cmocka_unit_test(takes_scopes_of_any_depth),
        cmocka_unit_test(reads_the_newest_directives),
        cmocka_unit_test(survives_any_cut_or_changed_byte),
    };
    return cmocka_run_group_tests(tests, NULL, release);
}
