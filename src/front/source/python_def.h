// The parameters of a Python function, as its `def` lists them.
#ifndef CUWIDTH_FRONT_SOURCE_PYTHON_DEF_H
#define CUWIDTH_FRONT_SOURCE_PYTHON_DEF_H

#include "front/source/source_file.h"

typedef struct {
    const char *name;
    const char *annotation; // on one line, or NULL
} PythonParameter;

typedef struct {
    LIST(PythonParameter) parameters; // without `*args`, `**options` and the marks `*` and `/`
    Span body;                        // all that follows them
} PythonDef;

// Of the first `def` in the span. It has no parameters if there is none.
PythonDef python_def_read(Arena *arena, const SourceFile *file, Span function);

#endif
