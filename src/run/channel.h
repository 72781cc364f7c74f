// What the cuwidth program asks of the runtime library in a program that it starts. It travels in the environment, in
// a form that only this version of both knows.
#ifndef CUWIDTH_RUN_CHANNEL_H
#define CUWIDTH_RUN_CHANNEL_H

#include <time.h>

#include "target/arch.h"

typedef struct {
    Arch gpu;
    bool checks;
    bool demotes_fp64;  // the build had DEMOTING_FLAG
    uint32_t workers;   // 0 for one on each core
    double deadline;    // by seconds_now, or 0
    const char *notice; // a file to create if there is a diagnostic, or NULL
    const char *record; // the file of launches to add to, or NULL
    // For compare:
    const char *trace; // a file that gets a line for each launch, or NULL
    uint64_t pause_at; // the launch before which the program stops and runs trials of it, or 0
    int trial_socket;
    bool uses_gpu;  // each launch's results are those of the real GPU
    bool errs_most; // see KernelOptions
} RuntimeOptions;

enum { DEFAULT_GPU = 90 };

// Among a build's flags, this one is cuwidth's and not nvcc's.
#define DEMOTING_FLAG "--demote-fp64"

// "NAME=value"
const char *runtime_options_setting(Arena *arena, const RuntimeOptions *options);
// Gives the defaults if the environment has none.
RuntimeOptions runtime_options_read(Arena *arena);

// A clock that all processes share.
double seconds_now(void);
struct timespec time_at(double seconds);
void sleep_until(double seconds);

#endif
