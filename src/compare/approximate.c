// No switch turns __sinf into sinf, nor the emulator's approximations into the GPU's, so these causes are inferred from
// which lines have approximate instructions.
#include "compare/inquiry.h"

static bool has_flag(const Side *side, const char *flag)
{
    return strstr(side->name, flag);
}

static FloatLineList float_lines(Inquiry *inquiry, int side)
{
    return inquiry_trial(inquiry, side, (TrialRequest){.changes = CHANGE_LIST_ALL})->lines;
}

// Lines that lead up to the store come first, from the nearest back; then the user's others; then libraries'.
static uint64_t remoteness(const FloatLine *line, const TracedWriter *writer)
{
    SourcePlace store = writer ? writer->place : (SourcePlace){.file = ""};
    if (store.line >= line->place.line && string_equals(line->place.file, store.file))
        return store.line - line->place.line;
    return line->place.line + (uint64_t)UINT32_MAX * (line->place.in_toolkit ? 2 : 1);
}

// With `others`, only a line counts at which the other build computes nothing, or more, as an accurate function does.
static const FloatLine *nearest_approximation(FloatLineList lines, FloatLineList others, const TracedWriter *writer)
{
    const FloatLine *nearest = NULL;
    FOR_EACH (line, lines) {
        bool counts = line->approximate;
        FOR_EACH (other, others)
            counts = counts && (other->count > line->count || !string_equals(other->key, line->key));
        if (counts && (!nearest || remoteness(line, writer) < remoteness(nearest, writer))) nearest = line;
    }
    return nearest;
}

bool cause_by_approximation(Inquiry *inquiry)
{
    const Side *sides = inquiry->sides;
    bool is_gpu = side_is_gpu(&sides[1]);
    if (!inquiry->is_float || (!is_gpu && has_flag(&sides[0], "fast_math") == has_flag(&sides[1], "fast_math")))
        return false;
    int side = !is_gpu && has_flag(&sides[1], "fast_math");
    const FloatLine *nearest =
        nearest_approximation(float_lines(inquiry, side), (FloatLineList){0}, inquiry->writers[side]);
    if (!nearest) return false;
    inquiry_conclude(
        inquiry, "approximate-instruction", &nearest->place,
        is_gpu ? "the kernel uses approximate instructions, whose last bits the emulator does not copy"
               : "fast math replaces functions such as sinf and expf with approximate instructions",
        is_gpu ? "compare such results within a tolerance"
               : "leave --use_fast_math out, and call __sinf, __expf and the like only where their error does no harm");
    return true;
}

// Under -G a library function has lines of its own, so lines can be matched only between like builds.
bool cause_by_intrinsic(Inquiry *inquiry)
{
    const Side *sides = inquiry->sides;
    if (!inquiry->is_float || side_is_gpu(&sides[1]) || has_flag(&sides[0], "-G") != has_flag(&sides[1], "-G"))
        return false;
    FloatLineList lines[] = {float_lines(inquiry, 0), float_lines(inquiry, 1)};
    const FloatLine *found[2];
    for (int side = 0; side < 2; side++)
        found[side] = nearest_approximation(lines[side], lines[!side], inquiry->writers[side]);
    int side = !found[0] || (found[1] && found[1]->count < found[0]->count);
    if (!found[side]) return false;
    inquiry_conclude(inquiry, "approximate-instruction", &found[side]->place,
                     arena_format(inquiry->arena,
                                  "with %s, this line takes an approximate shortcut, such as __expf for expf",
                                  sides[side].name),
                     "call the same function in both builds");
    return true;
}
