// What a launch can vary, and what memory a kernel can reach: its inputs with their plausible values, and regions.
// The proof and the search both take their idea of a plausible launch from here.
#ifndef CUWIDTH_CHECK_MODEL_MODEL_H
#define CUWIDTH_CHECK_MODEL_MODEL_H

#include "domain/range.h"
#include "front/ptx/signature.h"
#include "ir/code/narrowings.h"
#include "ir/ssa/ssa.h"

// Which part of a divider that the host prepares an input is; see dividers.h.
typedef enum { MAGIC_NONE, MAGIC_MULTIPLIER, MAGIC_SHIFT } MagicPart;

// A special register, a scalar of a parameter, or a scalar that the kernel loads from each record of a buffer.
typedef struct {
    const char *name;
    SourceKind kind;
    const SourceType *type; // NULL if the signature does not give it
    uint32_t bytes;
    Type float_type;        // as which the kernel reads it, if it does
    uint32_t region;        // that holds it, or NO_REGION
    uint64_t offset;        // in its parameter or record
    uint64_t stride, count; // of a parameter's array that is indexed at run time; otherwise 0
    uint32_t pointee;       // the region of a pointer, or NO_INDEX
    bool is_loaded;         // so each load of it can give another value
    bool matters;           // it is in the slice
    bool has_source_name;   // and not just an offset in a struct
    bool may_be_null;
    bool has_negative_sentinel; // the kernel tests it for one, as in `i == -1`, which is the low end of its range
    bool is_data;               // it is loaded, and reaches no address
    bool is_offset_table;       // the kernel subtracts two entries, as in `start[i + 1] - start[i]`, so they are sorted
    bool entries_may_differ;    // the kernel subtracts or compares two entries, so the search lets them differ
    Range range;                // its plausible values, less the last EDGE_MARGIN of a 32-bit type
    Range full_range;           // with those; a fault that needs them is only a note
    Wide search_limit;          // lower than range.high where its signedness is a guess
    Wide multiple_of;
    Wide sought; // a constant that the kernel looks for among its loaded values, as in `text[i] == ','`, or 0
    MagicPart magic;
    bool magic_adds;  // the divider adds the dividend before it shifts
    uint32_t divisor; // the input from which a divider's part is computed
} Input;

typedef enum { REGION_BUFFER, REGION_VARIABLE, REGION_SHARED, REGION_LOCAL, REGION_PARAMETER } RegionKind;

// A piece of memory that no other overlaps: what a pointer input points to, a declared variable, or a parameter.
typedef struct {
    RegionKind kind;
    const char *name;
    const Variable *variable; // NULL for a buffer
    const SourceType *type;   // of a buffer's element, or of the whole parameter; may be NULL
    uint32_t parameter;       // its number, for a REGION_PARAMETER
    uint32_t depth;           // of a buffer: how many loads lead to its pointer
    IndexList inputs;
    uint64_t record_bytes; // a buffer's inputs repeat with this period; 0 if they do not
    bool is_scratch;       // a buffer that Triton adds
    bool is_written;
    bool is_bound;       // its loads have their inputs
    bool is_shape_table; // see tables.c
} Region;

// A value's region is one of these, or a number below both.
#define NO_REGION NO_INDEX          // it is no pointer
#define MANY_REGIONS (NO_INDEX - 1) // it is a pointer into one of several regions, or into an unknown one

typedef struct {
    Ssa *ssa;
    Signature signature;
    LIST(Input) inputs;   // the special registers first
    LIST(Region) regions; // one for each of the Ssa's objects, then the buffers
    MaskReader source;
    uint64_t max_buffer;
    uint32_t max_block_threads;
    bool has_stray_access; // an access with no known region may reach shared or local memory
    bool converts_floats;  // to integers, on the way to an address or a guard
    bool joins_halves;     // it computes `high << 32 | low` with a `low` whose sign is extended
    bool wants_types;      // the signature lacks the type of an integer in the slice
} Model;

// A predicate, and the result that it has.
typedef struct {
    uint32_t predicate;
    bool holds;
} PredicateResult;

void model_print(FILE *out, const Model *model);

