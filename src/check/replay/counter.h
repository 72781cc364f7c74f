// A 32-bit atomic counter wraps only after billions of additions. So a witness gives it a value that is just past its
// type, which stands for what the launch's other threads add to it, or take from it.
#ifndef CUWIDTH_CHECK_REPLAY_COUNTER_H
#define CUWIDTH_CHECK_REPLAY_COUNTER_H

#include "check/replay/replay_run.h"

typedef struct {
    uint32_t buffer;
    int64_t offset; // from the buffer's pointer
    uint64_t total; // how far it is from 0; 0 if there is no such counter
    bool counts_down;
    bool has_long_steps; // of 2^31 or more, which must not be taken for steps the other way
} PresetCounter;

// The counter that the run's thread has just stepped, if it is a preset one.
PresetCounter counter_stepped(const ReplayRun *run);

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
