#include "front/ptx/module.h"

#include "base/file.h"
#include "base/names.h"
#include "base/strings.h"
#include "front/ptx/grammar.h"

#include <stdlib.h>

static void add_item(Lexer *lexer, PtxModule *module, PtxItemKind kind, uint32_t index)
{
    LIST_PUSH(lexer->arena, module->items, (PtxItem){kind, index});
}

static void add_directive(Lexer *lexer, PtxModule *module, PtxDirective directive)
{
    add_item(lexer, module, PTX_ITEM_DIRECTIVE, module->directives.count);
    LIST_PUSH(lexer->arena, module->directives, directive);
}

// The symbol table gives an index into `items`.
static uint32_t *symbol_slot(Lexer *lexer, PtxModule *module, const char *name)
{
    return names_slot(lexer->arena, &module->symbols, name, strlen(name));
}

static uint32_t find_symbol(const PtxModule *module, const char *name, PtxItemKind kind)
{
    uint32_t item = names_find(module->symbols, name, strlen(name));
    return item != NO_INDEX && module->items.items[item].kind == kind ? module->items.items[item].index : NO_INDEX;
}

uint32_t ptx_find_function(const PtxModule *module, const char *name)
{
    return find_symbol(module, name, PTX_ITEM_FUNCTION);
}

uint32_t ptx_find_variable(const PtxModule *module, const char *name)
{
    return find_symbol(module, name, PTX_ITEM_VARIABLE);
}

const char *ptx_file_path(const PtxModule *module, uint32_t number)
{
    uint32_t index = names_find(module->file_numbers, &number, sizeof number);
    return index == NO_INDEX ? NULL : module->files.items[index].path;
}

bool ptx_is_newer_than_known(const PtxModule *module)
{
    enum { MAJOR = 9, MINOR = 5 };
    return module->version_major > MAJOR || (module->version_major == MAJOR && module->version_minor > MINOR);
}

// list-directive = directive (word ("," word)*)?, where each word is of one kind
static PtxDirective parse_list_directive(Lexer *lexer, int kind)
{
    PtxDirective directive = grammar_directive_name(lexer);
    while (lexer->token.kind == kind) {
        grammar_directive_word(lexer, &directive);
        if (lexer->token.kind != ',') break;
        grammar_directive_word(lexer, &directive);
    }
    return directive;
}

// version = ".version" major "." minor
static void parse_version(Lexer *lexer, PtxModule *module)
{
    if (lexer->token.kind == TOKEN_END) lexer_fail(lexer, "the file is empty: it holds no PTX");
    if (!lexer_at(lexer, ".version")) lexer_fail(lexer, "this is not PTX, which starts with .version");
    PtxDirective directive = parse_list_directive(lexer, TOKEN_DOUBLE);
    if (!directive.words.count) lexer_fail_expecting(lexer, "a version such as 9.0");
    char *dot;
    module->version_major = (uint32_t)strtoul(directive.words.items[0], &dot, 10);
    module->version_minor = (uint32_t)strtoul(*dot ? dot + 1 : dot, NULL, 10);
    add_directive(lexer, module, directive);
}

// target = ".target" word ("," word)*
static void parse_target(Lexer *lexer, PtxModule *module)
{
    if (!lexer_at(lexer, ".target")) lexer_fail_expecting(lexer, ".target");
    PtxDirective directive = parse_list_directive(lexer, TOKEN_WORD);
    for (uint32_t i = 0; i < directive.words.count; i++) {
        const char *word = directive.words.items[i];
        module->is_debug |= string_equals(word, "debug");
        if (!string_after(word, "sm_") && !string_after(word, "compute_")) continue;
        module->target = word;
        module->architecture = (uint32_t)strtoul(strchr(word, '_') + 1, NULL, 10);
    }
    if (!module->target) lexer_fail_expecting(lexer, "a target such as sm_90");
    add_directive(lexer, module, directive);
}

// address-size = ".address_size" integer
static void parse_address_size(Lexer *lexer, PtxModule *module)
{
    PtxDirective directive = grammar_directive_name(lexer);
    if (!lexer_at(lexer, "32") && !lexer_at(lexer, "64")) lexer_fail_expecting(lexer, "32 or 64");
    module->address_bits = (uint32_t)lexer->token.value;
    grammar_directive_word(lexer, &directive);
    add_directive(lexer, module, directive);
}

// Done last, since the function that an alias stands for may be defined after it.
static void resolve_aliases(Lexer *lexer, PtxModule *module)
{
    for (uint32_t i = 0; i < module->directives.count; i++) {
        const PtxDirective *directive = &module->directives.items[i];
        if (!string_equals(directive->name, "alias")) continue;
        uint32_t item = *symbol_slot(lexer, module, directive->words.items[2]);
        *symbol_slot(lexer, module, directive->words.items[0]) = item;
    }
}

