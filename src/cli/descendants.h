// The processes that this one started, and those that they started, such as the compilers that nvcc runs.
// They are found through /proc, so that an interrupted run can end them all.
#ifndef CUWIDTH_CLI_DESCENDANTS_H
#define CUWIDTH_CLI_DESCENDANTS_H

#include <stddef.h>
#include <sys/types.h>

// It has a fixed size, since it is needed when memory has run out too.
typedef struct {
    pid_t ids[1 << 13];
    size_t count;
} Descendants;

// Stops each of them. A thread that waits for one goes on waiting, and so cannot take its end for a failure.
void descendants_stop(Descendants *descendants);
void descendants_kill(const Descendants *descendants);

#endif
