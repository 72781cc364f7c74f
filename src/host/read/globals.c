// The cells of functions and of global variables, with the values that the object file gives those.
#include "host/read/reader.h"

static HostCell function_cell(HostReader *reader, Callee *callee)
{
    bool is_new;
    HostCell cell = cell_keyed(reader, &callee, sizeof callee, ORIGIN_LOCAL, callee->name, &is_new);
    cell_node(reader, cell)->function = callee;
    reader->has_launcher_pointers |= callee_reach(&reader->callees, callee) != 0;
    return cell;
}

// A variable that is not constant may have been changed by now. One that starts with a number is taken as a setting.
static Term datum_value(HostReader *reader, HostCell cell, const GimpleGlobal *global, const GimpleDatum *datum,
                        HostUnit unit)
{
    if (datum->symbol) {
        Callee *callee = callee_find(&reader->callees, unit, datum->symbol);
        bool is_function = callee->function || callee->is_kernel;
        return is_function && global->is_constant ? pointer_to(reader, function_cell(reader, callee)) : NO_TERM;
    }
    if (global->is_constant) return number(reader, datum->number);
    if (!datum->number) return NO_TERM;
    bool fits_int = range_contains(range_of_type(32, true), range_of_constant(datum->number));
    return input_add(reader, (HostInput){cell_name(reader, cell), HOST_SETTING, .usual = datum->number},
                     (TermType){.bits = fits_int ? 32 : 64, .is_signed = datum->number <= INT64_MAX});
}

HostCell cell_of_symbol(HostReader *reader, const char *symbol)
{
    HostUnit unit = reader->frame->callee->unit;
    Callee *callee = callee_find(&reader->callees, unit, symbol);
    if (callee->function || callee->is_kernel) return function_cell(reader, callee);
    const GimpleGlobal *global = gimple_global(unit.unit, symbol);
    bool is_new;
    const char *colon = strrchr(callee->demangled, ':');
    HostCell root =
        cell_keyed(reader, &callee, sizeof callee, ORIGIN_CALLER, colon ? colon + 1 : callee->demangled, &is_new);
    cell_node(reader, root)->is_table = global && global->is_constant;
    cell_node(reader, root)->function = global ? NULL : callee; // without a definition, it may be either
    for (uint32_t i = 0; is_new && global && i < global->data.count; i++) {
        HostCell cell = cell_at_path(reader, root, global->data.items[i].path);
        Term value = datum_value(reader, cell, global, &global->data.items[i], unit);
        cell_node(reader, cell)->initial = value;
    }
    return root;
}
