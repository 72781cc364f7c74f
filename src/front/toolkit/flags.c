#include "front/toolkit/flags.h"

#include <ctype.h>

#include "base/file.h"

enum { MOST_RESPONSE_FILES = 256 };

typedef enum {
    FLAG_KEEP,
    FLAG_PORTABLE, // kept, and also given to nvcc when it compiles in clang's place
    FLAG_DROP,     // it chooses a phase or writes a file
    FLAG_INCLUDE,
    FLAG_INNER,       // its value is another flag
    FLAG_NVCC_OPTION, // of the wrapper that Bazel projects put around nvcc
    FLAG_HOST,
    FLAG_ASSEMBLER,
    FLAG_HANDED_ON, // nvcc heeds it, and gives it to ptxas as well
    FLAG_FUSING,
    FLAG_LANGUAGE,
    FLAG_RESPONSE,
    FLAG_RELOCATABLE,
    FLAG_DEBUG,
    FLAG_ARCH,
    FLAG_CODE,
    FLAG_GENCODE,
    FLAG_CLANG_ARCH,
} FlagRole;

typedef enum {
    VALUE_NONE,
    VALUE_APART,  // "-std c++17" or "-std=c++17"
    VALUE_JOINED, // those, or "-Ifolder"
} FlagValue;

typedef struct {
    FlagRole role;
    FlagValue value;
    const char *spellings; // separated by spaces; the first is the one that is passed on
} FlagRow;

// A flag that is not here is kept, and so is its value.
static const FlagRow FLAG_ROWS[] = {
    {FLAG_DROP, VALUE_NONE,
     "-c --compile -S -E --preprocess -ptx --ptx -cubin --cubin -fatbin --fatbin -cuda --cuda -optix-ir --optix-ir "
     "-ltoir --ltoir -lto --lto -dlto --dlink-time-opt -gen-opt-lto --gen-opt-lto -dlink --device-link -link --link "
     "-lib --lib -run --run -dw --device-w -shared --shared -M -MM -MD -MMD -MP --generate-dependencies "
     "--generate-nonsystem-dependencies --generate-dependencies-with-compile --generate-dependency-targets "
     "--generate-nonsystem-dependencies-with-compile -keep --keep -save-temps --save-temps -save-temps=obj "
     "-save-temps=cwd -objtemp --objdir-as-tempdir -clean --clean-targets -dryrun --dryrun -v --verbose -res-usage "
     "--resource-usage -lineinfo --generate-line-info -src-in-ptx --source-in-ptx -fdevice-syntax-only "
     "--fdevice-syntax-only -jobserver --jobserver --cuda-host-only --cuda-device-only -emit-llvm -flto -flto=auto "
     "-flto=thin -ftime-trace --coverage -ftest-coverage -fstack-usage -gsplit-dwarf -Werror --"},
    {FLAG_DROP, VALUE_APART,
     "-o --output-file -odir --output-directory --dependency-output --dependency-target-name -MJ -keep-dir --keep-dir "
     "-time --time -fdevice-time-trace --fdevice-time-trace -t --threads -Werror --Werror "
     "-Xfatbin --fatbin-options -Xcuda-fatbinary -Xlinker --linker-options -Xnvlink --nvlink-options "
     "--library --library-path -frandom-seed --frandom-seed -serialize-diagnostics --serialize-diagnostics"},
    {FLAG_DROP, VALUE_JOINED, "-MF -MT -MQ -L"},
    {FLAG_PORTABLE, VALUE_JOINED, "-D --define-macro"},
    {FLAG_PORTABLE, VALUE_JOINED, "-U --undefine-macro"},
    {FLAG_PORTABLE, VALUE_APART, "-include --pre-include --include"},
    {FLAG_PORTABLE, VALUE_APART, "-std --std"},
    {FLAG_KEEP, VALUE_APART, "-ccbin --compiler-bindir"},
    {FLAG_KEEP, VALUE_APART, "-Xcudafe"},
    {FLAG_KEEP, VALUE_APART, "-Xcicc"},
    {FLAG_KEEP, VALUE_APART, "-Xclang"},
    {FLAG_KEEP, VALUE_APART, "-mllvm"},
    {FLAG_INCLUDE, VALUE_JOINED, "-I --include-path --include-directory"},
    {FLAG_INCLUDE, VALUE_JOINED, "-isystem --system-include -cxx-isystem"},
    {FLAG_INCLUDE, VALUE_JOINED, "-iquote"},
    {FLAG_INCLUDE, VALUE_JOINED, "-idirafter --include-directory-after"},
    {FLAG_INCLUDE, VALUE_JOINED, "-imacros --imacros"},
    {FLAG_INNER, VALUE_APART, "-Xarch_device"},
    {FLAG_KEEP, VALUE_APART, "-Xarch_host"},
    {FLAG_NVCC_OPTION, VALUE_APART, "-nvcc_options"},
    {FLAG_HOST, VALUE_APART, "-Xcompiler --compiler-options"},
    {FLAG_ASSEMBLER, VALUE_APART, "-Xptxas --ptxas-options -Xcuda-ptxas"},
    {FLAG_HANDED_ON, VALUE_APART, "-maxrregcount --maxrregcount"},
    {FLAG_HANDED_ON, VALUE_APART, "-Ofc --Ofast-compile"},
    {FLAG_FUSING, VALUE_APART, "-fmad --fmad"},
    {FLAG_LANGUAGE, VALUE_JOINED, "-x --x"},
    {FLAG_RESPONSE, VALUE_APART, "-optf --options-file"},
    {FLAG_RELOCATABLE, VALUE_NONE, "-dc --device-c"},
    {FLAG_DEBUG, VALUE_NONE, "-G --device-debug"},
    {FLAG_ARCH, VALUE_APART, "-arch --gpu-architecture"},
    {FLAG_CODE, VALUE_APART, "-code --gpu-code"},
    {FLAG_GENCODE, VALUE_APART, "-gencode --generate-code"},
    {FLAG_CLANG_ARCH, VALUE_APART, "--cuda-gpu-arch --offload-arch"},
};

