#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_BYTES = 60 * 1024, FIRST_LIST_CAPACITY = 4 };

struct ArenaChunk {
    struct ArenaChunk *previous;
    alignas(max_align_t) char bytes[];
};

// For an arena that has nowhere to jump to. The command line and the C API each define their own.
__attribute__((weak)) _Noreturn void arena_last_resort(void)
{
    abort();
}

static _Noreturn void run_out_of_memory(const Arena *arena)
{
    if (arena->out_of_memory) longjmp(*arena->out_of_memory, 1);
    arena_last_resort();
}

static char *add_chunk(Arena *arena, size_t bytes)
{
    struct ArenaChunk *chunk = malloc(sizeof *chunk + bytes);
    if (!chunk) run_out_of_memory(arena);
    chunk->previous = arena->chunk;
    arena->chunk = chunk;
    return chunk->bytes;
}

void *arena_allocate(Arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2) run_out_of_memory(arena);
#ifdef ARENA_KEEPS_PIECES_APART // so that AddressSanitizer sees where each one ends
    return memset(add_chunk(arena, bytes), 0, bytes);
#endif
    bytes = (bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    // A large piece gets a chunk of its own, so that the rest of the current one is not wasted.
    if (bytes > CHUNK_BYTES / 4) return memset(add_chunk(arena, bytes), 0, bytes);
    if (!arena->next || bytes > (size_t)(arena->end - arena->next)) {
        arena->next = add_chunk(arena, CHUNK_BYTES);
        arena->end = arena->next + CHUNK_BYTES;
    }
    char *piece = arena->next;
    arena->next += bytes;
    return memset(piece, 0, bytes);
}

void *arena_copy(Arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = arena_allocate(arena, count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

char *arena_text(Arena *arena, const char *text, size_t length)
{
    char *copy = arena_allocate(arena, length + 1, 1);
    return length ? memcpy(copy, text, length) : copy;
}

char *arena_format(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length < 0) run_out_of_memory(arena);
    char *text = arena_allocate(arena, (size_t)length + 1, 1);
    va_start(arguments, format);
    (void)vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return text;
}

void *arena_grow_list(Arena *arena, void *items, uint32_t *capacity, size_t size)
{
    if (*capacity > UINT32_MAX / 2) run_out_of_memory(arena);
    uint32_t grown = *capacity ? *capacity * 2 : FIRST_LIST_CAPACITY;
    void *moved = arena_allocate(arena, grown, size);
    if (*capacity) memcpy(moved, items, *capacity * size);
    *capacity = grown;
    return moved;
}

void arena_adopt(Arena *arena, Arena *other)
{
    struct ArenaChunk **oldest = &other->chunk;
    while (*oldest) oldest = &(*oldest)->previous;
    *oldest = arena->chunk;
    arena->chunk = other->chunk;
    *other = (Arena){.out_of_memory = other->out_of_memory};
}

void arena_release(Arena *arena)
{
    while (arena->chunk) {
        struct ArenaChunk *previous = arena->chunk->previous;
        free(arena->chunk);
        arena->chunk = previous;
    }
    arena->next = arena->end = NULL;
}
