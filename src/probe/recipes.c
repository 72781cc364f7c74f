#include "probe/recipes.h"

typedef enum { ADD, MUL, MAD, DIV, REM, SHL, SHR, COMPARE, CONVERT, SQRT, ATOMIC, SHARED_ATOMIC, OPERATIONS } Probed;

static const char *const OPERATION_NAMES[OPERATIONS] = {"add", "mul", "mad", "div",  "rem",  "shl",
                                                        "shr", "cmp", "cvt", "sqrt", "atom", "atom_shared"};

typedef enum { INTEGER, FLOAT, HALF, HALF_PAIR } Kind;

typedef struct {
    const char *name;
    Kind kind;
    unsigned bits;
    uint64_t one;
    bool is_bfloat;
} ProbedType;

static const ProbedType PROBED_TYPES[] = {
    {"i8", INTEGER, 8, 1, false},          {"i16", INTEGER, 16, 1, false},
    {"i32", INTEGER, 32, 1, false},        {"i64", INTEGER, 64, 1, false},
    {"f16", HALF, 16, 0x3c00, false},      {"f16x2", HALF_PAIR, 32, 0x3c003c00, false},
    {"bf16", HALF, 16, 0x3f80, true},      {"bf16x2", HALF_PAIR, 32, 0x3f803f80, true},
    {"f32", FLOAT, 32, 0x3f800000, false}, {"f64", FLOAT, 64, 0x3ff0000000000000, false},
};

// When PTX gained bf16: first conversions and fma, then the rest (PTX ISA, "Half Precision Floating Point").
enum { BFLOAT_FMA_SINCE = 80, BFLOAT_SINCE = 90 };

const char *recipe_expand(Arena *arena, const char *text, const char *const names[5])
{
    static const char LETTERS[] = "abcdq";
    StringList parts = {0};
    for (const char *mark; (mark = strchr(text, '$')); text = mark + 2)
        STRINGS_ADD(arena, parts, arena_text(arena, text, (size_t)(mark - text)),
                    names[strchr(LETTERS, mark[1]) - LETTERS]);
    STRINGS_ADD(arena, parts, text);
    return strings_join(arena, parts, "");
}

static const char *atomic_place(Probed operation)
{
    return operation == ATOMIC ? "global" : "shared";
}

// An atomic addition that PTX lacks. `sum` makes the word `new` of the word `old`.
static const char *swap_loop(Arena *arena, Probed operation, const char *sum, unsigned bits)
{
    const char *place = atomic_place(operation);
    return arena_format(arena,
                        "{ .reg .b32 old, new, seen; .reg .pred lost; ld.%s.b32 old, [%%%s]; again: %s "
                        "atom.%s.cas.b32 seen, [%%%s], old, new; setp.ne.b32 lost, seen, old; mov.b32 old, seen; "
                        "@lost bra again; cvt.u%u.u32 $d, old; }",
                        place, place, sum, place, place, bits);
}

static const char *atomic_add(Arena *arena, Probed operation, const char *type)
{
    const char *place = atomic_place(operation);
    return arena_format(arena, "atom.%s.add.%s $d, [%%%s], $a;", place, type, place);
}

// As in C, a short type is computed as an int and then brought back into its range.
static const char *spell_integer(Arena *arena, Probed operation, unsigned bits)
{
    unsigned held = bits < 32 ? 32 : bits;
    const char *wrap = bits < 32 ? arena_format(arena, " cvt.s32.s%u $d, $d;", bits) : "";
    switch (operation) {
    case ADD: return arena_format(arena, "add.s%u $d, $a, $b;%s", held, wrap);
    case MUL: return arena_format(arena, "mul.lo.s%u $d, $a, $b;%s", held, wrap);
    case MAD: return arena_format(arena, "mad.lo.s%u $d, $a, $b, $c;%s", held, wrap);
    case DIV: return arena_format(arena, "div.s%u $d, $a, $b;%s", held, wrap);
    case REM: return arena_format(arena, "rem.s%u $d, $a, $b;", held);
    case SHL: return arena_format(arena, "cvt.u32.u%u %%word, $b; shl.b%u $d, $a, %%word;%s", held, held, wrap);
    case SHR: return arena_format(arena, "cvt.u32.u%u %%word, $b; shr.s%u $d, $a, %%word;", held, held);
    case COMPARE: return arena_format(arena, "setp.lt.xor.s%u $q, $a, $b, $q;", held);
    case CONVERT: return arena_format(arena, "cvt.rn.f32.s%u %%word, $a;", held);
    case ATOMIC:
    case SHARED_ATOMIC:
        if (bits == held) return atomic_add(arena, operation, arena_format(arena, "u%u", bits));
        return swap_loop(arena, operation,
                         arena_format(arena, "add.s32 new, old, $a; bfi.b32 new, new, old, 0, %u;", bits), held);
    default: return NULL;
    }
}

