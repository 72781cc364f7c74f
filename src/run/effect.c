// Shows what a witness's thread does where its finding says that it goes wrong.
// The thread is followed alone, by replay, so this works even where its block would never end.
#include "report/witness.h"
#include "run/single_launch.h"
#include "run/watch.h"

static DiagnosticKind diagnostic_of(EffectKind kind)
{
    switch (kind) {
    case EFFECT_ENDLESS_LOOP: return DIAGNOSTIC_ENDLESS_LOOP;
    case EFFECT_MISALIGNED: return DIAGNOSTIC_MISALIGNED;
    case EFFECT_WRONG_POINTER:
    case EFFECT_WRONG_VALUE: return DIAGNOSTIC_WRONG_VALUE;
    case EFFECT_OTHER_ADDRESS:
    case EFFECT_SKIPPED_ACCESS:
    case EFFECT_EXTRA_ACCESS: break;
    }
    return DIAGNOSTIC_WRONG_ACCESS;
}

static const char *playback_text(Arena *arena, const Playback *playback, const ReportedWitness *witness)
{
    const Effect *effect = &witness->effect;
    const char *exact = witness->exact_place, *actual = witness->actual_place;
    if (playback->end == PLAYBACK_PREDICTED)
        return arena_format(arena, "the thread %s", effect_action_text(arena, effect, exact, actual));
    if (playback->end == PLAYBACK_NO_INSTRUCTION)
        return arena_format(arena,
                            "line %u of the PTX is not what was checked, so the effect is not looked for; if the code "
                            "is the same, give its flags with --nvcc",
                            effect->access.ptx_line);
    if (playback->end == PLAYBACK_UNFINISHED) return "the thread could not be followed as far as the effect";
    const char *instead = playback->end == PLAYBACK_EXACT ? "it does as it should" : "it does something else";
    if (playback->has_value)
        instead = arena_format(arena, "the value is %s",
                               effect_value_text(arena, effect, playback_value(effect, playback->value)));
    return arena_format(arena, "the report says that the thread %s, but here %s",
                        effect_action_text(arena, effect, exact, actual), instead);
}

static const char *assumed_text(Arena *arena, const Playback *playback, const Launch *launch)
{
    const PresetCounter *counter = &playback->counter;
    if (counter->total)
        return arena_format(arena,
                            counter->counts_down ? "counter: %s starts without the %s that the other threads take"
                                                 : "counter: %s starts with the %s that the other threads add",
                            launch->buffers[counter->buffer].name, wide_text(counter->total).text);
    if (playback->stays_in_loop) return "loop: the thread never leaves one that comes before the access";
    StringList trips = {0};
    for (uint32_t i = 0; i < playback->late_trips.count; i++)
        STRINGS_ADD(arena, trips, arena_format(arena, "%s", wide_text(playback->late_trips.items[i]).text));
    if (!trips.count) return NULL;
    return arena_format(
        arena, trips.count == 1 ? "loop: entered just before iteration %s" : "loops: entered just before iterations %s",
        strings_join(arena, trips, ", "));
}

Playback effect_show(SingleLaunch *single, const Program *program)
{
    const ReportedWitness *witness = single->finding->witness;
    Arena *arena = single->arena;
    Launch launch = witness->launch;
    Effect effect = witness->effect;
    Playback playback = playback_follow(arena, program, &launch, &effect);
    const char *message = playback_text(arena, &playback, witness);
    const Focus *focus = single->launch.focus;
    ThreadPlace place = {.block_number = focus->block_number, .thread_number = focus->thread_number};
    Watch watch = {.session = &single->session, .launch = &single->launch, .arena = arena};
    Instruction placed = {.place = playback.place, .ptx_line = effect.access.ptx_line};
    if (playback.end == PLAYBACK_PREDICTED)
        watch_report(&watch, diagnostic_of(effect.kind), &placed, &place, NULL, message,
                     assumed_text(arena, &playback, &launch));
    else
        watch_report(&watch, DIAGNOSTIC_NOTE, NULL, NULL, NULL, message, NULL);
    return playback;
}
