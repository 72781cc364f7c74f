#include "check/join/launches.h"

// Beyond these, a launch is taken as one that is not known.
enum { MAX_LAUNCHES = 256 };

static void add_launch(Join *join, const HostCall *call)
{
    const Model *model = join->falsifier->search.model;
    JoinedLaunch launch = {call, .terms = launch_terms_find(join->arena, model, join->request->host, call)};
    while (launch.first_alike < join->launches.count &&
           !launch_terms_equal(model, &join->launches.items[launch.first_alike].terms, &launch.terms))
        launch.first_alike++;
    LIST_PUSH(join->arena, join->launches, launch);
}

static bool has_site(const Join *join, SourcePlace place)
{
    FOR_EACH (launch, join->launches)
        if (!join_is_example(join, launch->call) &&
            location_shares_line((Location){.source = launch->call->place}, (Location){.source = place}))
            return true;
    return false;
}

// Of a site that only `main` reaches, an example is all that is known.
static void add_launches(Join *join, bool are_examples)
{
    FOR_EACH (call, join->request->host->calls) {
        if (call->kind != CALL_LAUNCH || call->kernel != join->request->host_kernel ||
            join_is_example(join, call) != are_examples)
            continue;
        join->has_example |= are_examples;
        join->are_all &= are_examples ? has_site(join, call->place) : join->launches.count < MAX_LAUNCHES;
        if (join->launches.count < MAX_LAUNCHES) add_launch(join, call);
    }
}

static CallSites list_sites(const Join *join)
{
    Arena *arena = join->falsifier->arena;
    CallSites sites = {0};
    FOR_EACH (launch, join->launches) {
        SourcePlace place = launch->call->place;
        CallSite site = {place.file ? place.file : "", .line = place.line};
        uint32_t at = 0;
        while (at < sites.count &&
               (sites.items[at].line != site.line || !string_equals(sites.items[at].file, site.file)))
            at++;
        if (at == sites.count) LIST_PUSH(arena, sites, site);
        const char *entry = join->request->host->entries.items[launch->call->entry].name;
        if (!strings_contain(sites.items[at].entries, entry)) STRINGS_ADD(arena, sites.items[at].entries, entry);
    }
    return sites;
}

static bool has_unproved(const Obligations *obligations)
{
    FOR_EACH (obligation, obligations->list)
        if (!obligation->is_proved) return true;
    return false;
}

void join_drop_unreached(Falsifier *falsifier)
{
    bool *stays = ARENA_NEW(falsifier->search.model->ssa->arena, bool, falsifier->findings.count);
    for (uint32_t i = 0; i < falsifier->findings.count; i++)
        stays[i] = falsifier->findings.items[i].host.witness != NULL;
    findings_keep_only(falsifier, stays);
}

CallSites join_host(Falsifier *falsifier, const CheckRequest *request, Solver *solver, Arena *symbols)
{
    Join join = {falsifier->search.model->ssa->arena, falsifier, .request = request,
                 .are_all = request->has_all_launches};
    if (!request->host || !has_unproved(falsifier->obligations)) return (CallSites){0};
    add_launches(&join, false);
    add_launches(&join, true);
    if (!join.launches.count) return (CallSites){0};
    // A launch that was recorded says more of real sizes than the search can.
    bool is_searched = !request->only_proves && !request->launches.count;
    if (is_searched) join_reach(&join);
    bool rests_on_sites = join.are_all && join_rule_out(&join, solver, symbols);
    if (is_searched) join_reach_past_wraps(&join);
    return rests_on_sites ? list_sites(&join) : (CallSites){0};
}