// Decodes C's escapes, with which compilers write bytes beyond ASCII.
static const char *take_path(Lexer *lexer)
{
    static const char LETTERS[] = "bfnrt", CONTROLS[] = "\b\f\n\r\t";
    const char *at = lexer_take(lexer, TOKEN_STRING, "a path in quotes") + 1;
    char *path = arena_allocate(lexer->arena, strlen(at), 1), *out = path;
    while (*at != '"') {
        if (*at++ != '\\') {
            *out++ = at[-1];
        } else if (*at >= '0' && *at <= '7') {
            unsigned byte = 0;
            for (int i = 0; i < 3 && *at >= '0' && *at <= '7'; i++) byte = byte * 8 + (unsigned)(*at++ - '0');
            *out++ = (char)byte;
        } else {
            const char *letter = strchr(LETTERS, *at);
            *out++ = *(letter ? &CONTROLS[letter - LETTERS] : at);
            at++;
        }
    }
    return path;
}

// file = ".file" integer string string? ("," timestamp ("," size)?)?
static void parse_file(Lexer *lexer, PtxModule *module)
{
    PtxFile file = {.number = (uint32_t)lexer_take_integer(lexer, UINT32_MAX)};
    file.path = take_path(lexer);
    if (lexer->token.kind == TOKEN_STRING) { // LLVM can write the folder apart
        const char *name = take_path(lexer);
        file.path = *name == '/' || !*file.path ? name : arena_format(lexer->arena, "%s/%s", file.path, name);
    }
    if (lexer_accept(lexer, ',')) file.timestamp = lexer_take_integer(lexer, UINT64_MAX);
    if (lexer_accept(lexer, ',')) file.bytes = lexer_take_integer(lexer, UINT64_MAX);
    *names_slot(lexer->arena, &module->file_numbers, &file.number, sizeof file.number) = module->files.count;
    add_item(lexer, module, PTX_ITEM_FILE, module->files.count);
    LIST_PUSH(lexer->arena, module->files, file);
}

// section = ".section" name "{" ... "}"
static void parse_section(Lexer *lexer, PtxModule *module)
{
    PtxSection section = {.name = lexer_take(lexer, TOKEN_DOTTED, "a section's name")};
    section.body = lexer_skip_braces(lexer);
    add_item(lexer, module, PTX_ITEM_SECTION, module->sections.count);
    LIST_PUSH(lexer->arena, module->sections, section);
}

// They are gathered in `scratch`, so that no function keeps the spare room of a growing list.
// parameters = ("(" (parameter ("," parameter)*)? ")")?
static PtxVariableList parse_parameters(Lexer *lexer, PtxVariableList *scratch)
{
    scratch->count = 0;
    if (!lexer_accept(lexer, '(') || lexer_accept(lexer, ')')) return (PtxVariableList){0};
    do {
        PtxVariable parameter = grammar_parameter(lexer);
        LIST_PUSH(lexer->arena, *scratch, parameter);
    } while (lexer_accept(lexer, ','));
    lexer_expect(lexer, ')');
    PtxVariable *items = arena_copy(lexer->arena, scratch->items, scratch->count, sizeof *items);
    return (PtxVariableList){items, scratch->count, scratch->count};
}

static void add_prototype(Lexer *lexer, PtxModule *module, PtxFunction prototype, uint32_t item)
{
    module->items.items[item] = (PtxItem){PTX_ITEM_PROTOTYPE, module->prototypes.count};
    LIST_PUSH(lexer->arena, module->prototypes, prototype);
}

// `functions` has one entry for each name: the definition, or else the first declaration. The others are prototypes.
static void add_function(Lexer *lexer, PtxModule *module, PtxFunction function)
{
    uint32_t known = ptx_find_function(module, function.name), item = module->items.count;
    uint32_t *symbol = symbol_slot(lexer, module, function.name);
    add_item(lexer, module, PTX_ITEM_FUNCTION, known == NO_INDEX ? module->functions.count : known);
    if (known == NO_INDEX) {
        LIST_PUSH(lexer->arena, module->functions, function);
        *symbol = item;
    } else if (!function.is_defined) {
        add_prototype(lexer, module, function, item);
    } else if (!module->functions.items[known].is_defined) {
        add_prototype(lexer, module, module->functions.items[known], *symbol);
        module->functions.items[known] = function;
        *symbol = item;
    } else {
        lexer->token.line = function.line;
        lexer_fail(lexer, "'%.100s' is already defined on line %u", function.name, module->functions.items[known].line);
    }
}

static bool at_function(const Lexer *lexer)
{
    return lexer_at(lexer, ".entry") || lexer_at(lexer, ".func");
}

