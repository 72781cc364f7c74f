// Tells from Triton's IR whether any mask in the PTX can stand for a cast or a wrap. The IR spells out each type, and
// the compiler adds many masks of its own: for the fields of a matrix descriptor, or for predicates packed into a word.
#include <string.h>

#include "base/strings.h"
#include "front/load/triton.h"

// The operations whose exact result may not fit its type.
static const char *const MAY_WRAP[] = {"arith.trunci", "arith.addi",   "arith.subi",   "arith.muli",
                                       "arith.shli",   "arith.fptosi", "arith.fptoui", "tt.atomic_rmw"};
// LLVM folds a wrap before one of these into a mask: `x * 4096 >> 4` becomes `x << 8 & 0xfffffff`.
static const char *const DROP_UNSIGNED[] = {"arith.shrui", "arith.divui", "arith.remui"};
static const char *const CHANGE_WIDTH[] = {"arith.trunci", "arith.extui", "arith.fptosi", "arith.fptoui", "tt.bitcast"};
// As in "i16" and "tensor<64xi16>".
static const char *const SHORT_TYPES[] = {" i8", "xi8", " i16", "xi16"};

static bool mentions_any(const char *line, size_t length, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (memmem(line, length, words[i], strlen(words[i]))) return true;
    return false;
}

// A wrap turns into a mask only where its result is extended with zeros or shifted down as unsigned. In up to 32 bits,
// that takes a shorter type or an unsigned shift or division. An IR that has neither leaves no wrap for a mask to hide.
// In 64 bits it may also take a narrower integer that was made of a 64-bit one or a float, or is extended with zeros.
uint32_t triton_exact_mask_bits(const char *ir)
{
    bool changes_width = false;
    for (const char *line = ir; *line; line += strspn(line, "\n")) {
        size_t length = strcspn(line, "\n");
        if (mentions_any(line, length, DROP_UNSIGNED, COUNT_OF(DROP_UNSIGNED)) ||
            (mentions_any(line, length, SHORT_TYPES, COUNT_OF(SHORT_TYPES)) &&
             mentions_any(line, length, MAY_WRAP, COUNT_OF(MAY_WRAP))))
            return 0;
        changes_width |= mentions_any(line, length, CHANGE_WIDTH, COUNT_OF(CHANGE_WIDTH));
        line += length;
    }
    return changes_width ? 32 : 64;
}
