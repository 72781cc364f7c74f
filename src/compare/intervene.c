// Finds a cause in float arithmetic by experiment: it switches one optimisation off in both builds, and if they then
// agree, bisects for the lines at which that is needed.
#include <stdlib.h>

#include "compare/inquiry.h"

enum { MOST_CULPRITS = 8, MOST_SINGLES = 16 };

typedef struct {
    unsigned changes;
    bool is_for_gpu;
    const char *cause, *message, *experiment, *fix;
} Hypothesis;

#define FUSING                                                                                                         \
    "fma-contraction", "a multiplication and an addition are fused on one side, and rounded apart on the other"
#define FUSING_FIX                                                                                                     \
    "build with -fmad=false, or choose at this line: fmaf(a, b, c) always fuses, and __fmul_rn(a, b) + c never does"
#define FLUSHING "flush-to-zero", "a subnormal number becomes zero in one build"

static const Hypothesis HYPOTHESES[] = {
    {CHANGE_ROUND_CORRECTLY, false, "approximate-instruction", "a division or a root is approximate in one build",
     "rounded correctly",
     "add -prec-div=true -prec-sqrt=true after --use_fast_math, or write __fdiv_rn or __fsqrt_rn here"},
    {CHANGE_KEEP_SUBNORMALS, false, FLUSHING, "subnormals kept",
     "add -ftz=false after --use_fast_math, or give both builds -ftz=true"},
    {CHANGE_UNFUSE, false, FUSING, "nothing fused", FUSING_FIX},
    {CHANGE_ROUND_CORRECTLY | CHANGE_KEEP_SUBNORMALS, false, FLUSHING,
     "subnormals kept and divisions rounded correctly",
     "add -ftz=false -prec-div=true -prec-sqrt=true after --use_fast_math"},
    {CHANGE_UNFUSE_LATE, true, FUSING, "nothing fused by the assembler", FUSING_FIX},
    {CHANGE_FUSE_LATE, true, FUSING, "everything fused", FUSING_FIX},
};

typedef struct {
    Inquiry *inquiry;
    const Hypothesis *hypothesis;
    bool is_for_value; // only the first value that differs must agree, and not the whole launch
} Experiment;

// Returns whether the sides agree with the changes made at these lines, or at all if there are none.
static bool try_lines(const Experiment *experiment, StringList lines, const LaunchRecord *answers[2])
{
    Inquiry *inquiry = experiment->inquiry;
    TrialRequest request = {experiment->hypothesis->changes, lines, .probe = inquiry->position, .bytes = inquiry->bytes,
                            .seconds = inquiry->seconds};
    const char *results[2];
    for (int side = 0; side < 2; side++) {
        answers[side] =
            side_is_gpu(&inquiry->sides[side]) ? inquiry->plain[side] : inquiry_trial(inquiry, side, request);
        results[side] = experiment->is_for_value ? answers[side]->value : answers[side]->digest;
    }
    return *results[0] && !answers[0]->has_faulted && string_equals(results[0], results[1]);
}

static bool agree_with(const Experiment *experiment, FloatLineList culprits, const FloatLine *more, uint32_t count)
{
    StringList keys = {0};
    FOR_EACH (culprit, culprits) LIST_PUSH(experiment->inquiry->arena, keys, culprit->key);
    for (uint32_t i = 0; i < count; i++) LIST_PUSH(experiment->inquiry->arena, keys, more[i].key);
    const LaunchRecord *answers[2];
    return try_lines(experiment, keys, answers);
}

// Libraries' lines come first and the user's earliest line last, since bisection finds the last that is needed first.
static int compare_lines(const void *a, const void *b)
{
    const FloatLine *first = a, *second = b;
    int by_owner = second->place.in_toolkit - first->place.in_toolkit,
        by_file = strcmp(second->place.file, first->place.file);
    return by_owner ? by_owner : by_file ? by_file : (int)second->place.line - (int)first->place.line;
}

