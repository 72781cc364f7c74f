#include "check/builds.h"

#include "front/ptx/module.h"

// Layers of templates, as in CUB, come to this many operations. Only the optimiser sees through those, and a check of
// the unoptimised code would take seconds to end undecided.
enum { MAX_UNOPTIMISED_OPERATIONS = 1 << 15 };

static bool has_alike(const KernelResult *result, const Finding *finding)
{
    for (const Finding *other = result->findings; other < result->findings + result->finding_count; other++)
        if (other->rule == finding->rule && location_shares_line(other->location, finding->location)) return true;
    return false;
}

static void add_findings(Arena *arena, KernelResult *result, const KernelResult *more)
{
    Finding *all = ARENA_NEW(arena, Finding, result->finding_count + more->finding_count);
    uint32_t count = 0;
    for (; count < result->finding_count; count++) all[count] = result->findings[count];
    for (uint32_t i = 0; i < more->finding_count; i++)
        if (!has_alike(result, &more->findings[i])) all[count++] = more->findings[i];
    result->findings = all;
    result->finding_count = count;
    check_sort_findings(result);
}

// An array that the optimiser keeps in registers has no alignment.
static void lower_debug_misalignment(KernelResult *plain, const KernelResult *optimised)
{
    for (Finding *finding = plain->findings; finding < plain->findings + plain->finding_count; finding++) {
        if (finding->rule != RULE_MISALIGNED_ACCESS || !finding->effect.is_local || finding->level != LEVEL_ERROR ||
            has_alike(optimised, finding))
            continue;
        finding->level = LEVEL_WARNING;
        finding->oddity = "it was found only in the build with -G";
    }
}

// Whose verdict stands. The optimiser can hide a wrap in a rotation or a narrower load, so a proof of its build settles
// no wrap that the unoptimised one left open.
static bool optimised_decides(const KernelResult *plain, const KernelResult *optimised)
{
    if (plain->verdict == VERDICT_FINDING) return false;
    if (optimised->verdict == VERDICT_FINDING || optimised->verdict == VERDICT_SKIPPED) return true;
    if (plain->verdict == VERDICT_UNDECIDED) return optimised->verdict == VERDICT_PROVED && !plain->has_open_wrap;
    return plain->verdict == VERDICT_SKIPPED || optimised->verdict == VERDICT_UNDECIDED;
}

bool check_both_builds(Arena *arena, const CheckRequest *request, const PtxModule *unoptimised, KernelResult *result,
                       Error *error)
{
    CheckRequest first = *request, second = *request;
    first.module = unoptimised;
    first.max_operations = MAX_UNOPTIMISED_OPERATIONS;
    first.kernel = ptx_find_function(unoptimised, request->module->functions.items[request->kernel].name);
    KernelResult plain = {0}, optimised;
    if (first.kernel != NO_INDEX && !check_kernel(arena, &first, &plain, error)) return false;
    if (first.kernel == NO_INDEX || plain.is_too_large) {
        bool is_checked = check_kernel(arena, request, result, error);
        result->unoptimised_problem = plain.is_too_large ? "the kernel is too large there" : "the kernel is not in it";
        return is_checked;
    }
    plain.is_unoptimised = true;
    for (uint32_t i = 0; i < plain.finding_count; i++) plain.findings[i].is_unoptimised = true;
    second.checks_only_alignment = plain.verdict == VERDICT_PROVED || plain.verdict == VERDICT_FINDING;
    if (!check_kernel(arena, &second, &optimised, error)) return false;
    lower_debug_misalignment(&plain, &optimised);
    bool is_optimised = optimised_decides(&plain, &optimised);
    *result = is_optimised ? optimised : plain;
    const KernelResult *other = is_optimised ? &plain : &optimised;
    add_findings(arena, result, other);
    if (result->verdict == VERDICT_UNDECIDED && !result->settled_by) result->settled_by = optimised.settled_by;
    if (!result->launch_site_count) {
        result->launch_sites = other->launch_sites;
        result->launch_site_count = other->launch_site_count;
    }
    if (second.checks_only_alignment) {
        result->deliberate_wraps = plain.deliberate_wraps;
        result->deliberate_wrap_count = plain.deliberate_wrap_count;
    }
    return true;
}
