// The warp emulator: runs whole launches on a device, by warps and on every core.
// Load a module, load one of its kernels, and run it as often as you like.
#ifndef CUWIDTH_EMU_WARP_GRID_H
#define CUWIDTH_EMU_WARP_GRID_H

#include <stdatomic.h>

#include "emu/fault.h"
#include "emu/warp/device.h"
#include "ir/code/exact.h"
#include "target/limits.h"

typedef struct GridModule GridModule;
typedef struct GridKernel GridKernel;

// Allocates and initializes the module's variables, which then keep their values from launch to launch.
// The PTX must outlive the device, which owns the result.
GridModule *grid_load_module(Device *device, const struct PtxModule *ptx, Error *error);
// Returns NULL if the module has no such variable in global or constant memory.
Allocation *grid_variable(const GridModule *module, const char *name);

// What the GPU does with one float instruction: what the PTX says and the assembler adds, unless it is adjusted.
typedef struct {
    bool fuses;        // an fma, or an addition with a product (see ir/code/fusion.h), takes that product in unrounded
    bool flushes;      // subnormal f32 sources and results become zeros
    bool approximates; // ignored but for division, reciprocals and roots
} Arithmetic;

// Called for each instruction that computes with floats, in the program's order. With `has_product` it is an addition
// that could fuse a multiplication.
typedef void Adjuster(void *context, const Instruction *instruction, bool has_product, Arithmetic *arithmetic);

typedef struct {
    bool never_fuses; // as under the assembler's --fmad=false; a module built with -G never does anyway
    // An approximate f32 quotient, reciprocal or root is the farther of the two floats around the true value.
    bool errs_most;
    Adjuster *adjust; // may be NULL
    void *context;
} KernelOptions;

// `function` is an index into the PTX module's functions, and `options` may be NULL. Each call decodes it anew, and
// the device owns the result.
GridKernel *grid_load_kernel(GridModule *module, uint32_t function, const KernelOptions *options, Error *error);
// The parameters are functions[0].parameters: variables whose `address` is their offset in GridSetup.parameters.
const Program *grid_program(const GridKernel *kernel);

typedef struct {
    uint32_t block[3], thread[3];
    uint64_t block_number; // the same two as single numbers, with x varying fastest
    uint32_t thread_number;
} ThreadPlace;

typedef struct {
    const ThreadPlace *place;
    const Instruction *instruction;
    Space space;                  // global (for constant memory too), shared or local
    uint64_t address;             // in that space
    uint32_t bytes;               // it is aligned to these, so it lies within one page
    bool reads, writes;           // an atomic operation does both
    bool is_synchronising;        // atomic, volatile, or with a memory order
    const Allocation *allocation; // for global memory; NULL if the access is about to fault outside all of them
    const uint8_t *before;        // the bytes that are there now; NULL if it is about to fault
    const uint8_t *stored;        // by a plain store; otherwise NULL
    Shadowed pointer;             // with Watcher.evaluate: the address operand, before the instruction's offset
} WatchedAccess;

typedef enum {
    SYNC_BLOCK_START,
    SYNC_BLOCK_END,
    SYNC_BARRIER, // the threads have passed a barrier of the block
    SYNC_WARP,    // they have met at __syncwarp, a shuffle, a vote or a matrix instruction
    SYNC_FENCE,
} SyncKind;

typedef struct {
    SyncKind kind;
    uint64_t block_number;
    const Instruction *instruction;  // NULL at a block's start and end
    uint32_t lanes[MAX_BLOCK_WARPS]; // the threads that take part, as a mask for each warp
} WatchedSync;

// Any of these may be NULL. Blocks may be interleaved, if one waits for another.
typedef struct {
    void (*access)(void *context, const WatchedAccess *access); // before each thread's access; not for parameters
    void (*sync)(void *context, const WatchedSync *sync);
    // With this a Shadowed shadows each integer register, and each scalar in shared and local memory. It is called for
    // each thread's pure instruction, and should call exact_evaluate. Control flow and addresses stay the machine's.
    Shadowed (*evaluate)(void *context, const ThreadPlace *place, const Instruction *instruction,
                         const Shadowed *sources);
    void *context;
} Watcher;

typedef struct {
    uint32_t grid[3], block[3]; // the caller has checked them against the hardware's limits
    uint64_t dynamic_shared_bytes;
    const void *parameters;            // Program.parameter_bytes of them
    uint64_t first_block, block_count; // with a count, only these of the grid's blocks run
    bool is_cooperative;
    // The most host threads to use, or 0 for one on each core. With 1 the schedule is the same on every run.
    uint32_t workers;
    uint64_t stack_bytes;    // of each thread, for recursion; 0 for the default
    const atomic_bool *stop; // may be NULL. Another thread or a signal handler sets it to end the launch
    // Takes what printf writes, in order of block, and with `is_assertion` the lines of failed assertions. May be NULL.
    void (*print)(void *context, bool is_assertion, const char *text, size_t length);
    void *context;
    const Watcher *watcher; // may be NULL. It makes the launch slower, and runs it on one worker
} GridSetup;

// What ended a launch early. For a deadlock or a stop, it gives one of the threads that had not finished.
typedef struct {
    FaultKind kind;
    ThreadPlace place;
    // The innermost of the instruction and the calls that led to it that is outside the toolkit's headers, where
    // there is one. NULL if no thread had started.
    const Instruction *instruction;
    const char *unsupported; // the name of the instruction or function that the emulator lacks
    // Of a bad access, free, jump or texture:
    Space space;
    uint64_t address;
    uint32_t bytes;
    bool writes;
    const Allocation *allocation; // in global memory: the one that holds the address, or the nearest, or NULL
    uint64_t space_bytes;         // in the other spaces: how many there are
} GridFault;

typedef struct {
    GridFault fault;
    uint64_t warp_instructions; // PTX instructions, each counted once for the threads that ran it together
} GridResult;

// Returns once the launch has ended, and leaves the caller's floating-point state as it was.
GridResult grid_run(GridKernel *kernel, const GridSetup *setup);

#endif
