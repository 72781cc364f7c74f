// The table of the instructions that are known, but whose results are not computed: what each operand is for.
#include "ir/code/decoder.h"

#define ORDERS "weak relaxed acquire release acq_rel mmio cta cluster gpu sys "
#define REDUCTIONS "add min max and or xor inc dec noftz "
#define COMPLETION "mbarrier::complete_tx::bytes mbarrier::report::* multicast::cluster* cta_group::* "
#define BULK COMPLETION REDUCTIONS ORDERS "reduce async bulk bulk_group L2 L2::* "
#define TENSOR BULK "tensor 1d 2d 3d 4d 5d tile tile::* im2col im2col::* im2col_no_offs"
#define ARRIVAL ORDERS "noComplete multicast::cluster* "
#define WAITING ORDERS "parity phase_type::primary phase_type::conditional"
#define TILE "sync aligned row col m8* m16* m32* m64* "
#define PRODUCT TILE "xor and popc sp sp::ordered_metadata kind::* block_scale scale_vec::* block16 block32 "
#define TENSOR_MEMORY "sync aligned cta_group::* 16x* 32x* 64x* 128x* 4x256b x1 x2 x4 x8 x16 x32 x64 x128 "
#define GEOMETRY "1d 2d 3d a1d a2d cube acube 2dms a2dms "
#define SURFACE GEOMETRY "b p trap clamp zero ca cg cs cv wb wt "
#define VIDEO "add min max clamp po shr7 shr15 eq ne lt le gt ge"

// Types that no operation has.
static const char OTHER_TYPES[] = "b1 b2 s2 u2 s4 u4 b128 b1024 s8x4 u8x4 s16x2 u16x2 f32x2 e2m1* e2m3* e3m2* e4m3x* "
                                  "e5m2x* ue4m3* ue5m3* ue8m0* s2f6x2 b4x16_p64 b6x16_p32 b8x16";

// The first row that fits is taken. decoder.h explains the letters.
// clang-format off
static const Form FORMS[] = {
    {"mbarrier.init",                 "Bv",       0,   "layout::*"},
    {"mbarrier.inval",                "B",        0,   ""},
    {"mbarrier.arrive.expect_tx",     "rBn/v",    0,   ARRIVAL},
    {"mbarrier.arrive_drop.expect_tx", "rBn/v",   0,   ARRIVAL},
    {"mbarrier.arrive",               "rB/vv",    0,   ARRIVAL},
    {"mbarrier.arrive_drop",          "rB/vv",    0,   ARRIVAL},
    {"mbarrier.expect_tx",            "Bn/v",     0,   ARRIVAL},
    {"mbarrier.complete_tx",          "Bn/v",     0,   ARRIVAL},
    {"mbarrier.test_wait",            "rbv",      0,   WAITING},
    {"mbarrier.test_wait",            "rrbv",     0,   WAITING},
    {"mbarrier.try_wait",             "rbv/v",    0,   WAITING},
    {"mbarrier.try_wait",             "rrbv/v",   0,   WAITING},
    {"mbarrier.check_layout",         "rb",       0,   "layout::*"},
    {"mbarrier.pending_count",        "rv",       0,   "layout::*"},
    {"barrier.cluster",               "",         0,   ORDERS "arrive wait aligned"},
    {"cp.async.mbarrier.arrive",      "B",        0,   "noinc"},

    {"cp.bulk.prefetch.tensor",       "m/vv",     16,  TENSOR},
    {"cp.bulk.tensor.bulk_group",     "Ms/v",     16,  TENSOR},
    {"cp.bulk.tensor",                "SmB/vvv",  16,  TENSOR},
    {"cp.bulk.prefetch",              "gn/v",     16,  BULK},
    {"cp.bulk.bulk_group",            "Gsn/vv",   16,  BULK "cp_mask"},
    {"cp.bulk.global.ignore_oob",     "SgnnnB/v", 16,  BULK},
    {"cp.bulk.global",                "SgnB/vv",  16,  BULK},
    {"cp.bulk",                       "SsnB",     16,  BULK},
    {"st.bulk",                       "Snv",      8,   "weak"},
    {"st.async",                      "SvB",      0,   ORDERS COMPLETION},
    {"st.async",                      "Av",       0,   ORDERS},
    {"red.async",                     "SvB",      0,   ORDERS COMPLETION REDUCTIONS},
    {"red.async",                     "Av",       0,   ORDERS REDUCTIONS},
    {"st",                            "Av/v",     0,   ORDERS "volatile wb cg cs wt L1::* L2::*"}, // with gaps
    {"atom",                          "rAv/vv",   0,   ORDERS "exch cas L2::cache_hint"},          // of 128 bits
    {"multimem.ld_reduce",            "ra",       0,   ORDERS REDUCTIONS "acc::*"},
    {"multimem.st",                   "Av",       0,   ORDERS},
    {"multimem.red",                  "Av",       0,   ORDERS REDUCTIONS},
    {"discard",                       "Av",       128, "L2"},
    // Copies through the map start from this address, so it counts as the first of their accesses.
    {"tensormap.replace.global_address", "Ap",    16,  "tile b1024"},
    {"tensormap.replace",             "Av/v",     16,  "tile rank box_dim global_dim global_stride "
                                                       "element_stride elemtype interleave_layout swizzle_* fill_mode"},
    {"tensormap.cp_fenceproxy",       "Gsv",      16,  ORDERS "tensormap::generic sync aligned"},
    {"clusterlaunchcontrol.try_cancel", "SB",     16,  COMPLETION "async"},
    {"clusterlaunchcontrol.query_cancel", "rv",   0,   "is_canceled get_first_ctaid*"},

    {"ldmatrix",                      "rl",       16,  TILE "x1 x2 x4 trans"},
    {"stmatrix",                      "Lv",       16,  TILE "x1 x2 x4 trans"},
    {"movmatrix",                     "rv",       0,   TILE "trans"},
    {"wmma.load",                     "rf/n",     16,  TILE "a b c"},
    {"wmma.store",                    "Fv/n",     16,  TILE "d"},
    {"wmma.mma",                      "rvvv",     0,   PRODUCT},
    {"mma",                           "rvvv/vvvvvv", 0, PRODUCT},
    {"wgmma.mma_async",               "rvvv/vvvvvv", 0, PRODUCT},
    {"tcgen05.alloc",                 "Sv",       4,   TENSOR_MEMORY "exclusive"},
    {"tcgen05.relinquish_alloc_permit", "",       0,   TENSOR_MEMORY},
    {"tcgen05.ld.red",                "rrx/v",    0,   TENSOR_MEMORY "min max abs"},
    {"tcgen05.ld",                    "rx/v",     0,   TENSOR_MEMORY "pack::16b"},
    {"tcgen05.st",                    "xv/v",     0,   TENSOR_MEMORY "unpack::16b"},
    {"tcgen05.cp",                    "xv",       0,   TENSOR_MEMORY "warpx2::* warpx4"},
    {"tcgen05.shift",                 "x",        0,   TENSOR_MEMORY "down"},
    {"tcgen05.mma",                   "xxxxx/xxxx", 0, TENSOR_MEMORY PRODUCT "ws ashift collector::*"},
    {"tcgen05.commit",                "B/v",      0,   COMPLETION "mbarrier::arrive::one sync_restrict::*"},
    {"tcgen05",                       "",         0,   "sync aligned wait::ld wait::st fence::*"},

    {"tex",                           "rt/vvvv",  0,   GEOMETRY "base level grad"},
    {"tld4",                          "rt/vv",    0,   GEOMETRY "r g b a"},
    {"suld",                          "rt",       0,   SURFACE},
    {"sust",                          "Tv",       0,   SURFACE},
    {"sured",                         "Tv",       0,   SURFACE REDUCTIONS},
    {"txq suq",                       "rx/v",     0,   "level width height depth channel_* normalized_coords array_size "
                                                       "num_* force_unnormalized_coords filter_mode addr_mode_* memory_layout"},
    {"istypep",                       "rv",       0,   "texref samplerref surfref"},

    {"mov cvta isspacep neg abs",     "rv",       0,   "to"},
    {"add sub mul min max",           "dvv",      0,   "abs"},
    {"fma mad mad24",                 "dvvv",     0,   "oob hi"},
    {"set",                           "rvv",      0,   "eq ne lt le gt ge lo ls hi hs"},
    {"cvt",                           "rv/vvv",   0,   "pack rs pzo scaled::*"},
    {"redux",                         "rvv",      0,   "sync min max abs"},
    {"vadd vsub vabsdiff vmin vmax vshl vshr vmad vset", "dvv/v", 0, VIDEO},
    {"vadd2 vsub2 vavrg2 vabsdiff2 vmin2 vmax2 vset2",   "rvvv",  0, VIDEO},
    {"vadd4 vsub4 vavrg4 vabsdiff4 vmin4 vmax4 vset4",   "rvvv",  0, VIDEO},
    {"fns",                           "rvvv",     0,   ""},
    {"elect",                         "rv",       0,   "sync"},
    {"getctarank",                    "rv",       0,   ""},
    {"createpolicy",                  "r/xvv",    0,   "fractional range cvt L2 L2::*"},
    {"alloca",                        "rv/v",     0,   ""},
    {"stacksave",                     "r",        0,   ""},
};
// clang-format on

