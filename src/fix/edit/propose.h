// Proposes the edits that make faulty statements compute in 64 bits. They are worked out from the text alone, so only
// compiling and checking the result can tell that they are right.
#ifndef CUWIDTH_FIX_EDIT_PROPOSE_H
#define CUWIDTH_FIX_EDIT_PROPOSE_H

#include "fix/edit/text_edit.h"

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
        CAUSE_NONE // no wider type repairs it
} Cause;

// In that order.
extern const char *const CAUSE_NAMES[CAUSE_NONE];

typedef struct {
    Extent statement;
    Cause cause;
    bool is_thorough; // all of its index arithmetic is widened, and that of the variables and functions behind it
    bool is_sweeping; // the like is widened all through its function, since one finding often hides the next
    bool is_cautious; // calls keep the types of their arguments, for when overloads and templates did not compile
} Fault;

typedef struct {
    TextEditList edits;    // by file and offset
    ExtentList statements; // those in which some type changes
    ExtentList functions;  // that hold them
} Proposal;

typedef struct Proposer Proposer;
struct SyntaxFile;

// The files must outlive it.
Proposer *proposer_new(Arena *arena, const struct SyntaxFile *files, uint32_t count);
// Arithmetic in this statement wraps on purpose, and must go on doing so.
void proposer_keep_wrapping(Proposer *proposer, Extent statement);
Proposal propose_edits(Arena *arena, const Proposer *proposer, const Fault *faults, uint32_t count);

// The same for a statement in a Triton function, in the same file. `operands` are the names of the faulty
// operation's, or NULL.
TextEditList propose_triton_edits(Arena *arena, const char *code, Span function, Fault fault,
                                  const char *const operands[2]);

#endif
