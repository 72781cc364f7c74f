// The project's own part of a source with its headers, as one text. The compiler has followed each `#include` and
// `#if`, but has expanded no macro, so the code reads as its authors wrote it.
#ifndef CUWIDTH_REPRO_OWN_TEXT_H
#define CUWIDTH_REPRO_OWN_TEXT_H

#include "base/names.h"
#include "front/source/source_file.h"
#include "front/toolkit/compile.h"

// The text of the toolkit's and the system's headers, in order.
typedef struct {
    uint32_t include; // that brought it in, or NO_INDEX for what nvcc includes in every source
    Bytes code;
} ForeignText;

typedef struct {
    SourceFile file;
    StringList includes; // the directives that name such headers, each once
    LIST(ForeignText) foreign;
    bool lacks_assertions; // NDEBUG is defined
} OwnText;

bool own_text_read(Arena *arena, const Build *build, OwnText *text, Error *error);
// Those of the includes that are the first to mention one of the names.
StringList own_text_includes_for(Arena *arena, const OwnText *text, const NameTable *names);

#endif
