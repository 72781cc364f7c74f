// From the driver's handles to the journal's kernels: their symbols, their parameters and the hash of their code.
#ifndef CUWIDTH_WATCH_KERNELS_H
#define CUWIDTH_WATCH_KERNELS_H

#include "record/journal.h"
#include "watch/driver.h"

// Notes what a module or a library was loaded from. Only a cubin gets a hash, and NULL stands for anything else.
void kernels_note_image(Arena *arena, void *module, const void *image);
void kernels_note_file(Arena *arena, void *module, const char *path);
// After this, a handle may stand for another kernel. It needs no lock.
void kernels_forget_handles(void);

// Returns NULL, after a remark, if the driver cannot describe the launch. The parameters last until the next call.
JournalKernel *kernels_read_launch(Journal *journal, const DriverLaunch *given, SeenLaunch *launch);

#endif
