// A kernel's parameters as its source declares them. PTX has neither names nor signedness, so these come from
// the mangled name, DWARF or Triton's IR, and any part may be missing.
#ifndef CUWIDTH_FRONT_PTX_SIGNATURE_H
#define CUWIDTH_FRONT_PTX_SIGNATURE_H

#include <stdbool.h>

#include "base/arena.h"

typedef enum {
    SOURCE_UNKNOWN, // void, a union, or a type known by name alone
    SOURCE_BOOL,
    SOURCE_SIGNED,
    SOURCE_UNSIGNED,
    SOURCE_FLOAT, // __half and __nv_bfloat16 too
    SOURCE_POINTER,
    SOURCE_ARRAY,
    SOURCE_STRUCT,
} SourceKind;

static inline bool source_kind_is_integer(SourceKind kind)
{
    return kind == SOURCE_BOOL || kind == SOURCE_SIGNED || kind == SOURCE_UNSIGNED;
}

typedef struct SourceType SourceType;

typedef struct {
    const char *name; // NULL for a base class or an anonymous member
    uint64_t offset;
    const SourceType *type;
} SourceMember;

struct SourceType {
    SourceKind kind;
    const char *spelling;     // as written, such as "const int64_t *"
    uint64_t bytes;           // 0 if unknown
    const SourceType *target; // of a pointer or an array; never NULL for those
    const SourceMember *members;
    uint32_t member_count;
    uint32_t multiple_of; // that all its values are, as for the strides of a Warp array; or 0
};

typedef struct {
    const char *name; // NULL if unknown
    const SourceType *type;
    uint32_t multiple_of; // Triton's divisibility, or 0
    bool is_scratch;      // added by Triton, and not in the source
    bool is_implied;      // by the others, and so left out of the declaration: Numba's `x.size`, or Warp's launch
} SourceParameter;

typedef struct {
    const SourceParameter *parameters; // one for each of the kernel's PTX parameters
    uint32_t parameter_count;          // 0 if nothing is known
    uint32_t exact_mask_bits;          // Triton's IR shows that no mask of up to so many bits stands for a cast
} Signature;

// The scalar that holds one byte of a type.
typedef struct {
    const SourceType *type;
    uint64_t offset;  // of the scalar's first byte
    const char *path; // such as ".stride[2]"; empty for the type itself
    // The innermost array around it, if any: the scalar is in element `element` of `elements`.
    uint64_t element, elements, element_bytes;
} SourceScalar;

// Returns false for padding, and for a byte whose type is unknown.
bool source_scalar_at(Arena *arena, const SourceType *type, uint64_t offset, SourceScalar *scalar);

#endif
