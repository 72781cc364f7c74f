// The edits that are proposed for code as people write it.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "report/fix.h"

// In the code, @ marks the faulty line, and `old|new` each edit that is expected.
typedef struct {
    Culprit culprit;
    const char *code;
} Example;

static const char *one_side(Arena *arena, const char *marked, bool is_edited)
{
    char *text = ARENA_NEW(arena, char, strlen(marked) + 1), *end = text;
    for (const char *at = marked; *at; at++) {
        if (*at == '`') {
            const char *bar = strchr(at, '|'), *close = strchr(bar, '`');
            end = is_edited ? mempcpy(end, bar + 1, (size_t)(close - bar - 1))
                            : mempcpy(end, at + 1, (size_t)(bar - at - 1));
            at = close;
        } else if (*at != '@') {
            *end++ = *at;
        }
    }
    return text;
}

static Fix suggest(Arena *arena, const char *path, const char *marked, Culprit culprit, SourceFile *file)
{
    const char *code = one_side(arena, marked, false);
    *file = source_parse(arena, path, code, (uint32_t)strlen(code));
    uint32_t line = 1;
    for (const char *at = marked; *at != '@'; at++) line += *at == '\n';
    Finding finding = {.rule = RULE_INDEX_OVERFLOW, .culprit = culprit, .bits = 32, .is_signed = true};
    return fix_suggest(arena, &finding, DIALECT_PLAIN, file, source_statement(file, line, 0));
}

static void check_examples(const char *path, const char *frame, const Example *examples, size_t count)
{
    for (const Example *example = examples; example < examples + count; example++) {
        Arena arena = {0};
        SourceFile file;
        const char *marked = arena_format(&arena, frame, example->code);
        Fix fix = suggest(&arena, path, marked, example->culprit, &file);
        assert_string_equal(edits_apply(&arena, fix.edits, file.text, (Extent){0, 0, file.length}),
                            one_side(&arena, marked, true));
        arena_release(&arena);
    }
}

#define KERNEL                                                                                                         \
    "__global__ void k(float *x, const int *ids, const int64_t *wide, int n, int w, unsigned u, size_t s)\n{\n%s\n}\n"
#define CHECK(path, frame, ...)                                                                                        \
    (void)state;                                                                                                       \
    static const Example EXAMPLES[] = {__VA_ARGS__};                                                                   \
    check_examples(path, frame, EXAMPLES, COUNT_OF(EXAMPLES))

static void operations_get_one_cast(void **state)
{
    CHECK("k.cu", KERNEL,
          {CULPRIT_PRODUCT, "@size_t i = `|(size_t)`blockIdx.x * blockDim.x + threadIdx.x; // a * b\nx[i] = 0;"},
          {CULPRIT_PRODUCT, "@x[4 * `|(int64_t)`n] = x[threadIdx.x * 4] * x[0];"},
          {CULPRIT_PRODUCT, "@long long f = n + (w + `|(long long)`ids[0] * n) * w;\nx[f] = 0;"},
          {CULPRIT_PRODUCT, "@x[n / w * `|(int64_t)`w] = 0;"},
          {CULPRIT_PRODUCT, "@if (n) x[(`int|int64_t`)blockIdx.x * n] = 0;"},
          {CULPRIT_PRODUCT, "x[(size_t)n * w\n@+ `|(int64_t)`u * w] = 0;"},
          {CULPRIT_PRODUCT, "@x[`|static_cast<int64_t>(`n`|)` * w] = static_cast<float>(n);"},
          {CULPRIT_SHIFT, "@uint64_t bit = `|(uint64_t)`1u << n;\nx[bit] = 0;"},
          {CULPRIT_DIFFERENCE, "@x[`|(int64_t)`threadIdx.x - 1] = 0;"},
          {CULPRIT_HALVES, "@x[(int64_t)n << 32 | `|(unsigned)`w] = 0;"},
          {CULPRIT_MASK, "@x[s & ~`|(size_t)`(u - 1)] = 0;"});
}

static void variables_are_widened_from_the_root_to_the_address(void **state)
{
    CHECK("k.cu", KERNEL, {CULPRIT_PRODUCT, "const `int|int64_t` row = blockIdx.x;\n@x[row * n] = x[row * w];"},
          {CULPRIT_PRODUCT,
           "@`int|int64_t` a = `|(int64_t)`n * w;\n`int|int64_t` b = a + 1;\nint c = a % w;\nx[b] = x[c];"},
          {CULPRIT_PRODUCT, "@`unsigned int|size_t` a = `|(size_t)`u * u;\nx[a] = 0;"},
          {CULPRIT_PRODUCT, "@const int t = threadIdx.x`,|; const int64_t` a = `|(int64_t)`n * w;\nx[a] = t;"},
          {CULPRIT_PRODUCT,
           "@`int|int64_t` i = `|(int64_t)`blockIdx.x * blockDim.x;\nif (i >= n) return;\nint r = i / w;\nx[r] = 0;"},
          {CULPRIT_FLOAT, "@`int|int64_t` at = (`int|int64_t`)floorf(x[0]);\nx[at] = 0;"},
          {CULPRIT_PRODUCT, "Size i = ids[0], m = n;\n@`Size|int64_t` at = `|(int64_t)`i * m;\nx[at] = 0;"},
          {CULPRIT_COUNTER, "@for (`int|int64_t` i = 0; i < s; i++) x[i] = 0;"},
          {CULPRIT_NARROWING, "`int|int64_t` from = wide[0];\nint word = ids[0];\n@x[from] = word;"},
          {CULPRIT_NARROWING, "auto get = [=](`int|int64_t` i) { return x[i]; };\n@x[0] = get(wide[0]);"},
          {CULPRIT_NARROWING, "@x[static_cast<`int|int64_t`>(s)] = 0;"},
          {CULPRIT_NARROWING, "@`Index|int64_t` at = s;\nx[at] = 0;"});
}

