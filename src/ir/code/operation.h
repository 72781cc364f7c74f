// The table of operations, and the meaning of each one that is a pure function of its sources.
// The constant folder, the witness search, replay and the emulator all compute through operation_evaluate.
#ifndef CUWIDTH_IR_CODE_OPERATION_H
#define CUWIDTH_IR_CODE_OPERATION_H

#include <stdbool.h>
#include <stdint.h>

typedef enum { CLASS_NONE, CLASS_PREDICATE, CLASS_BITS, CLASS_UNSIGNED, CLASS_SIGNED, CLASS_FLOAT } TypeClass;

// X(name, spelling, bits, class)
#define TYPES(X)                                                                                                       \
    X(NONE, "", 0, NONE)                                                                                               \
    X(PRED, "pred", 1, PREDICATE)                                                                                      \
    X(B8, "b8", 8, BITS)                                                                                               \
    X(B16, "b16", 16, BITS)                                                                                            \
    X(B32, "b32", 32, BITS)                                                                                            \
    X(B64, "b64", 64, BITS)                                                                                            \
    X(U8, "u8", 8, UNSIGNED)                                                                                           \
    X(U16, "u16", 16, UNSIGNED)                                                                                        \
    X(U32, "u32", 32, UNSIGNED)                                                                                        \
    X(U64, "u64", 64, UNSIGNED)                                                                                        \
    X(S8, "s8", 8, SIGNED)                                                                                             \
    X(S16, "s16", 16, SIGNED)                                                                                          \
    X(S32, "s32", 32, SIGNED)                                                                                          \
    X(S64, "s64", 64, SIGNED)                                                                                          \
    X(F16, "f16", 16, FLOAT)                                                                                           \
    X(F16X2, "f16x2", 32, FLOAT)                                                                                       \
    X(BF16, "bf16", 16, FLOAT)                                                                                         \
    X(BF16X2, "bf16x2", 32, FLOAT)                                                                                     \
    X(F32, "f32", 32, FLOAT)                                                                                           \
    X(F64, "f64", 64, FLOAT)                                                                                           \
    X(TF32, "tf32", 32, FLOAT) /* these three are only converted */                                                    \
    X(E4M3, "e4m3", 8, FLOAT)                                                                                          \
    X(E5M2, "e5m2", 8, FLOAT)

typedef enum {
#define X(name, spelling, bits, class) TYPE_##name,
    TYPES(X)
#undef X
        TYPE_COUNT
} Type;

typedef struct {
    const char *spelling;
    uint8_t bits;
    uint8_t class; // TypeClass
} TypeFacts;

// Not extern, so that the facts of a constant type are constants.
static const TypeFacts TYPE_FACTS[TYPE_COUNT] = {
#define X(name, spelling, bits, class) {spelling, bits, CLASS_##class},
    TYPES(X)
#undef X
};

// TYPE_NONE unless it is a spelling such as "u32".
Type type_spelt(const char *spelling);

static inline unsigned type_bits(Type type)
{
    return TYPE_FACTS[type].bits;
}

static inline bool type_is_signed(Type type)
{
    return TYPE_FACTS[type].class == CLASS_SIGNED;
}

static inline bool type_is_float(Type type)
{
    return TYPE_FACTS[type].class == CLASS_FLOAT;
}

static inline bool type_is_integer(Type type)
{
    TypeClass class = TYPE_FACTS[type].class;
    return class == CLASS_BITS || class == CLASS_UNSIGNED || class == CLASS_SIGNED;
}

// `bits` is 8, 16, 32 or 64.
static inline Type integer_type(unsigned bits, bool is_signed)
{
    static const uint8_t BY_BYTES[][2] = {
        [1] = {TYPE_U8, TYPE_S8}, [2] = {TYPE_U16, TYPE_S16}, [4] = {TYPE_U32, TYPE_S32}, [8] = {TYPE_U64, TYPE_S64}};
    return BY_BYTES[bits / 8][is_signed];
}

