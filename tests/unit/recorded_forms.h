// Reads tests/data/recorded.txt, and makes a kernel and its inputs for each instruction there. The test that runs them
// in the emulator and the program that records them on a GPU share this.
#ifndef CUWIDTH_TESTS_RECORDED_FORMS_H
#define CUWIDTH_TESTS_RECORDED_FORMS_H

#include <ctype.h>
#include <stdlib.h>

#include "base/strings.h"
#include "ir/code/floating.h"

// Each value of each thread has 8 bytes: a row of CASES for each operand, and likewise for each result.
enum { CASES = 4096, BLOCK = 256, EDGES = 32, MOST_SCALARS = 4, MOST_VALUES = 10, MOST_RESULTS = 4 };

#define PTX_START ".version 8.5\n.target sm_90\n.address_size 64\n"

typedef struct {
    const char *text, *kernel; // the kernel is k<number>(inputs, results)
    uint64_t *inputs;
    unsigned input_count, result_count;
} Form;

// Each way to choose one alternative from each group in "a(b|c)d(|e)".
static inline StringList expand(Arena *arena, const char *pattern)
{
    StringList open = {0}, done = {0};
    LIST_PUSH(arena, open, pattern);
    for (uint32_t i = 0; i < open.count; i++) {
        const char *text = open.items[i], *group = strchr(text, '('), *end = strchr(text, ')');
        if (!group) LIST_PUSH(arena, done, text);
        for (const char *at = group; at && at < end; at += strcspn(at + 1, "|)") + 1)
            LIST_PUSH(arena, open,
                      arena_format(arena, "%.*s%.*s%s", (int)(group - text), text, (int)strcspn(at + 1, "|)"), at + 1,
                                   end + 1));
    }
    return done;
}

static inline uint64_t scramble(uint64_t x)
{
    for (int round = 0; round < 3; round++) x = (x ^ x >> 31) * 0x9e3779b97f4a7c15 + 1;
    return x ^ x >> 29;
}

static inline uint64_t digest_results(uint64_t digest, const Form *form, const uint64_t *results)
{
    for (size_t i = 0; i < (size_t)form->result_count * CASES; i++) digest = scramble(digest ^ results[i]);
    return digest;
}

// With `edge` below EDGES that edge value, and otherwise a random one.
static inline uint64_t integer_case(unsigned bits, unsigned edge, uint64_t random)
{
    uint64_t top = UINT64_C(1) << (bits - 1), root = UINT64_C(1) << bits / 2;
    uint64_t edges[EDGES / 2] = {0,   1,      2,        6,         31,       32,   127,     255,
                                 256, 0x7fff, 0xffffff, 0x1000001, root - 1, root, top - 2, top - 1};
    if (edge < EDGES) return (edges[edge / 2] ^ -(uint64_t)(edge % 2)) & low_mask(bits);
    uint64_t value = scramble(random) >> (random & 1 ? 0 : random / 8 % 64);
    if (random & 2) value &= ~low_mask((unsigned)(random / 512 % bits)); // so that conversions meet ties
    return (random & 4 ? -value : value) & low_mask(bits);
}

// `mild` values are close in size, so that a sum of many is not decided by one.
static inline uint64_t float_case(FloatFormat format, unsigned edge, uint64_t random, bool mild)
{
    uint64_t unit = UINT64_C(1) << format.fraction_bits, infinity = format_infinity(format), top = infinity / unit;
    uint64_t one = top / 2 * unit, sign = format_sign(format);
    uint64_t edges[EDGES / 2] = {0,
                                 1,
                                 unit - 1,
                                 unit,
                                 one - unit,
                                 one - 1,
                                 one,
                                 one + 1,
                                 one + unit / 2,
                                 one + unit + unit / 4,
                                 one + 15 * unit,
                                 one + 31 * unit,
                                 one + 63 * unit,
                                 infinity - 1,
                                 infinity,
                                 infinity + (edge % 2 ? 1 : unit / 2 + 2)};
    if (edge < EDGES) return (edges[edge / 2] & (sign - 1)) | (edge % 2 ? sign : 0);
    uint64_t spread = random >> 32, fraction = scramble(random) % unit;
    uint64_t exponents[] = {top / 2 - 3 + spread % 7,
                            top / 2 - 3 + spread % 7,
                            top / 2 - 28 + spread % 96,
                            top / 2 + spread % 34,
                            spread % top,
                            spread % 4,
                            top - 1 - spread % 3,
                            top / 2 - 152 + spread % 30};
    if (random & 8) fraction &= ~low_mask((unsigned)(random / 32 % format.fraction_bits));
    return (random & 16 ? sign : 0) | exponents[mild ? 0 : random % 8] % top * unit | fraction;
}

