// How the library fails: a function fills in an Error and returns false or NULL. Only the command line prints it.
// It needs no allocation, so it can also say that memory ran out.
#ifndef CUWIDTH_BASE_ERROR_H
#define CUWIDTH_BASE_ERROR_H

#include <stdbool.h>

typedef struct {
    char message[4096]; // what was wrong, where, and what to do; no final newline
} Error;

// Returns false, so that a caller can write `return error_set(...)`. An argument may be the old message.
bool error_set(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
