// Opens the JSON files that users give: project files, baselines and reports.
#include "report/schema.h"

// What editors and shells commonly do to a JSON file, in plainer words than the parser's; else NULL.
static const char *common_mistake(Bytes text, const json_error_t *problem)
{
    if (memchr(text.data, 0, (size_t)wide_min(text.length, 4))) return "is in UTF-16; save it as UTF-8";
    // The parser stops just past the token that it refuses.
    size_t at = (size_t)wide_min(problem->position, text.length);
    if (!at-- || json_error_code(problem) != json_error_invalid_syntax) return NULL;
    if (text.data[at] == '/' || text.data[at] == '#') return "has a comment, which JSON does not allow; remove it";
    if (text.data[at] != ']' && text.data[at] != '}') return NULL;
    while (at && isspace((unsigned char)text.data[at - 1])) at--;
    return at && text.data[at - 1] == ',' ? "has a comma before a closing bracket, which JSON does not allow; remove it"
                                          : NULL;
}

static json_t *read_json(const char *path, const char *what, Error *error)
{
    Arena arena = {0};
    Bytes text;
    json_error_t problem;
    json_t *value = NULL;
    if (file_read(&arena, path, &text, error)) {
        text = bytes_without_bom(text);
        value = json_loadb(text.data, text.length, JSON_REJECT_DUPLICATES, &problem);
        const char *mistake = value ? NULL : common_mistake(text, &problem);
        if (mistake)
            error_set(error, "%s:%d: the %s %s", path, problem.line, what, mistake);
        else if (!value)
            error_set(error, "%s:%d: the %s is not valid JSON: %s", path, problem.line, what, problem.text);
    }
    arena_release(&arena);
    return value;
}

json_t *versioned_file_read(const char *path, const char *what, const char *version_key, int version, Error *error)
{
    json_t *value = read_json(path, what, error);
    json_int_t found = json_integer_value(json_object_get(value, version_key));
    if (!value || (found >= 1 && found <= version)) return value;
    if (found)
        error_set(error, "%s: the %s has %s %lld, and this cuwidth reads %d", path, what, version_key, found, version);
    else
        error_set(error, "%s: a %s must be an object with \"%s\": %d", path, what, version_key, version);
    json_decref(value);
    return NULL;
}
