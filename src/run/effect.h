// Shows what a witness's thread does where its finding says that it goes wrong.
// The thread is followed alone, by replay, so this works even where its block would never end.
#ifndef CUWIDTH_RUN_EFFECT_H
#define CUWIDTH_RUN_EFFECT_H

#include "check/replay/playback.h"
#include "report/witness.h"
#include "run/single_launch.h"

// Reports one diagnostic: the effect, or a note on why it was not seen.
Playback effect_show(SingleLaunch *single, const Program *program, const ReportedWitness *witness);

#endif
