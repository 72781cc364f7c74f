// The public C API.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "cuwidth/cuwidth.h"

static const char SOURCE[] = "extern \"C\" __global__ void put(char *data, unsigned long long at)\n"
                             "{ data[(unsigned)at] = 0; }\n";
static const char PTX[] = ".version 8.0\n.target sm_90\n.address_size 64\n"
                          ".visible .entry put(.param .u64 p0, .param .u64 p1) {\n"
                          ".reg .b64 %rd<5>; .reg .b16 %rs;\n"
                          ".loc 1 1 0\n"
                          "ld.param.u64 %rd0, [p0]; ld.param.u64 %rd1, [p1]; cvta.to.global.u64 %rd2, %rd0;\n"
                          ".loc 1 2 3\n"
                          "and.b64 %rd3, %rd1, 4294967295; add.s64 %rd4, %rd2, %rd3;\n"
                          "mov.u16 %rs, 0; st.global.u8 [%rd4], %rs; ret; }\n"
                          ".file 1 \"/build/put.cu\"\n";

static void findings_can_be_walked(void **state)
{
    (void)state;
    CuwidthOptions options = {.size = sizeof options, .name = "put.cu", .source = SOURCE};
    CuwidthReport *report = cuwidth_check_ptx(PTX, &options);
    assert_null(cuwidth_error(report));
    assert_int_equal(cuwidth_kernel(report, 0)->verdict, CUWIDTH_FINDING);
    assert_null(cuwidth_kernel(report, 1));
    const CuwidthFinding *finding = cuwidth_finding(report, 0);
    assert_string_equal(finding->rule, "index-truncation");
    assert_string_equal(finding->file, "put.cu");
    assert_int_equal(finding->line, 2);
    assert_non_null(strstr(finding->launch, "at = "));
    assert_null(cuwidth_finding(report, 1));
    char *text = cuwidth_render(report, "text");
    assert_non_null(strstr(text, "2 | { data[(unsigned)at] = 0; }"));
    free(text);
    assert_null(cuwidth_render(report, "xml"));
    cuwidth_free(report);
}

static void assumptions_apply(void **state)
{
    (void)state;
    CuwidthOptions options = {.size = sizeof options, .name = "put.cu", .source = SOURCE};
    options.assumptions = (const char *const[]){"put: at < 1000", NULL};
    CuwidthReport *report = cuwidth_check_ptx(PTX, &options);
    assert_null(cuwidth_error(report));
    assert_int_equal(cuwidth_kernel(report, 0)->verdict, CUWIDTH_PROVED);
    cuwidth_free(report);
}

// Its fault takes 4 GiB.
static const char ROWS[] = ".version 8.0\n.target sm_90\n.address_size 64\n"
                           ".visible .entry rows(.param .u64 p0) {\n"
                           ".reg .b64 %rd<4>; .reg .b32 %r<3>; .reg .b16 %rs;\n"
                           "ld.param.u64 %rd0, [p0]; cvta.to.global.u64 %rd1, %rd0;\n"
                           "mov.u32 %r0, %ctaid.x; mul.lo.u32 %r1, %r0, 1000; cvt.u64.u32 %rd2, %r1;\n"
                           "add.s64 %rd3, %rd1, %rd2; mov.u16 %rs, 0; st.global.u8 [%rd3], %rs; ret; }\n";

static CuwidthLevel level_with(const CuwidthOptions *options)
{
    CuwidthReport *report = cuwidth_check_ptx(ROWS, options);
    assert_non_null(cuwidth_finding(report, 0));
    CuwidthLevel level = cuwidth_finding(report, 0)->level;
    cuwidth_free(report);
    return level;
}

static void memory_counts_only_within_the_stated_size(void **state)
{
    (void)state;
    CuwidthOptions options = {.size = sizeof options, .memory = UINT64_C(1) << 30};
    assert_int_equal(level_with(&options), CUWIDTH_WARNING);
    options.size = offsetof(CuwidthOptions, memory);
    assert_int_equal(level_with(&options), CUWIDTH_ERROR);
}

static void assert_refused(const char *ptx, const CuwidthOptions *options, const char *cause)
{
    CuwidthReport *report = cuwidth_check_ptx(ptx, options);
    assert_non_null(strstr(cuwidth_error(report), cause));
    cuwidth_free(report);
}

static void bad_input_is_an_error(void **state)
{
    (void)state;
    assert_refused("int main() {}", NULL, "<ptx>");
    assert_refused(NULL, NULL, "<ptx>");
    assert_refused(PTX, &(CuwidthOptions){0}, "size");
    CuwidthOptions options = {.size = sizeof options, .assumptions = (const char *const[]){"get: n > 0", NULL}};
    assert_refused(PTX, &options, "get: n > 0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(findings_can_be_walked),
        cmocka_unit_test(assumptions_apply),
        cmocka_unit_test(memory_counts_only_within_the_stated_size),
        cmocka_unit_test(bad_input_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
