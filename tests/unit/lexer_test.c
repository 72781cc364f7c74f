// The lexer of C++ and Python, and the sites that baselines store of what it reads.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "front/source/lexer.h"
#include "front/source/site.h"

static void code_splits_into_lexemes(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"a<<=b>>c", "a <<= b >> c"},
        {"p->x::y...", "p -> x :: y ..."},
        {"1'000ull+.5f-1.e3", "1'000ull + .5f - 1.e3"},
        {"größe//=2", "größe // = 2"},
        {"f(\"  \")\\\n;", "f ( \" \" ) \\ ;"},
        {" \t\r\n", ""},
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        StringList words = {0};
        for (Lexeme at = lexeme_first(CASES[i][0], strchr(CASES[i][0], '\0')); at.length; at = lexeme_next(at))
            STRINGS_ADD(&arena, words, arena_text(&arena, at.text, at.length));
        assert_string_equal(strings_join(&arena, words, " "), CASES[i][1]);
    }
    arena_release(&arena);
}

static void lexemes_end_at_the_limit(void **state)
{
    (void)state;
    const char *code = "abc<<=";
    assert_true(lexeme_is(lexeme_first(code, code + 2), "ab"));
    Lexeme shift = lexeme_next(lexeme_first(code, code + 5));
    assert_true(lexeme_is(shift, "<<"));
    assert_int_equal(lexeme_next(shift).kind, LEXEME_END);
}

static void a_quote_extends_over_its_string(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {{"\"a\\\"b\" c", "\"a\\\"b\""}, {"R\"x(\")\n)x\";", "\"x(\")\n)x\""}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Bytes text = {CASES[i][0], strlen(CASES[i][0])};
        Lexeme quote = lexeme_first(strchr(text.data, '"'), text.data + text.length);
        assert_true(lexeme_is(lexeme_whole_string(text, quote), CASES[i][1]));
    }
}

static void directives_start_lines_and_run_over_backslashes(void **state)
{
    (void)state;
    const char *code = "a # b\n  # ifdef A\r\n#define B \\\r\n#if\n#elif 0\n#pragma once\n#include <c>\n#endif";
    static const DirectiveKind KINDS[] = {DIRECTIVE_IF,    DIRECTIVE_DEFINE,  DIRECTIVE_ELSE,
                                          DIRECTIVE_OTHER, DIRECTIVE_INCLUDE, DIRECTIVE_ENDIF};
    const char *at = code, *limit = code + strlen(code);
    CppDirective directive;
    for (size_t i = 0; i < COUNT_OF(KINDS); i++, at = directive.name.limit) {
        assert_true(cpp_directive_find(at, limit, &directive));
        assert_int_equal(directive.kind, KINDS[i]);
    }
    assert_false(cpp_directive_find(at, limit, &directive));
}

// Each is a path, a text, and the site of its second line.
static void sites_are_as_baselines_store_them(void **state)
{
    (void)state;
    static const char *const CASES[][3] = {
        {"a.cu", "struct T { void f(int **__restrict__ p, int i, long n) {\n p[i] = g(\"a\", n); // c\n} };",
         "T::f p[i]=g(\"\",n); i p,n"},
        {"a.cu", "void f(unsigned x) {\n if (x) x <<= .5f;\n}", "f if(x) x<<=.5f; x "},
        {"a.py", "def f(a):\n    b = g(a ** 2, \\\n    )\n", "f b=g(a**2,)  "},
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        SourceFile file = source_parse(&arena, CASES[i][0], CASES[i][1], (uint32_t)strlen(CASES[i][1]));
        SourceSite site = site_at(&arena, &file, 2);
        assert_string_equal(
            arena_format(&arena, "%s %s %s %s", site.function, strings_join(&arena, site.statements, " "),
                         strings_join(&arena, site.narrow_names, ","), strings_join(&arena, site.wide_names, ",")),
            CASES[i][2]);
    }
    arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(code_splits_into_lexemes),
        cmocka_unit_test(lexemes_end_at_the_limit),
        cmocka_unit_test(a_quote_extends_over_its_string),
        cmocka_unit_test(directives_start_lines_and_run_over_backslashes),
        cmocka_unit_test(sites_are_as_baselines_store_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
