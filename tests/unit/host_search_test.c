// The search over the inputs of host code, on calls whose terms are built by hand.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "host/search/search.h"

#define INT32_TYPE ((TermType){.bits = 32, .is_signed = true})
#define MEMORY (UINT64_C(80) << 30)

static const SourcePlace PLACE = {.file = "launch.cu", .line = 1};

typedef struct {
    Arena arena;
    HostCode code;
    HostCall call;
    HostWorkload found;
    unsigned tests;
} Fixture;

static int set_up(void **state)
{
    Fixture *fixture = *state = test_calloc(1, sizeof *fixture);
    fixture->code.terms = terms_create(&fixture->arena);
    fixture->call.kind = CALL_LIBRARY;
    return 0;
}

static int tear_down(void **state)
{
    arena_release(&((Fixture *)*state)->arena);
    test_free(*state);
    return 0;
}

static Term input(Fixture *f, const char *name, HostInputKind kind, TermType type)
{
    HostInput made = {name, kind, .range = term_type_range(type), .derivation = NO_TERM, .tensor = NO_INDEX};
    return term_input(&f->code.terms, made, type);
}

static Term number(Fixture *f, Wide value)
{
    return term_constant(&f->code.terms, value);
}

static Term apply(Fixture *f, TermOp op, TermType type, Term a, Term b)
{
    return term_apply(&f->code.terms, op, type, a, b, PLACE);
}

static void require(Fixture *f, TermOp op, Term a, Term b)
{
    Term truth = apply(f, op, TRUTH_TYPE, a, b);
    LIST_PUSH(&f->arena, f->call.conditions, truth);
}

// Of two sides, and floats.
static HostTensor matrix(Fixture *f, const char *name)
{
    Terms *terms = &f->code.terms;
    HostTensor tensor = {name, number(f, 2), .element_bytes = number(f, 4)};
    for (unsigned axis = 0; axis < 2; axis++) {
        tensor.sides[axis] = input(f, name, HOST_SIDE, INT64_TYPE);
        terms->inputs.items[terms->inputs.count - 1].tensor = f->code.tensors.count;
    }
    tensor.elements = apply(f, TERM_MULTIPLY, INT64_TYPE, tensor.sides[0], tensor.sides[1]);
    LIST_PUSH(&f->arena, f->code.tensors, tensor);
    return tensor;
}

static bool has_wrapped(void *context, HostWorkload *workload)
{
    ((Fixture *)context)->tests++;
    return workload->values[0].exact != workload->values[0].machine;
}

static bool search(Fixture *f, Term passed, uint32_t most_tests)
{
    LIST_PUSH(&f->arena, f->call.values, (HostValue){USE_COUNT, .name = "n", .term = passed});
    HostSpace *space = host_space(&f->arena, &f->code, &f->call, MEMORY);
    HostGoal goal = {has_wrapped, f, .most_tests = most_tests, .furthest = HOST_EXTREME};
    return space && host_search(space, &goal, &f->found);
}

static int64_t found(const Fixture *f, Term term)
{
    return (int64_t)host_workload_term(&f->found, term)->exact;
}

static Term narrowed(Fixture *f, Term wide)
{
    return apply(f, TERM_CAST, INT32_TYPE, wide, NO_TERM);
}

static void rows_grow_and_the_width_stays(void **state)
{
    Fixture *f = *state;
    HostTensor x = matrix(f, "x"), out = matrix(f, "out");
    for (unsigned axis = 0; axis < 2; axis++) require(f, TERM_EQUAL, out.sides[axis], x.sides[axis]);
    assert_true(search(f, narrowed(f, x.elements), 0));
    assert_int_equal(f->found.realism, HOST_ORDINARY);
    assert_int_equal(found(f, x.sides[0]), 524288);
    assert_int_equal(found(f, x.sides[1]), 4096);
    assert_int_equal(found(f, out.sides[0]), 524288);
    assert_int_equal(f->found.memory, UINT64_C(16) << 30);
}

static void a_side_alone_is_extreme(void **state)
{
    Fixture *f = *state;
    assert_true(search(f, narrowed(f, matrix(f, "x").sides[1]), 0));
    assert_int_equal(f->found.realism, HOST_EXTREME);
}

static void settings_and_divisibility_are_met(void **state)
{
    Fixture *f = *state;
    Term kind = input(f, "kind", HOST_SETTING, INT32_TYPE);
    Term rows = input(f, "rows", HOST_ARGUMENT, INT32_TYPE), cols = input(f, "cols", HOST_ARGUMENT, INT32_TYPE);
    require(f, TERM_EQUAL, kind, number(f, 15));
    require(f, TERM_EQUAL, cols, number(f, 768));
    require(f, TERM_EQUAL, apply(f, TERM_REMAINDER, INT32_TYPE, rows, number(f, 8)), number(f, 0));
    assert_true(search(f, apply(f, TERM_MULTIPLY, INT32_TYPE, rows, cols), 0));
    assert_int_equal(f->found.realism, HOST_ORDINARY);
    assert_int_equal(found(f, kind), 15);
    assert_int_equal(found(f, rows), 2796208); // the first multiple of 8 above 2^31 / 768
}

static void a_guard_that_holds_leaves_nothing(void **state)
{
    Fixture *f = *state;
    HostTensor x = matrix(f, "x");
    require(f, TERM_LESS, x.elements, number(f, wide_power(31)));
    assert_false(search(f, narrowed(f, x.elements), 0));
}

static void conditions_hold_as_the_machine_computes_them(void **state)
{
    Fixture *f = *state;
    Term count = input(f, "count", HOST_ARGUMENT, INT64_TYPE), n = narrowed(f, count);
    require(f, TERM_LESS, number(f, 0), n);
    assert_true(search(f, n, 0));
    assert_int_equal(found(f, count), (INT64_C(1) << 32) + 1);
}

static void the_edge_of_a_type_is_extreme(void **state)
{
    Fixture *f = *state;
    Term n = input(f, "n", HOST_ARGUMENT, INT32_TYPE);
    assert_true(search(f, apply(f, TERM_ADD, INT32_TYPE, n, number(f, 255)), 0));
    assert_int_equal(f->found.realism, HOST_EXTREME);
    assert_int_equal(found(f, n), INT32_MAX - 254);
}

static void no_condition_rests_on_an_unknown(void **state)
{
    Fixture *f = *state;
    require(f, TERM_LESS, number(f, 0), input(f, "?", HOST_UNKNOWN, INT32_TYPE));
    assert_false(search(f, narrowed(f, matrix(f, "x").elements), 0));
}

static void dear_tests_are_few(void **state)
{
    Fixture *f = *state;
    HostTensor x = matrix(f, "x");
    assert_true(search(f, narrowed(f, x.elements), 12));
    assert_int_equal(found(f, x.elements), INT64_C(1) << 31);
    assert_in_range(f->tests, 1, 12);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(rows_grow_and_the_width_stays),
        TEST(a_side_alone_is_extreme),
        TEST(settings_and_divisibility_are_met),
        TEST(a_guard_that_holds_leaves_nothing),
        TEST(conditions_hold_as_the_machine_computes_them),
        TEST(the_edge_of_a_type_is_extreme),
        TEST(no_condition_rests_on_an_unknown),
        TEST(dear_tests_are_few),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
