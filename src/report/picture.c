// The page's picture of an access. Horizontal positions are percentages, so that it fits any width.
#include <math.h>

#include "report/markup.h"

// The buffer is drawn to scale between two margins. What falls outside it is drawn in a margin, not to scale.
static const double BUFFER_LEFT = 16, BUFFER_RIGHT = 84, OUTSIDE = 3;

enum { MOST_ACCESS_BYTES = 128 };

static double position(double offset, double bytes)
{
    if (offset < 0) return OUTSIDE;
    if (offset >= bytes) return 100 - OUTSIDE;
    return BUFFER_LEFT + (BUFFER_RIGHT - BUFFER_LEFT) * offset / bytes;
}

static const char *anchor_at(double x)
{
    return x < 35 ? "start" : x > 65 ? "end" : "middle";
}

// The right place is marked from above, and the wrong one from below.
static void draw_pin(FILE *stream, bool is_right, double x, const char *verb, const char *place)
{
    markup(stream, "<g class=\"%s\"><line x1=\"%g%%\" x2=\"%g%%\" y1=\"%s\" y2=\"%s\"/>", is_right ? "right" : "wrong",
           x, x, is_right ? "26" : "86", is_right ? "68" : "44");
    markup(stream, "<circle cx=\"%g%%\" cy=\"%s\" r=\"4\"/>", x, is_right ? "26" : "86");
    markup(stream, "<text x=\"%g%%\" y=\"%s\" text-anchor=\"%s\">%s <tspan>%s</tspan></text></g>", x,
           is_right ? "14" : "106", anchor_at(x), verb, place);
}

static const char *draw_buffer(FILE *stream, Arena *arena, const ReportedWitness *witness)
{
    const Effect *effect = &witness->effect;
    const Launch *launch = &witness->launch;
    const LaunchBuffer *buffer = effect->buffer < launch->buffer_count ? &launch->buffers[effect->buffer] : NULL;
    double before = buffer ? (double)buffer->bytes_before : 0, stated = (double)witness->buffer_bytes;
    double exact = (double)effect->exact_offset + before, actual = (double)effect->actual_offset + before;
    double bytes = buffer ? stated : fmax(stated, exact + effect->access_bytes);
    bool has_exact = effect->kind != EFFECT_EXTRA_ACCESS, has_actual = effect->kind != EFFECT_SKIPPED_ACCESS;
    markup(stream, "<line class=\"axis\" x1=\"0\" x2=\"100%%\" y1=\"56\" y2=\"56\"/>");
    markup(stream, "<rect class=\"buffer\" x=\"%g%%\" y=\"44\" width=\"%g%%\" height=\"24\" rx=\"4\"/>", BUFFER_LEFT,
           BUFFER_RIGHT - BUFFER_LEFT);
    markup(stream, "<text class=\"name\" x=\"50%%\" y=\"60\" text-anchor=\"middle\">%s%s%s</text>", witness->buffer,
           buffer ? ", " : "", buffer ? bytes_text(arena, bytes) : "");
    if (has_exact) draw_pin(stream, true, position(exact, bytes), "should land at", witness->exact_place);
    if (has_actual) draw_pin(stream, false, position(actual, bytes), "lands at", witness->actual_place);
    if (!has_actual) return "The access never happens, and nothing says so.";
    if (!has_exact) return "With exact arithmetic there is no such access.";
    return arena_format(arena, "It lands %s too %s, %s.", bytes_text(arena, fabs(actual - exact)),
                        actual < exact ? "low" : "high",
                        actual >= 0 && actual < bytes ? "still inside the buffer, where no memory checker sees it"
                                                      : "outside the buffer");
}

// Three aligned slots, with the access across the second one's end.
static const char *draw_misalignment(FILE *stream, Arena *arena, const ReportedWitness *witness)
{
    uint32_t bytes = witness->effect.access_bytes;
    if (bytes < 1 || bytes > MOST_ACCESS_BYTES) return "";
    uint64_t past = (uint64_t)witness->effect.actual % bytes;
    double slot = (BUFFER_RIGHT - BUFFER_LEFT) / 3, start = BUFFER_LEFT + slot * (1 + (double)past / (double)bytes);
    for (int i = 0; i < 3; i++)
        markup(stream, "<rect class=\"buffer\" x=\"%g%%\" y=\"44\" width=\"%g%%\" height=\"24\"/>",
               BUFFER_LEFT + i * slot, slot);
    markup(stream, "<rect class=\"span\" x=\"%g%%\" y=\"48\" width=\"%g%%\" height=\"16\" rx=\"3\"/>", start, slot);
    draw_pin(stream, true, BUFFER_LEFT + slot, "must start at", arena_format(arena, "a multiple of %u", bytes));
    draw_pin(stream, false, start, "starts at", witness->actual_place);
    return arena_format(arena, "It starts %s past a %u-byte boundary, so the launch fails.",
                        bytes_text(arena, (double)past), bytes);
}

void markup_picture(FILE *stream, Arena *arena, const ReportedWitness *witness)
{
    if (!witness || witness->effect.kind == EFFECT_ENDLESS_LOOP) return;
    markup(stream, "<figure><svg width=\"100%%\" height=\"114\" role=\"img\" aria-label=\"Where the access lands\">");
    const char *caption =
        (witness->effect.kind == EFFECT_MISALIGNED ? draw_misalignment : draw_buffer)(stream, arena, witness);
    markup(stream, "</svg><figcaption>%s</figcaption></figure>\n", caption);
}
