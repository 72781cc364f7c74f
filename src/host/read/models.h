// What library functions do, by name, where their bodies are missing or say it in too many words.
#ifndef CUWIDTH_HOST_READ_MODELS_H
#define CUWIDTH_HOST_READ_MODELS_H

#include "host/read/reader.h"

typedef struct FunctionModel {
    const char *pattern;                               // a glob over a callee's plain name
    Term (*run)(HostReader *reader, const Call *call); // returns the result, or NO_TERM
    uint8_t arguments;                                 // that it needs at least; a method's first is the object
    int detail;                                        // for `run`, such as an argument's position
    uint8_t reach;
} FunctionModel;

// Each ends with a row of zeros. The first row that matches counts.
extern const FunctionModel CUDA_MODELS[], STANDARD_MODELS[], TORCH_MODELS[], GGML_MODELS[];

// A function that the user's own files define has a model only if it is ggml's or PyTorch's.
const FunctionModel *model_find(const char *name, bool is_users);
// What a cell of a library's struct holds at first, or NO_TERM.
Term model_of_cell(HostReader *reader, HostCell cell, const GimpleType *type);
Term standard_cell(HostReader *reader, HostCell cell, const GimpleType *type);
Term torch_cell(HostReader *reader, HostCell cell);
Term ggml_cell(HostReader *reader, HostCell cell);

// launch.c
Term launch_make_sides(HostReader *reader, const Call *call);
Term launch_push(HostReader *reader, const Call *call);
Term launch_with_arguments(HostReader *reader, const Call *call);
Term launch_with_configuration(HostReader *reader, const Call *call);

// model_cuda.c
// A pointer to a new buffer of that size, which may be NO_TERM.
Term buffer_new(HostReader *reader, Term bytes);

#endif