static bool is_address(const PtxOperand *operand)
{
    return operand->kind == PTX_ADDRESS || operand->kind == PTX_ELEMENT;
}

static bool operand_fits(char letter, const PtxOperand *operand)
{
    if (letter == 'x') return true;
    if (strchr("rdvnp", letter)) return !is_address(operand);
    if (strchr("tT", letter)) return operand->kind == PTX_ADDRESS && operand->part_count >= 2;
    if (strchr("mM", letter)) return operand->kind == PTX_ADDRESS && operand->part_count == 2;
    return is_address(operand) && operand->part_count == 1;
}

char form_letter(const Form *form, uint32_t operand)
{
    return form->operands[operand + (operand >= strcspn(form->operands, "/"))];
}

static bool operands_fit(const Form *form, const PtxInstruction *statement)
{
    size_t least = strcspn(form->operands, "/"), most = strlen(form->operands) - (form->operands[least] == '/');
    if (statement->operand_count < least || statement->operand_count > most) return false;
    for (uint32_t i = 0; i < statement->operand_count; i++)
        if (!operand_fits(form_letter(form, i), &statement->operands[i])) return false;
    return true;
}

static bool words_fit(const Form *form, StringList words)
{
    for (uint32_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        if (!words_have(form->words, word) && !words_have(form->names, word) && !words_have(OTHER_TYPES, word))
            return false;
    }
    return true;
}

static bool has_any_name(const char *names, const char *mnemonic)
{
    for (; *names; names += strcspn(names, " "), names += *names == ' ')
        if (mnemonic_has_name(mnemonic, names)) return true;
    return false;
}

const Form *decoder_find_form(const Decoder *decoder)
{
    const PtxInstruction *statement = decoder->statement;
    for (const Form *form = FORMS; form < FORMS + COUNT_OF(FORMS); form++)
        if (has_any_name(form->names, statement->mnemonic) && operands_fit(form, statement) &&
            words_fit(form, decoder->mnemonic.words))
            return form;
    return NULL;
}
