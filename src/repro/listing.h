// The text of a reproducer as it is written, and how users' words get into it: as comments, strings and names.
#ifndef CUWIDTH_REPRO_LISTING_H
#define CUWIDTH_REPRO_LISTING_H

#include "base/names.h"
#include "report/entry.h"

// Set the arena and zero the rest.
typedef struct {
    Arena *arena;
    StringList lines;
    NameTable *names; // that `listing_name` has given out
} Listing;

// Adds a line, or several.
void listing_add(Listing *listing, const char *format, ...) __attribute__((format(printf, 2, 3)));
// Adds `//` lines, which are wrapped at blanks. Later ones are indented by `hanging`.
void listing_comment(Listing *listing, const char *text, int hanging);
// The comment that a reproducer opens with. `flags` are those that nvcc needs, and may be empty.
void listing_heading(Listing *listing, const ReportedFinding *finding, const char *flags, bool runs_on_emulator);
// A new variable's name that is as near to the user's as it can be: `p_data` for "p.data".
const char *listing_name(Listing *listing, const char *wanted);
const char *listing_text(const Listing *listing);

// Text that can follow `//` on one line.
const char *comment_text(Arena *arena, const char *text);
// With its quotes.
const char *string_literal(Arena *arena, const char *text);
// Of a number that fits 64 bits, signed or not.
const char *integer_literal(Arena *arena, Wide value);
// "uint16_t"
const char *integer_type_name(Arena *arena, unsigned bits, bool is_signed);

#endif
