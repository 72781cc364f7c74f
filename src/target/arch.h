// GPU architectures, and CUDA's rules for which compiled image runs on which GPU.
#ifndef CUWIDTH_TARGET_ARCH_H
#define CUWIDTH_TARGET_ARCH_H

#include <stdbool.h>

#include "base/arena.h"

typedef struct {
    uint32_t number; // 90 for sm_90; 0 if there is none
    char suffix;     // 'a' for that GPU alone, 'f' for its family, or 0
} Arch;

// One compiled form of a module.
typedef struct {
    Arch arch;
    bool is_ptx; // else machine code
} Image;

typedef LIST(Image) ImageList;

// Reads "sm_90", "sm_100f" or "compute_90a".
bool arch_parse(const char *text, Arch *arch);
// "sm_90a"
const char *arch_name(Arena *arena, Arch arch);
// "sm_90a" for machine code, "compute_90a" for PTX.
const char *image_name(Arena *arena, Image image);
bool image_runs_on(Image image, Arch gpu);
// Whether `candidate` is a better one to check than `best`: one that runs on the GPU, if any is named, then the newer.
bool image_is_better(Image candidate, Image best, Arch gpu);
// Takes the newest out of a list. Returns false if that is empty.
bool images_take_best(ImageList *images, Image *best);
bool arch_equals(Arch a, Arch b);

#endif
