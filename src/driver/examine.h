// Turns a kernel into a report's entry: picks the signature and the assumptions, runs the checker, and ties what it
// finds to the sources.
#ifndef CUWIDTH_DRIVER_EXAMINE_H
#define CUWIDTH_DRIVER_EXAMINE_H

#include "check/check.h"
#include "driver/subject.h"

// As much of a kernel's signature as is known without compiling.
Signature subject_signature(Arena *arena, const Subject *subject, uint32_t kernel);
// Why an assumption does not apply to a kernel, or NULL if the kernel has its names.
const char *subject_lacking_name(Arena *arena, const Subject *subject, uint32_t kernel, const char *expression);
// What examine_kernel would assume, without checking. Returns its entry's `lacking`, and sets `assumed` to a text
// that differs whenever the assumptions or launches that bear on the kernel do.
NamedTextList examine_assumptions(Arena *arena, const Subject *subject, uint32_t kernel, const char **assumed);
// Checks a kernel for faults with a witness, and gives the request that it was checked with.
bool subject_check(Arena *arena, const Subject *subject, uint32_t kernel, CheckRequest *request, KernelResult *result,
                   Error *error);
// Takes out the findings that a report would not show: ignored, excluded, or in the toolkit's headers.
void subject_drop_excused(const Subject *subject, uint32_t kernel, KernelResult *result);
// The entry has no kernel if the options leave it out.
Entry *examine_kernel(Arena *arena, const Subject *subject, uint32_t kernel);
// The entry for the host code of a subject that has a reading of it.
Entry *examine_host(Arena *arena, const Subject *subject);
// The entry for what concerns the module as a whole: its comments, and what no check of it reaches.
Entry *examine_module(Arena *arena, const Subject *subject);

#endif
