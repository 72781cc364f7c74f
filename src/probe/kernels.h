// Writes the small kernels that probe assembles: some to be read, and some to be timed.
// Each is PTX text around one recipe.
#ifndef CUWIDTH_PROBE_KERNELS_H
#define CUWIDTH_PROBE_KERNELS_H

#include "base/file.h"
#include "probe/recipes.h"
#include "target/limits.h"

enum { TIMED_THREADS = MAX_BLOCK_THREADS, THREAD_BYTES = 8 };

typedef struct {
    Arena *arena;
    StringList lines;
} KernelWriter;

KernelWriter writer_start(Arena *arena, const char *ptx_version, Arch arch, unsigned address_bits);
Bytes writer_finish(const KernelWriter *writer);

// The recipe once, on values from memory. Returns the line that holds it, and nothing else.
uint32_t write_counted_kernel(KernelWriter *writer, const char *name, const Recipe *recipe);
// Has that many 64-bit values in registers at once.
void write_holding_kernel(KernelWriter *writer, const char *name, unsigned values);

// How many chains of dependent steps a timed thread has. A block cannot keep the units for pairs busy with one, and
// with two the assembler would make pairs of single halves.
static inline unsigned timed_chains(const Recipe *recipe)
{
    return recipe->results;
}

// NAME(memory, trips). Each trip does the recipe `steps` times. It leaves the cycles that the block took in the
// first 8 bytes of `memory`, which needs 3 * THREAD_BYTES for each thread.
void write_timed_kernel(KernelWriter *writer, const char *name, const Recipe *recipe, unsigned steps);
// NAME(from, to). Each thread copies one element of that size.
void write_copying_kernel(KernelWriter *writer, const char *name, unsigned bytes);

#endif
