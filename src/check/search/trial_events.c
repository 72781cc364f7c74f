// Keeps the list of sites at which a run went wrong.
#include "check/search/trial.h"

const Event *trial_event(const Trial *trial, uint32_t site)
{
    for (uint32_t i = 0; i < trial->events.count; i++)
        if (trial->events.items[i].site == site) return &trial->events.items[i];
    return NULL;
}

// The exact address lies in a buffer, above 2^40, and the machine's is within a few times 2^32 of zero.
static bool has_lost_upper_half(const Shadowed *address)
{
    uint64_t upper = address->bits >> 32;
    return address->exact >> 40 > 0 && (upper < 16 || upper > UINT32_MAX - 16);
}

void trial_note_divergence(Trial *trial, const Shadowed *differing, bool is_address)
{
    // Once the runs have gone separate ways, nothing else can be compared.
    if (trial->split_by && trial->split_by != differing->cause) return;
    uint32_t site = differing->cause - 1;
    ValueHistory *history = &trial->histories[site];
    Event event = {site, history->divergence, history->diverged_at, is_address && has_lost_upper_half(differing)};
    if (history->event_run != trial->run) {
        history->event_run = trial->run;
        LIST_PUSH(trial->ssa->arena, trial->events, event);
        return;
    }
    Event *known = (Event *)trial_event(trial, site);
    event.cuts_pointer |= known->cuts_pointer;
    known->cuts_pointer = event.cuts_pointer;
    if (event.divergence.overshoot > known->divergence.overshoot) *known = event;
}
