#include "check/witness/falsify.h"

enum { MAX_FAILED_REPLAYS = 6, MAX_UNFINISHED_REPLAYS = 2, MAX_COPIES = 3, SEEDED_ATTEMPTS = 2 };

// Returns whether it found a witness that replay accepts, or one for a line that has its finding.
static bool attempt_once(Falsifier *falsifier, Obligation *obligation, unsigned attempt, const Wide *seed)
{
    Search *search = &falsifier->search;
    search->choice.multiple_of = 1;
    search->choice.limits = NULL;
    uint32_t site = search_attempt(search, obligation, attempt, true, seed);
    if (site == NO_INDEX) return false;
    bool is_reported = grade_witness(falsifier, obligation, site);
    falsifier->failed_replays += !is_reported;
    return is_reported;
}

static bool is_worth_trying(const Falsifier *falsifier, const Obligation *obligation)
{
    return obligation_is_open(obligation) && !obligation->ambiguity && falsifier->failed_replays < MAX_FAILED_REPLAYS &&
           falsifier->unfinished_replays < MAX_UNFINISHED_REPLAYS;
}

// Unrolling and inlining repeat an expression. A few of the copies, other ones at each attempt, stand for all.
static bool is_sampled_copy(const Falsifier *falsifier, uint32_t index, unsigned attempt)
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
    return copies <= MAX_COPIES || (before + attempt) % (copies / MAX_COPIES + 1) == 0;
}

void falsify_want_open_sites(Falsifier *falsifier)
{
    Search *search = &falsifier->search;
    const Obligations *obligations = falsifier->obligations;
    const Ssa *ssa = search->model->ssa;
    // A float that is too large goes wrong where it is converted, though its users have the obligations.
    for (uint32_t v = 0; v < ssa->values.count; v++) search->is_wanted[v] = value_converts_float(ssa_value(ssa, v));
    for (uint32_t i = 0; i < obligations->list.count; i++)
        search->is_wanted[obligations->list.items[i].value] |= obligation_is_open(&obligations->list.items[i]);
}

void falsify_obligations(Falsifier *falsifier, unsigned first_attempt, unsigned end_attempt, uint64_t work)
{
    Search *search = &falsifier->search;
    const Obligations *obligations = falsifier->obligations;
    uint64_t limit = search->trial.work + work;
    falsify_want_open_sites(falsifier);
    for (unsigned attempt = first_attempt; attempt < end_attempt; attempt++)
        for (uint32_t i = 0; i < obligations->list.count && search->trial.work < limit; i++) {
            Obligation *obligation = &obligations->list.items[i];
            if (!is_worth_trying(falsifier, obligation)) continue;
            uint64_t before = search->trial.work;
            // Looking for copies walks the list, which is work too.
            search->trial.work += obligations->list.count / 4;
            if (is_sampled_copy(falsifier, i, attempt) && attempt_once(falsifier, obligation, attempt, NULL))
                limit += search->trial.work - before;
        }
}

void falsify_from_seed(Falsifier *falsifier, Obligation *obligation, const Wide *seed)
{
    for (unsigned attempt = 0; attempt < SEEDED_ATTEMPTS && is_worth_trying(falsifier, obligation); attempt++)
        attempt_once(falsifier, obligation, attempt, seed);
}
