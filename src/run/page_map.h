// Keeps a record beside each page of device memory that is in use, so that a buffer's size costs nothing.
// The watches for races and uninitialised reads keep their shadow memory in one.
#ifndef CUWIDTH_RUN_PAGE_MAP_H
#define CUWIDTH_RUN_PAGE_MAP_H

#include "base/names.h"

enum { PAGE_BYTES = 4096, PAGE_MAP_RECENT = 64 };

typedef struct {
    uint64_t address; // of its first byte
    void *record;
} MappedPage;

// It lives in an arena, and a zeroed one is empty.
typedef struct {
    LIST(MappedPage) pages; // in the order of their first use
    NameTable *indices;
    MappedPage recent[PAGE_MAP_RECENT];
} PageMap;

static inline uint64_t page_start(uint64_t address)
{
    return address - address % PAGE_BYTES;
}

// Returns NULL if the address's page has no record.
void *page_map_find(PageMap *map, uint64_t address);
// A new record is zeroed.
void *page_map_get(Arena *arena, PageMap *map, uint64_t address, size_t record_bytes);

#endif
