#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "base/file.h"
#include "check/rules/build_rules.h"
#include "front/load/load.h"

#define CASES "tests/data/inputs/layouts.cu"

// The comment on the line before the kernel.
static const char *expectation(Arena *arena, const char *text, const char *name)
{
    const char *scope = string_after(name, "(anonymous namespace)::");
    if (scope) name = scope;
    const char *end = strstr(text, arena_format(arena, "void %.*s(", (int)strcspn(name, "<"), name));
    assert_non_null(end);
    end = memrchr(text, '\n', (size_t)(end - text));
    const char *start = (const char *)memrchr(text, '\n', (size_t)(end - text)) + strlen("\n// ");
    return arena_text(arena, start, (size_t)(end - start));
}

static void names_the_first_member_that_differs(void **state)
{
    (void)state;
    Arena arena = {0};
    Error error;
    Bytes text;
    assert_true(file_read(&arena, CASES, &text, &error));
    Unit unit = {.kind = UNIT_SOURCE, .path = CASES};
    STRINGS_ADD(&arena, unit.flags, "--extended-lambda");
    OpenUnit *open = unit_open(&unit, &error);
    if (!open) fail_msg("%s", error.message);
    LoadedModule module;
    assert_int_equal(unit_next_module(open, &arena, &module, &error), NEXT_MODULE);
    assert_int_equal(module.kernel_count, 11);
    for (uint32_t i = 0; i < module.kernel_count; i++) {
        Signature host = module_signature(&arena, &module, i, SIGNATURE_HOST);
        Signature device = module_signature(&arena, &module, i, SIGNATURE_FULL);
        const char *name = module.kernels[i].name;
        if (!host.parameter_count && !string_after(name, "lambda")) fail_msg("the host's view of %s is missing", name);
        Finding finding;
        bool differs = find_layout_mismatch(&arena, host, device, &finding);
        assert_string_equal(differs ? finding.message : "alike", expectation(&arena, text.data, name));
        if (!string_equals(name, "static_kernel")) continue;
        assert_string_equal(finding.details, "const Extra   host, 12 bytes              device, 8 bytes\n"
                                             "  a           at 0: int (4-byte signed)   at 0: int (4-byte signed)\n"
                                             "> cache       at 4: int (4-byte signed)   absent\n"
                                             "  b           at 8: int (4-byte signed)   at 4: int (4-byte signed)");
    }
    unit_close(open);
    arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(names_the_first_member_that_differs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
