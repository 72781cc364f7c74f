// A value's binary form: its fields in the order of their table, with a count before each list.
// A deep copy is a value that was packed and unpacked, so a result is the same whether or not it came from the cache.
#include "report/schema.h"

typedef struct {
    Arena *arena;
    char *bytes; // NULL in a first pass, which only measures
    size_t length;
    const char *from, *to; // what to replace in texts, or NULL
} Packer;

static void pack_bytes(Packer *packer, const void *bytes, size_t length)
{
    if (packer->bytes) memcpy(packer->bytes + packer->length, bytes, length);
    packer->length += length;
}

static void pack_text(Packer *packer, const char *text)
{
    text = text ? valid_text(packer->arena, text) : "";
    for (const char *found; packer->from && (found = strstr(text, packer->from)); text = found + strlen(packer->from)) {
        pack_bytes(packer, text, (size_t)(found - text));
        pack_bytes(packer, packer->to, strlen(packer->to));
    }
    pack_bytes(packer, text, strlen(text) + 1);
}

static void pack_value(Packer *packer, const Schema *schema, const char *value)
{
    if (schema->kind == SCHEMA_TEXT) {
        pack_text(packer, *(const char *const *)value);
    } else if (schema->fields) {
        for (const SchemaField *field = schema->fields; field->schema; field++)
            pack_value(packer, field->schema, value + field->offset);
    } else if (schema->item) {
        SchemaItems items = schema_items(schema, value);
        pack_bytes(packer, &items.count, sizeof items.count);
        for (uint32_t i = 0; i < items.count; i++)
            pack_value(packer, schema->item, items.items + i * schema->item->size);
    } else {
        pack_bytes(packer, value, schema->size);
    }
}

static Bytes pack(Packer packer, const Schema *schema, const void *value)
{
    pack_value(&packer, schema, value);
    packer.bytes = arena_allocate(packer.arena, packer.length, 1);
    packer.length = 0;
    pack_value(&packer, schema, value);
    return (Bytes){packer.bytes, packer.length};
}

Bytes schema_pack(Arena *arena, const Schema *schema, const void *value)
{
    return pack((Packer){.arena = arena}, schema, value);
}

static bool take_bytes(Bytes *rest, void *bytes, size_t length)
{
    if (length > rest->length) return false;
    if (bytes) memcpy(bytes, rest->data, length);
    *rest = (Bytes){rest->data + length, rest->length - length};
    return true;
}

static bool unpack_value(Arena *arena, const Schema *schema, Bytes *rest, char *value)
{
    if (schema->kind == SCHEMA_TEXT) {
        *(const char **)value = rest->data;
        return take_bytes(rest, NULL, strnlen(rest->data, rest->length) + 1);
    }
    if (schema->fields) {
        for (const SchemaField *field = schema->fields; field->schema; field++)
            if (!unpack_value(arena, field->schema, rest, value + field->offset)) return false;
        return true;
    }
    if (!schema->item) return take_bytes(rest, value, schema->size);
    uint32_t count;
    if (!take_bytes(rest, &count, sizeof count) || count > rest->length) return false;
    SchemaItems items = count ? schema_make_items(arena, schema, value, count) : (SchemaItems){0};
    for (uint32_t i = 0; i < items.count; i++)
        if (!unpack_value(arena, schema->item, rest, items.items + i * schema->item->size)) return false;
    return true;
}

bool schema_unpack(Arena *arena, const Schema *schema, Bytes packed, void *value)
{
    return unpack_value(arena, schema, &packed, value);
}

void *schema_copy_replacing(Arena *arena, const Schema *schema, const void *value, const char *from, const char *to)
{
    void *copy = arena_allocate(arena, 1, schema->size);
    schema_unpack(arena, schema, pack((Packer){.arena = arena, .from = from, .to = to}, schema, value), copy);
    return copy;
}

void *schema_copy(Arena *arena, const Schema *schema, const void *value)
{
    return schema_copy_replacing(arena, schema, value, NULL, NULL);
}
