// Proposes the edits that make faulty statements compute in 64 bits. They are worked out from the text alone, so only
// compiling and checking the result can tell that they are right.
#ifndef CUWIDTH_FIX_EDIT_PROPOSE_H
#define CUWIDTH_FIX_EDIT_PROPOSE_H

#include "fix/edit/text_edit.h"

// What to look for in a faulty statement.
typedef enum {
    CAUSE_PRODUCT,
    CAUSE_SUM,
    CAUSE_SIGN,
    CAUSE_COUNTER,
    CAUSE_NARROWING,
    CAUSE_CONVERSION,
    CAUSE_MASK,
    CAUSE_HALVES,
    CAUSE_NONE // no wider type repairs it
} Cause;

extern const char *const CAUSE_NAMES[CAUSE_NONE];

typedef struct {
    Extent statement;
    Cause cause;
    bool is_in_host;  // then only its own function's casts and local variables are widened
    bool is_thorough; // all of its index arithmetic is widened, and that of the variables and functions behind it
    bool is_sweeping; // similar operations in its function are widened too, since one finding often hides the next
    bool is_cautious; // calls keep the types of their arguments, for when overloads and templates did not compile
    const char *const *operands; // NULL, or two names of the faulty operation's, of which either may be NULL
} Fault;

typedef struct {
    TextEditList edits;    // by file and offset
    ExtentList statements; // those in which some type changes
    ExtentList functions;  // that hold them
} Proposal;

struct Syntax;

// Arithmetic in the statements of `wrapping` wraps on purpose, and must go on doing so.
Proposal propose_edits(Arena *arena, const struct Syntax *syntax, ExtentList wrapping, const Fault *faults,
                       uint32_t count);

// The same for those of the faults that lie in one Triton function. There, a cautious fault's roots keep their types.
Proposal propose_triton_edits(Arena *arena, const char *code, Extent function, const Fault *faults, uint32_t count);
// The function around a statement, from its `def` on.
Extent triton_function_at(const SourceFile *file, Extent statement);

#endif
