#include "front/host/types.h"

#include <stdlib.h>

#include "front/host/lines.h"

enum { POINTER_BYTES = 8, WIDEST_BITS = 128 };

#define INTEGER(width, sign)                                                                                           \
    {                                                                                                                  \
        .kind = GIMPLE_INTEGER, .bits = (width), .is_signed = (sign), .bytes = ((width) + 7U) / 8                      \
    }
#define FLOAT(width)                                                                                                   \
    {                                                                                                                  \
        .kind = GIMPLE_FLOAT, .bits = (width), .bytes = (width) / 8                                                    \
    }

// gcc's own names, and the standard ones that mean the same in every scope.
static const struct {
    const char *name;
    GimpleType type;
} KNOWN_TYPES[] = {
    {"void", {0}},
    {"bool", INTEGER(1, false)},
    {"_Bool", INTEGER(1, false)},
    {"float", FLOAT(32)},
    {"sizetype", INTEGER(64, false)},
    {"ssizetype", INTEGER(64, true)},
    {"bitsizetype", INTEGER(128, false)},
    {"sbitsizetype", INTEGER(128, true)},
    {"size_t", INTEGER(64, false)},
    {"ptrdiff_t", INTEGER(64, true)},
    {"uintptr_t", INTEGER(64, false)},
    {"intptr_t", INTEGER(64, true)},
    {"uint8_t", INTEGER(8, false)},
    {"int8_t", INTEGER(8, true)},
    {"uint16_t", INTEGER(16, false)},
    {"int16_t", INTEGER(16, true)},
    {"uint32_t", INTEGER(32, false)},
    {"int32_t", INTEGER(32, true)},
    {"uint64_t", INTEGER(64, false)},
    {"int64_t", INTEGER(64, true)},
    {"uint128_t", INTEGER(128, false)},
    {"int128_t", INTEGER(128, true)},
};

static const char *const KEYWORDS[] = {"unsigned", "signed",   "char",   "short", "int",
                                       "long",     "__int128", "double", NULL};

DumpType *dump_type_new(DumpTypes *types, GimpleType type)
{
    DumpType *made = ARENA_NEW(types->arena, DumpType, 1);
    *made = (DumpType){.type = type, .unqualified = made};
    if (!type.name) made->type.name = "";
    LIST_PUSH(types->scratch, types->all, made);
    return made;
}

DumpType *dump_type_pointer(DumpTypes *types, DumpType *target, bool is_reference)
{
    return dump_type_new(types, (GimpleType){.kind = GIMPLE_POINTER,
                                             .is_reference = is_reference,
                                             .bytes = POINTER_BYTES,
                                             .target = &target->type});
}

static DumpType *other_type(DumpTypes *types)
{
    return dump_type_new(types, (GimpleType){0});
}

static DumpType *const_type(DumpTypes *types, DumpType *type)
{
    DumpType *made = dump_type_new(types, type->type);
    made->type.is_const = true;
    made->unqualified = type->unqualified;
    return made;
}

// Returns whether one of them is `const`.
static bool take_qualifiers(const char **at)
{
    for (bool is_const = false;;) {
        const char *next = skip_blanks(*at);
        if (!dump_take(&next, "{ref-all}")) {
            Bytes word = dump_take_word(&next).whole;
            if (dump_is(word, "const"))
                is_const = true;
            else if (!dump_is(word, "volatile") && !dump_is(word, "restrict") && !dump_is(word, "atomic"))
                return is_const;
        }
        *at = next;
    }
}

static bool is_keyword(DumpWord word)
{
    for (const char *const *keyword = KEYWORDS; *keyword; keyword++)
        if (dump_is(word.name, *keyword)) return true;
    return false;
}

// One word, or a run of keywords such as `long unsigned intD.16`.
static DumpWord take_name(const char **at)
{
    DumpWord name = dump_take_word(at), last = name;
    while (is_keyword(last) && !last.is_numbered && **at == ' ') {
        const char *next = *at + 1;
        if (!is_keyword(last = dump_take_word(&next))) break;
        *at = next;
        name.whole.length = (size_t)(next - name.whole.data);
        name.name.length = (size_t)(last.name.data + last.name.length - name.name.data);
    }
    return name;
}

static GimpleType keyword_type(const DumpTypes *types, const char *name)
{
    if (strstr(name, "double")) return strstr(name, "long") ? (GimpleType)FLOAT(128) : (GimpleType)FLOAT(64);
    uint8_t bits = strstr(name, "128")     ? 128
                   : strstr(name, "long")  ? 64
                   : strstr(name, "short") ? 16
                   : strstr(name, "char")  ? 8
                                           : 32;
    bool is_unsigned = strstr(name, "unsigned") || (string_equals(name, "char") && types->dwarf->has_unsigned_char);
    return (GimpleType)INTEGER(bits, !is_unsigned);
}

