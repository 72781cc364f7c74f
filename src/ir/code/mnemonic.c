// The table of the PTX instructions whose meanings are modelled, and how a mnemonic is matched against it.
#include "ir/code/mnemonic.h"

#include "ir/code/words.h"

#define ONLY(type) (1U << TYPE_##type)

enum {
    WORDS = ONLY(B32) | ONLY(U32) | ONLY(S32),
    SHORTS = ONLY(B16) | ONLY(U16) | ONLY(S16),
    LONGS = ONLY(B64) | ONLY(U64) | ONLY(S64),
    INTEGERS = SHORTS | WORDS | LONGS,
    REALS = ONLY(F32) | ONLY(F64),
    FLOATS = REALS | ONLY(F16) | ONLY(F16X2) | ONLY(BF16) | ONLY(BF16X2),
    NUMBERS = INTEGERS | FLOATS,
    LOGICAL = INTEGERS | ONLY(PRED),
    STORED = NUMBERS | ONLY(B8) | ONLY(U8) | ONLY(S8),
};

typedef struct {
    const char *name; // the opcode, and the modifiers that choose this row, in any order
    LoweringKind lowering;
    Op op;
    unsigned type_count, types;
    // A letter for the result and for each source: t is the named type, w twice its width, u a u32, p a predicate.
    const char *shape;
    const char *modes; // the modifiers that set Operation.mode, in the order of its values
    const char *words; // the other modifiers that are understood
} Opcode;

#define COMPARISONS "eq ne lt le gt ge equ neu ltu leu gtu geu num nan"
#define ATOMICS "add min max and or xor inc dec exch cas"
#define ORDERS "weak relaxed acquire release acq_rel volatile mmio cta cluster gpu sys "
#define ACCESS ORDERS "ca cg cs lu cv wb wt nc noftz unified proxy::readonly L1::* L2::*"
#define FENCES                                                                                                         \
    ORDERS "sc gl proxy alias async async::* tensormap::* generic::* fabric::* mbarrier_init sync_restrict::*"
#define HINTS "L1 L2 L1::* L2::* tensormap valid_addr async bulk bulk_group"
#define GROUPS "async bulk read sync aligned sync_restrict::*"
#define NO_EFFECT(name, words)                                                                                         \
    {                                                                                                                  \
        name, LOWER_BARE, OP_NOP, 0, ~0U, "", "", words                                                                \
    }