// Likewise, or 1 for a predicate.
static inline Type bits_type(unsigned bits)
{
    static const uint8_t BY_BYTES[] = {[0] = TYPE_PRED, [1] = TYPE_B8, [2] = TYPE_B16, [4] = TYPE_B32, [8] = TYPE_B64};
    return BY_BYTES[bits / 8];
}

typedef enum {
    ROLE_PURE,       // one result, a function of the sources alone
    ROLE_MEMORY,     // reads or writes memory
    ROLE_CONTROL,    // chooses the next instruction
    ROLE_COLLECTIVE, // waits for, or exchanges values with, other threads
    ROLE_UNMODELLED, // gives unknown values, but for those that emu/warp runs
} Role;

// X(name, role, sources), where -1 is any number. `type` is the result's type, and the sources' unless `from` is set.
// Arithmetic on F16X2 and BF16X2 works on each half; comparisons and conversions take one half at a time.
#define OPS(X)                                                                                                         \
    X(MOV, PURE, 1)                                                                                                    \
    X(ADD, PURE, 2)                                                                                                    \
    X(SUB, PURE, 2)                                                                                                    \
    X(MUL, PURE, 2) /* the low half, for integers */                                                                   \
    X(MAD, PURE, 3) /* fused, for floats */                                                                            \
    X(MUL_WIDE, PURE, 2)                                                                                               \
    X(MAD_WIDE, PURE, 3) /* the addend has the result's type */                                                        \
    X(MUL_HIGH, PURE, 2)                                                                                               \
    X(DIV, PURE, 2)                                                                                                    \
    X(REM, PURE, 2)                                                                                                    \
    X(NEG, PURE, 1)                                                                                                    \
    X(ABS, PURE, 1)                                                                                                    \
    X(MIN, PURE, 2)                                                                                                    \
    X(MAX, PURE, 2)                                                                                                    \
    X(AND, PURE, 2) /* AND to NOT also serve predicates */                                                             \
    X(OR, PURE, 2)                                                                                                     \
    X(XOR, PURE, 2)                                                                                                    \
    X(NOT, PURE, 1)                                                                                                    \
    X(SHL, PURE, 2) /* the count is a u32 */                                                                           \
    X(SHR, PURE, 2)                                                                                                    \
    X(COMPARE, PURE, 2)      /* `type` is PRED */                                                                      \
    X(SELECT, PURE, 3)       /* the first if the third holds, else the second */                                       \
    X(WIDEN, PURE, 1)        /* integers; `from` says whether the sign is extended */                                  \
    X(NARROW, PURE, 1)       /* integers */                                                                            \
    X(CONVERT, PURE, 1)      /* to or from a float, or with saturation */                                              \
    X(PACK, PURE, 2)         /* the low half, the high half */                                                         \
    X(UNPACK, PURE, 2)       /* the whole, and a constant that counts parts from the low end */                        \
    X(EXTRACT_BITS, PURE, 3) /* bfe: the value, a u32 position, a u32 length */                                        \
    X(INSERT_BITS, PURE, 4)  /* bfi: the field, the base, a u32 position, a u32 length */                              \
    X(COUNT_ONES, PURE, 1)   /* this and the next two give a U32 */                                                    \
    X(LEADING_ZEROS, PURE, 1)                                                                                          \
    X(FIND_HIGHEST, PURE, 1) /* bfind; `mode` is a FindMode */                                                         \
    X(FIND_SET, PURE, 3)     /* fns: the mask, the first position, which set bit from there */                         \
    X(REVERSE_BITS, PURE, 1)                                                                                           \
    X(BIT_MASK, PURE, 2)    /* bmsk: the position, the length; FLAG_WRAP or else clamped */                            \
    X(PERMUTE, PURE, 3)     /* prmt; `mode` is a PermuteMode */                                                        \
    X(FUNNEL_LEFT, PURE, 3) /* shf.l: the low word, the high word, the count; FLAG_WRAP or else clamped */             \
    X(FUNNEL_RIGHT, PURE, 3)                                                                                           \
    X(LOGIC3, PURE, 3)         /* lop3; `mode` is the truth table */                                                   \
    X(DOT4, PURE, 3)           /* dp4a; `mode` is a set of DotMode */                                                  \
    X(DOT2, PURE, 3)           /* dp2a, likewise */                                                                    \
    X(SUM_DIFFERENCE, PURE, 3) /* sad */                                                                               \
    X(SQRT, PURE, 1)                                                                                                   \
    X(RECIPROCAL, PURE, 1)                                                                                             \
    X(RSQRT, PURE, 1)                                                                                                  \
    X(EXP2, PURE, 1)                                                                                                   \
    X(LOG2, PURE, 1)                                                                                                   \
    X(SIN, PURE, 1)                                                                                                    \
    X(COS, PURE, 1)                                                                                                    \
    X(TANH, PURE, 1)                                                                                                   \
    X(COPY_SIGN, PURE, 2)    /* the second, with the sign of the first */                                              \
    X(TEST_FLOAT, PURE, 1)   /* testp: `type` is PRED, and `mode` a FloatTest */                                       \
    X(TO_GENERIC, PURE, 1)   /* `space` is the source's */                                                             \
    X(FROM_GENERIC, PURE, 1) /* `space` is the result's */                                                             \
    X(LOAD, MEMORY, 1)       /* the address; a result for each element */                                              \
    X(STORE, MEMORY, -1)     /* the address, then the elements */                                                      \
    X(ATOMIC, MEMORY, -1)    /* the address, then the operands; `red` has no result; `mode` is an AtomicMode */        \
    X(COPY_ASYNC, MEMORY, 3) /* shared address, global address, bytes to read (0 reads nothing) */                     \
    X(NOP, CONTROL, 0)       /* fences, prefetches, sleeps, and the commits and waits of cp.async */                   \
    X(BRANCH, CONTROL, 0)                                                                                              \
    X(BRANCH_TABLE, CONTROL, -1) /* the index, then each target as a constant */                                       \
    X(CALL, CONTROL, -1)         /* the callee, then the arguments */                                                  \
    X(RETURN, CONTROL, 0)                                                                                              \
    X(EXIT, CONTROL, 0)                                                                                                \
    X(TRAP, CONTROL, 0)                                                                                                \
    X(BARRIER, COLLECTIVE, -1) /* see BarrierMode */                                                                   \
    X(SHUFFLE, COLLECTIVE, 4)  /* value, lane, clamp, members; results: the value, and maybe a predicate */            \
    X(VOTE, COLLECTIVE, 2)     /* a predicate, members */                                                              \
    X(MATCH, COLLECTIVE, 2)    /* a value of type `from`, members; results: a B32 mask, and maybe a predicate */       \
    X(REDUCE, COLLECTIVE, 2)   /* redux: a value, members; `mode` is the Op that combines them */                      \
    X(ACTIVE_MASK, COLLECTIVE, 0)                                                                                      \
    X(TEXTURE, UNMODELLED, -1) /* these four are decoded only for a device; see ir/code/forms.h */                     \
    X(MATRIX, UNMODELLED, -1)                                                                                          \
    X(MEMORY_BARRIER, UNMODELLED, 2)                                                                                   \
    X(COPY_BULK, UNMODELLED, 3)                                                                                        \
    X(UNKNOWN, UNMODELLED, -1)

