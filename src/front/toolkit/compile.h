// Compiles a source with the user's flags. Everything is written to a temporary folder, which is gone on return.
// Nothing is cached here: products.c does that.
#ifndef CUWIDTH_FRONT_TOOLKIT_COMPILE_H
#define CUWIDTH_FRONT_TOOLKIT_COMPILE_H

#include "base/file.h"
#include "front/toolkit/flags.h"

typedef struct Build {
    const char *compiler;      // absolute
    bool is_clang;             // or another that takes its flags, as gcc does
    const char *host_language; // "c" or "c++" for a source that is not CUDA, which has only the host's text and code
    const char *source;        // resolved
    const char *directory;     // where the compiler runs; NULL for the current one
    BuildFlags flags;
    Arch target;
} Build;

typedef enum {
    PRODUCT_TEXT,           // the source as the device's pass reads it, preprocessed
    PRODUCT_COMMENTED_TEXT, // the same, with its comments and the definitions of its macros
    PRODUCT_HOST_TEXT,      // as the host's pass reads it
    PRODUCT_PTX,            // as the flags build it, with line information
    PRODUCT_DEBUG_PTX,      // unoptimised, with DWARF
    PRODUCT_HOST_OBJECT,    // with DWARF, and the stubs that have the kernels' parameters
    PRODUCT_PROGRAM,        // linked with the shared runtime, for the targets that the flags name; by nvcc only
    PRODUCT_HOST_CODE,      // a HostProduct, without those stubs and so without compiling for the device; by gcc only
} Product;

typedef struct {
    Bytes object, dump; // see front/host/gimple.h
} HostProduct;

HostProduct host_product_split(Bytes product);

// If the source does not compile, the error holds the compiler's messages, here and below.
bool build_program(Arena *arena, const Build *build, Bytes *output, Error *error);

// For the products that are texts. `log` receives what the preprocessor says under -v.
bool build_preprocess(Arena *arena, const Build *build, Product product, Bytes *text, Bytes *log, Error *error);

// nvcc makes both kinds of PTX of PRODUCT_TEXT, and PRODUCT_HOST_CODE of PRODUCT_HOST_TEXT, which saves a pass of the
// preprocessor. Otherwise the compiler reads the files again, and `has_read_files` says so. `module_id` is the part of
// an earlier build's internal symbols to keep, or NULL.
bool build_from_text(Arena *arena, const Build *build, Product product, Bytes text, const char *module_id,
                     Bytes *output, bool *has_read_files, Error *error);

// What the compiler prints when it is asked for the steps of PRODUCT_PTX.
bool build_steps(Arena *arena, const Build *build, Bytes *steps, Error *error);

// The command for a product, as one text without temporary names. It runs nothing.
const char *build_describe(Arena *arena, const Build *build, Product product);

#endif
