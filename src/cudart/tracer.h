// The half of `cuwidth compare` that runs inside each build of the program. It records each launch, runs trials of one,
// and for --gpu repeats launches on the real GPU. compare/trace.h describes what it reads and writes.
#ifndef CUWIDTH_CUDART_TRACER_H
#define CUWIDTH_CUDART_TRACER_H

#include "compare/recorder.h"
#include "cudart/module.h"

// Runs the launch, unless there is a reason why it is refused.
FaultKind trace_launch(const RegisteredSymbol *symbol, KernelLaunch launch, CallSite *site, const char *refusal);

// The recorder has every page that the emulated launch touched, and only those travel. Returns FAULT_TRAP if the kernel
// fails on the GPU, and FAULT_UNSUPPORTED if it cannot be tried there.
FaultKind mirror_launch(const RegisteredSymbol *symbol, const GridSetup *setup, Recorder *recorder, Error *error);

#endif