static bool find_known_type(const DumpTypes *types, const char *name, GimpleType *type)
{
    const char *at = name;
    if (is_keyword(dump_take_word(&at))) {
        *type = keyword_type(types, name);
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(KNOWN_TYPES); i++) {
        if (!string_equals(name, KNOWN_TYPES[i].name)) continue;
        *type = KNOWN_TYPES[i].type;
        return true;
    }
    return false;
}

// All uses of one declaration share a type, so that what is learnt of one holds for the rest.
static DumpType *take_named_type(DumpTypes *types, const char **at, bool is_aggregate)
{
    DumpWord word = take_name(at);
    if (!word.whole.length)
        return dump_type_new(types, (GimpleType){.kind = is_aggregate ? GIMPLE_AGGREGATE : GIMPLE_OTHER});
    uint32_t *slot = names_slot(types->scratch, &types->by_name, word.whole.data, word.whole.length);
    if (*slot != NO_INDEX) return types->all.items[*slot];
    *slot = types->all.count;
    const char *name = arena_text(types->arena, word.name.data, word.name.length);
    DumpType *made = dump_type_new(types, (GimpleType){.kind = is_aggregate ? GIMPLE_AGGREGATE : GIMPLE_OTHER});
    made->is_open = is_aggregate || !find_known_type(types, name, &made->type);
    made->type.name = name;
    return made;
}

// `<unnamed-signed:3>` is a bit-field's. `<unnamed type>` is an enum's, and `<<< Unknown tree: offset_type >>>` that
// of a pointer to a member.
static DumpType *take_unnamed_type(DumpTypes *types, const char **at)
{
    const char *signed_width = string_after(*at, "<unnamed-signed:");
    const char *width = signed_width ? signed_width : string_after(*at, "<unnamed-unsigned:");
    dump_skip_brackets(at);
    unsigned long bits = width ? strtoul(width, NULL, 10) : 0;
    if (bits && bits <= WIDEST_BITS)
        return dump_type_new(types, (GimpleType)INTEGER((uint8_t)bits, signed_width != NULL));
    DumpType *made = other_type(types);
    made->is_open = true;
    return made;
}

static DumpType *take_specifier(DumpTypes *types, const char **at)
{
    if (**at == '<') return take_unnamed_type(types, at);
    if (dump_take(at, "struct ") || dump_take(at, "union ")) return take_named_type(types, at, true);
    bool is_vector = string_after(*at, "vector(") && dump_take(at, "vector");
    if (is_vector) dump_skip_brackets(at);
    if (!is_vector && !dump_take(at, "__complex__ ") && !dump_take(at, "complex "))
        return take_named_type(types, at, false);
    *at = skip_blanks(*at);
    DumpType *part = take_named_type(types, at, false);
    return dump_type_new(types, (GimpleType){.target = is_vector ? NULL : &part->type});
}

DumpType *dump_type_take_dimensions(DumpTypes *types, DumpType *element, const char **at)
{
    LIST(uint64_t) lengths = {0};
    while (**at == '[') {
        char *end;
        uint64_t length = strtoull(*at + 1, &end, 10);
        LIST_PUSH(types->scratch, lengths, *end == ']' ? length : 0);
        dump_skip_brackets(at);
    }
    while (lengths.count) {
        element = dump_type_new(types, (GimpleType){.kind = GIMPLE_AGGREGATE, .target = &element->type});
        element->length = lengths.items[--lengths.count];
    }
    return element;
}

// type: qualifiers specifier { `*` qualifiers | `&` qualifiers | dimensions | `(*name)` `(parameters)` }
DumpType *dump_type_take(DumpTypes *types, const char **at)
{
    bool is_const = take_qualifiers(at);
    *at = skip_blanks(*at);
    DumpType *type = take_specifier(types, at);
    for (;; is_const = take_qualifiers(at)) {
        if (is_const) type = const_type(types, type);
        if (dump_take(at, " *")) {
            type = dump_type_pointer(types, type, false);
        } else if (dump_take(at, " &&") || dump_take(at, " &")) {
            type = dump_type_pointer(types, type, true);
        } else if (**at == '[') {
            type = dump_type_take_dimensions(types, type, at);
        } else if (string_after(*at, " (*") || string_after(*at, " (&")) {
            for (int i = 0; i < 2 && dump_take(at, " "); i++) dump_skip_brackets(at);
            type = dump_type_pointer(types, other_type(types), false);
        } else {
            return type;
        }
    }
}

DumpType *dump_type_read(DumpTypes *types, const char *text)
{
    DumpType *type = dump_type_take(types, &text);
    if (!*skip_blanks(text)) return type;
    // A method's type, or a struct that is spelled out, as that of a pointer to a method is.
    if (string_ends_with(text, "*") || string_ends_with(text, "&"))
        return dump_type_pointer(types, other_type(types), string_ends_with(text, "&"));
    return string_ends_with(text, "}") ? dump_type_new(types, (GimpleType){.kind = GIMPLE_AGGREGATE})
                                       : other_type(types);
}
