#include "cli/recording.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>

#include "base/file.h"
#include "base/names.h"
#include "base/strings.h"

void recording_announce(Arena *arena, const char *path, const char *command)
{
    NameTable *symbols = NULL, *remarks = NULL;
    uint64_t launches = 0, kernels = 0;
    const char *text = file_contents(arena, path).data;
    if (!text) {
        (void)fprintf(stderr, "cuwidth: warning: %s is gone, or cannot be read\n", path);
        return;
    }
    StringList lines = string_split(arena, text, "\n");
    FOR_EACH_POINTER (line, lines) {
        const char *symbol = NULL, *remark = NULL;
        json_int_t count = 1;
        json_t *json = json_loads(line, 0, NULL);
        json_unpack(json, "{s?s s?I s?s}", "kernel", &symbol, "count", &count, "remark", &remark);
        if (symbol) {
            launches += (uint64_t)count;
            kernels += names_add(arena, &symbols, symbol);
        }
        if (remark && names_add(arena, &remarks, remark)) (void)fprintf(stderr, "cuwidth: warning: %s\n", remark);
        json_decref(json);
    }
    if (launches)
        (void)fprintf(stderr, "cuwidth: recorded %" PRIu64 " launch%s of %" PRIu64 " kernel%s in %s\n", launches,
                      launches == 1 ? "" : "es", kernels, kernels == 1 ? "" : "s", path);
    else if (!remarks)
        (void)fprintf(stderr, "cuwidth: warning: %s launched no kernel, so %s has no launches\n", command, path);
}
