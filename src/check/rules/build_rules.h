// The rules about how a kernel was built. Their findings have no witness, and the caller gives them a location.
// Each returns whether it made one.
#ifndef CUWIDTH_CHECK_RULES_BUILD_RULES_H
#define CUWIDTH_CHECK_RULES_BUILD_RULES_H

#include "check/result/result.h"
#include "target/arch.h"

// Silent if the images or the GPU are unknown.
bool find_arch_mismatch(Arena *arena, ImageList images, Arch gpu, Finding *finding);

// Silent about what either signature leaves unknown.
bool find_layout_mismatch(Arena *arena, Signature host, Signature device, Finding *finding);

#endif