// function = (".entry" | ".func" attribute parameters) name parameters directive* (";" | "{" ... "}")
static void parse_function(Lexer *lexer, PtxModule *module, PtxLinkage linkage, PtxVariableList *scratch)
{
    PtxFunction function = {.line = lexer->token.line, .linkage = linkage, .is_kernel = lexer_at(lexer, ".entry")};
    lexer_advance(lexer);
    function.attribute = grammar_attribute(lexer);
    function.results = parse_parameters(lexer, scratch);
    function.name = lexer_take(lexer, TOKEN_WORD, "a function's name");
    function.parameters = parse_parameters(lexer, scratch);
    while (lexer->token.kind == TOKEN_DOTTED && !at_function(lexer)) {
        PtxDirective directive = grammar_directive(lexer);
        LIST_PUSH(lexer->arena, function.directives, directive);
    }
    function.is_defined = !lexer_accept(lexer, ';');
    if (function.is_defined) function.body = lexer_skip_braces(lexer);
    add_function(lexer, module, function);
}

static void parse_variables(Lexer *lexer, PtxModule *module, PtxLinkage linkage)
{
    uint32_t first = module->variables.count;
    grammar_variables(lexer, linkage, &module->variables);
    for (uint32_t i = first; i < module->variables.count; i++) {
        uint32_t *symbol = symbol_slot(lexer, module, module->variables.items[i].name);
        if (*symbol == NO_INDEX || linkage != PTX_EXTERN) *symbol = module->items.count;
        add_item(lexer, module, PTX_ITEM_VARIABLE, i);
    }
}

// module-directive = directive (";" | "{" ... "}")?
static void parse_module_directive(Lexer *lexer, PtxModule *module)
{
    uint32_t line = lexer->token.line;
    PtxDirective directive = grammar_directive(lexer);
    if (string_equals(directive.name, "alias") && directive.words.count != 3) // NAME , NAME
        lexer_fail(lexer, ".alias takes two names");
    if (lexer->token.kind == TOKEN_END && lexer->line == line && !ptx_directive_is_known(&directive))
        lexer_fail(lexer, "the file is cut off, or ends with '.%.100s', which is not known", directive.name);
    if (!directive.has_semicolon) directive.has_semicolon = lexer_accept(lexer, ';');
    if (!directive.has_semicolon && lexer->token.kind == '{') directive.block = lexer_skip_braces(lexer);
    add_directive(lexer, module, directive);
}

// declaration = linkage (function | variables) | module-directive
static void parse_declaration(Lexer *lexer, PtxModule *module, PtxVariableList *scratch)
{
    PtxLinkage linkage = grammar_linkage(lexer);
    if (at_function(lexer))
        parse_function(lexer, module, linkage, scratch);
    else if (grammar_at_space(lexer))
        parse_variables(lexer, module, linkage);
    else if (linkage == PTX_INTERNAL && lexer->token.kind == TOKEN_DOTTED)
        parse_module_directive(lexer, module);
    else
        lexer_fail_expecting(lexer, "a function, a variable or a directive");
}

// module = version target (target | address-size | file | section | declaration)*
static void parse_module(Lexer *lexer, PtxModule *module)
{
    PtxVariableList scratch = {0};
    parse_version(lexer, module);
    parse_target(lexer, module);
    while (lexer->token.kind != TOKEN_END) {
        if (lexer_at(lexer, ".target"))
            parse_target(lexer, module);
        else if (lexer_at(lexer, ".address_size"))
            parse_address_size(lexer, module);
        else if (lexer_accept_text(lexer, ".file"))
            parse_file(lexer, module);
        else if (lexer_accept_text(lexer, ".section"))
            parse_section(lexer, module);
        else
            parse_declaration(lexer, module, &scratch);
    }
    // Compilers write the table of files last, so its absence shows a cut that fell between two functions.
    if (lexer->has_skipped_location && !module->files.count)
        lexer_fail(lexer, "the file is cut off: it has .loc lines, but ends before the .file lines that they refer to");
    resolve_aliases(lexer, module);
}

// Drops a byte order mark, and the NULs that end a C string or pad a fat binary's payload.
static PtxSpan trim(Bytes text)
{
    text = bytes_without_bom(text);
    while (text.length > 1 && !text.data[text.length - 1]) text.length--;
    return (PtxSpan){text.length ? text.data : "", text.length, 1};
}

bool ptx_parse(Arena *arena, const char *path, const char *text, size_t length, PtxModule *module, Error *error)
{
    *module = (PtxModule){.path = arena_text(arena, path, strlen(path)), .address_bits = 64};
    Bytes bytes = {text, length};
    if (bytes_start_with(bytes, "\xff\xfe") || bytes_start_with(bytes, "\xfe\xff"))
        return error_set(error, "%s:1: the file is UTF-16, which PTX cannot be; save it as UTF-8", path);
    module->text = trim(bytes);
    Lexer lexer = lexer_new(arena, module->path, module->text, error);
    if (setjmp(lexer.failure)) return false;
    lexer_advance(&lexer);
    parse_module(&lexer, module);
    return true;
}
