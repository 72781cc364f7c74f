// How grave it is that an index wraps, and what limit the kernel has because of it.
#include "analysis/plausible.h"
#include "check/rule.h"
#include "check/suggest.h"

bool wrap_meets_wide_input(const Search *search, uint32_t site, uint32_t operand)
{
    const Influences *influences = search->influences;
    const Influence *of = influences->of_value;
    InputSet block = 0;
    for (uint32_t axis = 0; axis < 3; axis++) block |= influences->of_input[SPECIAL_CTAID_X + axis];
    return (of[operand].data | of[site].data) & influences->wide || of[site].is_compared_to_wide ||
           block & of[operand].data & influences->beside_wide;
}

static bool serves_grid_stride_loop(const Search *search, uint32_t site)
{
    const Ssa *ssa = search->model->ssa;
    const Influence *of = search->influences->of_value;
    InputSet grid = 0, own = of[site].data;
    for (uint32_t axis = 0; axis < 3; axis++) {
        InputSet size = search->influences->of_input[SPECIAL_NCTAID_X + axis];
        if (own & (size | search->influences->of_input[SPECIAL_CTAID_X + axis])) grid |= size;
    }
    for (uint32_t v = ssa->first_computed; v < ssa->values.count; v++)
        if (ssa_is_loop_phi(ssa, ssa_value(ssa, v)) && of[v].data & grid) return true;
    return false;
}

bool wrap_needs_huge_grid(const Search *search, uint32_t site)
{
    return choice_thread_count(&search->choice) > MODEST_GRID_THREADS && serves_grid_stride_loop(search, site);
}

bool wrap_is_graver_on_modest_grid(const Search *search, uint32_t site, unsigned argument)
{
    return wrap_needs_huge_grid(search, site) &&
           wrap_meets_wide_input(search, site, ssa_value(search->model->ssa, site)->arguments[argument]);
}

static const char *size_text(Arena *arena, Wide bytes)
{
    unsigned unit = bytes >> 30 ? 30 : 20;
    return arena_format(arena, "%.3g %s", (double)bytes / (double)wide_power(unit), unit == 30 ? "GiB" : "MiB");
}

static const char *count_text(Arena *arena, Wide count)
{
    unsigned nearest = wide_bit_length(count + count / 2) - 1;
    if (wide_abs(count - wide_power(nearest)) <= count / 64) return arena_format(arena, "2^%u", nearest);
    bool is_billions = count >= 999500000;
    return arena_format(arena, "about %.3g %s", (double)count / (is_billions ? 1e9 : 1e6),
                        is_billions ? "billion" : "million");
}

static const char *describe_limit(const Evidence *evidence, const Finding *finding)
{
    const Effect *effect = &finding->effect;
    Arena *arena = evidence->arena;
    if (effect->buffer == NO_INDEX || effect->exact_offset >> 28 <= 0 || effect->kind == EFFECT_WRONG_VALUE)
        return arena_format(arena, "values up to 2^%u on this line", finding->bits - finding->is_signed);
    const LaunchBuffer *buffer = &finding->launch.buffers[effect->buffer];
    return arena_format(arena, "up to %s elements of `%s`, %s",
                        count_text(arena, effect->exact_offset / buffer->element_bytes), buffer->name,
                        size_text(arena, effect->exact_offset));
}

void wrap_grade(Evidence *evidence, Finding *finding)
{
    const Value *site = ssa_value(evidence->search->model->ssa, evidence->event.site);
    finding->limit = describe_limit(evidence, finding);
    finding->assumption = suggest_assumption(evidence->arena, evidence->symbolic, evidence->obligation,
                                             range_of_type(finding->bits, finding->is_signed).high);
    bool is_invited =
        wrap_meets_wide_input(evidence->search, evidence->event.site, site->arguments[evidence->event.parting.source]);
    if (finding->culprit == CULPRIT_ATOMIC)
        is_invited = counter_inputs(evidence->search) & evidence->search->influences->wide;
    finding->level =
        is_invited && !wrap_needs_huge_grid(evidence->search, evidence->event.site) ? LEVEL_ERROR : LEVEL_WARNING;
}

const char *wrap_consequence(const Evidence *evidence)
{
    const Value *site = ssa_value(evidence->search->model->ssa, evidence->event.site);
    if (value_keeps_number(site) && OP_FACTS[site->instruction->operation.op].role == ROLE_MEMORY) return "stored";
    switch (site->operation.op) {
    case OP_COMPARE:
    case OP_MIN:
    case OP_MAX: return "compared";
    case OP_DIV:
    case OP_REM:
    case OP_MUL_HIGH: return "divided";
    case OP_SHR: return "shifted";
    case OP_CONVERT: return value_keeps_number(site) ? "used" : "converted";
    default: return "widened";
    }
}