static const char *const INPUT_EXTENSIONS[] = {".cu", ".cpp", ".cc", ".cxx", ".c", ".cuh", ".o", ".a", ".so", NULL};
static const char *const LAYOUT_FLAGS[] = {"-fpack-struct",  "-fshort-enums", "-fshort-wchar",
                                           "-mms-bitfields", "-mlong-double", "-fabi-version"};

// clang's flags that shape the code, and nvcc's for the same.
static const char *const NVCC_SPELLINGS[][2] = {
    {"-ffast-math", "-use_fast_math"},
    {"-fgpu-rdc", "-rdc=true"},
    {"-fcuda-rdc", "-rdc=true"},
    {"-fgpu-flush-denormals-to-zero", "-ftz=true"},
    {"-fcuda-flush-denormals-to-zero", "-ftz=true"},
    {"-ffp-contract=off", "-fmad=false"},
    {"-fno-exceptions", "-Xcompiler=-fno-exceptions"},
    {"-fno-rtti", "-Xcompiler=-fno-rtti"},
};
// Early names of the standards, which nvcc does not know.
static const char *const STANDARDS[][2] = {{"++1y", "++14"}, {"++1z", "++17"}, {"++2a", "++20"}};

typedef struct {
    Arena *arena;
    const char *directory;
    bool is_clang;
    BuildFlags *flags;
    Error *error;
    StringList pending; // the words that are left, the next one last
    uint32_t response_files;
    const char *arch;
    StringList codes;
    bool never_fuses;
} FlagReader;

bool flags_split(Arena *arena, const char *text, StringList *words)
{
    char *out = ARENA_NEW(arena, char, strlen(text) + 1);
    while (*(text += strspn(text, " \t\r\n"))) {
        LIST_PUSH(arena, *words, out);
        char quote = 0;
        for (; *text && (quote || !isspace((unsigned char)*text)); text++) {
            if (*text == '\\' && text[1] && (!quote || (quote == '"' && strchr("\"\\$`", text[1]))))
                *out++ = *++text;
            else if (*text == quote)
                quote = 0;
            else if (!quote && (*text == '"' || *text == '\''))
                quote = *text;
            else
                *out++ = *text;
        }
        if (quote) return false;
        *out++ = '\0';
        text += *text != '\0';
    }
    return true;
}

