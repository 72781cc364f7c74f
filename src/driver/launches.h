// Ties recorded launches to the kernels that are checked, and names those that belong to none.
#ifndef CUWIDTH_DRIVER_LAUNCHES_H
#define CUWIDTH_DRIVER_LAUNCHES_H

#include "driver/subject.h"

// The launches of this build of a kernel. Notes in `used` that they have found their kernel, and in `lacking` the
// errors for those of other builds, which are reported unless another input has that build.
HostLaunchRefs subject_launches(Arena *arena, const Subject *subject, uint32_t kernel, NameCounter *used,
                                NamedTextList *lacking);
// Differs whenever the launches of a symbol do.
const char *launches_digest(Arena *arena, const CheckOptions *options, const char *symbol);
// Adds an entry that lists the recordings' remarks, and each launched kernel that no input turns out to hold.
void add_launch_remarks(Arena *arena, const Recordings *recordings, uint32_t unit_count, EntryList *entries);

#endif