// The first row that matches is taken. An instruction with no row, or with a type or a modifier that its row does
// not list, is looked up in decode_forms.c.
// clang-format off
static const Opcode OPCODES[] = {
    {"mov",        LOWER_MOVE,              OP_MOV,            1, STORED | LOGICAL, "",      "", ""},
    {"cvt",        LOWER_CONVERT,           OP_CONVERT,        2, STORED,           "",      "", ""},
    {"cvta.to",    LOWER_CONVERT_ADDRESS,   OP_FROM_GENERIC,   1, WORDS | LONGS,    "",      "", ""},
    {"cvta",       LOWER_CONVERT_ADDRESS,   OP_TO_GENERIC,     1, WORDS | LONGS,    "",      "", ""},
    {"isspacep",   LOWER_IS_SPACE,          OP_COMPARE,        0, 0,                "",      "", ""},
    {"mapa",       LOWER_MAP_ADDRESS,       OP_UNKNOWN,        1, WORDS | LONGS,    "",      "", ""},
    {"ld",         LOWER_LOAD,              OP_LOAD,           1, STORED,           "",      "", ACCESS},
    {"ldu",        LOWER_LOAD,              OP_LOAD,           1, STORED,           "",      "", ACCESS},
    {"st",         LOWER_STORE,             OP_STORE,          1, STORED,           "",      "", ACCESS},
    {"atom",       LOWER_ATOMIC,            OP_ATOMIC,         1, NUMBERS,          "t",     ATOMICS, ACCESS},
    {"red",        LOWER_ATOMIC,            OP_ATOMIC,         1, NUMBERS,          "",      ATOMICS, ACCESS},
    {"cp.async.ca", LOWER_COPY_ASYNC,       OP_COPY_ASYNC,     0, 0,                "",      "", "L2::*"},
    {"cp.async.cg", LOWER_COPY_ASYNC,       OP_COPY_ASYNC,     0, 0,                "",      "", "L2::*"},

    {"add.cc",     LOWER_WITH_CARRY,        OP_ADD,            1, WORDS | LONGS,    "",      "", ""},
    {"sub.cc",     LOWER_WITH_CARRY,        OP_SUB,            1, WORDS | LONGS,    "",      "", ""},
    {"mad.cc",     LOWER_WITH_CARRY,        OP_MAD,            1, WORDS | LONGS,    "",      "", "lo hi"},
    {"addc",       LOWER_WITH_CARRY,        OP_ADD,            1, WORDS | LONGS,    "p",     "", "cc"},
    {"subc",       LOWER_WITH_CARRY,        OP_SUB,            1, WORDS | LONGS,    "p",     "", "cc"},
    {"madc",       LOWER_WITH_CARRY,        OP_MAD,            1, WORDS | LONGS,    "p",     "", "cc lo hi"},
    {"add",        LOWER_PLAIN,             OP_ADD,            1, NUMBERS,          "ttt",   "", ""},
    {"sub",        LOWER_PLAIN,             OP_SUB,            1, NUMBERS,          "ttt",   "", ""},
    {"mul.wide",   LOWER_PLAIN,             OP_MUL_WIDE,       1, SHORTS | WORDS,   "wtt",   "", ""},
    {"mul.hi",     LOWER_PLAIN,             OP_MUL_HIGH,       1, INTEGERS,         "ttt",   "", ""},
    {"mul",        LOWER_PLAIN,             OP_MUL,            1, NUMBERS,          "ttt",   "", "lo"},
    {"mad.wide",   LOWER_PLAIN,             OP_MAD_WIDE,       1, SHORTS | WORDS,   "wttw",  "", ""},
    {"mad.hi",     LOWER_MULTIPLY_ADD_HIGH, OP_ADD,            1, INTEGERS,         "",      "", ""},
    {"mad",        LOWER_PLAIN,             OP_MAD,            1, NUMBERS,          "tttt",  "", "lo"},
    {"fma",        LOWER_PLAIN,             OP_MAD,            1, FLOATS,           "tttt",  "", ""},
    {"mul24",      LOWER_MULTIPLY24,        OP_MOV,            1, WORDS,            "",      "", "lo hi"},
    {"mad24",      LOWER_MULTIPLY24,        OP_ADD,            1, WORDS,            "",      "", "lo hi"},
    {"div",        LOWER_PLAIN,             OP_DIV,            1, INTEGERS | REALS, "ttt",   "", ""},
    {"rem",        LOWER_PLAIN,             OP_REM,            1, INTEGERS,         "ttt",   "", ""},
    {"neg",        LOWER_PLAIN,             OP_NEG,            1, NUMBERS,          "tt",    "", ""},
    {"abs",        LOWER_PLAIN,             OP_ABS,            1, NUMBERS,          "tt",    "", ""},
    {"min",        LOWER_MIN_MAX,           OP_MIN,            1, NUMBERS,          "",      "", "abs"},
    {"max",        LOWER_MIN_MAX,           OP_MAX,            1, NUMBERS,          "",      "", "abs"},
    {"sad",        LOWER_PLAIN,             OP_SUM_DIFFERENCE, 1, INTEGERS,         "tttt",  "", ""},
    {"dp4a",       LOWER_DOT,               OP_DOT4,           2, WORDS,            "",      "", ""},
    {"dp2a",       LOWER_DOT,               OP_DOT2,           2, WORDS,            "",      "", "lo hi"},

    {"and",        LOWER_PLAIN,             OP_AND,            1, LOGICAL,          "ttt",   "", ""},
    {"or",         LOWER_PLAIN,             OP_OR,             1, LOGICAL,          "ttt",   "", ""},
    {"xor",        LOWER_PLAIN,             OP_XOR,            1, LOGICAL,          "ttt",   "", ""},
    {"not",        LOWER_PLAIN,             OP_NOT,            1, LOGICAL,          "tt",    "", ""},
    {"cnot",       LOWER_LOGICAL_NOT,       OP_SELECT,         1, INTEGERS,         "",      "", ""},
    {"lop3",       LOWER_LOGIC3,            OP_LOGIC3,         1, WORDS,            "",      "", "and or"},
    {"shl",        LOWER_PLAIN,             OP_SHL,            1, INTEGERS,         "ttu",   "", ""},
    {"shr",        LOWER_PLAIN,             OP_SHR,            1, INTEGERS,         "ttu",   "", ""},
    {"shf.l",      LOWER_PLAIN,             OP_FUNNEL_LEFT,    1, WORDS,            "tttu",  "", "clamp"},
    {"shf.r",      LOWER_PLAIN,             OP_FUNNEL_RIGHT,   1, WORDS,            "tttu",  "", "clamp"},
    {"bfe",        LOWER_EXTRACT_BITS,      OP_EXTRACT_BITS,   1, WORDS | LONGS,    "ttuu",  "", ""},
    {"bfi",        LOWER_INSERT_BITS,       OP_INSERT_BITS,    1, WORDS | LONGS,    "tttuu", "", ""},
    {"szext",      LOWER_EXTEND_BITS,       OP_EXTRACT_BITS,   1, WORDS,            "",      "", "clamp"},
    {"bmsk",       LOWER_PLAIN,             OP_BIT_MASK,       1, WORDS,            "tuu",   "", "clamp"},
    {"popc",       LOWER_PLAIN,             OP_COUNT_ONES,     1, WORDS | LONGS,    "ut",    "", ""},
    {"clz",        LOWER_PLAIN,             OP_LEADING_ZEROS,  1, WORDS | LONGS,    "ut",    "", ""},
    {"bfind",      LOWER_PLAIN,             OP_FIND_HIGHEST,   1, WORDS | LONGS,    "ut",    "- shiftamt", ""},
    {"brev",       LOWER_PLAIN,             OP_REVERSE_BITS,   1, WORDS | LONGS,    "tt",    "", ""},
    {"prmt",       LOWER_PERMUTE,           OP_PERMUTE,        1, WORDS,            "tttt",  "- f4e b4e rc8 ecl ecr rc16", ""},

    {"setp",       LOWER_SET_PREDICATE,     OP_COMPARE,        1, NUMBERS,          "",      COMPARISONS, "lo ls hi hs and or xor"},
    {"set",        LOWER_SET,               OP_COMPARE,        2, NUMBERS,          "",      COMPARISONS, "lo ls hi hs and or xor"},
    {"selp",       LOWER_PLAIN,             OP_SELECT,         1, NUMBERS,          "tttp",  "", ""},
    {"slct",       LOWER_SELECT_BY_SIGN,    OP_SELECT,         2, INTEGERS | REALS, "",      "", ""},

    {"sqrt",       LOWER_PLAIN,             OP_SQRT,           1, REALS,            "tt",    "", ""},
    {"rcp",        LOWER_PLAIN,             OP_RECIPROCAL,     1, REALS,            "tt",    "", ""},
    {"rsqrt",      LOWER_PLAIN,             OP_RSQRT,          1, REALS,            "tt",    "", ""},
    {"ex2",        LOWER_PLAIN,             OP_EXP2,           1, FLOATS,           "tt",    "", ""},
    {"lg2",        LOWER_PLAIN,             OP_LOG2,           1, REALS,            "tt",    "", ""},
    {"sin",        LOWER_PLAIN,             OP_SIN,            1, REALS,            "tt",    "", ""},
    {"cos",        LOWER_PLAIN,             OP_COS,            1, REALS,            "tt",    "", ""},
    {"tanh",       LOWER_PLAIN,             OP_TANH,           1, FLOATS,           "tt",    "", ""},
    {"copysign",   LOWER_PLAIN,             OP_COPY_SIGN,      1, REALS,            "ttt",   "", ""},
    {"testp",      LOWER_PLAIN,             OP_TEST_FLOAT,     1, REALS,            "pt",    "finite infinite number notanumber normal subnormal", ""},

    {"bra",        LOWER_BRANCH,            OP_BRANCH,         0, 0,                "",      "", "uni"},
    {"brx.idx",    LOWER_BRANCH_TABLE,      OP_BRANCH_TABLE,   0, 0,                "",      "", "uni"},
    {"call",       LOWER_CALL,              OP_CALL,           0, 0,                "",      "", "uni"},
    {"ret",        LOWER_BARE,              OP_RETURN,         0, 0,                "",      "", "uni"},
    {"exit",       LOWER_BARE,              OP_EXIT,           0, 0,                "",      "", ""},
    {"trap",       LOWER_BARE,              OP_TRAP,           0, 0,                "",      "", ""},
    {"brkpt",      LOWER_BARE,              OP_TRAP,           0, 0,                "",      "", ""},

    {"bar.warp",   LOWER_WARP_BARRIER,      OP_BARRIER,        0, 0,                "",      "", "sync"},
    {"bar.red",    LOWER_BARRIER,           OP_BARRIER,        1, LOGICAL,          "",      "- - popc and or", "cta"},
    {"barrier.red", LOWER_BARRIER,          OP_BARRIER,        1, LOGICAL,          "",      "- - popc and or", "cta aligned"},
    {"bar",        LOWER_BARRIER,           OP_BARRIER,        0, 0,                "",      "sync arrive", "cta"},
    {"barrier",    LOWER_BARRIER,           OP_BARRIER,        0, 0,                "",      "sync arrive", "cta aligned"},
    {"shfl",       LOWER_COLLECTIVE,        OP_SHUFFLE,        1, WORDS,            "ttuuu", "idx up down bfly", "sync"},
    {"vote",       LOWER_COLLECTIVE,        OP_VOTE,           1, LOGICAL,          "tpu",   "all any uni ballot", "sync"},
    {"match.sync", LOWER_COLLECTIVE,        OP_MATCH,          1, WORDS | LONGS,    "utu",   "any all", ""},
    {"redux.sync", LOWER_COLLECTIVE,        OP_REDUCE,         1, WORDS | ONLY(F32), "ttu",  "add min max and or xor", ""},
    {"activemask", LOWER_COLLECTIVE,        OP_ACTIVE_MASK,    1, WORDS,            "t",     "", ""},

    NO_EFFECT("fence", FENCES),           NO_EFFECT("membar", FENCES),
    NO_EFFECT("prefetch", HINTS),         NO_EFFECT("prefetchu", HINTS),           NO_EFFECT("applypriority", HINTS),
    NO_EFFECT("cp.commit_group", GROUPS), NO_EFFECT("cp.wait_group", GROUPS),      NO_EFFECT("cp.wait_all", GROUPS),
    NO_EFFECT("wgmma.fence", GROUPS),     NO_EFFECT("wgmma.commit_group", GROUPS), NO_EFFECT("wgmma.wait_group", GROUPS),
    NO_EFFECT("pmevent", "mask"),         NO_EFFECT("stackrestore", ""),           NO_EFFECT("nanosleep", ""),
    NO_EFFECT("griddepcontrol", "launch_dependents wait"),
    NO_EFFECT("setmaxnreg", "inc dec sync aligned"),
    NO_EFFECT("tcgen05.dealloc", "cta_group::* exclusive sync aligned"),
};
// clang-format on

