// Memory that is taken piece by piece and given back all at once, and arrays that grow inside it.
// A zeroed Arena is ready for use.
#ifndef CUWIDTH_BASE_ARENA_H
#define CUWIDTH_BASE_ARENA_H

#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    struct ArenaChunk *chunk;
    char *next, *end;
    // Where an allocation that fails jumps to. Entry points set it, so that their callees need no checks.
    jmp_buf *out_of_memory;
} Arena;

// Returns zeroed memory for `count` items, aligned for any type. Never returns NULL.
void *arena_allocate(Arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
void *arena_copy(Arena *arena, const void *items, size_t count, size_t size) __attribute__((returns_nonnull));
char *arena_text(Arena *arena, const char *text, size_t length) __attribute__((returns_nonnull));
char *arena_format(Arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3), returns_nonnull));
// Takes over all that another arena holds, and leaves that one empty.
void arena_adopt(Arena *arena, Arena *other);
// Frees everything. The arena can be used again.
void arena_release(Arena *arena);

#define ARENA_NEW(arena, Item, count) ((Item *)arena_allocate(arena, count, sizeof(Item)))

#define LIST(Item)                                                                                                     \
    struct {                                                                                                           \
        Item *items; /* NOLINT(bugprone-macro-parentheses): a type */                                                  \
        uint32_t count, capacity;                                                                                      \
    }

void *arena_grow_list(Arena *arena, void *items, uint32_t *capacity, size_t size) __attribute__((returns_nonnull));

// Appends an item. Pointers into the list go stale, and the item's expression must not change the list.
#define LIST_PUSH(arena, list, ...)                                                                                    \
    do {                                                                                                               \
        if ((list).count == (list).capacity)                                                                           \
            (list).items = arena_grow_list(arena, (list).items, &(list).capacity, sizeof(__typeof__(*(list).items)));  \
        (list).items[(list).count] = (__VA_ARGS__);                                                                    \
        (list).count++;                                                                                                \
    } while (0)

// NOLINTBEGIN(bugprone-macro-parentheses): `item` is a name to declare

// `item` points to each of a LIST's items in turn.
#define FOR_EACH(item, list)                                                                                           \
    for (__typeof__(*(list).items) *item = (list).items; item && item < (list).items + (list).count; item++)

// For a LIST of pointers, such as a StringList: `item` is each of them in turn.
#define FOR_EACH_POINTER(item, list)                                                                                   \
    for (__typeof__(*(list).items) *item##_slot = (list).items, item;                                                  \
         item##_slot && item##_slot < (list).items + (list).count && (item = *item##_slot, true); item##_slot++)

// NOLINTEND(bugprone-macro-parentheses)

typedef LIST(uint32_t) IndexList;

#define NO_INDEX UINT32_MAX
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#endif
