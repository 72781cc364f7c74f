// A libcuda.so.1 for the tests of `check --confirm`: a GPU of 1 GiB that runs a launch's first block and then its last,
// on the emulator. ptxas must accept what it loads. The environment sets how it behaves:
//
//     MOCK_ARCH       its architecture, 90 by default
//     MOCK_REPLACE    "OLD>NEW": it computes something else than the PTX says
//     MOCK_CRASH      the process dies on launching the kernel of this name
#include <cuda.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "emu/thread/thread.h"
#include "front/ptx/module.h"
#include "front/toolkit/assemble.h"

enum { GRANULE = 2 << 20, CAPACITY = 1 << 30, STEPS_IN_A_QUERY = 1 << 18, RUBBISH = 0xA5 };

typedef struct {
    uint64_t address, bytes;
    uint8_t *host;
    bool is_allowed;
} Mapping;

static Arena arena;
static LIST(Mapping) mappings, pages;
static uint64_t next_address = UINT64_C(0x300000000000) + GRANULE, bytes_taken;
static PtxModule module;
static Program program;
static Memory memory;
static BlockSetup setup;
static EmulatedBlock *block;
static CUresult fault;

static uint8_t *host_at(uint64_t address, uint64_t bytes)
{
    for (Mapping *mapping = mappings.items; mapping < mappings.items + mappings.count; mapping++)
        if (address - mapping->address < mapping->bytes && bytes <= mapping->address + mapping->bytes - address)
            return mapping->is_allowed ? mapping->host + (address - mapping->address) : NULL;
    return NULL;
}

static uint8_t *add_memory(uint64_t address, uint64_t bytes)
{
    LIST_PUSH(&arena, mappings, (Mapping){address, bytes, ARENA_NEW(&arena, uint8_t, bytes), true});
    return mappings.items[mappings.count - 1].host;
}

static int architecture(void)
{
    const char *chosen = getenv("MOCK_ARCH");
    return chosen ? (int)strtol(chosen, NULL, 10) : 90;
}

CUresult cuInit(unsigned flags)
{
    // As with the real one, a child cannot use what its parent started.
    static bool has_started;
    if (has_started) return CUDA_ERROR_NOT_INITIALIZED;
    has_started = true;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **pStr)
{
    *pStr = error == CUDA_ERROR_ILLEGAL_ADDRESS      ? "an illegal memory access was encountered"
            : error == CUDA_ERROR_MISALIGNED_ADDRESS ? "misaligned address"
                                                     : arena_format(&arena, "error %d", error);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    *device = 0;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev)
{
    *pi = attrib == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? architecture() / 10 : architecture() % 10;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev)
{
    (void)snprintf(name, (size_t)len, "Mock <GPU>");
    return CUDA_SUCCESS;
}

// These have nothing to do here, and so read no parameters. The names differ so that they need not repeat cuda.h's.
#define SUCCEEDS(name)                                                                                                 \
    CUresult mock_##name(void) __asm__(#name);                                                                         \
    CUresult mock_##name(void)                                                                                         \
    {                                                                                                                  \
        return CUDA_SUCCESS;                                                                                           \
    }

SUCCEEDS(cuCtxCreate_v2)
SUCCEEDS(cuMemGetInfo_v2)
SUCCEEDS(cuEventCreate)
SUCCEEDS(cuFuncSetAttribute)

CUresult cuMemAddressReserve(CUdeviceptr *ptr, size_t size, size_t alignment, CUdeviceptr addr,
                             unsigned long long flags)
{
    *ptr = next_address;
    next_address += size;
    return size % GRANULE ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize)
{
    CUresult result = cuMemAddressReserve(dptr, (bytesize / GRANULE + 1) * GRANULE, 0, 0, 0);
    add_memory(*dptr, bytesize);
    return result;
}

