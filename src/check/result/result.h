// What checking a kernel yields: a verdict, and findings with their witnesses.
// Reports build on these types alone, and replay shares them with the search.
#ifndef CUWIDTH_CHECK_RESULT_RESULT_H
#define CUWIDTH_CHECK_RESULT_RESULT_H

#include "base/strings.h"
#include "check/result/host_launch.h"
#include "check/result/launch.h"
#include "check/result/rules.h"
#include "ir/code/code.h"

typedef enum { LEVEL_NOTE, LEVEL_WARNING, LEVEL_ERROR } Level;
typedef enum { VERDICT_PROVED, VERDICT_FINDING, VERDICT_UNDECIDED, VERDICT_SKIPPED } Verdict;

typedef struct {
    SourcePlace source;
    uint32_t ptx_line;
} Location;

static inline Location instruction_location(const Instruction *instruction)
{
    return (Location){instruction->place, instruction->ptx_line};
}

// They may come from different builds, which hold their own copies of a file's name.
static inline bool location_shares_line(Location a, Location b)
{
    return a.source.file && b.source.file && a.source.line == b.source.line &&
           string_equals(a.source.file, b.source.file);
}

typedef enum {
    EFFECT_OTHER_ADDRESS,
    EFFECT_SKIPPED_ACCESS, // only the exact run makes it
    EFFECT_EXTRA_ACCESS,   // only the machine makes it
    EFFECT_ENDLESS_LOOP,
    EFFECT_WRONG_POINTER, // is stored; the offsets are those of the pointer
    EFFECT_MISALIGNED,
    EFFECT_WRONG_VALUE, // is stored at the right place, or handed to a call or an instruction that stores nothing
} EffectKind;

// What replay saw.
typedef struct {
    EffectKind kind;
    Location access;
    bool writes;
    uint32_t access_bytes;
    bool is_local;
    uint32_t buffer;                  // in the launch, or NO_INDEX for shared and local memory
    Wide exact_offset, actual_offset; // in bytes from the buffer's pointer
    Wide exact, actual;               // the value where the runs diverge; for a misaligned access, both are the address
    // Of a wrong value: a float's bits, or an integer that may not fit the place where it is kept.
    Wide exact_kept, actual_kept;
    Type kept_type;
    uint64_t entered_at_trip;  // of a loop too long to run, or 0 if every step was run
    uint64_t earlier_arrivals; // of the thread at the access, those in skipped trips included
} Effect;

// The operation at which a value first left its range.
typedef enum {
    CULPRIT_PRODUCT,
    CULPRIT_SUM,
    CULPRIT_DIFFERENCE, // or a negation
    CULPRIT_BORROW,     // one that is negative where an unsigned operation reads it, which no wider type repairs
    CULPRIT_SHIFT,
    CULPRIT_COUNTER, // a loop's
    CULPRIT_NARROWING,
    CULPRIT_MASK,     // a 32-bit mask on a 64-bit value
    CULPRIT_FLOAT,    // a conversion from a float
    CULPRIT_ROUNDING, // the same, where the float is too short for the index
    CULPRIT_HALVES,   // a low half is joined to its upper one with its sign
    CULPRIT_ATOMIC,   // a counter that the launch's threads add to
    CULPRIT_SIGN,     // an unsigned value is read as signed
    CULPRIT_ARGUMENT, // an argument that is negative to begin with
    CULPRIT_ACCESS,   // a misaligned one
} Culprit;

typedef enum {
    REACH_NONE,
    REACH_RESHAPED, // a launch of the same widths and no more memory fails, whose other sizes differ
    REACH_GROWN,    // a larger launch of the same widths fails
    REACH_ENTRIES,  // the recorded launch fails if a buffer has other entries, which point within the recorded tensors
    REACH_RECORDED,
} HostReach;

// How host code reaches a fault, and how near the recorded launches come to it.
typedef struct {
    const struct HostWitness *witness; // see host/search/witness.h; NULL unless host code was seen to reach it
    const HostLaunch *launch;          // the nearest; NULL if the kernel has none
    HostReach reach;
    double growth;     // from that launch to the smallest that was found to fail
    const char *grown; // the size that grows, or NULL if several do
} HostFinding;

typedef struct {
    Rule rule;
    Level level;
    Location location;
    const char *message; // "a 32-bit product wraps before it is widened"
    Culprit culprit;
    unsigned bits;  // of the type that is too narrow
    bool is_signed; // how that type is read
    // The culprit's operands by their names in the source, such as "blockIdx.x" and "cols"; NULL where one has none.
    const char *operands[2];
    const char *limit;       // the first limit that the kernel hits: "up to 2^31 elements of `x`, 8 GiB"; may be NULL
    const char *assumption;  // an expression for --assume that rules the fault out; may be NULL
    const char *workload;    // the smallest that was found to fail: "8 GiB: 524,289 rows of 8192"
    uint64_t workload_bytes; // its buffers together
    const char *oddity;      // why it is only a warning: "it takes a negative argument"; or NULL
    bool is_unoptimised;     // its witness and lines of PTX are those of the source's build with -G
    uint32_t strangeness;    // grows with the witness's largest input; the lower number comes first
    Launch launch;
    Effect effect;
    HostFinding host;
    // Advice and findings about the build have no witness. They set the members up to `message`, and these two, which
    // are NULL in any other finding.
    const char *details; // may have several lines, or be NULL
    const char *fix;
} Finding;

typedef struct {
    Verdict verdict;    // a kernel with nothing above a note is proved or undecided
    const char *reason; // why it is skipped or undecided
    Location undecided_at;
    const char *settled_by;          // an assumption under which an undecided kernel is proved, or NULL
    const char *unoptimised_problem; // why the source's build with -G does not speak for this kernel, or NULL
    Finding *findings;               // the gravest first
    uint32_t finding_count;
    Location *deliberate_wraps; // that the verdict sets aside
    uint32_t deliberate_wrap_count;
    // The launches in host code that the verdict rests on: what they all rule out is neither a finding nor left open.
    CallSite *launch_sites;
    uint32_t launch_site_count;
    const HostLaunch *passed_over; // the first recorded launch that breaks an assumption, or NULL
    uint32_t broken_assumption;    // the number of that one in the request
    bool is_unoptimised;           // it comes from the same source built with -G
    bool has_open_wrap;            // some value was not shown to fit, though all pointers were followed
    bool is_too_large;
    bool wants_types; // the signature left out a type that the result depends on
} KernelResult;

#endif
