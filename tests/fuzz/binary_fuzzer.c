// Fat binaries, and the ELF files, archives and wheels around them.
#include "front/load/binary.h"
#include "fuzzer.h"

void fuzz(Arena *arena, Bytes input)
{
    const char *path = path_holding(input);
    Error error;
    BinaryReader *reader = binary_open(arena, path, &error);
    NextModule next = reader ? NEXT_MODULE : NEXT_END;
    while (next != NEXT_END) {
        Arena scratch = {0};
        LoadedModule module = {0};
        Bytes ptx;
        next = binary_next(reader, &scratch, (Arch){90, 0}, true, &module, &ptx, &error);
        if (next == NEXT_DAMAGED) require(string_after(error.message, path), error.message);
        arena_release(&scratch);
    }
    binary_close(reader);
}
