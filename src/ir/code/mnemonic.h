// Reads a mnemonic such as "ld.global.v4.f32" into an operation and traits, and respells one. The decoder builds
// instructions from this. A rewrite, which edits statements, asks it what each statement is.
#ifndef CUWIDTH_IR_CODE_MNEMONIC_H
#define CUWIDTH_IR_CODE_MNEMONIC_H

#include "base/names.h"
#include "base/strings.h"
#include "front/ptx/body.h"
#include "ir/code/operation.h"
#include "ir/code/traits.h"

enum { MAX_LANES = 8 };

typedef struct Decoder Decoder;
// Emits the instructions for the decoder's current statement, or returns false if this variant of it is not modelled.
typedef bool Lowering(Decoder *decoder);

typedef struct {
    // What the statement does to its operands, in their order. It is OP_UNKNOWN unless one operation says it all, which
    // none does for `mad.hi`, `add.cc` or `setp.lt.and`.
    Op op;
    Operation operation; // of its opcode, even then; `type` is the first type named, and `from` the last
    uint32_t lanes;      // of .vN; a .b128 counts as two of .b64
    uint32_t traits;     // a set of StatementTrait

    // For the decoder:
    Lowering *lowering; // NULL if its meaning is not modelled
    const char *shape;  // for lower_plain: the result's type, then each source's (see mnemonic.c)
    StringList words;   // the modifiers that `operation` does not hold
} Mnemonic;

// Each distinct mnemonic is taken apart once. Starts zeroed, but for its arena.
typedef struct {
    Arena *arena;
    LIST(const Mnemonic *) all;
    NameTable *indices;
} MnemonicReader;

const Mnemonic *mnemonic_read(MnemonicReader *reader, const char *text);
// One for each statement. That of a label or the like is OP_UNKNOWN, with no types.
const Mnemonic **mnemonics_of_body(Arena *arena, PtxBody body);

// The same mnemonic with its last type replaced by `from`, and the first of two by `type`.
const char *mnemonic_retyped(Arena *arena, const char *text, Type type, Type from);
// The same with another opcode, which may bring modifiers: "fma.rn" turns "add.ftz.f32" into "fma.rn.ftz.f32".
const char *mnemonic_renamed(Arena *arena, const char *text, const char *opcode);

#endif
