// What compare and the runtime library inside each build of the program tell each other.
//
// The program writes a LaunchRecord for each launch, as a line of JSON in its trace. Before the launch
// RuntimeOptions.pause_at, it stops and serves as a snapshot: for each TrialRequest that it reads from its socket it
// forks, runs the launch in the child, and answers with a LaunchRecord. A place without a line has the file "".
#ifndef CUWIDTH_COMPARE_TRACE_H
#define CUWIDTH_COMPARE_TRACE_H

#include "report/schema.h"
#include "run/diagnostic.h"

typedef LIST(Diagnostic) DiagnosticList;

// A source line at which a trial's changes change something.
typedef struct {
    const char *key; // "file:line"
    SourcePlace place;
    uint32_t count, approximate; // of such instructions, and of the approximate ones among them
} FloatLine;

typedef LIST(FloatLine) FloatLineList;

// The store that last wrote a position.
typedef struct {
    uint64_t block;
    uint32_t thread, bytes;
    bool is_float, is_atomic;
    SourcePlace place;
    const char *by, *allocation; // in words
    uint64_t offset, allocation_bytes;
} TracedWriter;

typedef struct {
    uint64_t number;
    const char *symbol, *name;
    SourcePlace place;   // where the host makes the launch
    const char *refusal; // why it never ran
    const char *digest;  // of all that it did: equal for launches that agree
    uint64_t printed;    // a hash of what the kernel printed
    bool has_faulted;
    DiagnosticList diagnostics;
    int stopped; // only in a trace's last line: the status with which the runtime ends the program

    // Only in the answer to a trial.
    const char *failure; // why there is nothing else
    FloatLineList lines;
    const char *value;    // at the probed position, in decimal; "" if the launch does not touch it
    TracedWriter *writer; // of that position, or NULL
} LaunchRecord;

typedef LIST(LaunchRecord) LaunchRecordList;

typedef enum {
    CHANGE_UNFUSE = 1,
    CHANGE_KEEP_SUBNORMALS = 2,
    CHANGE_ROUND_CORRECTLY = 4,
    CHANGE_UNFUSE_LATE = 8, // only what the assembler fuses
    CHANGE_FUSE_LATE = 16,  // what it could have
    CHANGE_LIST_ALL = 32,   // changes nothing, but lists every line that computes with floats
} Change;

// Any of its fields may be left out.
typedef struct {
    uint32_t changes;           // a set of Change
    StringList lines;           // the keys of the lines to make them at; none for all
    const char *images, *adopt; // a file to write the pages to, and one to take the inputs from
    uint64_t probe;             // a position in memory
    uint32_t bytes;             // of the value there
    bool watches, has_focus;    // it looks for races and the like, above all in this thread
    uint64_t block;
    uint32_t thread;
    uint32_t seconds; // a time limit
} TrialRequest;

extern const Schema FILE_LINE_SCHEMA, DIAGNOSTIC_SCHEMA, LAUNCH_RECORD_SCHEMA, TRIAL_REQUEST_SCHEMA;

// A message on a socket is its length and then its JSON. Reading fills in a zeroed value.
bool message_write(int socket, const Schema *schema, const void *value);
bool message_read(Arena *arena, int socket, const Schema *schema, void *value);
// Adds a line to a trace. The process ends if it cannot.
void trace_append(const char *path, const LaunchRecord *record);

#endif