CUresult cuMemHostAlloc(void **pp, size_t bytesize, unsigned flags)
{
    CUdeviceptr address;
    CUresult result = cuMemAlloc(&address, bytesize);
    *pp = host_at(address, bytesize);
    return flags & CU_MEMHOSTALLOC_DEVICEMAP ? result : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *pdptr, void *p, unsigned flags)
{
    for (uint32_t i = 0; i < mappings.count; i++)
        if (mappings.items[i].host == p) *pdptr = mappings.items[i].address;
    return CUDA_SUCCESS;
}

CUresult cuMemGetAllocationGranularity(size_t *granularity, const CUmemAllocationProp *prop,
                                       CUmemAllocationGranularity_flags option)
{
    *granularity = GRANULE;
    return CUDA_SUCCESS;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t size, const CUmemAllocationProp *prop,
                     unsigned long long flags)
{
    if (size % GRANULE || prop->type != CU_MEM_ALLOCATION_TYPE_PINNED ||
        prop->location.type != CU_MEM_LOCATION_TYPE_DEVICE || prop->allocFlags.usage)
        return CUDA_ERROR_INVALID_VALUE;
    if ((bytes_taken += size) > CAPACITY) return CUDA_ERROR_OUT_OF_MEMORY;
    *handle = pages.count;
    LIST_PUSH(&arena, pages, (Mapping){.bytes = size, .host = memset(ARENA_NEW(&arena, uint8_t, size), RUBBISH, size)});
    return CUDA_SUCCESS;
}

CUresult cuMemMap(CUdeviceptr ptr, size_t size, size_t offset, CUmemGenericAllocationHandle handle,
                  unsigned long long flags)
{
    if (ptr % GRANULE || ptr + size > next_address || offset || size != pages.items[handle].bytes)
        return CUDA_ERROR_INVALID_VALUE;
    LIST_PUSH(&arena, mappings, (Mapping){ptr, size, pages.items[handle].host, false});
    return CUDA_SUCCESS;
}

CUresult cuMemSetAccess(CUdeviceptr ptr, size_t size, const CUmemAccessDesc *desc, size_t count)
{
    for (Mapping *mapping = mappings.items; mapping < mappings.items + mappings.count; mapping++)
        if (mapping->address - ptr < size) mapping->is_allowed = desc->flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
    return CUDA_SUCCESS;
}

