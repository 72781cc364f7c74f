// The table-driven JSON writer and reader, and the binary form.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "report/schema.h"

typedef enum { SHAPE_ROUND, SHAPE_SQUARE } Shape;

typedef struct {
    const char *name;
    uint32_t index;
} Part;

typedef struct {
    Shape shape;
    Wide exact;
    uint32_t sizes[2];
    LIST(Part) parts;
    Part *best;
    NamedTextList notes;
} Whole;

static const char *const SHAPE_NAMES[] = {"round", "square"};
static const Schema SHAPE_SCHEMA = ENUM_BY_TABLE(Shape, SHAPE_NAMES);

// clang-format off
static const Schema PART_SCHEMA = STRUCT(Part,
    {"name", FIELD(Part, name)},
    {"index", FIELD(Part, index), .none = NO_INDEX});

static const Schema WHOLE_SCHEMA = STRUCT(Whole,
    {"shape", FIELD_AS(Whole, shape, &SHAPE_SCHEMA), KEY_REQUIRED},
    {"exact", DIGITS(Whole, exact)},
    {"sizes", FIELD_AS(Whole, sizes, ARRAY_OF(&UINT32_SCHEMA, 2))},
    {"parts", FIELD_AS(Whole, parts, LIST_OF(&PART_SCHEMA))},
    {"best", FIELD_AS(Whole, best, POINTER_TO(&PART_SCHEMA)), KEY_NULLABLE},
    {"notes", FIELD_AS(Whole, notes, MAP_OF(&NAMED_TEXT_SCHEMA))});
// clang-format on

static const char SAMPLE[] = "{\"shape\":\"square\",\"exact\":\"-170141183460469231731687303715884105727\","
                             "\"sizes\":[0,4294967295],\"parts\":[{\"name\":\"a\",\"index\":0},{}],\"best\":null,"
                             "\"notes\":{\"z\":\"last\",\"a\":\"first\"}}";

static Whole read_sample(Arena *arena)
{
    Whole whole = {0};
    assert_true(schema_parse(arena, &WHOLE_SCHEMA, (Bytes){SAMPLE, strlen(SAMPLE)}, &whole));
    return whole;
}

static void what_is_read_is_written_as_it_was(void **state)
{
    (void)state;
    Arena arena = {0};
    Whole whole = read_sample(&arena);
    assert_string_equal(whole.parts.items[1].name, "");
    assert_int_equal(whole.parts.items[1].index, NO_INDEX);
    assert_string_equal(schema_text(&arena, &WHOLE_SCHEMA, &whole), SAMPLE);
    assert_string_equal(schema_text(&arena, &WHOLE_SCHEMA, schema_copy(&arena, &WHOLE_SCHEMA, &whole)), SAMPLE);
    arena_release(&arena);
}

static void an_error_names_its_place(void **state)
{
    static const char *const CASES[][2] = {
        {"{}", "shape is missing"},
        {"{'shape':'oval'}", "shape has a value that is not known"},
        {"{'shape':'round','sizes':[1]}", "sizes must have 2 items"},
        {"{'shape':'round','sizes':[1,-1]}", "sizes[1] must be a whole number that is in range"},
        {"{'shape':'round','parts':[{},{'name':1}]}", "parts[1].name must be a string"},
        {"{'shape':'round','notes':{'a':[]}}", "notes.a must be a string"},
        {"{'shape':'round','exact':'170141183460469231731687303715884105728'}",
         "exact must be a whole number that is in range"},
    };
    (void)state;
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        char *text = arena_format(&arena, "%s", CASES[i][0]);
        for (char *quote; (quote = strchr(text, '\''));) *quote = '"';
        json_t *json = json_loads(text, 0, NULL);
        Error error;
        assert_false(schema_read(&arena, &WHOLE_SCHEMA, json, &(Whole){0}, &error));
        assert_string_equal(error.message, CASES[i][1]);
        json_decref(json);
    }
    arena_release(&arena);
}

static void packed_bytes_that_end_too_soon_are_refused(void **state)
{
    (void)state;
    Arena arena = {0};
    Whole whole = read_sample(&arena);
    Bytes packed = schema_pack(&arena, &WHOLE_SCHEMA, &whole);
    for (size_t length = 0; length <= packed.length; length++)
        assert_int_equal(schema_unpack(&arena, &WHOLE_SCHEMA, (Bytes){packed.data, length}, &(Whole){0}),
                         length == packed.length);
    arena_release(&arena);
}

static void a_copy_has_valid_texts_with_the_replacement_made(void **state)
{
    (void)state;
    Arena arena = {0};
    const Part *copy = schema_copy_replacing(&arena, &PART_SCHEMA, &(Part){"/m/a\xE9/m/", 1}, "/m/", "//m/");
    assert_string_equal(copy->name, "//m/a?//m/");
    copy = schema_copy(&arena, &PART_SCHEMA, &(Part){"caf\xC3\xA9", 1});
    assert_string_equal(copy->name, "caf\xC3\xA9");
    arena_release(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_read_is_written_as_it_was),
        cmocka_unit_test(an_error_names_its_place),
        cmocka_unit_test(packed_bytes_that_end_too_soon_are_refused),
        cmocka_unit_test(a_copy_has_valid_texts_with_the_replacement_made),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
