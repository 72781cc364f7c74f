// What `probe` found, with its JSON and its text. docs/probe.md describes both.
// Instructions are counted for every target, and figures are measured only on the GPU that is present.
#ifndef CUWIDTH_REPORT_PROBE_H
#define CUWIDTH_REPORT_PROBE_H

#include <stdio.h>

#include "probe/probe.h"
#include "report/schema.h"

// Where an allocation lay, which shows how many bits an address needs.
typedef struct {
    const char *gpu; // NULL for the host's memory
    const char *address;
    uint32_t address_bits;
} ProbedMemory;

typedef struct {
    const char *arch;
    uint32_t register_bits;
    const char *narrow_pointer_refusal; // or NULL
    const char *integers, *floats;      // advice
    ProbedMemory *measured;             // or NULL
} TargetAnswer;

typedef enum { FIGURE_THROUGHPUT, FIGURE_LATENCY, FIGURE_BANDWIDTH, FIGURE_COUNT } ProbedFigure;

typedef struct {
    const char *name, *operation, *type; // "add.i32", and its two parts
    const char *arch;
    bool is_native, loops;
    uint32_t instructions, in_routine; // the latter are among the former
    StringList opcodes;
    double figures[FIGURE_COUNT]; // 0 where one was not measured
} OperationAnswer;

typedef struct {
    uint32_t schema, pointer_bits;
    ProbedMemory host;
    const char *not_measured; // why, or NULL
    LIST(TargetAnswer) targets;
    LIST(OperationAnswer) operations;
} ProbeReport;

extern const Schema PROBE_REPORT_SCHEMA;

ProbeReport probe_report(Arena *arena, const Probe *probe);
// Takes a ProbeReport.
void probe_write_text(FILE *stream, const void *document);

#endif
