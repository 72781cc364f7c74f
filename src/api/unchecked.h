// Names what a module's unit holds and no check reaches: templates without an instance, kernels behind an #if,
// and targets that were left out.
#ifndef CUWIDTH_API_UNCHECKED_H
#define CUWIDTH_API_UNCHECKED_H

#include "api/subject.h"

// Adds "unchecked" to the module's entry, and to its "used" what another unit may have listed as unchecked.
void put_unchecked(Arena *arena, const Subject *subject, json_t *entry);

#endif
