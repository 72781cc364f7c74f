// The cause `demoted-fp64`: one build computes its doubles as floats. It also measures the error that this brings.
#include "compare/inquiry.h"
#include "ir/code/floating.h"

static const char *flags_but_demotion(Arena *arena, const Side *side)
{
    StringList words = string_split(arena, side->name, " \t"), kept = {0};
    for (uint32_t i = 0; i < words.count; i++)
        if (!string_equals(words.items[i], DEMOTING_FLAG)) LIST_PUSH(arena, kept, words.items[i]);
    return kept.count ? strings_join(arena, kept, " ") : NO_FLAGS;
}

static bool one_demotes(const Inquiry *inquiry)
{
    return inquiry->sides[0].program.options.demotes_fp64 != inquiry->sides[1].program.options.demotes_fp64;
}

static double number_at(const uint64_t *page, uint32_t offset, uint32_t bytes)
{
    return float_value(bytes == sizeof(float) ? TYPE_F32 : TYPE_F64, page[offset / 8] >> offset % 8 * 8);
}

void measure_demotion(Inquiry *inquiry, const PageImages images[2])
{
    int full = inquiry->sides[0].program.options.demotes_fp64;
    const TracedWriter *writer = inquiry->writers[full];
    if (!one_demotes(inquiry) || !writer || !inquiry->is_float) return;
    uint64_t start = inquiry->position - inquiry->difference.store->offset;
    double largest = 0, absolute = 0, relative = 0;
    int64_t differing = 0, not_finite = 0;
    FOR_EACH (page, images[full]) {
        const PageImage *other = images_find(images[!full], page->position);
        for (uint32_t at = 0; other && at < PAGE_BYTES; at += inquiry->bytes) {
            if (page->position + at - start >= writer->allocation_bytes) continue;
            double wanted = number_at(page->after, at, inquiry->bytes),
                   got = number_at(other->after, at, inquiry->bytes);
            if (isfinite(wanted)) largest = fmax(largest, fabs(wanted));
            if (wanted == got || (isnan(wanted) && isnan(got))) continue;
            differing++;
            if (!isfinite(wanted - got)) {
                not_finite++;
                continue;
            }
            absolute = fmax(absolute, fabs(wanted - got));
            if (isfinite((wanted - got) / wanted)) relative = fmax(relative, fabs((wanted - got) / wanted));
        }
    }
    inquiry->difference.error = ARENA_NEW(inquiry->arena, DemotionError, 1);
    *inquiry->difference.error = (DemotionError){differing, not_finite, absolute, relative, largest};
}

bool cause_in_demotion(Inquiry *inquiry, const SourcePlace *place, bool only_if_certain)
{
    Arena *arena = inquiry->arena;
    bool is_certain =
        string_equals(flags_but_demotion(arena, &inquiry->sides[0]), flags_but_demotion(arena, &inquiry->sides[1]));
    if (!one_demotes(inquiry) || (only_if_certain && !is_certain)) return false;
    inquiry_conclude(inquiry, "demoted-fp64", place, "doubles are computed as floats on one side", NULL);
    if (is_certain) inquiry->difference.proof = "the builds differ in nothing else";
    return true;
}
