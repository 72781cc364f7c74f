// Finds the statements that must be computed in 64 bits so that a faulty value is exact wherever it is read as a
// number: those that it feeds on the way to an address or a guard, and the sums and products that feed those.
#ifndef CUWIDTH_OPT_WIDEN_WEB_H
#define CUWIDTH_OPT_WIDEN_WEB_H

#include "opt/editor.h"
#include "opt/integer.h"
#include "opt/widen/widen.h"

typedef enum {
    STEP_OTHER,
    STEP_MODULAR, // the low bits of its result follow from those of its sources
    STEP_NUMERIC, // divides, shifts right, or takes a minimum, a maximum or a magnitude
    STEP_COMPARE,
    STEP_EXTEND,     // to more bits; or a product of twice the width
    STEP_NARROW,     // to fewer bits, perhaps back into a wide register
    STEP_MASK,       // narrows a 64-bit register in place
    STEP_RAISE,      // narrows by moving a value to the top of a 64-bit register, from where a right shift fetches it
    STEP_RECIPROCAL, // the high half of a product that starts a division by a constant
    STEP_DIVIDER,    // the shift that ends a division by a multiplier that the host prepared
    STEP_TO_FLOAT,
    STEP_ORIGIN, // converts a float, or loads half of an integer
    STEP_SHUFFLE,
    STEP_ARRAY_LOAD, // of a shared array, which counts as one more register
    STEP_ARRAY_STORE,
} StepKind;

typedef struct {
    const PtxInstruction *instruction; // NULL for another kind of statement
    const Mnemonic *mnemonic;
    const StatementFacts *facts;
    StepKind kind;
    IntegerStatement integer;
    uint32_t result, sources[3]; // registers, or NO_INDEX
    uint64_t reciprocal;         // with 32 more bits
    unsigned raise;              // of its result, if the twin of that can be computed
    unsigned place;            // of a bfi or prmt: how far it shifts its first source, over the low bits of its second
    const PtxOperand *factors; // of a divider: its dividend and its multiplier, in either order
    bool is_start, is_widened;
    bool wants_sources; // it takes their exact values, and not their bits as it would read them
} WebStep;

enum {
    MARK_NEEDED = 1,   // reaches an address or a guard
    MARK_FED = 2,      // may be wrong because of a fault
    MARK_WANTED = 4,   // goes into what is widened
    MARK_NEGATIVE = 8, // comes of a negative value that was zero-extended
    MARK_CUT = 16,     // a fault narrows it
    MARK_TWINNED = 32, // has a 64-bit twin that holds its exact value
    MARK_SIGNED = 64,  // is compared as a signed number, so it fits one or is a fault of its own
};

typedef struct {
    Registers registers;
    uint32_t count; // of the registers and the arrays
    NameTable *arrays;
    WebStep *steps; // one for each statement
    uint32_t step_count;
    uint8_t *marks;
    uint8_t *raised; // by how many bits; the twin of such a register holds the value from before
    bool has_changed;
} Web;

Web web_find(Arena *arena, PtxBody body, const StatementFacts *facts);

static inline bool web_has(const Web *web, uint32_t number, unsigned marks)
{
    return number != NO_INDEX && web->marks[number] & marks;
}

// An array counts as 32 bits.
static inline unsigned web_bits(const Web *web, uint32_t number)
{
    return number == NO_INDEX ? 0 : number < web->registers.all.count ? web->registers.all.items[number].bits : 32;
}

#endif
