// Traces a witness back from the site, where wrong bits are first read, to the culprit, where a value first left its
// range. In `(size_t)(a * b + c)` the site is the widening, and the culprit may be the product.
#include "check/lower/lower.h"
#include "check/rules/rule.h"

enum { MAX_WALK = 256, ORDINARY_BITS = 24 };

static bool has_line_in_user_code(const Value *value)
{
    return value->shown_at && value->shown_at->place.line && !value->shown_at->place.in_toolkit;
}

static bool uses(const Value *user, uint32_t v)
{
    for (uint32_t i = 0; i < user->argument_count; i++)
        if (user->arguments[i] == v) return true;
    return false;
}

// Code that the compiler moved has line 0, and a parameter's load has the line of the function's header. For those,
// the line of the first user is shown.
Location diagnose_location(const Ssa *ssa, uint32_t v)
{
    const Value *first = ssa_value(ssa, v), *value = first;
    for (uint32_t user = v + 1; user < ssa->values.count; user++) {
        bool loads_parameter = value->instruction && value->instruction->traits & TRAIT_LOAD &&
                               value->instruction->traits & TRAIT_PARAMETER;
        if (has_line_in_user_code(value) && !loads_parameter) break;
        if (uses(ssa_value(ssa, user), v)) value = ssa_value(ssa, v = user);
    }
    if (!has_line_in_user_code(value) && first->shown_at) value = first;
    if (!value->shown_at) return (Location){0};
    return (Location){value->shown_at->place, (first->instruction ? first : value)->instruction->ptx_line};
}

static bool is_outside(const Trial *trial, uint32_t v, Range range)
{
    const Shadowed *value = &trial->values[v];
    return trial_computed(trial, v) && !(value->flags & SHADOW_RAW) &&
           !range_contains(range, range_of_constant(value->exact));
}

static bool narrows(const Ssa *ssa, const Value *value)
{
    // A load from private memory that is itself to blame has taken the low part of what was stored.
    return value_is(value, OP_NARROW) || (value->kind == VALUE_PURE && exact_cuts_short(value->operation)) ||
           (value->kind == VALUE_LOAD && value->index == NO_INDEX) || value_raises(ssa, value);
}

// The store that a private load got its value from, or NO_INDEX.
static uint32_t source_of_load(const Trial *trial, uint32_t load)
{
    for (uint32_t i = trial->cells.count; i-- > 0;)
        if (trial->cells.items[i].value.exact == trial->values[load].exact) return trial->cells.items[i].store;
    return NO_INDEX;
}

// The argument that was already out of range, or NO_INDEX if this value is the first that is.
static uint32_t earlier_suspect(const Trial *trial, uint32_t v, Range range)
{
    const Value *value = ssa_value(trial->ssa, v);
    if (value->kind == VALUE_LOAD) {
        uint32_t store = value->index == NO_INDEX ? source_of_load(trial, v) : NO_INDEX;
        bool is_whole = store != NO_INDEX && ssa_value(trial->ssa, store)->bits == value->bits;
        return is_whole ? ssa_value(trial->ssa, store)->arguments[1] : NO_INDEX;
    }
    if (narrows(trial->ssa, value)) return NO_INDEX;
    for (uint32_t i = 0; i < value->argument_count; i++) {
        uint32_t argument = value->arguments[i];
        bool is_source = value->kind != VALUE_PHI && !value_is(value, OP_SELECT);
        is_source |= trial->values[argument].exact == trial->values[v].exact || ssa_is_loop_phi(trial->ssa, value);
        // `int back = -radius` is as meant. The fault is in the sum that takes it as unsigned.
        const Value *source = ssa_value(trial->ssa, argument);
        if (value_negates(trial->ssa, source) && value->kind == VALUE_PURE && !range.low) continue;
        if (argument < v && is_source &&
            (source->bits == value->bits || (value_is(value, OP_WIDEN) && range.high <= UINT8_MAX)) &&
            is_outside(trial, argument, range) && (trial->values[argument].exact < 0) == (trial->values[v].exact < 0))
            return argument;
    }
    return NO_INDEX;
}

// Follows the narrow arithmetic back, to see whether any of it starts from a 64-bit input.
static bool has_narrowed_source(const Evidence *evidence, uint32_t first)
{
    const Ssa *ssa = evidence->search->model->ssa;
    uint32_t pending[MAX_WALK] = {first}, count = 1;
    InputSet wide = evidence->search->influences->wide;
    for (int visits = 0; count && visits < MAX_WALK; visits++) {
        uint32_t v = pending[--count];
        const Value *value = ssa_value(ssa, v);
        if (value->kind == VALUE_PURE && narrows(ssa, value) && !value->wraps &&
            search_influence(evidence->search, v)->data & wide)
            return true;
        if (value->kind != VALUE_PHI &&
            (value->kind != VALUE_PURE || exact_reading(value->operation, 0) != READ_LOW_BITS))
            continue;
        for (uint32_t i = 0; i < value->argument_count && count < MAX_WALK; i++)
            if (value->arguments[i] < v && ssa_argument(ssa, value, i)->bits == value->bits)
                pending[count++] = value->arguments[i];
    }
    return false;
}

