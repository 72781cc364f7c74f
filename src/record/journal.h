// One process's share of a recording. It counts every launch, and keeps those that are extremes (record/extremes.h).
//
// An extreme is written at once, so that a kill does not lose it. But a size that creeps upwards makes one of every
// launch. So after a kernel's first lines only leaps are written at once, and the rest wait for the end, with the
// counts. Callers hold a lock.
#ifndef CUWIDTH_RECORD_JOURNAL_H
#define CUWIDTH_RECORD_JOURNAL_H

#include <sys/types.h>

#include "base/names.h"
#include "ir/code/code.h"
#include "record/seen.h"

typedef struct JournalKernel JournalKernel;

// What the journal asks about the launch that it is being given, if it keeps that.
typedef struct {
    // The bytes from an address to the end of its allocation, or 0 if it has none.
    uint64_t (*find_extent)(uint64_t address);
    // The call that is making it. NULL if every kernel is given its site.
    SourcePlace (*find_site)(Arena *arena);
} JournalQueries;

typedef struct {
    Arena *arena;
    const char *path; // NULL once a write has failed
    JournalQueries queries;
    pid_t process;
    uint64_t bytes_written;
    NameTable *indices, *remarks;
    LIST(JournalKernel *) kernels;
} Journal;

// The file was made by lines_create.
void journal_begin(Journal *journal, Arena *arena, const char *path, JournalQueries queries);

// The same build and site give the same kernel.
JournalKernel *journal_kernel(Journal *journal, const SeenKernel *build, SourcePlace site);
const SeenKernel *journal_build(const JournalKernel *kernel);

void journal_add(Journal *journal, JournalKernel *kernel, const SeenLaunch *launch);
// Counts a launch that is the same as one that was added.
void journal_repeat(JournalKernel *kernel);
// Says what the recording lacks, once.
void journal_remark(Journal *journal, const char *remark);

// Writes all that waits, and takes nothing from the arena. It does nothing to a zeroed journal, or to the copy that a
// forked child has.
void journal_flush(Journal *journal);

#endif