// What each of these modifiers sets in an Operation.
static const struct {
    const char *word;
    Operation sets;
} MODIFIERS[] = {
    {"global", {.space = SPACE_GLOBAL}},
    {"const", {.space = SPACE_CONSTANT}},
    {"shared", {.space = SPACE_SHARED}},
    {"shared::cta", {.space = SPACE_SHARED}},
    {"shared::cluster", {.space = SPACE_SHARED}},
    {"local", {.space = SPACE_LOCAL}},
    {"param", {.space = SPACE_KERNEL}},
    {"param::entry", {.space = SPACE_KERNEL}},
    {"param::func", {.space = SPACE_LOCAL}},
    {"rn", {.rounding = ROUND_NEAREST}},
    {"rz", {.rounding = ROUND_ZERO}},
    {"rm", {.rounding = ROUND_DOWN}},
    {"rp", {.rounding = ROUND_UP}},
    {"rni", {.rounding = ROUND_NEAREST, .flags = FLAG_TO_INTEGRAL}},
    {"rzi", {.rounding = ROUND_ZERO, .flags = FLAG_TO_INTEGRAL}},
    {"rmi", {.rounding = ROUND_DOWN, .flags = FLAG_TO_INTEGRAL}},
    {"rpi", {.rounding = ROUND_UP, .flags = FLAG_TO_INTEGRAL}},
    {"sat", {.flags = FLAG_SATURATE}},
    {"ftz", {.flags = FLAG_FLUSH}},
    {"approx", {.flags = FLAG_APPROXIMATE}},
    {"full", {.flags = FLAG_APPROXIMATE | FLAG_FULL_RANGE}},
    {"rna", {.flags = FLAG_TIES_AWAY}},
    {"wrap", {.flags = FLAG_WRAP}},
    {"relu", {.flags = FLAG_RELU}},
    {"NaN", {.flags = FLAG_KEEP_NAN}},
    {"satfinite", {.flags = FLAG_FINITE}},
    {"xorsign", {.flags = FLAG_XOR_SIGN}},
};

