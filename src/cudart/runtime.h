// The CUDA runtime's API on the emulator: the state that its files share.
// Every call takes one lock and finishes its work before it returns, which is one of the orders that streams allow.
#ifndef CUWIDTH_CUDART_RUNTIME_H
#define CUWIDTH_CUDART_RUNTIME_H

#define CUDA_ENABLE_DEPRECATED
#include <cuda_runtime_api.h>

#include "cudart/stop.h"
#include "record/call_site.h"
#include "record/journal.h"
#include "run/channel.h"
#include "run/session.h"

typedef struct {
    RuntimeOptions options;
    Arena arena;        // lasts as long as the process
    Session session;    // lasts until cudaDeviceReset
    Journal journal;    // its path is NULL unless launches are recorded
    cudaError_t sticky; // a kernel's fault, which every later call returns
    uint64_t launches;
    uint64_t allocated_bytes;
    size_t stack_bytes; // 0 unless the program has set it
    atomic_bool is_out_of_time;
} Runtime;

extern Runtime runtime;

// An allocation's tag.
typedef struct {
    const char *function;
    CallSite *made, *freed;
    unsigned flags; // of pinned or registered memory
} Origin;

// Takes the lock, and sets the caller's floating-point state aside.
void runtime_enter(void);
// Undoes that, and keeps an error for cudaGetLastError.
cudaError_t runtime_leave(cudaError_t status);

// The body of a function that works even after a fault, and of one that does not.
#define HOST_CALL(status) (runtime_enter(), runtime_leave(status))
#define DEVICE_CALL(status) HOST_CALL(runtime.sticky ? runtime.sticky : (cudaError_t)(status))
// The body of one that waits for the device, which is when what kernels have printed comes out.
#define WAITING_CALL(status)                                                                                           \
    HOST_CALL((runtime_flush_output(), runtime.sticky ? runtime.sticky : (cudaError_t)(status)))

// The status, unless the arguments are not valid.
#define IF_VALID(is_valid, status) ((cudaError_t)((is_valid) ? (status) : cudaErrorInvalidValue))
// Gives the caller a result.
#define ANSWER(pointer, value) ((cudaError_t)((pointer) ? (*(pointer) = (value), cudaSuccess) : cudaErrorInvalidValue))

// These two are a launch's callbacks, and need no context.
void runtime_write_diagnostic(void *context, const Diagnostic *diagnostic);
void runtime_print(void *context, bool is_assertion, const char *text, size_t length);
void runtime_flush_output(void);
// Reports a fault of the host's code. The allocation may be NULL.
void runtime_report(DiagnosticKind kind, CallSite *site, const Allocation *allocation, const char *message);
_Noreturn void runtime_exit(int status);
void runtime_reset(void);
// Keeps an error for this thread's next cudaGetLastError, and returns it.
cudaError_t error_keep(cudaError_t status);
// Remembers a launch that was refused, until this thread asks for its last error.
void error_await_notice(CallSite *site, const char *message);

// device.c
const struct cudaDeviceProp *device_properties(void);

// streams.c
typedef enum { HANDLE_NONE, HANDLE_STREAM, HANDLE_EVENT, HANDLE_ARRAY, HANDLE_POOL } HandleKind;
// Handles are small numbers that are never used twice, so that a stale one is an error and not a crash.
void *handle_add(HandleKind kind, const void *object, size_t bytes);
void *handle_find(const void *handle, HandleKind kind);
cudaError_t handle_remove(const void *handle, HandleKind kind);
bool stream_exists(cudaStream_t stream);

#define IN_STREAM(stream, status) DEVICE_CALL(stream_exists(stream) ? (status) : cudaErrorInvalidResourceHandle)

// memory.c
cudaError_t memory_allocate(const char *function, AllocationKind kind, size_t bytes, void **pointer);
cudaError_t memory_free(void *pointer, bool is_pinned);
// Returns false if the product overflows.
bool memory_pitched_bytes(struct cudaExtent extent, size_t *pitch, size_t *bytes);

// arrays.c
typedef struct {
    struct cudaChannelFormatDesc format;
    struct cudaExtent extent; // as it was asked for, with zeros for dimensions that it lacks
    unsigned flags;
    Texture layout;
} Array;

// Sets the texture's channels. Returns false if CUDA has no such format.
bool read_format(const struct cudaChannelFormatDesc *format, Texture *texture);

// copies.c
// One end of a copy: rows of `pitch` bytes, in slices of `height` rows.
typedef struct {
    uint64_t address;
    size_t pitch, height;
} Rows;
// The extent's width is in bytes.
cudaError_t copy_rows(Rows to, Rows from, struct cudaExtent extent, enum cudaMemcpyKind kind);

#endif
