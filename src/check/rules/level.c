// How soon a user will meet a fault, and what limit the kernel has because of it.
#include "check/model/plausible.h"
#include "check/prove/suggest.h"
#include "check/rules/rule.h"

// Adds the input that a comparison equates with something made of constant and stated ones.
static void note_equation(const Search *search, PredicateResult implied, InputSet constant, InputSet *stated)
{
    const Value *comparison = search_value(search, implied.predicate);
    for (unsigned i = 0; comparison->operation.mode == (implied.holds ? COMPARE_EQ : COMPARE_NE) && i < 2; i++) {
        uint32_t input = model_input_of(search->model, search_value(search, comparison->arguments[i]));
        if (input != NO_INDEX && !(search_influence(search, comparison->arguments[!i])->data & ~(constant | *stated)))
            *stated |= search->influences->of_input[input];
    }
}

InputSet level_stated_inputs(const Search *search, const Symbolic *symbolic)
{
    const Model *model = search->model;
    InputSet constant = 0, stated = 0;
    for (uint32_t i = 0; i < model->inputs.count; i++) {
        const Input *input = model_input(model, i);
        if (input->kind == SOURCE_POINTER || input->full_range.low == input->full_range.high)
            constant |= search->influences->of_input[i];
    }
    // One equation may rest on another, as `gridDim.x == n / 256` does on `n == 1024`.
    for (InputSet before = 1; before != stated;) {
        before = stated;
        for (uint32_t v = 0; v < ssa_block(model->ssa, 0)->end; v++) {
            const Value *value = search_value(search, v);
            if (value->kind != VALUE_ASSUME) continue;
            ImpliedComparisons implied = symbolic_implied_comparisons(symbolic, value->arguments[0], true);
            for (unsigned i = 0; i < implied.count; i++) note_equation(search, implied.items[i], constant, &stated);
        }
    }
    return stated ? stated | constant : 0;
}

bool level_is_stated(const Search *search, InputSet stated, uint32_t value)
{
    const InputSet *of_input = search->influences->of_input;
    // An index takes every value below its size.
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (stated & of_input[special_on_axis(FAMILY_BLOCK_SIZE, axis)])
            stated |= of_input[special_on_axis(FAMILY_THREAD_INDEX, axis)];
        if (stated & of_input[special_on_axis(FAMILY_GRID_SIZE, axis)])
            stated |= of_input[special_on_axis(FAMILY_BLOCK_INDEX, axis)];
    }
    return stated && !(search_influence(search, value)->steering & ~(stated | of_input[SPECIAL_LANEID]));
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
                        bytes_text(arena, (double)effect->exact_offset));
}

static Wide workload_bytes(const Evidence *evidence, const Launch *launch)
{
    Wide bytes = 0;
    for (uint32_t i = 0; i < launch->buffer_count; i++) bytes += launch->buffers[i].bytes;
    if (!evidence->grade.workload) return bytes;
    return evidence->grade.workload_is_witness ? wide_max(bytes, evidence->grade.workload->bytes)
                                               : evidence->grade.workload->bytes;
}

// A kernel may see only a thin tensor, such as each token's time step, while its caller holds far wider ones that
// would grow with it. Returns what the largest of those would take.
static double companion_bytes(const Evidence *evidence, const Finding *finding)
{
    const HostLaunch *host = evidence->grade.host.launch;
    double most = 0;
    for (uint32_t i = 0; host && evidence->grade.workload_is_witness && i < finding->launch.buffer_count; i++) {
        const HostBuffer *recorded = host_buffer_of(host, &finding->launch, i);
        if (!recorded || !recorded->bytes || finding->launch.buffers[i].bytes / 2 < recorded->bytes) continue;
        double growth = (double)finding->launch.buffers[i].bytes / (double)recorded->bytes;
        if (growth * (double)recorded->companion_bytes > most) most = growth * (double)recorded->companion_bytes;
    }
    return most;
}

