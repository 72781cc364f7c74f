// Proposes the edits that make faulty statements compute in 64 bits. They are worked out from the text alone, so only
// compiling and checking the result can tell that they are right.
#ifndef CUWIDTH_FIX_EDIT_PROPOSE_H
#define CUWIDTH_FIX_EDIT_PROPOSE_H

#include "base/strings.h"

// X(name, spelling): what to look for in a faulty statement.
#define CAUSES(X)                                                                                                      \
    X(PRODUCT, "product")                                                                                              \
    X(SUM, "sum")                                                                                                      \
    X(SIGN, "sign")                                                                                                    \
    X(COUNTER, "counter")                                                                                              \
    X(NARROWING, "narrowing")                                                                                          \
    X(CONVERSION, "conversion")                                                                                        \
    X(MASK, "mask")                                                                                                    \
    X(HALVES, "halves")

typedef enum {
#define X(name, spelling) CAUSE_##name,
    CAUSES(X)
#undef X
        CAUSE_NONE // no wider type mends it
} Cause;

// In that order.
extern const char *const CAUSE_NAMES[CAUSE_NONE];

// Offsets into one of the files.
typedef struct {
    uint32_t file, start, end;
} Extent;

typedef LIST(Extent) ExtentList;

static inline bool extents_overlap(Extent a, Extent b)
{
    return a.file == b.file && a.start < b.end && b.start < a.end;
}

// Replaces some text, or none. It never adds or removes a line.
typedef struct {
    Extent extent;
    const char *text;
} TextEdit;

typedef LIST(TextEdit) TextEditList;

typedef struct {
    Extent statement;
    Cause cause;
    bool is_thorough; // all of its index arithmetic is widened, and that of the variables and functions behind it
    bool is_sweeping; // the like is widened all through its function, since one finding often hides the next
    bool is_cautious; // calls keep the types of their arguments, for when overloads and templates did not compile
} Fault;

typedef struct {
    const char *code; // with comments and strings blanked
    uint32_t length;
    bool is_read_only;
} EditedFile;

typedef struct {
    TextEditList edits;    // by file and offset
    ExtentList statements; // those in which some type changes
    ExtentList functions;  // that hold them
} Proposal;

typedef struct Proposer Proposer;

// The files must outlive it.
Proposer *proposer_new(Arena *arena, const EditedFile *files, uint32_t count);
// Arithmetic in this statement wraps on purpose, and must go on doing so.
void proposer_keep_wrapping(Proposer *proposer, Extent statement);
Proposal propose_edits(Arena *arena, const Proposer *proposer, const Fault *faults, uint32_t count);

// The same for a statement in a Triton function, given as an extent of the same file. `operands` are the names of the
// culprit's, or NULL.
TextEditList propose_triton_edits(Arena *arena, const char *code, Extent function, Fault fault,
                                  const char *const operands[2]);

// Sorts them, and joins those that touch. Insertions at one offset keep their order.
void edits_settle(Arena *arena, TextEditList *edits);
// A part of a text, with those of the sorted edits made that lie in it.
const char *edits_apply(Arena *arena, TextEditList edits, const char *text, Extent part);

#endif
