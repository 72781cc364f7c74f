// What a GPU does in one instruction, and what it emulates: derived by assembling small kernels and reading their
// machine code, and measured where that GPU is present.
#ifndef CUWIDTH_PROBE_PROBE_H
#define CUWIDTH_PROBE_PROBE_H

#include <stdio.h>

#include "front/toolkit/assemble.h"
#include "gpu/gpu.h"
#include "probe/recipes.h"
#include "report/schema.h"

typedef enum {
    FIGURE_THROUGHPUT, // results a cycle on one multiprocessor
    FIGURE_LATENCY,    // in cycles
    FIGURE_BANDWIDTH,  // GB a second, read and written, of a copy with accesses of this width
    FIGURE_COUNT,
} ProbedFigure;

typedef struct {
    Recipe recipe;
    const char *name, *arch;           // "add.i32", "sm_90"
    StringList opcodes;                // of the machine instructions that stand in its place
    uint32_t instructions, in_routine; // those and the ones of a routine that they may call; and the latter alone
    bool is_native, loops;
    double figures[FIGURE_COUNT]; // 0 where one was not measured
} ProbedOperation;

// Where an allocation lay, which shows how many bits an address needs.
typedef struct {
    const char *gpu; // NULL for the host's memory
    const char *address;
    uint32_t address_bits;
} ProbedMemory;

typedef struct {
    Arch arch;
    const char *name, *ptx_version;
    unsigned register_bits;
    const char *narrow_pointer_refusal; // what the assembler says to 32-bit pointers; NULL if it takes them
    LIST(ProbedOperation) operations;
    const char *integers, *floats; // advice
    ProbedMemory *measured;        // an allocation on the GPU; NULL unless it was measured
} ProbedTarget;

// docs/probe.md describes its JSON and its text.
typedef struct {
    uint32_t schema;
    unsigned pointer_bits; // the host's, which kernels share
    ProbedMemory host;
    const char *why_unmeasured; // NULL if some target was measured
    LIST(ProbedTarget) targets;
    LIST(const ProbedOperation *) operations; // of all targets
} Probe;

extern const Schema PROBE_SCHEMA;

// With no architecture named, it takes the GPU's, or else sm_90.
bool probe_run(Arena *arena, ArchList archs, bool measures, uint32_t jobs, Probe *probe, Error *error);

// Fills in a derived target's measured figures, and gives the address of an allocation. The GPU must run its code.
bool probe_measure(Arena *arena, Gpu *gpu, ProbedTarget *target, uint64_t *address, Error *error);
// Adds the advice that follows from the counts and the figures, rounds the latter, and lists all operations.
void probe_conclude(Arena *arena, Probe *probe);
// Takes a Probe.
void probe_write_text(FILE *stream, const void *document);

#endif
