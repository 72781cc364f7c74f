#include "target/arch.h"

#include <stdlib.h>

#include "base/strings.h"

bool arch_parse(const char *text, Arch *arch)
{
    const char *number = string_after(text, "sm_");
    if (!number) number = string_after(text, "compute_");
    if (!number) return false;
    size_t digits = strspn(number, "0123456789");
    const char *suffix = number + digits;
    if (digits < 2 || digits > 3 || *number == '0') return false;
    if (*suffix && !string_equals(suffix, "a") && !string_equals(suffix, "f")) return false;
    *arch = (Arch){(uint32_t)strtoul(number, NULL, 10), *suffix};
    return true;
}

const char *arch_name(Arena *arena, Arch arch)
{
    return image_name(arena, (Image){arch, false});
}

const char *image_name(Arena *arena, Image image)
{
    return arena_format(arena, "%s_%u%.1s", image.is_ptx ? "compute" : "sm", image.arch.number, &image.arch.suffix);
}

// The Tegra GPUs are left out of the rule that machine code runs on later minor versions.
static bool is_tegra(uint32_t number)
{
    return number == 53 || number == 62 || number == 72 || number == 87 || number == 101;
}

bool image_runs_on(Image image, Arch gpu)
{
    if (image.arch.number == gpu.number) return true;
    if (image.arch.number > gpu.number || image.arch.suffix == 'a') return false;
    if (image.is_ptx && !image.arch.suffix) return true;
    return image.arch.number / 10 == gpu.number / 10 && !is_tegra(gpu.number) && !is_tegra(image.arch.number);
}

static uint32_t newness(Arch arch)
{
    return arch.number * 3 + (arch.suffix == 'a' ? 2 : arch.suffix == 'f');
}

bool image_is_better(Image candidate, Image best, Arch gpu)
{
    if (!best.arch.number) return true;
    if (gpu.number && image_runs_on(candidate, gpu) != image_runs_on(best, gpu)) return image_runs_on(candidate, gpu);
    return newness(candidate.arch) > newness(best.arch);
}

bool images_take_best(ImageList *images, Image *best)
{
    if (!images->count) return false;
    Image *found = images->items;
    for (Image *image = found + 1; image < images->items + images->count; image++)
        if (image_is_better(*image, *found, (Arch){0})) found = image;
    *best = *found;
    *found = images->items[--images->count];
    return true;
}

bool arch_equals(Arch a, Arch b)
{
    return a.number == b.number && a.suffix == b.suffix;
}