static void the_code_around_keeps_its_meaning(void **state)
{
#define WIDENED "@`int|int64_t` a = `|(int64_t)`n * w;\nx[a] = 0;\n"
    CHECK("k.cu", KERNEL, {CULPRIT_PRODUCT, WIDENED "printf(\"%d\", `|(int)`a);"},
          {CULPRIT_PRODUCT, WIDENED "uint8_t low = a;\nx[low] = 0;"},
          {CULPRIT_PRODUCT, WIDENED "x[min(a, `|(int64_t)`n)] = 0;"},
          {CULPRIT_PRODUCT, WIDENED "x[0] = `|(int)`a * 2654435761u >> 8;"},
          {CULPRIT_PRODUCT, WIDENED "x[a + (`|(int64_t)`threadIdx.x - 1)] = 0;"},
          {CULPRIT_PRODUCT, "@`int|int64_t` a = `|(int64_t)`n * w - 1;\nif (`|(size_t)`a < u) x[a] = 0;"},
          {CULPRIT_PRODUCT, "@int a = `|(int64_t)`n * w;\nadvance(&a);\nx[a] = 0;"});
}

static void helpers_and_macros_are_widened_but_not_kernels(void **state)
{
    CHECK("k.cu", "%s\n",
          {CULPRIT_PRODUCT, "__device__ `int|int64_t` at(int r, int n);\n"
                            "@__device__ `int|int64_t` at(int r, int n) { return `|(int64_t)`r * n; }\n"
                            "__global__ void k(float *x, int n) { `int|int64_t` i = at(blockIdx.x, n); x[i] = 0; }"},
          {CULPRIT_PRODUCT, "__device__ void put(float *x, `int|int64_t` i) { x[i] = 0; }\n"
                            "@__global__ void k(float *x, int n) { put(x, `|(int64_t)`n * n); }"},
          {CULPRIT_PRODUCT, "#define AT(r, c) (`|(int64_t)`(r) * n + (c))\n"
                            "@__global__ void k(float *x, int n) { x[AT(blockIdx.x, 1)] = 0; }"},
          {CULPRIT_PRODUCT, "#define SQUARE(v) ((v) * (v))\n__device__ float f(float y) { return SQUARE(y); }\n"
                            "@__global__ void k(float *x, int n) { x[SQUARE(n)] = 0; }"},
          {CULPRIT_COUNTER, "@__global__ void k(float *x, int i, size_t n) { for (; i < n; i++) x[i] = 0; }"});
}

static void what_may_be_no_integer_is_left_alone(void **state)
{
    CHECK("k.cu", KERNEL, {CULPRIT_PRODUCT, "@float v = AT(x, n) * scale;"},
          {CULPRIT_PRODUCT, "@int at = 0.5f * n;\nx[at] = 0;"}, {CULPRIT_PRODUCT, "@x[(int)(p.scale * p.size)] = 0;"},
          {CULPRIT_PRODUCT, "@size_t at = (size_t)n * w;"}, {CULPRIT_SUM, "@auto p = base + step;\np[0] = 0;"},
          {CULPRIT_PRODUCT, "@x[((a * ] ] ) } ("});
}

static void triton_is_widened_where_values_are_made(void **state)
{
    CHECK("k.py", "def k(x, n, stride, BLOCK: tl.constexpr):\n%s\n",
          {CULPRIT_SHIFT, "@  i = tl.program_id(0)`|.to(tl.int64)` * BLOCK + tl.arange(0, BLOCK)  # a * b"},
          {CULPRIT_PRODUCT, "  pid = tl.program_id(axis=0)`|.to(tl.int64)`\n  m = pid // n + tl.arange(0, BLOCK)\n"
                            "@  p = x + m[:, None] * stride"},
          {CULPRIT_PRODUCT, "  m = tl.arange(0, BLOCK)\n@  p = x + m[:, None]`|.to(tl.int64)` * stride"},
          {CULPRIT_PRODUCT, "@  p = x + 90000 * `|tl.cast(`stride`|, tl.int64)`"},
          {CULPRIT_PRODUCT, "  for k in range(n):\n@    p = x + `|tl.cast(`k`|, tl.int64)` * BLOCK"},
          {CULPRIT_PRODUCT,
           "  b = tl.program_id(0)\n@  p = tl.make_block_ptr(x + b`|.to(tl.int64)` * stride, offsets=(b,))"},
          {CULPRIT_NARROWING, "  a, b = n.to(tl.`int32|int64`), x.to(tl.`int32|int64`)\n@  at = b - a"},
          {CULPRIT_PRODUCT, "  a, b = n, tl.program_id(1)`|.to(tl.int64)`\n@  p = x + (b * n + a) * stride"},
          {CULPRIT_NARROWING, "  m = n.to(tl.`int32|int64`)\n@  at = m + 1"});
}

