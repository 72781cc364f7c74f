// Compiles in two stages, and keeps what each gives. The preprocessor runs again only if something that it depends on
// has changed, and the compiler only if the preprocessor then gives other text.
#ifndef CUWIDTH_FRONT_TOOLKIT_PRODUCTS_H
#define CUWIDTH_FRONT_TOOLKIT_PRODUCTS_H

#include "base/store.h"
#include "front/source/preprocessed.h"
#include "front/toolkit/compile.h"
#include "front/toolkit/dependencies.h"

typedef struct {
    Bytes text;
    Preprocessed parts;
    StringList files;          // the source and its headers
    Dependencies dependencies; // none without a store
    const char *identity;      // a digest of all that a compile of the text depends on, apart from its arguments
    bool has_unsigned_char;    // whether a plain `char` can hold 128 and more, on the host or on the device
} SourceText;

// For the products that are texts. The store may be NULL, here and below.
bool product_preprocess(Arena *arena, Store *store, const Build *build, Product product, SourceText *text,
                        Error *error);
// The host's products take the host's text. `earlier` may be NULL. It is PTX of the same source, whose internal symbols
// the product is to have, and on which it depends.
bool product_compile(Arena *arena, Store *store, const Build *build, Product product, const SourceText *text,
                     const Bytes *earlier, Bytes *output, Error *error);

#endif
