// Describes a struct's JSON form once, as a table of its fields. The JSON writer, the JSON reader and the deep copy
// all walk that table, so that other code reads results by field and never by key:
//
//     const Schema EDIT_SCHEMA = STRUCT(Edit,
//         {"line", FIELD(Edit, line)},                // left out if it is 0
//         {"text", FIELD(Edit, text), KEY_ALWAYS},
//         {"parts", FIELD_AS(Edit, parts, LIST_OF(&PART_SCHEMA))});
//
// In a value that was read or copied, no text is NULL: one that is missing is "".
#ifndef CUWIDTH_REPORT_SCHEMA_H
#define CUWIDTH_REPORT_SCHEMA_H

#include <jansson.h>
#include <stdio.h>

#include "base/counter.h"
#include "base/file.h"
#include "base/wide.h"

typedef enum {
    SCHEMA_BOOL,
    SCHEMA_NUMBER, // an integer of 4, 8 or 16 bytes
    SCHEMA_DIGITS, // the same as a string, since JSON's numbers are exact only up to 2^53
    SCHEMA_REAL,
    SCHEMA_TEXT,
    SCHEMA_ENUM, // by its name
    SCHEMA_STRUCT,
    SCHEMA_POINTER,
    SCHEMA_ARRAY, // of a fixed length
    SCHEMA_LIST,
    SCHEMA_SLICE, // a pointer, whose items another field counts
    SCHEMA_MAP,   // a LIST of structs of two fields, which are an object's keys and values
} SchemaKind;

typedef struct Schema {
    SchemaKind kind;
    size_t size;
    const struct SchemaField *fields; // a struct's; the last has no schema
    const struct Schema *item;        // of a pointer, an array, a list, a slice or a map
    uint32_t count;                   // of an array's items, or an enum's values
    ptrdiff_t count_offset;           // from a slice's pointer to its count
    bool is_signed;
    // An enum's names, as one or the other. A value without a name is NULL.
    const char *const *names;
    const char *(*name_of)(unsigned value);
} Schema;

// What becomes of an empty field: one that is false, NULL, "", without items, or the number `none`.
typedef enum {
    KEY_OPTIONAL,  // it is left out
    KEY_NULLABLE,  // it is null
    KEY_ALWAYS,    // it is written like any other value
    KEY_REQUIRED,  // likewise, and the reader refuses an object without it
    KEY_WITH_LAST, // empty or not, it is written exactly when the field before it is
} KeyPresence;

typedef struct SchemaField {
    const char *key; // NULL if the field's own fields stand directly in this object
    size_t offset;
    const Schema *schema;
    KeyPresence presence;
    uint32_t none;                         // an index's or an enum's empty value, if that is not 0
    bool (*is_written)(const void *owner); // decides in place of `presence`, given the whole struct
} SchemaField;

extern const Schema BOOL_SCHEMA, INT_SCHEMA, UINT32_SCHEMA, INT64_SCHEMA, UINT64_SCHEMA, REAL_SCHEMA, TEXT_SCHEMA,
    TEXTS_SCHEMA, INT64_DIGITS_SCHEMA, UINT64_DIGITS_SCHEMA, WIDE_DIGITS_SCHEMA;

// clang-format off
#define FIELD_AS(Type, name, schema) .offset = offsetof(Type, name), (schema)
// The field's C type picks its schema.
#define FIELD(Type, name) FIELD_AS(Type, name, _Generic(((Type *)0)->name,                                             \
    bool: &BOOL_SCHEMA, int: &INT_SCHEMA, uint32_t: &UINT32_SCHEMA, int64_t: &INT64_SCHEMA, uint64_t: &UINT64_SCHEMA,  \
    double: &REAL_SCHEMA, const char *: &TEXT_SCHEMA, StringList: &TEXTS_SCHEMA))