static void triton_is_widened_at_each_root(void **state)
{
    CHECK("k.py", "def k(x, n, T, stride, BLOCK: tl.constexpr):\n%s\n",
          {CULPRIT_PRODUCT, "  end = tl.load(x + 1)`|.to(tl.int64)`\n  c = (end - 1) // n\n@  tl.store(x + c * n, 0)"},
          {CULPRIT_PRODUCT, "  if n:\n    b = tl.load(x)`|.to(tl.int64)`\n  else:\n"
                            "    b = tl.program_id(0)`|.to(tl.int64)`\n@  tl.store(x + b * stride, 0)"},
          {CULPRIT_PRODUCT, "  for k in range(n):\n    t = `|tl.cast(`k`|, tl.int64)` * BLOCK + tl.arange(0, BLOCK)\n"
                            "@    tl.store(x + t * stride, 0)"},
          {CULPRIT_PRODUCT, "  for r in range(tl.program_id(0)`|.to(tl.int64)`, n, 4):\n@    tl.store(x + r * n, 0)"},
          {CULPRIT_COUNTER, "@  for k in range(0, `|tl.cast(`n`|, tl.int64)`, BLOCK):\n    tl.store(x + k, 0)"},
          {CULPRIT_PRODUCT, "@  tl.store(x + `|tl.cast(`T`|, tl.int64)` * BLOCK + 2 * BLOCK, n * stride)"},
          {CULPRIT_PRODUCT, "@  p = x + `|tl.cast`(n - 1`|, tl.int64`) * stride"},
          {CULPRIT_PRODUCT, "  for k in range(n):\n    k += 1\n@    tl.store(x + `|tl.cast(`k`|, tl.int64)` * n, 0)"},
          {CULPRIT_PRODUCT, "@  p = x + lang.program_id(0)`|.to(lang.int64)` * stride"});
}

static void triton_keeps_the_types_that_must_agree(void **state)
{
    CHECK("k.py", "def k(x, n, stride, BLOCK: tl.constexpr):\n%s\n",
          {CULPRIT_PRODUCT, "  at = `|tl.cast(`0`|, tl.int64)`\n  p = x + 1\n  for k in range(n):\n"
                            "@    at += tl.program_id(0)`|.to(tl.int64)` * stride\n    p += at"},
          {CULPRIT_PRODUCT, "  b = tl.program_id(0)`|.to(tl.int64)` if n else `|tl.cast(`0`|, tl.int64)`\n"
                            "@  p = x + b * stride"},
          {CULPRIT_PRODUCT, "  b = 0\n  b = tl.program_id(0)`|.to(tl.int64)`\n  total = 0.0\n  for k in range(n):\n"
                            "    total += b\n@  p = x + b * stride"},
          {CULPRIT_PRODUCT, "  b, t = tl.program_id(0)`|.to(tl.int64)`, tl.program_id(1)\n"
                            "@  p = tl.make_block_ptr(x + b * stride, (n,), (1,), (t * BLOCK,), (BLOCK,), (0,))"});
}

static void advice_keeps_strings_and_drops_comments(void **state)
{
    (void)state;
    Arena arena = {0};
    SourceFile file;
    Fix fix = suggest(
        &arena, "k.py",
        "def k(x, n):\n  row = tl.program_id(0)\n@  v = tl.load(x + n * n,  # why\n    cache_modifier=\".cg\")\n",
        CULPRIT_PRODUCT, &file);
    assert_string_equal(fix.advice,
                        "widen before multiplying: v = tl.load(x + tl.cast(n, tl.int64) * n, cache_modifier=\".cg\")");
    arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operations_get_one_cast),
        cmocka_unit_test(variables_are_widened_from_the_root_to_the_address),
        cmocka_unit_test(the_code_around_keeps_its_meaning),
        cmocka_unit_test(helpers_and_macros_are_widened_but_not_kernels),
        cmocka_unit_test(what_may_be_no_integer_is_left_alone),
        cmocka_unit_test(triton_is_widened_where_values_are_made),
        cmocka_unit_test(triton_is_widened_at_each_root),
        cmocka_unit_test(triton_keeps_the_types_that_must_agree),
        cmocka_unit_test(advice_keeps_strings_and_drops_comments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
