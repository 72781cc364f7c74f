// The form of a kernel that runs: decoded register code, with calls left as calls.
// One PTX statement may become several instructions, so that each register operand has exactly its type's width.
#ifndef CUWIDTH_IR_CODE_CODE_H
#define CUWIDTH_IR_CODE_CODE_H

#include "front/ptx/body.h"
#include "ir/code/operation.h"
#include "ir/code/special.h"
#include "ir/code/traits.h"

// Generic addresses. Global and constant addresses are generic as they stand.
// The windows keep clear of where Linux puts a stack, since a program can hand a kernel a pointer into its own.
#define SHARED_WINDOW UINT64_C(0x7e6e00000000)
#define LOCAL_WINDOW UINT64_C(0x7e6d00000000)
#define KERNEL_WINDOW UINT64_C(0x7e6c00000000)
#define WINDOW_BYTES UINT64_C(0x1000000)
#define MODULE_VARIABLES UINT64_C(0x7f8000000000)
// With a Placement, the variables in constant memory are in this range, and nothing else is.
#define CONSTANT_RANGE UINT64_C(0x3f0000000000)
#define CONSTANT_RANGE_BYTES UINT64_C(0x10000000000)
// Without a Placement, the address of Program.functions[i] is this plus i.
#define FUNCTION_ADDRESSES UINT64_C(0x7ffb00000000)

typedef enum {
    OPERAND_NONE, // the sink `_`
    OPERAND_REGISTER,
    OPERAND_CONSTANT, // `value`, zero-extended from its type's width
    OPERAND_SPECIAL,
    OPERAND_VARIABLE, // the address, in its own space, of Program.variables[index], plus `value`
    OPERAND_FUNCTION, // Program.functions[index]
} OperandKind;

typedef struct {
    uint8_t kind; // OperandKind
    uint32_t index;
    uint64_t value;
} Operand;

// A place in the source: the innermost one outside the toolkit's headers, where there is one.
typedef struct {
    const char *file; // NULL without line information
    uint32_t line;    // 0 for code that the compiler moved
    uint32_t column;
    bool in_toolkit;
} SourcePlace;

typedef enum { ADDRESS_IS_READ, ADDRESS_IS_WRITTEN } AddressUse;

typedef struct {
    Operation operation;
    uint16_t result_count, source_count;
    Operand *results, *sources; // a call passes variables of its frame, or registers
    uint32_t guard;             // a predicate register, or NO_INDEX
    bool guard_negated;
    bool touches_memory; // an OP_UNKNOWN whose accesses are not described by any other instruction
    bool writes_shared;  // an OP_UNKNOWN that may put data in shared memory
    bool writes_global;  // likewise in global memory
    // Of a memory operation: its whole size, which is also its alignment. An OP_UNKNOWN that has any stands for one of
    // its statement's addresses: that is its only source, this is the alignment, and its mode is an AddressUse.
    uint16_t access_bytes;
    // Of an OP_UNKNOWN: a bit for each source that is a coordinate, a size or a count of bytes, and so must not have
    // wrapped. They are registers, and `operation.from` is then TYPE_S32.
    uint16_t number_sources;
    int64_t offset;    // added to the address of an access
    uint32_t target;   // of a branch: an index into the function's instructions
    uint8_t sign_bits; // if not 0, exact arithmetic takes its constants' signs at this width; see ir/code/unread_bits.h
    uint32_t statement; // index of the statement in the function's PTX body
    uint32_t ptx_line;
    uint32_t traits;      // of the statement: a set of StatementTrait
    const char *mnemonic; // of the statement, such as "ld.global.v4.f32"; only to be shown
    // Of an OP_UNKNOWN that may do anything: a sentence that names what is not known. Otherwise NULL.
    const char *not_known;
    SourcePlace place;
    const struct MatrixForm *matrix; // of an OP_MATRIX
} Instruction;

typedef struct {
    const char *name;
    Space space;
    uint64_t address; // in its space; for SPACE_LOCAL, from the start of its function's frame
    uint64_t bytes;   // 0 for dynamic shared memory, which starts at Program.static_shared_bytes
    uint32_t alignment;
    uint32_t function;          // whose frame holds it, or NO_INDEX
    Type type;                  // of an element
    bool is_array;              // for a parameter: a struct passed by value
    bool is_pointer;            // a parameter marked .ptr
    const uint8_t *initializer; // `bytes` long, or NULL
} Variable;

typedef struct {
    const char *name;
    bool is_defined;           // false for vprintf, __assertfail and other externs
    PtxBody body;              // the statements that it was decoded from
    Instruction *instructions; // control never runs off the end
    uint32_t instruction_count;
    uint8_t *register_bits; // 1, 8, 16, 32 or 64
    uint32_t register_count;
    Operand *parameters, *results; // variables, or registers
    uint32_t parameter_count, result_count;
    uint64_t frame_bytes;
    uint64_t address; // what a pointer to it holds
} Function;

// One kernel, with the functions and variables that it can reach.
typedef struct {
    Function *functions; // the kernel is the first
    uint32_t function_count;
    Variable *variables;
    uint32_t variable_count;
    uint64_t parameter_bytes;
    uint64_t static_shared_bytes;
    uint64_t reserved_shared_bytes; // the last of those, which are the system's and count against no limit
    uint32_t required_block[3];     // .reqntid, or zeros
    uint32_t cluster[3];            // .reqnctapercluster, or ones
    uint32_t max_block_threads;     // the product of .maxntid, or 0
} Program;

// Decodes the kernel that is the module's function number `kernel`. Threads may do so on one module at once.
bool code_decode(Arena *arena, const PtxModule *module, uint32_t kernel, Program *program, Error *error);
// The same with another body for the kernel.
bool code_decode_edited(Arena *arena, const PtxModule *module, uint32_t kernel, PtxBody body, Program *program,
                        Error *error);

// The function that holds an instruction.
static inline const Function *program_function_of(const Program *program, const Instruction *instruction)
{
    const Function *function = program->functions;
    while ((uintptr_t)instruction - (uintptr_t)function->instructions >=
           function->instruction_count * sizeof *instruction)
        function++;
    return function;
}

// Where a module is on a device, so that its kernels agree on every address.
typedef struct {
    uint64_t (*place_variable)(void *context, const PtxVariable *declaration); // in global or constant memory
    void *context;
    uint64_t first_function; // the module's function number i is at this plus i
} Placement;

// Decodes a kernel that is to run. An indirect call reaches every function that it could, the instructions that only
// emu/warp runs are decoded too, and of the variables only those declared inside a function have initializers.
bool code_decode_placed(Arena *arena, const PtxModule *module, uint32_t kernel, const Placement *placement,
                        Program *program, Error *error);
// Gives a program that has no functions, and all of the module's variables in global and constant memory.
bool code_decode_variables(Arena *arena, const PtxModule *module, const Placement *placement, Program *program,
                           Error *error);

#endif