const char *flags_escape(Arena *arena, const char *word, const char *characters)
{
    char *escaped = ARENA_NEW(arena, char, 2 * strlen(word) + 1);
    for (char *out = escaped; *word; *out++ = *word++)
        if (strchr(characters, *word)) *out++ = '\\';
    return escaped;
}

// Sets `value` if the word holds it. A whole spelling wins over a joined value, so that -Werror is not -W and "error".
static const FlagRow *find_row(const char *word, bool allow_joined, const char **value)
{
    for (const FlagRow *row = FLAG_ROWS; row < FLAG_ROWS + COUNT_OF(FLAG_ROWS); row++) {
        for (const char *spelling = row->spellings; *spelling; spelling += *spelling == ' ') {
            size_t length = strcspn(spelling, " ");
            bool starts_so = strncmp(word, spelling, length) == 0;
            spelling += length;
            if (!starts_so) continue;
            if (!word[length]) return row;
            if (row->value == VALUE_NONE) continue;
            if (word[length] != '=' && !(allow_joined && row->value == VALUE_JOINED && word[1] != '-')) continue;
            *value = word + length + (word[length] == '=');
            return row;
        }
    }
    return NULL;
}

static void push_words(FlagReader *reader, StringList words)
{
    for (uint32_t i = words.count; i-- > 0;) LIST_PUSH(reader->arena, reader->pending, words.items[i]);
}

static bool read_response_file(FlagReader *reader, const char *name)
{
    const char *path = path_join(reader->arena, reader->directory, name);
    if (++reader->response_files > MOST_RESPONSE_FILES)
        return error_set(reader->error, "%s: there are over %d response files; do they include each other without end?",
                         path, MOST_RESPONSE_FILES);
    Bytes text;
    StringList words = {0};
    if (!file_read(reader->arena, path, &text, reader->error)) return false;
    if (!flags_split(reader->arena, bytes_without_bom(text).data, &words))
        return error_set(reader->error, "%s: a quote is not closed", path);
    push_words(reader, words);
    return true;
}

static void add_image(Arena *arena, ImageList *images, Image image)
{
    for (uint32_t i = 0; i < images->count; i++) {
        Image old = images->items[i];
        if (arch_equals(old.arch, image.arch) && old.is_ptx == image.is_ptx) return;
    }
    LIST_PUSH(arena, *images, image);
}

// Adds what nvcc builds from one virtual architecture.
static bool add_target(FlagReader *reader, const char *name, StringList codes)
{
    if (string_equals(name, "native") || string_after(name, "all")) return true;
    Arena *arena = reader->arena;
    ImageList *images = &reader->flags->images;
    // -arch=lto_90 stands for -arch=compute_90 -code=lto_90.
    const char *number = string_after(name, "lto_");
    if (number && !codes.count) STRINGS_ADD(arena, codes, name);
    Arch arch;
    if (!arch_parse(number ? arena_format(arena, "compute_%s", number) : name, &arch))
        return error_set(reader->error, "'%s' is not a GPU architecture such as sm_90", name);
    add_image(arena, &reader->flags->passes, (Image){arch, true});
    if (!codes.count) {
        // -arch=sm_90a stands for sm_90a, compute_90a and compute_90.
        if (string_after(name, "sm_")) add_image(arena, images, (Image){arch, false});
        add_image(arena, images, (Image){arch, true});
        if (!reader->is_clang) add_image(arena, images, (Image){{arch.number, 0}, true});
    }
    for (uint32_t i = 0; i < codes.count; i++) {
        const char *code = codes.items[i], *lto = string_after(code, "lto_");
        Image image = {.is_ptx = string_after(code, "compute_")};
        if (!arch_parse(lto ? arena_format(arena, "sm_%s", lto) : code, &image.arch))
            return error_set(reader->error, "'%s' is not a GPU architecture such as sm_90", code);
        if (!image.arch.suffix) image.arch.suffix = arch.suffix;
        add_image(arena, images, image);
    }
    return true;
}

