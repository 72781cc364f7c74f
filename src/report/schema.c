// The schemas of C's own types, and the two walks between a value and its JSON.
#include "report/schema.h"

#include <stdlib.h>

const Schema BOOL_SCHEMA = {SCHEMA_BOOL, .size = sizeof(bool)};
const Schema INT_SCHEMA = {SCHEMA_NUMBER, sizeof(int), .is_signed = true};
const Schema UINT32_SCHEMA = {SCHEMA_NUMBER, .size = sizeof(uint32_t)};
const Schema INT64_SCHEMA = {SCHEMA_NUMBER, sizeof(int64_t), .is_signed = true};
const Schema UINT64_SCHEMA = {SCHEMA_NUMBER, .size = sizeof(uint64_t)};
const Schema INT64_DIGITS_SCHEMA = {SCHEMA_DIGITS, sizeof(int64_t), .is_signed = true};
const Schema UINT64_DIGITS_SCHEMA = {SCHEMA_DIGITS, .size = sizeof(uint64_t)};
const Schema WIDE_DIGITS_SCHEMA = {SCHEMA_DIGITS, sizeof(Wide), .is_signed = true};
const Schema REAL_SCHEMA = {SCHEMA_REAL, .size = sizeof(double)};
const Schema TEXT_SCHEMA = {SCHEMA_TEXT, .size = sizeof(const char *)};
const Schema TEXTS_SCHEMA = {SCHEMA_LIST, sizeof(StringList), .item = &TEXT_SCHEMA};
const Schema NAMED_TEXT_SCHEMA = STRUCT(NamedText, {"name", FIELD(NamedText, name)}, {"text", FIELD(NamedText, text)});

SchemaItems schema_items(const Schema *schema, const void *value)
{
    if (schema->kind == SCHEMA_ARRAY) return (SchemaItems){(char *)value, schema->count};
    SchemaItems items;
    memcpy(&items.items, value, sizeof items.items);
    items.count = items.items != NULL;
    ptrdiff_t count_offset =
        schema->kind == SCHEMA_SLICE ? schema->count_offset : (ptrdiff_t)offsetof(IndexList, count);
    if (schema->kind != SCHEMA_POINTER) memcpy(&items.count, (const char *)value + count_offset, sizeof items.count);
    return items;
}

SchemaItems schema_make_items(Arena *arena, const Schema *schema, void *value, uint32_t count)
{
    if (schema->kind == SCHEMA_ARRAY) return schema_items(schema, value);
    // All lists are laid out alike, and start with their pointer.
    IndexList list = {arena_allocate(arena, count, schema->item->size), count, count};
    memcpy(value, &list, schema->size);
    if (schema->kind == SCHEMA_SLICE) memcpy((char *)value + schema->count_offset, &count, sizeof count);
    return (SchemaItems){(char *)list.items, count};
}

// Integers are little-endian, like those of every host that CUDA runs on.
static Wide load_integer(const Schema *schema, const void *value)
{
    Wide number = 0;
    memcpy(&number, value, schema->size);
    bool needs_sign = schema->is_signed && schema->size < sizeof number;
    return needs_sign ? sign_extend((uint64_t)number, 8 * (unsigned)schema->size) : number;
}

// Returns whether it fits.
static bool store_integer(const Schema *schema, void *value, Wide number)
{
    memcpy(value, &number, schema->size);
    return load_integer(schema, value) == number;
}

const char *valid_text(Arena *arena, const char *text)
{
    const char *at = text;
    while (*at && !(*at & 0x80)) at++;
    json_auto_t *as_utf8 = *at ? json_string(text) : NULL;
    if (!*at || as_utf8) return text;
    char *ascii = arena_text(arena, text, strlen(text));
    for (char *byte = ascii; *byte; byte++)
        if (*byte & 0x80) *byte = '?';
    return ascii;
}

static json_t *text_json(const char *text)
{
    Arena arena = {0};
    json_t *json = json_string(text ? valid_text(&arena, text) : "");
    arena_release(&arena);
    return json;
}

static const char *enum_name(const Schema *schema, Wide value)
{
    if (value >= schema->count) return NULL;
    return schema->names ? schema->names[value] : schema->name_of((unsigned)value);
}

static bool is_empty(const SchemaField *field, const void *value)
{
    switch (field->schema->kind) {
    case SCHEMA_BOOL:
    case SCHEMA_NUMBER:
    case SCHEMA_DIGITS:
    case SCHEMA_ENUM: return load_integer(field->schema, value) == field->none;
    case SCHEMA_REAL: return *(const double *)value == 0;
    case SCHEMA_TEXT: return !*(const char *const *)value || !**(const char *const *)value;
    case SCHEMA_STRUCT: return false;
    default: return !schema_items(field->schema, value).count;
    }
}

