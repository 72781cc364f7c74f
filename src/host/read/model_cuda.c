// CUDA's runtime and libraries.
#include "host/read/models.h"

Term buffer_new(HostReader *reader, Term bytes)
{
    HostCell buffer =
        cell_new(reader, ORIGIN_RESULT, arena_format(&reader->run, "the buffer from line %u", reader->place.line));
    cell_node(reader, buffer)->allocated_bytes = bytes;
    return pointer_into(reader, buffer);
}

static Term allocate(HostReader *reader, const Call *call)
{
    record_arguments(reader, CALL_ALLOCATION, call, USE_BYTES);
    bool is_pitched = call->callee->model->detail;
    if (is_pitched) call_forget_outputs(reader, call);
    pointer_write(reader, call->arguments[0], "",
                  buffer_new(reader, is_pitched ? NO_TERM : argument_number(reader, call, 1)));
    return call_status(reader, call);
}

// What is copied from the device is data, and no size that the caller chooses.
static Term copy(HostReader *reader, const Call *call)
{
    record_arguments(reader, CALL_COPY, call, USE_BYTES);
    value_escapes(reader, call->arguments[1]);
    Pointees destinations = pointer_choices(reader, call->arguments[0]);
    FOR_EACH (destination, destinations) {
        const CellNode *node = cell_node(reader, destination->cell), *root = cell_root(reader, destination->cell);
        if (!root->function && root->tensor == NO_INDEX)
            cell_forget(reader, node->index == NO_TERM ? destination->cell : node->parent, ORIGIN_UNKNOWN, "",
                        destination->condition);
    }
    return call_status(reader, call);
}

static Term use_library(HostReader *reader, const Call *call)
{
    record_arguments(reader, CALL_LIBRARY, call, USE_COUNT);
    for (uint32_t i = 0; i < call->argument_count; i++) value_escapes(reader, call->arguments[i]);
    call_forget_outputs(reader, call);
    return call_status(reader, call);
}

// It may be given a kernel, which it does not launch.
static Term query(HostReader *reader, const Call *call)
{
    call_forget_outputs(reader, call);
    return call_status(reader, call);
}

static Term use_runtime(HostReader *reader, const Call *call)
{
    for (uint32_t i = 0; i < call->argument_count; i++) value_escapes(reader, call->arguments[i]);
    return query(reader, call);
}

static Term launch_unseen(HostReader *reader, const Call *call)
{
    reader->has_unknown_launch = true;
    gap_add(reader, arena_format(&reader->run, "a launch with %s", call->callee->name),
            "that kind of launch is not followed");
    return use_library(reader, call);
}

static void write_property(HostReader *reader, Term pointer, const char *name)
{
    pointer_write(reader, pointer, "", input_of_device(reader, name, (TermType){.bits = 32, .is_signed = true}));
}

static Term get_attribute(HostReader *reader, const Call *call)
{
    // By the values of cudaDeviceAttr.
    static const char *const NAMES[] = {[1] = "maxThreadsPerBlock",
                                        "maxThreadsDim[0]",
                                        "maxThreadsDim[1]",
                                        "maxThreadsDim[2]",
                                        "maxGridSize[0]",
                                        "maxGridSize[1]",
                                        "maxGridSize[2]",
                                        "sharedMemPerBlock",
                                        [10] = "warpSize",
                                        [12] = "regsPerBlock",
                                        [16] = "multiProcessorCount",
                                        [38] = "l2CacheSize",
                                        "maxThreadsPerMultiProcessor",
                                        [75] = "major",
                                        "minor",
                                        [81] = "sharedMemPerMultiprocessor",
                                        "regsPerMultiprocessor",
                                        [97] = "sharedMemPerBlockOptin",
                                        [106] = "maxBlocksPerMultiProcessor"};
    const TermNode *attribute = reader_term(reader, call->arguments[1]);
    bool is_listed = attribute->is_constant && attribute->value > 0 && attribute->value < COUNT_OF(NAMES);
    const char *name = is_listed ? NAMES[attribute->value] : NULL;
    if (!name) return query(reader, call);
    write_property(reader, call->arguments[0], name);
    return call_status(reader, call);
}

