#include "front/host/functions.h"

#include <dwarf.h>
#include <stdlib.h>

#define FUNCTION_MARK ";; Function "

typedef struct {
    DumpIndex *index;
    GimpleFunction *function;
    Arena scratch;
    NameTable *callees, *references;
} Scanner;

// `_ZL3run`, `_ZN2nsL3run`, or a name in an anonymous namespace.
static bool is_mangled_as_static(Bytes symbol)
{
    if (!bytes_start_with(symbol, "_Z")) return false;
    for (size_t i = 0; i + 1 < symbol.length; i++)
        if (symbol.data[i] == 'L' && isdigit((unsigned char)symbol.data[i + 1])) return true;
    return bytes_contain(symbol, "_GLOBAL__N");
}

// Only a function can be static and undefined, as a kernel is without nvcc's stubs. DWARF has no symbol for that.
bool dump_is_function(const DumpIndex *index, Bytes symbol)
{
    if (names_find(index->by_symbol, symbol.data, symbol.length) != NO_INDEX) return true;
    const ObjectSymbol *defined = object_symbol(&index->symbols, symbol);
    if (defined) return defined->is_function;
    Dwarf_Die entry;
    return dwarf_index_symbol(&index->dwarf, symbol, &entry) ? dwarf_tag(&entry) == DW_TAG_subprogram
                                                             : is_mangled_as_static(symbol);
}

// `operator()<int>` and `operator<< <int>` have arguments. `operator bool` has none.
static size_t operator_length(const char *name)
{
    size_t length = strlen("operator") + strspn(name + strlen("operator"), "<>=!+-*/%&|^~,()[]");
    if (length == strlen("operator")) return strlen(name);
    return length - (name[length - 1] == '<' && name[length] && name[length] != ' ');
}

// "operator()" for `run(int)::<lambda(int)>::operator()`, and "min" for `std::min<int>`.
static const char *bare_name(Arena *arena, const char *name)
{
    for (const char *at = name;;) {
        if (at == name && string_after(name, "operator") && !is_in_name(name[strlen("operator")])) {
            const char *scope = strstr(name, ")::"); // of a lambda inside the operator
            if (!scope) return arena_text(arena, name, operator_length(name));
            at = scope + 1;
        }
        if (!*at) return arena_text(arena, name, strcspn(name, "<["));
        if (dump_take(&at, "::"))
            name = at;
        else if (*at == '<' || *at == '(')
            dump_skip_brackets(&at);
        else
            at++;
    }
}

// ;; Function std::min<int> (_ZSt3minIiERKT_S2_S2_, funcdef_no=3733, decl_uid=68742, ...)
static bool read_title(Arena *arena, char *title, GimpleFunction *function)
{
    char *end = strstr(title, ", funcdef_no="), *number = end ? strstr(end, "decl_uid=") : NULL;
    char *start = number ? memrchr(title, '(', (size_t)(end - title)) : NULL;
    if (!start || start == title) return false;
    function->text->number = (uint32_t)strtoul(number + strlen("decl_uid="), NULL, 10);
    start[-1] = 0;
    start += 1 + (start[1] == '*'); // which marks a name given with `asm`
    function->symbol = arena_text(arena, start, (size_t)(end - start));
    function->name = bare_name(arena, title);
    return true;
}

// Takes the text up to the next line that starts with the mark.
static Bytes take_until(Bytes *rest, const char *mark)
{
    Bytes taken = {rest->data, 0};
    while (rest->length && !bytes_start_with(*rest, mark)) dump_take_line(rest);
    taken.length = (size_t)(rest->data - taken.data);
    return taken;
}

static void add_once(Scanner *scanner, NameTable **seen, StringList *list, Bytes symbol)
{
    uint32_t *slot = names_slot(&scanner->scratch, seen, symbol.data, symbol.length);
    if (*slot != NO_INDEX) return;
    *slot = list->count;
    LIST_PUSH(scanner->index->arena, *list, arena_text(scanner->index->arena, symbol.data, symbol.length));
}

// A local variable or a type may have the name of a C function, such as `index` or `stat`.
static bool is_declared(const Scanner *scanner, DumpWord word)
{
    Bytes head = scanner->function->text->head;
    return !bytes_start_with(word.name, "_Z") && memmem(head.data, head.length, word.whole.data, word.whole.length);
}

