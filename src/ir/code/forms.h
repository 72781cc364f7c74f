// The operands and modes of the operations that are decoded only for a device: see code_decode_placed.
// OP_COPY_BULK takes the target's address, in the operation's space, the source's, and the number of bytes.
#ifndef CUWIDTH_IR_CODE_FORMS_H
#define CUWIDTH_IR_CODE_FORMS_H

#include "ir/code/code.h"

// OP_MEMORY_BARRIER takes the barrier's address and an amount. An arrival gives the state before it.
typedef enum {
    MBARRIER_INITIALIZE,
    MBARRIER_ARRIVE,
    MBARRIER_DROP, // expects fewer in later phases
    MBARRIER_EXPECT_BYTES,
    MBARRIER_COMPLETE_BYTES,
    MBARRIER_TEST, // whether the phase has ended that a state is from
    MBARRIER_TEST_PARITY,
} MemoryBarrierMode;

// The sources of OP_TEXTURE. `from` is the type of the coordinates, and `type` that of the values.
enum {
    TEXTURE_HANDLE,
    TEXTURE_SHAPE,  // a constant: 1, 2 or 3 dimensions, or TEXTURE_CUBE
    TEXTURE_CHOICE, // a constant: the channel to gather, the axis to measure, or a SurfaceEdge
    TEXTURE_LAYER,
    TEXTURE_COORDINATES, // three of them; a surface's first counts bytes
    TEXTURE_VALUES = TEXTURE_COORDINATES + 3,
};
enum { TEXTURE_CUBE = 4 };
typedef enum { TEXTURE_SAMPLE, TEXTURE_GATHER, TEXTURE_MEASURE, SURFACE_LOAD, SURFACE_STORE } TextureMode;
typedef enum { SURFACE_TRAP, SURFACE_CLAMP, SURFACE_ZERO } SurfaceEdge;

typedef enum {
    MATRIX_LOAD_ROWS,  // ldmatrix: the address of a row; a result for each matrix
    MATRIX_STORE_ROWS, // stmatrix: the address of a row, then a source for each matrix
    MATRIX_TRANSPOSE,  // movmatrix
    MATRIX_LOAD,       // wmma.load: the address and the stride in elements
    MATRIX_STORE,      // wmma.store: those two, then the fragment
    MATRIX_MULTIPLY,   // the fragments of a, b and c, one after the other
} MatrixMode;

// A matrix whose elements are spread over a warp's registers. That of b is held transposed: its rows are those of n.
typedef struct {
    uint16_t rows, columns;
    uint8_t type; // Type; S8 or U8 for narrower integers too
    uint8_t element_bits;
    uint8_t run; // how many elements of a row each lane holds side by side
    uint8_t register_count;
} Fragment;

typedef struct MatrixForm {
    Fragment a, b, c, d;  // an access has only `a`
    bool is_transposed;   // in memory
    bool combines_by_xor; // bits, which are otherwise multiplied
} MatrixForm;

#endif
