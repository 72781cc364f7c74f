#include "front/load/triton_ranges.h"

#include <stdlib.h>

#include "base/file.h"
#include "front/load/open_unit.h"

enum { MOST_NAMES_AROUND_PLACE = 8 };

const char *module_triton_ir(const LoadedModule *module)
{
    return module->types->unit->triton_ir;
}

// location = "#loc" number | '"' name '"(' location ")" | '"' path '":' line ":" column; other kinds are on no line
static bool is_on_line(Arena *arena, const char *ir, const char *location, const char *file, uint32_t line)
{
    for (int i = 0; location && i < 2 * MOST_NAMES_AROUND_PLACE; i++) {
        if (*location == '#') {
            const char *definition = arena_format(arena, "%.*s = loc(", (int)strcspn(location, ")\r\n"), location);
            location = strstr(ir, definition);
            if (location) location += strlen(definition);
            continue;
        }
        const char *end = *location == '"' ? strchr(location + 1, '"') : NULL;
        if (end && end[1] == ':')
            return strtoul(end + 2, NULL, 10) == line &&
                   string_equals(path_name(arena_text(arena, location + 1, (size_t)(end - location - 1))),
                                 path_name(file));
        location = end ? string_after(end, "\"(") : NULL;
    }
    return false;
}

// %i = tt.make_range {end = 1024 : i32, start = 0 : i32} : tensor<1024xi32> loc(#loc27)
uint32_t triton_range_end(Arena *arena, const char *ir, const char *file, uint32_t line)
{
    static const char OPENING[] = "tt.make_range {end = ";
    uint32_t found = 0;
    for (const char *at = ir; (at = strstr(at, OPENING));) {
        at += strlen(OPENING);
        const char *location = memmem(at, strcspn(at, "\n"), " loc(", strlen(" loc("));
        if (!location || !is_on_line(arena, ir, location + strlen(" loc("), file, line)) continue;
        uint32_t end = (uint32_t)strtoul(at, NULL, 10);
        if (found && found != end) return 0;
        found = end;
    }
    return found;
}
