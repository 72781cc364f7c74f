// Sets one struct's members on the host beside its members on the device.
// layout-mismatch compares these rows, and prints them as a table.
#ifndef CUWIDTH_CHECK_RULES_LAYOUT_H
#define CUWIDTH_CHECK_RULES_LAYOUT_H

#include "front/ptx/signature.h"

enum { SIDE_HOST, SIDE_DEVICE, SIDE_COUNT };

typedef struct {
    const char *name;
    const SourceType *types[SIDE_COUNT]; // NULL on a side that lacks the member
    uint64_t offsets[SIDE_COUNT];
} LayoutRow;

typedef LIST(LayoutRow) LayoutRowList;

// In the order of declaration. The members of base classes and anonymous structs count as the struct's own.
LayoutRowList layout_rows(Arena *arena, const SourceType *const types[SIDE_COUNT]);
// "real (8-byte float)"
const char *layout_describe(Arena *arena, const SourceType *type);
// Both layouts as a table, around the row that is marked, which may be NO_INDEX.
const char *layout_table(Arena *arena, const SourceType *const types[SIDE_COUNT], uint32_t marked);

#endif
