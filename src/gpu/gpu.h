// The GPU driver, loaded at run time, so that everything else works on a machine without one.
// It loads a module, moves memory and launches kernels, for --confirm, `probe` and `compare`.
#ifndef CUWIDTH_GPU_GPU_H
#define CUWIDTH_GPU_GPU_H

#include "base/file.h"

// The architecture of the GPU that a CUDA program would use first, such as 90; 0 without a driver or a GPU.
uint32_t gpu_present(void);
// The same, asked in a child: a process that has started the driver cannot use it in the children that it forks.
uint32_t gpu_present_apart(void);

// That GPU, for one thread to use.
typedef struct {
    const char *name;
    uint32_t architecture;
    uint64_t free_bytes;
    struct GpuState *state; // private
} Gpu;

// The error says why there is none.
bool gpu_open(Arena *arena, Gpu *gpu, Error *error);
// Lets the calling thread be the one that uses it.
bool gpu_attach(Gpu *gpu, Error *error);
// Frees all that was loaded and allocated.
void gpu_close(Gpu *gpu);

// Loads a cubin in place of the one before. Later launches name its kernels.
bool gpu_load(Gpu *gpu, Bytes cubin, Error *error);
// Likewise PTX, which must end with a NUL.
bool gpu_compile(Gpu *gpu, Bytes ptx, Error *error);
// The memory is zeroed.
bool gpu_allocate(Gpu *gpu, uint64_t bytes, uint64_t *address, Error *error);
bool gpu_zero(Gpu *gpu, uint64_t address, uint64_t bytes, Error *error);
bool gpu_read(Gpu *gpu, uint64_t address, void *into, size_t bytes, Error *error);
bool gpu_write(Gpu *gpu, uint64_t address, const void *from, size_t bytes, Error *error);
void gpu_free(Gpu *gpu, uint64_t address);
// The address of one of the loaded module's variables, or 0.
uint64_t gpu_variable(Gpu *gpu, const char *name);

typedef struct {
    const char *kernel;
    const uint32_t *grid, *block; // three sizes each
    uint32_t dynamic_shared_bytes;
    uint64_t stack_bytes; // 0 to leave it as it is
    bool is_cooperative;
    void **arguments;
} GpuGrid;

// A launch of any shape. Waits for the kernel.
bool gpu_run(Gpu *gpu, GpuGrid launch, Error *error);
// The same without waiting.
bool gpu_start(Gpu *gpu, GpuGrid launch, Error *error);

typedef enum { GPU_RUNNING, GPU_FINISHED, GPU_MISALIGNED, GPU_FAULTED } GpuProgress;

// Of the kernel that was started last. The last two set the error.
GpuProgress gpu_progress(Gpu *gpu, Error *error);

typedef struct {
    const char *kernel;
    uint32_t blocks, threads;
    void **arguments; // a pointer to each
} GpuLaunch;

// Waits for the kernel, and gives the time that it took.
bool gpu_launch(Gpu *gpu, GpuLaunch launch, double *seconds, Error *error);

// Virtual memory, in which any number of addresses may lead to one page. All of it lasts until the process ends.
typedef struct {
    uint64_t handle, bytes;
} GpuPage;

// Sizes and addresses below are multiples of this.
bool gpu_page_granule(Gpu *gpu, uint64_t *bytes, Error *error);
// Addresses that lead nowhere yet.
bool gpu_reserve(Gpu *gpu, uint64_t bytes, uint64_t *address, Error *error);
// It may hold anything.
bool gpu_create_page(Gpu *gpu, uint64_t bytes, GpuPage *page, Error *error);
bool gpu_map(Gpu *gpu, uint64_t address, GpuPage page, Error *error);
// Lets kernels and copies reach a range that is all mapped.
bool gpu_allow(Gpu *gpu, uint64_t address, uint64_t bytes, Error *error);

// Zeroed host memory that a kernel reaches at `address`. It can be read while the kernel runs, and after its fault.
bool gpu_share(Gpu *gpu, size_t bytes, void **host, uint64_t *address, Error *error);

#endif
