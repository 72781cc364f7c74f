#include "fuzzer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "front/load/demangle.h"

static const char SAMPLE[] = ".version 8.0\n.target sm_90\n.address_size 64\n"
                             ".entry sample(.param .u64 x, .param .u32 cols, .param .u64 n, .param .b8 shape[16])\n"
                             "{\n"
                             "    .reg .b32 %r<3>; .reg .b64 %d<3>; .reg .pred %p;\n"
                             "    ld.param.u64 %d0, [x]; ld.param.u32 %r0, [cols]; ld.param.u64 %d1, [n];\n"
                             "    mov.u32 %r1, %ctaid.x; mul.lo.s32 %r2, %r1, %r0; cvt.s64.s32 %d2, %r2;\n"
                             "    setp.lt.u64 %p, %d2, %d1; add.s64 %d0, %d0, %d2; @%p st.global.u8 [%d0], %r1;\n"
                             "    ret;\n"
                             "}\n";

void require(bool holds, const char *what)
{
    if (holds) return;
    (void)fprintf(stderr, "failed: %s\n", what);
    abort();
}

const char *path_holding(Bytes contents)
{
    static char path[32];
    if (!*path) (void)snprintf(path, sizeof path, "/proc/self/fd/%d", memfd_create("input", 0));
    Error error;
    require(file_write(path, contents, &error), error.message);
    return path;
}

PtxModule sample_module(Arena *arena)
{
    PtxModule module;
    Error error;
    require(ptx_parse(arena, "sample.ptx", SAMPLE, strlen(SAMPLE), &module, &error), error.message);
    return module;
}

CheckRequest sample_request(Arena *arena)
{
    PtxModule module = sample_module(arena);
    SourceParameter parameters[] = {{.name = "x", .type = type_pointer_to(arena, type_named(arena, "char"))},
                                    {.name = "cols", .type = type_named(arena, "int")},
                                    {.name = "n", .type = type_named(arena, "unsigned long")},
                                    {.name = "shape", .type = type_named(arena, "int4")}};
    return (CheckRequest){.module = arena_copy(arena, &module, 1, sizeof module),
                          .signature = {.parameters = arena_copy(arena, parameters, 1, sizeof parameters),
                                        .parameter_count = COUNT_OF(parameters)},
                          .max_buffer = DEFAULT_MAX_BUFFER,
                          .memory = DEFAULT_MEMORY};
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    fuzz(&arena, (Bytes){arena_text(&arena, (const char *)data, size), size});
    arena_release(&arena);
    return 0;
}
