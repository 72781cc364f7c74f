// What a kernel's symbol tells: its name in the source, and the types of its parameters.
// This needs no debug information, and so no second compile.
#ifndef CUWIDTH_FRONT_LOAD_DEMANGLE_H
#define CUWIDTH_FRONT_LOAD_DEMANGLE_H

#include "front/ptx/module.h"
#include "front/ptx/signature.h"

// "void ns::scale<float>(float*, int)", without the marks that differ from one compile to the next. A symbol that is
// not mangled comes back as it is.
const char *demangle(Arena *arena, const char *symbol);
// "ns::scale<float>"
const char *demangle_name(Arena *arena, const char *symbol);
// Knows scalars, pointers and the toolkit's own types. The parameters have no names.
Signature demangle_signature(Arena *arena, const PtxFunction *kernel, bool has_unsigned_char);

// The type that a name such as "unsigned long", "float4" or "__half" stands for; of unknown kind for other names.
SourceType *type_named(Arena *arena, const char *name);
// The type if it has that size, and else one of unknown kind that has the size and its spelling.
const SourceType *type_of_size(Arena *arena, const SourceType *type, uint64_t bytes);
SourceType *type_pointer_to(Arena *arena, const SourceType *target);

#endif