static const struct {
    StatementTrait trait;
    const char *words; // opcodes and modifiers alike
} TRAITS[] = {
    {TRAIT_LOAD, "ld"},
    {TRAIT_ORDERED, ORDERS},
    {TRAIT_ACQUIRES, "acquire acq_rel"},
    {TRAIT_RELEASES, "release acq_rel"},
    {TRAIT_VOLATILE, "volatile"},
    {TRAIT_COHERENT, "volatile relaxed acquire release acq_rel mmio cv"},
    {TRAIT_CACHE_POLICY, "ldu ca cg cs lu cv wb wt unified proxy::readonly L1::* L2::*"},
    {TRAIT_READ_ONLY, "nc"},
    {TRAIT_FENCE, "fence membar"},
    {TRAIT_SLEEPS, "nanosleep"},
    {TRAIT_MBARRIER, "mbarrier*"},
    {TRAIT_PARAMETER, "param*"},
    {TRAIT_OTHER_BLOCK, "shared::cluster multicast::cluster*"},
    {TRAIT_WHOLE_WARP, "aligned"},
    {TRAIT_TEXTURE, "tex tld4"},
    {TRAIT_SURFACE, "suld sust"},
    {TRAIT_24_BITS, "mul24 mad24"},
    {TRAIT_FLOAT_PAIR, "f32x2"},
    {TRAIT_RECENT, "tcgen05 multimem clusterlaunchcontrol replace cp_fenceproxy check_layout phase_type::*"},
};

