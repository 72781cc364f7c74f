#include "record/extremes.h"

#include <string.h>

// These bound the time that a launch takes, even with 32 KB of parameters.
enum { MOST_SCALARS = 64, MOST_PAIRED_SCALARS = 8, MOST_WORDS = 256 };

// The first measures are products of two factors. These come first among the factors, and the scalar arguments follow.
enum {
    FACTOR_ONE,
    FACTOR_GRID,
    FACTOR_BLOCK = FACTOR_GRID + 3,
    FACTOR_BLOCKS = FACTOR_BLOCK + 3,
    FACTOR_BLOCK_THREADS,
    FACTOR_SHARED_BYTES,
    FIRST_SCALAR,
};

// A struct's fields are not known, so the other measures are the parameters' 32-bit words. They are compared a group at
// a time, which the compiler does with vectors.
enum { WORD_BYTES = 4, GROUP_WORDS = 16 };

// A negative int is read as unsigned, since it may be a size that was truncated. But one as near to zero as -1 stands
// for "none", and would hide every real size. Adding this wraps those round, to rank below 0.
#define SENTINELS (UINT32_C(1) << 16)
#define UNMEASURED_RANK UINT32_MAX

typedef struct {
    uint16_t left, right;
} FactorPair;

struct Extremes {
    LIST(ParameterSpan) scalars; // one that turns out to be a pointer gets a size of 0
    LIST(FactorPair) products;
    uint32_t word_count;
    double *greatest;        // for each product
    uint32_t *greatest_rank; // for each word, in whole groups
    double *leap;            // for each measure

    // Of the latest launch:
    IndexList exceeded;
    uint32_t *words;
    double factors[FIRST_SCALAR + MOST_SCALARS];
};

static bool is_in_pointer(const SeenLaunch *launch, uint32_t offset)
{
    return launch->extents[offset / ADDRESS_BYTES] != 0;
}

static void choose_scalars(Arena *arena, Extremes *extremes, const SeenKernel *build, const SeenLaunch *first)
{
    for (uint32_t i = 0; i < build->parameter_count && extremes->scalars.count < MOST_SCALARS; i++) {
        ParameterSpan span = build->parameters[i];
        if ((span.bytes == sizeof(uint32_t) || span.bytes == sizeof(uint64_t)) && !is_in_pointer(first, span.offset))
            LIST_PUSH(arena, extremes->scalars, span);
    }
}

static void add_product(Arena *arena, Extremes *extremes, uint32_t left, uint32_t right)
{
    LIST_PUSH(arena, extremes->products, (FactorPair){(uint16_t)left, (uint16_t)right});
}

// Indices are mostly a block's number times a stride, or one size times another.
static void choose_products(Arena *arena, Extremes *extremes)
{
    uint32_t scalars = extremes->scalars.count;
    add_product(arena, extremes, FACTOR_BLOCKS, FACTOR_BLOCK_THREADS);
    for (uint32_t factor = FACTOR_GRID; factor < FIRST_SCALAR + scalars; factor++)
        add_product(arena, extremes, factor, FACTOR_ONE);
    for (uint32_t axis = 0; axis < 3; axis++) {
        add_product(arena, extremes, FACTOR_GRID + axis, FACTOR_BLOCK + axis);
        for (uint32_t i = 0; i < scalars; i++) add_product(arena, extremes, FACTOR_GRID + axis, FIRST_SCALAR + i);
    }
    for (uint32_t i = 0; i < scalars && i < MOST_PAIRED_SCALARS; i++)
        for (uint32_t j = 0; j < i; j++) add_product(arena, extremes, FIRST_SCALAR + i, FIRST_SCALAR + j);
    extremes->greatest = ARENA_NEW(arena, double, extremes->products.count);
}

static void choose_words(Arena *arena, Extremes *extremes, const SeenKernel *build)
{
    uint32_t count = seen_parameter_bytes(build) / WORD_BYTES;
    extremes->word_count = count = count < MOST_WORDS ? count : MOST_WORDS;
    extremes->words = ARENA_NEW(arena, uint32_t, count + GROUP_WORDS);
    extremes->greatest_rank = ARENA_NEW(arena, uint32_t, count + GROUP_WORDS);
    for (uint32_t i = 0; i < count + GROUP_WORDS; i++) extremes->greatest_rank[i] = UNMEASURED_RANK;
    for (const ParameterSpan *at = build->parameters; at < build->parameters + build->parameter_count; at++) {
        // What has 8 bytes may be a pair of ints as well.
        uint32_t end = at->bytes < sizeof(uint64_t) ? 0 : (at->offset + at->bytes) / WORD_BYTES;
        for (uint32_t i = (at->offset + WORD_BYTES - 1) / WORD_BYTES; i < end && i < count; i++)
            extremes->greatest_rank[i] = SENTINELS;
    }
}