// arch=compute_90,code=[sm_90,compute_90]
static bool read_gencode(FlagReader *reader, const char *value)
{
    StringList pieces = string_split(reader->arena, value, "=,[]\"'\\ "), codes = {0};
    const char *arch = NULL;
    for (uint32_t i = 0; i < pieces.count; i++) {
        if (string_equals(pieces.items[i], "arch") && i + 1 < pieces.count)
            arch = pieces.items[++i];
        else if (!string_equals(pieces.items[i], "code"))
            LIST_PUSH(reader->arena, codes, pieces.items[i]);
    }
    if (!arch) return error_set(reader->error, "-gencode %s names no architecture", value);
    return add_target(reader, arch, codes);
}

// Returns whether it is one that bears on types.
static bool note_host_flag(BuildFlags *flags, const char *text)
{
    bool is_unsigned = strstr(text, "-funsigned-char") || strstr(text, "-fno-signed-char");
    bool is_signed = strstr(text, "-fsigned-char") || strstr(text, "-fno-unsigned-char"), is_layout = false;
    if (is_unsigned || is_signed) flags->has_unsigned_char = !is_signed;
    for (size_t i = 0; i < COUNT_OF(LAYOUT_FLAGS); i++) is_layout |= !!strstr(text, LAYOUT_FLAGS[i]);
    flags->changes_host_layout |= is_layout;
    return is_unsigned || is_signed || is_layout;
}

static void keep_unlisted(FlagReader *reader, const char *word)
{
    BuildFlags *flags = reader->flags;
    LIST_PUSH(reader->arena, flags->kept, word);
    if (note_host_flag(flags, word)) STRINGS_ADD(reader->arena, flags->portable, "-Xcompiler", word);
    for (size_t i = 0; i < COUNT_OF(NVCC_SPELLINGS); i++)
        if (string_equals(word, NVCC_SPELLINGS[i][0])) LIST_PUSH(reader->arena, flags->portable, NVCC_SPELLINGS[i][1]);
}

// Keeps the host compiler's flags, but for those that write a file or turn warnings into errors.
static void read_host_flags(FlagReader *reader, const char *value)
{
    StringList words = string_split(reader->arena, value, ", "), kept = {0};
    for (uint32_t i = 0; i < words.count; i++) {
        const char *joined = NULL;
        note_host_flag(reader->flags, words.items[i]);
        const FlagRow *row = find_row(words.items[i], true, &joined);
        if (!row || row->role != FLAG_DROP)
            LIST_PUSH(reader->arena, kept, words.items[i]);
        else if (row->value != VALUE_NONE && !joined)
            i++;
    }
    if (kept.count < words.count) value = strings_join(reader->arena, kept, ",");
    if (kept.count) STRINGS_ADD(reader->arena, reader->flags->kept, "-Xcompiler", value);
}

static const char *first_spelling(Arena *arena, const FlagRow *row)
{
    return arena_text(arena, row->spellings, strcspn(row->spellings, " "));
}

static void read_include(FlagReader *reader, const FlagRow *row, const char *value)
{
    StringList folders = string_split(reader->arena, value, reader->is_clang ? "" : ",");
    for (uint32_t i = 0; i < folders.count; i++)
        STRINGS_ADD(reader->arena, reader->flags->include_folders, first_spelling(reader->arena, row),
                    folders.items[i]);
}

// nvcc knows no GNU dialect.
static const char *standard_for_nvcc(Arena *arena, const char *value)
{
    const char *version = strstr(value, "++");
    for (size_t i = 0; version && i < COUNT_OF(STANDARDS); i++)
        if (string_equals(version, STANDARDS[i][0])) version = STANDARDS[i][1];
    return arena_format(arena, "-std=%s%s", version ? "c" : "", version ? version : value);
}

static void keep_with_value(FlagReader *reader, const FlagRow *row, const char *value)
{
    Arena *arena = reader->arena;
    const char *flag = first_spelling(arena, row);
    if (string_equals(flag, "-std")) {
        // clang takes only `-std=c++17`, and not `-std c++17`.
        LIST_PUSH(arena, reader->flags->kept, arena_format(arena, "-std=%s", value));
        LIST_PUSH(arena, reader->flags->portable, standard_for_nvcc(arena, value));
        return;
    }
    STRINGS_ADD(arena, reader->flags->kept, flag, value);
    // nvcc would split the value at its commas.
    if (row->role == FLAG_PORTABLE) STRINGS_ADD(arena, reader->flags->portable, flag, flags_escape(arena, value, ","));
}

