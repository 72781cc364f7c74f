#include "front/load/definitions.h"

#include "front/load/declarations.h"

// What __global__ expands to.
static const char MARK[] = "__attribute__((global))";

// Line markers too, which can stand in the middle of a declaration.
static const char *skip_space(const char *text)
{
    while (*(text += strspn(text, " \t\r\n")) == '#') text = strchrnul(text, '\n');
    return text;
}

static const char *skip_parentheses(const char *text)
{
    int depth = 0;
    do {
        depth += (*text == '(') - (*text == ')');
        text = skip_space(text + 1);
    } while (depth && *text);
    return text;
}

// The name of the function whose declaration goes on here; NULL if no body follows, and for a specialisation such as
// `fill<float>(`, which is compiled whether or not it is used. The type may be such as `enable_if_t<(N > 0)>`.
static const char *defined_name(Arena *arena, const char *text)
{
    const char *word = "", *name = NULL;
    int angles = 0;
    while (*(text = skip_space(text)) && !strchr(";{}", *text)) {
        size_t length = identifier_length(text);
        bool is_outermost = angles <= 0 && !name;
        if (*text == '(' && is_outermost && !string_after(word, "__attribute__") && !string_after(word, "decltype"))
            name = word;
        angles += (*text == '<') - (*text == '>');
        word = text;
        text = *text == '(' ? skip_parentheses(text) : text + (length ? length : 1);
    }
    size_t length = name && *text == '{' ? identifier_length(name) : 0;
    return length ? arena_text(arena, name, length) : NULL;
}

DefinitionList definitions_find(Arena *arena, const Preprocessed *preprocessed)
{
    DefinitionList found = {0};
    for (uint32_t i = 0; i < preprocessed->passages.count; i++) {
        Passage passage = preprocessed->passages.items[i];
        const char *counted = passage.text.data, *end = counted + passage.text.length;
        for (const char *at = counted; (at = memmem(at, (size_t)(end - at), MARK, strlen(MARK))); at++) {
            for (; counted < at; counted++) passage.line += *counted == '\n';
            const char *name = defined_name(arena, at + strlen(MARK));
            if (name)
                LIST_PUSH(arena, found, (Definition){name, preprocessed->files.items[passage.file], passage.line});
        }
    }
    return found;
}
