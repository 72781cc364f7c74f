// What a statement's mnemonic says beside its operation: memory order, cache policy and the like. Code above the
// decoder asks for these bits, and never searches the mnemonic's text.
#ifndef CUWIDTH_IR_CODE_TRAITS_H
#define CUWIDTH_IR_CODE_TRAITS_H

typedef enum {
    TRAIT_ORDERED = 1 << 0,  // it names a memory order or a scope, or is volatile
    TRAIT_ACQUIRES = 1 << 1, // .acquire, .acq_rel
    TRAIT_RELEASES = 1 << 2, // .release, .acq_rel
    TRAIT_VOLATILE = 1 << 3,
    TRAIT_COHERENT = 1 << 4,         // other threads may be watching: any order but .weak, and .cv
    TRAIT_CACHE_POLICY = 1 << 5,     // .cg, .L2::128B and the like
    TRAIT_READ_ONLY = 1 << 6,        // .nc: the kernel promises that nothing writes there
    TRAIT_FENCE = 1 << 7,            // fence, membar
    TRAIT_SLEEPS = 1 << 8,           // nanosleep
    TRAIT_MBARRIER = 1 << 9,         // it works on a barrier in memory, or signals one
    TRAIT_PARAMETER = 1 << 10,       // .param, of the kernel or of a call
    TRAIT_OTHER_BLOCK = 1 << 11,     // it may reach the shared memory of another block of the cluster
    TRAIT_WHOLE_WARP = 1 << 12,      // .aligned: every thread of the warp must run it
    TRAIT_TEXTURE = 1 << 13,         // tex, tld4
    TRAIT_SURFACE = 1 << 14,         // suld, sust
    TRAIT_24_BITS = 1 << 15,         // mul24, mad24
    TRAIT_FLOAT_PAIR = 1 << 16,      // .f32x2
    TRAIT_RECENT = 1 << 17,          // of a family, such as tcgen05, that no rewrite has been tried with on a GPU
    TRAIT_MIXED_PRECISION = 1 << 18, // a sum or a multiply-add of two float types, as in add.f32.f16
    TRAIT_LOAD = 1 << 19,            // ld; an instruction of it may also be one that widens what was loaded
    // Only of an Instruction:
    TRAIT_SECOND_RESULT = 1 << 20, // its statement also writes an operand other than the first
    TRAIT_ARITHMETIC = 1 << 21,    // an OP_UNKNOWN whose result is a number, computed from its sources
} StatementTrait;

#endif
