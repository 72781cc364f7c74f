// Lists of strings, and the small tests on strings that C leaves out.
// Lists live in an arena and do not copy their strings. A "table" is an array of strings that ends with NULL.
#ifndef CUWIDTH_BASE_STRINGS_H
#define CUWIDTH_BASE_STRINGS_H

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#include "base/arena.h"

typedef LIST(const char *) StringList;

static inline bool string_equals(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

// What follows the prefix, or NULL if the string does not start with it.
static inline const char *string_after(const char *string, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(string, prefix, length) == 0 ? string + length : NULL;
}

static inline bool string_ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string), tail = strlen(suffix);
    return length >= tail && string_equals(string + length - tail, suffix);
}

static inline const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

static inline bool is_in_ascii_name(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

// C++ and Python allow letters beyond ASCII too, each of whose bytes has its top bit set.
static inline bool is_in_name(char c)
{
    return is_in_ascii_name(c) || c & 0x80;
}

// Whether a table that ends with NULL holds the string.
bool string_is_among(const char *string, const char *const *table);
// Orders two `const char *` for qsort and bsearch.
int string_compare(const void *a, const void *b);

bool strings_contain(StringList list, const char *string);
void strings_append(Arena *arena, StringList *list, StringList more);
// Appends a table that ends with NULL.
void strings_append_table(Arena *arena, StringList *list, const char *const *table);
char *strings_join(Arena *arena, StringList list, const char *separator);
// The pieces between any of the separators, without empty ones.
StringList string_split(Arena *arena, const char *string, const char *separators);
// "4 GiB"
const char *bytes_text(Arena *arena, double bytes);

#define STRINGS_ADD(arena, list, ...) strings_append_table(arena, &(list), (const char *const[]){__VA_ARGS__, NULL})

#endif
