#include "repro/listing.h"

#include <stdarg.h>

#include "report/phrases.h"
#include "report/rules.h"
#include "report/terminal.h"

enum { COMMENT_COLUMNS = 100, LONGEST_NAME = 40 };

// C++'s keywords that are names in Python, and the names that a reproducer's `main` uses itself.
static const char *const RESERVED[] = {
    "auto",      "bool",   "case",      "catch",    "char",     "const",  "default", "delete", "do",      "double",
    "enum",      "export", "extern",    "float",    "friend",   "goto",   "inline",  "int",    "long",    "new",
    "operator",  "public", "register",  "short",    "signed",   "sizeof", "static",  "struct", "switch",  "template",
    "this",      "throw",  "union",     "unsigned", "using",    "void",   "repro",   "kernel", "library", "arguments",
    "namespace", "dim3",   "allocated", "typename", "volatile", NULL};

void listing_add(Listing *listing, const char *format, ...)
{
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    char *line = arena_allocate(listing->arena, size, 1);
    (void)vsnprintf(line, size, format, again);
    va_end(again);
    va_end(arguments);
    LIST_PUSH(listing->arena, listing->lines, line);
}

// A backslash at the end, even before blanks or as the trigraph ??/, would make a comment of the next line too.
const char *comment_text(Arena *arena, const char *text)
{
    char *line = arena_format(arena, "%s", terminal_text(arena, text));
    for (char *at = line; (at = strpbrk(at, "\n\r"));) *at = ' ';
    size_t length = strlen(line);
    while (length && strchr("\\ \t", line[length - 1])) line[--length] = '\0';
    return string_ends_with(line, "?\?/") ? arena_format(arena, "%s.", line) : line;
}

void listing_comment(Listing *listing, const char *text, int hanging)
{
    int indent = 0;
    do {
        size_t length = strlen(text), room = (size_t)(COMMENT_COLUMNS - indent);
        const char *blank = length > room ? memrchr(text, ' ', room) : NULL;
        if (blank && blank > text) length = (size_t)(blank - text);
        const char *line = arena_format(listing->arena, " %*s%.*s", indent, "", (int)length, text);
        listing_add(listing, "//%s", comment_text(listing->arena, line));
        text = skip_blanks(text + length);
        indent = hanging;
    } while (*text);
}

static void add_fact(Listing *listing, const char *label, const char *text)
{
    enum { LABEL_COLUMNS = 12 };
    if (*text)
        listing_comment(listing, arena_format(listing->arena, "%-*s%s", LABEL_COLUMNS, label, text), LABEL_COLUMNS);
}

void listing_heading(Listing *listing, const ReportedFinding *finding, const char *flags, bool runs_on_emulator)
{
    Arena *arena = listing->arena;
    // A bug report is public, and the folders of the reporter's machine are no part of it.
    ReportedPlace place = finding->place;
    if (*place.file == '/') place.file = path_name(place.file);
    listing_comment(listing, arena_format(arena, "%s: %s", rule_name(finding->rule), finding->message), 0);
    listing_comment(listing, "", 0);
    add_fact(listing, "Where:",
             arena_format(arena, "%s%s%s", place_text(arena, &place, path_name(finding->input)),
                          *finding->kernel_name ? ", in " : "", finding->kernel_name));
    if (finding->source) add_fact(listing, "Code:", finding->source->statement);
    add_fact(listing, "Value:", finding->value);
    add_fact(listing, "Fails from:", finding->workload);
    if (finding->host) add_fact(listing, "Host:", finding->host->text);
    add_fact(listing, finding->witness ? "Launch:" : "Call:", finding->launch);
    add_fact(listing, "Effect:", finding->effect);
    add_fact(listing, "Fix:", finding->fix);
    listing_comment(listing, "", 0);
    add_fact(listing,
             "On a GPU:", arena_format(arena, "nvcc %s%srepro.cu -o repro && ./repro", flags, *flags ? " " : ""));
    if (runs_on_emulator)
        add_fact(listing, "With none:",
                 *flags ? arena_format(arena, "cuwidth run --nvcc '%s' repro.cu", flags) : "cuwidth run repro.cu");
    add_fact(listing, "Status:", "1 if the fault shows, 0 if it does not, and 2 if it could not be tried");
    listing_comment(listing, "", 0);
    listing_comment(listing, "Written by cuwidth " CUWIDTH_VERSION ".", 0);
}

const char *listing_name(Listing *listing, const char *wanted)
{
    char stem[LONGEST_NAME + 1] = "";
    size_t length = 0;
    for (const char *at = wanted; *at && length < LONGEST_NAME; at++) {
        if (length ? isalnum((unsigned char)*at) : isalpha((unsigned char)*at))
            stem[length++] = *at;
        else if (length && stem[length - 1] != '_')
            stem[length++] = '_';
    }
    if (length && stem[length - 1] == '_') stem[length - 1] = '\0';
    const char *base = *stem ? stem : "value", *name = arena_format(listing->arena, "%s", base);
    for (unsigned n = 2; string_is_among(name, RESERVED) || !names_add(listing->arena, &listing->names, name); n++)
        name = arena_format(listing->arena, "%s_%u", base, n);
    return name;
}

const char *listing_text(const Listing *listing)
{
    return arena_format(listing->arena, "%s\n", strings_join(listing->arena, listing->lines, "\n"));
}

const char *string_literal(Arena *arena, const char *text)
{
    char *literal = ARENA_NEW(arena, char, sizeof "\\000" * strlen(text) + sizeof "\"\""), *out = literal;
    *out++ = '"';
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at == '"' || *at == '\\' || (*at == '?' && at[1] == '?') || (*at == '?' && out[-1] == '?')) *out++ = '\\';
        out += sprintf(out, *at < ' ' || *at > '~' ? "\\%03o" : "%c", *at);
    }
    *out = '"';
    return literal;
}

const char *integer_literal(Arena *arena, Wide value)
{
    if (value == INT64_MIN) return "INT64_MIN";
    return arena_format(arena, "%s%s", wide_text(value).text, value > INT64_MAX ? "u" : "");
}

const char *integer_type_name(Arena *arena, unsigned bits, bool is_signed)
{
    return arena_format(arena, "%sint%u_t", is_signed ? "" : "u", bits);
}