static bool joins_halves(const Value *site)
{
    return value_is(site, OP_WIDEN) && site->operation.mark == WIDEN_LOW_HALF;
}

// Whether it is a loop's phi plus something, to be the phi on the next trip. C adds to a short as an int.
static bool steps_counter(const Ssa *ssa, uint32_t v)
{
    const Value *sum = ssa_unresized(ssa, ssa_value(ssa, v));
    for (unsigned i = 0; (value_is(sum, OP_ADD) || value_is(sum, OP_OR)) && i < 2; i++) {
        const Value *phi = ssa_unresized(ssa, ssa_argument(ssa, sum, i));
        if (ssa_is_loop_phi(ssa, phi) && phi->bits == ssa_value(ssa, v)->bits &&
            (loops_next_value(ssa, phi) == v || phi->bits < 32))
            return true;
    }
    return false;
}

// What gives a loop's phi its next value, on the trips that change it. Otherwise the value itself.
static uint32_t step_of(const Ssa *ssa, uint32_t phi)
{
    uint32_t step = loops_next_value(ssa, ssa_value(ssa, phi));
    for (int depth = 0; step != NO_INDEX && depth < MAX_WALK; depth++) {
        const Value *choice = ssa_value(ssa, step);
        uint32_t ways = choice->kind == VALUE_PHI     ? choice->argument_count
                        : value_is(choice, OP_SELECT) ? 2
                                                      : 0,
                 latest = phi;
        for (uint32_t i = 0; i < ways; i++)
            if (choice->arguments[i] > latest) latest = choice->arguments[i];
        if (latest == phi) break;
        step = latest;
    }
    return step == NO_INDEX ? phi : step;
}

static void find_culprit(Evidence *evidence)
{
    Trial *trial = &evidence->search->trial;
    const Ssa *ssa = trial->ssa;
    unsigned source = evidence->event.divergence.source;
    const Value *site = ssa_value(ssa, evidence->event.site);
    evidence->culprit = evidence->event.site;
    evidence->is_narrowed =
        (value_is(site, OP_AND) && !value_resizes(site)) || type_is_float(site->operation.from) || joins_halves(site);
    if (site->kind == VALUE_ACCESS || evidence->is_narrowed) return;
    trial->stop_at = evidence->event.diverged_at;
    search_run(evidence->search);
    trial->stop_at = 0;
    uint32_t v = site->arguments[source];
    Reading reading = exact_reading(site->operation, source);
    Range range = range_of_type(exact_read_bits(site->operation, source), reading == READ_SIGNED);
    evidence->is_narrowed = has_narrowed_source(evidence, v);
    for (uint32_t steps = 0, earlier; steps < MAX_WALK && (earlier = earlier_suspect(trial, v, range)) != NO_INDEX;
         steps++)
        v = earlier;
    if (narrows(ssa, ssa_value(ssa, step_of(ssa, v)))) v = step_of(ssa, v);
    // A cast to a byte may be no more than the site's own mask.
    if (exact_cuts_short(site->operation) && !narrows(ssa, ssa_value(ssa, v)) && ssa_value(ssa, v)->bits > 16 &&
        !steps_counter(ssa, v))
        v = evidence->event.site;
    // An input is the culprit only by how the site reads it, as when a negative argument is zero-extended.
    evidence->is_given =
        model_input_of(trial->model, ssa_value(ssa, v)) != NO_INDEX && ssa_value(ssa, v)->kind != VALUE_PURE;
    evidence->culprit = v;
    evidence->is_narrowed |= narrows(ssa, ssa_value(ssa, v)) || has_narrowed_source(evidence, v);
    evidence->is_narrowed &= ssa_value(ssa, v)->bits >= 32 || !steps_counter(ssa, v);
    search_run(evidence->search);
}

Evidence diagnose_evidence(Arena *arena, Search *search, const Obligations *obligations, uint32_t site)
{
    Evidence evidence = {arena, search, obligations->symbolic, .event = *trial_event(&search->trial, site)};
    for (uint32_t i = 0; i < obligations->list.count && !evidence.obligation; i++) {
        const Obligation *obligation = &obligations->list.items[i];
        if (obligation->value == site && obligation->argument == evidence.event.divergence.source)
            evidence.obligation = obligation;
    }
    for (uint32_t i = SPECIAL_INPUTS; i < search->model->inputs.count; i++)
        evidence.needs_negative |= search->choice.values[i] < 0;
    find_culprit(&evidence);
    return evidence;
}

// Every witness is claimed: index-overflow and index-truncation share what the later rules leave.
Rule diagnose_rule(const Evidence *evidence)
{
    Rule claimed = RULE_INDEX_OVERFLOW;
    for (Rule rule = 0; rule < RULE_COUNT; rule++)
        if (rule_definition(rule)->claims && rule_definition(rule)->claims(evidence)) claimed = rule;
    return claimed;
}

Location diagnose_place(const Evidence *evidence)
{
    const Ssa *ssa = evidence->search->model->ssa;
    return diagnose_location(ssa, evidence->is_given ? evidence->event.site : step_of(ssa, evidence->culprit));
}

