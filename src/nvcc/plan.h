// What a call of nvcc is going to do, as its --dryrun tells.
// The launcher needs to know which PTX files there will be, and which environment the steps expect.
#ifndef CUWIDTH_NVCC_PLAN_H
#define CUWIDTH_NVCC_PLAN_H

#include "base/error.h"
#include "base/strings.h"

typedef struct {
    StringList environment; // "NAME=value": what nvcc's profile sets for its steps
    StringList sources;     // that become PTX
    StringList ptx;         // the files that they become
    bool uses_ptx;          // some step assembles or embeds PTX; otherwise those files are the output
} BuildPlan;

// The arguments with the compiler's path in front. That is the first of them if it names a program, as it does for
// one of CMake's launchers, and otherwise nvcc.
bool plan_command(Arena *arena, StringList arguments, StringList *command, Error *error);
// `command` starts with nvcc's path. The plan is empty if nvcc refuses the command, or is told to run nothing.
BuildPlan plan_build(Arena *arena, StringList command);

#endif