static bool is_written(const SchemaField *field, const char *owner)
{
    if (field->is_written) return field->is_written(owner);
    if (field->presence == KEY_WITH_LAST) return is_written(field - 1, owner);
    return field->presence != KEY_OPTIONAL || !is_empty(field, owner + field->offset);
}

static json_t *field_json(const SchemaField *field, const char *owner)
{
    bool is_null = field->presence == KEY_NULLABLE && is_empty(field, owner + field->offset);
    return is_null ? json_null() : schema_json(field->schema, owner + field->offset);
}

static json_t *struct_json(const Schema *schema, const void *value)
{
    json_t *object = json_object();
    for (const SchemaField *field = schema->fields; field->schema; field++) {
        if (!is_written(field, value)) continue;
        if (field->key)
            json_object_set_new_nocheck(object, field->key, field_json(field, value));
        else
            json_object_update_new(object, field_json(field, value));
    }
    return object;
}

static json_t *items_json(const Schema *schema, SchemaItems items)
{
    json_t *json = schema->kind == SCHEMA_MAP ? json_object() : json_array();
    for (uint32_t i = 0; i < items.count; i++) {
        const char *item = items.items + i * schema->item->size;
        if (schema->kind == SCHEMA_MAP) {
            json_auto_t *key = field_json(&schema->item->fields[0], item);
            json_object_set_new(json, json_string_value(key), field_json(&schema->item->fields[1], item));
        } else {
            json_array_append_new(json, schema_json(schema->item, item));
        }
    }
    return json;
}

json_t *schema_json(const Schema *schema, const void *value)
{
    switch (schema->kind) {
    case SCHEMA_BOOL: return json_boolean(*(const bool *)value);
    case SCHEMA_NUMBER: return json_integer((json_int_t)load_integer(schema, value));
    case SCHEMA_DIGITS: return json_string(wide_text(load_integer(schema, value)).text);
    case SCHEMA_REAL: return json_real(*(const double *)value);
    case SCHEMA_TEXT: return text_json(*(const char *const *)value);
    case SCHEMA_ENUM: return json_pack("s?", enum_name(schema, load_integer(schema, value)));
    case SCHEMA_STRUCT: return struct_json(schema, value);
    case SCHEMA_POINTER: return schema_json(schema->item, schema_items(schema, value).items);
    default: return items_json(schema, schema_items(schema, value));
    }
}

const char *schema_text(Arena *arena, const Schema *schema, const void *value)
{
    json_auto_t *json = schema_json(schema, value);
    char *text = json_dumps(json, JSON_COMPACT);
    const char *copy = arena_format(arena, "%s", text ? text : "");
    free(text);
    return copy;
}

static void print_and_free(FILE *stream, json_t *json)
{
    (void)json_dumpf(json, stream, JSON_ENCODE_ANY);
    json_decref(json);
}

// A list may have a great many items, so only one at a time becomes JSON.
static void print_field(FILE *stream, const SchemaField *field, const char *owner)
{
    const Schema *schema = field->schema;
    SchemaItems items = {0};
    if (schema->item) items = schema_items(schema, owner + field->offset);
    if (schema->kind == SCHEMA_POINTER && items.count) {
        print_field(stream, &(SchemaField){.schema = schema->item}, items.items);
    } else if (schema->kind == SCHEMA_MAP || !items.count) {
        print_and_free(stream, field_json(field, owner));
    } else {
        for (uint32_t i = 0; i < items.count; i++) {
            (void)fputs(i ? ",\n    " : "[\n    ", stream);
            print_and_free(stream, schema_json(schema->item, items.items + i * schema->item->size));
        }
        (void)fputs("\n  ]", stream);
    }
}

static void print_fields(FILE *stream, const Schema *schema, const char *owner, const char **separator)
{
    for (const SchemaField *field = schema->fields; field->schema; field++) {
        if (!field->key) {
            print_fields(stream, field->schema, owner + field->offset, separator);
        } else if (is_written(field, owner)) {
            (void)fprintf(stream, "%s\n  \"%s\": ", *separator, field->key);
            print_field(stream, field, owner);
            *separator = ",";
        }
    }
}

void schema_print(FILE *stream, const Schema *schema, const void *value)
{
    const char *separator = "{";
    print_fields(stream, schema, value, &separator);
    (void)fputs("\n}\n", stream);
}

static bool parse_digits(const char *text, Wide *number)
{
    bool is_negative = text && *text == '-';
    if (!text || !text[is_negative]) return false;
    *number = 0;
    for (text += is_negative; *text; text++)
        if (*text < '0' || *text > '9' || !wide_multiply(*number, 10, number) ||
            __builtin_add_overflow(*number, is_negative ? '0' - *text : *text - '0', number))
            return false;
    return true;
}

