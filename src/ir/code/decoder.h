// The state and the steps that the files of code_decode share. Private to them.
// An error fills in the Error and jumps to `failure`.
#ifndef CUWIDTH_IR_CODE_DECODER_H
#define CUWIDTH_IR_CODE_DECODER_H

#include "ir/code/mnemonic.h"
#include "ir/code/place.h"
#include "ir/code/words.h"
#include "target/limits.h"

typedef LIST(Operand) OperandList;

typedef enum { BOUND_NOTHING, BOUND_REGISTER, BOUND_VARIABLE, BOUND_FUNCTION, BOUND_LABEL } BoundKind;

// What a name stands for.
typedef struct {
    BoundKind kind;
    uint32_t index; // of the register, the variable or the function; of a label's statement
    uint32_t lanes; // a vector register is that many consecutive ones
} Bound;

typedef struct {
    Bound bound;
    const PtxVariable *run;   // for `%r<8>`, whose registers are made when first used
    uint32_t *run_registers;  // each one's index plus 1, or 0
    uint32_t *slot, shadowed; // the name's entry in its table, and what that held before
} Binding;

typedef struct {
    Operand narrow, wide;
    Type type;
} WideResult;

typedef struct {
    uint32_t variable;
    const PtxVariable *declaration;
} PendingInitializer;

struct Decoder {
    Arena *arena;
    const PtxModule *module;
    const Placement *placement; // NULL unless the kernel is to run on a device
    const PtxBody *edited;      // stands in for the kernel's own body, or NULL
    Error *error;
    jmp_buf failure;
    PlaceFinder places;
    MnemonicReader mnemonics;

    // The program
    LIST(const PtxFunction *) functions;
    LIST(Variable) variables;
    NameTable *function_indices, *variable_indices; // by index in the module
    LIST(PendingInitializer) initializers;
    uint64_t *module_addresses, next_global_address;
    uint64_t parameter_bytes, shared_bytes;
    Operand reserved_shared; // OPERAND_NONE unless the kernel uses it
    bool has_matrix_rows;    // whether ldmatrix, stmatrix or wmma takes an address

    // The current function
    uint32_t function;
    PtxBody body;
    LIST(Instruction) instructions;
    LIST(uint8_t) register_bits;
    LIST(Binding) bindings;
    NameTable *names, *runs; // both give an index into `bindings`
    uint64_t declared_registers, frame_bytes;
    Operand carry;

    // The current statement
    const PtxInstruction *statement;
    Mnemonic mnemonic;
    Instruction common;     // the members that all of its instructions share
    uint32_t operands_read; // one more than the highest index asked for
    bool has_selector;      // one of them names a part of a register, as %r1.b0 does
    LIST(WideResult) wide_results;
};

// The files are listed from the bottom up, and each calls only those before it. decode.c is on top.

// decode_emit.c
_Noreturn void decoder_fail(Decoder *decoder, const char *format, ...) __attribute__((format(printf, 2, 3)));
Operand decoder_new_register(Decoder *decoder, unsigned bits);
// The instruction stays where it is until the next one is emitted.
Instruction *decoder_emit(Decoder *decoder, Operation operation, const Operand *results, uint32_t result_count,
                          const Operand *sources, uint32_t source_count);
Operand decoder_emit_pure(Decoder *decoder, Operand result, Operation operation, const Operand *sources);
// An instruction that may write those registers, and any memory.
Instruction *decoder_emit_anything(Decoder *decoder, OperandList registers, const char *reason);
// Likewise for what is no instruction. `kind` is such as "directive".
void decoder_emit_not_known(Decoder *decoder, const char *kind, const char *name);

// decode_layout.c
uint32_t decoder_add_variable(Decoder *decoder, const PtxVariable *declaration, bool is_kernel_parameter);
uint32_t decoder_reach_variable(Decoder *decoder, uint32_t module_index);
uint64_t decoder_function_address(const Decoder *decoder, uint32_t function);
// The shared memory that the system reserves in each block, where cooperative groups keep their scratch space.
Operand decoder_reach_reserved_shared(Decoder *decoder);
// Places that and then dynamic shared memory after the kernel's own. Returns how many bytes the former adds.
uint64_t decoder_finish_shared(Decoder *decoder);

// decode_names.c
Operand decoder_declare(Decoder *decoder, const PtxVariable *declaration, bool is_kernel_parameter);
void decoder_declare_label(Decoder *decoder, const char *name, uint32_t statement);
// Forgets all but the first `count` bindings.
void decoder_leave_scope(Decoder *decoder, uint32_t count);
// A function or a variable of the module becomes part of the program when it is first looked up.
Bound decoder_look_up(Decoder *decoder, const char *name);
uint32_t decoder_reach_function(Decoder *decoder, uint32_t module_index);

// decode_operand.c
const PtxOperand *decoder_operand(Decoder *decoder, uint32_t index);
// One of the `lanes` elements of a vector, whether that is written in braces or is a vector register.
const PtxOperand *decoder_lane(Decoder *decoder, const PtxOperand *operand, uint32_t lane, uint32_t lanes);
uint64_t decoder_constant_bits(const PtxOperand *constant, Type type);
uint64_t decoder_integer(Decoder *decoder, uint32_t index);
// These two give an operand of exactly the type's width. A wider result is filled in by decoder_widen_results.
Operand decoder_source(Decoder *decoder, const PtxOperand *operand, Type type);
Operand decoder_result(Decoder *decoder, const PtxOperand *operand, Type type);
void decoder_widen_results(Decoder *decoder);
// Appends each element of an operand in braces, or the operand itself.
void decoder_read_vector(Decoder *decoder, const PtxOperand *operand, Type type, bool is_result, OperandList *out);
// Zero-extends or narrows a register.
Operand decoder_resize(Decoder *decoder, Operand value, unsigned bits);

