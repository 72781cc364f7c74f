// What can stop a kernel, whether one block of it is followed (emu/thread/block.h) or a whole grid runs
// (emu/warp/grid.h).
#ifndef CUWIDTH_EMU_FAULT_H
#define CUWIDTH_EMU_FAULT_H

typedef enum {
    FAULT_NONE,
    FAULT_TRAP, // in a single block, also a failed assertion
    FAULT_OUT_OF_BOUNDS,
    FAULT_MISALIGNED,
    FAULT_UNSUPPORTED,
    FAULT_BAD_JUMP, // through a wild function pointer, or past the end of a branch table
    FAULT_STACK_OVERFLOW,
    FAULT_NO_ROOM, // the host's memory ran out
    // Only a grid has these.
    FAULT_ASSERTION,
    FAULT_FREED,
    FAULT_BAD_FREE,    // a kernel frees what its malloc did not give, or frees it twice
    FAULT_BAD_TEXTURE, // the handle is not that of a live texture or surface
    FAULT_OFF_SURFACE,
    FAULT_DEADLOCK,
    FAULT_STOPPED, // by GridSetup.stop
} FaultKind;

#endif
