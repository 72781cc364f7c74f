// Picks out what a reader needs of a witness: its large sizes, and the arguments that have a part in the fault.
#include "base/grouped.h"
#include "check/model/plausible.h"
#include "check/rules/rule.h"

enum { MOST_SIZES_NAMED = 4, FEW_ARGUMENTS = 6 };

static InputSet relevant_inputs(const Evidence *evidence)
{
    const Search *search = evidence->search;
    InputSet inputs = search_influence(search, evidence->event.site)->steering | search_moving_inputs(search) |
                      search_target_inputs(search);
    if (!evidence->grade.host.grown) return inputs;
    uint32_t grown = evidence->grade.workload->sizes.items[0].variable;
    return inputs | search->influences->of_input[choice_input_of(&search->choice, grown)];
}

static const char *size_text(Arena *arena, const Choice *choice, uint32_t variable)
{
    const Input *input = choice_input(choice, variable);
    const char *count = grouped_text(arena, choice->values[variable]);
    const Region *table = model_holder(choice->model, input);
    if (!input->is_loaded || !table || table->kind == REGION_PARAMETER)
        return arena_format(arena, "%s = %s", input->name, count);
    if (choice_is_step(choice, variable))
        return arena_format(arena, "entries of %s that are %s apart", table->name, count);
    if (!table->record_bytes && table->type && table->type->bytes == input->bytes)
        return arena_format(arena, "%s[%llu] = %s", table->name, (unsigned long long)(input->offset / input->bytes),
                            count);
    return arena_format(arena, "an entry of %s in %s", count, table->name);
}

const char *summary_size_name(Arena *arena, const Choice *choice, uint32_t variable)
{
    const Input *input = choice_input(choice, variable);
    const Region *table = model_holder(choice->model, input);
    if (!input->is_loaded || !table || table->kind == REGION_PARAMETER) return arena_format(arena, "%s", input->name);
    return arena_format(arena, choice_is_step(choice, variable) ? "a gap in %s" : "an entry of %s", table->name);
}

static const Choice *workload_of(const Evidence *evidence)
{
    return evidence->grade.workload ? &evidence->grade.workload->smallest : &evidence->search->choice;
}

// The sizes above 32 that bear on the fault. An ordinary workload's leading size comes first, however small.
static uint32_t list_large_sizes(const Evidence *evidence, InputSet relevant, uint32_t *variables)
{
    const Search *search = evidence->search;
    const Choice *choice = workload_of(evidence);
    uint32_t count = 0, leading = evidence->grade.workload && evidence->grade.workload->sizes.count
                                      ? evidence->grade.workload->sizes.items[0].variable
                                      : NO_INDEX;
    for (uint32_t variable = 0; variable < choice_variable_count(choice) && count < MAX_VARIABLES; variable++) {
        uint32_t input = choice_input_of(choice, variable);
        bool is_chosen = !evidence->grade.workload;
        for (uint32_t i = 0; !is_chosen && i < evidence->grade.workload->sizes.count; i++)
            is_chosen = evidence->grade.workload->sizes.items[i].variable == variable;
        bool is_relevant = variable_is_builtin(variable) ? special_family(variable) == FAMILY_GRID_SIZE
                                                         : search_is_among(search, variable, relevant);
        bool is_size = is_chosen || search->roles->of_input[input].role == INPUT_SIZE;
        if (!is_relevant || !is_size || !choice_is_free(choice, variable) ||
            (choice->values[variable] <= ORDINARY_SIZE && variable != leading))
            continue;
        variables[count++] = variable;
        if (variable == leading) variables[count - 1] = variables[0], variables[0] = variable;
    }
    return count;
}

const char *summary_of_sizes(const Evidence *evidence)
{
    Arena *arena = evidence->arena;
    const Choice *choice = workload_of(evidence);
    if (evidence->grade.host.grown) return size_text(arena, choice, evidence->grade.workload->sizes.items[0].variable);
    uint32_t variables[MAX_VARIABLES], count = list_large_sizes(evidence, relevant_inputs(evidence), variables);
    if (!count && choice->values[SPECIAL_NCTAID_X] > ORDINARY_SIZE) return size_text(arena, choice, SPECIAL_NCTAID_X);
    if (!count) return "a small launch";
    if (count == 2 && variables[0] == SPECIAL_NCTAID_X && !variable_is_builtin(variables[1]) &&
        evidence->grade.workload && !choice_input(choice, variables[1])->is_loaded)
        return arena_format(arena, "%s rows of %s", grouped_text(arena, choice->values[variables[0]]),
                            grouped_text(arena, choice->values[variables[1]]));
    StringList sizes = {0};
    for (uint32_t i = 0; i < count && i < MOST_SIZES_NAMED; i++)
        STRINGS_ADD(arena, sizes, size_text(arena, choice, variables[i]));
    if (count > MOST_SIZES_NAMED) STRINGS_ADD(arena, sizes, "...");
    return strings_join(arena, sizes, ", ");
}

// Returns how many have a part in the fault.
static uint32_t mark_relevant(const Search *search, InputSet relevant, LaunchField *fields, uint32_t count)
{
    uint32_t marked = 0;
    for (uint32_t i = 0; i < count; i++) {
        LaunchField *field = &fields[i];
        field->matters =
            field->matters && field->kind != SOURCE_POINTER && search_is_among(search, field->input, relevant);
        marked += field->matters;
    }
    return marked;
}

static void mark_fillers(LaunchField *fields, uint32_t count, Wide largest)
{
    for (uint32_t i = 0; i < count; i++)
        fields[i].is_filler =
            fields[i].value >= 0 && fields[i].value <= largest && fields[i].step <= largest && !fields[i].late_from;
}

// Where many arguments have a part in the fault, those with a small value are only there to make a launch.
void summary_mark_arguments(const Evidence *evidence, Launch *launch)
{
    InputSet relevant = relevant_inputs(evidence);
    Wide largest = evidence->grade.workload_is_witness ? ORDINARY_SIZE : 2;
    uint32_t count = mark_relevant(evidence->search, relevant, launch->arguments, launch->argument_count);
    for (uint32_t b = 0; b < launch->buffer_count; b++)
        count += mark_relevant(evidence->search, relevant, launch->buffers[b].fields, launch->buffers[b].field_count);
    if (count > FEW_ARGUMENTS) mark_fillers(launch->arguments, launch->argument_count, largest);
    for (uint32_t b = 0; b < launch->buffer_count; b++) {
        const LaunchBuffer *buffer = &launch->buffers[b];
        // The compiler and the toolkit keep tables of their own, such as `__cudart_i2opi_f`.
        bool is_internal = buffer->is_variable && *buffer->name == '_';
        if (is_internal || count > FEW_ARGUMENTS) mark_fillers(buffer->fields, buffer->field_count, largest);
    }
}
