// Repeats an emulated launch on the real GPU, from the same inputs, and puts the GPU's results in place of its own.
// This is what `compare --gpu` runs on its second side.
#ifndef CUWIDTH_COMPARE_MIRROR_H
#define CUWIDTH_COMPARE_MIRROR_H

#include "compare/recorder.h"
#include "compare/tracer.h"

// The recorder has every page that the emulated launch touched, and only those travel. Returns FAULT_TRAP if the kernel
// fails on the GPU, and FAULT_UNSUPPORTED if it cannot be tried there.
FaultKind mirror_launch(const TracedLaunch *traced, Recorder *recorder, Error *error);

#endif
