// The parts of a module that are parsed on demand: the statements of a function or a debug section, and the values
// of an initializer. Names stay text, so that a rewrite can edit statements freely and print them.
#ifndef CUWIDTH_FRONT_PTX_BODY_H
#define CUWIDTH_FRONT_PTX_BODY_H

#include "front/ptx/module.h"

typedef enum {
    PTX_NAME,    // `name`, plus `value`: a register, variable, function or label, or the sink `_`
    PTX_INTEGER, // `value`; constant expressions are evaluated
    PTX_SINGLE,  // `value` holds the bits of a float
    PTX_DOUBLE,  // `value` holds the bits of a double
    PTX_ELEMENT, // name[part]
    PTX_ADDRESS, // [parts]; only textures, surfaces and tensors have more than one
    PTX_VECTOR,  // {parts}
    PTX_LIST,    // (parts), in a call
    PTX_PAIR,    // part|part
} PtxOperandKind;

typedef struct PtxOperand {
    uint8_t kind;    // PtxOperandKind
    char prefix;     // '!' or '-' before a name, or 0
    bool has_offset; // even "+0", which becomes an addition in a -G build
    bool is_unified; // an address marked .unified
    uint32_t part_count;
    struct PtxOperand *parts;
    const char *name; // with any selector, as in "%tid.x"
    uint64_t value;
} PtxOperand;

typedef struct {
    const char *mnemonic; // with its modifiers, such as "ld.global.v4.f32"
    const char *guard;    // a predicate, or NULL
    bool guard_negated;
    uint32_t operand_count;
    PtxOperand *operands;
} PtxInstruction;

typedef struct {
    uint32_t file, line, column;
} PtxPosition;

// A `.loc` directive.
typedef struct {
    PtxPosition position;
    PtxOperand function; // a label in .debug_str; its name is NULL unless the code was inlined
    PtxPosition inlined_at;
    const char *call_chain; // Triton's comment, such as "standard.py:293:36 @[ kernel.py:16:34 ]", or NULL
} PtxLocation;

typedef enum {
    PTX_INSTRUCTION,
    PTX_LABEL,
    PTX_DECLARATION,
    PTX_LOCATION,
    PTX_DIRECTIVE,
    PTX_OPEN_SCOPE,
    PTX_CLOSE_SCOPE,
} PtxStatementKind;

typedef struct {
    PtxStatementKind kind;
    uint32_t line;
    union {
        PtxInstruction instruction;
        const char *label;
        PtxVariable *variable;
        PtxLocation *location;
        PtxDirective *directive;
    };
} PtxStatement;

// Scopes are not nested lists: each brace is a statement, and so are the two around the whole body.
typedef LIST(PtxStatement) PtxBody;

// The function must be defined.
bool ptx_parse_body(Arena *arena, const PtxModule *module, const PtxFunction *function, PtxBody *body, Error *error);
bool ptx_parse_section(Arena *arena, const PtxModule *module, const PtxSection *section, PtxBody *body, Error *error);

typedef LIST(uint8_t) PtxSectionBytes;

// Appends the bytes that a debug section spells. Names count as 0, since only the assembler knows their addresses.
bool ptx_append_section(Arena *arena, const PtxModule *module, const PtxSection *section, PtxSectionBytes *bytes,
                        Error *error);

// One step through an initializer: a brace, or a value.
typedef struct {
    char brace;        // '{' or '}', or 0 for a value
    const char *field; // of a texture or a sampler, as in `width = 4`, or NULL
    PtxOperand value;  // a number or a name
    bool is_generic;   // generic(name)
    uint64_t mask;     // selects one byte of the value, as in 0xFF00(name), or 0
} PtxInitial;

typedef void PtxInitialVisitor(void *context, const PtxInitial *initial);

// Tables can hold megabytes, so their values are visited and never stored.
bool ptx_walk_initializer(Arena *arena, const PtxModule *module, const PtxVariable *variable, PtxInitialVisitor *visit,
                          void *context, Error *error);

#endif
