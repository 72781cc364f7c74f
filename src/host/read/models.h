// What library functions do, by name, where their bodies are missing or say it in too many words.
#ifndef CUWIDTH_HOST_READ_MODELS_H
#define CUWIDTH_HOST_READ_MODELS_H

#include "host/read/reader.h"

typedef struct FunctionModel {
    const char *pattern;                           // a glob over a callee's plain name
    Term (*run)(Reader *reader, const Call *call); // returns the result, or NO_TERM
    uint8_t arguments;                             // that it needs at least; a method's first is the object
    int detail;                                    // for `run`, such as an argument's position
    uint8_t reach;
} FunctionModel;

// Each ends with a row of zeros. The first row that matches counts.
extern const FunctionModel CUDA_MODELS[], STANDARD_MODELS[], TORCH_MODELS[], GGML_MODELS[];

// A function that the user's own files define has a model only if it is ggml's.
const FunctionModel *model_find(const char *name, bool is_users);
// What a cell of a library's struct holds at first, or NO_TERM.
Term model_of_cell(Reader *reader, Cell cell, const GimpleType *type);
Term standard_cell(Reader *reader, Cell cell, const GimpleType *type);
Term torch_cell(Reader *reader, Cell cell);
Term ggml_cell(Reader *reader, Cell cell);

// An argument as a 64-bit integer or as a pointer, even if it was passed straight from memory.
Term argument_number(Reader *reader, const Call *call, uint32_t position);
Term argument_pointer(Reader *reader, const Call *call, uint32_t position);

// launch.c
Term launch_push(Reader *reader, const Call *call);
Term launch_with_arguments(Reader *reader, const Call *call);
Term launch_with_configuration(Reader *reader, const Call *call);

// model_cuda.c
Term call_status(Reader *reader, const Call *call);
// A pointer to a new buffer of that size, which may be NO_TERM.
Term buffer_new(Reader *reader, Term bytes);

#endif
