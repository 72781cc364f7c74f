// The driver's functions that are watched, and what a call of each means for the recording.
#ifndef CUWIDTH_WATCH_CALLS_H
#define CUWIDTH_WATCH_CALLS_H

#include "record/journal.h"

// Numbers a function that is watched, and returns NO_INDEX for any other.
uint32_t calls_choose(const char *function);
// Takes in a call that succeeded, with its parameters as CUPTI gives them.
void calls_note(Journal *journal, uint32_t chosen, const void *parameters);
// For when a module or a whole context goes, by whatever call. It needs no lock.
void calls_note_unloading(void);

#endif
