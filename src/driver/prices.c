#include "driver/prices.h"

#include "opt/cost/price.h"
#include "opt/widen/repair.h"
#include "report/phrases.h"

// A price is that of repairing the optimised code, where the same fault has the same line or spoils the same access.
static uint32_t same_fault_in(const KernelResult *optimised, const Finding *finding)
{
    uint32_t same = NO_INDEX;
    for (uint32_t i = 0; widening_repairs(finding) && i < optimised->finding_count; i++) {
        const Finding *other = &optimised->findings[i];
        if (!widening_repairs(other)) continue;
        if (location_shares_line(other->location, finding->location)) return i;
        if (same == NO_INDEX && location_shares_line(other->effect.access, finding->effect.access)) same = i;
    }
    return same;
}

static const char *change_text(Arena *arena, uint32_t before, uint32_t after, const char *noun)
{
    if (before == after) return arena_format(arena, "no more %ss (%u)", noun, before);
    uint32_t change = after > before ? after - before : before - after;
    return arena_format(arena, "%u %s %s%s (%u to %u)", change, after > before ? "more" : "fewer", noun, plural(change),
                        before, after);
}

static void set_price(Arena *arena, ReportedFinding *finding, Price price)
{
    finding->price = arena_format(arena, "widening it takes %s and %s",
                                  change_text(arena, price.registers, price.widened_registers, "register"),
                                  change_text(arena, price.instructions, price.widened_instructions, "instruction"));
    finding->widening = ARENA_NEW(arena, WideningPrice, 1);
    *finding->widening =
        (WideningPrice){price.registers, price.widened_registers, price.instructions, price.widened_instructions};
}

void prices_add(Arena *arena, const Subject *subject, const CheckRequest *request, const KernelResult *result,
                Entry *entry)
{
    KernelResult optimised = *result;
    CheckRequest quiet = *request;
    quiet.dump_after = NULL;
    Error error;
    bool is_checked = !result->is_unoptimised || check_kernel(arena, &quiet, &optimised, &error);
    Price *prices = ARENA_NEW(arena, Price, optimised.finding_count);
    if (!is_checked ||
        !price_findings(arena, &subject->module, request, subject->options->load.arch, &optimised, prices, &error))
        entry->error =
            arena_format(arena, "%s: no price for %s: %s", subject->module.name, entry->kernel->name, error.message);
    for (uint32_t i = 0; i < result->finding_count; i++) {
        uint32_t same = result->is_unoptimised ? same_fault_in(&optimised, &result->findings[i]) : i;
        if (same != NO_INDEX && prices[same].is_known) set_price(arena, &entry->findings.items[i], prices[same]);
    }
}
