#include "base/counter.h"

uint32_t counter_add(Arena *arena, NameCounter *counter, const char *name)
{
    size_t length = strlen(name);
    uint32_t *position = names_slot(arena, &counter->positions, name, length);
    if (*position == NO_INDEX) {
        LIST_PUSH(arena, counter->names, arena_text(arena, name, length));
        LIST_PUSH(arena, counter->counts, 0);
        *position = counter->counts.count - 1;
    }
    counter->counts.items[*position]++;
    return *position;
}

uint32_t counter_next(Arena *arena, NameCounter *counter, const char *name)
{
    uint32_t position = counter_add(arena, counter, name);
    return counter->counts.items[position];
}

void counter_add_all(Arena *arena, NameCounter *counter, StringList names)
{
    FOR_EACH_POINTER (name, names) counter_add(arena, counter, name);
}

uint32_t counter_find(const NameCounter *counter, const char *name)
{
    return names_find(counter->positions, name, strlen(name));
}
