// Names what a module's unit holds and no check reaches: templates without an instance, kernels behind an #if,
// and targets that were left out. Also the headers with kernels that no unit holds.
#ifndef CUWIDTH_DRIVER_UNCHECKED_H
#define CUWIDTH_DRIVER_UNCHECKED_H

#include "driver/subject.h"

// Adds them to the module's entry, and to its `used` what another unit may have listed as unchecked.
void add_unchecked_parts(Arena *arena, const Subject *subject, Entry *entry);

typedef struct {
    const char *path; // the real one
    uint32_t line;    // of its first kernel
} KernelHeader;

typedef LIST(KernelHeader) KernelHeaderList;

// The headers in the inputs' folders that define a kernel.
KernelHeaderList kernel_headers_find(Arena *arena, StringList inputs, const CheckOptions *options);
// Adds an entry that names those which no unit reads. `files` is what a Schedule has gathered for so many units.
void add_unread_headers(Arena *arena, KernelHeaderList headers, const StringList *files, uint32_t unit_count,
                        EntryList *entries);

#endif