static const char *spell_float(Arena *arena, Probed operation, const char *type)
{
    switch (operation) {
    case ADD:
    case MUL:
    case DIV: return arena_format(arena, "%s.rn.%s $d, $a, $b;", OPERATION_NAMES[operation], type);
    case MAD: return arena_format(arena, "fma.rn.%s $d, $a, $b, $c;", type);
    case SQRT: return arena_format(arena, "sqrt.rn.%s $d, $a;", type);
    case COMPARE: return arena_format(arena, "setp.lt.xor.%s $q, $a, $b, $q;", type);
    case CONVERT:
        if (string_equals(type, "f32")) return "cvt.rzi.s32.f32 %word, $a;";
        return arena_format(arena, "cvt%s.f32.%s %%word, $a;", string_equals(type, "f64") ? ".rn" : "", type);
    case ATOMIC:
    case SHARED_ATOMIC:
        return atomic_add(arena, operation, strstr(type, "16") ? arena_format(arena, "noftz.%s", type) : type);
    default: return NULL;
    }
}

static const char *half_to_float(Arena *arena, bool is_bfloat, const char *to, const char *from)
{
    if (is_bfloat) return arena_format(arena, "cvt.u32.u16 %s, %s; shl.b32 %s, %s, 16;", to, from, to, to);
    return arena_format(arena, "cvt.f32.f16 %s, %s;", to, from);
}

static const char *through_float(Arena *arena, Probed operation, bool is_bfloat, Arch arch)
{
    const char *rounding = is_bfloat ? "cvt.rn.bf16.f32 $d, x;" : "cvt.rn.f16.f32 $d, x;";
    if (is_bfloat && arch.number < BFLOAT_FMA_SINCE)
        rounding = "bfe.u32 y, x, 16, 1; add.s32 x, x, y; add.s32 x, x, 0x7fff; shr.u32 x, x, 16; cvt.u16.u32 $d, x;";
    const char *const names[] = {"x", "y", "z", "x", "$q"};
    return arena_format(arena, "{ .reg .b32 x, y, z; %s %s %s %s %s }", half_to_float(arena, is_bfloat, "x", "$a"),
                        half_to_float(arena, is_bfloat, "y", "$b"), half_to_float(arena, is_bfloat, "z", "$c"),
                        recipe_expand(arena, spell_float(arena, operation, "f32"), names),
                        operation == COMPARE ? "" : rounding);
}

// Addition, multiplication and multiply-add, on a GPU whose PTX does not have them all for bf16.
static const char *spell_early_bfloat(Arena *arena, Probed operation, const ProbedType *type, Arch arch)
{
    if (arch.number >= BFLOAT_FMA_SINCE) {
        uint64_t minus_zero = type->kind == HALF ? 0x8000 : 0x80008000;
        const char *operands = operation == ADD ? "$a, k, $b" : operation == MUL ? "$a, $b, k" : "$a, $b, $c";
        return arena_format(arena, "{ .reg .b%u k; mov.b%u k, %llu; fma.rn.%s $d, %s; }", type->bits, type->bits,
                            (unsigned long long)(operation == ADD ? type->one : minus_zero), type->name, operands);
    }
    const char *single = through_float(arena, operation, true, arch);
    if (type->kind == HALF) return single;
    return arena_format(arena,
                        "{ .reg .b16 h<8>; mov.b32 {h0, h1}, $a; mov.b32 {h2, h3}, $b; mov.b32 {h4, h5}, $c; %s %s "
                        "mov.b32 $d, {h6, h7}; }",
                        recipe_expand(arena, single, (const char *const[]){"h0", "h2", "h4", "h6", ""}),
                        recipe_expand(arena, single, (const char *const[]){"h1", "h3", "h5", "h7", ""}));
}

