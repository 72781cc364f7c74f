// Polynomials with integer coefficients over numbered atoms. An operation whose result would have too many terms,
// too high a degree or too large a coefficient fails, and the caller treats the value as a new atom.
#ifndef CUWIDTH_DOMAIN_POLYNOMIAL_H
#define CUWIDTH_DOMAIN_POLYNOMIAL_H

#include "base/arena.h"
#include "domain/range.h"

enum { MAX_TERMS = 24, MAX_DEGREE = 6, ATOM_BITS = 21 };

// A product of atoms, as fields of ATOM_BITS bits. Each holds an atom's number plus one, and the highest number comes
// first, so monomials compare as integers. The empty product, 1, is stored as 0.
typedef UnsignedWide Monomial;

typedef struct {
    Monomial monomial;
    Wide coefficient;
} Summand;

// The terms are in descending order of monomial, so the latest atom leads and a constant comes last.
typedef struct {
    const Summand *terms;
    uint32_t count;
} Polynomial;

typedef struct {
    Summand terms[MAX_TERMS];
    uint32_t count;
} PolynomialBuffer;

#define POLYNOMIAL_ONE ((Polynomial){&(const Summand){0, 1}, 1})

static inline Monomial monomial_of(uint32_t atom)
{
    return (Monomial)(atom + 1) << ATOM_BITS * (MAX_DEGREE - 1);
}

// The atom with the highest number, of a monomial other than 1.
static inline uint32_t monomial_first(Monomial monomial)
{
    return (uint32_t)(monomial >> ATOM_BITS * (MAX_DEGREE - 1)) - 1;
}

static inline Monomial monomial_rest(Monomial monomial)
{
    return monomial << ATOM_BITS & (((Monomial)1 << ATOM_BITS * MAX_DEGREE) - 1);
}

// Returns whether `factor` divides `whole`.
bool monomial_divide(Monomial whole, Monomial factor, Monomial *quotient);
Range monomial_range(Monomial monomial, const Range *atom_ranges);

static inline Polynomial polynomial_view(const PolynomialBuffer *buffer)
{
    return (Polynomial){buffer->terms, buffer->count};
}

static inline bool polynomial_is_constant(Polynomial a)
{
    return !a.count || !a.terms[0].monomial;
}

static inline Wide polynomial_constant_term(Polynomial a)
{
    return a.count && !a.terms[a.count - 1].monomial ? a.terms[a.count - 1].coefficient : 0;
}

// The atom that it is, or NO_INDEX.
static inline uint32_t polynomial_as_atom(Polynomial a)
{
    bool is_atom =
        a.count == 1 && a.terms[0].coefficient == 1 && a.terms[0].monomial && !monomial_rest(a.terms[0].monomial);
    return is_atom ? monomial_first(a.terms[0].monomial) : NO_INDEX;
}

// Copies it into the arena.
Polynomial polynomial_keep(Arena *arena, Polynomial a);
Polynomial polynomial_of_atom(Arena *arena, uint32_t atom);
bool polynomial_equal(Polynomial a, Polynomial b);
bool polynomial_has_atom(Polynomial a, uint32_t atom);
Range polynomial_range(Polynomial a, const Range *atom_ranges);
// Bit `atom % 64` for each of its atoms: polynomials whose bits are disjoint have no atom in common.
uint64_t polynomial_atom_bits(Polynomial a);

// Results may not share storage with arguments. This one gives scale * a + term * b.
bool polynomial_combine(PolynomialBuffer *result, Wide scale, Polynomial a, Summand term, Polynomial b);
bool polynomial_multiply(PolynomialBuffer *result, Polynomial a, Polynomial b);
// Also fails if the atom has a power above 1.
bool polynomial_substitute(PolynomialBuffer *result, Polynomial a, uint32_t atom, Polynomial value);
bool polynomial_add_constant(PolynomialBuffer *a, Wide constant);
// Divides by the common factor and rounds the constant down. For integers `2x - 1 >= 0` is the same as `x - 1 >= 0`.
void polynomial_reduce(PolynomialBuffer *a);

// scale * a + constant
static inline bool polynomial_affine(PolynomialBuffer *result, Wide scale, Polynomial a, Wide constant)
{
    return polynomial_combine(result, scale, a, (Summand){0, constant}, POLYNOMIAL_ONE);
}

static inline bool polynomial_differs_by_constant(Polynomial a, Polynomial b)
{
    a.count -= polynomial_constant_term(a) != 0;
    b.count -= polynomial_constant_term(b) != 0;
    return polynomial_equal(a, b);
}

#endif
