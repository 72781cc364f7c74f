// Names what a module's unit holds and no check reaches: templates without an instance, kernels behind an #if,
// and targets that were left out. Also the headers with kernels that no unit holds.
#ifndef CUWIDTH_DRIVER_UNCHECKED_H
#define CUWIDTH_DRIVER_UNCHECKED_H

#include "driver/subject.h"

// Adds "unchecked" to the module's entry, and to its "used" what another unit may have listed as unchecked.
void put_unchecked(Arena *arena, const Subject *subject, json_t *entry);

// The headers in the inputs' folders that define a kernel: an object from each one's real path to its first one's line.
json_t *kernel_headers_find(StringList inputs, const CheckOptions *options);
// Adds an entry that names those which no unit reads. `files` is what a Schedule has gathered.
void add_unread_headers(json_t *headers, const json_t *files, json_t *entries);

#endif
