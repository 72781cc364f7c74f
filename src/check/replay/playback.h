// Follows the thread of a finished witness on the emulator, as the machine runs it, up to the predicted effect.
// `run --witness` shows what it does there, and `check --confirm` learns from it what to watch on the GPU.
#ifndef CUWIDTH_CHECK_REPLAY_PLAYBACK_H
#define CUWIDTH_CHECK_REPLAY_PLAYBACK_H

#include "check/result/result.h"

// A 32-bit atomic counter wraps only after billions of additions. So a witness gives it a value that is just past its
// type, which stands for what the launch's other threads add to it, or take from it.
typedef struct {
    uint32_t buffer;
    int64_t offset; // from the buffer's pointer
    uint64_t total; // how far it is from 0; 0 if there is no such counter
    bool counts_down;
    bool has_long_steps; // of 2^31 or more, which must not be taken for steps the other way
} PresetCounter;

typedef enum {
    PLAYBACK_NO_INSTRUCTION, // the program has none that fits the effect, so it is not the one that was checked
    PLAYBACK_UNFINISHED,     // the thread ran out of steps, or could not go on
    PLAYBACK_NEITHER,        // it ended without doing either of the following
    PLAYBACK_EXACT,          // it did what exact arithmetic does
    PLAYBACK_PREDICTED,
} PlaybackEnd;

typedef struct {
    PlaybackEnd end;
    const Instruction *instruction; // at which the effect is predicted
    SourcePlace place;              // of that, or of the innermost call to it that is outside the toolkit's headers
    // Of a wrong value: whether the thread came to keep one, its bits, and which of the instruction's values it is.
    bool has_value;
    uint64_t value;
    uint32_t value_positions; // a bit for each, since several may be equal
    // Of an effect in local memory: the variable that is meant, and its address there.
    const Variable *local;
    uint64_t local_address;
    PresetCounter counter;
    // Of the loops that were entered late: the trip for each, and the start of the one that has the most trips before
    // the effect, or NULL. The trips of an inner loop are added up over the outer ones.
    LIST(uint64_t) late_trips;
    const Instruction *long_loop;
    uint64_t long_loop_trips;
    // Of a skipped access: the thread never gets there. `long_loop` is then the loop that it stays in, and its trips
    // are those after which it was seen to repeat.
    bool stays_in_loop;
    bool may_not_end; // the thread makes millions of steps, before the effect or after it
} Playback;

Playback playback_follow(Arena *arena, const Program *program, const Launch *launch, const Effect *effect);

// Whether the effect could be this instruction's. A statement may become several, and a line may hold several of those.
bool instruction_fits_effect(const Program *program, const Instruction *instruction, const Effect *effect);
// What the bits of a wrong value stand for, read as the effect reads its own.
Wide playback_value(const Effect *effect, uint64_t bits);
// The offset at which an access starts, if its value at this position goes to the place of the wrong one.
Wide playback_access_start(const Effect *effect, uint32_t position);
// Whether the kernel calls `grid.sync()`, and so needs a cooperative launch.
bool program_syncs_grid(const Program *program);

// `atom.inc` and `atom.dec` step a counter only if their operand, at which they start again, is 2^32 - 1.
static inline bool is_counting(const Instruction *instruction)
{
    Operation operation = instruction->operation;
    bool steps =
        operation.mode == ATOMIC_ADD || operation.mode == ATOMIC_INCREMENT || operation.mode == ATOMIC_DECREMENT;
    return operation.op == OP_ATOMIC && steps && type_is_integer(operation.type) &&
           instruction->access_bytes == sizeof(uint32_t);
}

#endif
