// A unit's host code, as gcc prints its unoptimised SSA form (GIMPLE), with the types and constants that its object
// file adds. The dump has no layouts, so memory is known by the names of fields, and not by offsets.
#ifndef CUWIDTH_FRONT_HOST_GIMPLE_H
#define CUWIDTH_FRONT_HOST_GIMPLE_H

#include "base/file.h"
#include "base/strings.h"
#include "base/wide.h"

typedef enum {
    GIMPLE_OTHER,   // void, a vector, or a type that could not be resolved
    GIMPLE_INTEGER, // an enum too, and a bool, which has one bit
    GIMPLE_FLOAT,
    GIMPLE_POINTER,   // or a reference
    GIMPLE_AGGREGATE, // a struct, a union or an array
} GimpleKind;

typedef struct GimpleType {
    GimpleKind kind;
    uint8_t bits; // of an integer or a float
    bool is_signed, is_enum, is_const, is_reference;
    const char *name;                // without qualifiers, tag or number: "int64_t", "dim3"; "" for a pointer
    uint64_t bytes;                  // 0 if not known
    const struct GimpleType *target; // never NULL for a pointer or an array; also a complex number's parts
} GimpleType;

// A parameter, a local variable, a temporary, or one SSA name.
typedef struct {
    const char *name; // as in the source, or "" for one that the compiler made
    const GimpleType *type;
    bool is_register; // an SSA name, or a parameter that is used only as one: it has no address
} GimpleVariable;

typedef enum {
    GIMPLE_FIELD,       // `.name`. Base classes and anonymous members make no step.
    GIMPLE_INDEX,       // `[index]`
    GIMPLE_DEREFERENCE, // `*p`, the first half of `p->x`, or `MEM[(T *)p + bytes]`
    GIMPLE_PART,        // a reinterpretation that is not followed, such as BIT_FIELD_REF or VIEW_CONVERT_EXPR
} GimpleStepKind;

typedef struct {
    GimpleStepKind kind;
    const char *name; // std::tuple's members all have one name, and so keep gcc's number too
    uint32_t number;  // of a field's declaration in this unit, which tells it from a base class's of that name
    bool is_overlaid; // the field is a union's, and so shares its bytes with others
    const struct GimpleOperand *index;
    int64_t bytes;
    const GimpleType *type; // that a MEM is accessed as, or NULL
} GimpleStep;

typedef enum {
    GIMPLE_NOTHING,
    GIMPLE_NUMBER, // as printed, so -1 in an unsigned type is its maximum; a null pointer too
    GIMPLE_REAL,
    GIMPLE_VARIABLE, // the first value of a parameter, `n_3(D)`, is that parameter
    GIMPLE_SYMBOL,   // a global or static variable, or a function, which always has `is_address`
    GIMPLE_ZEROS,    // `{}`
    GIMPLE_OPAQUE,   // a string, a vector, or text that was not understood
} GimpleOperandKind;

// A base, and steps from it. `MEM[(T *)&x].y` is `x.y`, and `MEM[(T *)&x + 8B]` is `x` and a GIMPLE_PART.
typedef struct GimpleOperand {
    GimpleOperandKind kind;
    bool is_address; // `&` applies to the whole
    uint32_t variable;
    Wide number;
    double real;
    const char *symbol; // a function's static variable has gcc's number too
    LIST(GimpleStep) steps;
} GimpleOperand;

typedef enum {
    GIMPLE_COPY, // a load and a store too
    GIMPLE_CAST,
    GIMPLE_NEGATE,
    GIMPLE_COMPLEMENT,
    GIMPLE_ABS,
    GIMPLE_ADD, // to a pointer, in bytes
    GIMPLE_SUBTRACT,
    GIMPLE_MULTIPLY,
    GIMPLE_DIVIDE,
    GIMPLE_REMAINDER,
    GIMPLE_SHIFT_LEFT,
    GIMPLE_SHIFT_RIGHT,
    GIMPLE_AND,
    GIMPLE_OR,
    GIMPLE_XOR,
    GIMPLE_MIN,
    GIMPLE_MAX,
    GIMPLE_EQUAL,
    GIMPLE_UNEQUAL,
    GIMPLE_LESS,
    GIMPLE_LESS_OR_EQUAL,
    GIMPLE_GREATER,
    GIMPLE_GREATER_OR_EQUAL,
    GIMPLE_CHOOSE,    // `a ? b : c`
    GIMPLE_REAL_PART, // of what a call such as `.MUL_OVERFLOW` returns
    GIMPLE_IMAGINARY_PART,
    GIMPLE_CALL,    // the first operand is the callee: a symbol, a pointer, or opaque for a virtual call
    GIMPLE_UNKNOWN, // its result, if it has one, can be anything
} GimpleCode;

