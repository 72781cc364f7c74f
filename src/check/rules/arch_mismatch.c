// arch-mismatch: none of a module's images runs on the GPU.
#include "base/strings.h"
#include "check/rules/build_rules.h"
#include "check/rules/definition.h"

// The rule that keeps the nearest image from running.
static const char *explain(Arena *arena, Image image, Arch gpu)
{
    const char *name = image_name(arena, image);
    if (image.arch.number > gpu.number) return arena_format(arena, "%s needs a newer GPU", name);
    if (image.arch.suffix == 'a') return arena_format(arena, "%s runs on sm_%u alone", name, image.arch.number);
    if (image.arch.suffix == 'f') return arena_format(arena, "%s runs only within its family", name);
    return arena_format(arena, "%s is machine code for another kind of GPU, and there is no PTX to compile", name);
}

static Image nearest_image(ImageList images, Arch gpu)
{
    Image nearest = images.items[0];
    for (uint32_t i = 1; i < images.count; i++) {
        uint32_t number = images.items[i].arch.number, best = nearest.arch.number;
        if (best > gpu.number ? number < best : number > best && number <= gpu.number) nearest = images.items[i];
    }
    return nearest;
}

bool find_arch_mismatch(Arena *arena, ImageList images, Arch gpu, Finding *finding)
{
    if (!images.count || !gpu.number) return false;
    StringList names = {0};
    for (uint32_t i = 0; i < images.count; i++) {
        if (image_runs_on(images.items[i], gpu)) return false;
        LIST_PUSH(arena, names, image_name(arena, images.items[i]));
    }
    const char *target = image_name(arena, (Image){gpu, true});
    *finding = (Finding){
        .rule = RULE_ARCH_MISMATCH,
        .level = LEVEL_ERROR,
        .message = arena_format(arena, "no image runs on sm_%u: the build has %s", gpu.number,
                                strings_join(arena, names, ", ")),
        .details = arena_format(arena, "%s\na launch fails without a word, and leaves the data unchanged",
                                explain(arena, nearest_image(images, gpu), gpu)),
        .fix = arena_format(arena, "build it with -gencode arch=%s,code=%s", target, arch_name(arena, gpu)),
    };
    return true;
}

const RuleDefinition ARCH_MISMATCH = {
    .name = "arch-mismatch",
    .summary = "The build has no code that runs on the target GPU",
    .cause = "Machine code runs only on GPUs of its own major version, and PTX only on its\n"
             "own or later ones; the suffixes a and f narrow both. With no image to run, a\n"
             "launch fails, cudaDeviceSynchronize still succeeds, and the data is unchanged.\n",
    .example = "    nvcc -gencode arch=compute_80,code=sm_80 app.cu    # run on sm_90\n",
    .repair = "    nvcc -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90 app.cu\n",
};