static const char *spell_half(Arena *arena, Probed operation, const ProbedType *type, Arch arch)
{
    bool is_add_or_multiply = operation == ADD || operation == MUL || operation == MAD;
    if (type->kind == HALF_PAIR && !is_add_or_multiply) return NULL;
    if (operation == DIV || operation == SQRT) return through_float(arena, operation, type->is_bfloat, arch);
    if (!type->is_bfloat || arch.number >= BFLOAT_SINCE) return spell_float(arena, operation, type->name);
    if (is_add_or_multiply) return spell_early_bfloat(arena, operation, type, arch);
    if (operation == COMPARE) return through_float(arena, operation, true, arch);
    if (operation == CONVERT) return half_to_float(arena, true, "%word", "$a");
    if (operation != ATOMIC && operation != SHARED_ATOMIC) return NULL;
    const char *sum = recipe_expand(arena, spell_early_bfloat(arena, ADD, type, arch),
                                    (const char *const[]){"low", "$a", "$a", "low", ""});
    sum = arena_format(arena, "{ .reg .b16 low, high; mov.b32 {low, high}, old; %s mov.b32 new, {low, high}; }", sum);
    return swap_loop(arena, operation, sum, 16);
}

static const char *word_to_result(unsigned bits)
{
    if (bits == 64) return "{ .reg .b32 low, high; mov.b64 {low, high}, $a; mov.b64 $d, {%word, high}; }";
    return bits == 32 ? "mov.b32 $d, %word;" : "cvt.u16.u32 $d, %word;";
}

static Recipe recipe_for(Arena *arena, Probed operation, const ProbedType *type, Arch arch)
{
    Recipe recipe = {.operation = OPERATION_NAMES[operation],
                     .type = type->name,
                     .bits = type->kind == INTEGER && type->bits < 32 ? 32 : type->bits,
                     .results = type->kind == HALF_PAIR ? 2 : 1,
                     .one = type->one};
    recipe.epilogue = operation == CONVERT ? word_to_result(recipe.bits) : "";
    recipe.text = type->kind == INTEGER ? spell_integer(arena, operation, type->bits)
                  : type->kind == FLOAT ? spell_float(arena, operation, type->name)
                                        : spell_half(arena, operation, type, arch);
    return recipe;
}

static Recipe load_recipe(Arena *arena, unsigned bytes)
{
    Recipe recipe = {.operation = "ld", .bits = bytes < 8 ? 32 : 64, .results = 1, .epilogue = "", .load_bytes = bytes};
    recipe.type = arena_format(arena, "b%u", 8 * bytes);
    recipe.text = arena_format(arena, "ld.global.u%u $d, [%%global+64];", 8 * bytes);
    if (bytes == 16) {
        recipe.text = "ld.global.v2.u64 {$d, $c}, [%global+64];";
        recipe.epilogue = "xor.b64 $d, $d, $c;";
    }
    return recipe;
}

RecipeList recipes_for(Arena *arena, Arch arch)
{
    RecipeList recipes = {0};
    for (Probed operation = 0; operation < OPERATIONS; operation++)
        for (size_t i = 0; i < COUNT_OF(PROBED_TYPES); i++) {
            Recipe recipe = recipe_for(arena, operation, &PROBED_TYPES[i], arch);
            if (recipe.text) LIST_PUSH(arena, recipes, recipe);
        }
    for (unsigned bytes = 1; bytes <= 16; bytes *= 2) LIST_PUSH(arena, recipes, load_recipe(arena, bytes));
    return recipes;
}
