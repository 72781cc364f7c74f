#include "base/names.h"

#include <string.h>

// Names are short, which suits FNV better than uthash's default.
#define HASH_FUNCTION HASH_FNV
#define uthash_malloc(bytes) arena_allocate(arena, 1, bytes)
#define uthash_free(pointer, bytes) ((void)0)
#define uthash_fatal(message) __builtin_unreachable() // an arena never returns NULL
#include <uthash.h>

struct NameTable {
    UT_hash_handle hh;
    uint32_t index;
    char name[];
};

static NameTable *find_entry(const NameTable *table, const void *name, size_t length)
{
    NameTable *entry;
    HASH_FIND(hh, table, name, (unsigned)length, entry);
    return entry;
}

uint32_t names_find(const NameTable *table, const void *name, size_t length)
{
    const NameTable *entry = find_entry(table, name, length);
    return entry ? entry->index : NO_INDEX;
}

uint32_t *names_slot(Arena *arena, NameTable **table, const void *name, size_t length)
{
    NameTable *entry = find_entry(*table, name, length);
    if (!entry) {
        entry = arena_allocate(arena, 1, sizeof *entry + length);
        entry->index = NO_INDEX;
        memcpy(entry->name, name, length);
        HASH_ADD_KEYPTR(hh, *table, entry->name, (unsigned)length, entry);
    }
    return &entry->index;
}

bool names_add(Arena *arena, NameTable **table, const char *name)
{
    uint32_t *slot = names_slot(arena, table, name, strlen(name));
    bool is_new = *slot == NO_INDEX;
    *slot = 0;
    return is_new;
}

bool names_has(const NameTable *table, const char *name)
{
    return names_find(table, name, strlen(name)) != NO_INDEX;
}
