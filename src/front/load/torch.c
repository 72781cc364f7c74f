#include "front/load/torch.h"

#include <jansson.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/process.h"
#include "front/toolkit/flags.h"

static const char SCRIPT[] = {
#include <torch_flags.py.inc>
};

static const char ANSWER_START[] = "\n{\"torch_flags\"";

// As with torch, the user's own flag of such a kind takes the place of torch's, which is the first here.
static const char *const OVERRIDES[][6] = {
    {"-gencode", "--generate-code", "-arch", "--gpu-architecture"},
    {"-std", "--std"},
    {"-ccbin", "--compiler-bindir"},
    {"-DTORCH_EXTENSION_NAME"},
};

static const char *find_python(Arena *arena, Error *error)
{
    const char *chosen = getenv("CUWIDTH_PYTHON"), *python;
    if (chosen && *chosen) {
        python = process_find_program(arena, chosen);
        if (!python) error_set(error, "CUWIDTH_PYTHON is %s, which is not a program", chosen);
        return python;
    }
    python = process_find_program(arena, "python3");
    if (!python) python = process_find_program(arena, "python");
    if (!python) error_set(error, "there is no python3 or python on PATH to ask for torch's flags; set CUWIDTH_PYTHON");
    return python;
}

static bool ask_python(Arena *arena, const LoadOptions *options, StringList *words, Error *error)
{
    const char *python = find_python(arena, error);
    if (!python) return false;
    Command command = {0};
    STRINGS_ADD(arena, command.arguments, python, "-c", SCRIPT, options->cache_folder ? options->cache_folder : "",
                arena_format(arena, "%llx", (unsigned long long)XXH3_64bits(SCRIPT, sizeof SCRIPT)));
    ProcessResult result;
    if (!process_run(arena, &command, &result, error)) return false;
    // Importing torch may print warnings, before the answer or after it.
    const char *line = result.status ? NULL : strstr(result.output.data, ANSWER_START);
    json_t *answer = line ? json_loads(line, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    const char *text = json_string_value(json_object_get(answer, "torch_flags"));
    bool is_read = text && flags_split(arena, text, words);
    json_decref(answer);
    if (is_read) return true;
    StringList said = string_split(arena, result.output.data, "\r\n");
    return error_set(error,
                     "%s gave no flags: %s\nActivate the environment that the extension is built in, or set "
                     "CUWIDTH_PYTHON to its Python",
                     python, said.count ? said.items[said.count - 1] : "it printed nothing");
}

static bool is_flag(const char *word, const char *name)
{
    const char *rest = string_after(word, name);
    return rest && (!*rest || *rest == '=');
}

static bool is_overridden(const char *word, StringList own)
{
    for (size_t kind = 0; kind < COUNT_OF(OVERRIDES); kind++)
        for (const char *const *name = OVERRIDES[kind]; *name && is_flag(word, OVERRIDES[kind][0]); name++)
            for (uint32_t i = 0; i < own.count; i++)
                if (is_flag(own.items[i], *name)) return true;
    return false;
}

bool torch_flags(Arena *arena, const LoadOptions *options, StringList *flags, Error *error)
{
    StringList words = {0};
    if (!ask_python(arena, options, &words, error)) return false;
    for (uint32_t i = 0; i < words.count; i++)
        if (!is_overridden(words.items[i], options->flags))
            LIST_PUSH(arena, *flags, words.items[i]);
        else if (!strchr(words.items[i], '='))
            i++; // its value
    return true;
}
