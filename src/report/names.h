// The shorter names that a kernel goes by, given its demangled one, such as "ns::scale<float>".
// Reports group by them, and the globs of --kernel and --assume match any of them.
#ifndef CUWIDTH_REPORT_NAMES_H
#define CUWIDTH_REPORT_NAMES_H

#include "front/ptx/signature.h"

// "ns::scale", which all instances of a template share.
const char *kernel_stem(Arena *arena, const char *name);
// "scale"
const char *kernel_bare_name(Arena *arena, const char *name);
// "ns::scale<float>(float *x, int n)", with as much as the signature knows.
const char *kernel_declaration(Arena *arena, const char *name, Signature signature);
// The template arguments by which a caller decides how a library's kernel indexes: its own types, and iterators other
// than pointers. "Gather, counting_iterator<int>"; empty if there are none.
const char *kernel_chosen_types(Arena *arena, const char *name);
// Whether a glob matches the symbol or any of the names.
bool kernel_matches(Arena *arena, const char *glob, const char *symbol, const char *name);

#endif
