// A launch names its long loops by their places in the PTX, since those can be written to a report and read back.
// Replay needs their instructions. This converts both ways.
#ifndef CUWIDTH_CHECK_REPLAY_LONG_LOOPS_H
#define CUWIDTH_CHECK_REPLAY_LONG_LOOPS_H

#include "check/replay/replay.h"

StatementPlace statement_place(const Program *program, const Instruction *instruction);
// Gives the request a skip for each of its launch's long loops whose statements are in its program.
void request_long_loops(Arena *arena, ReplayRequest *request);

#endif