static bool apply_flag(FlagReader *reader, const FlagRow *row, const char *value)
{
    Arena *arena = reader->arena;
    BuildFlags *flags = reader->flags;
    switch (row->role) {
    case FLAG_KEEP:
    case FLAG_PORTABLE: keep_with_value(reader, row, value); break;
    case FLAG_DROP: break;
    case FLAG_INCLUDE: read_include(reader, row, value); break;
    case FLAG_INNER: LIST_PUSH(arena, reader->pending, value); break;
    case FLAG_NVCC_OPTION: LIST_PUSH(arena, flags->portable, arena_format(arena, "--%s", value)); break;
    case FLAG_HOST: read_host_flags(reader, value); break;
    case FLAG_ASSEMBLER: strings_append(arena, &flags->assembler, string_split(arena, value, ", ")); break;
    case FLAG_HANDED_ON:
        keep_with_value(reader, row, value);
        STRINGS_ADD(arena, flags->assembler, flags->kept.items[flags->kept.count - 2], value);
        break;
    case FLAG_FUSING:
        keep_with_value(reader, row, value);
        reader->never_fuses = string_equals(value, "false");
        break;
    case FLAG_LANGUAGE: flags->language = value; break;
    case FLAG_RELOCATABLE: STRINGS_ADD(arena, flags->kept, "-rdc=true"); break;
    case FLAG_DEBUG: flags->is_debug = true; break;
    case FLAG_ARCH: reader->arch = value; break;
    case FLAG_CODE: strings_append(arena, &reader->codes, string_split(arena, value, ",[]\"")); break;
    case FLAG_GENCODE: return read_gencode(reader, value);
    case FLAG_RESPONSE:
    case FLAG_CLANG_ARCH: {
        StringList items = string_split(arena, value, ",");
        for (uint32_t i = items.count; i-- > 0;)
            if (!(row->role == FLAG_RESPONSE ? read_response_file(reader, items.items[i])
                                             : add_target(reader, items.items[i], (StringList){0})))
                return false;
    }
    }
    return true;
}

static bool read_word(FlagReader *reader)
{
    const char *word = reader->pending.items[--reader->pending.count], *value = NULL;
    if (*word == '@') return read_response_file(reader, word + 1);
    if (string_after(word, "-Wp,-D") || string_after(word, "-Wp,-U") || string_after(word, "-Wp,-I")) {
        push_words(reader, string_split(reader->arena, word + strlen("-Wp,"), ","));
        return true;
    }
    if (*word != '-' && path_has_any_extension(word, INPUT_EXTENSIONS)) return true;
    const char *next = reader->pending.count ? reader->pending.items[reader->pending.count - 1] : NULL;
    // nvcc's -Werror takes a value, and clang's does not.
    if (string_equals(word, "-Werror") && !reader->is_clang && next && *next != '-' && !strchr(next, '.'))
        reader->pending.count--;
    const FlagRow *row = find_row(word, false, &value);
    if (!row) row = find_row(word, true, &value);
    if (!row) {
        keep_unlisted(reader, word);
        return true;
    }
    if (row->value != VALUE_NONE && !value) {
        if (!next) return error_set(reader->error, "the compiler's flag %s needs a value", word);
        value = next;
        reader->pending.count--;
    }
    return apply_flag(reader, row, value ? value : "");
}

bool flags_read(Arena *arena, StringList words, const char *directory, bool is_clang, BuildFlags *flags, Error *error)
{
    *flags = (BuildFlags){0};
    FlagReader reader = {.arena = arena, .directory = directory, .is_clang = is_clang, .flags = flags, .error = error};
    push_words(&reader, words);
    while (reader.pending.count)
        if (!read_word(&reader)) return false;
    // nvcc puts it after those of -Xptxas, and says nothing for -fmad=true.
    if (reader.never_fuses) STRINGS_ADD(arena, flags->assembler, "--fmad", "false");
    return !reader.arch || add_target(&reader, reader.arch, reader.codes);
}
