// How soon a user will meet a fault, and what limit the kernel has because of it.
#include "analysis/plausible.h"
#include "check/rule.h"
#include "check/suggest.h"

enum { MOST_SIZES_NAMED = 4, FEW_ARGUMENTS = 6 };

typedef struct {
    const Search *search;
    InputSet constant, stated;
} Statement;

static void note_equation(void *context, const Value *comparison, bool holds)
{
    Statement *known = context;
    const Model *model = known->search->model;
    const Influences *influences = known->search->influences;
    for (unsigned i = 0; comparison->operation.mode == (holds ? COMPARE_EQ : COMPARE_NE) && i < 2; i++) {
        uint32_t input = model_input_of(model, ssa_argument(model->ssa, comparison, i));
        if (input != NO_INDEX &&
            !(influences->of_value[comparison->arguments[!i]].data & ~(known->constant | known->stated)))
            known->stated |= influences->of_input[input];
    }
}

InputSet level_stated_inputs(const Search *search, const Symbolic *symbolic)
{
    const Model *model = search->model;
    Statement known = {search, 0, 0};
    for (uint32_t i = 0; i < model->inputs.count; i++) {
        const Input *input = model_input(model, i);
        if (input->kind == SOURCE_POINTER || input->full_range.low == input->full_range.high)
            known.constant |= search->influences->of_input[i];
    }
    // One equation may rest on another, as `gridDim.x == n / 256` does on `n == 1024`.
    for (InputSet before = 1; before != known.stated;) {
        before = known.stated;
        for (uint32_t v = 0; v < ssa_block(model->ssa, 0)->end; v++)
            if (ssa_value(model->ssa, v)->kind == VALUE_ASSUME)
                symbolic_visit_comparisons(symbolic, ssa_value(model->ssa, v)->arguments[0], true, note_equation,
                                           &known);
    }
    return known.stated ? known.stated | known.constant : 0;
}

bool level_is_stated(const Search *search, InputSet stated, uint32_t value)
{
    const InputSet *of_input = search->influences->of_input;
    // An index takes every value below its size.
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (stated & of_input[SPECIAL_NTID_X + axis]) stated |= of_input[SPECIAL_TID_X + axis];
        if (stated & of_input[SPECIAL_NCTAID_X + axis]) stated |= of_input[SPECIAL_CTAID_X + axis];
    }
    return stated && !(search->influences->of_value[value].steering & ~(stated | of_input[SPECIAL_LANEID]));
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
    if (!evidence->workload) return bytes;
    return evidence->workload->is_witness ? wide_max(bytes, evidence->workload->bytes) : evidence->workload->bytes;
}

void wrap_grade(Evidence *evidence, Finding *finding)
{
    static const char *const ODDITIES[] = {
        [ODD_SHAPE] = "it takes an odd shape or argument, such as rows with gaps between them or a very short side",
        [ODD_SIZES_ALONE] = "the value does not grow with the work, so the sizes in it would have to be that large",
        [ODD_ENTRY] = "it takes a loaded index of 2^24 or more",
        [ODD_TRIPS] = "it takes a thread that runs a loop more than 2^18 times",
        [ODD_MEMORY] = "with ordinary shapes it takes a buffer beyond --max-buffer"};
    finding->limit = describe_limit(evidence, finding);
    finding->assumption = suggest_assumption(evidence->arena, evidence->symbolic, evidence->obligation,
                                             range_of_type(finding->bits, finding->is_signed).high);
    if (!evidence->workload)
        finding->oddity = ODDITIES[evidence->oddity];
    else if (workload_bytes(evidence, &finding->launch) > evidence->memory)
        finding->oddity = arena_format(evidence->arena, "it takes more than the %s of --memory",
                                       bytes_text(evidence->arena, (double)evidence->memory));
}

// "524,289"
static const char *grouped_text(Arena *arena, Wide count)
{
    const char *text = "";
    for (; count >= 1000; count /= 1000) text = arena_format(arena, ",%03d%s", (int)(count % 1000), text);
    return arena_format(arena, "%s%s", wide_text(count).text, text);
}

static const char *size_text(Arena *arena, const Choice *choice, uint32_t dial)
{
    const Input *input = model_input(choice->model, choice_input_of(choice, dial));
    const char *count = grouped_text(arena, choice->dials[dial]);
    const Region *table = input->region == NO_REGION ? NULL : &choice->model->regions.items[input->region];
    if (!input->is_loaded || !table || table->kind == REGION_PARAMETER)
        return arena_format(arena, "%s = %s", input->name, count);
    if (dial >= choice->model->inputs.count)
        return arena_format(arena, "entries of %s that are %s apart", table->name, count);
    return arena_format(arena, "an entry of %s in %s", count, table->name);
}

