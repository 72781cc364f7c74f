#include "check/join/entries.h"

static bool is_entry(const Choice *choice, uint32_t variable)
{
    const Input *input = choice_input(choice, variable);
    return input->is_loaded && model_holder(choice->model, input)->kind != REGION_PARAMETER;
}

static bool is_large_entry(const Search *search, const FaultyLine *line, uint32_t variable)
{
    return is_entry(&line->choice, variable) && line->choice.values[variable] > ORDINARY_SIZE && !line->counter &&
           search_is_among(search, variable, search_influence(search, line->operand)->data);
}

bool entries_are_large(const Falsifier *falsifier, uint32_t finding)
{
    const FaultyLine *line = &falsifier->lines.items[finding];
    for (uint32_t variable = 0; variable < choice_variable_count(&line->choice); variable++)
        if (is_large_entry(&falsifier->search, line, variable)) return true;
    return false;
}

// One run shows how far the value gets, and it is taken to grow in proportion to the entries.
static void scale_entries(Search *search, const FaultyLine *line, Wide wanted)
{
    launch_run_sample(search, 0);
    Wide reached = search->trial.watched_range.high;
    for (uint32_t variable = 0; reached > 0 && variable < choice_variable_count(&search->choice); variable++) {
        if (!is_large_entry(search, line, variable)) continue;
        Wide own = line->choice.values[variable];
        choice_set(&search->choice, variable,
                   wide_min(wide_ceiling_divide(own * wanted, reached), wide_max(own, ORDINARY_ENTRY - 1)));
    }
}

void entries_take(Falsifier *falsifier, uint32_t finding)
{
    const FaultyLine *line = &falsifier->lines.items[finding];
    const Finding *found = &falsifier->findings.items[finding];
    Choice *choice = &falsifier->search.choice;
    for (uint32_t variable = 0; variable < choice_variable_count(choice); variable++)
        if (is_entry(choice, variable)) choice->values[variable] = line->choice.values[variable];
    choice->late_data = line->choice.late_data;
    if (found->bits == 32 && entries_are_large(falsifier, finding))
        scale_entries(&falsifier->search, line, wide_power(found->bits - found->is_signed) + 4 * EDGE_OVERSHOOT);
}
