// Decides whether what the GPU showed confirms a witness, and puts it in words.
#ifndef CUWIDTH_CONFIRM_OUTCOME_H
#define CUWIDTH_CONFIRM_OUTCOME_H

#include "confirm/instrument.h"

typedef struct {
    const Witness *witness;
    const Playback *playback;
    uint32_t seconds; // that the launch was given
    Observations seen;
    GpuProgress progress;
    Error fault;
    double loop_seconds; // that the thread's long loop would take in all, or 0
} GpuOutcome;

static inline bool outcome_has_faulted(const GpuOutcome *outcome)
{
    return outcome->progress == GPU_FAULTED || outcome->progress == GPU_MISALIGNED;
}

// Whether the thread is held up, on its way to an access that it skips, by the loop that held it on the emulator.
static inline bool outcome_is_stuck(const GpuOutcome *outcome)
{
    const Playback *playback = outcome->playback;
    return playback->stays_in_loop && outcome->seen.trips >= endless_trips(playback->long_loop_trips) &&
           !outcome->seen.finished && outcome->progress == GPU_RUNNING;
}

// Sets the status and the reason.
void outcome_judge(Arena *arena, const GpuOutcome *outcome, Confirmation *confirmation);

#endif
