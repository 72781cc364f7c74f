#include "run/page_map.h"

void *page_map_find(PageMap *map, uint64_t address)
{
    uint64_t start = page_start(address);
    // Buffers that are walked together tend to lie a power of two apart, hence the odd modulus.
    MappedPage *recent = &map->recent[start / PAGE_BYTES % (PAGE_MAP_RECENT - 3)];
    if (recent->record && recent->address == start) return recent->record;
    uint32_t index = names_find(map->indices, &start, sizeof start);
    if (index == NO_INDEX) return NULL;
    *recent = map->pages.items[index];
    return recent->record;
}

void *page_map_get(Arena *arena, PageMap *map, uint64_t address, size_t record_bytes)
{
    void *record = page_map_find(map, address);
    if (record) return record;
    MappedPage page = {page_start(address), arena_allocate(arena, 1, record_bytes)};
    *names_slot(arena, &map->indices, &page.address, sizeof page.address) = map->pages.count;
    LIST_PUSH(arena, map->pages, page);
    return page.record;
}
