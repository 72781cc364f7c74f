// Sets up malloc for a process that takes and frees the same megabytes over and over: an arena for each kernel, and
// 16 MiB of tables for each context of Z3's. It is for a program's `main`; a library leaves its host's heap alone.
#ifndef CUWIDTH_BASE_ALLOCATOR_H
#define CUWIDTH_BASE_ALLOCATOR_H

void allocator_prepare(void);

#endif