static bool read_enum(const Schema *schema, const char *name, void *value)
{
    for (uint32_t i = 0; name && i < schema->count; i++)
        if (enum_name(schema, i) && string_equals(enum_name(schema, i), name)) return store_integer(schema, value, i);
    return false;
}

// The message of an error grows from its end: " must be a string", "[2] must be a string", ".notes[2] must be...".
static bool read_value(Arena *arena, const Schema *schema, const json_t *json, void *value, Error *error);

static void read_absent(const Schema *schema, uint32_t none, void *value)
{
    if (schema->kind == SCHEMA_TEXT) *(const char **)value = "";
    if (none) store_integer(schema, value, none);
    for (const SchemaField *field = schema->fields; field && field->schema; field++)
        read_absent(field->schema, field->none, (char *)value + field->offset);
}

static bool read_struct(Arena *arena, const Schema *schema, const json_t *json, char *owner, Error *error)
{
    if (!json_is_object(json)) return error_set(error, " must be an object");
    for (const SchemaField *field = schema->fields; field->schema; field++) {
        const json_t *own = field->key ? json_object_get(json, field->key) : json;
        // An optional struct that has no key of its own is there if its first key is.
        if (!field->key && field->schema->kind == SCHEMA_POINTER &&
            !json_object_get(json, field->schema->item->fields[0].key))
            continue;
        if (!own || json_is_null(own)) {
            if (field->presence == KEY_REQUIRED) return error_set(error, ".%s is missing", field->key);
            read_absent(field->schema, field->none, owner + field->offset);
        } else if (!read_value(arena, field->schema, own, owner + field->offset, error)) {
            return field->key && error_set(error, ".%s%s", field->key, error->message);
        }
    }
    return true;
}

// Its keys are texts.
static bool read_map(Arena *arena, const Schema *schema, const json_t *json, void *value, Error *error)
{
    if (!json_is_object(json)) return error_set(error, " must be an object");
    const SchemaField *fields = schema->item->fields;
    char *item = schema_make_items(arena, schema, value, (uint32_t)json_object_size(json)).items;
    const char *key;
    json_t *own;
    json_object_foreach ((json_t *)json, key, own) {
        *(const char **)(item + fields[0].offset) = arena_text(arena, key, strlen(key));
        if (!read_value(arena, fields[1].schema, own, item + fields[1].offset, error))
            return error_set(error, ".%s%s", key, error->message);
        item += schema->item->size;
    }
    return true;
}

static bool read_items(Arena *arena, const Schema *schema, const json_t *json, void *value, Error *error)
{
    if (!json_is_array(json)) return error_set(error, " must be a list");
    SchemaItems items = schema_make_items(arena, schema, value, (uint32_t)json_array_size(json));
    if (items.count != json_array_size(json)) return error_set(error, " must have %u items", items.count);
    for (uint32_t i = 0; i < items.count; i++)
        if (!read_value(arena, schema->item, json_array_get(json, i), items.items + i * schema->item->size, error))
            return error_set(error, "[%u]%s", i, error->message);
    return true;
}

static bool read_value(Arena *arena, const Schema *schema, const json_t *json, void *value, Error *error)
{
    const char *text = json_string_value(json);
    Wide number = json_integer_value(json);
    switch (schema->kind) {
    case SCHEMA_BOOL:
        *(bool *)value = json_is_true(json);
        return json_is_boolean(json) || error_set(error, " must be true or false");
    case SCHEMA_NUMBER:
    case SCHEMA_DIGITS:
        return ((json_is_integer(json) || parse_digits(text, &number)) && store_integer(schema, value, number)) ||
               error_set(error, " must be a whole number that is in range");
    case SCHEMA_REAL:
        *(double *)value = json_number_value(json);
        return json_is_number(json) || error_set(error, " must be a number");
    case SCHEMA_TEXT:
        if (text) *(const char **)value = arena_text(arena, text, strlen(text));
        return text || error_set(error, " must be a string");
    case SCHEMA_ENUM: return read_enum(schema, text, value) || error_set(error, " has a value that is not known");
    case SCHEMA_STRUCT: return read_struct(arena, schema, json, value, error);
    case SCHEMA_POINTER:
        return read_value(arena, schema->item, json, schema_make_items(arena, schema, value, 1).items, error);
    case SCHEMA_MAP: return read_map(arena, schema, json, value, error);
    default: return read_items(arena, schema, json, value, error);
    }
}

bool schema_read(Arena *arena, const Schema *schema, const json_t *json, void *value, Error *error)
{
    return read_value(arena, schema, json, value, error) || error_set(error, "%s", error->message + 1);
}

bool schema_parse(Arena *arena, const Schema *schema, Bytes text, void *value)
{
    Error error;
    json_auto_t *json = json_loadb(text.data, text.length, 0, NULL);
    return schema_read(arena, schema, json, value, &error);
}