typedef enum {
#define X(name, role, sources) OP_##name,
    OPS(X)
#undef X
        OP_COUNT
} Op;

typedef struct {
    const char *name;
    uint8_t role; // Role
    int8_t sources;
} OpFacts;

extern const OpFacts OP_FACTS[OP_COUNT];

// Integer comparisons use the first six, with the signedness of `from`.
typedef enum {
    COMPARE_EQ,
    COMPARE_NE,
    COMPARE_LT,
    COMPARE_LE,
    COMPARE_GT,
    COMPARE_GE,
    COMPARE_EQU,
    COMPARE_NEU,
    COMPARE_LTU,
    COMPARE_LEU,
    COMPARE_GTU,
    COMPARE_GEU,
    COMPARE_NUM,
    COMPARE_NAN,
} Comparison;

static inline bool comparison_is_equality(Comparison comparison)
{
    return comparison == COMPARE_EQ || comparison == COMPARE_NE;
}

// The comparison of integers that holds exactly when this one does not.
static inline Comparison comparison_opposite(Comparison comparison)
{
    static const Comparison OPPOSITES[] = {
        [COMPARE_EQ] = COMPARE_NE, [COMPARE_NE] = COMPARE_EQ, [COMPARE_LT] = COMPARE_GE,
        [COMPARE_LE] = COMPARE_GT, [COMPARE_GT] = COMPARE_LE, [COMPARE_GE] = COMPARE_LT};
    return OPPOSITES[comparison];
}

