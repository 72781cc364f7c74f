#include "opt/vocabulary.h"

#include <ctype.h>

#include "base/strings.h"
#include "opt/editor.h"

// Lists are words with spaces between them. In a word, '#' stands for a number.
typedef struct {
    const char *opcodes; // some with their first modifiers, as in "cp.async"
    uint32_t most_operands, most_types;
    const char *modifiers;
} Form;

#define TYPES                                                                                                          \
    "pred b# s# u# f# f16x2 bf16 bf16x2 f32x2 s16x2 u16x2 tf32 e#m# e#m#x2 e#m#x4 ue#m# ue#m#x2 b8x16 b6x16_p32 "      \
    "b4x16_p64 "
#define ROUNDING "rn rz rm rp ftz sat "
#define COMPARISONS "eq ne lt le gt ge lo ls hi hs equ neu ltu leu gtu geu num nan and or xor ftz "
#define SPACES "global const local shared shared::cta shared::cluster param param::entry param::func "
#define ORDERING "weak volatile relaxed acquire release acq_rel sc mmio cta cluster gpu sys "
#define CACHING                                                                                                        \
    "ca cg cs lu cv wb wt nc L1::no_allocate L#::evict_normal L#::evict_unchanged L#::evict_first L#::evict_last "     \
    "L2::cache_hint L2::#B "
#define REDUCTIONS "add min max and or xor inc dec "
#define MATRICES "sync aligned m#n# m#n#k# row col satfinite and xor popc "
#define IMAGES "#d a#d cube acube #dms a#dms v# "

// An instruction is known if it fits any row. The counts are those of the PTX ISA's longest form with one result.
// clang-format off
static const Form FORMS[] = {
    {"mov not cnot popc clz brev bfind",                  2, 1, "shiftamt v#"},
    {"neg abs sqrt rcp rsqrt ex2 lg2 sin cos tanh",       2, 1, ROUNDING "approx"},
    {"testp",                                             2, 1, "finite infinite number notanumber normal subnormal"},
    {"add sub addc subc mul mul24 div rem copysign",      3, 1, ROUNDING "cc lo hi wide approx full"},
    {"and or xor shl shr szext bmsk",                     3, 1, "clamp wrap"},
    {"mad madc mad24 fma sad",                            4, 1, ROUNDING "cc lo hi wide relu oob"},
    {"min max",                                           4, 1, "ftz NaN xorsign abs relu"},
    {"selp shf bfe fns prmt",                             4, 1, "l r clamp wrap f4e b4e rc8 ecl ecr rc16"},
    {"bfi",                                               5, 1, ""},
    {"lop3",                                              6, 1, "and or"},
    {"dp4a dp2a slct",                                    4, 2, "lo hi ftz"},
    {"setp set",                                          4, 2, COMPARISONS},
    {"cvt",                                               4, 3, ROUNDING "rni rzi rmi rpi rna rs relu satfinite pack"},
    {"vadd vsub vabsdiff vmin vmax vshl vshr vmad vset",  4, 3, COMPARISONS "sat add min max clamp wrap po shr#"},
    {"vadd# vsub# vavrg# vabsdiff# vmin# vmax# vset#",    4, 3, COMPARISONS "sat add"},

    {"cvta isspacep getctarank",                          2, 1, SPACES "to"},
    {"mapa alloca",                                       3, 1, SPACES},
    {"stacksave stackrestore",                            1, 1, ""},
    {"ld ldu st",                                         3, 1, SPACES ORDERING CACHING "v#"},
    {"atom",                                              4, 1, SPACES ORDERING CACHING REDUCTIONS "exch cas noftz v#"},
    {"red",                                               3, 1, SPACES ORDERING CACHING REDUCTIONS "noftz v#"},
    {"st.async red.async",                                3, 1, SPACES ORDERING REDUCTIONS "v# mbarrier::complete_tx::bytes"},
    {"prefetch prefetchu applypriority discard",          2, 0, SPACES CACHING "L# tensormap"},
    {"createpolicy",                                      4, 1, SPACES CACHING "fractional range cvt L2"},
    {"cp.async",                                          5, 1, SPACES CACHING "commit_group wait_group wait_all mbarrier arrive noinc"},
    {"cp.async.bulk cp.reduce.async.bulk",                6, 1, SPACES CACHING REDUCTIONS "commit_group wait_group read prefetch L2 "
                                                                "tensor #d tile im2col im2col_no_offs noftz bulk_group "
                                                                "multicast::cluster mbarrier::complete_tx::bytes"},
    {"mbarrier.init mbarrier.inval mbarrier.pending_count", 2, 1, SPACES},
    {"mbarrier.expect_tx mbarrier.complete_tx",           2, 1, SPACES ORDERING},
    {"mbarrier.arrive mbarrier.arrive_drop",              3, 1, SPACES ORDERING "expect_tx noComplete"},
    {"mbarrier.test_wait",                                3, 1, SPACES ORDERING "parity"},
    {"mbarrier.try_wait",                                 4, 1, SPACES ORDERING "parity"},
    {"fence membar",                                      2, 0, SPACES ORDERING "gl proxy alias async tensormap::generic mbarrier_init"},

    {"tex tld4",                                          6, 2, IMAGES "base level grad r g b a"},
    {"suld sust sured",                                   2, 1, IMAGES CACHING REDUCTIONS "b p trap clamp zero"},
    {"txq suq",                                           3, 1, "level width height depth channel_data_type channel_order "
                                                                "normalized_coords array_size num_mipmap_levels num_samples"},
    {"mma",                                               6, 4, MATRICES "sp sp::ordered_metadata rn rz rm rp"},
    {"wmma",                                              4, 4, MATRICES SPACES "load store mma a b c d rn rz rm rp"},
    {"ldmatrix stmatrix movmatrix",                       2, 2, MATRICES SPACES "x# trans"},
    {"wgmma",                                             10, 3, MATRICES "mma_async sp fence commit_group wait_group"},

    {"bra ret exit trap brkpt",                           1, 0, "uni"},
    {"brx.idx",                                           2, 0, "uni"},
    {"call",                                              4, 0, "uni"},
    {"bar barrier",                                       4, 1, "cta warp cluster sync arrive wait red popc and or aligned "
                                                                "release acquire relaxed"},
    {"shfl",                                              5, 1, "sync idx up down bfly"},
    {"vote match redux",                                  3, 1, REDUCTIONS "sync all any uni ballot abs NaN"},
    {"elect.sync",                                        2, 0, ""},
    {"activemask nanosleep pmevent setmaxnreg",           1, 1, "mask inc dec sync aligned"},
    {"griddepcontrol",                                    0, 0, "launch_dependents wait"},
};
// clang-format on