#define DIGITS(Type, name) FIELD_AS(Type, name, _Generic(((Type *)0)->name,                                            \
    int64_t: &INT64_DIGITS_SCHEMA, uint64_t: &UINT64_DIGITS_SCHEMA, Wide: &WIDE_DIGITS_SCHEMA))

// A pointer, and the field that counts its items.
#define SLICE(Type, name, counter, schema) FIELD_AS(Type, name,                                                        \
    (&(const Schema){SCHEMA_SLICE, sizeof(void *), .item = (schema),                                                   \
                     .count_offset = offsetof(Type, counter) - offsetof(Type, name)}))
// More fields of the same struct, as an inner object or to share them between two tables.
#define SAME_STRUCT(schema) .offset = 0, (schema)

#define STRUCT(Type, ...) {SCHEMA_STRUCT, sizeof(Type), .fields = (const SchemaField[]){__VA_ARGS__, {0}}}
#define ENUM_BY_TABLE(Type, table) {SCHEMA_ENUM, sizeof(Type), .count = COUNT_OF(table), .names = (table)}
#define ENUM_BY_FUNCTION(Type, function, values) {SCHEMA_ENUM, sizeof(Type), .count = (values), .name_of = (function)}
#define POINTER_TO(schema) (&(const Schema){SCHEMA_POINTER, sizeof(void *), .item = (schema)})
#define ARRAY_OF(schema, length) (&(const Schema){SCHEMA_ARRAY, .item = (schema), .count = (length)})
#define LIST_OF(schema) (&(const Schema){SCHEMA_LIST, sizeof(IndexList), .item = (schema)})
#define MAP_OF(schema) (&(const Schema){SCHEMA_MAP, sizeof(IndexList), .item = (schema)})
// clang-format on

// The usual item of a map.
typedef struct {
    const char *name, *text;
} NamedText;

typedef LIST(NamedText) NamedTextList;

extern const Schema NAMED_TEXT_SCHEMA;

// Returns a new reference.
json_t *schema_json(const Schema *schema, const void *value);
// As JSON on one line.
const char *schema_text(Arena *arena, const Schema *schema, const void *value);
// Writes a struct as a document, with a line for each field and for each item of a list, which suits grep and diff.
void schema_print(FILE *stream, const Schema *schema, const void *value);

// Fills in a zeroed value. It ignores keys that it does not know, and takes an integer as a number or as a string. An
// error names the place, as in "findings[2].line must be a whole number that is in range".
bool schema_read(Arena *arena, const Schema *schema, const json_t *json, void *value, Error *error);
// The same from text. Returns false for anything but JSON of that form.
bool schema_parse(Arena *arena, const Schema *schema, Bytes text, void *value);

// Reads a user's file, which must hold an object whose `version_key` is 1 to `version`. `what` names its kind in
// errors.
json_t *versioned_file_read(const char *path, const char *what, const char *version_key, int version, Error *error);

// A binary form, which is far quicker than JSON, and which only the same build of the program can read.
Bytes schema_pack(Arena *arena, const Schema *schema, const void *value);
// Fills in a zeroed value, whose texts point into the bytes. Returns false if those end too soon.
bool schema_unpack(Arena *arena, const Schema *schema, Bytes packed, void *value);
// A copy that shares nothing with the original. It has only the fields in the table, and its texts are valid UTF-8.
void *schema_copy(Arena *arena, const Schema *schema, const void *value);
// The same, with `from` replaced in each text.
void *schema_copy_replacing(Arena *arena, const Schema *schema, const void *value, const char *from, const char *to);

// JSON holds only UTF-8. In any other text, this puts '?' for each byte beyond ASCII.
const char *valid_text(Arena *arena, const char *text);

// The items of a pointer (one or none), an array, a list, a slice or a map.
typedef struct {
    char *items;
    uint32_t count;
} SchemaItems;

SchemaItems schema_items(const Schema *schema, const void *value);
// Gives the value that many zeroed items, and returns them.
SchemaItems schema_make_items(Arena *arena, const Schema *schema, void *value, uint32_t count);

#endif
