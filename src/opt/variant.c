#include "opt/variant.h"

#include "front/ptx/print.h"
#include "front/toolkit/toolkit.h"

enum { DEFAULT_ARCH = 90 };

bool assembler_for(Arena *arena, const LoadedModule *module, Arch wanted, Assembler *assembler, Error *error)
{
    if (module->ptx->is_debug)
        return error_set(error, "it was built with -G, so its machine code says nothing about cost; use -lineinfo");
    if (wanted.number && !image_runs_on((Image){module->target, true}, wanted))
        return error_set(error, "its PTX is for %s, and cannot run on %s", arch_name(arena, module->target),
                         arch_name(arena, wanted));
    *assembler = (Assembler){module->target, module->assembler_flags};
    if (wanted.number && wanted.number != module->target.number) assembler->arch = wanted;
    if (assembler_target_named(arena, arch_name(arena, assembler->arch), &assembler->arch, error)) return true;
    // PTX for a GPU that the toolkit has dropped still runs on later ones.
    assembler->arch = (Arch){DEFAULT_ARCH, 0};
    return !wanted.number && module->target.number < DEFAULT_ARCH && toolkit_find(arena, "ptxas", error);
}

// A kernel that is declared ahead has to stay.
static bool is_left_out(const Variant *variant, PtxItem item)
{
    const PtxModule *module = variant->module;
    if (item.kind != PTX_ITEM_FUNCTION || variant->bodies[item.index]) return false;
    const PtxFunction *function = &module->functions.items[item.index];
    for (uint32_t i = 0; function->is_kernel && i < module->prototypes.count; i++)
        if (string_equals(module->prototypes.items[i].name, function->name)) return false;
    return function->is_kernel && function->is_defined;
}

static bool print_variant(Arena *arena, const Variant *variant, bool keeps_all, Bytes *text, Error *error)
{
    PtxModule module = *variant->module;
    module.items = (__typeof__(module.items)){0};
    for (uint32_t i = 0; i < variant->module->items.count; i++)
        if (keeps_all || !is_left_out(variant, variant->module->items.items[i]))
            LIST_PUSH(arena, module.items, variant->module->items.items[i]);
    return ptx_text(arena, &module, variant->bodies, text, error);
}

static bool assemble_even_if_open(Arena *arena, Bytes text, const Assembler *assembler, Assembly *assembly,
                                  Error *error)
{
    if (assemble(arena, text, assembler->arch, assembler->flags, assembly, error)) return true;
    if (!strstr(error->message, "Unresolved extern")) return false;
    StringList flags = {0};
    strings_append(arena, &flags, assembler->flags);
    STRINGS_ADD(arena, flags, "--compile-only");
    return assemble(arena, text, assembler->arch, flags, assembly, error);
}

bool variant_assemble(Arena *arena, Variant *variant, const Assembler *assembler, Error *error)
{
    if (variant->printed.functions.count) return true;
    Bytes text = {0};
    if (!print_variant(arena, variant, false, &text, error)) return false;
    bool is_assembled = assemble_even_if_open(arena, text, assembler, &variant->assembly, error);
    // One kernel may name another, in order to launch it.
    if (!is_assembled && strstr(error->message, "Unknown symbol"))
        is_assembled = print_variant(arena, variant, true, &text, error) &&
                       assemble_even_if_open(arena, text, assembler, &variant->assembly, error);
    // ptxas names a line of the printed text. If it refuses the user's own text too, that message has the true line.
    Bytes original = {variant->module->text.text, variant->module->text.length};
    Error own;
    if (!is_assembled && strstr(error->message, ", line ") &&
        !assemble_even_if_open(arena, original, assembler, &variant->assembly, &own))
        *error = own;
    return is_assembled && ptx_parse(arena, variant->module->path, text.data, text.length, &variant->printed, error);
}

bool variant_build(Arena *arena, Variant *variant, const Assembler *assembler, Error *error)
{
    return variant_assemble(arena, variant, assembler, error) &&
           (variant->code.functions.count || disassemble(arena, variant->assembly.cubin, &variant->code, error));
}
