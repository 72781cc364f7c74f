#include "report/names.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/counter.h"

const char *kernel_stem(Arena *arena, const char *name)
{
    char *stem = arena_text(arena, name, strlen(name)), *end = stem;
    unsigned depth = 0;
    for (const char *at = name; *at; at++) {
        if (*at == '<') depth++;
        if (!depth) *end++ = *at;
        if (*at == '>' && depth) depth--;
    }
    *end = '\0';
    return stem;
}

const char *kernel_bare_name(Arena *arena, const char *name)
{
    const char *stem = kernel_stem(arena, name), *colon = strrchr(stem, ':');
    return colon ? colon + 1 : stem;
}

static const char *parameter_declaration(Arena *arena, const SourceParameter *parameter)
{
    const char *type = parameter->type ? parameter->type->spelling : NULL;
    if (!parameter->name) return type ? type : "?";
    if (!type) return parameter->name;
    bool is_joined = string_ends_with(type, "*") && strstr(type, " *"); // "char *p", but "char* p"
    return arena_format(arena, "%s%s%s", type, is_joined ? "" : " ", parameter->name);
}

const char *kernel_declaration(Arena *arena, const char *name, Signature signature)
{
    if (!signature.parameter_count) return name;
    StringList parameters = {0};
    for (uint32_t i = 0; i < signature.parameter_count; i++)
        if (!signature.parameters[i].is_scratch && !signature.parameters[i].is_implied)
            STRINGS_ADD(arena, parameters, parameter_declaration(arena, &signature.parameters[i]));
    return arena_format(arena, "%s(%s)", name, strings_join(arena, parameters, ", "));
}

static const char QUALIFIED_NAME[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:";

// `word` is a name with its namespaces.
static bool is_chosen_type(Arena *arena, const char *word)
{
    static const char *const LIBRARIES[] = {"cub", "thrust", "cuda", "std", NULL};
    static const char *const KEYWORDS[] = {"void",  "bool",   "char",      "short",     "int",   "long",
                                           "float", "double", "unsigned",  "signed",    "const", "volatile",
                                           "true",  "false",  "anonymous", "namespace", NULL};
    const char *bare = kernel_bare_name(arena, word);
    // Thrust wraps a vector's pointer in a normal_iterator.
    if (string_is_among(arena_text(arena, word, strcspn(word, ":")), LIBRARIES))
        return (string_ends_with(bare, "_iterator") || string_ends_with(bare, "Iterator")) &&
               !string_equals(bare, "normal_iterator");
    return !isdigit((unsigned char)*word) && *word != ':' && !string_after(word, "__") &&
           !string_is_among(word, KEYWORDS);
}

const char *kernel_chosen_types(Arena *arena, const char *name)
{
    NameCounter types = {0};
    for (const char *at = name + strcspn(name, "<"); (at = strpbrk(at, QUALIFIED_NAME));) {
        const char *word = arena_text(arena, at, strspn(at, QUALIFIED_NAME)), *type = kernel_bare_name(arena, word);
        at += strlen(word);
        if (!is_chosen_type(arena, word)) continue;
        // A first argument that is a plain type is often the index's.
        size_t length = *at == '<' ? strcspn(at + 1, "<>,:*") : 0;
        if (length && strchr(">,", at[1 + length])) type = arena_format(arena, "%s<%.*s>", type, (int)length, at + 1);
        counter_add(arena, &types, type);
    }
    return strings_join(arena, types.names, ", ");
}

bool kernel_matches(Arena *arena, const char *glob, const char *symbol, const char *name)
{
    const char *spellings[] = {symbol, name, kernel_stem(arena, name), kernel_bare_name(arena, name)};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (string_equals(glob, spellings[i]) || fnmatch(glob, spellings[i], 0) == 0) return true;
    return false;
}
