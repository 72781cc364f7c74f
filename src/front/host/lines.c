#include "front/host/lines.h"

#include <limits.h>
#include <stdlib.h>

#define DISCRIMINATOR " discrim "

bool dump_is(Bytes bytes, const char *text)
{
    return bytes.length == strlen(text) && bytes_start_with(bytes, text);
}

Bytes dump_after(Bytes bytes, const char *text)
{
    const char *found = bytes.length ? memmem(bytes.data, bytes.length, text, strlen(text)) : NULL;
    if (!found) return (Bytes){0};
    found += strlen(text);
    return (Bytes){found, (size_t)(bytes.data + bytes.length - found)};
}

Bytes dump_take_line(Bytes *rest)
{
    const char *end = memchr(rest->data, '\n', rest->length);
    Bytes line = {rest->data, end ? (size_t)(end - rest->data) : rest->length};
    size_t taken = line.length + (end != NULL);
    *rest = (Bytes){rest->data + taken, rest->length - taken};
    return line;
}

bool dump_take(const char **at, const char *text)
{
    const char *after = string_after(*at, text);
    if (after) *at = after;
    return after;
}

void dump_skip_brackets(const char **at)
{
    static const char PAIRS[] = "()[]{}<>";
    const char *pair = **at ? strchr(PAIRS, **at) : NULL;
    if (!pair) return;
    size_t depth = 0;
    do {
        depth += **at == pair[0];
        depth -= **at == pair[1] && (**at != '>' || (*at)[-1] != '-');
        ++*at;
    } while (depth && **at);
}

static bool is_in_word(char c)
{
    return is_in_name(c) || c == '.' || c == '#' || c == '$';
}

DumpWord dump_take_word(const char **at)
{
    const char *start = *at;
    for (; is_in_word(**at); ++*at) {
        if (**at != 'D' || (*at)[1] != '.') continue;
        const char *mark = *at, *end = mark + 2 + strspn(mark + 2, "0123456789");
        if (end == mark + 2 || is_in_name(*end)) continue; // `ND.3_7` is a copy of the variable `ND`
        *at = end;
        return (DumpWord){{start, (size_t)(end - start)}, {start, (size_t)(mark - start)}, true};
    }
    Bytes whole = {start, (size_t)(*at - start)};
    return (DumpWord){whole, whole, false};
}

static bool read_decimal(const char **at, const char *end, uint32_t *number)
{
    const char *start = *at;
    for (*number = 0; *at < end && isdigit((unsigned char)**at); ++*at) *number = *number * 10 + (uint32_t)(**at - '0');
    return *at > start;
}

// Reads `12:5] ` or `12:5 discrim 3] `, and returns what follows, or NULL.
static const char *read_line_and_column(const char *at, const char *end, GimplePlace *place)
{
    uint32_t discriminator;
    if (!read_decimal(&at, end, &place->line) || at == end || *at++ != ':') return NULL;
    if (!read_decimal(&at, end, &place->column)) return NULL;
    if (bytes_start_with((Bytes){at, (size_t)(end - at)}, DISCRIMINATOR)) {
        at += strlen(DISCRIMINATOR);
        read_decimal(&at, end, &discriminator);
    }
    return end - at >= 2 && at[0] == ']' && at[1] == ' ' ? at + 2 : NULL;
}

static const char *file_named(DumpFiles *files, const char *path, size_t length)
{
    uint32_t *slot = names_slot(files->arena, &files->by_path, path, length);
    if (*slot == NO_INDEX) {
        *slot = files->paths.count;
        LIST_PUSH(files->arena, files->paths, arena_text(files->arena, path, length));
    }
    return files->paths.items[*slot];
}

// `at` follows the bracket. Returns what follows the location, or NULL if this is none. `[0:0]` stands for no place.
static const char *read_location(const char *at, const char *end, DumpFiles *files, GimplePlace *first)
{
    GimplePlace place;
    const char *after = read_line_and_column(at, end, &place);
    if (after) return after;
    const char *limit = end - at > PATH_MAX ? at + PATH_MAX : end;
    for (const char *colon = at; (colon = memchr(colon, ':', (size_t)(limit - colon))); colon++) {
        if (!(after = read_line_and_column(colon + 1, end, &place))) continue;
        if (!first->file && place.line)
            *first = (GimplePlace){file_named(files, at, (size_t)(colon - at)), place.line, place.column};
        return after;
    }
    return NULL;
}

// Whether the bracket at `at` is that of `a[i]`, `(*p)[i]`, `/[ex]`, `[INV]` or `MEM <T> [(T *)p]`.
static bool is_syntax(const char *start, const char *at, const char *end)
{
    if (at == start) return false;
    if (at - start >= 2 && at[-2] == '>' && end - at > 1 && at[1] == '(') return true;
    if (at[-1] != ' ' && at[-1] != ')') return !strchr("(<&*-~", at[-1]);
    for (at++; at < end && (is_in_word(*at) || strchr("()-%", *at));) at++;
    return at < end && *at == ']';
}

// Reads `[LP 3]`, or `[MNT 3]` for a statement that must not throw.
static const char *read_region(const char *at, const char *end, DumpLine *line)
{
    Bytes rest = {at, (size_t)(end - at)};
    bool is_pad = bytes_start_with(rest, "[LP ");
    if (!is_pad && !bytes_start_with(rest, "[MNT ")) return NULL;
    uint32_t number;
    at += is_pad ? strlen("[LP ") : strlen("[MNT ");
    if (!read_decimal(&at, end, &number) || at == end || *at++ != ']') return NULL;
    if (is_pad) line->landing_pad = number;
    return at + (at < end && *at == ' ');
}

static const char *skip_string(const char *at, const char *end)
{
    for (at++; at < end && *at != '"'; at++) at += *at == '\\' && at + 1 < end;
    return at + (at < end);
}

// Copies up to the end, or up to an `asm`'s template, which it then returns.
static const char *copy_syntax(Bytes raw, DumpFiles *files, DumpLine *line)
{
    const char *at = raw.data, *end = at + raw.length, *after;
    while (at < end && *at == ' ') at++;
    char *out = line->text;
    for (const char *start = at; at < end;) {
        if (*at == '"') {
            if (bytes_start_with((Bytes){line->text, (size_t)(out - line->text)}, "__asm__")) break;
            after = skip_string(at, end);
            if (after - at >= 2) out = mempcpy(out, "\"\"", 2);
            at = after;
        } else if (*at == '[' &&
                   ((after = read_region(at, end, line)) ||
                    (!is_syntax(start, at, end) && (after = read_location(at + 1, end, files, &line->place))))) {
            at = after;
        } else {
            *out++ = *at++;
        }
    }
    while (out > line->text && out[-1] == ' ') out--;
    *out = 0;
    return at < end ? at : NULL;
}

DumpLine dump_take_statement(Bytes *rest, DumpFiles *files, char *buffer)
{
    *buffer = 0;
    DumpLine line = {.text = buffer};
    Bytes raw = dump_take_line(rest);
    if (!copy_syntax(raw, files, &line)) return line;
    // A template's quotes are not escaped. Its last line has the operands, and the outputs come first: `" : "=r" x_1`.
    while (rest->length && (raw.length < 2 || memcmp(raw.data + raw.length - 2, ");", 2) != 0))
        raw = dump_take_line(rest);
    Bytes outputs = dump_after(raw, "\" : \"=");
    DumpLine operands = {.text = buffer + strlen("__asm__")};
    *operands.text = 0;
    if (outputs.data) copy_syntax((Bytes){outputs.data - 2, outputs.length + 2}, files, &operands);
    return line;
}
