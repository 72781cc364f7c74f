// Turns the body of a kernel, written as PTX in a test, into a Program. Include it after cmocka.h.
#ifndef CUWIDTH_TESTS_DECODED_KERNEL_H
#define CUWIDTH_TESTS_DECODED_KERNEL_H

#include <string.h>

#include "front/ptx/module.h"
#include "ir/code/code.h"

// The kernel is k(void *data, size_t n). It starts with those in %data and %n, and its thread's x index in %t.
// `before` holds whatever else the module needs.
static inline const Program *decode_kernel(Arena *arena, const char *before, const char *body)
{
    const char *text = arena_format(arena,
                                    ".version 8.0\n.target sm_90\n.address_size 64\n%s\n"
                                    ".visible .entry k(.param .u64 k_data, .param .u64 k_n) {\n"
                                    ".reg .pred %%p<8>; .reg .b32 %%r<16>, %%t; .reg .b64 %%rd<16>, %%data, %%n;\n"
                                    "ld.param.b64 %%data, [k_data]; ld.param.b64 %%n, [k_n]; mov.b32 %%t, %%tid.x;\n"
                                    "%s\nret;\n}\n",
                                    before, body);
    PtxModule *module = ARENA_NEW(arena, PtxModule, 1);
    Program *program = ARENA_NEW(arena, Program, 1);
    Error error;
    if (!ptx_parse(arena, "test.ptx", text, strlen(text), module, &error) ||
        !code_decode(arena, module, ptx_find_function(module, "k"), program, &error))
        fail_msg("%s", error.message);
    return program;
}

static inline int open_arena(void **state)
{
    *state = test_calloc(1, sizeof(Arena));
    return 0;
}

static inline int close_arena(void **state)
{
    arena_release(*state);
    test_free(*state);
    return 0;
}

#endif
