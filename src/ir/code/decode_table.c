// The table of the PTX instructions whose meanings are modelled, and how a mnemonic is matched against it.
#include "ir/code/decoder.h"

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
    Lowering *lower;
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

// The first row that matches is taken. An instruction with no row, or with a type or a modifier that its row does
// not list, is looked up in decode_forms.c.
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

Type decoder_type_named(const char *spelling)
{
    for (Type type = TYPE_PRED; type < TYPE_COUNT; type++)
        if (string_equals(spelling, TYPE_FACTS[type].spelling)) return type;
    return TYPE_NONE;
}

// Where a word stands in a list whose words are parted by dots or spaces.
static uint32_t position_in(const char *list, const char *word, size_t length)
{
    for (uint32_t position = 0; *list; position++) {
        size_t own = strcspn(list, ". ");
        bool is_prefix = own && list[own - 1] == '*' && length >= own - 1;
        if ((is_prefix || own == length) && !memcmp(list, word, own - is_prefix)) return position;
        list += own + (list[own] != 0);
    }
    return NO_INDEX;
}

bool list_has_word(const char *list, const char *word)
{
    return position_in(list, word, strlen(word)) != NO_INDEX;
}

bool mnemonic_has_name(const char *mnemonic, const char *name)
{
    if (*name != *mnemonic || position_in(mnemonic, name, strcspn(name, ". ")) != 0) return false;
    while (*(name += strcspn(name, ". ")) == '.') {
        name++;
        if (position_in(mnemonic, name, strcspn(name, ". ")) == NO_INDEX) return false;
    }
    return true;
}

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
    if (list_has_word("v2 v4 v8", word)) {
        mnemonic->lanes *= (uint32_t)(word[1] - '0');
        return opcode->op == OP_MOV || OP_FACTS[opcode->op].role == ROLE_MEMORY;
    }
    LIST_PUSH(arena, mnemonic->words, word);
    uint32_t mode = position_in(opcode->modes, word, strlen(word));
    if (mode != NO_INDEX) mnemonic->operation.mode = (uint8_t)mode;
    return mode != NO_INDEX || list_has_word(opcode->words, word) || list_has_word(opcode->name, word);
}

static Mnemonic take_apart(Arena *arena, const char *text)
{
    const Opcode *opcode = find_opcode(text);
    Mnemonic mnemonic = {.shape = opcode->shape, .operation = {.op = (uint8_t)opcode->op}, .lanes = 1};
    Operation *operation = &mnemonic.operation;
    StringList words = string_split(arena, text, ".");
    bool is_understood = true, can_split = list_has_word("mov ld ldu st", opcode->name);
    unsigned type_count = 0;
    for (uint32_t i = 1; i < words.count; i++) {
        bool is_split = can_split && string_equals(words.items[i], "b128");
        Type type = is_split ? TYPE_B64 : decoder_type_named(words.items[i]);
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
    mnemonic.lower = is_understood && (fits || opcode->op == OP_NOP) ? opcode->lower : NULL;
    return mnemonic;
}

Mnemonic decoder_mnemonic(Decoder *decoder, const char *text)
{
    uint32_t *slot = names_slot(decoder->arena, &decoder->mnemonic_indices, text, strlen(text));
    if (*slot == NO_INDEX) {
        *slot = decoder->mnemonics.count;
        LIST_PUSH(decoder->arena, decoder->mnemonics, take_apart(decoder->arena, text));
    }
    return decoder->mnemonics.items[*slot];
}

bool decoder_has_word(const Decoder *decoder, const char *word)
{
    const StringList *words = &decoder->mnemonic.words;
    for (uint32_t i = 0; i < words->count; i++)
        if (string_equals(words->items[i], word)) return true;
    return false;
}

Type decoder_shape_type(const Decoder *decoder, uint32_t position)
{
    Type type = decoder->mnemonic.operation.type;
    switch (decoder->mnemonic.shape[position]) {
    case 'w': return integer_type(2 * type_bits(type), type_is_signed(type));
    case 'u': return TYPE_U32;
    case 'p': return TYPE_PRED;
    default: return type;
    }
}
