// Meets a call's conditions by local search: it takes one that fails, tries each move that may mend it, and keeps
// the one that leaves the fewest failing and the most usual shape.
#include "host/search/space.h"

enum {
    SPARE_REPAIRS = 24,
    MOST_IDLE_MOVES = 6,
    UNKNOWN_DISTANCE = 1 << 10,
    FAR_DISTANCE = 1 << 20,
    DEVICE_COST = 32,
    SCORE_KEYS = 4
};

static uint32_t sum_of(uint32_t a, uint32_t b)
{
    return a + b < FAR_DISTANCE ? a + b : FAR_DISTANCE;
}

static uint32_t least_of(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

static bool is_known_as(const TermValue *value, bool truth)
{
    return value->machine == truth && !value->is_unknown && !value->is_undefined;
}

static uint32_t distance_to(const HostSpace *space, uint32_t position, bool truth)
{
    const SpaceNode *node = &space->nodes[position];
    const TermValue *value = &space->terms[position];
    if (is_known_as(value, truth)) return 0;
    const uint32_t *a = space->nodes[node->operands[0]].distance, *b = space->nodes[node->operands[1]].distance;
    const uint32_t *c = space->nodes[node->operands[2]].distance;
    TermOp op = node->node->op;
    uint32_t distance = node->node->is_constant || value->is_unknown ? UNKNOWN_DISTANCE : 1;
    if (op == TERM_NOT) distance = a[!truth];
    if (op == TERM_AND || op == TERM_OR)
        distance = (op == TERM_AND) == truth ? sum_of(a[truth], b[truth]) : least_of(a[truth], b[truth]);
    if (op == TERM_SELECT) distance = least_of(sum_of(a[true], b[truth]), sum_of(a[false], c[truth]));
    return distance ? distance : 1;
}

bool space_meets_conditions(HostSpace *space, const Wide *point)
{
    space_evaluate(space, point);
    FOR_EACH (condition, space->conditions)
        if (!is_known_as(&space->terms[*condition], true)) return false;
    return true;
}

// Evaluates the point, and returns how many comparisons keep it from the call. Unless that is 0, it sets the distances.
static uint32_t measure_distance(HostSpace *space, const Wide *point)
{
    if (space_meets_conditions(space, point)) return 0;
    FOR_EACH (position, space->truths)
        for (unsigned truth = 0; truth < 2; truth++)
            space->nodes[*position].distance[truth] = distance_to(space, *position, truth);
    uint32_t total = 0;
    FOR_EACH (condition, space->conditions) total = sum_of(total, space->nodes[*condition].distance[true]);
    return total;
}

uint32_t change_cost(const HostVariable *variable, Wide from, Wide to)
{
    if (variable->role == ROLE_NONE) return variable->input->kind == HOST_DEVICE ? DEVICE_COST : 1;
    unsigned before = wide_bit_length(wide_abs(from)), after = wide_bit_length(wide_abs(to));
    return (before > after ? before - after : after - before) * (variable->role == ROLE_WIDTH ? 2 : 1);
}

typedef struct {
    HostSpace *space;
    HostPoint point;
    uint32_t kept;
    uint8_t *move_counts; // for each variable, so that two conditions do not pull one to and fro
    uint32_t idle_moves;  // that brought their conditions no nearer
} Repair;

typedef struct {
    uint32_t keys[SCORE_KEYS]; // the lowest is best
} MoveScore;

static bool is_better(const MoveScore *a, const MoveScore *b)
{
    for (size_t i = 0; i < SCORE_KEYS; i++)
        if (a->keys[i] != b->keys[i]) return a->keys[i] < b->keys[i];
    return false;
}

// A size that has grown past a guard is stopped there, rather than given room by making another smaller.
static uint32_t move_oddity(const Repair *repair, HostMove move)
{
    const HostVariable *variable = &repair->space->variables.items[move.variable];
    Wide least = role_bounds(variable->role).least;
    if (variable->role == ROLE_NONE) return 0;
    if (move.value < least) return move.value < wide_min(least, 1) ? 3 : 2;
    if (move.variable == repair->kept) return 1;
    if (repair->kept != NO_INDEX && move.value < repair->point[move.variable]) return 2;
    return move.value > variable_most(variable, HOST_ORDINARY);
}

static MoveScore score_move(const Repair *repair, HostMove move, uint32_t condition, uint32_t distance)
{
    HostSpace *space = repair->space;
    const HostVariable *variable = &space->variables.items[move.variable];
    Wide from = repair->point[move.variable];
    repair->point[move.variable] = move.value;
    uint32_t total = measure_distance(space, repair->point), repeats = repair->move_counts[move.variable];
    repair->point[move.variable] = from;
    bool helps = !total || space->nodes[condition].distance[true] < distance;
    return (MoveScore){
        {!helps + repeats / 2, move_oddity(repair, move) + repeats, total, change_cost(variable, from, move.value)}};
}

// While a size grows, ranks stay, since the roles of the sides rest on them; and no size is made absurdly small.
static uint32_t drop_reshaping(const Repair *repair, HostMove *moves, uint32_t count)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        const HostVariable *variable = &repair->space->variables.items[moves[i].variable];
        bool is_shape = variable->input->kind == HOST_RANK || variable->input->kind == HOST_SIDE;
        Wide least = wide_min(role_bounds(variable->role).least, repair->point[moves[i].variable]);
        if (variable->role == ROLE_NONE ? !is_shape : moves[i].value >= least) moves[kept++] = moves[i];
    }
    return kept;
}

// The first that fails, unless one rests on an unknown: that can seldom be mended, and then the others need not be.
static const uint32_t *next_condition(const HostSpace *space)
{
    FOR_EACH (condition, space->conditions)
        if (space->nodes[*condition].distance[true] >= UNKNOWN_DISTANCE) return condition;
    const uint32_t *first = space->conditions.items;
    while (!space->nodes[*first].distance[true]) first++;
    return first;
}

static bool mend_next_condition(Repair *repair)
{
    HostSpace *space = repair->space;
    const uint32_t *condition = next_condition(space);
    HostMove moves[MOST_HOST_MOVES];
    uint32_t count = space_moves(space, *condition, moves), distance = space->nodes[*condition].distance[true];
    if (repair->kept != NO_INDEX) count = drop_reshaping(repair, moves, count);
    uint32_t best = 0;
    MoveScore best_score = {{UINT32_MAX}};
    for (uint32_t i = 0; i < count; i++) {
        MoveScore score = score_move(repair, moves[i], *condition, distance);
        if (is_better(&score, &best_score)) best = i, best_score = score;
    }
    repair->idle_moves += best_score.keys[0] > 0;
    if (!count || repair->idle_moves > (distance >= UNKNOWN_DISTANCE ? 1 : MOST_IDLE_MOVES)) return false;
    repair->point[moves[best].variable] = moves[best].value;
    return ++repair->move_counts[moves[best].variable] < SPARE_REPAIRS / 3;
}

bool space_repair(HostSpace *space, HostPoint point, uint32_t kept) // NOLINT(readability-non-const-parameter)
{
    uint32_t distance = measure_distance(space, point);
    if (!distance) return true;
    Repair repair = {space, point, kept, .move_counts = ARENA_NEW(space->arena, uint8_t, space->variables.count)};
    for (uint32_t left = 2 * least_of(distance, space->variables.count) + SPARE_REPAIRS; left; left--) {
        if (space->work > space->work_limit || !mend_next_condition(&repair)) return false;
        if (!measure_distance(space, point)) return true;
    }
    return false;
}