// A type is a word of a mnemonic, such as "s8", "bf16x2" or "e4m3x4"; or "n", a count of bits; or "pred".
static inline unsigned part_bits(const char *type)
{
    if (*type == 'n' || *type == 'p' || *type == 'e') return *type == 'n' ? 32 : *type == 'p' ? 1 : 8;
    return (unsigned)strtoul(type + strcspn(type, "123456789"), NULL, 10);
}

static inline unsigned part_count(const char *type)
{
    return strchr(type, 'x') ? (unsigned)(strchr(type, 'x')[1] - '0') : 1;
}

static inline uint64_t make_case(const char *type, unsigned edge, uint64_t random, bool mild)
{
    unsigned bits = part_bits(type);
    if (*type == 'p') return scramble(random) & 1;
    if (*type == 'n') return edge < EDGES ? integer_case(32, edge, 0) : random % 70;
    FloatFormat format = *type == 'e' ? (FloatFormat){(uint8_t)(type[1] - '0'), (uint8_t)(type[3] - '0')}
                         : type[1] == 'f' && bits == 16 ? float_format(TYPE_BF16)
                                                        : float_format(bits == 16   ? TYPE_F16
                                                                       : bits == 32 ? TYPE_F32
                                                                                    : TYPE_F64);
    uint64_t value = 0;
    for (unsigned part = 0; part < part_count(type); part++, edge = EDGES, random = scramble(random + 1))
        value |= (strpbrk(type, "fe") ? float_case(format, edge, random, mild) : integer_case(bits, edge, random))
                 << part * bits;
    return value;
}

typedef struct {
    Arena *arena;
    Form form;
    StringList types, before, operands, after;
} FormBuilder;

static inline const char *resolve_type(const FormBuilder *builder, const char *name)
{
    const char *first = builder->types.count ? builder->types.items[0] : "";
    if (*name == 'W') return arena_format(builder->arena, "%c%u", *first, 2 * part_bits(first));
    return *name == 'T' ? first : *name == 'F' ? builder->types.items[builder->types.count - 1] : name;
}

static inline unsigned register_bits(const char *type)
{
    unsigned bits = part_bits(type) * part_count(type);
    return bits == 8 ? 16 : bits;
}

static inline const char *add_input(FormBuilder *builder, const char *type, bool in_matrix)
{
    unsigned row = builder->form.input_count++, bits = register_bits(type);
    for (unsigned i = 0; i < CASES; i++) {
        uint64_t random = scramble((uint64_t)row * CASES + i);
        unsigned edge = row == 0 ? i % EDGES : row == 1 ? i / EDGES : random % EDGES;
        if (in_matrix) edge = i >= CASES / 8 || random % 61 ? EDGES : random / 61 % EDGES;
        if (!in_matrix && i >= EDGES * EDGES) edge = EDGES;
        builder->form.inputs[row * CASES + i] =
            make_case(type, edge, random, in_matrix && (i < CASES / 8 || i >= CASES / 4));
    }
    const char *format =
        bits == 1 ? ".reg .pred %%i%1$u; ld.global.b32 %%x, [%%in+%3$u]; setp.ne.b32 %%i%1$u, %%x, 0; // %2$u"
                  : ".reg .b%2$u %%i%1$u; ld.global.b%2$u %%i%1$u, [%%in+%3$u];";
    LIST_PUSH(builder->arena, builder->before, arena_format(builder->arena, format, row, bits, row * CASES * 8));
    return arena_format(builder->arena, "%%i%u", row);
}

static inline const char *add_result(FormBuilder *builder, const char *type)
{
    Arena *arena = builder->arena;
    unsigned row = builder->form.result_count++, bits = register_bits(type), offset = row * CASES * 8;
    const char *name = arena_format(arena, "%%o%u", row);
    STRINGS_ADD(arena, builder->before, bits == 1 ? ".reg .pred" : arena_format(arena, ".reg .b%u", bits), name, ";");
    LIST_PUSH(arena, builder->after,
              bits == 1 ? arena_format(arena, "selp.b32 %%x, 1, 0, %s; st.global.b32 [%%out+%u], %%x;", name, offset)
                        : arena_format(arena, "st.global.b%u [%%out+%u], %s;", bits, offset, name));
    return name;
}

