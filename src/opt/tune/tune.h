// Gives kernels a second, faster body behind a test of the launch. Every launch keeps its results, bit for bit.
// driver/tune.h is the same with expectations as users write them; docs/tune.md explains the rewrites.
#ifndef CUWIDTH_OPT_TUNE_TUNE_H
#define CUWIDTH_OPT_TUNE_TUNE_H

#include <stdio.h>

#include "base/file.h"
#include "base/strings.h"
#include "front/ptx/body.h"
#include "opt/variant.h"

// A likely value of a parameter, or of a member of one.
typedef struct {
    const char *symbol; // of the kernel
    uint32_t parameter;
    uint32_t offset, bytes;
    uint64_t value;
    const char *text; // for the report, such as "cols = 96"
} Expectation;

typedef struct {
    Arch arch;                  // that ptxas will be asked for; if its number is 0, the module's own target
    StringList assembler_flags; // all others that shape its code, such as "--fmad", "false", "-maxrregcount=32"
    bool is_relocatable;        // -rdc
    StringList symbols;         // the kernels to look at; empty for all
    LIST(Expectation) expectations;
    uint32_t jobs;          // threads; 0 is 1
    const char *dump_after; // one of TUNE_PASS_NAMES, or NULL
    FILE *dump;
    Variant *original; // NULL, or all those kernels as they are, if the caller needs them built too
} TuneOptions;

// In their order, and then NULL.
extern const char *const TUNE_PASS_NAMES[];

typedef struct {
    const char *symbol;
    const char *left_because; // NULL if the kernel was changed
    uint32_t narrowed;        // 64-bit operations that became 32-bit ones
    uint32_t divisions;       // that became multiplications
    uint32_t merged, merged_into;
    uint32_t pinned;                      // additions whose fusing was written out
    StringList expected;                  // the texts of the expectations that were used
    StringList conditions;                // of the test, in words; a parameter is "arg2", a member "arg2+8"
    StringList fallback;                  // the same for a second fast body that asks for less, if there is one
    uint32_t registers, registers_before; // 0 if it was not assembled
    // For `cost`, of the first fast body:
    double saving;          // the share of a thread's instructions that it is estimated to save, less its test
    PtxBody fast_body;      // without that test, and with the lines of the original PTX
    IndexList merged_lines; // of the original PTX
} TunedKernel;

typedef struct {
    LIST(TunedKernel) kernels; // in the module's order
    uint32_t changed;
    PtxModule module;       // ptx_text prints the result from this, with
    const PtxBody **bodies; // the body of each function that was changed
} TunedModule;

// A kernel that cannot be tuned is left as it was, which is no error. It fails if a body is not PTX, the original does
// not assemble, or a program of the toolkit is missing. Temporary files go under $TMPDIR.
bool tune_module(Arena *arena, const PtxModule *module, const TuneOptions *options, TunedModule *tuned, Error *error);

#endif
