#include "base/strings.h"

bool string_is_among(const char *string, const char *const *table)
{
    for (; *table; table++)
        if (*string == **table && string_equals(string, *table)) return true;
    return false;
}

int string_compare(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool strings_contain(StringList list, const char *string)
{
    FOR_EACH_POINTER (item, list)
        if (string_equals(item, string)) return true;
    return false;
}

void strings_append(Arena *arena, StringList *list, StringList more)
{
    for (uint32_t i = 0; i < more.count; i++) LIST_PUSH(arena, *list, more.items[i]);
}

void strings_append_table(Arena *arena, StringList *list, const char *const *table)
{
    for (; *table; table++) LIST_PUSH(arena, *list, *table);
}

char *strings_join(Arena *arena, StringList list, const char *separator)
{
    size_t length = 1;
    for (uint32_t i = 0; i < list.count; i++) length += strlen(list.items[i]) + strlen(separator);
    char *joined = ARENA_NEW(arena, char, length), *end = joined;
    for (uint32_t i = 0; i < list.count; i++) end = stpcpy(i ? stpcpy(end, separator) : end, list.items[i]);
    return joined;
}

StringList string_split(Arena *arena, const char *string, const char *separators)
{
    StringList pieces = {0};
    while (*(string += strspn(string, separators))) {
        size_t length = strcspn(string, separators);
        LIST_PUSH(arena, pieces, arena_text(arena, string, length));
        string += length;
    }
    return pieces;
}

const char *bytes_text(Arena *arena, double bytes)
{
    static const char *const UNITS[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double size = bytes;
    size_t unit = 0;
    for (; size >= 1024 && unit + 1 < COUNT_OF(UNITS); size /= 1024) unit++;
    return arena_format(arena, size < 100 ? "%.3g %s" : "%.0f %s", size, bytes == 1 ? "byte" : UNITS[unit]);
}
