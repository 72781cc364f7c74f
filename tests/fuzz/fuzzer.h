// What the libFuzzer targets share. Each defines fuzz(), and aborts if something that must hold does not.
#ifndef CUWIDTH_TESTS_FUZZER_H
#define CUWIDTH_TESTS_FUZZER_H

#include "base/file.h"
#include "check/check.h"
#include "front/ptx/module.h"

// A NUL follows the input. The arena is released after each call.
void fuzz(Arena *arena, Bytes input);

void require(bool holds, const char *what);
// The path of a file in memory that holds these bytes, until the next call.
const char *path_holding(Bytes contents);
// A module with one kernel, which takes a pointer, an int, a size_t and a struct of 16 bytes.
PtxModule sample_module(Arena *arena);
// To check that kernel.
CheckRequest sample_request(Arena *arena);

#endif
