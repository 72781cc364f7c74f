#include "front/toolkit/products.h"

#include "base/digest.h"
#include "front/toolkit/steps.h"
#include "front/toolkit/watch.h"

// A kept text is its dependencies, its identity, 'u' or 's' for the sign of `char`, and then the text itself.
enum { FORMAT_VERSION = 1, HEAD_LENGTH = DIGEST_LENGTH + 1 };

static const char *product_key(Arena *arena, const Build *build, Product product, const char *more)
{
    return arena_format(arena, "%d\n%s\n%s", FORMAT_VERSION, build_describe(arena, build, product), more);
}

static bool recall_text(Arena *arena, const Store *store, const char *key, SourceText *text)
{
    Arena own = {.out_of_memory = arena->out_of_memory};
    Bytes kept;
    bool holds = store_get(&own, store, STORED_CODE, key, &kept);
    Dependencies dependencies = holds ? dependencies_read(&own, &kept) : (Dependencies){0};
    if (!holds || kept.length < HEAD_LENGTH || !dependencies_hold(&dependencies)) {
        arena_release(&own);
        return false;
    }
    arena_adopt(arena, &own);
    dependencies.arena = arena;
    *text = (SourceText){.text = {kept.data + HEAD_LENGTH, kept.length - HEAD_LENGTH},
                         .dependencies = dependencies,
                         .identity = arena_text(arena, kept.data, DIGEST_LENGTH),
                         .has_unsigned_char = kept.data[DIGEST_LENGTH] == 'u'};
    return true;
}

static const char *identify(Arena *arena, const SourceText *text)
{
    return digest_of_text(arena, arena_format(arena, "%s%s", digest_of_bytes(arena, text->text),
                                              digest_of_bytes(arena, dependencies_write(arena, &text->dependencies))));
}

static void watch_text(Arena *arena, const Build *build, Product product, Bytes steps, Bytes log, SourceText *text)
{
    watch_compiler(&text->dependencies, build, steps.data, log.data);
    // nvcc's compilers see only the text. Others read the files again, whose columns the text does not keep.
    bool reads_files = build->is_clang || build->host_language;
    if (!reads_files) text->identity = identify(arena, text);
    watch_headers(&text->dependencies, build, text->files, log.data);
    for (uint32_t i = 0; product == PRODUCT_COMMENTED_TEXT && i < text->files.count; i++)
        dependencies_watch(&text->dependencies, DEPENDS_ON_CONTENTS, text->files.items[i]);
    if (reads_files) text->identity = identify(arena, text);
}

bool product_preprocess(Arena *arena, Store *store, const Build *build, Product product, SourceText *text, Error *error)
{
    const char *key = product_key(arena, build, product, "");
    bool is_recalled = recall_text(arena, store, key, text);
    Bytes steps = {0}, log = {0};
    if (!is_recalled) {
        *text = (SourceText){.dependencies = dependencies_begin(arena), .identity = ""};
        if (!build_preprocess(arena, build, product, &text->text, &log, error) ||
            !build_steps(arena, build, &steps, error))
            return false;
    }
    text->parts = preprocessed_read(arena, text->text, build->directory);
    text->files = preprocessed_files(arena, &text->parts);
    if (is_recalled) return true;
    // nvcc follows the host compiler's default, but no flag that it passes on. Its steps tell which that is.
    text->has_unsigned_char = build->flags.has_unsigned_char ||
                              bytes_contain(steps, build->is_clang ? "\"-fno-signed-char\"" : " --unsigned_chars ");
    if (!store) return true;
    watch_text(arena, build, product, steps, log, text);
    Bytes pieces[] = {dependencies_write(arena, &text->dependencies),
                      {text->identity, DIGEST_LENGTH},
                      {text->has_unsigned_char ? "u" : "s", 1},
                      text->text};
    store_put(store, STORED_CODE, key, pieces, COUNT_OF(pieces));
    return true;
}

bool product_compile(Arena *arena, Store *store, const Build *build, Product product, const SourceText *text,
                     const Bytes *earlier, Bytes *output, Error *error)
{
    const char *digest = digest_of_bytes(arena, earlier ? *earlier : (Bytes){0});
    const char *key = product_key(arena, build, product, arena_format(arena, "%s%s", text->identity, digest));
    if (store_get(arena, store, STORED_CODE, key, output)) return true;
    bool has_read_files;
    const char *id = earlier ? steps_module_id(arena, earlier->data) : NULL;
    if (!build_from_text(arena, build, product, text->text, id, output, &has_read_files, error)) return false;
    if (!has_read_files || dependencies_hold(&text->dependencies)) store_put(store, STORED_CODE, key, output, 1);
    return true;
}
