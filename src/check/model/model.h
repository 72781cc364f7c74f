// What a launch can vary, and what memory a kernel can reach: its inputs with their plausible values, and regions.
// The proof and the search both take their idea of a plausible launch from here.
#ifndef CUWIDTH_CHECK_MODEL_MODEL_H
#define CUWIDTH_CHECK_MODEL_MODEL_H

#include "domain/range.h"
#include "front/ptx/signature.h"
#include "ir/code/narrowings.h"
#include "ir/ssa/ssa.h"

typedef enum { MAGIC_NONE, MAGIC_MULTIPLIER, MAGIC_SHIFT } MagicPart;

// A special register, a scalar of a parameter, or a scalar that the kernel loads from each record of a buffer.
typedef struct {
    const char *name;
    SourceKind kind;
    const SourceType *type; // NULL if the signature does not give it
    uint32_t bytes;
    Type float_type;
    uint32_t region; // that holds it, or NO_INDEX
    uint64_t offset;
    uint64_t stride, count; // of a parameter's array that is indexed at run time; otherwise 0
    uint32_t pointee;       // the region of a pointer, or NO_INDEX
    bool is_loaded;         // so each load of it can give another value
    bool matters;           // it is in the slice
    bool has_source_name;   // and not just an offset in a struct
    bool may_be_null;
    bool has_negative_sentinel; // the kernel tests it for one, which is the low end of its range
    bool is_data;               // it is loaded, and reaches no address
    bool is_offset_table;       // the kernel subtracts two of its entries, so they are sorted
    bool may_rise;              // that, or it compares two or loops from one to another, so the search lets them differ
    Range range;                // what a launch above note level can give it
    Range full_range;           // the same, edges included
    Wide search_limit;          // lower than range.high where its signedness is a guess
    Wide multiple_of;
    Wide sought; // a constant that the kernel looks for among its loaded values, or 0
    // The parts of a divider that multiplies and shifts follow from its divisor.
    MagicPart magic;
    bool magic_adds; // the dividend is added before the shift
    uint32_t divisor;
} Input;

typedef enum { REGION_BUFFER, REGION_VARIABLE, REGION_SHARED, REGION_LOCAL, REGION_PARAMETER } RegionKind;

typedef struct {
    RegionKind kind;
    const char *name;
    const Variable *variable; // NULL for a buffer
    const SourceType *type;   // of a buffer's element, or of the whole parameter; may be NULL
    uint32_t parameter;
    uint32_t depth; // of a buffer: how many loads lead to its pointer
    IndexList inputs;
    uint64_t record_bytes; // a buffer's inputs repeat with this period; 0 if they do not
    bool is_scratch;       // a buffer that Triton adds
    bool is_written;
    bool is_bound; // its loads have their inputs
    bool is_shape_table;
} Region;

#define NO_REGION NO_INDEX
#define MANY_REGIONS (NO_INDEX - 1)

typedef struct {
    Ssa *ssa;
    Signature signature;
    LIST(Input) inputs;   // the special ones first
    LIST(Region) regions; // one for each of the form's objects, then the buffers
    MaskReader source;
    uint64_t max_buffer;
    uint32_t max_block_threads;
    bool has_stray_access; // one with no known region may reach shared or local memory
    bool converts_floats;  // to integers, on the way to an address or a guard
    bool joins_halves;     // into 64 bits, the low one with its sign
    bool wants_types;
} Model;

// The passes, in order.
void model_bind_parameters(Model *model);
void model_slice(Model *model);
void model_bind_memory(Model *model);
void model_bound_inputs(Model *model);
void model_mark_wraps(Model *model);

void model_print(FILE *out, const Model *model);

// Finds or adds the input for the scalar that covers these bytes of a parameter.
uint32_t model_parameter_input(Model *model, uint32_t region, uint64_t offset, uint32_t bytes);
uint32_t model_add_input(Model *model, uint32_t region, uint64_t offset, uint32_t bytes, const SourceScalar *scalar);
uint32_t model_add_input_value(Model *model, uint32_t input);
// Marks the inputs that are pointers, gives each a buffer, and sets every value's region.
void model_find_pointers(Model *model);
// Needs the pointers. Marks the values that must be right though they reach no address.
void model_observe_values(Model *model);
// Needs the pointers. Returns whether it changed anything, after which they must be found again.
bool model_answer_space_tests(Model *model);

// A division written as a multiplication by an input and a shift by another.
typedef struct {
    uint32_t dividend;          // a value
    uint32_t multiplier, shift; // inputs
    bool adds;
} Divider;

bool model_match_divider(const Model *model, const Value *shift, Divider *divider);
void model_link_dividers(Model *model);
Wide model_magic_value(const Input *part, Wide divisor);
void model_admit_sentinels(Model *model);
// Makes the inputs that serve as byte strides multiples of the size of what they address.
void model_align_strides(Model *model);
void model_find_shape_tables(Model *model);
// How far past its start a plausible launch reaches in a buffer.
Wide model_buffer_limit(const Model *model, const Region *region);
// Narrows inputs' ranges by the assumptions that speak of one input and a constant.
void model_apply_assumptions(Model *model);

// The input that a value is, looking through changes of width, or NO_INDEX.
uint32_t model_input_of(const Model *model, const Value *value);

static inline Input *model_input(const Model *model, uint32_t input)
{
    return &model->inputs.items[input];
}

// NULL if the value has no single region.
static inline Region *model_region_of(const Model *model, const Value *value)
{
    return value->region < MANY_REGIONS ? &model->regions.items[value->region] : NULL;
}

static inline RegionKind model_access_kind(const Model *model, const Value *access)
{
    switch (access->operation.space) {
    case SPACE_SHARED: return REGION_SHARED;
    case SPACE_LOCAL: return access->region < MANY_REGIONS ? model_region_of(model, access)->kind : REGION_LOCAL;
    case SPACE_KERNEL: return access->region < MANY_REGIONS ? model_region_of(model, access)->kind : REGION_PARAMETER;
    default: return access->region < MANY_REGIONS ? model_region_of(model, access)->kind : REGION_BUFFER;
    }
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

static inline bool input_is_integer(const Input *input)
{
    return input->kind != SOURCE_POINTER && input->kind != SOURCE_FLOAT;
}

static inline bool input_can_be_assumed(const Input *input)
{
    return input_is_integer(input) && input->has_source_name && !input->is_loaded && !input->magic;
}

#endif
