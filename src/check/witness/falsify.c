#include "check/witness/falsify.h"

enum { MAX_FAILED_REPLAYS = 6, MAX_UNFINISHED_REPLAYS = 2, MAX_ALIKE = 3 };

// Returns whether it settled anything.
static bool pursue(Falsifier *falsifier, Obligation *obligation, unsigned attempt, const Wide *seed)
{
    Search *search = &falsifier->search;
    search->choice.multiple_of = 1;
    search->choice.limits = NULL;
    search->allows_negatives = true;
    uint32_t site = search_attempt(search, obligation, attempt, seed);
    if (site == NO_INDEX) return false;
    bool is_reported = grade_witness(falsifier, obligation, site);
    falsifier->failed_replays += !is_reported;
    return is_reported;
}

static bool is_worth_trying(const Falsifier *falsifier, const Obligation *obligation)
{
    return obligation_is_open(obligation) && !obligation->ambiguity && falsifier->failed_replays < MAX_FAILED_REPLAYS &&
           falsifier->search.unfinished_replays < MAX_UNFINISHED_REPLAYS;
}

// Unrolling and inlining repeat an expression. A few of the copies, other ones at each attempt, stand for all.
static bool stands_for_its_copies(const Falsifier *falsifier, uint32_t index, unsigned attempt)
{
    const Ssa *ssa = falsifier->search.model->ssa;
    const Obligation *all = falsifier->obligations->list.items;
    const Value *own = ssa_value(ssa, all[index].value);
    uint32_t before = 0, copies = 0;
    for (uint32_t i = 0; own->shown_at && own->shown_at->place.line && i < falsifier->obligations->list.count; i++) {
        const Value *other = ssa_value(ssa, all[i].value);
        if (!obligation_is_open(&all[i]) || all[i].demand != all[index].demand || !other->shown_at ||
            other->operation.op != own->operation.op)
            continue;
        if (other->shown_at->place.line != own->shown_at->place.line ||
            other->shown_at->place.column != own->shown_at->place.column)
            continue;
        copies++;
        before += i < index;
    }
    return copies <= MAX_ALIKE || (before + attempt) % (copies / MAX_ALIKE + 1) == 0;
}

void falsify_obligations(Falsifier *falsifier, unsigned first_attempt, unsigned end_attempt, uint64_t work)
{
    uint64_t limit = falsifier->search.trial.work + work;
    const Ssa *ssa = falsifier->search.model->ssa;
    // A float that is too large goes wrong where it is converted, though its users have the obligations.
    for (uint32_t v = 0; v < ssa->values.count; v++)
        falsifier->search.is_wanted[v] = value_converts_float(ssa_value(ssa, v));
    for (uint32_t i = 0; i < falsifier->obligations->list.count; i++)
        falsifier->search.is_wanted[falsifier->obligations->list.items[i].value] |=
            obligation_is_open(&falsifier->obligations->list.items[i]);
    for (unsigned attempt = first_attempt; attempt < end_attempt; attempt++)
        for (uint32_t i = 0; i < falsifier->obligations->list.count && falsifier->search.trial.work < limit; i++) {
            Obligation *obligation = &falsifier->obligations->list.items[i];
            if (!is_worth_trying(falsifier, obligation)) continue;
            uint64_t before = falsifier->search.trial.work;
            falsifier->search.trial.work += falsifier->obligations->list.count / 4;
            if (stands_for_its_copies(falsifier, i, attempt) && pursue(falsifier, obligation, attempt, NULL))
                limit += falsifier->search.trial.work - before;
        }
}

void falsify_from_seed(Falsifier *falsifier, Obligation *obligation, const Wide *seed)
{
    for (unsigned attempt = 0; attempt < 2 && is_worth_trying(falsifier, obligation); attempt++)
        pursue(falsifier, obligation, attempt, seed);
}