static Culprit kind_of_culprit(const Evidence *evidence)
{
    const Ssa *ssa = evidence->search->model->ssa;
    const Value *value = ssa_value(ssa, evidence->culprit);
    if (value->kind == VALUE_ACCESS) return CULPRIT_ACCESS;
    if (event_is_negative_offset(&evidence->event) &&
        ssa_value(ssa, evidence->event.site)->operation.natural_sources >> evidence->event.divergence.source & 1)
        return CULPRIT_BORROW;
    if (evidence->is_given) return evidence->event.divergence.exact < 0 ? CULPRIT_ARGUMENT : CULPRIT_SIGN;
    if (value->kind == VALUE_PHI) return ssa_is_loop_phi(ssa, value) ? CULPRIT_COUNTER : CULPRIT_SUM;
    if (value->is_counter) return CULPRIT_ATOMIC;
    if (type_is_float(value->operation.from))
        return evidence->event.divergence.is_rounded ? CULPRIT_ROUNDING : CULPRIT_FLOAT;
    if (joins_halves(value)) return CULPRIT_HALVES;
    if (steps_counter(ssa, evidence->culprit)) return CULPRIT_COUNTER;
    if (narrows(ssa, value)) return CULPRIT_NARROWING;
    uint64_t constant;
    switch (value->operation.op) {
    case OP_MUL: return CULPRIT_PRODUCT;
    case OP_SHL: return ssa_argument(ssa, value, 1)->kind == VALUE_CONSTANT ? CULPRIT_PRODUCT : CULPRIT_SHIFT;
    case OP_AND:
        return value_is_with_constant(ssa, value, OP_AND, &constant) && constant != UINT32_MAX &&
                       evidence->event.cuts_pointer
                   ? CULPRIT_MASK
                   : CULPRIT_NARROWING;
    case OP_SUB:
    case OP_NEG:
    case OP_NOT: return evidence->event.cuts_pointer ? CULPRIT_MASK : CULPRIT_DIFFERENCE;
    case OP_ADD:
    case OP_OR: return evidence->event.divergence.exact < 0 ? CULPRIT_DIFFERENCE : CULPRIT_SUM;
    default: return CULPRIT_SIGN;
    }
}

static const char *name_of(const Evidence *evidence, const Value *value)
{
    const Model *model = evidence->search->model;
    uint32_t number = model_input_of(model, value);
    if (number == NO_INDEX || model_input(model, number)->is_loaded) return NULL;
    return arena_format(evidence->arena, "%s", model_input(model, number)->name);
}

// Ranks a witness by its largest input, in bits: up to 24 count alike, a loaded one counts 4 more, and a negative one
// at least 25. An ordinary workload comes before all of those. Ties go to the one with the smaller buffers.
static uint32_t strangeness(const Evidence *evidence, const Launch *launch)
{
    const Choice *choice = &evidence->search->choice;
    unsigned most = ORDINARY_BITS;
    Wide bytes = 0;
    for (uint32_t i = 0; i < launch->buffer_count; i++) bytes = wide_max(bytes, launch->buffers[i].bytes);
    for (uint32_t variable = SPECIAL_INPUTS; variable < choice_variable_count(choice); variable++) {
        unsigned bits = wide_bit_length(wide_abs(choice->values[variable]));
        if (bits > 1 && choice_input(choice, variable)->is_loaded) bits += 4;
        if (choice->values[variable] < 0 && bits <= ORDINARY_BITS) bits = ORDINARY_BITS + 1;
        if (bits > most) most = bits;
    }
    return (evidence->grade.workload ? 0 : most * 64) + wide_bit_length(bytes);
}

void diagnose_finding(Evidence *evidence, Finding *finding)
{
    const Ssa *ssa = evidence->search->model->ssa;
    const Value *site = ssa_value(ssa, evidence->event.site), *culprit = ssa_value(ssa, evidence->culprit);
    finding->rule = diagnose_rule(evidence);
    finding->location = diagnose_place(evidence);
    if (finding->location.source.file)
        finding->location.source.file = arena_format(evidence->arena, "%s", finding->location.source.file);
    finding->culprit = kind_of_culprit(evidence);
    finding->bits = evidence->event.divergence.bits ? evidence->event.divergence.bits : 32;
    finding->is_signed =
        site->kind == VALUE_PURE && !value_is(site, OP_AND) && !evidence->event.divergence.is_rounded &&
        type_is_signed(type_is_float(site->operation.from) ? site->operation.type : site->operation.from);
    for (uint32_t i = 0; culprit->kind == VALUE_PURE && i < culprit->argument_count && i < 2; i++)
        finding->operands[i] = name_of(evidence, ssa_argument(ssa, culprit, i));
    if (evidence->is_given) finding->operands[0] = name_of(evidence, culprit);
    finding->strangeness = strangeness(evidence, &finding->launch);
    const RuleDefinition *rule = rule_definition(finding->rule);
    if (rule->error_launch == ERROR_IN_ORDINARY_WORKLOAD) level_grade_wrap(evidence, finding);
    rule->describe(evidence, finding);
    level_finish(evidence, finding);
}
