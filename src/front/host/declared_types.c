#include "front/host/declared_types.h"

#include <dwarf.h>

// These bound the walks, should DWARF's references form a cycle.
enum { MOST_TYPEDEFS = 64, MOST_BASES = 64, MOST_SCOPES = 1 << 16 };

typedef LIST(Dwarf_Die) Entries;

bool dump_type_close(DumpType *open, const GimpleType *shape)
{
    GimpleType *type = &open->type;
    if (!open->is_open || !shape->bytes || (type->kind == GIMPLE_AGGREGATE) != (shape->kind == GIMPLE_AGGREGATE))
        return false;
    if (shape->kind == GIMPLE_POINTER && !(open->may_be_pointer && shape->target)) return false;
    if (shape->kind == GIMPLE_POINTER) {
        type->target = shape->target;
        type->is_reference = shape->is_reference;
    }
    type->kind = shape->kind;
    type->bits = shape->bits;
    type->is_signed = shape->is_signed;
    type->bytes = shape->bytes;
    open->is_open = false;
    return true;
}

// Whether the entry's type has that name, itself or through typedefs.
static bool is_type_named(Dwarf_Die entry, const char *name)
{
    for (int i = 0; i < MOST_TYPEDEFS && entry_type(&entry, &entry); i++) {
        const char *own = dwarf_diename(&entry), *rest = own ? string_after(own, name) : NULL;
        if (rest && (!*rest || *rest == '<')) return true;
    }
    return false;
}

// gcc drops conversions between pointers, so what a value points to is believed only if it has the declared name.
static void apply(DumpType *type, Dwarf_Die entry, bool is_declaration)
{
    Dwarf_Die plain;
    bool is_believed = true;
    for (; entry_plain_type(&entry, &plain); entry = plain) {
        GimpleType shape = entry_shape(&plain);
        type = type->unqualified;
        bool is_indirect = shape.kind == GIMPLE_POINTER || dwarf_tag(&plain) == DW_TAG_array_type;
        // A struct with a destructor is passed by a hidden reference.
        if (!is_indirect && type->type.is_reference && shape.kind == GIMPLE_AGGREGATE)
            type = dump_type_of(type->type.target);
        if (is_indirect != (type->type.target != NULL)) return;
        if (!is_indirect) {
            if (!is_believed && !is_type_named(entry, type->type.name)) return;
            if (type->type.kind == GIMPLE_AGGREGATE && !type->entry.addr) type->entry = plain;
            if (dump_type_close(type, &shape)) type->type.is_enum = shape.is_enum;
            return;
        }
        type = dump_type_of(type->type.target);
        // DWARF has one entry for all of an array's dimensions.
        while (shape.kind == GIMPLE_AGGREGATE && type->type.kind == GIMPLE_AGGREGATE && type->type.target)
            type = dump_type_of(type->type.target);
        is_believed = is_declaration;
    }
}

static void add_local(DumpScope *scope, DeclaredLocals *locals, Dwarf_Die *entry)
{
    const char *name = dwarf_diename(entry);
    uint64_t position =
        source_position(entry_number(entry, DW_AT_decl_line, 0), entry_number(entry, DW_AT_decl_column, 0));
    if (name) LIST_PUSH(scope->scratch, *locals, (DeclaredLocal){name, position, *entry});
}

static DeclaredLocals list_locals(DumpScope *scope, Dwarf_Die *function)
{
    DeclaredLocals locals = {0};
    Entries blocks = {0};
    LIST_PUSH(scope->scratch, blocks, *function);
    for (uint32_t i = 0; i < blocks.count && blocks.count < MOST_SCOPES; i++) {
        Dwarf_Die block = blocks.items[i], child;
        FOR_EACH_CHILD (child, &block) {
            int tag = dwarf_tag(&child);
            if (tag == DW_TAG_lexical_block) LIST_PUSH(scope->scratch, blocks, child);
            if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) add_local(scope, &locals, &child);
        }
    }
    return locals;
}

// The members of a pack have no names in DWARF, so parameters are matched by position.
static void apply_to_parameters(DumpScope *scope, Dwarf_Die *function)
{
    Entries parameters = {0};
    Dwarf_Die child, packed;
    FOR_EACH_CHILD (child, function) {
        if (dwarf_tag(&child) == DW_TAG_formal_parameter) LIST_PUSH(scope->scratch, parameters, child);
        if (dwarf_tag(&child) != DW_TAG_GNU_formal_parameter_pack) continue;
        FOR_EACH_CHILD (packed, &child) LIST_PUSH(scope->scratch, parameters, packed);
    }
    if (parameters.count != scope->body->parameter_count) return;
    for (uint32_t i = 0; i < parameters.count; i++) apply(scope->declarations.items[i].type, parameters.items[i], true);
}

