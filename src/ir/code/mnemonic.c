// The table of the PTX instructions whose meanings are modelled, and how a mnemonic is matched against it.
#include "ir/code/mnemonic.h"

#include "ir/code/decoder.h"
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
    Lowering *lowering;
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
        name, lower_bare, OP_NOP, 0, ~0U, "", "", words                                                                \
    }

// The first row that matches is taken. An instruction with no row, with a type that its row does not list, or with a
// modifier that is in neither its row nor MODIFIERS, is looked up in decode_forms.c.
// clang-format off
static const Opcode OPCODES[] = {
    {"mov",        lower_move,              OP_MOV,            1, STORED | LOGICAL, "",      "", ""},
    {"cvt",        lower_convert,           OP_CONVERT,        2, STORED,           "",      "", ""},
    {"cvta.to",    lower_convert_address,   OP_FROM_GENERIC,   1, WORDS | LONGS,    "",      "", ""},
    {"cvta",       lower_convert_address,   OP_TO_GENERIC,     1, WORDS | LONGS,    "",      "", ""},
    {"isspacep",   lower_is_space,          OP_COMPARE,        0, 0,                "",      "", ""},
    {"mapa",       lower_map_address,       OP_UNKNOWN,        1, WORDS | LONGS,    "",      "", ""},
    {"ld",         lower_load,              OP_LOAD,           1, STORED,           "",      "", ACCESS},
    {"ldu",        lower_load,              OP_LOAD,           1, STORED,           "",      "", ACCESS},
    {"st",         lower_store,             OP_STORE,          1, STORED,           "",      "", ACCESS},
    {"atom",       lower_atomic,            OP_ATOMIC,         1, NUMBERS,          "t",     ATOMICS, ACCESS},
    {"red",        lower_atomic,            OP_ATOMIC,         1, NUMBERS,          "",      ATOMICS, ACCESS},
    {"cp.async.ca", lower_copy_async,       OP_COPY_ASYNC,     0, 0,                "",      "", "L2::*"},
    {"cp.async.cg", lower_copy_async,       OP_COPY_ASYNC,     0, 0,                "",      "", "L2::*"},

    {"add.cc",     lower_with_carry,        OP_ADD,            1, WORDS | LONGS,    "",      "", ""},
    {"sub.cc",     lower_with_carry,        OP_SUB,            1, WORDS | LONGS,    "",      "", ""},
    {"mad.cc",     lower_with_carry,        OP_MAD,            1, WORDS | LONGS,    "",      "", "lo hi"},
    {"addc",       lower_with_carry,        OP_ADD,            1, WORDS | LONGS,    "p",     "", "cc"},
    {"subc",       lower_with_carry,        OP_SUB,            1, WORDS | LONGS,    "p",     "", "cc"},
    {"madc",       lower_with_carry,        OP_MAD,            1, WORDS | LONGS,    "p",     "", "cc lo hi"},
    {"add",        lower_plain,             OP_ADD,            1, NUMBERS,          "ttt",   "", ""},
    {"sub",        lower_plain,             OP_SUB,            1, NUMBERS,          "ttt",   "", ""},
    {"mul.wide",   lower_plain,             OP_MUL_WIDE,       1, SHORTS | WORDS,   "wtt",   "", ""},
    {"mul.hi",     lower_plain,             OP_MUL_HIGH,       1, INTEGERS,         "ttt",   "", ""},
    {"mul",        lower_plain,             OP_MUL,            1, NUMBERS,          "ttt",   "", "lo"},
    {"mad.wide",   lower_plain,             OP_MAD_WIDE,       1, SHORTS | WORDS,   "wttw",  "", ""},
    {"mad.hi",     lower_multiply_add_high, OP_ADD,            1, INTEGERS,         "",      "", ""},
    {"mad",        lower_plain,             OP_MAD,            1, NUMBERS,          "tttt",  "", "lo"},
    {"fma",        lower_plain,             OP_MAD,            1, FLOATS,           "tttt",  "", ""},
    {"mul24",      lower_multiply24,        OP_MOV,            1, WORDS,            "",      "", "lo hi"},
    {"mad24",      lower_multiply24,        OP_ADD,            1, WORDS,            "",      "", "lo hi"},
    {"div",        lower_plain,             OP_DIV,            1, INTEGERS | REALS, "ttt",   "", ""},
    {"rem",        lower_plain,             OP_REM,            1, INTEGERS,         "ttt",   "", ""},
    {"neg",        lower_plain,             OP_NEG,            1, NUMBERS,          "tt",    "", ""},
    {"abs",        lower_plain,             OP_ABS,            1, NUMBERS,          "tt",    "", ""},
    {"min",        lower_min_max,           OP_MIN,            1, NUMBERS,          "",      "", "abs"},
    {"max",        lower_min_max,           OP_MAX,            1, NUMBERS,          "",      "", "abs"},
    {"sad",        lower_plain,             OP_SUM_DIFFERENCE, 1, INTEGERS,         "tttt",  "", ""},
    {"dp4a",       lower_dot,               OP_DOT4,           2, WORDS,            "",      "", ""},
    {"dp2a",       lower_dot,               OP_DOT2,           2, WORDS,            "",      "", "lo hi"},

    {"and",        lower_plain,             OP_AND,            1, LOGICAL,          "ttt",   "", ""},
    {"or",         lower_plain,             OP_OR,             1, LOGICAL,          "ttt",   "", ""},
    {"xor",        lower_plain,             OP_XOR,            1, LOGICAL,          "ttt",   "", ""},
    {"not",        lower_plain,             OP_NOT,            1, LOGICAL,          "tt",    "", ""},
    {"cnot",       lower_logical_not,       OP_SELECT,         1, INTEGERS,         "",      "", ""},
    {"lop3",       lower_logic3,            OP_LOGIC3,         1, WORDS,            "",      "", "and or"},
    {"shl",        lower_plain,             OP_SHL,            1, INTEGERS,         "ttu",   "", ""},
    {"shr",        lower_plain,             OP_SHR,            1, INTEGERS,         "ttu",   "", ""},
    {"shf.l",      lower_plain,             OP_FUNNEL_LEFT,    1, WORDS,            "tttu",  "", "clamp"},
    {"shf.r",      lower_plain,             OP_FUNNEL_RIGHT,   1, WORDS,            "tttu",  "", "clamp"},
    {"bfe",        lower_extract_bits,      OP_EXTRACT_BITS,   1, WORDS | LONGS,    "ttuu",  "", ""},
    {"bfi",        lower_insert_bits,       OP_INSERT_BITS,    1, WORDS | LONGS,    "tttuu", "", ""},
    {"szext",      lower_extend_bits,       OP_EXTRACT_BITS,   1, WORDS,            "",      "", "clamp"},
    {"bmsk",       lower_plain,             OP_BIT_MASK,       1, WORDS,            "tuu",   "", "clamp"},
    {"popc",       lower_plain,             OP_COUNT_ONES,     1, WORDS | LONGS,    "ut",    "", ""},
    {"clz",        lower_plain,             OP_LEADING_ZEROS,  1, WORDS | LONGS,    "ut",    "", ""},
    {"bfind",      lower_plain,             OP_FIND_HIGHEST,   1, WORDS | LONGS,    "ut",    "- shiftamt", ""},
    {"brev",       lower_plain,             OP_REVERSE_BITS,   1, WORDS | LONGS,    "tt",    "", ""},
    {"prmt",       lower_permute,           OP_PERMUTE,        1, WORDS,            "tttt",  "- f4e b4e rc8 ecl ecr rc16", ""},

    {"setp",       lower_set_predicate,     OP_COMPARE,        1, NUMBERS,          "",      COMPARISONS, "lo ls hi hs and or xor"},
    {"set",        lower_set,               OP_COMPARE,        2, NUMBERS,          "",      COMPARISONS, "lo ls hi hs and or xor"},
    {"selp",       lower_plain,             OP_SELECT,         1, NUMBERS,          "tttp",  "", ""},
    {"slct",       lower_select_by_sign,    OP_SELECT,         2, INTEGERS | REALS, "",      "", ""},

    {"sqrt",       lower_plain,             OP_SQRT,           1, REALS,            "tt",    "", ""},
    {"rcp",        lower_plain,             OP_RECIPROCAL,     1, REALS,            "tt",    "", ""},
    {"rsqrt",      lower_plain,             OP_RSQRT,          1, REALS,            "tt",    "", ""},
    {"ex2",        lower_plain,             OP_EXP2,           1, FLOATS,           "tt",    "", ""},
    {"lg2",        lower_plain,             OP_LOG2,           1, REALS,            "tt",    "", ""},
    {"sin",        lower_plain,             OP_SIN,            1, REALS,            "tt",    "", ""},
    {"cos",        lower_plain,             OP_COS,            1, REALS,            "tt",    "", ""},
    {"tanh",       lower_plain,             OP_TANH,           1, FLOATS,           "tt",    "", ""},
    {"copysign",   lower_plain,             OP_COPY_SIGN,      1, REALS,            "ttt",   "", ""},
    {"testp",      lower_plain,             OP_TEST_FLOAT,     1, REALS,            "pt",    "finite infinite number notanumber normal subnormal", ""},

    {"bra",        lower_branch,            OP_BRANCH,         0, 0,                "",      "", "uni"},
    {"brx.idx",    lower_branch_table,      OP_BRANCH_TABLE,   0, 0,                "",      "", "uni"},
    {"call",       lower_call,              OP_CALL,           0, 0,                "",      "", "uni"},
    {"ret",        lower_bare,              OP_RETURN,         0, 0,                "",      "", "uni"},
    {"exit",       lower_bare,              OP_EXIT,           0, 0,                "",      "", ""},
    {"trap",       lower_bare,              OP_TRAP,           0, 0,                "",      "", ""},
    {"brkpt",      lower_bare,              OP_TRAP,           0, 0,                "",      "", ""},

    {"bar.warp",   lower_warp_barrier,      OP_BARRIER,        0, 0,                "",      "", "sync"},
    {"bar.red",    lower_barrier,           OP_BARRIER,        1, LOGICAL,          "",      "- - popc and or", "cta"},
    {"barrier.red", lower_barrier,          OP_BARRIER,        1, LOGICAL,          "",      "- - popc and or", "cta aligned"},
    {"bar",        lower_barrier,           OP_BARRIER,        0, 0,                "",      "sync arrive", "cta"},
    {"barrier",    lower_barrier,           OP_BARRIER,        0, 0,                "",      "sync arrive", "cta aligned"},
    {"shfl",       lower_collective,        OP_SHUFFLE,        1, WORDS,            "ttuuu", "idx up down bfly", "sync"},
    {"vote",       lower_collective,        OP_VOTE,           1, LOGICAL,          "tpu",   "all any uni ballot", "sync"},
    {"match.sync", lower_collective,        OP_MATCH,          1, WORDS | LONGS,    "utu",   "any all", ""},
    {"redux.sync", lower_collective,        OP_REDUCE,         1, WORDS | ONLY(F32), "ttu",  "add min max and or xor", ""},
    {"activemask", lower_collective,        OP_ACTIVE_MASK,    1, WORDS,            "t",     "", ""},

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

static const Opcode *find_opcode(const char *text)
{
    static const Opcode MISSING = {"", NULL, OP_UNKNOWN, 0, 0, "", "", ""};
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

static bool is_one_operation(Lowering *lower, const char *text)
{
    static Lowering *const COMPOUND[] = {lower_is_space,   lower_with_carry,    lower_multiply_add_high,
                                         lower_multiply24, lower_logical_not,   lower_extend_bits,
                                         lower_set,        lower_select_by_sign};
    for (size_t i = 0; i < COUNT_OF(COMPOUND); i++)
        if (lower == COMPOUND[i]) return false;
    bool may_combine = lower == lower_set_predicate || lower == lower_logic3;
    return lower && !(may_combine && words_first_shared("and or xor", text));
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
    mnemonic.lowering = is_understood && (fits || opcode->op == OP_NOP) ? opcode->lowering : NULL;
    mnemonic.op = is_one_operation(mnemonic.lowering, text) ? opcode->op : OP_UNKNOWN;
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
