#include "front/source/preprocessed.h"

#include <ctype.h>
#include <stdlib.h>
#include <xxhash.h>

const char *line_marker_file(Arena *arena, const char *line)
{
    if (line[0] != '#' || line[1] != ' ' || !isdigit((unsigned char)line[2])) return NULL;
    const char *end = strchrnul(line, '\n'), *text = memchr(line, '"', (size_t)(end - line));
    if (!text) return NULL;
    text++;
    char *name = ARENA_NEW(arena, char, (size_t)(end - text) + 1), *out = name;
    while (text < end && *text != '"') {
        if (*text == '\\' && strspn(text + 1, "01234567") >= 3) {
            *out++ = (char)((text[1] - '0') << 6 | (text[2] - '0') << 3 | (text[3] - '0'));
            text += 4;
        } else {
            text += *text == '\\';
            *out++ = *text++;
        }
    }
    return name;
}

Preprocessed preprocessed_read(Arena *arena, Bytes text, const char *directory)
{
    Arena scratch = {.out_of_memory = arena->out_of_memory};
    NameTable *numbers = NULL;
    Preprocessed read = {0};
    for (const char *line = text.data, *end; *line; line = end) {
        end = strchrnul(line, '\n');
        end += *end != '\0';
        const char *name = line_marker_file(&scratch, line);
        if (!name) {
            if (read.passages.count) read.passages.items[read.passages.count - 1].text.length += (size_t)(end - line);
            continue;
        }
        uint32_t *number = names_slot(&scratch, &numbers, name, strlen(name));
        if (*number == NO_INDEX) {
            *number = read.files.count;
            LIST_PUSH(arena, read.files, arena_format(arena, "%s", path_join(&scratch, directory, name)));
        }
        LIST_PUSH(arena, read.passages, (Passage){*number, (uint32_t)strtoul(line + 2, NULL, 10), {end, 0}});
    }
    arena_release(&scratch);
    return read;
}

StringList preprocessed_files(Arena *arena, const Preprocessed *preprocessed)
{
    StringList files = {0};
    for (uint32_t i = 0; i < preprocessed->files.count; i++)
        if (file_exists(preprocessed->files.items[i])) LIST_PUSH(arena, files, preprocessed->files.items[i]);
    return files;
}

// Takes a passage's lines off its front, up to and with the next one that is not blank.
static bool take_line(Passage *rest, Passage *line)
{
    while (rest->text.length) {
        const char *start = rest->text.data, *end = memchr(start, '\n', rest->text.length);
        size_t length = end ? (size_t)(end - start) + 1 : rest->text.length;
        *line = (Passage){rest->file, rest->line++, {start, length}};
        rest->text = (Bytes){start + length, rest->text.length - length};
        if (start[strspn(start, " \t\r")] != '\n') return true;
    }
    return false;
}

IndexList preprocessed_lines(Arena *arena, const Preprocessed *preprocessed, const char *path)
{
    const char *wanted = path_resolve(arena, path);
    bool *is_wanted = ARENA_NEW(arena, bool, preprocessed->files.count);
    for (uint32_t i = 0; wanted && i < preprocessed->files.count; i++) {
        const char *resolved = path_resolve(arena, preprocessed->files.items[i]);
        is_wanted[i] = resolved && string_equals(resolved, wanted);
    }
    IndexList lines = {0};
    for (uint32_t i = 0; i < preprocessed->passages.count; i++)
        for (Passage rest = preprocessed->passages.items[i], line; is_wanted[rest.file] && take_line(&rest, &line);)
            LIST_PUSH(arena, lines, line.line);
    return lines;
}

const char *preprocessed_toolkit_folder(Arena *arena, const Preprocessed *preprocessed)
{
    for (uint32_t i = 0; i < preprocessed->files.count; i++) {
        if (!string_equals(path_name(preprocessed->files.items[i]), "cuda_runtime.h")) continue;
        const char *folder = path_resolve(arena, path_folder(arena, preprocessed->files.items[i]));
        // A distribution's toolkit shares its folder with every other library.
        return folder && !string_equals(folder, "/usr/include") ? folder : NULL;
    }
    return NULL;
}

const char *preprocessed_own_digest(Arena *arena, const Preprocessed *preprocessed)
{
    Arena scratch = {.out_of_memory = arena->out_of_memory};
    const char *toolkit = preprocessed_toolkit_folder(&scratch, preprocessed);
    uint64_t *names = ARENA_NEW(&scratch, uint64_t, preprocessed->files.count), hash = 0; // 0 for the toolkit's
    for (uint32_t i = 0; i < preprocessed->files.count; i++) {
        const char *path = preprocessed->files.items[i];
        if (!toolkit || !path_is_inside(&scratch, path, toolkit)) names[i] = XXH3_64bits(path, strlen(path));
    }
    for (uint32_t i = 0; i < preprocessed->passages.count; i++)
        for (Passage rest = preprocessed->passages.items[i], line; names[rest.file] && take_line(&rest, &line);)
            hash = XXH3_64bits_withSeed(line.text.data, line.text.length, hash + names[rest.file] + line.line);
    arena_release(&scratch);
    return arena_format(arena, "%016llx", (unsigned long long)hash);
}
