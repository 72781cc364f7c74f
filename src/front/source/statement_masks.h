// What a statement of the source has that may compile to a mask. front/source/masks.h reads it, and the checker tells
// the programmer's masks from the compiler's casts by it.
#ifndef CUWIDTH_FRONT_SOURCE_STATEMENT_MASKS_H
#define CUWIDTH_FRONT_SOURCE_STATEMENT_MASKS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool is_known; // it was read, and calls no macro that could hide one
    bool has_remainder;
    bool casts_to_byte; // by a type whose name says so
    uint32_t count;     // of its `&`
    uint32_t with_255;  // of those that say 255
    uint32_t with_any;  // of those with anything but a plain number, which may come to 255
} StatementMasks;

#endif