void level_grade_wrap(const Evidence *evidence, Finding *finding)
{
    static const char *const EXPLANATIONS[] = {
        [OBSTACLE_SHAPE] =
            "it takes an odd shape or argument, such as rows with gaps between them or a very short side",
        [OBSTACLE_SIZES_ALONE] =
            "the value does not grow with the work, so the sizes in it would have to be that large",
        [OBSTACLE_ENTRY] = "it takes a loaded index of 2^24 or more",
        [OBSTACLE_TRIPS] = "it takes a thread that runs a loop more than 2^18 times",
        [OBSTACLE_MEMORY] = "with ordinary shapes it takes a buffer beyond --max-buffer"};
    finding->limit = describe_limit(evidence, finding);
    finding->assumption = suggest_assumption(evidence->arena, evidence->symbolic, evidence->obligation,
                                             range_of_type(finding->bits, finding->is_signed).high);
    if (!evidence->grade.workload && evidence->grade.host.launch && evidence->grade.obstacle == OBSTACLE_SHAPE)
        finding->oddity = "it takes other widths or arguments than the recorded launches have";
    else if (!evidence->grade.workload)
        finding->oddity = EXPLANATIONS[evidence->grade.obstacle];
    else if (workload_bytes(evidence, &finding->launch) > evidence->memory)
        finding->oddity = arena_format(evidence->arena, "it takes more than the %s of --memory",
                                       bytes_text(evidence->arena, (double)evidence->memory));
    else if (companion_bytes(evidence, finding) > (double)evidence->memory)
        finding->oddity =
            arena_format(evidence->arena, "a tensor of as many rows, which another launch has, would take %s",
                         bytes_text(evidence->arena, companion_bytes(evidence, finding)));
}

// How far a loaded index must grow says little, least of all if it was not recorded. What counts is whether the table
// that it points into must grow too.
static HostFinding host_finding(const Evidence *evidence, const Finding *finding)
{
    HostFinding host = evidence->grade.host;
    if (!host.grown || !evidence->grade.workload_is_witness) return host;
    const HostBuffer *table = host_buffer_of(host.launch, &finding->launch, finding->effect.buffer);
    uint32_t grown = evidence->grade.workload->sizes.items[0].variable;
    if (!table || !table->bytes || !choice_input(&evidence->search->choice, grown)->is_loaded) return host;
    host.growth = (double)finding->launch.buffers[finding->effect.buffer].bytes / (double)table->bytes;
    if (host.growth <= 1) host.reach = REACH_ENTRIES;
    return host;
}

void level_finish(const Evidence *evidence, Finding *finding)
{
    const Search *search = evidence->search;
    bool is_stated = level_is_stated(search, level_stated_inputs(search, evidence->symbolic), evidence->event.site);
    bool is_recorded = evidence->grade.host.reach == REACH_RECORDED, is_made = is_stated || is_recorded;
    if (!finding->oddity) finding->oddity = evidence->grade.oddity;
    if (is_made || search->choice.with_edges) finding->oddity = NULL;
    finding->level = finding->oddity ? LEVEL_WARNING : is_made || !search->choice.with_edges ? LEVEL_ERROR : LEVEL_NOTE;
    finding->host = host_finding(evidence, finding);
    finding->workload_bytes = (uint64_t)workload_bytes(evidence, &finding->launch);
    const char *sizes = !is_made || finding->rule == RULE_POINTER_TRUNCATION ? summary_of_sizes(evidence)
                        : is_recorded                                        ? "the recorded launch"
                                                                             : "the stated launch";
    finding->workload =
        arena_format(evidence->arena, "%s: %s", bytes_text(evidence->arena, (double)finding->workload_bytes), sizes);
    summary_mark_arguments(evidence, &finding->launch);
}

const char *wrap_consequence(const Evidence *evidence)
{
    const Value *site = search_value(evidence->search, evidence->event.site);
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
