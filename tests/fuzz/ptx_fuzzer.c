// PTX, with the mangled names and DWARF in it. What is printed must parse, and print the same again.
#include <stdlib.h>

#include "base/strings.h"
#include "front/load/debug_info.h"
#include "front/load/demangle.h"
#include "front/ptx/print.h"
#include "fuzzer.h"
#include "ir/code/code.h"

// NULL if the text does not parse.
static const char *reprinted(Arena *arena, Bytes text, PtxModule *module, Error *error)
{
    // Without a NUL after it, so that a read past the end is caught.
    if (!ptx_parse(arena, "in.ptx", arena_copy(arena, text.data, text.length, 1), text.length, module, error))
        return NULL;
    char *printed;
    size_t length;
    FILE *stream = open_memstream(&printed, &length);
    bool is_printed = ptx_print(stream, arena, module, NULL, error);
    (void)fclose(stream);
    const char *copy = arena_text(arena, printed, length);
    free(printed);
    return is_printed ? copy : NULL;
}

static void read_kernels(Arena *arena, const PtxModule *module)
{
    DebugInfo *info = debug_info_of_ptx(arena, module, false);
    for (uint32_t i = 0; i < module->functions.count; i++) {
        const PtxFunction *function = &module->functions.items[i];
        if (!function->is_kernel || !function->is_defined) continue;
        demangle_name(arena, function->name);
        demangle_signature(arena, function, false);
        if (info) debug_info_signature(info, function->name);
        Arena scratch = {0};
        Program program;
        Error error;
        if (!code_decode(&scratch, module, i, &program, &error))
            require(string_after(error.message, "in.ptx:"), error.message);
        arena_release(&scratch);
    }
    debug_info_close(info);
}

void fuzz(Arena *arena, Bytes input)
{
    PtxModule module, again;
    Error error;
    const char *first = reprinted(arena, input, &module, &error);
    if (!first) {
        require(string_after(error.message, "in.ptx:"), error.message);
        return;
    }
    // Printing can set a stray ".loc" apart, which without a .file line would pass for a cut.
    const char *whole = arena_format(arena, "%s.file 0 \"\"\n", first);
    const char *second = reprinted(arena, (Bytes){whole, strlen(whole)}, &again, &error);
    require(second, error.message);
    require(string_after(second, first), "a printed module prints the same again");
    read_kernels(arena, &module);
}
