// What a kernel's entry rests on beside its code: the assumptions that reach it, and the text of the sources. A record
// keeps it with the entry, so that a changed assumption costs only the kernels that it touches.
#ifndef CUWIDTH_API_BASIS_H
#define CUWIDTH_API_BASIS_H

#include "api/subject.h"

// A digest of what all of a module's entries rest on: its sources, but for the comments that hold assumptions.
const char *basis_of_module(Arena *arena, const Subject *subject);

void basis_attach(json_t *entry, const Subject *subject, const char *module_basis, uint32_t kernel);
void basis_detach(json_t *entry);

// Whether checking the kernel would give that entry again. The entry may be NULL.
bool basis_holds(const json_t *entry, const Subject *subject, const char *module_basis, uint32_t kernel);
// Likewise for any entry, where the sources are known to be the same.
bool basis_holds_under(const json_t *entry, const CheckOptions *options);

#endif