typedef struct {
    const char *file; // as the compiler names it, and the same pointer throughout a unit; NULL if there is none
    uint32_t line, column;
} GimplePlace;

// Clobbers, labels, predictions and debug statements are left out.
typedef struct {
    GimpleCode code;
    GimplePlace place;
    GimpleOperand result; // may be GIMPLE_NOTHING
    LIST(GimpleOperand) operands;
} GimpleStatement;

typedef struct {
    uint32_t from; // a block
    GimpleOperand value;
} GimpleIncoming;

typedef struct {
    uint32_t variable;
    LIST(GimpleIncoming) incoming;
} GimplePhi;

typedef struct {
    Wide low, high;
    uint32_t block;
} GimpleCase;

typedef enum {
    GIMPLE_JUMPS,    // to `next`
    GIMPLE_BRANCHES, // to `next` if the comparison in `last` holds, and else to `otherwise`
    GIMPLE_SWITCHES, // on the operand of `last`, to a case or else to `otherwise`
    GIMPLE_RETURNS,  // the operand of `last`, if it has one
    GIMPLE_STOPS,    // it throws, or calls what does not return
} GimpleEnding;

// Edges that only an exception takes are left out, so a handler is a block that nothing leads to.
typedef struct {
    LIST(GimplePhi) phis;
    LIST(GimpleStatement) statements;
    GimpleEnding ending;
    GimpleStatement last;
    uint32_t next, otherwise;
    LIST(GimpleCase) cases;
} GimpleBlock;

typedef struct {
    LIST(GimpleVariable) variables; // the parameters first
    uint32_t parameter_count;
    // `<retval>`, or NO_INDEX. It is a reference if the caller provides the result's memory, and else the result.
    uint32_t result;
    LIST(GimpleBlock) blocks; // the entry first
} GimpleBody;

typedef enum {
    GIMPLE_INTERNAL, // static, or in an anonymous namespace
    GIMPLE_INLINE,   // or a template's instance: each unit that uses it has a copy
    GIMPLE_EXPORTED,
} GimpleLinkage;

typedef struct {
    const char *symbol;
    const char *name; // bare: "launch", or "operator()"
    GimpleLinkage linkage;
    GimplePlace place;       // of its first statement that has one
    StringList callees;      // the symbols that it calls, each once
    StringList references;   // the functions whose address it takes
    bool is_in_data;         // its address is in a variable's initial value, as in a table or a vtable
    struct GimpleText *text; // private
} GimpleFunction;

typedef struct GimpleUnit GimpleUnit;

// Only lists the functions. Fails, with the cause, on a dump that is not in a known form. `object` was compiled with
// -g. The unit copies neither, so both must outlive it.
GimpleUnit *gimple_open(Bytes dump, Bytes object, Error *error);
void gimple_close(GimpleUnit *unit);

// Threads may call these at once. What they return lives until gimple_close.
uint32_t gimple_function_count(const GimpleUnit *unit);
const GimpleFunction *gimple_function(const GimpleUnit *unit, uint32_t index);
// The index, or NO_INDEX. It knows aliases: a constructor is called as C1, and defined as C2.
uint32_t gimple_find(const GimpleUnit *unit, const char *symbol);
// Parsed on first use. NULL if its blocks cannot be read; a statement that cannot be is just GIMPLE_UNKNOWN.
const GimpleBody *gimple_body(GimpleUnit *unit, uint32_t index);

// The functions and variables, defined here or not, whose addresses are in initial values. An item may be NULL.
StringList gimple_addresses_in_data(const GimpleUnit *unit);

// A scalar in the initial value of a global or static variable.
typedef struct {
    const char *path;   // "", "[3].size" or ".rows"
    Wide number;        // of an integer
    const char *symbol; // of a pointer to a function or a variable, else NULL
} GimpleDatum;

typedef struct {
    bool is_constant;
    LIST(GimpleDatum) data; // its integers, and its pointers that are null or point to the start of a symbol
} GimpleGlobal;

// NULL unless the unit defines the variable, with at most 4,096 scalars.
const GimpleGlobal *gimple_global(GimpleUnit *unit, const char *symbol);

#endif
