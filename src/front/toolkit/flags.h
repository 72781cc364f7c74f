// Reads the command line of nvcc or clang: the images that it builds, and the flags that shape the code, apart from
// those that choose a phase or write a file.
#ifndef CUWIDTH_FRONT_TOOLKIT_FLAGS_H
#define CUWIDTH_FRONT_TOOLKIT_FLAGS_H

#include "base/error.h"
#include "base/strings.h"
#include "target/arch.h"

typedef struct {
    StringList kept;            // the flags to compile with
    StringList include_folders; // pairs such as "-I", "folder", and those of -imacros
    StringList portable;        // what nvcc needs of `kept`, as it spells them, to compile in clang's place
    StringList assembler;       // for ptxas, and not in `kept`
    ImageList images;           // empty if the flags name no target, or leave the choice to the compiler
    ImageList passes;           // the PTX targets that those images are built from
    const char *language;       // the value of -x, or NULL
    bool is_debug;              // -G
    bool changes_host_layout;   // such as -Xcompiler -fshort-enums
    bool has_unsigned_char;     // for the host, by -funsigned-char
} BuildFlags;

// Splits text into words as a POSIX shell would, with nothing expanded. Fails on a quote that is left open.
bool flags_split(Arena *arena, const char *text, StringList *words);
// Puts a backslash before each of those characters.
const char *flags_escape(Arena *arena, const char *word, const char *characters);

// `words` excludes the program. Response files are read, relative to `directory`, which may be NULL.
bool flags_read(Arena *arena, StringList words, const char *directory, bool is_clang, BuildFlags *flags, Error *error);

#endif