// The word in memory is an input, and what is left there a result.
static inline const char *add_memory(FormBuilder *builder, const char *type)
{
    Arena *arena = builder->arena;
    const char *place = strstr(builder->form.text, "shared") ? "%box" : "%in",
               *space = place[1] == 'b' ? "shared" : "global";
    const char *old = add_input(builder, type, false);
    unsigned bits = register_bits(type);
    LIST_PUSH(arena, builder->before, arena_format(arena, "st.%s.b%u [%s], %s;", space, bits, place, old));
    LIST_PUSH(arena, builder->after,
              arena_format(arena, "ld.volatile.%s.b%u %%o%u, [%s];", space, bits, builder->form.result_count, place));
    add_result(builder, type);
    return arena_format(arena, "[%s]", place);
}

static inline void add_operand(FormBuilder *builder, const char *word, bool is_result)
{
    Arena *arena = builder->arena;
    if (string_equals(word, "carry")) {
        STRINGS_ADD(arena, builder->before, "selp.b32 %x, 1, 0,", add_input(builder, "pred", false),
                    "; add.cc.u32 %x, %x, -1;");
        LIST_PUSH(arena, builder->after, arena_format(arena, "addc.u32 %%o%u, 0, 0;", builder->form.result_count));
        add_result(builder, "u32");
        return;
    }
    const char *star = strchr(word, '*'), *type = resolve_type(builder, star ? star + 1 : word + (*word == '@'));
    StringList parts = {0};
    if (!star && isdigit((unsigned char)*word)) LIST_PUSH(arena, parts, word);
    if (*word == '@') LIST_PUSH(arena, parts, add_memory(builder, type));
    while (parts.count < (star ? (unsigned)(*word - '0') : 1))
        LIST_PUSH(arena, parts, is_result ? add_result(builder, type) : add_input(builder, type, star));
    LIST_PUSH(arena, builder->operands, arena_format(arena, star ? "{%s}" : "%s", strings_join(arena, parts, ", ")));
}

static inline Form make_form(Arena *arena, const char *text, unsigned number)
{
    FormBuilder builder = {
        arena, .form = {.text = text,
                        .inputs = ARENA_NEW(arena, uint64_t,
                                            (size_t)(strchr(text, '*') ? MOST_VALUES : MOST_SCALARS) * CASES)}};
    StringList words = string_split(arena, text, " "), modifiers = string_split(arena, words.items[0], ".");
    for (uint32_t i = 1; i < modifiers.count; i++) {
        const char *word = modifiers.items[i];
        bool is_type = strchr("bsufet", *word) && isdigit((unsigned char)word[1 + (word[1] == 'f')]) &&
                       !string_ends_with(word, "4e");
        if (is_type || string_equals(word, "pred")) LIST_PUSH(arena, builder.types, word);
    }
    for (uint32_t i = 1; i < words.count; i++) add_operand(&builder, words.items[i], i == 1);
    builder.form.kernel = arena_format(
        arena,
        ".visible .entry k%u(.param .u64 inputs, .param .u64 results) {\n"
        ".reg .b32 %%x, %%y, %%box; .reg .b64 %%in, %%out; .shared .align 8 .b8 boxes[%u];\n"
        "mov.b32 %%x, %%tid.x; mov.b32 %%y, %%ctaid.x; mov.b32 %%box, boxes; mad.lo.u32 %%box, %%x, 8, %%box;\n"
        "mad.lo.u32 %%x, %%y, %u, %%x; ld.param.b64 %%in, [inputs]; ld.param.b64 %%out, [results];\n"
        "mad.wide.u32 %%in, %%x, 8, %%in; mad.wide.u32 %%out, %%x, 8, %%out;\n%s\n%s %s;\n%s\n}\n",
        number, 8 * BLOCK, BLOCK, strings_join(arena, builder.before, "\n"), words.items[0],
        strings_join(arena, builder.operands, ", "), strings_join(arena, builder.after, "\n"));
    return builder.form;
}

typedef struct {
    const char *pattern, *ptx;
    uint64_t digest;
    LIST(Form) forms;
} Family;

// Returns false for a comment or an empty line.
static inline bool read_family(Arena *arena, const char *line, Family *family)
{
    char *rest;
    *family = (Family){.digest = strtoull(line, &rest, 16)};
    if (rest == line) return false;
    family->pattern = arena_text(arena, rest + 1, strcspn(rest + 1, "\r\n"));
    StringList texts = expand(arena, family->pattern), kernels = {0};
    LIST_PUSH(arena, kernels, PTX_START);
    for (uint32_t i = 0; i < texts.count; i++) {
        LIST_PUSH(arena, family->forms, make_form(arena, texts.items[i], i));
        LIST_PUSH(arena, kernels, family->forms.items[i].kernel);
    }
    family->ptx = strings_join(arena, kernels, "");
    return true;
}

#endif
