// Compiles a CUDA source with the user's flags. Everything is written to a temporary folder, which is gone on return.
#ifndef CUWIDTH_TOOLKIT_COMPILE_H
#define CUWIDTH_TOOLKIT_COMPILE_H

#include "base/file.h"
#include "toolkit/flags.h"

typedef struct {
    const char *compiler; // absolute
    bool is_clang;
    const char *source;    // resolved
    const char *directory; // where the compiler runs; NULL for the current one
    BuildFlags flags;
    Arch target;
} Build;

typedef enum {
    PRODUCT_PTX,         // as the flags build it, with line information
    PRODUCT_DEBUG_PTX,   // unoptimised, with DWARF; see build_unoptimised
    PRODUCT_HOST_OBJECT, // with DWARF
    PRODUCT_HOST_TEXT,   // the source as the host's pass reads it, preprocessed
    PRODUCT_PROGRAM,     // linked with the shared runtime, for the targets that the flags name; by nvcc only
} Product;

// `preprocessed`, unless NULL, receives the text that PRODUCT_PTX was compiled from.
// If the source does not compile, the error holds the compiler's messages.
bool build_compile(Arena *arena, const Build *build, Product product, Bytes *output, Bytes *preprocessed, Error *error);

// PRODUCT_DEBUG_PTX, given what PRODUCT_PTX gave. With nvcc it is made of that same text, which saves a pass of the
// preprocessor, and its internal symbols are the same.
bool build_unoptimised(Arena *arena, const Build *build, Bytes ptx, Bytes preprocessed, Bytes *output, Error *error);

// Whether a plain `char` can hold 128 and more, on the host or on the device. It does on aarch64 Linux.
bool build_has_unsigned_char(const Build *build);

#endif
