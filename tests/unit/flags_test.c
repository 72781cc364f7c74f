#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "check/rules/build_rules.h"
#include "front/toolkit/flags.h"

static const char *image_names(Arena *arena, ImageList images)
{
    StringList names = {0};
    for (uint32_t i = 0; i < images.count; i++) LIST_PUSH(arena, names, image_name(arena, images.items[i]));
    return strings_join(arena, names, " ");
}

static bool read_flags(Arena *arena, const char *line, bool is_clang, BuildFlags *flags, Error *error)
{
    StringList words = {0};
    assert_true(flags_split(arena, line, &words));
    return flags_read(arena, words, NULL, is_clang, flags, error);
}

static void splits_as_a_shell_does(void **state)
{
    (void)state;
    Arena arena = {0};
    StringList words = {0};
    assert_true(flags_split(&arena, " a\\ b  \"c \\\"d\\\" \\n\" 'e\\'f \"\" -DX=\\\"y\\\"\r\n$(z)", &words));
    assert_string_equal(strings_join(&arena, words, "|"), "a b|c \"d\" \\n|e\\f||-DX=\"y\"|$(z)");
    assert_false(flags_split(&arena, "a 'b", &words));
    arena_release(&arena);
}

static void keeps_what_shapes_the_code(void **state)
{
    (void)state;
    static const struct {
        const char *line, *kept, *includes;
        bool is_clang;
    } CASES[] = {
        {"-DA=1 -D B --define-macro=C -Ix -I y,z -isystem=s -O3 -use_fast_math -maxrregcount 32",
         "-D A=1 -D B -D C -O3 -use_fast_math -maxrregcount 32", "-I x -I y -I z -isystem s", false},
        {"-MD -MT a.o -MF a.d -MQ q -x cu -c a.cu -o a.o -keep -keep-dir k --time=t -t 4 -dlto", "", "", false},
        {"-Werror all-warnings -Xptxas -v -Xfatbin -compress-all -std c++17 -dc", "-std=c++17 -rdc=true", "", false},
        {"-Xcompiler=-fPIC,-MD,-MF,a.d -Xcompiler '-Wall -g' -Xcudafe --diag_suppress=1",
         "-Xcompiler -fPIC -Xcompiler -Wall -g -Xcudafe --diag_suppress=1", "", false},
        {"-Werror -fPIC -Ia,b -Xclang -o -xcuda -ftime-trace -MJ j -c a.cu", "-fPIC -Xclang -o", "-I a,b", true},
        {"-iquote . -iquotebin -idirafter z -Wp,-DA,-Iw -Xarch_device -DB -Xarch_host -DC", "-D A -D B -Xarch_host -DC",
         "-iquote . -iquote bin -idirafter z -I w", true},
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        BuildFlags flags;
        Error error;
        assert_true(read_flags(&arena, CASES[i].line, CASES[i].is_clang, &flags, &error));
        assert_string_equal(strings_join(&arena, flags.kept, " "), CASES[i].kept);
        assert_string_equal(strings_join(&arena, flags.include_folders, " "), CASES[i].includes);
    }
    arena_release(&arena);
}

// nvcc 13.0's --dryrun lists these images.
static void knows_the_images_that_flags_build(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"-O3", ""},
        {"-arch=native", ""},
        {"-arch sm_80", "sm_80 compute_80"},
        {"-arch=sm_90a", "sm_90a compute_90a compute_90"},
        {"-arch=lto_90", "sm_90"},
        {"-arch=compute_80 -code=sm_86,sm_90", "sm_86 sm_90"},
        {"-gencode arch=compute_100f,code=sm_100", "sm_100f"},
        {"-gencode=arch=compute_75,code=sm_75 --generate-code=arch=compute_90,code=[compute_90,sm_90]",
         "sm_75 compute_90 sm_90"},
        {"-gencode 'arch=compute_80,code=\\\"sm_80,compute_80\\\"'", "sm_80 compute_80"},
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        BuildFlags flags;
        Error error;
        assert_true(read_flags(&arena, CASES[i][0], false, &flags, &error));
        assert_string_equal(image_names(&arena, flags.images), CASES[i][1]);
    }
    arena_release(&arena);
}

static void names_the_flag_that_is_wrong(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {{"-arch=hopper", "'hopper'"},
                                           {"-I", "-I needs a value"},
                                           {"@absent.rsp", "absent.rsp"},
                                           {"-gencode code=sm_80", "-gencode"}};
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        BuildFlags flags;
        Error error;
        assert_false(read_flags(&arena, CASES[i][0], false, &flags, &error));
        assert_non_null(strstr(error.message, CASES[i][1]));
    }
    arena_release(&arena);
}

static void follows_the_compatibility_rules(void **state)
{
    (void)state;
    static const uint32_t GPUS[] = {75, 80, 86, 87, 89, 90, 100, 103, 110, 120, 121};
    static const char *const CASES[][2] = {
        {"sm_80", "80 86 89"},   {"sm_86", "86 89"},     {"sm_87", "87"},
        {"sm_90a", "90"},        {"compute_90a", "90"},  {"compute_90", "90 100 103 110 120 121"},
        {"sm_100", "100 103"},   {"sm_100a", "100"},     {"compute_100f", "100 103"},
        {"compute_103f", "103"}, {"sm_120f", "120 121"}, {"compute_86", "86 87 89 90 100 103 110 120 121"},
    };
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Image image = {.is_ptx = *CASES[i][0] == 'c'};
        assert_true(arch_parse(CASES[i][0], &image.arch));
        StringList runs_on = {0};
        for (size_t j = 0; j < COUNT_OF(GPUS); j++) {
            Finding finding;
            if (!find_arch_mismatch(&arena, (ImageList){&image, 1, 1}, (Arch){GPUS[j], 0}, &finding))
                LIST_PUSH(&arena, runs_on, arena_format(&arena, "%u", GPUS[j]));
            else
                assert_non_null(
                    strstr(finding.fix, arena_format(&arena, "arch=compute_%u,code=sm_%u", GPUS[j], GPUS[j])));
        }
        assert_string_equal(strings_join(&arena, runs_on, " "), CASES[i][1]);
    }
    arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(splits_as_a_shell_does),
        cmocka_unit_test(keeps_what_shapes_the_code),
        cmocka_unit_test(knows_the_images_that_flags_build),
        cmocka_unit_test(names_the_flag_that_is_wrong),
        cmocka_unit_test(follows_the_compatibility_rules),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
