#include "opt/obstacle.h"

#include "base/strings.h"
#include "ir/code/words.h"

// These mean the same for any body that a function is given.
static const char DIRECTIVES[] =
    "version target address_size alias language maxntid reqntid minnctapersm maxnctapersm maxnreg noreturn "
    "explicitcluster reqnctapercluster maxclusterrank abi_preserve abi_preserve_control callprototype calltargets "
    "branchtargets";
// As they are written, with their quotes. The last two take a number.
static const char PRAGMAS[] = "\"nounroll\" \"enable_smem_spilling\" \"used_bytes_mask \"frequency";

static const char *directive_obstacle(Arena *arena, const PtxDirective *directive)
{
    if (words_have(DIRECTIVES, directive->name)) return NULL;
    if (!string_equals(directive->name, "pragma"))
        return arena_format(arena, "the directive `.%s` is not known", directive->name);
    for (uint32_t i = 0; i < directive->words.count; i++) {
        const char *word = directive->words.items[i];
        if (*word != ',' && !words_have(PRAGMAS, word)) return arena_format(arena, "the pragma %s is not known", word);
    }
    return NULL;
}

static const char *instruction_obstacle(Arena *arena, const Instruction *instruction)
{
    if (instruction->not_known) return instruction->not_known;
    // Nothing could pin how the assembler fuses a sum of mixed precision.
    if (!(instruction->traits & (TRAIT_RECENT | TRAIT_SECOND_RESULT | TRAIT_MIXED_PRECISION))) return NULL;
    return arena_format(arena, "the instruction `%s` is not known", instruction->mnemonic);
}

const char *rewriting_obstacle(Arena *arena, const PtxModule *module, const Function *function)
{
    const PtxFunction *source = &module->functions.items[ptx_find_function(module, function->name)];
    const char *obstacle = NULL;
    for (uint32_t i = 0; !obstacle && i < module->directives.count; i++)
        obstacle = directive_obstacle(arena, &module->directives.items[i]);
    for (uint32_t i = 0; !obstacle && i < source->directives.count; i++)
        obstacle = directive_obstacle(arena, &source->directives.items[i]);
    for (uint32_t i = 0; !obstacle && i < function->body.count; i++)
        if (function->body.items[i].kind == PTX_DIRECTIVE)
            obstacle = directive_obstacle(arena, function->body.items[i].directive);
    for (uint32_t i = 0; !obstacle && i < function->instruction_count; i++)
        obstacle = instruction_obstacle(arena, &function->instructions[i]);
    return obstacle;
}