// Other names for four comparisons, which make them unsigned.
static const struct {
    const char *word, *usual;
    Comparison comparison;
} UNSIGNED_COMPARISONS[] = {
    {"lo", "lt", COMPARE_LT}, {"ls", "le", COMPARE_LE}, {"hi", "gt", COMPARE_GT}, {"hs", "ge", COMPARE_GE}};

Type type_spelt(const char *spelling)
{
    for (Type type = TYPE_PRED; type < TYPE_COUNT; type++)
        if (string_equals(spelling, TYPE_FACTS[type].spelling)) return type;
    return TYPE_NONE;
}

static const Opcode *find_opcode(const char *text)
{
    static const Opcode MISSING = {"", LOWER_NOTHING, OP_UNKNOWN, 0, 0, "", "", ""};
    for (size_t i = 0; i < COUNT_OF(OPCODES); i++)
        if (mnemonic_has_name(text, OPCODES[i].name)) return &OPCODES[i];
    return &MISSING;
}

static bool apply_modifier(Operation *operation, const char *word)
{
    for (size_t i = 0; i < COUNT_OF(MODIFIERS); i++) {
        if (*word != *MODIFIERS[i].word || !string_equals(word, MODIFIERS[i].word)) continue;
        Operation sets = MODIFIERS[i].sets;
        if (sets.space && operation->space != SPACE_GLOBAL) operation->space = sets.space; // a copy names two
        if (sets.rounding) operation->rounding = sets.rounding;
        operation->flags |= sets.flags;
        return true;
    }
    return false;
}

// Returns whether the row understands the word.
static bool apply_word(Arena *arena, const Opcode *opcode, const char *word, Mnemonic *mnemonic)
{
    if (apply_modifier(&mnemonic->operation, word)) return true;
    if (words_have("v2 v4 v8", word)) {
        mnemonic->lanes *= (uint32_t)(word[1] - '0');
        return opcode->op == OP_MOV || OP_FACTS[opcode->op].role == ROLE_MEMORY;
    }
    LIST_PUSH(arena, mnemonic->words, word);
    uint32_t mode = words_position(opcode->modes, word);
    if (mode != NO_INDEX) mnemonic->operation.mode = (uint8_t)mode;
    return mode != NO_INDEX || words_have(opcode->words, word) || words_have(opcode->name, word);
}

static bool is_one_operation(const Mnemonic *mnemonic, const char *text)
{
    switch (mnemonic->lowering) {
    case LOWER_NOTHING:
    case LOWER_IS_SPACE:
    case LOWER_WITH_CARRY:
    case LOWER_MULTIPLY_ADD_HIGH:
    case LOWER_MULTIPLY24:
    case LOWER_LOGICAL_NOT:
    case LOWER_EXTEND_BITS:
    case LOWER_SET:
    case LOWER_SELECT_BY_SIGN: return false;
    case LOWER_SET_PREDICATE:
    case LOWER_LOGIC3: return !words_first_shared("and or xor", text);
    default: return true;
    }
}

static void read_unsigned_comparison(Operation *operation, const char *text)
{
    for (size_t i = 0; i < COUNT_OF(UNSIGNED_COMPARISONS); i++) {
        if (!words_have(text, UNSIGNED_COMPARISONS[i].word) || !type_is_integer(operation->from)) continue;
        operation->mode = (uint8_t)UNSIGNED_COMPARISONS[i].comparison;
        operation->from = (uint8_t)integer_type(type_bits(operation->from), false);
    }
}