static void apply_to_locals(DumpScope *scope, DeclaredLocals locals)
{
    NameTable *seen = NULL, *repeated = NULL;
    FOR_EACH (local, locals)
        if (!names_add(scope->scratch, &seen, local->name)) names_add(scope->scratch, &repeated, local->name);
    FOR_EACH (local, locals) {
        uint32_t last = names_find(scope->by_name, local->name, strlen(local->name));
        if (last == NO_INDEX || names_has(repeated, local->name)) continue;
        const DumpDeclaration *declaration = &scope->declarations.items[last];
        if (declaration->namesake == NO_INDEX) apply(declaration->type, local->entry, true);
    }
}

// The one member of that name in a struct, its bases and its anonymous members. Notes whether a union holds it.
static bool find_member(Dwarf_Die whole, GimpleStep *field, Dwarf_Die *member)
{
    Dwarf_Die parts[MOST_BASES] = {whole}, child;
    bool is_in_union[MOST_BASES] = {0};
    unsigned part_count = 1, found = 0;
    for (unsigned i = 0; i < part_count; i++) {
        is_in_union[i] |= dwarf_tag(&parts[i]) == DW_TAG_union_type;
        FOR_EACH_CHILD (child, &parts[i]) {
            if (dwarf_tag(&child) != DW_TAG_member && dwarf_tag(&child) != DW_TAG_inheritance) continue;
            const char *own = dwarf_diename(&child);
            if (!own && part_count < MOST_BASES && entry_plain_type(&child, &parts[part_count]))
                is_in_union[part_count++] = is_in_union[i];
            if (!own || !string_equals(own, field->name)) continue;
            field->is_overlaid |= is_in_union[i];
            *member = child;
            found++;
        }
    }
    return found == 1;
}

// Finds the entry whose type is the operand's: a symbol, a member, or an array for its elements.
static bool find_entry(const DumpScope *scope, const GimpleOperand *operand, Dwarf_Die *entry)
{
    const DumpType *type = NULL; // until the first field
    bool has_entry = operand->kind == GIMPLE_SYMBOL &&
                     dwarf_index_symbol(&scope->index->dwarf, (Bytes){operand->symbol, strlen(operand->symbol)}, entry);
    if (operand->kind == GIMPLE_VARIABLE) type = dump_type_of(scope->body->variables.items[operand->variable].type);
    FOR_EACH (step, operand->steps) {
        Dwarf_Die whole = type ? type->entry : (Dwarf_Die){0};
        if (has_entry && !entry_plain_type(entry, &whole)) return false;
        if (step->kind == GIMPLE_FIELD) {
            has_entry = whole.addr && find_member(whole, step, entry);
            type = NULL;
        } else if (has_entry && step->kind == GIMPLE_INDEX) {
            if (dwarf_tag(&whole) == DW_TAG_array_type) *entry = whole;
        } else {
            type = dump_type_of(step->type ? step->type : type && step->kind != GIMPLE_PART ? type->type.target : NULL);
            has_entry = false;
        }
    }
    return has_entry;
}

// `value` is loaded from `memory` or stored to it, or is its address, or what it returns.
static void apply_to_value(DumpScope *scope, const GimpleOperand *value, const GimpleOperand *memory, bool is_call)
{
    Dwarf_Die entry;
    if (value->kind != GIMPLE_VARIABLE || value->steps.count || value->is_address) return;
    if (!find_entry(scope, memory, &entry) || is_call != (dwarf_tag(&entry) == DW_TAG_subprogram)) return;
    DumpType *type = dump_type_of(scope->body->variables.items[value->variable].type);
    if (is_call || !memory->is_address)
        apply(type, entry, false);
    else if (type->type.target && is_type_named(entry, type->type.target->name))
        apply(dump_type_of(type->type.target), entry, false);
}

static void mark_statement(const DumpScope *scope, const GimpleStatement *statement)
{
    Dwarf_Die entry;
    find_entry(scope, &statement->result, &entry);
    FOR_EACH (operand, statement->operands) find_entry(scope, operand, &entry);
}

void declared_types_mark_unions(const DumpScope *scope)
{
    FOR_EACH (block, scope->body->blocks) {
        FOR_EACH (statement, block->statements) mark_statement(scope, statement);
        mark_statement(scope, &block->last);
    }
}

DeclaredLocals declared_types_apply(DumpScope *scope, const char *symbol)
{
    DeclaredLocals locals = {0};
    Dwarf_Die function;
    if (dwarf_index_symbol(&scope->index->dwarf, (Bytes){symbol, strlen(symbol)}, &function)) {
        apply(scope->result_type, function, true);
        apply_to_parameters(scope, &function);
        apply_to_locals(scope, locals = list_locals(scope, &function));
    }
    FOR_EACH (block, scope->body->blocks) {
        FOR_EACH (statement, block->statements) {
            if (statement->code != GIMPLE_COPY && statement->code != GIMPLE_CALL) continue;
            apply_to_value(scope, &statement->result, statement->operands.items, statement->code == GIMPLE_CALL);
            if (statement->code == GIMPLE_COPY)
                apply_to_value(scope, statement->operands.items, &statement->result, false);
        }
    }
    return locals;
}