static Term count_resident_blocks(HostReader *reader, const Call *call)
{
    write_property(reader, call->arguments[0], "resident blocks");
    return call_status(reader, call);
}

static Term suggest_shape(HostReader *reader, const Call *call)
{
    write_property(reader, call->arguments[0], "best grid size");
    write_property(reader, call->arguments[1], "best block size");
    return call_status(reader, call);
}

enum { LAUNCHES = REACHES_CALL | REACHES_LAUNCH };

// A name may end in `_ptsz`, for the per-thread default stream, or in a version.
const FunctionModel CUDA_MODELS[] = {
    {"__cudaPushCallConfiguration", launch_push, 3, .reach = LAUNCHES},
    {"dim3::dim3", launch_make_sides, .arguments = 4},
    {"cudaLaunchKernelExC*", launch_with_configuration, 3, .reach = LAUNCHES},
    {"cudaLaunchKernelEx", call_body, .reach = LAUNCHES},
    {"cudaLaunchKernel*", launch_with_arguments, 5, .reach = LAUNCHES},
    {"cudaLaunchCooperativeKernel*", launch_with_arguments, 5, .reach = LAUNCHES},
    {"cuLaunch*Kernel*", launch_unseen, .reach = LAUNCHES},
    {"cudaGraph*KernelNodeSetParams*", launch_unseen, .reach = LAUNCHES},
    {"cudaGraphAddKernelNode*", launch_unseen, .reach = LAUNCHES},
    {"cudaMallocPitch", allocate, 4, .detail = true, .reach = REACHES_CALL},
    {"cudaMalloc*Array", use_library, .reach = REACHES_CALL},
    {"cudaMalloc3D", use_library, .reach = REACHES_CALL},
    {"cudaMalloc*", allocate, 2, .reach = REACHES_CALL},
    {"cudaHostAlloc", allocate, 2, .reach = REACHES_CALL},
    {"cuMemAlloc*", allocate, 2, .reach = REACHES_CALL},
    {"cudaMemcpy*", copy, 2, .reach = REACHES_CALL},
    {"cudaMemset*", copy, 2, .reach = REACHES_CALL},
    {"cuMemcpy*", use_library, .reach = REACHES_CALL},
    {"cuMemset*", use_library, .reach = REACHES_CALL},
    {"cudaMemPrefetchAsync*", use_library, .reach = REACHES_CALL},
    {"cudaHostRegister", use_library, .reach = REACHES_CALL},
    {"cudaDeviceGetAttribute", get_attribute, .arguments = 2},
    {"cudaOccupancyMaxActiveBlocks*", count_resident_blocks, .arguments = 1},
    {"cudaOccupancyMaxPotentialBlockSize*", suggest_shape, .arguments = 2},
    {"cudaOccupancy*", .run = query},
    {"cudaFunc[GS]et*", .run = query},
    {"cuda[A-Z]*", .run = use_runtime},
    {"aoti_torch_get_*", .run = query},
    {"torch_get_*", .run = query},
    {"cublas[A-Z]*", use_library, .reach = REACHES_CALL},
    {"cudnn[A-Z]*", use_library, .reach = REACHES_CALL},
    {"cufft[A-Z]*", use_library, .reach = REACHES_CALL},
    {"curand[A-Z]*", use_library, .reach = REACHES_CALL},
    {"cusolver[A-Z]*", use_library, .reach = REACHES_CALL},
    {"cusparse[A-Z]*", use_library, .reach = REACHES_CALL},
    {"nccl[A-Z]*", use_library, .reach = REACHES_CALL},
    {"npp[is][A-Z]*", use_library, .reach = REACHES_CALL},
    {"cub::*Device*::*", use_library, .reach = REACHES_CALL},
    {"thrust::*", use_library, .reach = REACHES_CALL},
    {0},
};