static const char SPECIAL_NAMES[] =
    "%tid %ntid %ctaid %nctaid %laneid %warpid %nwarpid %smid %nsmid %gridid %is_explicit_cluster %clusterid "
    "%nclusterid %cluster_ctaid %cluster_nctaid %cluster_ctarank %cluster_nctarank %lanemask_eq %lanemask_le "
    "%lanemask_lt %lanemask_ge %lanemask_gt %clock %clock_hi %clock64 %pm# %pm#_64 %envreg# %globaltimer "
    "%globaltimer_lo %globaltimer_hi %total_smem_size %aggr_smem_size %dynamic_smem_size %current_graph_exec "
    "%reserved_smem_offset_begin %reserved_smem_offset_end %reserved_smem_offset_cap %reserved_smem_offset_#";
static const char DIRECTIVES[] =
    "version target address_size alias language maxntid reqntid minnctapersm maxnctapersm maxnreg noreturn "
    "explicitcluster reqnctapercluster maxclusterrank abi_preserve abi_preserve_control callprototype calltargets "
    "branchtargets";
static const char PRAGMAS[] = "nounroll used_bytes_mask enable_smem_spilling frequency";

// Returns where the text goes on after the list's word, which must be followed by one of `ends` or by nothing; or NULL.
static const char *after_word(const char *word, const char *text, const char *ends)
{
    for (; *word && *word != ' '; word++) {
        if (*word == '#' ? !isdigit((unsigned char)*text) : *word != *text) return NULL;
        text += *word == '#' ? strspn(text, "0123456789") : 1;
    }
    return strchr(ends, *text) ? text : NULL;
}

static const char *after_any(const char *list, const char *text, const char *ends)
{
    for (; *list; list += strspn(list, " ")) {
        const char *rest = after_word(list, text, ends);
        if (rest) return rest;
        list += strcspn(list, " ");
    }
    return NULL;
}

