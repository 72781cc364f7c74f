// Tells whether a truth holds whatever its comparisons give, as where the arms of `if (a || b)` meet again.
#include "host/terms/term.h"

enum { MOST_ATOMS = 10, MOST_VISITS = 96, ATOMS_IN_WORD = 6 };

typedef struct {
    const Terms *terms;
    Term atoms[MOST_ATOMS];
    uint32_t atom_count, visits;
    uint32_t word; // the values of the atoms beyond those that vary within a word
    bool is_too_large;
} Table;

static uint64_t atom_values(Table *table, Term atom)
{
    static const uint64_t PATTERNS[ATOMS_IN_WORD] = {0xAAAAAAAAAAAAAAAA, 0xCCCCCCCCCCCCCCCC, 0xF0F0F0F0F0F0F0F0,
                                                     0xFF00FF00FF00FF00, 0xFFFF0000FFFF0000, 0xFFFFFFFF00000000};
    uint32_t i = 0;
    while (i < table->atom_count && table->atoms[i] != atom) i++;
    table->is_too_large |= i == MOST_ATOMS;
    if (table->is_too_large) return 0;
    if (i == table->atom_count) table->atoms[table->atom_count++] = atom;
    return i < ATOMS_IN_WORD ? PATTERNS[i] : -(uint64_t)(table->word >> (i - ATOMS_IN_WORD) & 1);
}

// A bit for each of 64 rows of the truth table.
// NOLINTNEXTLINE(misc-no-recursion): MOST_VISITS bounds it
static uint64_t rows_of(Table *table, Term truth)
{
    const TermNode *node = term_node(table->terms, truth);
    table->is_too_large |= ++table->visits > MOST_VISITS;
    if (table->is_too_large || truth <= TERM_TRUE) return -(uint64_t)(truth == TERM_TRUE);
    if (node->op != TERM_NOT && node->op != TERM_AND && node->op != TERM_OR && node->op != TERM_SELECT)
        return atom_values(table, truth);
    uint64_t first = rows_of(table, node->operands[0]);
    if (node->op == TERM_NOT) return ~first;
    uint64_t second = rows_of(table, node->operands[1]);
    if (node->op == TERM_SELECT) return (first & second) | (~first & rows_of(table, node->operands[2]));
    return node->op == TERM_AND ? first & second : first | second;
}

bool term_is_tautology(const Terms *terms, Term truth)
{
    Table table = {.terms = terms};
    do {
        table.visits = 0;
        if (~rows_of(&table, truth) || table.is_too_large) return false;
    } while (table.atom_count > ATOMS_IN_WORD && ++table.word < 1U << (table.atom_count - ATOMS_IN_WORD));
    return true;
}