// The mode of an integer ADD, SUB or MUL whose overflow goes on to the next word, as in add.cc.
enum { WORD_OF_CHAIN = 1 };

typedef enum { ROUND_UNSTATED, ROUND_NEAREST, ROUND_ZERO, ROUND_DOWN, ROUND_UP } Rounding;

static inline bool rounds_to_nearest(Rounding rounding)
{
    return rounding == ROUND_UNSTATED || rounding == ROUND_NEAREST;
}

typedef enum { SHUFFLE_INDEX, SHUFFLE_UP, SHUFFLE_DOWN, SHUFFLE_BUTTERFLY } ShuffleMode;
typedef enum { VOTE_ALL, VOTE_ANY, VOTE_UNIFORM, VOTE_BALLOT } VoteMode;
typedef enum { MATCH_ANY, MATCH_ALL } MatchMode;
typedef enum { FIND_POSITION, FIND_SHIFT_AMOUNT } FindMode;
typedef enum { DOT_FIRST_SIGNED = 1, DOT_SECOND_SIGNED = 2, DOT_HIGH = 4 } DotMode;
typedef enum { TEST_FINITE, TEST_INFINITE, TEST_NUMBER, TEST_NAN, TEST_NORMAL, TEST_SUBNORMAL } FloatTest;

typedef enum {
    PERMUTE_GENERIC,
    PERMUTE_FORWARD,          // .f4e
    PERMUTE_BACKWARD,         // .b4e
    PERMUTE_REPLICATE_8,      // .rc8
    PERMUTE_EDGE_CLAMP_LEFT,  // .ecl
    PERMUTE_EDGE_CLAMP_RIGHT, // .ecr
    PERMUTE_REPLICATE_16,     // .rc16
} PermuteMode;

// A prmt with such a selector shifts its first source up by so many bits, over the low ones of its second. Otherwise 0.
static inline unsigned permute_insertion_place(uint64_t selector)
{
    return selector == 0x2104 ? 8 : selector == 0x1054 ? 16 : selector == 0x0654 ? 24 : 0;
}

// Each takes one operand for each element, but for compare-and-swap: the expected value, then the new one.
typedef enum {
    ATOMIC_ADD,
    ATOMIC_MIN,
    ATOMIC_MAX,
    ATOMIC_AND,
    ATOMIC_OR,
    ATOMIC_XOR,
    ATOMIC_INCREMENT,
    ATOMIC_DECREMENT,
    ATOMIC_EXCHANGE,
    ATOMIC_COMPARE_SWAP,
} AtomicMode;

// The sources are the barrier's number and the count of threads, where 0 is the whole block. The reductions take a
// predicate as a third source, and have a result. BARRIER_WARP has one source, the members.
typedef enum { BARRIER_SYNC, BARRIER_ARRIVE, BARRIER_COUNT, BARRIER_ALL, BARRIER_ANY, BARRIER_WARP } BarrierMode;