static uint32_t traits_of_word(const char *word)
{
    uint32_t traits = 0;
    for (size_t i = 0; i < COUNT_OF(TRAITS); i++)
        if (words_have(TRAITS[i].words, word)) traits |= TRAITS[i].trait;
    return traits;
}

static Mnemonic take_apart(Arena *arena, const char *text)
{
    const Opcode *opcode = find_opcode(text);
    Mnemonic mnemonic = {.shape = opcode->shape, .operation = {.op = (uint8_t)opcode->op}, .lanes = 1};
    Operation *operation = &mnemonic.operation;
    StringList words = string_split(arena, text, ".");
    bool is_understood = true, can_split = words_have("mov ld ldu st", opcode->name);
    unsigned type_count = 0;
    for (uint32_t i = 1; i < words.count; i++) {
        bool is_split = can_split && string_equals(words.items[i], "b128");
        Type type = is_split ? TYPE_B64 : type_spelt(words.items[i]);
        if (type == TYPE_NONE) {
            is_understood &= apply_word(arena, opcode, words.items[i], &mnemonic);
            continue;
        }
        is_understood &= (opcode->types >> type) & 1;
        mnemonic.lanes <<= is_split;
        if (!type_count++) operation->type = (uint8_t)type;
        operation->from = (uint8_t)type;
    }
    bool fits = type_count == opcode->type_count && mnemonic.lanes && mnemonic.lanes <= MAX_LANES;
    mnemonic.lowering = is_understood && (fits || opcode->op == OP_NOP) ? opcode->lowering : LOWER_NOTHING;
    mnemonic.op = is_one_operation(&mnemonic, text) ? opcode->op : OP_UNKNOWN;
    if (opcode->op == OP_COMPARE) read_unsigned_comparison(operation, text);
    for (uint32_t i = 0; i < words.count; i++) mnemonic.traits |= traits_of_word(words.items[i]);
    bool adds = opcode->op == OP_ADD || opcode->op == OP_SUB || opcode->op == OP_MAD || opcode->op == OP_MUL;
    if (adds && type_count > 1) mnemonic.traits |= TRAIT_MIXED_PRECISION;
    return mnemonic;
}

const Mnemonic *mnemonic_read(MnemonicReader *reader, const char *text)
{
    uint32_t *slot = names_slot(reader->arena, &reader->indices, text, strlen(text));
    if (*slot == NO_INDEX) {
        Mnemonic mnemonic = take_apart(reader->arena, text);
        LIST_PUSH(reader->arena, reader->all, arena_copy(reader->arena, &mnemonic, 1, sizeof mnemonic));
        *slot = reader->all.count - 1;
    }
    return reader->all.items[*slot];
}

const Mnemonic **mnemonics_of_body(Arena *arena, PtxBody body)
{
    static const Mnemonic NO_INSTRUCTION = {.op = OP_UNKNOWN, .operation.op = OP_UNKNOWN};
    MnemonicReader reader = {.arena = arena};
    const Mnemonic **mnemonics = ARENA_NEW(arena, const Mnemonic *, body.count);
    for (uint32_t i = 0; i < body.count; i++)
        mnemonics[i] = body.items[i].kind == PTX_INSTRUCTION
                           ? mnemonic_read(&reader, body.items[i].instruction.mnemonic)
                           : &NO_INSTRUCTION;
    return mnemonics;
}

const char *mnemonic_retyped(Arena *arena, const char *text, Type type, Type from)
{
    StringList words = string_split(arena, text, ".");
    bool compares = find_opcode(text)->op == OP_COMPARE, is_last = true;
    for (uint32_t i = words.count; i-- > 1;) {
        if (type_spelt(words.items[i]) != TYPE_NONE) {
            words.items[i] = TYPE_FACTS[is_last ? from : type].spelling;
            is_last = false;
        }
        // `setp.lo` would not assemble with a signed type.
        for (size_t k = 0; compares && k < COUNT_OF(UNSIGNED_COMPARISONS); k++)
            if (string_equals(words.items[i], UNSIGNED_COMPARISONS[k].word))
                words.items[i] = UNSIGNED_COMPARISONS[k].usual;
    }
    return strings_join(arena, words, ".");
}

const char *mnemonic_renamed(Arena *arena, const char *text, const char *opcode)
{
    return arena_format(arena, "%s%s", opcode, strchrnul(text, '.'));
}
