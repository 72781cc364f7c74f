// Triton's IR, read for kernels with each number of parameters.
#include "front/load/triton.h"
#include "fuzzer.h"

#include <string.h>

enum { MOST_PARAMETERS = 10 };

void fuzz(Arena *arena, Bytes input)
{
    const char *name = strchr(input.data, '@');
    if (!name) return;
    PtxVariable parameters[MOST_PARAMETERS] = {0};
    PtxFunction kernel = {.name = arena_text(arena, name + 1, strcspn(name + 1, "(")), .parameters.items = parameters};
    // Each parameter keeps the size that the IR's own type has, so that the reader gets past it.
    const char *type = name;
    for (uint32_t i = 0; i < MOST_PARAMETERS; i++) {
        type = type ? strstr(type + 1, "%") : NULL;
        const char *colon = type ? strstr(type, ": ") : NULL;
        parameters[i].bytes = colon && colon[2] && strncmp(colon + 3, "32", 2) == 0 ? 4 : 8;
        kernel.parameters.count = i + 1;
        Signature signature = triton_signature(arena, input.data, &kernel);
        require(!signature.parameter_count || signature.parameter_count == i + 1, "all parameters or none");
        for (uint32_t j = 0; j < signature.parameter_count; j++)
            require(signature.parameters[j].name && signature.parameters[j].type, "each has a name and a type");
    }
}