static void scan_statement(Scanner *scanner, const char *text)
{
    GimpleFunction *function = scanner->function;
    const char *assigned = strstr(text, " = "), *callee = assigned ? assigned + strlen(" = ") : text;
    callee += *callee == '*';
    for (const char *at = text; *at;) {
        DumpWord word = dump_take_word(&at);
        if (!word.whole.length) at++;
        if (!word.is_numbered || !word.name.length) continue;
        bool is_field = word.name.data[0] == '.' || (word.name.data > text && word.name.data[-1] == '>');
        if (word.name.data == callee && string_after(at, " ("))
            add_once(scanner, &scanner->callees, &function->callees, word.name);
        else if (!is_field && dump_is_function(scanner->index, word.name) && !is_declared(scanner, word))
            add_once(scanner, &scanner->references, &function->references, word.name);
    }
}

static void scan_function(DumpIndex *index, GimpleFunction *function)
{
    Scanner scanner = {.index = index, .function = function};
    Bytes rest = function->text->blocks;
    char *buffer = ARENA_NEW(&scanner.scratch, char, rest.length + 1);
    while (rest.length) {
        if (rest.data[0] != ' ') {
            dump_take_line(&rest);
            continue;
        }
        DumpLine line = dump_take_statement(&rest, &index->files, buffer);
        if (!function->place.file) function->place = line.place;
        scan_statement(&scanner, line.text);
    }
    arena_release(&scanner.scratch);
}

// Only the mangled name says that such a constructor's C1, or destructor's D1, is its C2 or D2.
static void alias_inlined(DumpIndex *index, const GimpleFunction *function)
{
    size_t length = strlen(function->symbol);
    for (const char *at = function->symbol; (at = strpbrk(at, "CD")); at++) {
        if (at[1] != '2' || !at[2] || !strchr("EIB", at[2])) continue;
        char *alias = arena_text(index->arena, function->symbol, length);
        alias[at + 1 - function->symbol] = '1';
        uint32_t *slot = names_slot(index->arena, &index->by_symbol, alias, length);
        if (*slot == NO_INDEX) *slot = (uint32_t)(function - index->functions.items);
    }
}

// A function that is always inlined has no symbol in the object.
static void link_functions(DumpIndex *index)
{
    const ObjectSymbols *symbols = &index->symbols;
    FOR_EACH (function, index->functions) {
        const ObjectSymbol *symbol = object_symbol(symbols, (Bytes){function->symbol, strlen(function->symbol)});
        function->linkage = symbol ? symbol->linkage : GIMPLE_INLINE;
        if (!symbol) {
            alias_inlined(index, function);
            continue;
        }
        const ObjectSymbol *first = &symbols->all.items[symbol->first_alias];
        function->is_in_data = first->is_in_data;
        *names_slot(index->arena, &index->by_symbol, first->name, strlen(first->name)) =
            (uint32_t)(function - index->functions.items);
    }
    FOR_EACH (symbol, symbols->all) {
        const char *first = symbols->all.items[symbol->first_alias].name;
        uint32_t function = names_find(index->by_symbol, first, strlen(first));
        if (function == NO_INDEX) continue;
        *names_slot(index->arena, &index->by_symbol, symbol->name, strlen(symbol->name)) = function;
        if (symbol->linkage == GIMPLE_EXPORTED) index->functions.items[function].linkage = GIMPLE_EXPORTED;
    }
}

static bool add_function(DumpIndex *index, Bytes *rest, Error *error)
{
    GimpleFunction function = {.text = ARENA_NEW(index->arena, GimpleText, 1)};
    Bytes title = dump_after(dump_take_line(rest), FUNCTION_MARK), text = take_until(rest, FUNCTION_MARK);
    if (!read_title(index->arena, arena_text(index->arena, title.data, title.length), &function))
        return error_set(error, "gcc's dump names a function in an unknown form");
    function.text->head = take_until(&text, DUMP_BLOCK_MARK);
    function.text->blocks = text;
    *names_slot(index->arena, &index->by_symbol, function.symbol, strlen(function.symbol)) = index->functions.count;
    LIST_PUSH(index->arena, index->functions, function);
    return true;
}

bool dump_list_functions(DumpIndex *index, Bytes dump, Error *error)
{
    index->files.arena = index->arena;
    Bytes preamble = take_until(&dump, FUNCTION_MARK);
    bool has_blocks = false;
    while (dump.length) {
        if (!add_function(index, &dump, error)) return false;
        has_blocks |= index->functions.items[index->functions.count - 1].text->blocks.length > 0;
    }
    if (!has_blocks && (index->functions.count || preamble.length > 1))
        return error_set(error, "gcc's dump has no basic blocks in a known form");
    link_functions(index);
    FOR_EACH (function, index->functions) scan_function(index, function);
    return true;
}
