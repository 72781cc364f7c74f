#include "base/grouped.h"

const char *grouped_text(Arena *arena, Wide count)
{
    const char *text = "";
    for (; count >= 1000; count /= 1000) text = arena_format(arena, ",%03d%s", (int)(count % 1000), text);
    return arena_format(arena, "%s%s", wide_text(count).text, text);
}
