// Tells whether a launch is of a given build. Triton gives all of a kernel's builds one name, and a source may have
// changed since its program was recorded.
#include <xxhash.h>

#include "base/digest.h"
#include "front/load/triton_ranges.h"
#include "launches/launches.h"

// Triton keeps each build's machine code beside its PTX.
static const char *hash_of_cubin(Arena *arena, const char *ptx)
{
    if (!path_has_extension(ptx, ".ptx")) return "";
    Bytes cubin = file_contents(arena, arena_format(arena, "%.*s.cubin", (int)(path_extension(ptx) - ptx), ptx));
    return cubin.length ? short_digest(arena, cubin) : "";
}

LaunchedBuild launched_build(Arena *arena, const LoadedModule *module, uint32_t kernel)
{
    const char *ptx = module_build(arena, module);
    return (LaunchedBuild){ptx, module_triton_ir(module) ? hash_of_cubin(arena, ptx) : "",
                           &module->ptx->functions.items[module->kernels[kernel].function],
                           module_signature(arena, module, kernel, SIGNATURE_CHEAP)};
}

static const char *argument_misfit(Arena *arena, const HostArgument *argument, const LaunchedBuild *build, uint32_t i)
{
    uint64_t bytes = build->function->parameters.items[i].bytes;
    if (argument->bytes != bytes)
        return arena_format(arena, "argument %u has %s bytes there, and %s here", i + 1,
                            wide_text(argument->bytes).text, wide_text(bytes).text);
    uint32_t multiple = i < build->signature.parameter_count ? build->signature.parameters[i].multiple_of : 0;
    if (multiple && argument->value && *argument->value % multiple)
        return arena_format(arena, "argument %u is a multiple of %u here, and not there", i + 1, multiple);
    return NULL;
}

const char *launch_misfit(Arena *arena, const HostLaunch *launch, const LaunchedBuild *build)
{
    if (*launch->cubin && *build->cubin && !string_equals(launch->cubin, build->cubin))
        return "its machine code differs";
    uint32_t count = build->function->parameters.count;
    if (launch->arguments.count != count)
        return arena_format(arena, "it has %u parameters there, and %u here", launch->arguments.count, count);
    const char *misfit = NULL;
    for (uint32_t i = 0; i < count && !misfit; i++)
        misfit = argument_misfit(arena, &launch->arguments.items[i], build, i);
    return misfit;
}

const char *launch_build_key(Arena *arena, const HostLaunch *launch)
{
    uint64_t layout = 0;
    FOR_EACH (argument, launch->arguments)
        layout = XXH3_64bits_withSeed(&argument->bytes, sizeof argument->bytes, layout);
    return arena_format(arena, "build %s %s %s", launch->kernel, launch->cubin, wide_text(layout).text);
}
