// What writing a baseline and applying one have in common: the item that stands for a finding.
#ifndef CUWIDTH_REPORT_BASELINE_ITEM_H
#define CUWIDTH_REPORT_BASELINE_ITEM_H

#include "report/fields.h"

enum { BASELINE_VERSION = 2 };

// What an item says of an unpacked finding, but for its kernels and their traits.
json_t *baseline_item(Arena *arena, const json_t *finding);

// One name can stand for several builds of a kernel: for each target, from each input, and with other parameters (an
// overload, or a specialisation by Triton). An item that only some of them have lists the traits that set those apart.
typedef enum { TRAIT_TARGET, TRAIT_INPUT, TRAIT_DECLARATION, TRAIT_COUNT } Trait;

extern const char *const TRAIT_KEYS[];

// A report's kernel, or one of its findings unpacked, has a `build` for each of its targets. Returns a new array.
json_t *builds_of(json_t *kernel_or_finding);
const char *build_key(Arena *arena, const json_t *build);
const char *trait_of(const json_t *build, Trait trait);
// Whether one of the values is the build's. An input may be given by its path's tail.
bool has_trait(const json_t *build, Trait trait, const json_t *values);
// "b/c.cu" is a tail of "a/b/c.cu", and so is all of it.
bool is_tail_of(const char *tail, const char *path);

#endif
