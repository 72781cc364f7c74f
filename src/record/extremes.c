#include "record/extremes.h"

#include <string.h>

// These bound the time that a launch takes, even with 32 KB of parameters.
enum { MOST_SCALARS = 64, MOST_PAIRED_SCALARS = 8, MOST_WORDS = 192 };

// A measure is the product of two factors. These come first among them, and the parameters' words follow.
enum {
    FACTOR_ONE,
    FACTOR_GRID,
    FACTOR_BLOCK = FACTOR_GRID + 3,
    FACTOR_BLOCKS = FACTOR_BLOCK + 3,
    FACTOR_BLOCK_THREADS,
    FACTOR_SHARED_BYTES,
    FIRST_WORD,
};

// A negative int is read as unsigned, since it may be a size that was truncated. But one as near to zero as -1 stands
// for "none", and would hide every real size.
enum { SENTINELS = 1 << 16 };

typedef struct {
    uint16_t left, right;
} Measure;

struct Extremes {
    LIST(ParameterSpan) words; // one that turns out to hold a pointer gets a size of 0
    LIST(Measure) measures;
    double factors[FIRST_WORD + MOST_WORDS]; // of the latest launch
    double *greatest, *leap;                 // for each measure
};

static bool holds_pointer(const SeenLaunch *launch, ParameterSpan word)
{
    return launch->extents[word.offset / ADDRESS_BYTES] != 0;
}

static void add_word(Arena *arena, Extremes *extremes, const SeenLaunch *first, ParameterSpan word)
{
    if (!holds_pointer(first, word)) LIST_PUSH(arena, extremes->words, word);
}

static bool is_scalar(ParameterSpan parameter)
{
    return parameter.bytes == sizeof(uint32_t) || parameter.bytes == sizeof(uint64_t);
}

// Returns how many of the words are whole arguments, which come first. A struct's fields are not known, so it is read
// as 32-bit words.
static uint32_t choose_words(Arena *arena, Extremes *extremes, const SeenKernel *build, const SeenLaunch *first)
{
    const ParameterSpan *end = build->parameters + build->parameter_count;
    for (const ParameterSpan *at = build->parameters; at < end && extremes->words.count < MOST_SCALARS; at++)
        if (is_scalar(*at)) add_word(arena, extremes, first, *at);
    uint32_t scalars = extremes->words.count;
    for (const ParameterSpan *at = build->parameters; at < end; at++) {
        // What has 8 bytes may be a pair of ints as well.
        if (at->bytes < sizeof(uint64_t)) continue;
        for (uint32_t i = 0; i < at->bytes / sizeof(uint32_t) && extremes->words.count < MOST_WORDS; i++)
            add_word(arena, extremes, first, (ParameterSpan){at->offset + i * 4, sizeof(uint32_t)});
    }
    return scalars;
}

static void add_measure(Arena *arena, Extremes *extremes, uint32_t left, uint32_t right)
{
    LIST_PUSH(arena, extremes->measures, (Measure){(uint16_t)left, (uint16_t)right});
}

// Indices are mostly a block's number times a stride, or one size times another.
static void choose_measures(Arena *arena, Extremes *extremes, uint32_t scalars)
{
    add_measure(arena, extremes, FACTOR_BLOCKS, FACTOR_BLOCK_THREADS);
    for (uint32_t factor = FACTOR_GRID; factor < FIRST_WORD + extremes->words.count; factor++)
        add_measure(arena, extremes, factor, FACTOR_ONE);
    for (uint32_t axis = 0; axis < 3; axis++) {
        add_measure(arena, extremes, FACTOR_GRID + axis, FACTOR_BLOCK + axis);
        for (uint32_t i = 0; i < scalars; i++) add_measure(arena, extremes, FACTOR_GRID + axis, FIRST_WORD + i);
    }
    for (uint32_t i = 0; i < scalars && i < MOST_PAIRED_SCALARS; i++)
        for (uint32_t j = 0; j < i; j++) add_measure(arena, extremes, FIRST_WORD + i, FIRST_WORD + j);
}

Extremes *extremes_new(Arena *arena, const SeenKernel *build, const SeenLaunch *first)
{
    Extremes *extremes = ARENA_NEW(arena, Extremes, 1);
    choose_measures(arena, extremes, choose_words(arena, extremes, build, first));
    extremes->factors[FACTOR_ONE] = 1;
    extremes->greatest = ARENA_NEW(arena, double, extremes->measures.count);
    extremes->leap = ARENA_NEW(arena, double, extremes->measures.count);
    return extremes;
}

uint32_t extremes_count(const Extremes *extremes)
{
    return extremes->measures.count;
}

static double word_value(const uint8_t *parameters, ParameterSpan word)
{
    if (word.bytes == sizeof(uint32_t)) {
        uint32_t value;
        memcpy(&value, parameters + word.offset, sizeof value);
        return value <= UINT32_MAX - SENTINELS ? value : 0;
    }
    int64_t value = 0;
    if (word.bytes) memcpy(&value, parameters + word.offset, sizeof value);
    return value > 0 ? (double)value : 0;
}

static void read_factors(Extremes *extremes, const SeenLaunch *launch)
{
    double *factors = extremes->factors;
    factors[FACTOR_BLOCKS] = factors[FACTOR_BLOCK_THREADS] = 1;
    for (int axis = 0; axis < 3; axis++) {
        factors[FACTOR_BLOCKS] *= factors[FACTOR_GRID + axis] = launch->grid[axis];
        factors[FACTOR_BLOCK_THREADS] *= factors[FACTOR_BLOCK + axis] = launch->block[axis];
    }
    factors[FACTOR_SHARED_BYTES] = launch->shared_bytes;
    for (uint32_t i = 0; i < extremes->words.count; i++)
        factors[FIRST_WORD + i] = word_value(launch->parameters, extremes->words.items[i]);
}

static double measured(const Extremes *extremes, uint32_t index)
{
    Measure measure = extremes->measures.items[index];
    return extremes->factors[measure.left] * extremes->factors[measure.right];
}

Growth extremes_measure(Extremes *extremes, const SeenLaunch *launch)
{
    read_factors(extremes, launch);
    Growth growth = GROWTH_NONE;
    for (uint32_t i = 0; i < extremes->measures.count; i++) {
        double value = measured(extremes, i);
        if (value <= extremes->greatest[i]) continue;
        if (value > extremes->leap[i]) return GROWTH_LEAP;
        growth = GROWTH_STEP;
    }
    return growth;
}

void extremes_drop_pointers(Extremes *extremes, const SeenLaunch *launch)
{
    FOR_EACH (word, extremes->words)
        if (holds_pointer(launch, *word)) word->bytes = 0;
    read_factors(extremes, launch);
}

uint32_t extremes_raise(Extremes *extremes, uint32_t *raised)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < extremes->measures.count; i++) {
        double value = measured(extremes, i);
        if (value <= extremes->greatest[i]) continue;
        extremes->greatest[i] = value;
        raised[count++] = i;
    }
    return count;
}

void extremes_mark_written(Extremes *extremes)
{
    for (uint32_t i = 0; i < extremes->measures.count; i++) {
        double value = measured(extremes, i), leap = value * 1.25;
        // The launch that first wraps is also the one most likely to kill the process.
        if (value <= UINT32_MAX && leap > UINT32_MAX) leap = UINT32_MAX;
        if (value <= INT32_MAX && leap > INT32_MAX) leap = INT32_MAX;
        if (leap > extremes->leap[i]) extremes->leap[i] = leap;
    }
}
