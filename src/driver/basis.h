// What a kernel's entry rests on beside its code: the assumptions and launches that reach it, and the text of the
// sources. A record keeps it with the entry, so that a changed assumption costs only the kernels that it touches.
#ifndef CUWIDTH_DRIVER_BASIS_H
#define CUWIDTH_DRIVER_BASIS_H

#include "driver/subject.h"

// A digest of what all of a module's entries rest on: its sources, but for the comments that hold assumptions.
const char *basis_of_module(Arena *arena, const Subject *subject);

// Like examine_kernel, but the entry has its basis. It is made of `earlier`, which may be NULL, if that has the same.
Entry *basis_examine(Arena *arena, const Subject *subject, const char *module_basis, uint32_t kernel,
                     const Entry *earlier);

// Whether an entry of any kind holds under these options, where the sources are known to be the same.
bool basis_holds_under(const Entry *entry, const CheckOptions *options);

#endif