// decode_initializer.c
void decoder_initialize(Decoder *decoder, uint32_t variable, const PtxVariable *declaration);

static inline bool decoder_has_word(const Decoder *decoder, const char *word)
{
    const StringList *words = &decoder->mnemonic.words;
    for (uint32_t i = 0; i < words->count; i++)
        if (string_equals(words->items[i], word)) return true;
    return false;
}

// The place among these words, counted from 1, of the first that the mnemonic has; or 0.
static inline uint32_t decoder_which_word(const Decoder *decoder, const char *words)
{
    return words_first_shared(words, decoder->statement->mnemonic);
}

static inline bool decoder_has_only(const Decoder *decoder, const char *words)
{
    return words_cover_modifiers(words, decoder->statement->mnemonic);
}

// The type that a letter of the mnemonic's shape stands for.
static inline Type decoder_shape_type(const Decoder *decoder, uint32_t position)
{
    Type type = decoder->mnemonic.operation.type;
    switch (decoder->mnemonic.shape[position]) {
    case 'w': return integer_type(2 * type_bits(type), type_is_signed(type));
    case 'u': return TYPE_U32;
    case 'p': return TYPE_PRED;
    default: return type;
    }
}

// ASSIGN and COMPUTE emit a pure operation: into a given register, or into a new one that they return.
#define ASSIGN(decoder, result, operation, ...)                                                                        \
    decoder_emit_pure(decoder, result, operation, (Operand[MAX_PURE_SOURCES]){__VA_ARGS__})
#define COMPUTE(decoder, operation, ...) ASSIGN(decoder, (Operand){0}, operation, __VA_ARGS__)

static inline Operand source_at(Decoder *decoder, uint32_t index, Type type)
{
    return decoder_source(decoder, decoder_operand(decoder, index), type);
}

static inline Operand result_at(Decoder *decoder, uint32_t index, Type type)
{
    return decoder_result(decoder, decoder_operand(decoder, index), type);
}

static inline Operand constant_operand(uint64_t value)
{
    return (Operand){.kind = OPERAND_CONSTANT, .value = value};
}

// The type of one half of a packed pair; any other type is returned as it is.
static inline Type half_type(Type type)
{
    return type == TYPE_F16X2 ? TYPE_F16 : type == TYPE_BF16X2 ? TYPE_BF16 : type;
}

// The lowerings that the table in mnemonic.c names.
// decode_arithmetic.c
Lowering lower_plain, lower_min_max, lower_multiply_add_high, lower_multiply24, lower_with_carry, lower_dot,
    lower_logic3, lower_logical_not, lower_set_predicate, lower_set, lower_select_by_sign;
// decode_fields.c
Lowering lower_extract_bits, lower_insert_bits, lower_permute, lower_extend_bits;
// decode_move.c
Lowering lower_move, lower_convert, lower_convert_address, lower_is_space, lower_map_address, lower_load, lower_store,
    lower_atomic, lower_copy_async;
// decode_control.c
Lowering lower_bare, lower_branch, lower_branch_table, lower_call, lower_barrier, lower_warp_barrier, lower_collective;

// An instruction that is known, but whose results are not computed. `operands` has a letter for each, and those after
// a slash may be left out. A capital means that the memory is written.
//
//     r  results                          a  an address in the mnemonic's space   l  a row for ldmatrix or stmatrix
//     v  values                           g  one in global memory                 f  a fragment for wmma
//     n  a number that must not wrap      s  one in shared memory                 m  a tensor's map and coordinates
//     x  a value, or an address that      b  that of an mbarrier                  t  a texture or surface, likewise
//        reaches no memory of the user's  d  a result of arithmetic on the values
//     p  a global address without brackets, which a later instruction uses
typedef struct {
    const char *names; // parted by spaces; each is an opcode, and the modifiers that choose this row, in any order
    const char *operands;
    unsigned alignment; // of a, g, s and l, or 0 for the size of the data; the most that f needs
    const char *words;  // the other modifiers that it may have
} Form;

// decode_forms.c
// NULL if the current statement has an opcode, a modifier or an operand that is not known.
const Form *decoder_find_form(const Decoder *decoder);
char form_letter(const Form *form, uint32_t operand);
// decode_unmodelled.c
void lower_form(Decoder *decoder, const Form *form);
void lower_not_known(Decoder *decoder);
// decode_move.c: an OP_UNKNOWN that has an address as its source.
Instruction *decoder_emit_address(Decoder *decoder, const PtxOperand *operand, Space space);

// The instructions that are decoded only for a device. Their lowerings read the mnemonic themselves.
// decode_device.c
Lowering lower_for_device;
// decode_move.c: the address with its offset added.
Operand decoder_whole_address(Decoder *decoder, uint32_t index, Space space);
// decode_packed.c
Lowering lower_small_convert, lower_convert_and_pack, lower_pair, lower_video;
// decode_matrix.c
Lowering lower_matrix_rows, lower_matrix_transpose, lower_matrix_multiply, lower_fragment;

#endif
