// The control flow of a host function: the order of its blocks, its loops, and the blocks that only lead to an error.
#ifndef CUWIDTH_HOST_READ_SHAPE_H
#define CUWIDTH_HOST_READ_SHAPE_H

#include "host/read/callees.h"

typedef struct {
    IndexList successors, predecessors;
    uint32_t position;   // in `order`, or NO_INDEX for an exception's handler
    uint32_t loop;       // the header of the innermost loop that holds it, or NO_INDEX
    uint32_t outer_loop; // of a header
    bool leads_to_call;  // one that reaches the GPU
    bool is_doomed;      // it leads neither to such a call nor to a return
} BlockShape;

typedef struct Shape {
    const GimpleBody *body;
    BlockShape *blocks;
    IndexList order; // reverse postorder
    // For each variable, whether it is kept in a cell. So are a phi, and a register that is used after its loop, since
    // they have several values that paths choose among.
    bool *is_in_cell;
    CalleeList handler_callees;        // that reach a launch, and that only an exception leads to
    bool resumes, resumes_before_call; // a handler goes on with the normal code
} Shape;

// NULL if the body cannot be read, or has a loop with more than one way in.
const Shape *shape_of(Callees *callees, Callee *callee);
bool shape_is_in_loop(const Shape *shape, uint32_t block, uint32_t header);

#endif
