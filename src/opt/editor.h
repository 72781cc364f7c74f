// Builds an edited copy of a function's body, statement by statement, and knows its registers by number.
// A new statement has the line of the one that it stands for, which ties machine code back to the original.
#ifndef CUWIDTH_OPT_EDITOR_H
#define CUWIDTH_OPT_EDITOR_H

#include "base/names.h"
#include "front/ptx/body.h"

typedef struct {
    const char *name;
    unsigned bits;
    bool is_float, is_predicate;
} Register;

// The scalar registers of a body's outermost scope, numbered as they are first asked for. One whose name an inner scope
// declares again is left out.
typedef struct {
    Arena *arena;
    LIST(Register) all;
    LIST(const PtxVariable *) declarations; // NULL for one that is left out
    NameTable *numbers, *singles, *runs;
} Registers;

// Numbers every register that the body mentions.
Registers registers_of(Arena *arena, PtxBody body);
// Returns NO_INDEX for an operand that is not one of those.
uint32_t register_number(const Registers *registers, const PtxOperand *operand);
// Likewise NULL.
const Register *register_at(const Registers *registers, const PtxOperand *operand);
// Appends those that the instruction may write.
void registers_written(Arena *arena, const Registers *registers, const PtxInstruction *instruction, IndexList *written);

typedef struct {
    Arena *arena;
    const char *tag; // in the names of new registers, so that each rewrite has its own
    PtxBody source, edited;
    const PtxStatement *current;
    uint32_t temporaries[4]; // of 16, 32 and 64 bits, and predicates
} Editor;

// Moves to the next instruction, copying all else on the way, and returns NULL at the end.
const PtxInstruction *editor_next(Editor *editor);
// The position of that instruction in the source.
uint32_t editor_position(const Editor *editor);
// Copies the current statement, unless it is a `used_bytes_mask` pragma.
void editor_keep(Editor *editor);
// The instruction stays where it is until the next one is added.
PtxInstruction *editor_add(Editor *editor, const char *mnemonic, const PtxOperand *operands, uint32_t count);
// Under the guard of the current instruction.
void editor_add_guarded(Editor *editor, const char *mnemonic, const PtxOperand *operands, uint32_t count);
// One of 1 bit is a predicate.
PtxOperand editor_temporary(Editor *editor, unsigned bits);
// Adds an instruction whose result is a new register of so many bits, and returns that.
PtxOperand editor_compute(Editor *editor, unsigned bits, const char *mnemonic, const PtxOperand *sources,
                          uint32_t count);
PtxBody editor_finish(Editor *editor);
// Prints the module with those bodies, as ptx_print does, and parses the result in its place.
bool module_apply_edits(Arena *arena, PtxModule *module, const PtxBody **edited, Error *error);

#define OPERANDS(...) (const PtxOperand[]){__VA_ARGS__}, (uint32_t)COUNT_OF(((const PtxOperand[]){__VA_ARGS__}))
#define EMIT(editor, mnemonic, ...) editor_add(editor, mnemonic, OPERANDS(__VA_ARGS__))
#define COMPUTE_BITS(editor, bits, mnemonic, ...) editor_compute(editor, bits, mnemonic, OPERANDS(__VA_ARGS__))
#define COMPUTE_WORD(editor, mnemonic, ...) COMPUTE_BITS(editor, 32, mnemonic, __VA_ARGS__)
#define EMIT_GUARDED(editor, mnemonic, ...) editor_add_guarded(editor, mnemonic, OPERANDS(__VA_ARGS__))

static inline PtxOperand integer_operand(uint64_t value)
{
    return (PtxOperand){.kind = PTX_INTEGER, .value = value};
}

static inline PtxOperand name_operand(const char *name)
{
    return (PtxOperand){.kind = PTX_NAME, .name = name};
}

// An operand is its own only part, unless it is a vector, an address or the like.
static inline uint32_t operand_part_count(const PtxOperand *operand)
{
    return operand->part_count ? operand->part_count : 1;
}

static inline const PtxOperand *operand_part(const PtxOperand *operand, uint32_t index)
{
    return operand->part_count ? &operand->parts[index] : operand;
}

// Whether the instruction may write its operand of that index. It errs towards yes.
static inline bool may_write(const PtxInstruction *instruction, uint32_t index)
{
    return index == 0 && instruction->operands[0].kind != PTX_ADDRESS && instruction->operands[0].kind != PTX_ELEMENT;
}

#endif