static const Choice *workload_of(const Evidence *evidence)
{
    return evidence->workload ? &evidence->workload->smallest : &evidence->search->choice;
}

// The sizes that are large, in an ordinary workload from the one that leads.
static uint32_t list_large_dials(const Evidence *evidence, InputSet relevant, uint32_t *dials)
{
    const Search *search = evidence->search;
    const Choice *choice = workload_of(evidence);
    uint32_t count = 0, leading = evidence->workload && evidence->workload->sizes.count
                                      ? evidence->workload->sizes.items[0].dial
                                      : NO_INDEX;
    for (uint32_t dial = SPECIAL_NCTAID_X; dial < choice_dial_count(choice) && count < MAX_DIALS; dial++) {
        uint32_t input = choice_input_of(choice, dial);
        bool is_chosen = !evidence->workload;
        for (uint32_t i = 0; !is_chosen && i < evidence->workload->sizes.count; i++)
            is_chosen = evidence->workload->sizes.items[i].dial == dial;
        bool is_relevant = dial <= SPECIAL_NCTAID_Z || search->influences->of_input[input] & relevant;
        bool is_size = is_chosen || (is_relevant && search->roles->of_input[input].role == INPUT_SIZE);
        if (!is_relevant || !is_size || !choice_is_free(choice, dial) ||
            (choice->dials[dial] <= ORDINARY_SIZE && dial != leading))
            continue;
        dials[count++] = dial;
        if (dial == leading) dials[count - 1] = dials[0], dials[0] = dial;
    }
    return count;
}

static const char *shape_text(const Evidence *evidence, InputSet relevant)
{
    Arena *arena = evidence->arena;
    const Choice *choice = workload_of(evidence);
    uint32_t dials[MAX_DIALS], count = list_large_dials(evidence, relevant, dials);
    if (!count) return "a small launch";
    if (count == 2 && dials[0] == SPECIAL_NCTAID_X && dials[1] >= SPECIAL_INPUTS && evidence->workload &&
        !model_input(choice->model, choice_input_of(choice, dials[1]))->is_loaded)
        return arena_format(arena, "%s rows of %s", grouped_text(arena, choice->dials[dials[0]]),
                            grouped_text(arena, choice->dials[dials[1]]));
    StringList sizes = {0};
    for (uint32_t i = 0; i < count && i < MOST_SIZES_NAMED; i++)
        STRINGS_ADD(arena, sizes, size_text(arena, choice, dials[i]));
    if (count > MOST_SIZES_NAMED) STRINGS_ADD(arena, sizes, "...");
    return strings_join(arena, sizes, ", ");
}

static bool is_relevant_field(const Search *search, InputSet relevant, const LaunchField *field)
{
    return field->matters && field->kind != SOURCE_POINTER && search->influences->of_input[field->input] & relevant;
}

// Where many arguments have a part in the fault, those with a small value are only there to make a launch.
static void keep_what_matters(const Evidence *evidence, InputSet relevant, Launch *launch)
{
    Wide filler = evidence->workload && evidence->workload->is_witness ? ORDINARY_SIZE : 2;
    uint32_t count = 0;
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t b = 0; b <= launch->buffer_count; b++) {
            LaunchField *fields = b ? launch->buffers[b - 1].fields : launch->arguments;
            for (uint32_t i = 0; i < (b ? launch->buffers[b - 1].field_count : launch->argument_count); i++) {
                LaunchField *field = &fields[i];
                field->matters = is_relevant_field(evidence->search, relevant, field);
                if (!pass) count += field->matters;
                field->is_filler = count > FEW_ARGUMENTS && field->value >= 0 && field->value <= filler &&
                                   field->step <= filler && !field->late_from;
            }
        }
}

void level_finish(const Evidence *evidence, Finding *finding)
{
    const Search *search = evidence->search;
    InputSet relevant = search->influences->of_value[evidence->event.site].steering | search_moving_inputs(search) |
                        search_aimed_inputs(search);
    bool is_stated = level_is_stated(search, level_stated_inputs(search, evidence->symbolic), evidence->event.site);
    if (is_stated || search->choice.with_edges) finding->oddity = NULL;
    finding->level = finding->oddity                           ? LEVEL_WARNING
                     : is_stated || !search->choice.with_edges ? LEVEL_ERROR
                                                               : LEVEL_NOTE;
    finding->workload_bytes = (uint64_t)workload_bytes(evidence, &finding->launch);
    finding->workload = arena_format(
        evidence->arena, "%s: %s", bytes_text(evidence->arena, (double)finding->workload_bytes),
        is_stated && finding->rule != RULE_POINTER_TRUNCATION ? "the stated launch" : shape_text(evidence, relevant));
    keep_what_matters(evidence, relevant, &finding->launch);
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
