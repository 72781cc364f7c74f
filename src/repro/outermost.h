// Splits C++ that has no conditionals left into its outermost declarations, and guesses which names each defines.
// A wrong guess costs a slice that is too long or does not compile, and every slice is compiled before it is used.
#ifndef CUWIDTH_REPRO_OUTERMOST_H
#define CUWIDTH_REPRO_OUTERMOST_H

#include "front/source/tokens.h"

typedef enum {
    DECLARES_MACRO,
    DECLARES_TYPE,   // with its members, which may call host functions
    DECLARES_DEVICE, // anything else that device code can name: a function, a constant or an alias
    DECLARES_HOST,   // a function or a variable of the host's
    DECLARES_KERNEL,
    DECLARES_OPERATOR, // which is not used by name, so its names are its parameters' types
    DECLARES_USE,      // `using namespace`
    DECLARES_SCOPE,    // the head of a namespace or of `extern "C" {`
    DECLARES_SCOPE_END,
} DeclarationKind;

typedef struct {
    DeclarationKind kind;
    Span span;
    StringList names;
    uint32_t scope; // the declaration that opens the one around it, or that it ends; or NO_INDEX
} Declaration;

typedef LIST(Declaration) DeclarationList;

// The macros come last. Explicit instantiations and assertions are left out.
DeclarationList outermost_declarations(Arena *arena, const SourceFile *file);

#endif