CUresult cuMemsetD8(CUdeviceptr dstDevice, unsigned char uc, size_t N)
{
    uint8_t *host = host_at(dstDevice, N);
    return host && memset(host, uc, N) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemcpyHtoD(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount)
{
    uint8_t *host = host_at(dstDevice, ByteCount);
    return host && memcpy(host, srcHost, ByteCount) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static const char *replaced(const char *text)
{
    const char *replacement = getenv("MOCK_REPLACE");
    if (!replacement) return text;
    const char *old = arena_text(&arena, replacement, strcspn(replacement, ">")), *new = replacement + strlen(old) + 1;
    for (const char *found; (found = strstr(text, old));)
        text = arena_format(&arena, "%.*s%s%s", (int)(found - text), text, new, found + strlen(old));
    return text;
}

// NOLINTNEXTLINE(readability-non-const-parameter): as cuda.h declares it
CUresult cuModuleLoadDataEx(CUmodule *module_, const void *image, unsigned numOptions, CUjit_option *options,
                            void **optionValues)
{
    const char *text = replaced(arena_text(&arena, image, strlen(image)));
    Bytes ptx = {text, strlen(text)};
    Assembly assembly;
    Error error;
    if (ptx_parse(&arena, "mock", ptx.data, ptx.length, &module, &error) &&
        assemble(&arena, ptx, (Arch){module.architecture, string_ends_with(module.target, "a") ? 'a' : 0},
                 (StringList){0}, &assembly, &error)) {
        // Only one kernel is ever launched, and it is the one that was instrumented.
        for (uint32_t i = 0; i < module.functions.count; i++) {
            const PtxFunction *function = &module.functions.items[i];
            if (function->is_kernel && bytes_contain((Bytes){function->body.text, function->body.length}, "%cuwidth_"))
                code_decode(&arena, &module, i, &program, &error);
        }
    }
    for (const Variable *variable = program.variables; variable < program.variables + program.variable_count;
         variable++) {
        if (variable->space != SPACE_GLOBAL && variable->space != SPACE_CONSTANT) continue;
        uint8_t *host = add_memory(variable->address, variable->bytes);
        if (variable->initializer) memcpy(host, variable->initializer, variable->bytes);
    }
    if (program.function_count) return CUDA_SUCCESS;
    if (numOptions == 2 && options[0] == CU_JIT_ERROR_LOG_BUFFER && options[1] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
        (void)snprintf(optionValues[0], (size_t)optionValues[1], "%s",
                       strchrnul(error.message, '\n') + !!strchr(error.message, '\n'));
    return CUDA_ERROR_INVALID_PTX;
}

CUresult cuModuleGetGlobal(CUdeviceptr *dptr, size_t *bytes, CUmodule hmod, const char *name)
{
    for (uint32_t i = 0; i < program.variable_count; i++) {
        *dptr = program.variables[i].address;
        if (string_equals(program.variables[i].name, name)) return CUDA_SUCCESS;
    }
    return CUDA_ERROR_NOT_FOUND;
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name)
{
    const char *doomed = getenv("MOCK_CRASH");
    if (doomed && string_equals(name, doomed)) (void)raise(SIGKILL);
    return string_equals(name, program.functions[0].name) ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

static Scalar read_mapped(const void *context, uint64_t address)
{
    const uint8_t *host = host_at(address, 1);
    return (Scalar){shadowed_raw(host ? *host : 0), address, 1};
}

// The emulator's memory has no holes, and keeps what is written to itself.
static void settle_last_step(void *context, Thread *thread)
{
    for (const ThreadAccess *access = thread->accesses; access < thread->accesses + thread->access_count; access++) {
        if (access->space != SPACE_GLOBAL) continue;
        uint8_t *host = host_at(access->address, access->bytes);
        if (!host) thread_fault(thread, FAULT_OUT_OF_BOUNDS);
        for (uint32_t i = 0; host && access->writes && i < access->bytes; i++)
            host[i] = (uint8_t)memory_read(&memory, access->address + i, 1);
    }
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ, unsigned blockDimX,
                        unsigned blockDimY, unsigned blockDimZ, unsigned sharedMemBytes, CUstream hStream,
                        void **kernelParams, void **extra)
{
    uint8_t *parameters = add_memory(KERNEL_WINDOW, program.parameter_bytes);
    for (uint32_t i = 0; i < program.functions[0].parameter_count; i++) {
        const Variable *parameter = &program.variables[program.functions[0].parameters[i].index];
        memcpy(parameters + parameter->address, kernelParams[i], parameter->bytes);
    }
    memory = (Memory){.arena = &arena, .room = CAPACITY, .background = read_mapped};
    setup = (BlockSetup){.program = &program,
                         .layouts = layout_program(&arena, &program),
                         .grid = {gridDimX, gridDimY, gridDimZ},
                         .block = {blockDimX, blockDimY, blockDimZ},
                         .dynamic_shared_bytes = sharedMemBytes,
                         .global = &memory,
                         .room = CAPACITY,
                         .before_step = settle_last_step};
    block = block_create(&arena, &setup);
    return block ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuStreamQuery(CUstream hStream)
{
    if (fault || !block) return fault;
    block->setup.steps = STEPS_IN_A_QUERY;
    RunStatus status = block_run(block);
    if (status == RUN_FAULTED)
        fault = block->fault.kind == FAULT_MISALIGNED      ? CUDA_ERROR_MISALIGNED_ADDRESS
                : block->fault.kind == FAULT_OUT_OF_BOUNDS ? CUDA_ERROR_ILLEGAL_ADDRESS
                                                           : CUDA_ERROR_LAUNCH_FAILED;
    if (status == RUN_FINISHED) {
        bool was_last = true;
        for (int axis = 0; axis < 3; axis++) {
            was_last &= setup.block_index[axis] == setup.grid[axis] - 1;
            setup.block_index[axis] = setup.grid[axis] - 1;
        }
        block = was_last ? NULL : block_create(&arena, &setup);
    }
    return CUDA_ERROR_NOT_READY;
}