static FloatLineList lines_of(Arena *arena, const LaunchRecord *const answers[2])
{
    FloatLineList lines = {0};
    NameTable *seen = NULL;
    for (int side = 0; side < 2; side++)
        FOR_EACH (line, answers[side]->lines)
            if (names_add(arena, &seen, line->key)) LIST_PUSH(arena, lines, *line);
    if (lines.count) qsort(lines.items, lines.count, sizeof(FloatLine), compare_lines);
    return lines;
}

// All of `lines` together make the builds agree. Returns whether the culprits do.
static bool bisect(const Experiment *experiment, FloatLineList lines, FloatLineList *culprits)
{
    while (lines.count && culprits->count < MOST_CULPRITS) {
        uint32_t failing = 0, agreeing = lines.count;
        while (agreeing - failing > 1) {
            uint32_t middle = failing + (agreeing - failing) / 2;
            *(agree_with(experiment, *culprits, lines.items, middle) ? &agreeing : &failing) = middle;
        }
        lines.count = agreeing - 1;
        LIST_PUSH(experiment->inquiry->arena, *culprits, lines.items[lines.count]);
        if (!lines.count || agree_with(experiment, *culprits, NULL, 0)) return true;
    }
    return false;
}

// Tries each line alone. Bisection can miss it, since changing a library's line affects all of that line's callers.
static bool find_single(const Experiment *experiment, FloatLineList lines, FloatLineList *culprits)
{
    for (uint32_t i = 0; lines.count > 1 && lines.count <= MOST_SINGLES && i < lines.count; i++) {
        if (!agree_with(experiment, (FloatLineList){0}, &lines.items[i], 1)) continue;
        *culprits = (FloatLineList){&lines.items[i], 1, 1};
        return true;
    }
    return false;
}

static void conclude(const Experiment *experiment, FloatLineList culprits, bool is_complete)
{
    Inquiry *inquiry = experiment->inquiry;
    const Hypothesis *hypothesis = experiment->hypothesis;
    inquiry_conclude(inquiry, hypothesis->cause, &culprits.items[0].place, hypothesis->message, hypothesis->fix);
    for (uint32_t i = 1; i < culprits.count; i++)
        LIST_PUSH(inquiry->arena, inquiry->difference.other_lines, culprits.items[i].place);
    const char *where = !is_complete ? "these lines and more" : culprits.count > 1 ? "these lines" : "this line";
    inquiry->difference.proof = arena_format(inquiry->arena, "with %s at %s, %s", hypothesis->experiment, where,
                                             experiment->is_for_value ? "this value agrees, though others still differ"
                                                                      : "the whole launch agrees");
}

static bool run_experiment(const Experiment *experiment, bool *has_lines)
{
    const LaunchRecord *answers[2];
    bool all_agree = try_lines(experiment, (StringList){0}, answers), is_complete = true;
    FloatLineList lines = lines_of(experiment->inquiry->arena, answers), culprits = {0};
    *has_lines = lines.count;
    if (all_agree) is_complete = bisect(experiment, lines, &culprits);
    if (culprits.count != 1 && find_single(experiment, all_agree ? culprits : lines, &culprits)) is_complete = true;
    if (culprits.count) conclude(experiment, culprits, is_complete);
    return culprits.count;
}

bool cause_by_intervention(Inquiry *inquiry)
{
    bool is_pointless[COUNT_OF(HYPOTHESES)] = {0};
    // First the whole launch must agree. Failing that, the first value that differs will do.
    for (int pass = 0; pass < (inquiry->position ? 2 : 1); pass++) {
        for (size_t i = 0; i < COUNT_OF(HYPOTHESES); i++) {
            if (is_pointless[i] || HYPOTHESES[i].is_for_gpu != side_is_gpu(&inquiry->sides[1])) continue;
            bool has_lines;
            if (run_experiment(&(Experiment){inquiry, &HYPOTHESES[i], .is_for_value = pass == 1}, &has_lines))
                return true;
            is_pointless[i] = !has_lines;
        }
    }
    return false;
}
