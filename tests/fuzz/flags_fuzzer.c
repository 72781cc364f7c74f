// A compiler's command line, as a compilation database gives it.
#include "front/toolkit/flags.h"
#include "fuzzer.h"

void fuzz(Arena *arena, Bytes input)
{
    StringList words = {0};
    // Without a slash, and below what is no folder, the name of a response file reaches nothing on this machine.
    if (strchr(input.data, '/') || !flags_split(arena, input.data, &words)) return;
    for (int is_clang = 0; is_clang < 2; is_clang++) {
        BuildFlags flags;
        Error error;
        if (!flags_read(arena, words, "/dev/null", is_clang, &flags, &error)) continue;
        require(flags.include_folders.count % 2 == 0, "each folder follows its flag");
        for (uint32_t i = 0; i < flags.images.count; i++) image_name(arena, flags.images.items[i]);
    }
}
