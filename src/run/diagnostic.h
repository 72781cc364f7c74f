// Something that went wrong while a program ran, and its text.
// It is printed as soon as it is found, so it has no JSON form; compare keeps its own in compare/trace.h.
#ifndef CUWIDTH_RUN_DIAGNOSTIC_H
#define CUWIDTH_RUN_DIAGNOSTIC_H

#include <stdio.h>

#include "base/strings.h"
#include "ir/code/code.h"

// Exit statuses, which are those of timeout(1).
enum { RUN_STATUS_NEVER_ENDS = 124, RUN_STATUS_FAILED = 125 };

typedef enum {
    DIAGNOSTIC_OUT_OF_BOUNDS,
    DIAGNOSTIC_FREED,
    DIAGNOSTIC_MISALIGNED,
    DIAGNOSTIC_BAD_ADDRESS, // of a jump, a texture or a free
    DIAGNOSTIC_STACK_OVERFLOW,
    DIAGNOSTIC_TRAP,
    DIAGNOSTIC_DEADLOCK,
    DIAGNOSTIC_FAILED_LAUNCH,
    DIAGNOSTIC_RACE,
    DIAGNOSTIC_UNINITIALISED,
    DIAGNOSTIC_WRAP,
    DIAGNOSTIC_WRONG_ACCESS, // this and the next two are the effects of witnesses
    DIAGNOSTIC_WRONG_VALUE,
    DIAGNOSTIC_ENDLESS_LOOP,
    DIAGNOSTIC_TIMEOUT,
    DIAGNOSTIC_UNSUPPORTED,
    DIAGNOSTIC_NOTE, // about the tool, not the program
    DIAGNOSTIC_KINDS,
} DiagnosticKind;

typedef struct {
    DiagnosticKind kind;
    const char *message;
    SourcePlace place;
    uint32_t ptx_line;   // 0 for the host's code
    const char *context; // such as "scale<float> (launch 3)", or NULL
    StringList notes;    // such as "thread: 3 of block 1"
} Diagnostic;

// "file.cu:12", or the PTX's line if there is no other, or NULL.
const char *source_place_text(Arena *arena, SourcePlace place, uint32_t ptx_line);
// Writes " --> file.cu:12, in CONTEXT" and the source's line, as far as they are known.
void source_place_write(FILE *stream, SourcePlace place, uint32_t ptx_line, const char *context);
void diagnostic_write(FILE *stream, const Diagnostic *diagnostic);

// "7", or "(7, 2, 0)" if more than x is in use.
const char *triple_text(Arena *arena, const uint32_t triple[3], uint32_t unused);

#endif