static bool fits_form(const Form *form, const char *mnemonic)
{
    uint32_t types = 0;
    const char *rest = after_any(form->opcodes, mnemonic, ".");
    while (rest && *rest) {
        const char *after_type = after_any(TYPES, rest + 1, ".");
        types += after_type != NULL;
        rest = after_type ? after_type : after_any(form->modifiers, rest + 1, ".");
    }
    return rest && types <= form->most_types;
}

typedef struct {
    Arena *arena;
    const PtxModule *module;
    const PtxFunction *function;
    Registers registers;
    NameTable *forms; // the row of each mnemonic so far
} Survey;

static const Form *form_of(Survey *survey, const char *mnemonic)
{
    uint32_t *row = names_slot(survey->arena, &survey->forms, mnemonic, strlen(mnemonic));
    for (uint32_t i = 0; *row == NO_INDEX && i < COUNT_OF(FORMS); i++)
        if (fits_form(&FORMS[i], mnemonic)) *row = i;
    return *row == NO_INDEX ? NULL : &FORMS[*row];
}

static bool is_among(const PtxVariableList *variables, const char *name)
{
    for (uint32_t i = 0; i < variables->count; i++)
        if (string_equals(variables->items[i].name, name)) return true;
    return false;
}

// Only special registers are used without a declaration, and their names start with '%'.
static const char *unknown_name(const Survey *survey, const PtxOperand *operand)
{
    for (uint32_t i = 0; i < operand->part_count; i++) {
        const char *name = unknown_name(survey, &operand->parts[i]);
        if (name) return name;
    }
    if (operand->kind != PTX_NAME || *operand->name != '%' || register_at(&survey->registers, operand)) return NULL;
    const char *name = arena_text(survey->arena, operand->name, strcspn(operand->name, "."));
    bool is_known = after_any(SPECIAL_NAMES, name, "") || registers_declare(&survey->registers, name) ||
                    is_among(&survey->function->parameters, name) || is_among(&survey->function->results, name) ||
                    ptx_find_variable(survey->module, name) != NO_INDEX;
    return is_known ? NULL : name;
}

static const char *instruction_obstacle(Survey *survey, const PtxInstruction *instruction)
{
    const Form *form = form_of(survey, instruction->mnemonic);
    if (!form) return arena_format(survey->arena, "the instruction `%s` is not known", instruction->mnemonic);
    if (instruction->operand_count > form->most_operands)
        return arena_format(survey->arena, "`%s` with %u operands is not known", instruction->mnemonic,
                            instruction->operand_count);
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const char *name = unknown_name(survey, &instruction->operands[i]);
        if (name) return arena_format(survey->arena, "the operand `%s` is not known", name);
    }
    return NULL;
}

static const char *directive_obstacle(Arena *arena, const PtxDirective *directive)
{
    if (after_any(DIRECTIVES, directive->name, "")) return NULL;
    if (!string_equals(directive->name, "pragma"))
        return arena_format(arena, "the directive `.%s` is not known", directive->name);
    for (uint32_t i = 0; i < directive->words.count; i++) {
        const char *word = directive->words.items[i];
        if (*word != ',' && !(*word == '"' && after_any(PRAGMAS, word + 1, " \"")))
            return arena_format(arena, "the pragma %s is not known", word);
    }
    return NULL;
}

const char *vocabulary_obstacle(Arena *arena, const PtxModule *module, const PtxFunction *function, PtxBody body)
{
    Survey survey = {arena, module, function, registers_of(arena, body), NULL};
    const char *obstacle = NULL;
    for (uint32_t i = 0; !obstacle && i < module->directives.count; i++)
        obstacle = directive_obstacle(arena, &module->directives.items[i]);
    for (uint32_t i = 0; !obstacle && i < function->directives.count; i++)
        obstacle = directive_obstacle(arena, &function->directives.items[i]);
    for (const PtxStatement *at = body.items; !obstacle && at < body.items + body.count; at++) {
        if (at->kind == PTX_DIRECTIVE) obstacle = directive_obstacle(arena, at->directive);
        if (at->kind == PTX_INSTRUCTION) obstacle = instruction_obstacle(&survey, &at->instruction);
    }
    return obstacle;
}
