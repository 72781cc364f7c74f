// The state of one proposal, shared by the files behind propose.h. Its steps are, in order:
//
//     seed.c        marks what each fault needs: operations to do in 64 bits, and variables and casts to widen
//     propagate.c   follows the wider values to the variables, parameters and results that must hold them
//     casts.c       chooses the operands to cast, and keeps the rest of the code compiling and meaning the same
//     emit.c        writes the marks as edits
#ifndef CUWIDTH_FIX_EDIT_WIDENING_H
#define CUWIDTH_FIX_EDIT_WIDENING_H

#include "fix/edit/propose.h"
#include "fix/edit/roles.h"

typedef enum { CAST_NONE, CAST_SIGNED, CAST_UNSIGNED, CAST_BACK, CAST_LOW_HALF } NewCast;

typedef struct {
    bool must_be_wide;   // this operation must be done in 64 bits
    bool is_seed;        // a fault points at it, so its value is known to need 64 bits
    bool must_be_signed; // it must be done in a signed type
    bool is_retyped;     // this cast gets a 64-bit type
    NewCast cast;        // to put around it
    bool is_searched[2]; // by require_wide_inside, indexed by its `is_large`
    // What follows from all the marks:
    bool is_widened;  // the edits give it 64 bits
    bool is_unsigned; // once it is widened
    bool is_large;    // its value may need 64 bits
} NodeMarks;

typedef struct {
    bool is_widened, is_large, must_be_signed;
    const Fault *searched_for; // the latest fault for which its values were searched
    bool has_seed;             // that search marked something
} SymbolMarks;

typedef struct {
    NodeMarks *nodes; // NULL until it is touched
    SymbolMarks *symbols;
    bool is_cautious;
    bool has_host_fault; // so its large values are sizes, whether or not they reach an address
} RoutineMarks;

typedef struct {
    Arena *arena;
    const Syntax *syntax;
    ExtentList wrapping; // the statements that wrap on purpose
    RoutineMarks *routines;
    LIST(const Routine *) touched;
    bool has_changed;
} Widening;

// propagate.c
RoutineMarks *routine_marks(Widening *widening, const Routine *routine);
NodeMarks *node_marks(Widening *widening, const Node *node);
SymbolMarks *symbol_marks(Widening *widening, const CSymbol *symbol);
Extent node_extent(const Node *node);
void require_wide(Widening *widening, const Node *operation);
void retype_cast(Widening *widening, const Node *cast);
// Returns false if it must keep its type.
bool widen_symbol(Widening *widening, const CSymbol *symbol, bool is_large);
bool is_unsigned_when_widened(Widening *widening, const CSymbol *symbol);
// Whether the 64-bit type that is brought into this node's expression is unsigned.
bool takes_unsigned_cast(Widening *widening, const Node *node);
// Until nothing changes.
void propagate_widths(Widening *widening);

void seed_fault(Widening *widening, const Fault *fault);
void choose_casts(Widening *widening);
TextEditList emit_edits(Arena *arena, Widening *widening);

#endif