// `scalar` is NULL if the signature gives no type, and `region` may be NO_REGION.
uint32_t model_add_input(Model *model, uint32_t region, uint64_t offset, uint32_t bytes, const SourceScalar *scalar);
// Adds a VALUE_INPUT.
uint32_t model_add_input_value(Model *model, uint32_t input);
// How many bytes past its start a plausible launch reaches in a buffer.
Wide model_buffer_limit(const Model *model, const Region *region);
// The input that a value is, looking through changes of width, or NO_INDEX.
uint32_t model_input_of(const Model *model, const Value *value);
// Why a proof could not use what is assumed of some buffer's entries, or NULL.
const char *model_unusable_assumption(Arena *arena, const Model *model);

// The input that this very value is or loads, or NO_INDEX.
static inline uint32_t value_input(const Value *value)
{
    return value->kind == VALUE_INPUT || value->kind == VALUE_LOAD ? value->index : NO_INDEX;
}

// OP_UNKNOWN unless it is a pure operation on integers or predicates.
static inline Op value_integer_op(const Value *value)
{
    return value_is(value, value->operation.op) ? value->operation.op : OP_UNKNOWN;
}

// Whether the number is that of a parameter or a loaded scalar, rather than a special register or NO_INDEX.
static inline bool input_is_passed(uint32_t input)
{
    return input != NO_INDEX && input >= SPECIAL_INPUTS;
}

static inline Input *model_input(const Model *model, uint32_t input)
{
    return &model->inputs.items[input];
}

// Whether it stands for every entry of a buffer, as `row[]` does in an assumption.
static inline bool value_is_any_entry(const Model *model, const Value *value)
{
    return value->kind == VALUE_INPUT && model_input(model, value->index)->is_loaded;
}

// The parameter or buffer that holds the input, or NULL.
static inline const Region *model_holder(const Model *model, const Input *input)
{
    return input->region == NO_REGION ? NULL : &model->regions.items[input->region];
}

// NULL if the value has no single region.
static inline Region *model_region_of(const Model *model, const Value *value)
{
    return value->region < MANY_REGIONS ? &model->regions.items[value->region] : NULL;
}

// For an access with no single region, this goes by its state space, and takes a generic one as global.
static inline RegionKind model_access_kind(const Model *model, const Value *access)
{
    if (access->operation.space == SPACE_SHARED) return REGION_SHARED;
    if (access->region < MANY_REGIONS) return model_region_of(model, access)->kind;
    if (access->operation.space == SPACE_LOCAL) return REGION_LOCAL;
    return access->operation.space == SPACE_KERNEL ? REGION_PARAMETER : REGION_BUFFER;
}

// Accesses of different classes do not overlap. The number of regions is the class of an access that may go anywhere.
static inline uint32_t model_alias_class(const Model *model, const Value *access)
{
    return model->has_stray_access || access->region >= MANY_REGIONS ? model->regions.count : access->region;
}

static inline bool region_is_global(RegionKind kind)
{
    return kind == REGION_BUFFER || kind == REGION_VARIABLE;
}

// Memory whose contents are what the block's own threads store.
static inline bool region_is_private(RegionKind kind)
{
    return kind == REGION_SHARED || kind == REGION_LOCAL;
}

// Whether a VALUE_LOAD or a VALUE_STORE is in such memory.
static inline bool element_is_private(const Model *model, const Value *element)
{
    return region_is_private(model_access_kind(model, ssa_argument(model->ssa, element, 0)));
}

static inline bool input_is_integer(const Input *input)
{
    return input->kind != SOURCE_POINTER && input->kind != SOURCE_FLOAT;
}

// Whether a suggested assumption may name it.
static inline bool input_can_be_assumed(const Input *input)
{
    return input_is_integer(input) && input->has_source_name && !input->is_loaded && !input->magic;
}

// Those that end in U compare floats, and also hold if a side is NaN.
static inline bool comparison_is_less(Comparison comparison)
{
    return comparison == COMPARE_LT || comparison == COMPARE_LE || comparison == COMPARE_LTU ||
           comparison == COMPARE_LEU;
}

static inline bool comparison_is_greater(Comparison comparison)
{
    return comparison == COMPARE_GT || comparison == COMPARE_GE || comparison == COMPARE_GTU ||
           comparison == COMPARE_GEU;
}

#endif
