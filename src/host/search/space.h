// The inside of the search: a call's inputs as variables, and the workload that is being tried.
#ifndef CUWIDTH_HOST_SEARCH_SPACE_H
#define CUWIDTH_HOST_SEARCH_SPACE_H

#include "host/search/search.h"

// What an input stands for in a real workload. The later ones are grown first.
typedef enum {
    ROLE_NONE,   // a setting, a rank or a seed: it changes only to meet a condition
    ROLE_SMALL,  // heads, experts, a block's threads
    ROLE_WIDTH,  // the length of a row, or a stride
    ROLE_MIDDLE, // a tensor's side that is neither its rows nor its width
    ROLE_TRIP,
    ROLE_SIDE,  // a scalar of which no more is known
    ROLE_BATCH, // or the length of a sequence: these multiply into rows
    ROLE_ROWS,
    ROLE_COUNT, // of all elements
} SizeRole;

typedef struct {
    const HostInput *input;
    uint32_t position; // in the slice
    SizeRole role;
    Wide start, most;
    bool is_asked; // by a condition or a value, and not only to measure a tensor
} HostVariable;

typedef struct {
    const TermNode *node;
    uint32_t operands[3], operand_count; // positions; a derived input has its derivation
    uint32_t variable;                   // or NO_INDEX
    uint32_t distance[2];                // of a truth: how many comparisons must change to make it false, and true
} SpaceNode;

// A product of scalars, and what it is taken to count.
typedef struct {
    uint32_t position;
    enum { COUNTS_ELEMENTS, COUNTS_HEADS, COUNTS_ROWS } unit; // as in `rows * cols`, `rows * heads` and `batch * seq`
} SizeProduct;

enum { WORK_OF_A_SEARCH = 40 * 1000 * 1000 };

// A value for each variable.
typedef Wide *HostPoint;

struct HostSpace {
    Arena *arena;
    const HostCode *code;
    const HostCall *call;
    uint64_t memory;
    TermSlice slice;
    SpaceNode *nodes; // these have an item for each position
    TermValue *terms;
    bool *has_changed, *is_used;
    Wide *inputs;
    LIST(HostVariable) variables;
    IndexList conditions, values, truths; // positions
    IndexList tensors;                    // of which something is asked
    LIST(SizeProduct) products;
    bool multiplies_width; // so the products tell how many rows there are of it
    HostPoint start;
    uint64_t work, work_limit; // in terms visited; the limit is that of the search at hand
};

// nodes.c
void space_build(HostSpace *space);
// Marks, in an array with an item for each position, all that the marked terms are computed from.
void space_mark_sources(const HostSpace *space, bool *marks, bool through_tests);
// Marks what the call's values are made of in an evaluation, where each select takes one side.
void space_mark_used(const HostSpace *space, const TermValue *terms, bool *marks);
// A new such array, for what a goal's terms are made of.
bool *space_mark_goal(const HostSpace *space, const HostGoal *goal);
HostPoint point_copy(const HostSpace *space, const Wide *point);
// Leaves the result in the space's `terms` and `inputs`.
void space_evaluate(HostSpace *space, const Wide *point);
const TermValue *space_value(const HostSpace *space, Term term);

// roles.c
typedef struct {
    Wide start, least;
    Wide most[HOST_EXTREME + 1];
} SizeBounds;

SizeBounds role_bounds(SizeRole role);
Wide variable_most(const HostVariable *variable, HostRealism realism);
// Gives each variable its role and start. Those of a tensor's sides follow from its rank in the latest evaluation.
void space_assign_roles(HostSpace *space);

// measure.c: these describe the latest evaluation.
uint64_t space_memory(const HostSpace *space);
HostRealism space_realism(const HostSpace *space, const Wide *point, uint64_t memory);
bool space_is_sound(const HostSpace *space, bool looks_past_wraps);
// Whether a 32-bit size is within 2^27 of the most that it holds.
bool space_is_near_edge(const HostSpace *space);

// moves.c
typedef struct {
    uint32_t variable;
    Wide value;
} HostMove;

enum { MOST_HOST_MOVES = 24 };

// Changes of one variable each that may make a truth hold, given the latest evaluation. Returns how many.
uint32_t space_moves(const HostSpace *space, uint32_t position, HostMove *moves);

// guard.c
// The comparison that should have stopped the workload and did not, or NO_INDEX. `matters` is from space_mark_goal.
uint32_t workload_weak_guard(const HostWorkload *workload, const bool *matters, bool has_small_limit);

// repair.c
// In doublings, of which a width's count twice.
uint32_t change_cost(const HostVariable *variable, Wide from, Wide to);
bool space_meets_conditions(HostSpace *space, const Wide *point);
// Changes the point until all conditions hold, and leaves it evaluated. `kept`, a variable or NO_INDEX, changes last.
bool space_repair(HostSpace *space, HostPoint point, uint32_t kept);

#endif