typedef enum {
    SPACE_GENERIC,
    SPACE_GLOBAL,
    SPACE_CONSTANT,
    SPACE_SHARED,
    SPACE_LOCAL,  // also a call's arguments and results, which live in the frame
    SPACE_KERNEL, // the kernel's parameters
} Space;

static inline bool space_may_be_global(Space space)
{
    return space == SPACE_GENERIC || space == SPACE_GLOBAL;
}

enum {
    FLAG_SATURATE = 1,      // .sat
    FLAG_FLUSH = 2,         // .ftz
    FLAG_APPROXIMATE = 4,   // .approx and .full
    FLAG_TO_INTEGRAL = 8,   // .rni, .rzi, .rmi and .rpi
    FLAG_WRAP = 16,         // .wrap
    FLAG_RELU = 32,         // .relu
    FLAG_KEEP_NAN = 64,     // .NaN
    FLAG_FINITE = 128,      // .satfinite
    FLAG_XOR_SIGN = 256,    // .xorsign.abs
    FLAG_TIES_AWAY = 512,   // .rna
    FLAG_FULL_RANGE = 1024, // .full
};

typedef struct {
    uint8_t op;       // Op
    uint8_t type;     // Type
    uint8_t from;     // Type of the sources; always set, and equal to `type` unless the operation changes it
    uint8_t mode;     // Comparison, ShuffleMode, VoteMode and so on, by operation
    uint8_t rounding; // Rounding
    uint8_t space;    // Space
    uint16_t flags;
    // What the checker has noted, for exact arithmetic. The machine pays no heed to these two.
    uint8_t mark;            // Mark; see ir/code/exact.h
    uint8_t natural_sources; // a bit for each source of an unsigned operation that is not meant to be negative
} Operation;

static inline Operation plain_operation(Op op, Type type)
{
    return (Operation){.op = (uint8_t)op, .type = (uint8_t)type, .from = (uint8_t)type};
}

static inline Operation converting_operation(Op op, Type type, Type from)
{
    return (Operation){.op = (uint8_t)op, .type = (uint8_t)type, .from = (uint8_t)from};
}

static inline Operation comparing_operation(Comparison comparison, Type from)
{
    return (Operation){.op = OP_COMPARE, .type = TYPE_PRED, .from = (uint8_t)from, .mode = (uint8_t)comparison};
}

static inline Type type_of_width(unsigned bits)
{
    return bits == 1 ? TYPE_PRED : integer_type(bits, false);
}

static inline bool op_commutes(Op op)
{
    return op == OP_ADD || op == OP_MUL || op == OP_MUL_HIGH || op == OP_AND || op == OP_OR || op == OP_XOR;
}

static inline bool op_divides(Op op)
{
    return op == OP_DIV || op == OP_REM;
}

enum { MAX_PURE_SOURCES = 4 };

// The type of a pure operation's source number `index`.
static inline Type operation_source_type(Operation operation, unsigned index)
{
    switch (operation.op) {
    case OP_SHL:
    case OP_SHR:
    case OP_UNPACK:
    case OP_EXTRACT_BITS: return index ? TYPE_U32 : operation.from;
    case OP_INSERT_BITS: return index >= 2 ? TYPE_U32 : operation.from;
    case OP_SELECT: return index == 2 ? TYPE_PRED : operation.type;
    case OP_MAD_WIDE: return index == 2 ? operation.type : operation.from;
    default: return operation.from;
    }
}

// Sources and the result are zero-extended from their types' widths; a predicate is 0 or 1.
uint64_t operation_evaluate(Operation operation, const uint64_t sources[MAX_PURE_SOURCES]);

// What an atomic operation leaves in memory. `replacement` is the second operand of compare-and-swap.
uint64_t operation_atomic(Operation operation, uint64_t old, uint64_t operand, uint64_t replacement);

#endif
