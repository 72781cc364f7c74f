// What a GPU does in one instruction, and what it emulates: derived by assembling small kernels and reading their
// machine code, and measured where that GPU is present.
#ifndef CUWIDTH_PROBE_PROBE_H
#define CUWIDTH_PROBE_PROBE_H

#include "front/toolkit/assemble.h"
#include "gpu/gpu.h"
#include "probe/recipes.h"

typedef struct {
    Recipe recipe;
    StringList opcodes;            // of the machine instructions that stand in its place
    uint32_t routine_instructions; // of a routine that those may call
    bool loops;                    // they may have to be repeated
    // Measured, or 0.
    double throughput; // results a cycle on one multiprocessor
    double latency;    // in cycles
    double bandwidth;  // bytes a second, read and written, of a copy with accesses of this width
} ProbedOperation;

typedef struct {
    Arch arch;
    const char *ptx_version;
    unsigned register_bits;
    const char *narrow_pointer_refusal; // what the assembler says to 32-bit pointers; NULL if it takes them
    LIST(ProbedOperation) operations;
    const char *gpu_name;    // NULL unless it was measured
    uint64_t device_address; // of an allocation on that GPU
} ProbedTarget;

typedef struct {
    ProbedTarget *targets;
    uint32_t target_count;
    unsigned pointer_bits;      // the host's, which kernels share
    uint64_t host_address;      // of an allocation in this process
    const char *why_unmeasured; // NULL if some target was measured
} Probe;

// With no architecture named, it takes the GPU's, or else sm_90.
bool probe_run(Arena *arena, ArchList archs, bool measures, uint32_t jobs, Probe *probe, Error *error);

// Fills in a derived target's measured figures. The GPU must be able to run its code.
bool probe_measure(Arena *arena, Gpu *gpu, ProbedTarget *target, Error *error);

static inline uint32_t probed_instructions(const ProbedOperation *operation)
{
    return operation->opcodes.count + operation->routine_instructions;
}

#endif