Extremes *extremes_new(Arena *arena, const SeenKernel *build, const SeenLaunch *first)
{
    Extremes *extremes = ARENA_NEW(arena, Extremes, 1);
    choose_scalars(arena, extremes, build, first);
    choose_products(arena, extremes);
    choose_words(arena, extremes, build);
    extremes->leap = ARENA_NEW(arena, double, extremes_count(extremes));
    extremes->exceeded.items = ARENA_NEW(arena, uint32_t, extremes_count(extremes));
    extremes->factors[FACTOR_ONE] = 1;
    return extremes;
}

uint32_t extremes_count(const Extremes *extremes)
{
    return extremes->products.count + extremes->word_count;
}

static double word_value(uint32_t word)
{
    return word + SENTINELS > SENTINELS ? word : 0;
}

static double scalar_factor(const uint8_t *parameters, ParameterSpan scalar)
{
    if (scalar.bytes == WORD_BYTES) {
        uint32_t word;
        memcpy(&word, parameters + scalar.offset, sizeof word);
        return word_value(word);
    }
    int64_t value = 0;
    if (scalar.bytes) memcpy(&value, parameters + scalar.offset, sizeof value);
    return value > 0 ? (double)value : 0;
}

static void read_launch(Extremes *extremes, const SeenLaunch *launch)
{
    double *factors = extremes->factors;
    factors[FACTOR_BLOCKS] = factors[FACTOR_BLOCK_THREADS] = 1;
    for (int axis = 0; axis < 3; axis++) {
        factors[FACTOR_BLOCKS] *= factors[FACTOR_GRID + axis] = launch->grid[axis];
        factors[FACTOR_BLOCK_THREADS] *= factors[FACTOR_BLOCK + axis] = launch->block[axis];
    }
    factors[FACTOR_SHARED_BYTES] = launch->shared_bytes;
    for (uint32_t i = 0; i < extremes->scalars.count; i++)
        factors[FIRST_SCALAR + i] = scalar_factor(launch->parameters, extremes->scalars.items[i]);
    if (extremes->word_count) memcpy(extremes->words, launch->parameters, extremes->word_count * WORD_BYTES);
}

static double measured(const Extremes *extremes, uint32_t measure)
{
    if (measure >= extremes->products.count) return word_value(extremes->words[measure - extremes->products.count]);
    FactorPair pair = extremes->products.items[measure];
    return extremes->factors[pair.left] * extremes->factors[pair.right];
}

static bool group_exceeds(const uint32_t *words, const uint32_t *greatest_rank)
{
    uint32_t exceeds = 0;
    for (int i = 0; i < GROUP_WORDS; i++) exceeds |= words[i] + SENTINELS > greatest_rank[i];
    return exceeds;
}

static void list_exceeded(Extremes *extremes)
{
    uint32_t *exceeded = extremes->exceeded.items, count = 0, products = extremes->products.count;
    for (uint32_t i = 0; i < products; i++)
        if (measured(extremes, i) > extremes->greatest[i]) exceeded[count++] = i;
    for (uint32_t group = 0; group < extremes->word_count; group += GROUP_WORDS) {
        if (!group_exceeds(extremes->words + group, extremes->greatest_rank + group)) continue;
        for (uint32_t i = group; i < group + GROUP_WORDS; i++)
            if (extremes->words[i] + SENTINELS > extremes->greatest_rank[i]) exceeded[count++] = products + i;
    }
    extremes->exceeded.count = count;
}

Growth extremes_measure(Extremes *extremes, const SeenLaunch *launch)
{
    read_launch(extremes, launch);
    list_exceeded(extremes);
    FOR_EACH (measure, extremes->exceeded)
        if (measured(extremes, *measure) > extremes->leap[*measure]) return GROWTH_LEAP;
    return extremes->exceeded.count ? GROWTH_STEP : GROWTH_NONE;
}

void extremes_drop_pointers(Extremes *extremes, const SeenLaunch *launch)
{
    FOR_EACH (scalar, extremes->scalars)
        if (is_in_pointer(launch, scalar->offset)) scalar->bytes = 0;
    for (uint32_t i = 0; i < extremes->word_count; i++)
        if (is_in_pointer(launch, i * WORD_BYTES)) extremes->greatest_rank[i] = UNMEASURED_RANK;
    extremes_measure(extremes, launch);
}

IndexList extremes_raise(Extremes *extremes)
{
    uint32_t products = extremes->products.count;
    FOR_EACH (measure, extremes->exceeded) {
        if (*measure < products)
            extremes->greatest[*measure] = measured(extremes, *measure);
        else
            extremes->greatest_rank[*measure - products] = extremes->words[*measure - products] + SENTINELS;
    }
    return extremes->exceeded;
}

void extremes_mark_written(Extremes *extremes)
{
    for (uint32_t i = 0; i < extremes_count(extremes); i++) {
        double value = measured(extremes, i), leap = value * 1.25;
        // The launch that first wraps is also the one most likely to kill the process.
        if (value <= UINT32_MAX && leap > UINT32_MAX) leap = UINT32_MAX;
        if (value <= INT32_MAX && leap > INT32_MAX) leap = INT32_MAX;
        if (leap > extremes->leap[i]) extremes->leap[i] = leap;
    }
}
